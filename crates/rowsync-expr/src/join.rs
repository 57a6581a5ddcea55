//! The settings of a lookup join.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::column_ref;
use crate::mapping::Entries;

/// A many-to-one lookup in a second table, whose columns are then read as `name.[Column]`.
///
/// Keys are trimmed and compared as text in NFC, ignoring case as a spreadsheet's lookup does. A key with a blank part
/// matches nothing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Join {
    /// What expressions call the table: letters, digits and `_`.
    pub name: String,
    /// What is matched with what.
    pub on: On,
    /// What happens to a row that finds no match.
    #[serde(default)]
    pub missing: Missing,
    /// What happens when the table has a key twice.
    #[serde(default)]
    pub duplicates: Duplicates,
    /// A condition on the table's own columns. Only its rows that meet it can be matched.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub filter: Option<String>,
    /// The least share of rows that must find a match.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub min_match: Option<MatchRate>,
    /// Whether keys that differ in case are different keys, as 15-character Salesforce ids are.
    #[serde(default)]
    pub match_case: bool,
}

impl Join {
    /// A join on a column that both tables have, on several such, or on `(expression, column of the table)` pairs.
    pub fn new(name: impl Into<String>, on: impl Into<On>) -> Self {
        let (missing, duplicates) = Default::default();
        Self { name: name.into(), on: on.into(), missing, duplicates, filter: None, min_match: None, match_case: false }
    }

    /// Sets what happens to a row that finds no match.
    #[must_use]
    pub fn missing(self, missing: Missing) -> Self {
        Self { missing, ..self }
    }

    /// Sets what happens when the table has a key twice.
    #[must_use]
    pub fn duplicates(self, duplicates: Duplicates) -> Self {
        Self { duplicates, ..self }
    }

    /// Matches only the table's rows that meet this condition.
    #[must_use]
    pub fn filter(self, condition: impl Into<String>) -> Self {
        Self { filter: Some(condition.into()), ..self }
    }

    /// Tells keys apart by case.
    #[must_use]
    pub fn match_case(self) -> Self {
        Self { match_case: true, ..self }
    }

    /// Sets the least share of rows, from 0 to 1, that must find a match.
    #[must_use]
    pub fn with_min_match(self, share: f64) -> Self {
        Self { min_match: Some(MatchRate(share)), ..self }
    }

    /// The least share of rows, from 0 to 1, that must find a match.
    pub fn min_match(&self) -> Option<f64> {
        self.min_match.map(|rate| rate.0)
    }
}

/// What happens to a row that finds no match.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Missing {
    /// Its joined columns are blank.
    #[default]
    Blank,
    /// It is rejected.
    Reject,
    /// It counts as absent from the source.
    Drop,
}

/// What happens when a lookup table has a key twice.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Duplicates {
    /// The run stops.
    #[default]
    Error,
    /// The rows that look that key up are rejected.
    Reject,
    /// The first is used.
    First,
}

/// Pairs of an expression and the lookup table's column that must equal it.
///
/// It deserializes from a column's name, a list of names, or a map of expressions to columns.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct On(Vec<(String, String)>);

impl On {
    /// Each expression with its column of the lookup table.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &str)> {
        self.0.iter().map(|(expression, column)| (expression.as_str(), column.as_str()))
    }

    fn shared<'a>(columns: impl IntoIterator<Item = &'a str>) -> Self {
        columns.into_iter().map(|column| (column_ref(column), column)).collect()
    }
}

impl<E: Into<String>, C: Into<String>> FromIterator<(E, C)> for On {
    fn from_iter<I: IntoIterator<Item = (E, C)>>(pairs: I) -> Self {
        Self(pairs.into_iter().map(|(expression, column)| (expression.into(), column.into())).collect())
    }
}

impl From<&str> for On {
    fn from(column: &str) -> Self {
        Self::shared([column])
    }
}

impl From<String> for On {
    fn from(column: String) -> Self {
        column.as_str().into()
    }
}

impl<const N: usize> From<[&str; N]> for On {
    fn from(columns: [&str; N]) -> Self {
        Self::shared(columns)
    }
}

impl<const N: usize> From<[(&str, &str); N]> for On {
    fn from(pairs: [(&str, &str); N]) -> Self {
        pairs.into_iter().collect()
    }
}

impl Serialize for On {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl<'de> Deserialize<'de> for On {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Forms;
        impl<'de> Visitor<'de> for Forms {
            type Value = On;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a column's name, a list of names, or a table of expressions and lookup columns")
            }

            fn visit_str<E: de::Error>(self, column: &str) -> Result<On, E> {
                Ok(column.into())
            }

            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<On, A::Error> {
                let columns = Vec::<String>::deserialize(de::value::SeqAccessDeserializer::new(list))?;
                Ok(On::shared(columns.iter().map(String::as_str)))
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<On, A::Error> {
                Entries(PhantomData).visit_map(map).map(On)
            }
        }
        deserializer.deserialize_any(Forms)
    }
}

impl JsonSchema for On {
    fn schema_name() -> Cow<'static, str> {
        "On".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let text = json_schema!({ "type": "string" });
        json_schema!({
            "anyOf": [text, { "type": "array", "items": text }, { "type": "object", "additionalProperties": text }]
        })
    }
}

/// A share from 0 to 1. It deserializes from `0.95` or `"95%"`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct MatchRate(pub f64);

impl<'de> Deserialize<'de> for MatchRate {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "expected a share such as \"95%\" or 0.95")]
        enum Written {
            Share(f64),
            Percentage(String),
        }
        let share = match Written::deserialize(deserializer)? {
            Written::Share(share) => Some(share),
            Written::Percentage(text) => {
                text.trim().strip_suffix('%').and_then(|number| format!("{}e-2", number.trim()).parse().ok())
            }
        };
        let share = share.filter(|share| (0.0..=1.0).contains(share));
        share.map(Self).ok_or_else(|| de::Error::custom("expected a share from \"0%\" to \"100%\", or from 0 to 1"))
    }
}

impl JsonSchema for MatchRate {
    fn schema_name() -> Cow<'static, str> {
        "MatchRate".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "anyOf": [{ "type": "number", "minimum": 0, "maximum": 1 }, { "type": "string", "pattern": "%$" }] })
    }
}
