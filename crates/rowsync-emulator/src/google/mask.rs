//! Field masks, which choose the parts of a reply or of an update.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::error::{Error, Result, refuse};
use super::schema::field_type;

const MAX_DEPTH: usize = 64;

#[derive(Debug, Default)]
pub(super) struct Mask {
    all: bool,
    fields: BTreeMap<String, Mask>,
}

impl Mask {
    pub fn all() -> Self {
        Self { all: true, fields: BTreeMap::new() }
    }

    /// Reads `a(b,c)`, `a.b`, `a/b` and `*`, as fields of the given message.
    pub fn parse(text: &str, message: &str) -> Result<Self> {
        let mut mask = Self::default();
        let compact = text.replace(' ', "");
        let mut rest = compact.as_str();
        mask.add_list(&mut rest, message, 0)?;
        if !rest.is_empty() {
            refuse!("Invalid field selection {text}");
        }
        Ok(mask)
    }

    /// The mask of an update, which may not be left out.
    pub fn required(text: Option<&str>, message: &str) -> Result<Self> {
        match text {
            None | Some("") => {
                refuse!("At least one field must be listed in 'fields'. (Use '*' to indicate all fields.)")
            }
            Some(text) => Self::parse(text, message),
        }
    }

    fn add_list(&mut self, rest: &mut &str, message: &str, depth: usize) -> Result<()> {
        loop {
            self.add_path(rest, message, depth)?;
            match rest.strip_prefix(',') {
                Some(next) => *rest = next,
                None => return Ok(()),
            }
        }
    }

    fn add_path(&mut self, rest: &mut &str, message: &str, depth: usize) -> Result<()> {
        let (name, tail) = rest.split_at(rest.find([',', '.', '/', '(', ')']).unwrap_or(rest.len()));
        *rest = tail;
        if name == "*" {
            self.all = true;
            return Ok(());
        }
        let Some(nested) = field_type(message, name).filter(|_| depth < MAX_DEPTH) else {
            let message = format!("Error expanding 'fields' parameter. Cannot find matching fields for path '{name}'.");
            return Err(Error::bad_field(name, message));
        };
        let child = self.fields.entry(name.to_owned()).or_default();
        if let Some(next) = rest.strip_prefix(['.', '/']) {
            *rest = next;
            child.add_path(rest, nested, depth + 1)?;
        } else if let Some(next) = rest.strip_prefix('(') {
            *rest = next;
            child.add_list(rest, nested, depth + 1)?;
            let Some(next) = rest.strip_prefix(')') else {
                refuse!("Invalid field selection: '{name}(' is not closed");
            };
            *rest = next;
        } else {
            child.all = true;
        }
        Ok(())
    }

    pub fn get(&self, name: &str) -> Option<&Self> {
        if self.all { Some(self) } else { self.fields.get(name) }
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    pub fn is_all(&self) -> bool {
        self.all
    }

    /// Drops from a reply what the mask does not ask for.
    pub fn trim(&self, value: &mut Value) {
        match value {
            _ if self.all => {}
            Value::Array(items) => items.iter_mut().for_each(|item| self.trim(item)),
            Value::Object(object) => object.retain(|name, value| {
                self.get(name).is_some_and(|mask| {
                    mask.trim(value);
                    mask.all || !value.as_object().is_some_and(Map::is_empty)
                })
            }),
            _ => {}
        }
    }

    /// Copies the masked fields. One that `from` lacks is cleared.
    pub fn update(&self, onto: &mut Map<String, Value>, from: &Map<String, Value>) {
        if self.all {
            return onto.clone_from(from);
        }
        for (name, mask) in &self.fields {
            let (old, new) = (onto.remove(name), from.get(name));
            let value = if mask.all {
                new.filter(|value| !value.is_null()).cloned()
            } else {
                let mut nested = old.as_ref().and_then(Value::as_object).cloned().unwrap_or_default();
                mask.update(&mut nested, new.and_then(Value::as_object).unwrap_or(&Map::new()));
                (!nested.is_empty()).then_some(Value::Object(nested))
            };
            onto.extend(value.map(|value| (name.clone(), value)));
        }
    }
}
