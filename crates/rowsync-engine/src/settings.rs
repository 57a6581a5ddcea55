//! The settings that only a pipeline has.

use std::collections::BTreeMap;

use rowsync_core::Result;
use rowsync_expr::{Env, constant};
use rowsync_plan::{PlanId, Removal};
use schemars::JsonSchema;
use serde::Deserialize;

/// The target columns that make a key: one name, or several.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(from = "OneOrMore")]
pub struct KeyColumns(pub(crate) Vec<String>);

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a target column's name, or a list of them")]
enum OneOrMore {
    One(String),
    More(Vec<String>),
}

impl KeyColumns {
    /// The columns' names.
    pub fn names(&self) -> &[String] {
        &self.0
    }
}

impl From<OneOrMore> for KeyColumns {
    fn from(spelled: OneOrMore) -> Self {
        match spelled {
            OneOrMore::One(name) => name.into(),
            OneOrMore::More(names) => names.into(),
        }
    }
}

impl From<&str> for KeyColumns {
    fn from(name: &str) -> Self {
        name.to_owned().into()
    }
}

impl From<String> for KeyColumns {
    fn from(name: String) -> Self {
        Self(vec![name])
    }
}

impl<T: Into<String>, const N: usize> From<[T; N]> for KeyColumns {
    fn from(names: [T; N]) -> Self {
        Self(names.map(Into::into).into())
    }
}

impl From<Vec<String>> for KeyColumns {
    fn from(names: Vec<String>) -> Self {
        Self(names)
    }
}

/// What becomes of a row that has left the source. Only rows that the job has written or matched are ever touched.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum OnRemoved {
    /// It stays as it is.
    #[default]
    Keep,
    /// It is deleted.
    Delete,
    /// It is marked once, and unmarked should it come back.
    Mark(Marks),
}

/// Target columns, each with an expression that reads no column, such as `false`, `'Left'` or `today()`.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize, JsonSchema)]
pub struct Marks(BTreeMap<String, Mark>);

#[derive(Debug, Clone, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "an expression such as \"false\" or \"'Left'\"")]
enum Mark {
    Expression(String),
    Bool(bool),
    Number(i64),
}

impl OnRemoved {
    /// Marks a row by writing each expression's value to its target column.
    pub fn mark(marks: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>) -> Self {
        Self::Mark(Marks(marks.into_iter().map(|(name, text)| (name.into(), Mark::Expression(text.into()))).collect()))
    }

    pub(crate) fn evaluate(&self, env: &Env) -> Result<Removal> {
        let evaluate = |(name, mark): (&String, &Mark)| {
            let value = match mark {
                Mark::Expression(text) => constant(text, env),
                Mark::Bool(value) => constant(&value.to_string(), env),
                Mark::Number(value) => constant(&value.to_string(), env),
            };
            Ok((name.clone(), value.map_err(|error| error.within(format_args!("`on_removed`, marking {name:?}")))?))
        };
        Ok(match self {
            Self::Keep => Removal::Keep,
            Self::Delete => Removal::Delete,
            Self::Mark(Marks(marks)) => Removal::Mark(marks.iter().map(evaluate).collect::<Result<_>>()?),
        })
    }
}

/// What a row that is rejected before sending does to the others.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum OnBadRow {
    /// Nothing: they go through, and the run ends as partial.
    #[default]
    #[serde(alias = "skip", alias = "continue")]
    Reject,
    /// Nothing is written. Actions without a key always work this way.
    Stop,
}

/// Whether keys that differ only in case are the same key.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum KeyCase {
    /// They differ, unless the target itself ignores case.
    #[default]
    #[serde(alias = "exact", alias = "respect")]
    Sensitive,
    /// They are the same.
    #[serde(alias = "ignore")]
    Insensitive,
}

/// What one run does beyond the job's settings.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RunOptions {
    /// A blocked plan to let through.
    pub approve: Option<PlanId>,
    /// Whether automap is decided anew.
    pub remap: bool,
    /// The `keep-edits` columns whose conflicts the source wins.
    pub take_source: Vec<String>,
    /// Whether unchanged rows are sent too. It passes no guard.
    pub force: bool,
}

impl RunOptions {
    /// Lets this blocked plan through.
    #[must_use]
    pub fn approve(self, plan: PlanId) -> Self {
        Self { approve: Some(plan), ..self }
    }

    /// Decides automap anew.
    #[must_use]
    pub fn remap(self) -> Self {
        Self { remap: true, ..self }
    }

    /// Lets the source win this `keep-edits` column's conflicts.
    #[must_use]
    pub fn take_source(mut self, column: impl Into<String>) -> Self {
        self.take_source.push(column.into());
        self
    }

    /// Sends unchanged rows too.
    #[must_use]
    pub fn force(self) -> Self {
        Self { force: true, ..self }
    }
}
