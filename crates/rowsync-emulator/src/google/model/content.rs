//! What one cell holds.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::formula::Formula;
use crate::google::error::{Result, refuse};

const MAX_UTF16_UNITS: usize = 50_000;

/// An error that a cell can show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CellError {
    /// `#ERROR!`
    Parse,
    /// `#NULL!`
    Null,
    /// `#DIV/0!`
    DivideByZero,
    /// `#VALUE!`
    Value,
    /// `#REF!`
    Reference,
    /// `#NAME?`
    Name,
    /// `#NUM!`
    Number,
    /// `#N/A`
    NotAvailable,
    /// `Loading...`
    Loading,
}

impl CellError {
    pub(crate) const LITERALS: [Self; 8] = [
        Self::Parse,
        Self::Null,
        Self::DivideByZero,
        Self::Value,
        Self::Reference,
        Self::Name,
        Self::Number,
        Self::NotAvailable,
    ];

    /// What the cell shows, the API's name for the error, and its message.
    pub(crate) fn words(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Parse => ("#ERROR!", "ERROR", "Formula parse error."),
            Self::Null => ("#NULL!", "NULL_VALUE", "The ranges do not intersect."),
            Self::DivideByZero => ("#DIV/0!", "DIVIDE_BY_ZERO", "Function DIVIDE parameter 2 cannot be zero."),
            Self::Value => ("#VALUE!", "VALUE", "A parameter has the wrong type."),
            Self::Reference => ("#REF!", "REF", "Reference does not exist."),
            Self::Name => ("#NAME?", "NAME", "Unknown function or range name."),
            Self::Number => ("#NUM!", "NUM", "The result is not a valid number."),
            Self::NotAvailable => ("#N/A", "N_A", "No value is available."),
            Self::Loading => ("Loading...", "LOADING", "Loading data..."),
        }
    }
}

/// What a cell comes to.
#[derive(Clone, Debug, Default)]
pub enum Scalar {
    #[default]
    Empty,
    Text(Arc<str>),
    Number(f64),
    Bool(bool),
    Error(CellError),
}

/// What was entered in a cell.
#[derive(Clone, Debug)]
pub enum Content {
    Plain(Scalar),
    Formula(Arc<Formula>),
}

impl Default for Content {
    fn default() -> Self {
        Self::Plain(Scalar::Empty)
    }
}

impl Content {
    pub fn text(text: &str) -> Result<Self> {
        check_length(text)?;
        Ok(Self::Plain(Scalar::Text(text.into())))
    }

    pub fn formula(text: &str, row: usize, column: usize) -> Result<Self> {
        check_length(text)?;
        Ok(Self::Formula(Arc::new(Formula::parse(text, [row, column]))))
    }

    pub fn number(number: f64) -> Self {
        Self::Plain(Scalar::Number(number))
    }

    pub fn bool(value: bool) -> Self {
        Self::Plain(Scalar::Bool(value))
    }

    pub fn is_empty(&self) -> bool {
        matches!(self, Self::Plain(Scalar::Empty))
    }
}

fn check_length(text: &str) -> Result<()> {
    if text.len() > MAX_UTF16_UNITS && text.encode_utf16().count() > MAX_UTF16_UNITS {
        refuse!("Your input contains more than the maximum of {MAX_UTF16_UNITS} characters in a single cell.");
    }
    Ok(())
}

/// The type of a number format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum FormatType {
    /// Plain text: what is typed into the cell is not parsed.
    Text,
    /// `1,000.12`
    Number,
    /// `10.12%`
    Percent,
    /// `$1,000.12`
    Currency,
    /// `9/26/2008`
    Date,
    /// `3:59:00 PM`
    Time,
    /// `9/26/2008 15:59:00`
    DateTime,
    /// `1.01E+03`
    Scientific,
}

/// How a cell shows a number.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct NumberFormat {
    /// The format's type.
    #[serde(rename = "type")]
    pub kind: FormatType,
    /// A pattern such as `yyyy-mm-dd` or `#,##0.00`. Without one, the locale's default applies.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pattern: Option<String>,
}

impl NumberFormat {
    /// A format with a pattern.
    pub fn new(kind: FormatType, pattern: &str) -> Self {
        Self { kind, pattern: Some(pattern.into()) }
    }

    pub(crate) fn is_temporal(&self) -> bool {
        matches!(self.kind, FormatType::Date | FormatType::Time | FormatType::DateTime)
    }
}

impl From<FormatType> for NumberFormat {
    fn from(kind: FormatType) -> Self {
        Self { kind, pattern: None }
    }
}

/// The API's `CellFormat`. Only the number format has an effect; the rest is kept as it came.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Format {
    #[serde(rename = "numberFormat", skip_serializing_if = "Option::is_none")]
    pub number: Option<NumberFormat>,
    #[serde(flatten)]
    pub looks: Map<String, Value>,
}

pub type Validation = Arc<Map<String, Value>>;

/// A place in the grid, with all that it holds.
#[derive(Clone, Debug, Default)]
pub struct Slot {
    pub content: Content,
    pub format: Option<Arc<Format>>,
    pub note: Option<Arc<str>>,
    pub validation: Option<Validation>,
}

impl Slot {
    pub fn is_unused(&self) -> bool {
        self.content.is_empty() && self.format.is_none() && self.note.is_none() && self.validation.is_none()
    }

    pub fn number_format(&self) -> Option<&NumberFormat> {
        self.format.as_ref()?.number.as_ref()
    }

    pub fn set_number_format(&mut self, number: Option<NumberFormat>) {
        if self.number_format() != number.as_ref() {
            let looks = self.format.as_ref().map(|format| format.looks.clone()).unwrap_or_default();
            self.format = (number.is_some() || !looks.is_empty()).then(|| Arc::new(Format { number, looks }));
        }
    }

    /// A checkbox that lands on an empty cell is unticked, which counts as data.
    pub fn set_validation(&mut self, rule: Option<Validation>) {
        let condition = rule.as_ref().and_then(|rule| rule.get("condition"));
        if let Some(checkbox) = condition.filter(|condition| self.content.is_empty() && condition["type"] == "BOOLEAN")
        {
            self.content = match [0, 1].map(|at| checkbox["values"][at]["userEnteredValue"].as_str()) {
                [None, _] => Content::bool(false),
                [_, None] => Content::default(),
                [_, Some(off)] => Content::Plain(off.parse().map_or_else(|_| Scalar::Text(off.into()), Scalar::Number)),
            };
        }
        self.validation = rule;
    }

    /// What a cell that is inserted beside this one starts as.
    pub fn heir(&self) -> Self {
        let mut heir = Self { format: self.format.clone(), ..Self::default() };
        heir.set_validation(self.validation.clone());
        heir
    }
}
