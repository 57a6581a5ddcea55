//! Comparing two values, as a spreadsheet does.

use std::cmp::Ordering;

use rowsync_core::Value;
use unicode_normalization::UnicodeNormalization;

use super::{Call, Outcome, Sourced};
use crate::syntax::Comparison;

pub(super) fn holds(comparison: Comparison, call: Call<'_>) -> Outcome<bool> {
    let [left, right] = &call.node.args[..] else { return Ok(false) };
    let order = match (left.plain_text(call.frame), right.plain_text(call.frame)) {
        (Some(left), Some(right)) => Some(text_order(left, right)),
        _ => order(&call.arg(0)?, &call.arg(1)?)?,
    };
    Ok(match comparison {
        Comparison::Equal => order == Some(Ordering::Equal),
        Comparison::Unequal => order != Some(Ordering::Equal),
        Comparison::Less => order.is_some_and(Ordering::is_lt),
        Comparison::AtMost => order.is_some_and(Ordering::is_le),
        Comparison::Greater => order.is_some_and(Ordering::is_gt),
        Comparison::AtLeast => order.is_some_and(Ordering::is_ge),
    })
}

pub(crate) fn equal(left: &Sourced<'_>, right: &Sourced<'_>) -> Outcome<bool> {
    Ok(order(left, right)? == Some(Ordering::Equal))
}

/// `None` when only one side is blank: it is neither less, equal nor greater.
pub(crate) fn order(left: &Sourced<'_>, right: &Sourced<'_>) -> Outcome<Option<Ordering>> {
    fn both<T: Ord>(left: Option<T>, right: Option<T>) -> Option<Ordering> {
        Some(left?.cmp(&right?))
    }
    Ok(match (&left.value, &right.value) {
        (a, b) if a.is_blank() || b.is_blank() => (a.is_blank() == b.is_blank()).then_some(Ordering::Equal),
        (Value::Text(a), Value::Text(b)) => Some(text_order(a, b)),
        (Value::Bool(_), _) | (_, Value::Bool(_)) => both(left.bool()?, right.bool()?),
        (Value::Number(_), _) | (_, Value::Number(_)) => both(left.number()?, right.number()?),
        (Value::Time(_), _) | (_, Value::Time(_)) => both(left.read(Value::to_time)?, right.read(Value::to_time)?),
        (Value::Date(_), _) | (_, Value::Date(_)) => both(left.date()?, right.date()?)
            .map(|days| days.then_with(|| left.time_of_day().cmp(&right.time_of_day()))),
        _ => {
            // Wall clocks are compared where a side has no zone, unless the other is an instant from the data.
            let (a, b) = (left.read(Value::to_moment)?, right.read(Value::to_moment)?);
            let fixed =
                |side: &Sourced<'_>, moment: &Value<'_>| matches!(moment, Value::Instant(_)) && !side.origin.clock;
            let zoned = |side: &Sourced<'_>| side.origin.locale.time_zone.is_some();
            if fixed(left, &a) || fixed(right, &b) || (zoned(left) && zoned(right)) {
                both(left.read(Value::to_instant)?, right.read(Value::to_instant)?)
            } else {
                both(left.read(Value::to_datetime)?, right.read(Value::to_datetime)?)
            }
        }
    })
}

#[inline]
fn text_order(left: &str, right: &str) -> Ordering {
    for (a, b) in left.bytes().zip(right.bytes()) {
        if !(a | b).is_ascii() {
            return folded(left).cmp(folded(right));
        }
        let order = a.to_ascii_lowercase().cmp(&b.to_ascii_lowercase());
        if order.is_ne() {
            return order;
        }
    }
    left.len().cmp(&right.len())
}

/// Text in a form that ignores case, and whether an accent is typed as one character or two.
pub(crate) fn folded(text: &str) -> impl Iterator<Item = char> {
    text.chars().flat_map(char::to_lowercase).map(|c| if c == 'ς' { 'σ' } else { c }).nfd()
}
