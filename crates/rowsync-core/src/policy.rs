//! The settings that a mapping, the planner and a sink all speak of.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Locale;

/// When a mapped column is written.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum WritePolicy {
    /// Whenever it differs.
    #[default]
    Always,
    /// Only when the row is added.
    OnCreate,
    /// Only where the target's cell is blank.
    FillEmpty,
    /// Unless a person has edited the target's cell.
    KeepEdits,
}

/// What a blank value does to the target's cell.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum BlankPolicy {
    /// Empties it.
    Clear,
    /// Leaves it as it is.
    #[serde(alias = "keep", alias = "skip", alias = "ignore")]
    Leave,
}

/// What the source is compared with to find the changes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Compare {
    /// The state of the last run. An unchanged source makes no request.
    LastRun,
    /// The rows in the target, so that edits and deletions made there are repaired.
    Live,
}

/// One column of mapped rows: what a mapping produces and the planner takes.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct MappedColumn {
    /// The target column.
    pub name: String,
    /// How its text spells numbers and dates, for a target column that has a type.
    pub locale: Locale,
    /// When it is written.
    pub write: WritePolicy,
    /// What a blank does, if not what the job says.
    pub blank: Option<BlankPolicy>,
    /// Whether its expression reads the clock. Such a column cannot be a key.
    pub reads_clock: bool,
    /// Whether its expression reads source or joined data.
    pub reads_data: bool,
}

impl MappedColumn {
    /// A column of source data that is always written.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            locale: Locale::default(),
            write: WritePolicy::Always,
            blank: None,
            reads_clock: false,
            reads_data: true,
        }
    }

    /// Whether it only tells the time. It is then written along with other changes, and never compared.
    pub fn is_timestamp(&self) -> bool {
        self.reads_clock && !self.reads_data
    }
}
