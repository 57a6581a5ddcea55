//! The value of one cell.

use std::borrow::Cow;
use std::fmt;

use rust_decimal::Decimal;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

use crate::{Date, DateTime, Instant, Time};

/// The type of a value that is not blank.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Any text.
    Text,
    /// True or false.
    #[serde(rename = "boolean", alias = "bool")]
    Bool,
    /// An exact decimal.
    #[serde(rename = "decimal", alias = "number")]
    Number,
    /// A calendar date.
    Date,
    /// A time of day.
    Time,
    /// A date and time without a zone.
    DateTime,
    /// A point in time.
    Instant,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Text => "text",
            Self::Bool => "boolean",
            Self::Number => "number",
            Self::Date => "date",
            Self::Time => "time",
            Self::DateTime => "date-time",
            Self::Instant => "instant",
        })
    }
}

/// The value of one cell. Text is borrowed from its [`Batch`](crate::Batch) where it can be.
///
/// It serializes with decimals and dates as strings, and blank as null.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub enum Value<'a> {
    /// No value. A batch stores empty text as blank.
    #[default]
    Blank,
    /// Text, exactly as it came.
    Text(Cow<'a, str>),
    /// True or false.
    Bool(bool),
    /// An exact decimal of up to 28 digits.
    Number(Decimal),
    /// A calendar date.
    Date(Date),
    /// A time of day.
    Time(Time),
    /// A date and time without a zone.
    DateTime(DateTime),
    /// A point in time.
    Instant(Instant),
}

impl<'a> Value<'a> {
    /// Whether this is blank or empty text.
    #[inline]
    pub fn is_blank(&self) -> bool {
        match self {
            Self::Blank => true,
            Self::Text(text) => text.is_empty(),
            _ => false,
        }
    }

    /// The value's type, unless it is blank.
    pub fn kind(&self) -> Option<Kind> {
        Some(match self {
            Self::Blank => return None,
            Self::Text(_) => Kind::Text,
            Self::Bool(_) => Kind::Bool,
            Self::Number(_) => Kind::Number,
            Self::Date(_) => Kind::Date,
            Self::Time(_) => Kind::Time,
            Self::DateTime(_) => Kind::DateTime,
            Self::Instant(_) => Kind::Instant,
        })
    }

    /// The value as text: empty for blank, ISO 8601 for dates, and numbers without trailing zeros.
    #[inline]
    pub fn into_text(self) -> Cow<'a, str> {
        match self {
            Self::Blank => Cow::Borrowed(""),
            Self::Text(text) => text,
            other => Cow::Owned(other.to_string()),
        }
    }

    /// The same value, borrowing its text from this one.
    #[inline]
    pub fn borrowed(&self) -> Value<'_> {
        match self {
            Self::Text(text) => Value::Text(Cow::Borrowed(text)),
            other => other.clone(),
        }
    }

    /// The same value, owning its text.
    pub fn into_owned(self) -> Value<'static> {
        match self {
            Self::Blank => Value::Blank,
            Self::Text(text) => Value::Text(Cow::Owned(text.into_owned())),
            Self::Bool(value) => Value::Bool(value),
            Self::Number(value) => Value::Number(value),
            Self::Date(value) => Value::Date(value),
            Self::Time(value) => Value::Time(value),
            Self::DateTime(value) => Value::DateTime(value),
            Self::Instant(value) => Value::Instant(value),
        }
    }

    /// The same value, with the white space around text removed.
    #[inline]
    #[must_use]
    pub fn trimmed(self) -> Self {
        match self {
            Self::Text(Cow::Borrowed(text)) => text.trim().into(),
            Self::Text(Cow::Owned(text)) => text.trim().to_owned().into(),
            other => other,
        }
    }

    /// The value in quotes and cut short, for a message.
    pub fn quoted(&self) -> String {
        const SHOWN: usize = 60;
        let text = self.borrowed().into_text();
        match text.char_indices().nth(SHOWN) {
            Some((cut, _)) => format!("{:?}...", &text[..cut]),
            None => format!("{text:?}"),
        }
    }
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Blank => f.pad(""),
            Self::Text(text) => text.fmt(f),
            Self::Bool(value) => value.fmt(f),
            Self::Number(value) => value.normalize().fmt(f),
            Self::Date(value) => value.fmt(f),
            Self::Time(value) => value.fmt(f),
            Self::DateTime(value) => value.fmt(f),
            Self::Instant(value) => value.fmt(f),
        }
    }
}

impl Serialize for Value<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Blank => serializer.serialize_none(),
            Self::Text(text) => serializer.serialize_str(text),
            Self::Bool(value) => serializer.serialize_bool(*value),
            other => serializer.collect_str(other),
        }
    }
}

impl<'a> From<Cow<'a, str>> for Value<'a> {
    #[inline]
    fn from(text: Cow<'a, str>) -> Self {
        if text.is_empty() { Self::Blank } else { Self::Text(text) }
    }
}

impl<'a> From<&'a str> for Value<'a> {
    #[inline]
    fn from(text: &'a str) -> Self {
        Cow::Borrowed(text).into()
    }
}

impl From<String> for Value<'_> {
    fn from(text: String) -> Self {
        Cow::<str>::Owned(text).into()
    }
}

impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    #[inline]
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Blank, Into::into)
    }
}

macro_rules! value_from {
    ($($source:ty => $variant:ident),*) => {$(
        impl From<$source> for Value<'_> {
            #[inline]
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

value_from!(bool => Bool, Decimal => Number, i32 => Number, i64 => Number, u64 => Number);
value_from!(Date => Date, Time => Time, DateTime => DateTime, Instant => Instant);
