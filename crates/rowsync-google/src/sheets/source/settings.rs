//! What a [`SheetSource`](super::SheetSource) can be told.

use rowsync_core::Kind;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Where the columns' names come from. The row that gives them is never read as data.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Header {
    /// Nowhere. Columns are named by their letters: `A`, `B` and so on.
    None,
    /// The first row of the tab. This is the default for a tab.
    FirstRow,
    /// The row that `start_row` names.
    StartRow,
    /// The first row of the named range. This is the default for a named range.
    RangeFirstRow,
}

/// How cells are read.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Values {
    /// As numbers, booleans, dates and text.
    #[default]
    Unformatted,
    /// As the text that they display.
    Formatted,
    /// As `unformatted`, but a formula gives its own text in place of its result.
    Formula,
}

/// How cells that are formatted as dates or times are read.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Dates {
    /// As dates, times and date-times, decided for each cell.
    #[default]
    Typed,
    /// As days since 1899-12-30.
    Serial,
    /// As the text that they display.
    Formatted,
}

/// One column to read. A value that does not fit its type or limits rejects the row.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct SheetColumn {
    /// Its name in the header.
    pub name: String,
    /// The name that the job knows it by, if that differs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rename: Option<String>,
    /// The type that its values are converted to. With none, each cell keeps its own.
    #[serde(default, rename = "type", skip_serializing_if = "Option::is_none")]
    pub kind: Option<Kind>,
    /// The most characters of text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub length: Option<usize>,
    /// The most digits of a number, those after the decimal mark included.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub precision: Option<u32>,
    /// Digits after the decimal mark. More are rounded, half away from zero.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scale: Option<u32>,
}

impl SheetColumn {
    /// The column with this header, as it is.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), rename: None, kind: None, length: None, precision: None, scale: None }
    }

    /// Gives it another name.
    #[must_use]
    pub fn rename(self, name: impl Into<String>) -> Self {
        Self { rename: Some(name.into()), ..self }
    }

    /// Converts its values to this type.
    #[must_use]
    pub fn kind(self, kind: Kind) -> Self {
        Self { kind: Some(kind), ..self }
    }

    /// Makes it text of at most this many characters.
    #[must_use]
    pub fn text(self, length: usize) -> Self {
        Self { length: Some(length), ..self.kind(Kind::Text) }
    }

    /// Makes it a number of at most `precision` digits, `scale` of them after the decimal mark.
    #[must_use]
    pub fn decimal(self, precision: u32, scale: u32) -> Self {
        Self { precision: Some(precision), scale: Some(scale), ..self.kind(Kind::Number) }
    }
}

/// How a tab's columns differ from a list made earlier. See [`SheetSource::refresh`](super::SheetSource::refresh).
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum ColumnChange {
    /// The tab has a column that the list lacks.
    Added(SheetColumn),
    /// A listed column holds values that no longer fit its type or limits.
    Changed {
        /// The column as it is listed.
        was: SheetColumn,
        /// The same, with a type and limits that fit.
        now: SheetColumn,
    },
    /// A listed column is no longer in the tab.
    Removed(SheetColumn),
}
