//! How a source spells numbers and dates.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{DateTime, Error, Instant};

/// The sign between a number's whole part and its fraction.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum DecimalMark {
    /// `1,234.5`
    #[serde(rename = ".")]
    Point,
    /// `1.234,5`
    #[serde(rename = ",")]
    Comma,
}

/// The order of the parts of a date such as `3/4/2026`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum DateOrder {
    /// Month, day, year.
    Mdy,
    /// Day, month, year.
    Dmy,
    /// Year, month, day.
    Ymd,
}

/// How a column spells numbers and dates. What is not set is never guessed: a spelling that needs it is refused.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Locale {
    /// The decimal mark.
    pub decimal: Option<DecimalMark>,
    /// The order of day and month.
    pub date_order: Option<DateOrder>,
    /// The zone of date-times that name none.
    pub time_zone: Option<TimeZone>,
    /// Whether `1.250` is ambiguous while `decimal` is not set, as it is in a file with semicolons.
    pub point_may_group: bool,
}

impl Locale {
    /// Sets the decimal mark.
    #[must_use]
    pub fn with_decimal(mut self, decimal: DecimalMark) -> Self {
        self.decimal = Some(decimal);
        self
    }

    /// Sets the order of day and month.
    #[must_use]
    pub fn with_date_order(mut self, order: DateOrder) -> Self {
        self.date_order = Some(order);
        self
    }

    /// Sets the zone of date-times that name none.
    #[must_use]
    pub fn with_time_zone(mut self, zone: TimeZone) -> Self {
        self.time_zone = Some(zone);
        self
    }
}

/// A time zone, parsed from an IANA name such as `Europe/Berlin`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct TimeZone(jiff::tz::TimeZone);

impl TimeZone {
    /// Coordinated Universal Time.
    pub const UTC: Self = Self(jiff::tz::TimeZone::UTC);

    /// A zone that is always this many seconds ahead of UTC.
    pub fn fixed(seconds: i32) -> Option<Self> {
        jiff::tz::Offset::from_seconds(seconds).ok().map(|offset| Self(offset.to_time_zone()))
    }

    /// What a clock in this zone shows at an instant.
    pub fn local(&self, instant: Instant) -> Option<DateTime> {
        let moment = jiff::Timestamp::from_second(instant.unix_seconds()).ok()?;
        instant.shifted(self.0.to_offset(moment).seconds()).map(Instant::utc)
    }

    /// When a clock in this zone shows `local`. A time that occurs twice is the first of them, and one that the clocks
    /// skip is read with the offset from before the change.
    pub fn instant(&self, local: DateTime) -> Option<Instant> {
        let as_utc = jiff::Timestamp::from_second(local.in_utc().unix_seconds()).ok()?;
        let moment = self.0.to_timestamp(jiff::tz::Offset::UTC.to_datetime(as_utc)).ok()?;
        local.in_utc().shifted(i32::try_from(moment.as_second() - as_utc.as_second()).ok()?)
    }
}

impl FromStr for TimeZone {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        jiff::tz::TimeZone::get(name).map(Self).map_err(|_| {
            Error::fix_job(
                "UNKNOWN_TIME_ZONE",
                format!("{name:?} is not a time zone. Use a name such as \"America/Chicago\""),
            )
        })
    }
}

impl fmt::Display for TimeZone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.iana_name() {
            Some(name) => f.write_str(name),
            None => self.0.to_offset(jiff::Timestamp::UNIX_EPOCH).fmt(f),
        }
    }
}

impl TryFrom<String> for TimeZone {
    type Error = Error;

    fn try_from(name: String) -> Result<Self, Error> {
        name.parse()
    }
}

impl From<TimeZone> for String {
    fn from(zone: TimeZone) -> Self {
        zone.to_string()
    }
}

impl From<TimeZone> for jiff::tz::TimeZone {
    fn from(zone: TimeZone) -> Self {
        zone.0
    }
}

impl JsonSchema for TimeZone {
    fn schema_name() -> Cow<'static, str> {
        "TimeZone".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        String::json_schema(generator)
    }
}
