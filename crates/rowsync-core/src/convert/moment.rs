//! Dates and times as people write them.

use crate::{Date, DateOrder, Locale, Problem, Time, Value};

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// A date as it was written, with the time and the offset from UTC that came with it.
pub(super) struct Moment {
    pub date: Date,
    pub time: Option<Time>,
    pub offset: Option<i32>,
}

enum Unread {
    Malformed,
    NeedsOrder,
    ShortYear,
}

pub(super) fn parse(text: &str, locale: &Locale) -> Result<Moment, Problem> {
    read(text, locale.date_order).map_err(|why| {
        let (code, why) = match why {
            Unread::Malformed => ("NOT_A_DATE", "is not a date"),
            Unread::NeedsOrder => (
                "AMBIGUOUS_DATE",
                "does not say which part is the month. Set the source's `date_order` to \"mdy\" or \"dmy\"",
            ),
            Unread::ShortYear => {
                ("AMBIGUOUS_DATE", "does not say its century. Read it with a format, as in date([Column], '%m/%d/%y')")
            }
        };
        Problem::new(code, format!("{} {why}", Value::from(text).quoted()))
    })
}

/// A time of day alone. A trailing `Z` is allowed, as Salesforce writes one.
pub(super) fn time_of_day(text: &str) -> Option<Time> {
    clock(text.strip_suffix('Z').unwrap_or(text))
}

fn read(text: &str, order: Option<DateOrder>) -> Result<Moment, Unread> {
    let (text, offset) = split_offset(text);
    let Some(colon) = text.find(':') else {
        return Ok(Moment { date: date(text, order)?, time: None, offset });
    };
    let day = text[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
    let time = clock(&text[day.len()..]).ok_or(Unread::Malformed)?;
    Ok(Moment { date: date(day.strip_suffix('T').unwrap_or(day), order)?, time: Some(time), offset })
}

/// Takes `Z`, `UTC`, `GMT`, `+02:00` or `GMT-0500` off the end, as seconds ahead of UTC.
fn split_offset(text: &str) -> (&str, Option<i32>) {
    fn without_utc(text: &str) -> Option<&str> {
        ["Z", "UTC", "GMT"].iter().find_map(|name| text.strip_suffix(name)).map(str::trim_end)
    }
    let numeric = text.rfind(['+', '-']).and_then(|sign| {
        let (rest, zone) = (text[..sign].trim_end(), &text[sign + 1..]);
        // The last part of 01-31-2024 is no offset.
        if !(rest.contains(':') || without_utc(rest).is_some() || text[sign..].starts_with('+')) {
            return None;
        }
        let (hours, minutes) =
            zone.split_once(':').or(zone.split_at_checked(2).filter(|_| zone.len() == 4)).unwrap_or((zone, "0"));
        let (hours, minutes) =
            (number(hours).filter(|&hours| hours < 24)?, number(minutes).filter(|&minutes| minutes < 60)?);
        let seconds = (hours * 3600 + minutes * 60) as i32;
        Some((without_utc(rest).unwrap_or(rest), Some(if text[sign..].starts_with('-') { -seconds } else { seconds })))
    });
    numeric.or(without_utc(text).map(|rest| (rest, Some(0)))).unwrap_or((text, None))
}

fn clock(text: &str) -> Option<Time> {
    let digits = text.trim_end_matches(|c: char| !c.is_ascii_digit());
    let (whole, fraction) = digits.split_once(['.', ',']).unwrap_or((digits, ""));
    let mut parts = whole.split(':');
    let two_digits = |part: &str| number(part).filter(|_| part.len() == 2);
    let (hour, minute) = (number(parts.next()?)?, two_digits(parts.next()?)?);
    let second = parts.next().map_or(fraction.is_empty().then_some(0), two_digits)?;
    let nanos = if fraction.is_empty() { 0 } else { number(fraction)? * 10_u32.pow(9 - fraction.len() as u32) };
    let hour = match text[digits.len()..].trim().replace('.', "").to_ascii_lowercase().as_str() {
        "" => hour,
        "am" if (1..=12).contains(&hour) => hour % 12,
        "pm" if (1..=12).contains(&hour) => hour % 12 + 12,
        _ => return None,
    };
    Time::new(hour, minute, second, nanos).filter(|_| parts.next().is_none())
}

fn date(text: &str, order: Option<DateOrder>) -> Result<Date, Unread> {
    let mut parts = text
        .split(|c: char| matches!(c, '-' | '/' | '.' | ',') || c.is_whitespace())
        .filter(|part| !part.is_empty())
        .peekable();
    parts.next_if(|part| named(&WEEKDAYS, part).is_some());
    let mixed = ['-', '/', '.'].into_iter().filter(|&separator| text.contains(separator)).count() > 1;
    if mixed && !text.contains(char::is_alphabetic) {
        return Err(Unread::Malformed);
    }
    let is_month = |part| named(&MONTHS, part).is_some();
    let (year, month, day) = match (parts.next(), parts.next(), parts.next(), parts.next()) {
        (Some(compact), None, ..)
            if compact.len() == 8 && compact.is_ascii() && matches!(&compact[..2], "19" | "20") =>
        {
            (&compact[..4], &compact[4..6], &compact[6..])
        }
        (Some(a), Some(b), Some(c), None) => match order {
            _ if a.len() == 4 && number(a).is_some() => (a, b, c),
            _ if is_month(a) => (c, a, b),
            _ if is_month(b) => (c, b, a),
            _ if [a, b, c].iter().any(|part| number(part).is_none()) => return Err(Unread::Malformed),
            Some(DateOrder::Mdy) => (c, a, b),
            Some(DateOrder::Dmy) => (c, b, a),
            Some(DateOrder::Ymd) => (a, b, c),
            None => return Err(Unread::NeedsOrder),
        },
        _ => return Err(Unread::Malformed),
    };
    let day = ["st", "nd", "rd", "th"].iter().find_map(|ending| day.strip_suffix(ending)).unwrap_or(day);
    let found = || Date::new(number(year)? as i32, number(month).or(named(&MONTHS, month))?, number(day)?);
    match year.len() {
        4 => found().ok_or(Unread::Malformed),
        2 if number(year).is_some() => Err(Unread::ShortYear),
        _ => Err(Unread::Malformed),
    }
}

/// The position, from 1, of the name that `part` spells or abbreviates.
fn named(names: &[&str], part: &str) -> Option<u32> {
    let fits =
        |name: &&str| part.len() >= 3 && name.get(..part.len()).is_some_and(|start| start.eq_ignore_ascii_case(part));
    names.iter().position(fits).map(|at| at as u32 + 1)
}

fn number(digits: &str) -> Option<u32> {
    digits.parse().ok().filter(|_| digits.len() <= 9 && !digits.starts_with('+'))
}
