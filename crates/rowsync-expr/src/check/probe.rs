//! Finding arguments that would fail on every row, such as the `-1` of `left([Name], -1)`.

use rowsync_core::{Kind, Value};

use super::evaluate;
use crate::diagnostic::Mistake;
use crate::eval::{Node, Op, Run, Scratch};
use crate::syntax::Expr;
use crate::{Function, Param};

/// Calls a built-in function with a harmless value for each argument that depends on the row, so that the function's
/// body stays the one place that knows what it takes.
pub(super) fn bad_argument(function: &Function, call: &mut Node, written: &Expr, run: &Run) -> Option<Mistake> {
    if !matches!(call.op, Op::Text(_) | Op::Value(_)) {
        return None;
    }
    let mut set_aside = Vec::new();
    for (at, arg) in call.args.iter_mut().enumerate().filter(|(_, arg)| !arg.is_fixed()) {
        let is_text = Param::at(&function.params, at).and_then(Param::kind) == Some(Kind::Text);
        let harmless = if is_text { "x".into() } else { Value::Blank };
        set_aside.push((at, std::mem::replace(arg, Node::constant(harmless))));
    }
    // The result is not needed, so no time is spent on a long one.
    let mut brief = run.clone();
    brief.limits.value_bytes = 64;
    let problem = evaluate(call, &brief, &Scratch::default()).err();
    set_aside.into_iter().for_each(|(at, arg)| call.args[at] = arg);
    let problem = problem.filter(|problem| problem.code() == "BAD_ARGUMENT")?;
    Some(Mistake::new(written.span.clone(), problem.message()).help(format!("write {function}")))
}
