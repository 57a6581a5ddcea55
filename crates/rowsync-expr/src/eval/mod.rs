//! Checked expressions, and their values for a row.

mod compare;
mod frame;
mod operators;
mod origin;

use std::sync::Arc;

use regex::Regex;
use rowsync_core::{Date, DateFormat, Decimal, DecimalMark, Kind, Problem, TimeZone, Value};

pub(crate) use compare::{equal, folded, order};
pub(crate) use frame::{Frame, Link, Output, Run, Scratch};
pub(crate) use operators::{all, among, any, by_zero, concat, negate, not, too_large};
pub(crate) use origin::{Origin, Sourced};

use crate::functions::{Custom, NumberFormat};
use crate::syntax::{Arithmetic, Comparison};

pub(crate) type Outcome<T> = Result<T, Problem>;

/// A body that gives text, where empty text is blank.
pub(crate) type TextBody = for<'a> fn(Call<'a>) -> Outcome<&'a str>;
pub(crate) type ValueBody = for<'a> fn(Call<'a>) -> Outcome<Value<'a>>;
/// A body that gives one of its arguments, which keeps its own origin.
pub(crate) type ChoiceBody = for<'a> fn(Call<'a>) -> Outcome<Sourced<'a>>;

/// One step of a checked expression.
pub(crate) struct Node {
    pub op: Op,
    pub args: Vec<Node>,
    /// The type of its values, if they all have the same.
    pub kind: Option<Kind>,
    pub origin: Origin,
}

pub(crate) enum Op {
    Constant(Value<'static>),
    Column(usize),
    /// A join, and a column among those kept of its table.
    Joined(usize, usize),
    Arithmetic(Vec<Arithmetic>),
    Compare(Comparison),
    Text(TextBody),
    Value(ValueBody),
    Choice(ChoiceBody),
    Custom(Arc<Custom>),
    Setting(Box<Setting>),
}

/// An argument that is written out in the expression, and compiled with it.
pub(crate) enum Setting {
    /// With its number among the transform's patterns.
    Pattern(Regex, usize),
    DateFormat(DateFormat, String),
    NumberFormat(NumberFormat),
    Zone(TimeZone),
}

impl Node {
    pub fn constant(value: Value<'static>) -> Self {
        Self { kind: value.kind(), op: Op::Constant(value), args: Vec::new(), origin: Origin::default() }
    }

    /// Whether it is known before any row is.
    pub fn is_fixed(&self) -> bool {
        matches!(self.op, Op::Constant(_) | Op::Setting(_))
    }

    /// Most nodes are columns and constants, so these are read in place.
    #[inline(always)]
    pub fn value<'a>(&'a self, frame: &'a Frame<'a>) -> Outcome<Value<'a>> {
        match &self.op {
            Op::Column(column) => frame.row.try_get(*column).map_err(|problem| self.origin.blame(problem)),
            Op::Constant(Value::Text(text)) => Ok(Value::Text((&**text).into())),
            _ => self.computed(frame),
        }
    }

    fn computed<'a>(&'a self, frame: &'a Frame<'a>) -> Outcome<Value<'a>> {
        let call = Call { node: self, frame };
        match &self.op {
            Op::Constant(value) => Ok(value.borrowed()),
            Op::Column(_) => self.value(frame),
            Op::Joined(join, column) => frame.joined(*join, *column, &self.origin),
            Op::Arithmetic(operators) => operators::calculate(operators, call),
            Op::Compare(comparison) => compare::holds(*comparison, call).map(Value::Bool),
            Op::Text(body) => body(call).map(Value::from),
            Op::Value(body) => body(call),
            Op::Choice(body) => body(call).map(|chosen| chosen.value),
            Op::Custom(custom) => custom.call(call),
            Op::Setting(_) => Ok(Value::Blank),
        }
    }

    #[inline(always)]
    pub fn sourced<'a>(&'a self, frame: &'a Frame<'a>) -> Outcome<Sourced<'a>> {
        match &self.op {
            Op::Choice(body) => body(Call { node: self, frame }),
            _ => Ok(Sourced { value: self.value(frame)?, origin: &self.origin }),
        }
    }

    #[inline(always)]
    pub fn text<'a>(&'a self, frame: &'a Frame<'a>) -> Outcome<&'a str> {
        match self.plain_text(frame) {
            Some(text) => Ok(text),
            None => match &self.op {
                Op::Text(body) => body(Call { node: self, frame }),
                _ => self.spelled(frame),
            },
        }
    }

    /// The text of a column or a constant, if that is what this is.
    #[inline(always)]
    pub fn plain_text<'a>(&'a self, frame: &'a Frame<'a>) -> Option<&'a str> {
        match &self.op {
            Op::Column(column) => match frame.row.try_get(*column) {
                Ok(Value::Text(std::borrow::Cow::Borrowed(text))) => Some(text),
                _ => None,
            },
            Op::Constant(Value::Text(text)) => Some(text),
            _ => None,
        }
    }

    fn spelled<'a>(&'a self, frame: &'a Frame<'a>) -> Outcome<&'a str> {
        let Sourced { value, origin } = self.sourced(frame)?;
        match value {
            // The text keeps the column's locale, in which 1.125 would be read back as 1125.
            Value::Number(_) if origin.locale.decimal == Some(DecimalMark::Comma) => {
                let mut out = frame.output(32)?;
                out.extend(frame.spell(value)?.chars().map(|c| if c == '.' { ',' } else { c }))?;
                Ok(out.finish())
            }
            value => frame.spell(value),
        }
    }

    #[inline]
    pub fn number<'a>(&'a self, frame: &'a Frame<'a>) -> Outcome<Option<Decimal>> {
        match self.plain_text(frame) {
            Some(text) => Sourced { value: Value::Text(text.into()), origin: &self.origin }.number(),
            None => self.sourced(frame)?.number(),
        }
    }

    /// The value as a condition, which blank does not meet.
    #[inline]
    pub fn holds<'a>(&'a self, frame: &'a Frame<'a>) -> Outcome<bool> {
        match &self.op {
            Op::Compare(comparison) => compare::holds(*comparison, Call { node: self, frame }),
            _ => Ok(self.sourced(frame)?.bool()?.unwrap_or(false)),
        }
    }
}

/// A function's arguments. Each is computed when the body asks for it, and one that was left out is blank.
#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    pub node: &'a Node,
    pub frame: &'a Frame<'a>,
}

impl<'a> Call<'a> {
    #[inline]
    pub fn count(self) -> usize {
        self.node.args.len()
    }

    #[inline]
    pub fn arg(self, index: usize) -> Outcome<Sourced<'a>> {
        self.node.args.get(index).map_or_else(|| Ok(self.blank()), |arg| arg.sourced(self.frame))
    }

    pub fn blank(self) -> Sourced<'a> {
        Sourced { value: Value::Blank, origin: &self.node.origin }
    }

    #[inline(always)]
    pub fn text(self, index: usize) -> Outcome<&'a str> {
        self.node.args.get(index).map_or(Ok(""), |arg| arg.text(self.frame))
    }

    #[inline]
    pub fn number(self, index: usize) -> Outcome<Option<Decimal>> {
        self.node.args.get(index).map_or(Ok(None), |arg| arg.number(self.frame))
    }

    #[inline]
    pub fn holds(self, index: usize) -> Outcome<bool> {
        self.node.args.get(index).map_or(Ok(false), |arg| arg.holds(self.frame))
    }

    pub fn date(self, index: usize) -> Outcome<Option<Date>> {
        self.arg(index)?.date()
    }

    /// A whole number within `range`.
    pub fn whole(self, index: usize, range: std::ops::RangeInclusive<i64>) -> Outcome<Option<i64>> {
        let arg = self.arg(index)?;
        let Some(number) = arg.number()? else { return Ok(None) };
        let whole = i64::try_from(number).ok().filter(|whole| number.is_integer() && range.contains(whole));
        whole.map(Some).ok_or_else(|| {
            let bounds = match range.into_inner() {
                (i64::MIN, i64::MAX) => String::new(),
                (least, i64::MAX) => format!(" of {least} or more"),
                (least, most) => format!(" from {least} to {most}"),
            };
            arg.refuse("BAD_ARGUMENT", format_args!("is not a whole number{bounds}"))
        })
    }

    /// A number of characters.
    pub fn size(self, index: usize) -> Outcome<Option<usize>> {
        Ok(self.whole(index, 0..=i64::MAX)?.map(|size| usize::try_from(size).unwrap_or(usize::MAX)))
    }

    #[inline]
    pub fn setting(self, index: usize) -> Option<&'a Setting> {
        match &self.node.args.get(index)?.op {
            Op::Setting(setting) => Some(setting),
            _ => None,
        }
    }

    /// The text that `write` makes, with room for `expected` bytes to start with.
    #[inline(always)]
    pub fn build(self, expected: usize, write: impl FnOnce(&mut Output<'a>) -> Outcome<()>) -> Outcome<&'a str> {
        let mut out = self.frame.output(expected)?;
        write(&mut out)?;
        Ok(out.finish())
    }
}
