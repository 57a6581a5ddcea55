//! Dates and times, for the years 1 to 9999.

use std::fmt;
use std::time::{Duration, SystemTime};

use chrono::{Datelike, Months, NaiveDate, NaiveDateTime, NaiveTime, SecondsFormat, TimeDelta, Timelike, Utc};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// Days from 0000-12-31 to 1970-01-01.
const UNIX_EPOCH_DAY: i32 = 719_163;
/// The spreadsheet serial number of 1970-01-01.
const UNIX_EPOCH_SERIAL: f64 = 25_569.0;
const MILLIS_A_DAY: f64 = 86_400_000.0;

/// A calendar date.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Date(pub(crate) NaiveDate);

/// A time of day.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(pub(crate) NaiveTime);

/// A date and time as a wall clock shows them, without a zone.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DateTime(pub(crate) NaiveDateTime);

/// A point in time.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Instant(pub(crate) chrono::DateTime<Utc>);

impl Date {
    /// The date, if it exists.
    #[inline]
    pub fn new(year: i32, month: u32, day: u32) -> Option<Self> {
        NaiveDate::from_ymd_opt(year, month, day).and_then(Self::in_range)
    }

    #[inline]
    pub(crate) fn in_range(date: NaiveDate) -> Option<Self> {
        (1..=9999).contains(&date.year()).then_some(Self(date))
    }

    /// The date that many days after 1970-01-01.
    pub fn from_unix_days(days: i32) -> Option<Self> {
        NaiveDate::from_num_days_from_ce_opt(days.checked_add(UNIX_EPOCH_DAY)?).and_then(Self::in_range)
    }

    /// Days since 1970-01-01.
    #[inline]
    pub fn unix_days(self) -> i32 {
        self.0.num_days_from_ce() - UNIX_EPOCH_DAY
    }

    /// The year.
    pub fn year(self) -> i32 {
        self.0.year()
    }

    /// The month, from 1.
    pub fn month(self) -> u32 {
        self.0.month()
    }

    /// The day of the month, from 1.
    pub fn day(self) -> u32 {
        self.0.day()
    }

    /// The day of the week, from 1 for Sunday as spreadsheets count.
    pub fn weekday(self) -> u32 {
        self.0.weekday().number_from_sunday()
    }

    /// The date that many days later, or earlier if negative.
    pub fn add_days(self, days: i64) -> Option<Self> {
        Self::from_unix_days(self.unix_days().checked_add(days.try_into().ok()?)?)
    }

    /// The same day that many months later, or the last day of that month if it is shorter.
    pub fn add_months(self, months: i64) -> Option<Self> {
        let span = Months::new(months.unsigned_abs().try_into().ok()?);
        let moved = if months < 0 { self.0.checked_sub_months(span) } else { self.0.checked_add_months(span) };
        moved.and_then(Self::in_range)
    }

    /// This date at a time of day.
    pub fn at(self, time: Time) -> DateTime {
        DateTime(self.0.and_time(time.0))
    }
}

impl Time {
    /// The start of the day.
    pub const MIDNIGHT: Self = Self(NaiveTime::MIN);

    /// The time, if it exists.
    pub fn new(hour: u32, minute: u32, second: u32, nanosecond: u32) -> Option<Self> {
        NaiveTime::from_hms_nano_opt(hour, minute, second, nanosecond).filter(|_| nanosecond < 1_000_000_000).map(Self)
    }

    /// The time that many nanoseconds after midnight.
    pub fn from_nanos(nanos: u64) -> Option<Self> {
        let seconds = u32::try_from(nanos / 1_000_000_000).ok()?;
        NaiveTime::from_num_seconds_from_midnight_opt(seconds, (nanos % 1_000_000_000) as u32).map(Self)
    }

    /// Nanoseconds since midnight.
    pub fn nanos(self) -> u64 {
        u64::from(self.0.num_seconds_from_midnight()) * 1_000_000_000 + u64::from(self.0.nanosecond().min(999_999_999))
    }
}

impl DateTime {
    /// Reads a spreadsheet serial number (days since 1899-12-30), to the nearest millisecond.
    pub fn from_serial(serial: f64) -> Option<Self> {
        let millis = ((serial - UNIX_EPOCH_SERIAL) * MILLIS_A_DAY).round();
        let moment = chrono::DateTime::from_timestamp_millis(millis as i64).filter(|_| millis.is_finite())?;
        Instant::in_range(moment).map(Instant::utc)
    }

    /// The spreadsheet serial number, to the millisecond.
    pub fn serial(self) -> f64 {
        self.0.and_utc().timestamp_millis() as f64 / MILLIS_A_DAY + UNIX_EPOCH_SERIAL
    }

    /// The date part.
    pub fn date(self) -> Date {
        Date(self.0.date())
    }

    /// The time part.
    pub fn time(self) -> Time {
        Time(self.0.time())
    }

    /// The instant at which a clock in UTC shows this.
    pub fn in_utc(self) -> Instant {
        Instant(self.0.and_utc())
    }
}

impl Instant {
    /// 1970-01-01T00:00:00Z.
    pub const UNIX_EPOCH: Self = Self(chrono::DateTime::UNIX_EPOCH);

    fn in_range(moment: chrono::DateTime<Utc>) -> Option<Self> {
        Date::in_range(moment.date_naive()).map(|_| Self(moment))
    }

    /// The instant that long after 1970-01-01T00:00:00Z.
    pub fn from_unix(seconds: i64, nanosecond: u32) -> Option<Self> {
        chrono::DateTime::from_timestamp(seconds, nanosecond).and_then(Self::in_range)
    }

    /// Whole seconds since 1970-01-01T00:00:00Z.
    pub fn unix_seconds(self) -> i64 {
        self.0.timestamp()
    }

    /// What a clock in UTC shows.
    pub fn utc(self) -> DateTime {
        DateTime(self.0.naive_utc())
    }

    /// The time since an earlier instant, or zero if that is later.
    pub fn since(self, earlier: Self) -> Duration {
        (self.0 - earlier.0).to_std().unwrap_or_default()
    }

    /// The instant that much later, or the last one of the year 9999.
    #[must_use]
    pub fn after(self, wait: Duration) -> Self {
        const LAST_SECOND: i64 = 253_402_300_799;
        let later = TimeDelta::from_std(wait).ok().and_then(|wait| self.0.checked_add_signed(wait));
        later.and_then(Self::in_range).or(Self::from_unix(LAST_SECOND, 0)).unwrap_or(self)
    }

    pub(crate) fn shifted(self, seconds: i32) -> Option<Self> {
        self.0.checked_add_signed(TimeDelta::seconds(seconds.into())).and_then(Self::in_range)
    }
}

impl fmt::Display for Date {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Display for DateTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}T{}", self.date(), self.time())
    }
}

impl fmt::Display for Instant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.to_rfc3339_opts(SecondsFormat::AutoSi, true))
    }
}

impl Serialize for Instant {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Instant {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map(Self).map_err(de::Error::custom)
    }
}

impl From<SystemTime> for Instant {
    /// Times before 1970 become 1970.
    fn from(time: SystemTime) -> Self {
        Self::UNIX_EPOCH.after(time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default())
    }
}

impl From<Instant> for SystemTime {
    fn from(instant: Instant) -> Self {
        instant.0.into()
    }
}

macro_rules! wraps {
    ($($ours:ident: $theirs:ty),*) => {$(
        impl From<$theirs> for $ours {
            fn from(value: $theirs) -> Self {
                Self(value)
            }
        }

        impl From<$ours> for $theirs {
            fn from(value: $ours) -> Self {
                value.0
            }
        }

        impl fmt::Debug for $ours {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }
    )*};
}

wraps!(Date: NaiveDate, Time: NaiveTime, DateTime: NaiveDateTime, Instant: chrono::DateTime<Utc>);
