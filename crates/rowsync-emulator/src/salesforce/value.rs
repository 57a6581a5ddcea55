//! Reading a value from the wire, and what the org does to it before storing it.

use std::time::SystemTime;

use jiff::Timestamp;
use jiff::civil::{Date, Time};
use serde_json::Value;

use super::field::{Field, Kind};
use super::{RowError, id};

/// Reads text as `kind`. Text and ids pass as they are, to be judged by [`normalize`].
pub(super) fn from_text(kind: Kind, text: &str) -> Option<Value> {
    match kind {
        Kind::Boolean => match text.to_ascii_lowercase().as_str() {
            "true" | "1" => Some(true.into()),
            "false" | "0" => Some(false.into()),
            _ => None,
        },
        Kind::Integer => text.parse::<i64>().ok().map(Value::from),
        // Through the JSON parser where it can, so that CSV and JSON give the same last bit.
        Kind::Double if text.trim() == text => {
            let number = serde_json::from_str(text).ok().or_else(|| text.parse().ok());
            number.filter(|number: &f64| number.is_finite()).map(Value::from)
        }
        Kind::Double => None,
        Kind::Date => {
            let valid = after_shape(text, "0000-00-00") == Some("") && text.parse::<Date>().is_ok();
            valid.then(|| text.into())
        }
        Kind::DateTime => {
            let zone = after_fraction(after_shape(text, "0000-00-00T00:00:00")?);
            let offsets = ["Z", "+00:00", "-00:00", "+0000", "-0000"];
            offsets.iter().find(|shape| after_shape(zone, shape) == Some(""))?;
            let instant: Timestamp = text.parse().ok()?;
            Some(instant.strftime("%Y-%m-%dT%H:%M:%S.%3f+0000").to_string().into())
        }
        Kind::Time => {
            let clock = text.strip_suffix('Z')?;
            after_shape(clock, "00:00:00").filter(|rest| after_fraction(rest).is_empty())?;
            let time: Time = clock.parse().ok()?;
            Some(time.strftime("%H:%M:%S.%3fZ").to_string().into())
        }
        _ => Some(text.into()),
    }
}

/// What follows `shape`, in which `0` stands for any digit.
fn after_shape<'a>(text: &'a str, shape: &str) -> Option<&'a str> {
    let (head, rest) = text.split_at_checked(shape.len())?;
    let mut pairs = head.bytes().zip(shape.bytes());
    let fits = pairs.all(|(byte, want)| byte == want || (want == b'0' && byte.is_ascii_digit()));
    fits.then_some(rest)
}

fn after_fraction(text: &str) -> &str {
    let digits = text.strip_prefix('.');
    digits.map_or(text, |digits| digits.trim_start_matches(|c: char| c.is_ascii_digit()))
}

pub(super) fn from_json(kind: Kind, value: &Value) -> Option<Value> {
    match (value, kind) {
        (Value::Null, _) | (Value::Bool(_), Kind::Boolean) => Some(value.clone()),
        (Value::String(text), _) => from_text(kind, text),
        (Value::Number(number), Kind::Double) => number.as_f64().map(Value::from),
        (Value::Number(number), Kind::Integer) => number.as_i64().map(Value::from),
        (Value::Number(_) | Value::Bool(_), _) if kind.is_text() => Some(value.to_string().into()),
        _ => None,
    }
}

/// The value as the org stores it, or why it will not.
pub(super) fn normalize(field: &Field, value: &Value) -> Result<Value, RowError> {
    match value {
        Value::Null if field.kind == Kind::Boolean => Ok(false.into()),
        Value::String(text) if text.trim().is_empty() => Ok(Value::Null),
        Value::String(text) => normalize_text(field, text.trim()).map(Value::from),
        Value::Number(number) if !in_range(field, number.as_f64().unwrap_or_default()) => {
            let problem = format!("value outside of valid range on numeric field: {number}");
            Err(refuse(field, "NUMBER_OUTSIDE_VALID_RANGE", &problem))
        }
        _ => Ok(value.clone()),
    }
}

fn in_range(field: &Field, number: f64) -> bool {
    let digits = field.digits.max(field.precision.saturating_sub(field.scale));
    let bound = 10_f64.powi(digits.into());
    let unsized_field = field.digits == 0 && field.precision == 0;
    // Past 15 digits, the largest allowed value rounds up to the bound itself.
    unsized_field || number.abs() < bound || (digits > 15 && number.abs() == bound)
}

fn normalize_text(field: &Field, text: &str) -> Result<String, RowError> {
    let max = field.length;
    if field.kind.is_text() && max > 0 && text.len() > max && text.chars().count() > max {
        let problem = format!("data value too large: {text} (max length={max})");
        return Err(refuse(field, "STRING_TOO_LONG", &problem));
    }
    match field.kind {
        Kind::Email if is_email(text) => Ok(text.to_lowercase()),
        Kind::Email => {
            let problem = format!("invalid email address: {text}");
            Err(refuse(field, "INVALID_EMAIL_ADDRESS", &problem))
        }
        Kind::Picklist => rank(field, text).map(|_| text.to_owned()),
        Kind::MultiPicklist => {
            let parts = text.split(';').map(str::trim).filter(|part| !part.is_empty());
            let ranked = parts.map(|part| Ok((rank(field, part)?, part)));
            let mut ranked = ranked.collect::<Result<Vec<_>, RowError>>()?;
            ranked.sort_unstable();
            ranked.dedup();
            Ok(ranked.iter().map(|&(_, part)| part).collect::<Vec<_>>().join(";"))
        }
        Kind::Date | Kind::DateTime if !("1700".."4001").contains(&text) => {
            let problem = format!("invalid date: {text}");
            Err(refuse(field, "FIELD_INTEGRITY_EXCEPTION", &problem))
        }
        Kind::DateTime => Ok(format!("{}.000+0000", text.split('.').next().unwrap_or(text))),
        Kind::Id => id::to_18(text).ok_or_else(|| wrong_id(field, text)),
        _ => Ok(text.to_owned()),
    }
}

/// A value's place in its picklist. Unlisted values come last, where they are allowed.
fn rank(field: &Field, value: &str) -> Result<usize, RowError> {
    let mut choices = field.picklist_values.iter();
    match choices.position(|choice| choice.active && choice.value == value) {
        None if field.restricted_picklist => {
            let problem = format!("bad value for restricted picklist field: {value}");
            Err(refuse(field, "INVALID_OR_NULL_FOR_RESTRICTED_PICKLIST", &problem))
        }
        rank => Ok(rank.unwrap_or(usize::MAX)),
    }
}

fn is_email(text: &str) -> bool {
    let Some((local, domain)) = text.split_once('@') else {
        return false;
    };
    let in_local = |c: char| c.is_alphanumeric() || ".!#$%&'*/=?^_+-`{|}~".contains(c);
    let is_label = |label: &str| !label.is_empty() && label.chars().all(|c| c.is_alphanumeric() || c == '-');
    !local.is_empty() && local.chars().all(in_local) && domain.contains('.') && domain.split('.').all(is_label)
}

pub(super) fn wrong_id(field: &Field, id: &str) -> RowError {
    refuse(field, "MALFORMED_ID", &format!("id value of incorrect type: {id}"))
}

pub(super) fn refuse(field: &Field, code: &str, problem: &str) -> RowError {
    RowError::new(code, format!("{}: {problem}", field.label)).on(&field.name)
}

/// Text that is equal for two values exactly when the field takes them to be equal. Null has none.
pub(super) fn fold(field: &Field, value: &Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) if text.is_empty() => None,
        Value::String(text) if field.kind == Kind::Id => id::to_18(text).or_else(|| Some(text.clone())),
        Value::String(text) if field.case_sensitive => Some(text.clone()),
        Value::String(text) => Some(text.to_lowercase()),
        Value::Number(number) => number.as_f64().map(|number| (number + 0.0).to_string()),
        other => Some(other.to_string()),
    }
}

/// The value without JSON's quotes.
pub(super) fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// An instant as Salesforce writes it, which is not RFC 3339.
pub(super) fn stamp(now: SystemTime) -> String {
    let instant = Timestamp::try_from(now).unwrap_or_default();
    instant.strftime("%Y-%m-%dT%H:%M:%S.000+0000").to_string()
}
