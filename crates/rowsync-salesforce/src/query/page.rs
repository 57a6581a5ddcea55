//! A query's pages, and the values in their records.

use std::collections::HashMap;

use rowsync_core::{DecimalMark, Kind, Locale, Problem, Result, Value};
use serde::Deserialize;
use serde_json::value::RawValue;
use url::form_urlencoded::byte_serialize;

use crate::api::{Api, Reply, unexpected};

/// Text as it stands in a URL's query.
pub(super) fn encoded(text: &str) -> String {
    byte_serialize(text.as_bytes()).collect::<String>().replace("%2C", ",")
}

pub(super) fn query_path(api: &Api, resource: &str, soql: &str) -> String {
    api.path(&format!("{resource}?q={}", encoded(soql)))
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Page {
    pub total_size: u64,
    done: bool,
    next_records_url: Option<String>,
    records: Vec<Box<RawValue>>,
}

impl Page {
    pub fn of(reply: &Reply) -> Result<Self> {
        reply.refusal().map_or_else(|| reply.json(), |refusal| Err(refusal.error("read the records")))
    }

    /// Where the next page is, unless this is the last.
    pub fn next_path(&self) -> Result<Option<String>> {
        match &self.next_records_url {
            _ if self.done => Ok(None),
            Some(path) if path.starts_with("/services/data/") => Ok(Some(path.clone())),
            _ => Err(unexpected("a page of records that is not the last, and no way to the next")),
        }
    }

    pub fn records(&self) -> impl ExactSizeIterator<Item = Result<Record<'_>>> {
        self.records.iter().map(|raw| Record::of(raw))
    }
}

/// A record whose values are still JSON text, so that no number passes through a float.
pub(crate) struct Record<'a>(HashMap<&'a str, &'a RawValue>);

impl<'a> Record<'a> {
    fn of(raw: &'a RawValue) -> Result<Self> {
        serde_json::from_str(raw.get()).map(Self).map_err(|_| unexpected("a record that is not one"))
    }

    /// The JSON at a path such as `Account.Name`. That of a parent that is not there is null.
    pub fn find(&self, path: &str) -> Result<&'a str> {
        let (name, rest) = path.split_once('.').map_or((path, None), |(name, rest)| (name, Some(rest)));
        let named = |name: &str| {
            let in_any_case = || self.0.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, raw)| raw);
            self.0.get(name).or_else(in_any_case).copied()
        };
        // A grouped query's records are flat.
        let flat = || named(path.rsplit('.').next()?);
        match (named(name), rest) {
            (Some(parent), Some(rest)) if parent.get() != "null" => Self::of(parent)?.find(rest),
            (found, _) => {
                found.or_else(flat).map(RawValue::get).ok_or_else(|| unexpected(&format!("a record that lacks {path}")))
            }
        }
    }

    /// The value at a path, as that kind if it is one.
    pub fn value(&self, path: &str, kind: Option<Kind>) -> Result<Value<'static>> {
        let json = self.find(path)?;
        Ok(value(json, kind).unwrap_or_else(|_| json.trim_matches('"').to_owned().into()))
    }

    pub fn text(&self, path: &str) -> Result<String> {
        Ok(self.value(path, None)?.into_text().into_owned())
    }
}

/// The value that this JSON spells.
pub(super) fn value(json: &str, kind: Option<Kind>) -> Result<Value<'static>, Problem> {
    let locale = Locale::default().with_decimal(DecimalMark::Point);
    let value = match json {
        "null" => Value::Blank,
        "true" | "false" => (json == "true").into(),
        _ if json.starts_with(['{', '[']) => {
            return Err(Problem::new("COMPOUND_FIELD", "the field has several parts. Select each of them by name"));
        }
        _ => match serde_json::from_str::<String>(json) {
            Ok(text) => text.into(),
            Err(_) => Value::from(json).to_number(&locale)?.into(),
        },
    };
    match kind {
        Some(kind) => value.convert(kind, &locale),
        None => Ok(value),
    }
}
