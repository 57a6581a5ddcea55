//! Target columns, and the expression of each.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;

use rowsync_core::{BlankPolicy, WritePolicy};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Target columns in order, each with its [`Rule`].
///
/// It serializes as a map. A target that is given twice is kept twice, for the check to report.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Mapping(Vec<(String, Rule)>);

impl Mapping {
    /// A mapping of no columns.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a target column that is always written.
    #[must_use]
    pub fn field(self, target: impl Into<String>, expression: impl Into<String>) -> Self {
        self.field_with(target, Rule::new(expression))
    }

    /// Adds a target column with its own settings.
    #[must_use]
    pub fn field_with(mut self, target: impl Into<String>, rule: Rule) -> Self {
        self.0.push((target.into(), rule));
        self
    }

    /// The number of target columns.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether it has no columns.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The target columns' names.
    pub fn targets(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.iter().map(|(target, _)| target)
    }

    /// Each target column with its rule.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &Rule)> + Clone {
        self.0.iter().map(|(target, rule)| (target.as_str(), rule))
    }
}

impl<T: Into<String>, R: Into<Rule>> Extend<(T, R)> for Mapping {
    fn extend<I: IntoIterator<Item = (T, R)>>(&mut self, fields: I) {
        self.0.extend(fields.into_iter().map(|(target, rule)| (target.into(), rule.into())));
    }
}

impl<T: Into<String>, R: Into<Rule>> FromIterator<(T, R)> for Mapping {
    fn from_iter<I: IntoIterator<Item = (T, R)>>(fields: I) -> Self {
        let mut mapping = Self::new();
        mapping.extend(fields);
        mapping
    }
}

/// What one target column gets, and when. It serializes as its expression alone when the rest is the default.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rule {
    /// The expression.
    pub value: String,
    /// When the column is written.
    pub write: WritePolicy,
    /// What a blank does, if not what the job says.
    pub blank: Option<BlankPolicy>,
}

impl Rule {
    /// An expression whose value is always written.
    pub fn new(expression: impl Into<String>) -> Self {
        Self { value: expression.into(), ..Self::default() }
    }

    /// Sets when the column is written.
    #[must_use]
    pub fn write(self, write: WritePolicy) -> Self {
        Self { write, ..self }
    }

    /// Sets what a blank does.
    #[must_use]
    pub fn blank(self, blank: BlankPolicy) -> Self {
        Self { blank: Some(blank), ..self }
    }
}

impl From<&str> for Rule {
    fn from(expression: &str) -> Self {
        Self::new(expression)
    }
}

impl From<String> for Rule {
    fn from(expression: String) -> Self {
        Self::new(expression)
    }
}

/// A target column's expression with its settings.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Rule", deny_unknown_fields)]
struct RuleTable {
    /// The expression.
    value: String,
    /// When the column is written.
    #[serde(default)]
    write: WritePolicy,
    /// What a blank does, if not what the job says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    blank: Option<BlankPolicy>,
}

impl Serialize for Rule {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match (self.write, self.blank) {
            (WritePolicy::Always, None) => serializer.serialize_str(&self.value),
            _ => RuleTable::serialize(self, serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Rule {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either;
        impl<'de> Visitor<'de> for Either {
            type Value = Rule;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an expression in quotes, or a table with `value`, `write` and `blank`")
            }

            fn visit_str<E: de::Error>(self, expression: &str) -> Result<Rule, E> {
                Ok(expression.into())
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Rule, A::Error> {
                RuleTable::deserialize(MapAccessDeserializer::new(map))
            }
        }
        deserializer.deserialize_any(Either)
    }
}

impl JsonSchema for Rule {
    fn schema_name() -> Cow<'static, str> {
        "Rule".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({ "anyOf": [{ "type": "string" }, RuleTable::json_schema(generator)] })
    }
}

impl Serialize for Mapping {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl<'de> Deserialize<'de> for Mapping {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Entries(PhantomData)).map(Self)
    }
}

impl JsonSchema for Mapping {
    fn schema_name() -> Cow<'static, str> {
        "Mapping".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        BTreeMap::<String, Rule>::json_schema(generator)
    }
}

/// Reads a map in order, with any repeated keys.
pub(crate) struct Entries<V>(pub PhantomData<V>);

impl<'de, V: Deserialize<'de>> Visitor<'de> for Entries<V> {
    type Value = Vec<(String, V)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a table of target columns and their expressions")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}
