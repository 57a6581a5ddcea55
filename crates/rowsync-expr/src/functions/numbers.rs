//! Functions of numbers.

use std::cmp::Ordering;

use rowsync_core::{Decimal, Kind, Value};
use rust_decimal::RoundingStrategy::{self, ToNegativeInfinity, ToPositiveInfinity};

use super::{Function, Param};
use crate::eval::{Call, Outcome, Sourced, by_zero, order, too_large};

pub(super) const HALF_AWAY: RoundingStrategy = RoundingStrategy::MidpointAwayFromZero;

const NUMBER: Param = Param::number("number");
const ROUNDING: [Param; 2] = [NUMBER, Param::number("places").optional()];
const VALUES: Param = Param::any("value").repeated();

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::value("number", &[Param::number("value")], Kind::Number, |call| Ok(call.number(0)?.into()))
            .about("Reads a number as people write it, with the column's `decimal` setting.")
            .example("number('$1,250.50')", "1250.5")
            .example("number('(12.00)')", "-12"),
        Function::value("round", &ROUNDING, Kind::Number, |call| round(call, HALF_AWAY))
            .about("Rounded half away from zero, to `places` after the point (0 if left out; negative for tens).")
            .example("round(2.345, 2)", "2.35")
            .example("round(-2.5)", "-3")
            .example("round(1250, -2)", "1300"),
        Function::value("floor", &ROUNDING, Kind::Number, |call| round(call, ToNegativeInfinity))
            .about("Rounded down.")
            .example("floor(-2.1)", "-3"),
        Function::value("ceil", &ROUNDING, Kind::Number, |call| round(call, ToPositiveInfinity))
            .about("Rounded up.")
            .example("ceil(2.341, 2)", "2.35"),
        Function::value("abs", &[NUMBER], Kind::Number, |call| Ok(call.number(0)?.map(|number| number.abs()).into()))
            .about("Without its sign.")
            .example("abs(-4.5)", "4.5"),
        Function::value("min", &[VALUES], None, |call| extreme(call, Ordering::Less))
            .about("The least of the values that are not blank. Text is read as a number, or as a date beside a date.")
            .example("min('10', '9', blank)", "9"),
        Function::value("max", &[VALUES], None, |call| extreme(call, Ordering::Greater))
            .about("The greatest, in the same way.")
            .example("max(date('2026-03-09'), '1 Jan 2027')", "2027-01-01"),
        Function::value("mod", &[NUMBER, Param::number("divisor")], Kind::Number, |call| {
            Ok(divided(call, call.number(0)?)?.map(|(_, remainder)| remainder).into())
        })
        .about("The remainder, with the sign of the divisor.")
        .example("mod(7, 3)", "1")
        .example("mod(-7, 3)", "2"),
    ]
}

fn round(call: Call<'_>, strategy: RoundingStrategy) -> Outcome<Value<'_>> {
    let (number, places) = (call.number(0)?, call.whole(1, -28..=28)?.unwrap_or(0));
    let Some(number) = number else { return Ok(Value::Blank) };
    let rounded = match u32::try_from(places) {
        Ok(places) => number.round_dp_with_strategy(places, strategy),
        Err(_) => {
            let unit = Decimal::from_i128_with_scale(10_i128.pow(places.unsigned_abs() as u32), 0);
            let units = number.checked_div(unit).map(|units| units.round_dp_with_strategy(0, strategy));
            units.and_then(|units| units.checked_mul(unit)).ok_or_else(|| too_large(call))?
        }
    };
    Ok(rounded.normalize().into())
}

/// The number, and what is left when it is divided by the second argument.
pub(super) fn divided(call: Call<'_>, number: Option<Decimal>) -> Outcome<Option<(Decimal, Decimal)>> {
    let Some((number, divisor)) = number.zip(call.number(1)?) else { return Ok(None) };
    if divisor.is_zero() {
        return Err(by_zero(call, 1));
    }
    let remainder = number.checked_rem(divisor).and_then(|rest| {
        let opposed = !rest.is_zero() && rest.is_sign_negative() != divisor.is_sign_negative();
        if opposed { rest.checked_add(divisor) } else { Some(rest.normalize()) }
    });
    Ok(Some((number, remainder.ok_or_else(|| too_large(call))?)))
}

fn extreme(call: Call<'_>, wanted: Ordering) -> Outcome<Value<'_>> {
    let mut args = bumpalo::collections::Vec::with_capacity_in(call.count(), call.frame.scratch.arena());
    for at in 0..call.count() {
        args.push(call.arg(at)?);
    }
    let typed = args.iter().find_map(|arg| arg.value.kind().filter(|kind| *kind != Kind::Text));
    let kind = typed.or(call.node.args.iter().find_map(|arg| arg.kind.filter(|kind| *kind != Kind::Text)));
    let mut best = call.blank();
    for mut arg in args {
        if let Value::Text(_) = arg.value {
            arg = Sourced { value: arg.convert(kind.unwrap_or(Kind::Number))?, ..arg };
        }
        if best.value.is_blank() || order(&arg, &best)? == Some(wanted) {
            best = arg;
        }
    }
    Ok(best.value)
}
