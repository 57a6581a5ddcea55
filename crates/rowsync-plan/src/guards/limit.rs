//! Shares and counts of rows.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use rowsync_core::Error;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The most rows that a guard lets through. In a job file it is `"20%"` or a count.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Spelled", into = "Spelled")]
pub enum Limit {
    /// A share, from 0 to 100. It counts only when more than 10 rows are affected.
    Percent(f64),
    /// A number of rows.
    Rows(u64),
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a share such as \"20%\", or a number of rows")]
enum Spelled {
    Rows(u64),
    Text(String),
}

/// So many of so many.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Share {
    pub part: u64,
    pub whole: u64,
}

impl Share {
    /// Up to this many rows, a share means little.
    pub const FLOOR: u64 = 10;

    pub fn exceeds(self, limit: Limit) -> bool {
        match limit {
            Limit::Percent(percent) => {
                self.part > Self::FLOOR && self.part as f64 * 100.0 > percent * self.whole as f64
            }
            Limit::Rows(rows) => self.part > rows,
        }
    }
}

impl FromStr for Limit {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let limit = match text.trim().strip_suffix('%') {
            Some(percent) => {
                percent.trim().parse().ok().filter(|percent| (0.0..=100.0).contains(percent)).map(Self::Percent)
            }
            None => text.trim().parse().ok().map(Self::Rows),
        };
        limit.ok_or_else(|| {
            Error::fix_job("BAD_SETTING", format!("{text:?} is neither a share such as \"20%\" nor a number of rows"))
        })
    }
}

impl TryFrom<Spelled> for Limit {
    type Error = Error;

    fn try_from(spelled: Spelled) -> Result<Self, Error> {
        match spelled {
            Spelled::Rows(rows) => Ok(Self::Rows(rows)),
            Spelled::Text(text) => text.parse(),
        }
    }
}

impl From<Limit> for Spelled {
    fn from(limit: Limit) -> Self {
        Self::Text(limit.to_string())
    }
}

impl JsonSchema for Limit {
    fn schema_name() -> Cow<'static, str> {
        "Limit".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        Spelled::json_schema(generator)
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Percent(percent) => write!(f, "{percent}%"),
            Self::Rows(rows) => write!(f, "{rows}"),
        }
    }
}

impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {} ({:.0}%)", self.part, self.whole, self.part as f64 * 100.0 / self.whole.max(1) as f64)
    }
}
