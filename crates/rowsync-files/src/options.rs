//! How a file is read.

use rowsync_core::{Error, Locale};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::keys::Keys;

/// Where a file's column names are.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(from = "u64")]
#[schemars(with = "u64")]
#[non_exhaustive]
pub enum Header {
    /// In the first row that is not a title.
    #[default]
    Find,
    /// On this line of the file or row of the tab, counted from 1. What is above it is not read.
    Row(u64),
    /// Nowhere. The columns are named `Column 1`, `Column 2` and so on.
    None,
}

impl From<u64> for Header {
    /// Reads a job's `header_row`, where 0 means that there is no header.
    fn from(row: u64) -> Self {
        if row == 0 { Self::None } else { Self::Row(row) }
    }
}

/// The settings of a file source. The defaults read most exports.
///
/// It deserializes from a job's keys: `encoding`, `delimiter`, `ragged`, `tab`, `header_row`, `skip_footer`, `decimal`,
/// `date_order`, `time_zone` and `limits`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "Keys")]
#[schemars(with = "Keys")]
#[non_exhaustive]
pub struct FileOptions {
    /// CSV only: a label such as `windows-1252` or `shift_jis`. The default is UTF-8. A byte-order mark overrides it.
    pub encoding: Option<String>,
    /// CSV only: the ASCII character between cells. By default the header decides among comma, semicolon, tab and pipe.
    pub delimiter: Option<char>,
    /// CSV only: whether rows may leave out their last cells, which are then blank. By default such rows are rejected.
    pub ragged: bool,
    /// xlsx only: the tab's name. The default is the only visible tab that is not empty, or else the only one that has
    /// the job's columns.
    pub tab: Option<String>,
    /// Where the column names are.
    pub header: Header,
    /// How many rows to leave out at the end, not counting empty ones. A last row of totals is rejected unless it is
    /// left out, or this is `Some(0)`.
    pub skip_footer: Option<usize>,
    /// How text spells numbers and dates.
    pub locale: Locale,
    /// The sizes beyond which a file is refused.
    pub limits: Limits,
}

impl FileOptions {
    /// Sets [`encoding`](Self#structfield.encoding).
    #[must_use]
    pub fn encoding(self, label: impl Into<String>) -> Self {
        Self { encoding: Some(label.into()), ..self }
    }

    /// Sets [`delimiter`](Self#structfield.delimiter).
    #[must_use]
    pub fn delimiter(self, delimiter: char) -> Self {
        Self { delimiter: Some(delimiter), ..self }
    }

    /// Lets rows leave out their last cells.
    #[must_use]
    pub fn ragged(self) -> Self {
        Self { ragged: true, ..self }
    }

    /// Sets [`tab`](Self#structfield.tab).
    #[must_use]
    pub fn tab(self, name: impl Into<String>) -> Self {
        Self { tab: Some(name.into()), ..self }
    }

    /// Says where the column names are: a [`Header`], or a row's number.
    #[must_use]
    pub fn header(self, header: impl Into<Header>) -> Self {
        Self { header: header.into(), ..self }
    }

    /// Sets [`skip_footer`](Self#structfield.skip_footer).
    #[must_use]
    pub fn skip_footer(self, rows: usize) -> Self {
        Self { skip_footer: Some(rows), ..self }
    }

    /// Sets how text spells numbers and dates.
    #[must_use]
    pub fn locale(self, locale: Locale) -> Self {
        Self { locale, ..self }
    }

    /// Fails if the encoding or the delimiter cannot be used. A source checks the same when it is opened.
    pub fn check(&self) -> rowsync_core::Result<()> {
        self.encoding.as_deref().map(crate::csv::encoding_named).transpose()?;
        self.delimiter.map(crate::csv::checked_delimiter).transpose().map(drop)
    }
}

/// The sizes beyond which a file is refused.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Limits {
    /// The most columns: 16,384.
    pub columns: usize,
    /// The most bytes in one record of a CSV file: 16 MiB.
    pub record_bytes: usize,
    /// The most rows: 50 million.
    pub rows: u64,
    /// The most bytes that an xlsx file may unpack to: 1 GiB.
    pub unpacked_bytes: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { columns: 16_384, record_bytes: 16 << 20, rows: 50_000_000, unpacked_bytes: 1 << 30 }
    }
}

impl Limits {
    pub(crate) fn too_many_columns(&self, line: u64) -> Error {
        let message =
            format!("line {line} has more than {} columns. Check it, or raise `limits.columns`", self.columns);
        Error::fix_data("TOO_MANY_COLUMNS", message)
    }
}
