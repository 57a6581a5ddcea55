//! How Sheets shows a value in the `en_US` locale.

use super::content::{FormatType, NumberFormat, Scalar};
use super::serial;

pub fn display(value: &Scalar, format: Option<&NumberFormat>) -> String {
    match value {
        Scalar::Empty => String::new(),
        Scalar::Text(text) => String::from(&**text),
        Scalar::Bool(true) => "TRUE".into(),
        Scalar::Bool(false) => "FALSE".into(),
        Scalar::Error(error) => error.words().0.into(),
        Scalar::Number(number) => {
            format.and_then(|format| formatted(*number, format)).unwrap_or_else(|| general(*number))
        }
    }
}

fn formatted(number: f64, format: &NumberFormat) -> Option<String> {
    let default = match format.kind {
        FormatType::Text => return None,
        FormatType::Number => "#,##0.00",
        FormatType::Percent => "0.00%",
        FormatType::Currency => "\"$\"#,##0.00",
        FormatType::Date => "m/d/yyyy",
        FormatType::Time => "h:mm:ss AM/PM",
        FormatType::DateTime => "m/d/yyyy h:mm:ss",
        FormatType::Scientific => "0.00E+00",
    };
    let pattern = format.pattern.as_deref().filter(|pattern| !pattern.is_empty()).unwrap_or(default);
    if format.is_temporal() { moment(number, pattern) } else { amount(number, pattern) }
}

/// With no format, a number shows about ten digits, and one of 16 or more turns scientific.
fn general(number: f64) -> String {
    let size = number.abs();
    if size >= 1e15 || (size != 0.0 && size < 1e-9) {
        return scientific(number, 5, true);
    }
    if number.fract() == 0.0 {
        return (number as i64).to_string();
    }
    let whole_digits = if size < 1.0 { 0 } else { size.log10() as usize + 1 };
    trim_zeros(&format!("{number:.*}", 10_usize.saturating_sub(whole_digits))).into()
}

fn trim_zeros(digits: &str) -> &str {
    if digits.contains('.') { digits.trim_end_matches('0').trim_end_matches('.') } else { digits }
}

fn scientific(number: f64, decimals: usize, trim: bool) -> String {
    let text = format!("{number:.decimals$e}");
    let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    let digits = if trim { trim_zeros(digits) } else { digits };
    format!("{digits}E{:+03}", exponent.parse::<i32>().unwrap_or(0))
}

enum Piece<'a> {
    Literal(&'a str),
    Code(&'a str),
}

/// Splits a pattern into literal text and the codes whose length `code` gives.
fn pieces(mut pattern: &str, code: impl Fn(&str) -> usize) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    while let Some(first) = pattern.chars().next() {
        let after = &pattern[first.len_utf8()..];
        let next = after.split_at(after.chars().next().map_or(0, char::len_utf8));
        let (piece, rest) = match (first, code(pattern)) {
            ('"', _) => {
                after.split_once('"').map_or((Piece::Literal(after), ""), |(text, rest)| (Piece::Literal(text), rest))
            }
            ('[', _) => {
                let (inside, rest) = after.split_once(']').unwrap_or((after, ""));
                let currency = inside.strip_prefix('$').and_then(|symbol| symbol.split('-').next());
                (Piece::Literal(currency.unwrap_or_default()), rest)
            }
            ('\\', _) => (Piece::Literal(next.0), next.1),
            ('_' | '*', _) => (Piece::Literal(" "), next.1),
            (_, 0) => (Piece::Literal(&pattern[..first.len_utf8()]), after),
            (_, length) => (Piece::Code(&pattern[..length]), &pattern[length..]),
        };
        pieces.push(piece);
        pattern = rest;
    }
    pieces
}

fn amount(number: f64, pattern: &str) -> Option<String> {
    let mut sections = pattern.split(';');
    let (section, sign) = match (sections.next()?, sections.next()) {
        (_, Some(negative)) if number < 0.0 => (negative, ""),
        (positive, _) => (positive, if number < 0.0 { "-" } else { "" }),
    };
    let pieces = pieces(section, |rest| match rest.starts_with(['0', '#', '.']) {
        true => rest.find(|c| !"0#,.E+".contains(c)).unwrap_or(rest.len()),
        false => 0,
    });
    if pieces.iter().filter(|piece| matches!(piece, Piece::Code(_))).count() != 1 {
        return None;
    }
    let size = number.abs() * if section.contains('%') { 100.0 } else { 1.0 };
    let shown = pieces.iter().map(|piece| match piece {
        Piece::Literal(text) => (*text).to_owned(),
        Piece::Code(code) => digits(size, code),
    });
    Some(sign.to_owned() + &shown.collect::<String>())
}

fn digits(size: f64, code: &str) -> String {
    let mantissa = code.split('E').next().unwrap_or(code);
    let (whole_code, fraction_code) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let decimals = fraction_code.len().min(30);
    if mantissa != code {
        return scientific(size, decimals, false);
    }
    // Sheets rounds a half away from zero, where Rust rounds it to even.
    let scale = 10_f64.powi(decimals as i32);
    let rounded = if size * scale < 1e15 { (size * scale).round() / scale } else { size };
    let text = format!("{rounded:.decimals$}");
    let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
    let pad = |digits: &str, code: &str| "0".repeat(code.matches('0').count().saturating_sub(digits.len()));
    let (whole, fraction) = (whole.trim_start_matches('0'), fraction.trim_end_matches('0'));
    let mut shown = pad(whole, whole_code) + whole;
    if whole_code.contains(',') {
        (1..shown.len()).rev().skip(2).step_by(3).for_each(|at| shown.insert(at, ','));
    }
    if mantissa.contains('.') {
        shown = format!("{shown}.{fraction}{}", pad(fraction, fraction_code));
    }
    shown
}

fn moment(number: f64, pattern: &str) -> Option<String> {
    let fractional = pattern.contains(".0");
    let seconds = (number * serial::DAY_SECONDS).round();
    let at = serial::to_civil(if fractional { number } else { seconds / serial::DAY_SECONDS })?;
    // Letters are codes in either case, while literal text keeps its own.
    let pieces = pieces(pattern, |rest| match rest.as_bytes()[0].to_ascii_lowercase() {
        b'a' if rest.get(..5).is_some_and(|code| code.eq_ignore_ascii_case("am/pm")) => 5,
        letter @ (b'y' | b'm' | b'd' | b'h' | b's' | b'0') => {
            rest.bytes().take_while(|b| b.to_ascii_lowercase() == letter).count()
        }
        _ => 0,
    });
    let letter = |piece: &Piece| match piece {
        Piece::Code(code) => Some(code.as_bytes()[0].to_ascii_lowercase()),
        Piece::Literal(_) => None,
    };
    let twelve = pieces.iter().any(|piece| letter(piece) == Some(b'a'));
    let mut shown = String::new();
    for (index, piece) in pieces.iter().enumerate() {
        let (Piece::Code(text) | Piece::Literal(text)) = piece;
        let padded = |value: i8| format!("{value:0width$}", width = text.len().min(2));
        let named = |format: &str| at.strftime(format).to_string();
        // An `m` beside hours or seconds means minutes.
        let minutes = || {
            pieces[..index].iter().rev().find_map(letter) == Some(b'h')
                || pieces[index + 1..].iter().find_map(letter) == Some(b's')
        };
        shown += &match (letter(piece), text.len()) {
            (None, _) => (*text).to_owned(),
            (Some(b'y'), ..=2) => format!("{:02}", at.year() % 100),
            (Some(b'y'), _) => format!("{:04}", at.year()),
            (Some(b'm'), ..=2) => padded(if minutes() { at.minute() } else { at.month() }),
            (Some(b'm'), 3) => named("%b"),
            (Some(b'm'), _) => named("%B"),
            (Some(b'd'), ..=2) => padded(at.day()),
            (Some(b'd'), 3) => named("%a"),
            (Some(b'd'), _) => named("%A"),
            (Some(b'h'), _) => padded(if twelve { (at.hour() + 11) % 12 + 1 } else { at.hour() }),
            (Some(b's'), _) => padded(at.second()),
            (Some(b'0'), length) => format!("{:03}", at.millisecond())[..length.min(3)].to_owned(),
            (Some(_), _) => named("%p"),
        };
    }
    Some(shown)
}
