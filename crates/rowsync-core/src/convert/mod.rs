//! The one set of conversions, shared by expressions and sinks.

mod moment;
mod number;

use rust_decimal::Decimal;

use crate::{Date, DateTime, Instant, Kind, Locale, Problem, Time, Value};

/// Each conversion gives `None` for blank, and for text that is only white space.
impl<'a> Value<'a> {
    /// Converts to a value of the given type, or to blank.
    pub fn convert(self, kind: Kind, locale: &Locale) -> Result<Value<'a>, Problem> {
        Ok(match kind {
            Kind::Text => self.into_text().into(),
            Kind::Bool => self.to_bool()?.into(),
            Kind::Number => self.to_number(locale)?.into(),
            Kind::Date => self.to_date(locale)?.into(),
            Kind::Time => self.to_time(locale)?.into(),
            Kind::DateTime => self.to_datetime(locale)?.into(),
            Kind::Instant => self.to_instant(locale)?.into(),
        })
    }

    /// Reads `Y`, `yes`, `TRUE`, `1` and their opposites.
    pub fn to_bool(&self) -> Result<Option<bool>, Problem> {
        let among = |text: &str, words: [&str; 5]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
        match self.borrowed().trimmed() {
            Value::Blank => Ok(None),
            Value::Bool(value) => Ok(Some(value)),
            Value::Number(number) if number.is_zero() || number == Decimal::ONE => Ok(Some(!number.is_zero())),
            Value::Text(text) if among(&text, ["y", "yes", "t", "true", "1"]) => Ok(Some(true)),
            Value::Text(text) if among(&text, ["n", "no", "f", "false", "0"]) => Ok(Some(false)),
            _ => Err(self.is_not("NOT_A_BOOLEAN", "yes or no")),
        }
    }

    /// Reads numbers as people write them: `1,250.50`, `$1,250.50`, `(1,250.50)`, `1.2505e3`.
    #[inline]
    pub fn to_number(&self, locale: &Locale) -> Result<Option<Decimal>, Problem> {
        match self {
            Value::Blank => Ok(None),
            Value::Number(number) => Ok(Some(*number)),
            Value::Text(text) => number::parse(text, locale),
            _ => Err(self.is_not("NOT_A_NUMBER", "a number")),
        }
    }

    /// The date as it is written. It never passes through a time zone, so an instant gives its date in UTC.
    pub fn to_date(&self, locale: &Locale) -> Result<Option<Date>, Problem> {
        match self.borrowed().trimmed() {
            Value::Blank => Ok(None),
            Value::Date(date) => Ok(Some(date)),
            Value::DateTime(local) => Ok(Some(local.date())),
            Value::Instant(instant) => Ok(Some(instant.utc().date())),
            Value::Text(text) => Ok(Some(moment::parse(&text, locale)?.date)),
            _ => Err(self.is_not("NOT_A_DATE", "a date")),
        }
    }

    /// Reads `14:05`, `2:05:30 PM`, or the time of a date-time.
    pub fn to_time(&self, locale: &Locale) -> Result<Option<Time>, Problem> {
        let time = match self.borrowed().trimmed() {
            Value::Blank => return Ok(None),
            Value::Time(time) => Some(time),
            Value::DateTime(local) => Some(local.time()),
            Value::Instant(_) => self.to_datetime(locale)?.map(DateTime::time),
            Value::Text(text) => moment::time_of_day(&text).or_else(|| moment::parse(&text, locale).ok()?.time),
            _ => None,
        };
        time.map(Some).ok_or_else(|| self.is_not("NOT_A_TIME", "a time of day"))
    }

    /// The wall-clock date and time. An instant is shown in the locale's zone, or else in UTC.
    pub fn to_datetime(&self, locale: &Locale) -> Result<Option<DateTime>, Problem> {
        match self.to_moment(locale)? {
            Value::DateTime(local) => Ok(Some(local)),
            Value::Instant(instant) => match &locale.time_zone {
                Some(zone) => zone.local(instant).map(Some).ok_or_else(|| self.out_of_range()),
                None => Ok(Some(instant.utc())),
            },
            _ => Ok(None),
        }
    }

    /// The point in time. A date-time that names no zone is read in the locale's.
    pub fn to_instant(&self, locale: &Locale) -> Result<Option<Instant>, Problem> {
        match (self.to_moment(locale)?, &locale.time_zone) {
            (Value::Instant(instant), _) => Ok(Some(instant)),
            (Value::DateTime(local), Some(zone)) => zone.instant(local).map(Some).ok_or_else(|| self.out_of_range()),
            (Value::DateTime(_), None) => Err(Problem::new(
                "NO_TIME_ZONE",
                format!("{} names no time zone. Set the source's `time_zone`", self.quoted()),
            )),
            _ => Ok(None),
        }
    }

    /// An instant if the value names its zone, a date-time if it does not, or blank.
    pub fn to_moment(&self, locale: &Locale) -> Result<Value<'static>, Problem> {
        match self.borrowed().trimmed() {
            Value::Date(date) => Ok(date.at(Time::MIDNIGHT).into()),
            value @ (Value::Blank | Value::DateTime(_) | Value::Instant(_)) => Ok(value.into_owned()),
            Value::Text(text) => {
                let moment = moment::parse(&text, locale)?;
                let local = moment.date.at(moment.time.unwrap_or(Time::MIDNIGHT));
                match moment.offset {
                    Some(offset) => local.in_utc().shifted(-offset).map(Value::from).ok_or_else(|| self.out_of_range()),
                    None => Ok(local.into()),
                }
            }
            _ => Err(self.is_not("NOT_A_DATE", "a date and time")),
        }
    }

    fn is_not(&self, code: &'static str, what: &str) -> Problem {
        Problem::new(code, format!("{} is not {what}", self.quoted()))
    }

    fn out_of_range(&self) -> Problem {
        self.is_not("NOT_A_DATE", "within the years 1 to 9999")
    }
}
