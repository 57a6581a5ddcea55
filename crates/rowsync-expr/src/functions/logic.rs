//! Functions that test and choose.

use rowsync_core::Kind;

use super::{Function, Param};
use crate::eval::{Call, Outcome, Sourced, equal};

const VALUE: Param = Param::any("value");

pub(super) fn functions() -> Vec<Function> {
    let branches = [Param::new("condition", Some(Kind::Bool)), Param::any("then"), Param::any("otherwise").optional()];
    let cases = [VALUE, Param::any("case"), Param::any("result"), Param::any("more").optional().repeated()];
    let is_result = |at: usize, count: usize| at > 0 && (at.is_multiple_of(2) || at + 1 == count);
    vec![
        Function::choice("if", &branches, |at, _| at > 0, |call| call.arg(if call.holds(0)? { 1 } else { 2 }))
            .about("`then` if the condition holds, or else `otherwise` or blank. A blank condition does not hold.")
            .example("if(2 > 1, 'yes', 'no')", "yes")
            .example("if(blank, 'yes')", ""),
        Function::choice("switch", &cases, is_result, switch)
            .about("The result after the first case that equals the value. A last argument on its own is the default.")
            .example("switch('k', 'PK', -1, 'K', 0, 99)", "0")
            .example("switch('x', 'PK', -1, 'K', 0, 99)", "99"),
        Function::value("exact", &[Param::text("a"), Param::text("b")], Kind::Bool, |call| {
            Ok((call.text(0)? == call.text(1)?).into())
        })
        .about("Whether two texts are the same, case included.")
        .example("exact('abc', 'ABC')", "false"),
        Function::choice("coalesce", &[VALUE.repeated()], |_, _| true, coalesce)
            .about("The first value that is not blank.")
            .example("coalesce(blank, '', 'Ada')", "Ada"),
        Function::value("is_blank", &[VALUE], Kind::Bool, |call| Ok(call.arg(0)?.value.is_blank().into()))
            .about("Whether the value is blank or empty text. Spaces are text: `trim` them first.")
            .example("is_blank(trim(' '))", "true"),
        Function::choice(
            "if_error",
            &[VALUE, Param::any("fallback")],
            |_, _| true,
            |call| call.arg(0).or_else(|_| call.arg(1)),
        )
        .about("The value, or `fallback` if it cannot be computed or reads a cell such as `#N/A`.")
        .example("if_error(number('n/a'), 0)", "0"),
        Function::value("bool", &[Param::new("value", Some(Kind::Bool))], Kind::Bool, |call| {
            Ok(call.arg(0)?.bool()?.into())
        })
        .about("Reads `Y`, `yes`, `T`, `true`, `1` and their opposites, in any case.")
        .example("bool('No')", "false"),
    ]
}

fn switch(call: Call<'_>) -> Outcome<Sourced<'_>> {
    let value = call.arg(0)?;
    let mut case = 1;
    while case + 1 < call.count() {
        if equal(&value, &call.arg(case)?)? {
            return call.arg(case + 1);
        }
        case += 2;
    }
    call.arg(case)
}

fn coalesce(call: Call<'_>) -> Outcome<Sourced<'_>> {
    for at in 0..call.count() {
        let arg = call.arg(at)?;
        if !arg.value.is_blank() {
            return Ok(arg);
        }
    }
    Ok(call.blank())
}
