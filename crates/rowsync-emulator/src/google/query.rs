//! A request's query parameters, of which none may go unread.

use serde::de::DeserializeOwned;

use super::error::{Error, Result, refuse};
use super::mask::Mask;

pub(super) struct Query(Vec<(String, String)>);

impl Query {
    pub fn new(pairs: &[(String, String)]) -> Self {
        let cosmetic = |(name, value): &(String, String)| {
            matches!(name.as_str(), "prettyPrint" | "quotaUser") || (name == "alt" && value == "json")
        };
        Self(pairs.iter().filter(|pair| !cosmetic(pair)).cloned().collect())
    }

    pub fn all(&mut self, name: &str) -> Vec<String> {
        self.0.extract_if(.., |(key, _)| key == name).map(|(_, value)| value).collect()
    }

    pub fn text(&mut self, name: &str) -> Option<String> {
        self.all(name).pop()
    }

    pub fn flag(&mut self, name: &str) -> Result<bool> {
        match self.text(name) {
            None => Ok(false),
            Some(text) => text.to_lowercase().parse().map_err(|_| invalid(name, &text)),
        }
    }

    pub fn number(&mut self, name: &str) -> Result<Option<usize>> {
        self.text(name).map(|text| text.parse().map_err(|_| invalid(name, &text))).transpose()
    }

    pub fn choice<T: DeserializeOwned>(&mut self, name: &str) -> Result<Option<T>> {
        let parse = |text: String| serde_json::from_value(text.as_str().into()).map_err(|_| invalid(name, &text));
        self.text(name).map(parse).transpose()
    }

    pub fn mask(&mut self, message: &str) -> Result<Option<Mask>> {
        self.text("fields").map(|text| Mask::parse(&text, message)).transpose()
    }

    /// Refuses what is left.
    pub fn finish(&self) -> Result<()> {
        if let Some((name, _)) = self.0.first() {
            refuse!(
                "Invalid JSON payload received. Unknown name \"{name}\": Cannot bind query parameter. \
                 Field '{name}' could not be found in request message."
            );
        }
        Ok(())
    }
}

fn invalid(name: &str, text: &str) -> Error {
    Error::bad_field(name, format!("Invalid value at '{name}', \"{text}\""))
}
