//! The settings that a job file spells out.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use rowsync_core::{Error, Result};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, de};

use crate::schema::id;

/// The API that carries a job's writes. Each leaves the same records: a row that one cannot carry faithfully goes
/// through Collections.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Transport {
    /// Composite for up to 9,000 rows, and Bulk for more.
    #[default]
    Auto,
    /// sObject Collections: 200 rows a request.
    Collections,
    /// Five collections in one `/composite` request: 1,000 rows a request.
    Composite,
    /// Bulk API 2.0: one job for up to 200,000 rows.
    Bulk,
}

/// What a duplicate rule that only alerts does to a row. A rule that blocks always rejects it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum DuplicateRules {
    /// The row is rejected.
    #[default]
    Reject,
    /// The row is saved. Bulk cannot do this.
    Allow,
}

/// Whether writes run assignment rules, which can change a record's owner. In a job file: `false`, `true` or a rule's id.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum AssignmentRules {
    /// No rule runs.
    #[default]
    Off,
    /// The object's active rule runs. Bulk cannot do this.
    Active,
    /// The rule with this id runs.
    Rule(String),
}

impl FromStr for AssignmentRules {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text {
            "false" => Ok(Self::Off),
            "true" => Ok(Self::Active),
            _ => id::long(text).map(Self::Rule).ok_or_else(|| bad(text, "true, false or an assignment rule's id")),
        }
    }
}

/// The part of the org's daily API allowance that a run leaves to others. In a job file: a count, or a share as `"10%"`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reserve {
    /// This many requests.
    Requests(u64),
    /// This many hundredths of the allowance.
    Percent(u8),
}

impl Default for Reserve {
    /// None: a run stops only when Salesforce refuses it.
    fn default() -> Self {
        Self::Requests(0)
    }
}

impl FromStr for Reserve {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let reserve = match text.strip_suffix('%') {
            Some(share) => share.trim().parse().ok().filter(|&share| share < 100).map(Self::Percent),
            None => text.parse().ok().map(Self::Requests),
        };
        reserve.ok_or_else(|| bad(text, "a number of requests or a share, such as \"10%\""))
    }
}

/// A version of Salesforce's API, from 52.0 on. It reads `66`, `66.0` and `v66.0`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct ApiVersion(u16);

impl Default for ApiVersion {
    /// 66.0.
    fn default() -> Self {
        Self(66)
    }
}

impl FromStr for ApiVersion {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        // Older versions ignore the header for duplicate rules.
        let number = text.trim_start_matches(['v', 'V']).trim_end_matches(".0").parse().ok().filter(|&n| n >= 52);
        number.map(Self).ok_or_else(|| bad(text, "an API version from \"52.0\" on"))
    }
}

impl fmt::Display for ApiVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.0", self.0)
    }
}

fn bad(text: &str, expected: &str) -> Error {
    Error::fix_job("BAD_SETTING", format!("{text:?} is not {expected}"))
}

/// Reads a setting from its text, whether or not that is in quotes.
macro_rules! spelled {
    ($($setting:ident: $types:tt),*) => {$(
        impl<'de> Deserialize<'de> for $setting {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let value = serde_json::Value::deserialize(deserializer)?;
                value.as_str().map_or_else(|| value.to_string().parse(), str::parse).map_err(de::Error::custom)
            }
        }

        impl JsonSchema for $setting {
            fn schema_name() -> Cow<'static, str> {
                stringify!($setting).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!({ "type": $types })
            }
        }
    )*};
}

spelled!(AssignmentRules: ["boolean", "string"], Reserve: ["integer", "string"], ApiVersion: ["number", "string"]);
