//! A target's columns, and fitting values to them.

use std::fmt;
use std::sync::Arc;

use rust_decimal::{Decimal, RoundingStrategy};

use crate::{Error, Found, KeyRule, Kind, Locale, Problem, Result, Value, find_name, nearest_name};

/// A target as a run found it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Description {
    /// The service's lasting name for the table: an org's id and the object, a spreadsheet's id and the tab's. State
    /// and signatures are bound to it.
    pub instance: String,
    /// The columns that a job may write.
    pub fields: Vec<Field>,
    /// Whether it takes columns of any name, as a file or an empty tab does.
    pub open_ended: bool,
    /// What undo cannot bring back with a deleted row, in a few words, such as "their formats and formulas".
    pub lost_on_delete: Option<String>,
}

impl Description {
    /// A table with these columns.
    pub fn new(instance: impl Into<String>, fields: Vec<Field>) -> Self {
        Self { instance: instance.into(), fields, open_ended: false, lost_on_delete: None }
    }

    /// A table that takes any columns.
    pub fn open_ended(instance: impl Into<String>) -> Self {
        Self { open_ended: true, ..Self::new(instance, Vec::new()) }
    }

    /// The position of the field of that name, or a sentence that says why there is none.
    pub fn find(&self, name: &str) -> Result<usize, String> {
        let names = self.fields.iter().map(|field| field.name.as_str());
        match find_name(name, names.clone()) {
            Found::One(at) => Ok(at),
            Found::Many(a, b) => {
                Err(format!("the target has {name:?} twice, as columns {} and {}. Rename one", a + 1, b + 1))
            }
            Found::None => Err(match nearest_name(name, names) {
                Some(near) => format!("the target has no column {name:?}. Did you mean {near:?}?"),
                None => format!("the target has no column {name:?}"),
            }),
        }
    }

    /// The fields of these names, or one error that lists every name without one.
    pub fn find_all(&self, names: &[String]) -> Result<Vec<Field>> {
        let (mut fields, mut problems) = (Vec::new(), Vec::new());
        for name in names {
            match self.find(name) {
                Ok(at) => fields.push(self.fields[at].clone()),
                Err(_) if self.open_ended => fields.push(Field::new(name, None)),
                Err(problem) => problems.push(problem),
            }
        }
        if problems.is_empty() { Ok(fields) } else { Err(Error::fix_job("MISSING_TARGET_COLUMN", problems.join("\n"))) }
    }
}

/// What is particular to how one service stores a column's values.
pub trait FieldRule: Send + Sync {
    /// Turns a value, already of the field's kind, into what is sent, or says why the service would refuse it. A blank
    /// is passed only when it is to clear a cell.
    fn fit<'a>(&self, value: Value<'a>, locale: &Locale) -> Result<Value<'a>, Problem>;

    /// A form in which a fitted value and a live one are equal exactly when writing the first would change nothing.
    fn comparable<'a>(&self, value: Value<'a>) -> Value<'a> {
        value
    }
}

/// One column of a target.
#[derive(Clone)]
#[non_exhaustive]
pub struct Field {
    /// Its name, as the target spells it.
    pub name: String,
    /// What people see it called, if that differs.
    pub label: Option<String>,
    /// The type that values are converted to, or `None` if it takes any.
    pub kind: Option<Kind>,
    /// The most characters of text.
    pub length: Option<usize>,
    /// The most digits of a number, those after the decimal mark included.
    pub precision: Option<u32>,
    /// Digits after the decimal mark. More are rounded, half away from zero.
    pub scale: Option<u32>,
    /// Whether a row cannot be added without it.
    pub required: bool,
    /// How it is compared when it is a key.
    pub key_rule: KeyRule,
    /// What the service does beyond the above.
    pub rule: Option<Arc<dyn FieldRule>>,
}

impl Field {
    /// A column with no limits.
    pub fn new(name: impl Into<String>, kind: Option<Kind>) -> Self {
        Self {
            name: name.into(),
            label: None,
            kind,
            length: None,
            precision: None,
            scale: None,
            required: false,
            key_rule: KeyRule::Exact,
            rule: None,
        }
    }

    /// The value as this column would store it, or why it cannot. Text is never cut short.
    #[inline]
    pub fn fit<'a>(&self, value: Value<'a>, locale: &Locale) -> Result<Value<'a>, Problem> {
        self.fitted(value, locale).map_err(|problem| problem.in_column(&self.name))
    }

    /// The form in which fitted and live values are compared.
    #[inline]
    pub fn comparable<'a>(&self, value: Value<'a>) -> Value<'a> {
        match &self.rule {
            Some(rule) => rule.comparable(value),
            None => value,
        }
    }

    #[inline]
    fn fitted<'a>(&self, mut value: Value<'a>, locale: &Locale) -> Result<Value<'a>, Problem> {
        if let Some(kind) = self.kind {
            value = value.convert(kind, locale)?;
        }
        if let Some(rule) = &self.rule {
            value = rule.fit(value, locale)?;
        }
        match (&value, self.length) {
            (Value::Number(number), _) => self.fit_number(*number).map(Value::Number),
            (Value::Text(text), Some(most)) if text.len() > most && text.chars().count() > most => Err(Problem::new(
                "TEXT_TOO_LONG",
                format!("{} has {} characters, and the column takes {most}", value.quoted(), text.chars().count()),
            )),
            _ => Ok(value),
        }
    }

    fn fit_number(&self, number: Decimal) -> Result<Decimal, Problem> {
        let rounded = self
            .scale
            .map_or(number, |scale| number.round_dp_with_strategy(scale, RoundingStrategy::MidpointAwayFromZero));
        let Some(precision) = self.precision else { return Ok(rounded) };
        let most = precision.saturating_sub(self.scale.unwrap_or(0));
        if rounded.trunc().mantissa().unsigned_abs().checked_ilog10().is_some_and(|power| power >= most) {
            return Err(Problem::new(
                "NUMBER_TOO_LARGE",
                format!("{number} has more than the {most} whole digits that the column takes"),
            ));
        }
        Ok(rounded)
    }
}

impl fmt::Debug for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Field").field("name", &self.name).field("kind", &self.kind).finish_non_exhaustive()
    }
}
