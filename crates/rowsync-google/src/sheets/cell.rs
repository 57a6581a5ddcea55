//! What one cell holds, and the value that it stands for.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rowsync_core::{DateTime, Decimal, Time, Value};
use serde::{Deserialize, Serialize};

use super::formula::Formula;

const MILLIS_A_DAY: f64 = 86_400_000.0;

/// A cell's content. A date is a number, which only the cell's [`Format`] tells apart.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum Content {
    #[default]
    Blank,
    Text(Box<str>),
    Number(f64),
    Bool(bool),
    Formula(Box<Formula>),
}

/// All formulas count as equal, as Sheets rewrites them when rows move. Fractions may differ in their last bits, which
/// JSON parsers do not keep.
impl PartialEq for Content {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Blank, Self::Blank) | (Self::Formula(_), Self::Formula(_)) => true,
            (Self::Text(a), Self::Text(b)) => a == b,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Number(a), Self::Number(b)) => {
                a == b || (a.fract() != 0.0 && a.to_bits().abs_diff(b.to_bits()) <= 4)
            }
            _ => false,
        }
    }
}

impl Content {
    pub fn is_blank(&self) -> bool {
        matches!(self, Self::Blank)
    }

    pub fn is_formula(&self) -> bool {
        matches!(self, Self::Formula(_))
    }

    pub fn formula(&self) -> Option<&Formula> {
        if let Self::Formula(formula) = self { Some(formula) } else { None }
    }

    /// The same, as it is spelled in another row.
    pub fn moved_to(self, row: usize) -> Self {
        self.formula().map(|formula| Self::Formula(Box::new(formula.at(row)))).unwrap_or(self)
    }

    /// Feeds a hasher with what `==` looks at.
    pub fn digest(&self, hasher: &mut impl Hasher) {
        std::mem::discriminant(self).hash(hasher);
        match self {
            Self::Text(text) => text.hash(hasher),
            Self::Number(number) if number.fract() == 0.0 => (number + 0.0).to_bits().hash(hasher),
            Self::Number(number) => (number.to_bits().wrapping_add(0x555) >> 12).hash(hasher),
            Self::Bool(value) => value.hash(hasher),
            Self::Blank | Self::Formula(_) => {}
        }
    }

    /// How a value is stored, and the format that it needs.
    pub fn of(value: &Value<'_>) -> (Self, Format) {
        match value {
            Value::Blank => (Self::Blank, Format::Automatic),
            Value::Text(text) => (Self::Text(text.as_ref().into()), Format::Automatic),
            Value::Bool(value) => (Self::Bool(*value), Format::Automatic),
            Value::Number(number) => (Self::Number(double(*number)), Format::Automatic),
            Value::Date(date) => (Self::Number(date.at(Time::MIDNIGHT).serial()), Format::Date),
            Value::Time(time) => (Self::Number((time.nanos() / 1_000_000) as f64 / MILLIS_A_DAY), Format::Time),
            Value::DateTime(local) => (Self::Number(local.serial()), Format::DateTime),
            Value::Instant(instant) => (Self::Number(instant.utc().serial()), Format::DateTime),
        }
    }
}

/// The nearest double. `Decimal`'s own conversion can miss it.
fn double(number: Decimal) -> f64 {
    number.to_string().parse().unwrap_or_default()
}

/// The shortest decimal that is this double, or its text if no decimal can hold it.
pub(super) fn decimal(number: f64) -> Value<'static> {
    if number.fract() == 0.0 && number.abs() < 1e15 {
        return (number as i64).into();
    }
    Decimal::from_str_exact(&number.to_string()).map_or_else(|_| format!("{number:e}").into(), Value::from)
}

/// Whether it is a sign such as `$` or `€`.
pub(super) fn is_currency(sign: char) -> bool {
    matches!(sign, '$' | '¢'..='¥' | '฿' | '\u{20a0}'..='\u{20cf}')
}

/// The type of a cell's number format.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub(super) enum Format {
    Text,
    Number,
    Percent,
    Currency,
    Scientific,
    Date,
    Time,
    DateTime,
    #[default]
    #[serde(other)]
    Automatic,
}

impl Format {
    pub fn is_temporal(self) -> bool {
        matches!(self, Self::Date | Self::Time | Self::DateTime)
    }

    /// The date or time that a serial number shows in this format. A duration of a day or more is neither.
    pub fn moment(self, serial: f64) -> Option<Value<'static>> {
        let local = DateTime::from_serial(serial).filter(|_| self.is_temporal())?;
        match self {
            Self::Time => (0.0..1.0).contains(&serial).then(|| local.time().into()),
            Self::Date if local.time() == Time::MIDNIGHT => Some(local.date().into()),
            _ => Some(local.into()),
        }
    }
}

/// What a formula gives in a cell, be it the cell's own or one that spills into it.
#[derive(Debug, Clone)]
pub(super) enum Computed {
    Value(Content),
    /// As the cell shows it, such as `#N/A`.
    Error(&'static str),
}

#[derive(Debug, Clone, Default)]
pub(super) struct Cell {
    pub entered: Content,
    pub computed: Option<Box<Computed>>,
    /// The cell as it is displayed, if that was asked for.
    pub formatted: Option<Box<str>>,
    pub format: Format,
    /// The currency symbol that its format shows.
    pub symbol: Option<char>,
    /// Whether its format is a duration, which shows any number.
    pub elapsed: bool,
    /// What it holds when it is ticked and when it is not, if it is a checkbox.
    pub ticks: Option<Box<[Content; 2]>>,
    pub unticked: bool,
    pub noted: bool,
}

impl Cell {
    pub const EMPTY: &Self = &Self {
        entered: Content::Blank,
        computed: None,
        formatted: None,
        format: Format::Automatic,
        symbol: None,
        elapsed: false,
        ticks: None,
        unticked: false,
        noted: false,
    };

    pub fn new(entered: Content, format: Format) -> Self {
        Self { entered, format, ..Self::default() }
    }

    /// Whether a formula decides what it shows.
    pub fn is_computed(&self) -> bool {
        self.entered.is_formula() || self.computed.is_some()
    }

    /// The format to give `held`, if this cell's value would not show rightly in the one that it has.
    pub fn format_over(&self, held: &Self) -> Option<Format> {
        match (self.format, held.format) {
            (Format::Date | Format::DateTime, Format::Date | Format::DateTime) | (Format::Time, Format::Time) => None,
            (needed, _) if needed.is_temporal() => Some(needed),
            (_, current) => {
                let is_number = matches!(self.entered, Content::Number(_));
                (is_number && current.is_temporal() && !held.elapsed).then_some(Format::Automatic)
            }
        }
    }

    /// What was entered, with an unticked checkbox as blank: Sheets fills those in by itself.
    pub fn typed(&self) -> &Content {
        if self.unticked { &Self::EMPTY.entered } else { &self.entered }
    }

    /// Whether someone put a plain value in it.
    pub fn is_filled(&self) -> bool {
        !matches!(self.typed(), Content::Blank | Content::Formula(_))
    }

    /// What it comes to, or the error that it shows.
    pub fn content(&self) -> Result<&Content, &'static str> {
        match self.computed.as_deref() {
            Some(Computed::Error(error)) => Err(error),
            Some(Computed::Value(content)) => Ok(content),
            None if self.entered.is_formula() => Ok(&Self::EMPTY.entered),
            None => Ok(&self.entered),
        }
    }

    /// Its value, with an error as text. `number` reads a number.
    pub fn value_by(&self, number: impl FnOnce(f64) -> Value<'static>) -> Value<'_> {
        match self.content() {
            Err(error) => error.into(),
            Ok(Content::Text(text)) => text.as_ref().into(),
            Ok(Content::Bool(value)) => (*value).into(),
            Ok(Content::Number(value)) => number(*value),
            Ok(Content::Blank | Content::Formula(_)) => Value::Blank,
        }
    }

    /// Its value, such that writing it back would change nothing.
    pub fn value(&self) -> Value<'_> {
        let exact = |serial: f64, moment: &Value<'_>| match Content::of(moment).0 {
            Content::Number(again) => (again - serial).abs() < 2e-11,
            _ => false,
        };
        self.value_by(|number| {
            self.format.moment(number).filter(|moment| exact(number, moment)).unwrap_or_else(|| decimal(number))
        })
    }
}

/// A row's cells from the first column on. Cloning it is cheap.
#[derive(Debug, Clone, Default)]
pub(super) struct Row(Arc<Vec<Cell>>);

impl Row {
    pub fn new(cells: Vec<Cell>) -> Self {
        Self(Arc::new(cells))
    }

    pub fn cells(&self) -> &[Cell] {
        &self.0
    }

    pub fn get(&self, column: usize) -> &Cell {
        self.0.get(column).unwrap_or(Cell::EMPTY)
    }

    pub fn get_mut(&mut self, column: usize) -> &mut Cell {
        &mut self.cells_mut(column + 1)[column]
    }

    /// Its cells, with blanks added to make at least `width`.
    pub fn cells_mut(&mut self, width: usize) -> &mut [Cell] {
        let cells = Arc::make_mut(&mut self.0);
        cells.resize_with(cells.len().max(width), Cell::default);
        cells
    }

    /// Whether it holds more than unticked checkboxes and formulas, which people fill down far past their data.
    pub fn is_real(&self) -> bool {
        self.0.iter().any(Cell::is_filled)
    }

    /// The columns up to the last that shows a value.
    pub fn width(&self) -> usize {
        self.0.iter().rposition(|cell| !cell.content().is_ok_and(Content::is_blank)).map_or(0, |last| last + 1)
    }
}
