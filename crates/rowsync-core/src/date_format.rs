//! Reading and writing dates with strftime formats.

use std::fmt;

use chrono::format::{Fixed, Item, Numeric, Parsed, StrftimeItems};
use chrono::{Datelike, FixedOffset};

use crate::{Date, DateTime, Instant, Time};

/// The first two-digit year that is in the 1900s, as in POSIX.
const PIVOT: i32 = 69;

/// A strftime format such as `%m/%d/%Y`, compiled once.
///
/// In reading, `%Y` takes four digits, and `%y` takes 69 to 99 as 1969 to 1999 and 00 to 68 as 2000 to 2068. A month
/// without a day is its first day.
#[derive(Debug, Clone)]
pub struct DateFormat {
    items: Vec<Item<'static>>,
    /// The same items, if they are only the numbers of a date and what separates them.
    numeric: Option<Vec<Step>>,
}

#[derive(Debug, Clone, Copy)]
enum Step {
    Year,
    Month,
    Day,
    Separator(u8),
}

/// What a [`DateFormat`] found in a text, as it was written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct DateParts {
    /// The date, if the format has one.
    pub date: Option<Date>,
    /// The time of day, if the format has one.
    pub time: Option<Time>,
    /// Seconds ahead of UTC, if the format has an offset.
    pub offset: Option<i32>,
}

impl DateParts {
    /// The date at its time of day, or at midnight.
    pub fn local(self) -> Option<DateTime> {
        Some(self.date?.at(self.time.unwrap_or(Time::MIDNIGHT)))
    }

    /// The point in time, if there is a date and an offset.
    pub fn instant(self) -> Option<Instant> {
        self.local()?.in_utc().shifted(-self.offset?)
    }
}

impl DateFormat {
    /// Compiles a format, unless it has an unknown specifier or none at all.
    pub fn new(format: &str) -> Option<Self> {
        let items = StrftimeItems::new(format).parse_to_owned().ok()?;
        let step = |item: &Item<'_>| match item {
            Item::Numeric(Numeric::Year, _) => Some(Step::Year),
            Item::Numeric(Numeric::Month, _) => Some(Step::Month),
            Item::Numeric(Numeric::Day, _) => Some(Step::Day),
            Item::OwnedLiteral(text) | Item::OwnedSpace(text) if text.len() == 1 => {
                text.bytes().next().map(Step::Separator)
            }
            _ => None,
        };
        let numeric = items.iter().map(step).collect::<Option<Vec<_>>>().filter(|steps| steps.len() <= 5);
        let has_field = items.iter().any(|item| matches!(item, Item::Numeric(..) | Item::Fixed(_)));
        has_field.then_some(Self { items, numeric })
    }

    /// What the format finds in a text that it wrote itself: a way to tell whether it can read a date or a time at all.
    pub fn sample(&self) -> Option<DateParts> {
        let mut text = String::new();
        self.write(Instant::from_unix(1_700_000_000, 0)?.utc(), Some(0), &mut text).ok()?;
        // A zone's abbreviation would be skipped, and the time read as if it had none.
        self.read(&text).filter(|_| !self.items.contains(&Item::Fixed(Fixed::TimezoneName)))
    }

    /// Whether it writes any part of a date.
    pub fn has_date(&self) -> bool {
        Time::MIDNIGHT.0.format_with_items(self.items.iter()).write_to(&mut String::new()).is_err()
    }

    /// Whether it writes an offset from UTC, or anything else that needs one.
    pub fn has_offset(&self) -> bool {
        use Fixed::{RFC2822, RFC3339, TimezoneName, TimezoneOffset, TimezoneOffsetColon};
        use Fixed::{TimezoneOffsetDoubleColon, TimezoneOffsetTripleColon};
        let zoned = [
            RFC2822,
            RFC3339,
            TimezoneName,
            TimezoneOffset,
            TimezoneOffsetColon,
            TimezoneOffsetDoubleColon,
            TimezoneOffsetTripleColon,
        ];
        self.items.iter().any(|item| match item {
            Item::Fixed(field) => zoned.contains(field),
            other => matches!(other, Item::Numeric(Numeric::Timestamp, _)),
        })
    }

    /// Reads a text that the format covers whole.
    #[inline]
    pub fn read(&self, text: &str) -> Option<DateParts> {
        match self.numeric.as_deref().and_then(|steps| read_numeric(steps, text.as_bytes())) {
            Some(date) => Some(DateParts { date: Some(date), time: None, offset: None }),
            None => self.read_items(text.trim()),
        }
    }

    /// Writes a wall-clock time that is `offset` seconds ahead of UTC. It fails if the format needs an offset and there
    /// is none.
    pub fn write(&self, local: DateTime, offset: Option<i32>, out: &mut impl fmt::Write) -> fmt::Result {
        let zoned = offset.and_then(FixedOffset::east_opt).and_then(|zone| local.0.and_local_timezone(zone).single());
        match zoned {
            Some(zoned) => zoned.format_with_items(self.items.iter()).write_to(out),
            None => local.0.format_with_items(self.items.iter()).write_to(out),
        }
    }

    fn read_items(&self, text: &str) -> Option<DateParts> {
        let mut found = Parsed::new();
        chrono::format::parse(&mut found, text, self.items.iter()).ok()?;
        if let Some(seconds) = found.timestamp() {
            let utc = Instant::from_unix(seconds, found.nanosecond().unwrap_or(0))?.utc();
            return Some(DateParts { date: Some(utc.date()), time: Some(utc.time()), offset: Some(0) });
        }
        if let (None, None, Some(short)) = (found.year(), found.year_div_100(), found.year_mod_100()) {
            found.set_year_div_100(if short >= PIVOT { 19 } else { 20 }).ok()?;
        }
        if found.month().is_some() && found.day().is_none() {
            found.set_day(1).ok()?;
        }
        let mut parts = DateParts { date: None, time: None, offset: found.offset() };
        if found.year().or(found.year_mod_100()).or(found.isoyear()).is_some() || found.day().is_some() {
            // `%Y` would take the 26 of 3/4/26 for the year 26.
            let whole_year =
                |date: &chrono::NaiveDate| date.year() >= 1000 || text.contains(&format!("{:04}", date.year()));
            parts.date = Some(found.to_naive_date().ok().filter(whole_year).and_then(Date::in_range)?);
        }
        if found.hour_mod_12().is_some() {
            found.set_minute(found.minute().unwrap_or(0).into()).ok()?;
            parts.time = Some(found.to_naive_time().ok()?.into());
        }
        Some(parts)
    }
}

#[inline]
fn read_numeric(steps: &[Step], mut rest: &[u8]) -> Option<Date> {
    let (mut year, mut month, mut day) = (0, 0, 0);
    let digit = |byte: u8| u32::from(byte - b'0');
    for step in steps {
        rest = match (*step, rest) {
            (Step::Separator(wanted), [byte, rest @ ..]) if *byte == wanted => rest,
            (Step::Year, &[a @ b'0'..=b'9', b @ b'0'..=b'9', c @ b'0'..=b'9', d @ b'0'..=b'9', ref rest @ ..]) => {
                year = digit(a) * 1000 + digit(b) * 100 + digit(c) * 10 + digit(d);
                rest
            }
            (Step::Month | Step::Day, &[first @ b'0'..=b'9', ref after @ ..]) => {
                let second = after.first().map_or(u8::MAX, |byte| byte.wrapping_sub(b'0'));
                let number = if second < 10 { digit(first) * 10 + u32::from(second) } else { digit(first) };
                *(if matches!(step, Step::Month) { &mut month } else { &mut day }) = number;
                &after[usize::from(second < 10)..]
            }
            _ => return None,
        };
    }
    Date::new(year as i32, month, day).filter(|_| rest.is_empty())
}
