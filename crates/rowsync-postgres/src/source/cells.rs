//! Postgres's text output as values. What no value can hold exactly stays text.

use rowsync_core::{Date, DateTime, Decimal, Instant, Kind, Locale, Time, Value};
use sqlx::postgres::PgTypeInfo;

/// How one column's text is read.
#[derive(Clone, Copy)]
pub(super) struct Reader {
    /// The kind of all its values, or `None` if some may stay text.
    pub(super) kind: Option<Kind>,
    parse: fn(&str) -> Option<Value<'static>>,
}

impl Reader {
    /// Postgres describes a column of a domain by its base type. The numbers of built-in types never change.
    pub(super) fn of(column: &PgTypeInfo) -> Self {
        const BOOL: u32 = 16;
        const INTEGERS: [u32; 4] = [20, 21, 23, 26];
        const FLOATS_AND_NUMERIC: [u32; 3] = [700, 701, 1700];
        const DATE: u32 = 1082;
        const TIME: u32 = 1083;
        const TIMESTAMP: u32 = 1114;
        const TIMESTAMPTZ: u32 = 1184;
        match column.oid().map_or(0, |oid| oid.0) {
            BOOL => Self { kind: Some(Kind::Bool), parse: |text| Some(Value::Bool(text == "t")) },
            oid if INTEGERS.contains(&oid) => {
                Self { kind: Some(Kind::Number), parse: |text| text.parse::<i64>().ok().map(Value::from) }
            }
            oid if FLOATS_AND_NUMERIC.contains(&oid) => {
                Self { kind: None, parse: |text| number(text).map(Value::from) }
            }
            DATE => Self { kind: None, parse: |text| date(text).map(Value::from) },
            TIME => Self { kind: None, parse: |text| time(text).map(Value::from) },
            TIMESTAMP => Self { kind: None, parse: |text| date_time(text).map(Value::from) },
            TIMESTAMPTZ => Self { kind: None, parse: |text| instant(text).map(Value::from) },
            _ => Self { kind: Some(Kind::Text), parse: |_| None },
        }
    }

    pub(super) fn read(self, text: &str) -> Value<'_> {
        (self.parse)(text).unwrap_or_else(|| text.into())
    }
}

fn number(text: &str) -> Option<Decimal> {
    // The general conversion allocates, so it is left with exponents, `-0` and very long runs of trailing zeros.
    let plain = if text.contains('e') || text == "-0" { None } else { Decimal::from_str_exact(text).ok() };
    plain.or_else(|| Value::from(text).to_number(&Locale::default()).ok()?)
}

/// `2026-01-31`. A trailing ` BC` fails to parse, here and in the other types.
fn date(text: &str) -> Option<Date> {
    let (year, rest) = text.split_once('-')?;
    let (month, day) = rest.split_once('-')?;
    Date::new(year.parse().ok()?, month.parse().ok()?, day.parse().ok()?)
}

/// `23:59:59.123456`, with as many decimals as it needs.
fn time(text: &str) -> Option<Time> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, "0"));
    let unit = 10_u64.pow(9_usize.checked_sub(fraction.len())? as u32);
    Time::from_nanos(u64::from(seconds(whole)?) * 1_000_000_000 + fraction.parse::<u64>().ok()? * unit)
}

/// `05`, `05:30` or `05:30:15`.
fn seconds(text: &str) -> Option<u32> {
    text.splitn(3, ':').zip([3600, 60, 1]).map(|(part, unit)| Some(u32::from(part.parse::<u8>().ok()?) * unit)).sum()
}

fn date_time(text: &str) -> Option<DateTime> {
    let (day, clock) = text.split_once(' ')?;
    Some(date(day)?.at(time(clock)?))
}

/// A date-time and the offset of the session's zone, as in `2026-01-31 09:00:00+05:30`.
fn instant(text: &str) -> Option<Instant> {
    let (local, offset) = text.split_at(text.rfind(['+', '-'])?);
    let ahead = i64::from(seconds(&offset[1..])?) * if offset.starts_with('-') { -1 } else { 1 };
    let local = date_time(local)?;
    Instant::from_unix(local.in_utc().unix_seconds() - ahead, (local.time().nanos() % 1_000_000_000) as u32)
}
