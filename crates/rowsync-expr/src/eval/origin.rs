//! Where a value came from, which decides how it is converted and which column an error names.

use std::fmt;
use std::sync::Arc;

use rowsync_core::{Date, DateTime, Decimal, Kind, Locale, Problem, Time, Value};

use super::Outcome;

#[derive(Clone, Default)]
pub(crate) struct Origin {
    pub locale: Locale,
    /// The columns that the value is made of, as the expression spells them.
    pub columns: Vec<Arc<str>>,
    /// Whether an instant is the clock's, whose date is that of the job's zone. Any other instant's date is as written.
    pub clock: bool,
}

impl Origin {
    /// More would not help to find the cell at fault.
    const NAMED: usize = 4;

    /// The origin of a value made of others. A setting on which their locales differ is left unset, so that a spelling
    /// which depends on it is refused.
    pub fn merged<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Self {
        fn agree<T: PartialEq>(ours: &mut Option<T>, theirs: &Option<T>) {
            ours.take_if(|ours| Some(&*ours) != theirs.as_ref());
        }
        let mut parts = parts.into_iter().filter(|part| !part.columns.is_empty() || part.locale != Locale::default());
        let mut merged = parts.next().cloned().unwrap_or_default();
        for part in parts {
            let (ours, theirs) = (&mut merged.locale, &part.locale);
            let comma = Some(rowsync_core::DecimalMark::Comma);
            ours.point_may_group |= theirs.point_may_group || (ours.decimal == comma) != (theirs.decimal == comma);
            agree(&mut ours.decimal, &theirs.decimal);
            agree(&mut ours.date_order, &theirs.date_order);
            agree(&mut ours.time_zone, &theirs.time_zone);
            merged.clock &= part.clock;
            for column in &part.columns {
                if merged.columns.len() < Self::NAMED && !merged.columns.contains(column) {
                    merged.columns.push(column.clone());
                }
            }
        }
        merged
    }

    /// The problem, with the columns that its value came from.
    #[cold]
    pub fn blame(&self, problem: &Problem) -> Problem {
        let separator = if self.columns.is_empty() { "" } else { ": " };
        Problem::new(problem.code().to_owned(), format!("{}{separator}{problem}", self.columns.join(", ")))
    }
}

/// A value with its origin.
pub(crate) struct Sourced<'a> {
    pub value: Value<'a>,
    pub origin: &'a Origin,
}

impl<'a> Sourced<'a> {
    /// Applies one of core's conversions.
    #[inline(always)]
    pub fn read<T>(&self, convert: impl FnOnce(&Value<'a>, &Locale) -> Outcome<T>) -> Outcome<T> {
        convert(&self.value, &self.origin.locale).map_err(|problem| self.origin.blame(&problem))
    }

    #[inline(always)]
    pub fn number(&self) -> Outcome<Option<Decimal>> {
        self.read(Value::to_number)
    }

    pub fn bool(&self) -> Outcome<Option<bool>> {
        self.read(|value, _| value.to_bool())
    }

    pub fn date(&self) -> Outcome<Option<Date>> {
        match self.value {
            Value::Instant(_) if self.origin.clock => Ok(self.read(Value::to_datetime)?.map(DateTime::date)),
            _ => self.read(Value::to_date),
        }
    }

    /// The time of day that goes with [`Self::date`], which is midnight where none is written.
    pub fn time_of_day(&self) -> Time {
        match &self.value {
            Value::Date(_) => Time::MIDNIGHT,
            Value::Text(text) if !text.contains(':') => Time::MIDNIGHT,
            Value::Instant(instant) if !self.origin.clock => instant.utc().time(),
            value => value.to_time(&self.origin.locale).ok().flatten().unwrap_or(Time::MIDNIGHT),
        }
    }

    pub fn convert(&self, kind: Kind) -> Outcome<Value<'a>> {
        match kind {
            Kind::Date => self.date().map(Value::from),
            _ => self.read(|value, locale| value.clone().convert(kind, locale)),
        }
    }

    /// A problem that quotes the value and goes on with `why`.
    #[cold]
    pub fn refuse(&self, code: &'static str, why: impl fmt::Display) -> Problem {
        self.origin.blame(&Problem::new(code, format!("{} {why}", self.value.quoted())))
    }
}
