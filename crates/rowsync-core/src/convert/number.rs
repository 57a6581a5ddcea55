//! Numbers as people write them.

use rust_decimal::Decimal;

use crate::{DecimalMark, Locale, Problem, Value};

const CURRENCIES: [char; 6] = ['$', '€', '£', '¥', '₹', '₩'];
const MINUS: [char; 2] = ['-', '−'];

#[inline]
pub(super) fn parse(text: &str, locale: &Locale) -> Result<Option<Decimal>, Problem> {
    let point_is_decimal = locale.decimal.map_or(!locale.point_may_group, |mark| mark == DecimalMark::Point);
    match plain(text, point_is_decimal) {
        Some(number) => Ok(Some(number)),
        None => spelled(text.trim(), locale),
    }
}

/// The usual case: a few digits, with at most one point.
#[inline]
fn plain(text: &str, point_is_decimal: bool) -> Option<Decimal> {
    let digits = text.strip_prefix('-').unwrap_or(text).as_bytes();
    if digits.is_empty() || digits.len() > 18 {
        return None;
    }
    let (mut units, mut scale) = (0_i64, 0);
    for (at, &byte) in digits.iter().enumerate() {
        match byte {
            b'0'..=b'9' => units = units * 10 + i64::from(byte - b'0'),
            b'.' if point_is_decimal && scale == 0 && at + 1 < digits.len() => scale = digits.len() - at - 1,
            _ => return None,
        }
    }
    Some(Decimal::new(if digits.len() < text.len() { -units } else { units }, scale as u32))
}

fn spelled(text: &str, locale: &Locale) -> Result<Option<Decimal>, Problem> {
    if text.is_empty() {
        return Ok(None);
    }
    let problem = |code, why: &str| Err(Problem::new(code, format!("{} {why}", Value::from(text).quoted())));
    let (negative, digits) = unsigned(text);
    let (by_point, by_comma) = (ungrouped(digits, '.', ','), ungrouped(digits, ',', '.'));
    let reading = match (locale.decimal, by_point, by_comma) {
        (_, None, None) => return problem("NOT_A_NUMBER", "is not a number"),
        (Some(DecimalMark::Point), Some(reading), _) | (Some(DecimalMark::Comma), _, Some(reading)) => reading,
        (Some(_), ..) => return problem("NOT_A_NUMBER", "is not a number with the source's `decimal` setting"),
        (None, None, Some(_)) => {
            return problem("NOT_A_NUMBER", "is a number only if the source sets `decimal = \",\"`");
        }
        (None, Some(one), Some(other)) if one != other && (digits.contains(',') || locale.point_may_group) => {
            return problem(
                "AMBIGUOUS_NUMBER",
                "can be read in two ways. Set the source's `decimal` to \".\" or \",\"",
            );
        }
        (None, Some(reading), _) => reading,
    };
    match exact(&reading) {
        Some(number) => Ok(Some(if negative && !number.is_zero() { -number } else { number })),
        None => problem("NUMBER_TOO_LONG", "needs more than the 28 digits that a number can have"),
    }
}

/// Takes off one sign (`-1`, `1-`, `(1)`, `+1`) and one currency symbol, in either order.
fn unsigned(text: &str) -> (bool, &str) {
    fn without_currency(text: &str) -> &str {
        text.strip_prefix(CURRENCIES).or(text.strip_suffix(CURRENCIES)).unwrap_or(text).trim()
    }
    let outside = without_currency(text);
    let bracketed = outside.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let negated = bracketed.or(outside.strip_prefix(MINUS)).or(outside.strip_suffix(MINUS));
    let inside = negated.or(outside.strip_prefix('+')).unwrap_or(outside).trim();
    (negated.is_some(), if outside.len() == text.len() { without_currency(inside) } else { inside })
}

/// Rewrites a number with the given decimal mark as `digits.digits[e exponent]`, if its groups are well formed.
fn ungrouped(text: &str, mark: char, group: char) -> Option<String> {
    let all_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let exponent: i32 = exponent.parse().ok()?;
    let (whole, fraction) = mantissa.split_once(mark).unwrap_or((mantissa, ""));
    // One number has one separator, or `1 234,567` would be over a million.
    let separator = whole.chars().find(|c| " \u{a0}\u{202f}'’".contains(*c)).unwrap_or(group);
    let groups: Vec<&str> = whole.split(separator).collect();
    let well_grouped = match groups.as_slice() {
        [first, middle @ .., last] => {
            // Groups of three, or the Indian 12,34,567.
            let even = |size| (1..=size).contains(&first.len()) && middle.iter().all(|part| part.len() == size);
            !first.starts_with('0') && last.len() == 3 && (even(3) || (separator == ',' && even(2)))
        }
        _ => !whole.is_empty() || !fraction.is_empty(),
    };
    let whole = groups.concat();
    (well_grouped && all_digits(&whole) && all_digits(fraction)).then(|| format!("{whole}.{fraction}e{exponent}"))
}

/// The decimal that [`ungrouped`] spelled, unless it would have to be rounded.
fn exact(reading: &str) -> Option<Decimal> {
    let (mantissa, exponent) = reading.split_once('e')?;
    let (whole, fraction) = mantissa.split_once('.')?;
    let digits = format!("0{whole}{fraction}");
    let significant = digits.trim_end_matches('0');
    if significant.is_empty() {
        return Some(Decimal::ZERO);
    }
    let power = exponent.parse::<i64>().ok()? + (digits.len() - significant.len()) as i64 - fraction.len() as i64;
    let units =
        significant.parse::<i128>().ok()?.checked_mul(10_i128.checked_pow(u32::try_from(power.max(0)).ok()?)?)?;
    Decimal::try_from_i128_with_scale(units, u32::try_from(-power.min(0)).ok()?).ok()
}
