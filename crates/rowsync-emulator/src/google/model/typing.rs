//! How Sheets reads typed text in the `en_US` locale.

use jiff::civil::DateTime;

use super::content::{Content, FormatType, NumberFormat, Slot};
use super::serial;
use crate::google::error::Result;

type Parsed = (f64, Option<NumberFormat>);

/// Types `text` into the cell at `row` and `column`.
pub fn type_into(slot: &mut Slot, text: &str, row: usize, column: usize) -> Result<()> {
    let trimmed = text.trim();
    slot.content = if text.is_empty() {
        Content::default()
    } else if let Some(literal) = text.strip_prefix('\'') {
        Content::text(literal)?
    } else if slot.number_format().is_some_and(|format| format.kind == FormatType::Text) {
        Content::text(text)?
    } else if let Ok(value) = trimmed.to_ascii_lowercase().parse() {
        Content::bool(value)
    } else if let Some((number, format)) = parse_number(trimmed) {
        if let Some(format) = format
            && slot.number_format().is_none_or(|old| old.is_temporal() != format.is_temporal())
        {
            slot.set_number_format(Some(format));
        }
        Content::number(number)
    } else if text.len() > 1 && text.starts_with(['=', '+']) {
        Content::formula(text, row, column)?
    } else {
        Content::text(text)?
    };
    Ok(())
}

/// A number, amount, percentage, date or time, and the format that shows it as it was typed.
pub fn parse_number(text: &str) -> Option<Parsed> {
    amount(text).or_else(|| moment(text))
}

fn amount(text: &str) -> Option<Parsed> {
    let sign = if text.starts_with('-') { -1.0 } else { 1.0 };
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (dollars, percent) = (unsigned.strip_prefix('$'), unsigned.strip_suffix('%'));
    let digits = dollars.or(percent).unwrap_or(unsigned);
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    if !digits.starts_with(|c: char| c.is_ascii_digit() || c == '.')
        || fraction.contains(',')
        || whole.split(',').skip(1).any(|group| group.len() != 3)
    {
        return None;
    }
    let number = sign * digits.replace(',', "").parse::<f64>().ok().filter(|number| number.is_finite())?;
    let decimals = if fraction.is_empty() { "" } else { ".00" };
    let format = |kind, pattern: &str| Some(NumberFormat::new(kind, pattern));
    Some(if dollars.is_some() {
        (number, format(FormatType::Currency, &format!("\"$\"#,##0{decimals}")))
    } else if percent.is_some() {
        (number / 100.0, format(FormatType::Percent, &format!("0{decimals}%")))
    } else if digits.contains(['e', 'E']) {
        (number, format(FormatType::Scientific, "0.00E+00"))
    } else if whole.contains(',') {
        (number, format(FormatType::Number, &format!("#,##0{decimals}")))
    } else {
        (number, None)
    })
}

fn moment(text: &str) -> Option<Parsed> {
    let (serial, kind, pattern) = if let Some((serial, pattern)) = date(text) {
        (serial, FormatType::Date, pattern.to_owned())
    } else if let Some((serial, pattern)) = time(text) {
        (serial, FormatType::Time, pattern)
    } else {
        let (day, clock) = text.split_once([' ', 'T'])?;
        let (day, clock) = (date(day)?, time(clock)?);
        (day.0 + clock.0, FormatType::DateTime, format!("{} {}", day.1, clock.1))
    };
    Some((serial, Some(NumberFormat::new(kind, &pattern))))
}

fn numbers(text: &str, separator: char) -> Option<Vec<u16>> {
    text.split(separator).map(|part| part.parse().ok().filter(|_| !part.starts_with('+'))).collect()
}

fn date(text: &str) -> Option<(f64, &'static str)> {
    let (year, month, day, pattern) = match (numbers(text, '-').as_deref(), numbers(text, '/').as_deref()) {
        (Some(&[year @ 100..=9999, month, day]), _) => (year, month, day, "yyyy-mm-dd"),
        (_, Some(&[year @ 100..=9999, month, day])) => (year, month, day, "yyyy/mm/dd"),
        (_, Some(&[month, day, year @ 100..=9999])) => (year, month, day, "m/d/yyyy"),
        (_, Some(&[month, day, year])) => (year + if year < 30 { 2000 } else { 1900 }, month, day, "m/d/yy"),
        _ => return None,
    };
    let date = DateTime::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?, 0, 0, 0, 0);
    Some((serial::from_civil(date.ok()?), pattern))
}

fn time(text: &str) -> Option<(f64, String)> {
    let upper = text.to_ascii_uppercase();
    let half = [("AM", 0), ("PM", 12)].into_iter().find_map(|(name, hours)| Some((upper.strip_suffix(name)?, hours)));
    let (hour, minute, second, pattern) = match numbers(half.map_or(text, |half| half.0.trim_end()), ':')?[..] {
        [hour @ ..24, minute @ ..60] => (hour, minute, 0, "h:mm"),
        [hour @ ..24, minute @ ..60, second @ ..60] => (hour, minute, second, "h:mm:ss"),
        _ => return None,
    };
    let (hour, suffix) = half.map_or((hour, ""), |(_, hours)| (hour % 12 + hours, " AM/PM"));
    let seconds = f64::from(hour) * 3600.0 + f64::from(minute * 60 + second);
    Some((seconds / serial::DAY_SECONDS, format!("{pattern}{suffix}")))
}
