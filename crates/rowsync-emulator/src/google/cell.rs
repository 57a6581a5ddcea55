//! The typed cells that a test puts into a tab and reads back.

use jiff::civil::DateTime;

use super::error::Result;
use super::model::content::{CellError, Content, FormatType, NumberFormat, Scalar, Slot};
use super::model::serial;

/// A cell's value. Strings, numbers, booleans and options of them convert into it.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Cell {
    /// Nothing.
    #[default]
    Empty,
    /// Exactly this text, whatever it looks like.
    Text(String),
    /// A number that is not formatted as a date.
    Number(f64),
    /// `TRUE` or `FALSE`.
    Bool(bool),
    /// A serial number that is formatted as a date. See [`Cell::date`].
    Date(f64),
    /// A serial number that is formatted as a date and time. See [`Cell::date_time`].
    DateTime(f64),
    /// A formula, with its `=`.
    Formula(String),
    /// An error. Put into a tab, it is a formula that gives this error.
    Error(CellError),
}

/// A row of [`Cell`](crate::google::Cell)s from values of mixed types: `row!["Ada", 36, true]`.
#[macro_export]
macro_rules! row {
    ($($cell:expr),* $(,)?) => {
        <::std::vec::Vec<$crate::google::Cell>>::from([$($crate::google::Cell::from($cell)),*])
    };
}

impl Cell {
    /// A date, shown as `yyyy-mm-dd` unless its cell has a date format already.
    pub fn date(year: i16, month: i8, day: i8) -> Self {
        Self::Date(serial::from_civil(DateTime::constant(year, month, day, 0, 0, 0, 0)))
    }

    /// A date and time, shown as `yyyy-mm-dd hh:mm:ss` unless its cell has such a format already.
    pub fn date_time(year: i16, month: i8, day: i8, hour: i8, minute: i8, second: i8) -> Self {
        Self::DateTime(serial::from_civil(DateTime::constant(year, month, day, hour, minute, second, 0)))
    }

    /// A formula such as `=B2*10`.
    pub fn formula(text: impl Into<String>) -> Self {
        Self::Formula(text.into())
    }

    pub(super) fn put(&self, slot: &mut Slot, row: usize, column: usize) -> Result<()> {
        let mut dated = |serial: f64, kind, pattern| {
            if slot.number_format().is_none_or(|format| format.kind != kind) {
                slot.set_number_format(Some(NumberFormat::new(kind, pattern)));
            }
            Content::number(serial)
        };
        slot.content = match self {
            Self::Empty => Content::default(),
            Self::Text(text) => Content::text(text)?,
            Self::Number(number) => Content::number(*number),
            Self::Bool(value) => Content::bool(*value),
            Self::Date(serial) => dated(*serial, FormatType::Date, "yyyy-mm-dd"),
            Self::DateTime(serial) => dated(*serial, FormatType::DateTime, "yyyy-mm-dd hh:mm:ss"),
            Self::Formula(text) => Content::formula(text, row, column)?,
            Self::Error(CellError::Loading) => Content::formula("=IMPORTRANGE(\"source\",\"A1\")", row, column)?,
            Self::Error(error) => Content::formula(&format!("={}", error.words().0), row, column)?,
        };
        Ok(())
    }

    pub(super) fn of(value: Scalar, slot: &Slot) -> Self {
        match (value, slot.number_format().map(|format| format.kind)) {
            (Scalar::Empty, _) => Self::Empty,
            (Scalar::Text(text), _) => Self::Text(String::from(&*text)),
            (Scalar::Number(serial), Some(FormatType::Date)) => Self::Date(serial),
            (Scalar::Number(serial), Some(FormatType::DateTime)) => Self::DateTime(serial),
            (Scalar::Number(number), _) => Self::Number(number),
            (Scalar::Bool(value), _) => Self::Bool(value),
            (Scalar::Error(error), _) => Self::Error(error),
        }
    }
}

/// The empty string is an empty cell.
impl From<String> for Cell {
    fn from(text: String) -> Self {
        if text.is_empty() { Self::Empty } else { Self::Text(text) }
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<&String> for Cell {
    fn from(text: &String) -> Self {
        text.clone().into()
    }
}

impl From<&Cell> for Cell {
    fn from(cell: &Cell) -> Self {
        cell.clone()
    }
}

impl From<bool> for Cell {
    fn from(value: bool) -> Self {
        Self::Bool(value)
    }
}

impl From<CellError> for Cell {
    fn from(error: CellError) -> Self {
        Self::Error(error)
    }
}

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Empty, Into::into)
    }
}

macro_rules! from_numbers {
    ($($number:ty),*) => {$(
        impl From<$number> for Cell {
            fn from(number: $number) -> Self {
                Self::Number(number as f64)
            }
        }
    )*};
}
from_numbers!(f64, i32, i64, u32, u64, usize);
