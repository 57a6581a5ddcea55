//! Which values fit where.

use rowsync_core::{Kind, Locale, Value};

use crate::diagnostic::Mistake;
use crate::eval::{Node, Op};
use crate::syntax::Expr;
use crate::{Function, Param};

/// Whether some value of one type can be converted to the other.
fn converts(from: Kind, to: Kind) -> bool {
    use Kind::{Bool, Date, DateTime, Instant, Number, Text, Time};
    from == to
        || matches!(
            (from, to),
            (Text, _)
                | (_, Text)
                | (Number, Bool)
                | (Date | DateTime | Instant, Date | DateTime | Instant)
                | (DateTime | Instant, Time)
        )
}

fn article(kind: Kind) -> String {
    match kind {
        Kind::Text => "text".to_owned(),
        Kind::Instant => "an instant".to_owned(),
        Kind::Bool => "true or false".to_owned(),
        _ => format!("a {kind}"),
    }
}

/// Why `node` can never be converted to `wanted`, if it cannot.
pub(super) fn mismatch(node: &Node, written: &Expr, wanted: Option<Kind>, guarded: bool) -> Option<Mistake> {
    let (found, wanted) = (node.kind?, wanted?);
    if !converts(found, wanted) {
        let message = format!("this is {}, where {} is needed", article(found), article(wanted));
        let mut mistake = Mistake::new(written.span.clone(), message);
        mistake.help = match (found, wanted) {
            (Kind::Date | Kind::DateTime | Kind::Instant, Kind::Number) => Some("use add_days() or days_between()"),
            (Kind::Number, Kind::Date | Kind::DateTime) => Some("use from_serial(), or a format such as '%Y%m%d'"),
            (Kind::Bool, Kind::Number) => Some("use if(condition, 1, 0)"),
            _ => None,
        }
        .map(str::to_owned);
        return Some(mistake);
    }
    match &node.op {
        Op::Constant(value @ Value::Text(_)) if !guarded => {
            let wanted = if wanted == Kind::Instant { Kind::DateTime } else { wanted };
            let problem = value.borrowed().convert(wanted, &Locale::default()).err()?;
            let mistake = Mistake::new(written.span.clone(), format!("{} is not {}", value.quoted(), article(wanted)));
            Some(match (wanted, problem.code()) {
                (Kind::Number, "NOT_A_NUMBER") => mistake.help("write numbers as 1234.5, and join text with &"),
                (Kind::Number, _) => mistake.help("write numbers as 1234.5"),
                (Kind::Date | Kind::DateTime, _) => mistake.help("write dates as '2026-03-09'"),
                _ => mistake,
            })
        }
        _ => None,
    }
}

/// Why two sides can never be compared, if they cannot.
pub(super) fn incomparable(left: (&Node, &Expr), right: (&Node, &Expr), guarded: bool) -> Option<Mistake> {
    let (a, b) = (left.0.kind?, right.0.kind?);
    if a == Kind::Text || (b != Kind::Text && converts(a, b)) {
        mismatch(left.0, left.1, Some(b), guarded)
    } else {
        mismatch(right.0, right.1, Some(a), guarded)
    }
}

/// The type that all of these have, leaving blanks aside.
pub(super) fn common<'a>(nodes: impl Iterator<Item = &'a Node>) -> Option<Kind> {
    let mut kinds = nodes.filter(|node| !matches!(node.op, Op::Constant(Value::Blank))).map(|node| node.kind);
    let first = kinds.next()?;
    first.filter(|_| kinds.all(|kind| kind == first))
}

/// Why a call has the wrong number of arguments, if it has.
pub(super) fn miscount(function: &Function, call: &Expr) -> Option<Mistake> {
    let (given, most) = (call.args.len(), function.params.len());
    let least = function.params.iter().filter(|param| !param.is_optional()).count();
    let open = function.params.last().is_some_and(Param::is_repeated);
    let wanted = match most - least {
        _ if given >= least && (open || given <= most) => return None,
        _ if open => format!("at least {least}"),
        0 => least.to_string(),
        _ => format!("{least} to {most}"),
    };
    let plural = if (if open { least } else { most }) == 1 { "" } else { "s" };
    let message = format!("{} takes {wanted} argument{plural}, not {given}", function.name());
    Some(Mistake::new(call.span.clone(), message).help(format!("write {function}")))
}
