//! Arithmetic, `&` and the logical operators.

use rowsync_core::{Decimal, Problem, Value};

use super::{Call, Outcome, equal};
use crate::syntax::Arithmetic;

pub(super) fn calculate<'a>(operators: &[Arithmetic], call: Call<'a>) -> Outcome<Value<'a>> {
    let mut total = call.number(0)?;
    for (at, operator) in operators.iter().enumerate() {
        // An operand that is no number is an error even beside a blank.
        let Some((left, right)) = total.zip(call.number(at + 1)?) else {
            total = None;
            continue;
        };
        let result = match operator {
            Arithmetic::Add => left.checked_add(right),
            Arithmetic::Subtract => left.checked_sub(right),
            Arithmetic::Multiply => left.checked_mul(right),
            Arithmetic::Divide if right.is_zero() => {
                return Err(by_zero(call, at + 1));
            }
            Arithmetic::Divide => left.checked_div(right),
        };
        total = Some(result.ok_or_else(|| too_large(call))?);
    }
    Ok(total.into())
}

#[cold]
pub(crate) fn too_large(call: Call<'_>) -> Problem {
    call.node.origin.blame(&Problem::new("NUMBER_TOO_LONG", "the result needs more than the 28 digits of a number"))
}

pub(crate) fn negate(call: Call<'_>) -> Outcome<Value<'_>> {
    Ok(call.number(0)?.map(|number| Decimal::ZERO - number).into())
}

pub(crate) fn concat(call: Call<'_>) -> Outcome<&str> {
    call.build(64, |out| call.node.args.iter().try_for_each(|arg| out.push(arg.text(call.frame)?)))
}

pub(crate) fn not(call: Call<'_>) -> Outcome<Value<'_>> {
    Ok((!call.holds(0)?).into())
}

pub(crate) fn all(call: Call<'_>) -> Outcome<Value<'_>> {
    Ok((!some(call, 0, |at| call.holds(at).map(|holds| !holds))?).into())
}

pub(crate) fn any(call: Call<'_>) -> Outcome<Value<'_>> {
    some(call, 0, |at| call.holds(at)).map(Value::Bool)
}

pub(crate) fn among(call: Call<'_>) -> Outcome<Value<'_>> {
    let wanted = call.arg(0)?;
    some(call, 1, |at| equal(&wanted, &call.arg(at)?)).map(Value::Bool)
}

/// Whether an argument from `first` on passes the test. Those after it are not computed.
fn some(call: Call<'_>, first: usize, test: impl Fn(usize) -> Outcome<bool>) -> Outcome<bool> {
    for at in first..call.count() {
        if test(at)? {
            return Ok(true);
        }
    }
    Ok(false)
}

#[cold]
pub(crate) fn by_zero(call: Call<'_>, divisor: usize) -> Problem {
    call.node.args[divisor].origin.blame(&Problem::new("DIVISION_BY_ZERO", "cannot divide by 0"))
}
