//! What a cell's contents and its number format mean.

use std::fmt::Write;

use calamine::{DataRef, Style};
use rowsync_core::{DateTime, Decimal, Locale, Problem, Time, Value};

/// Up to here, a double holds every whole number.
const EXACT_WHOLE: f64 = (1_u64 << 53) as f64;
/// The serial number of 1904-01-01.
const EPOCH_1904: f64 = 1462.0;

pub(super) struct Cell<'a> {
    pub column: usize,
    /// `Empty` stands for a formula without a result.
    pub data: DataRef<'a>,
    pub style: usize,
}

impl Cell<'_> {
    pub fn text(&self) -> Option<&str> {
        match &self.data {
            DataRef::SharedString(text) => Some(text),
            DataRef::String(text) | DataRef::DurationIso(text) => Some(text),
            _ => None,
        }
    }
}

/// What matters of a number format.
#[derive(Default)]
struct Format {
    /// Such as `00000` or `000-00-0000`, which make a code of a number.
    mask: Option<String>,
    shows_date: bool,
    shows_time: bool,
}

impl Format {
    fn of(code: &str) -> Self {
        let (mut symbols, mut shown, mut chars) = (String::new(), String::new(), code.chars());
        while let Some(c) = chars.next().filter(|&c| c != ';') {
            match c {
                '"' => shown.extend(chars.by_ref().take_while(|&c| c != '"')),
                '\\' => shown.extend(chars.next()),
                '_' | '*' => drop(chars.next()),
                '[' => drop(chars.find(|&c| c == ']')),
                c => {
                    symbols.push(c.to_ascii_lowercase());
                    shown.push(c);
                }
            }
        }
        let is_mask = shown.matches('0').count() > 1 && shown.chars().all(|c| c == '0' || c == '-');
        let shows_time = symbols.contains(['h', 's']);
        let shows_date = symbols.contains(['d', 'y']) || (!shows_time && symbols.contains('m'));
        Self { mask: is_mask.then_some(shown), shows_date, shows_time }
    }
}

/// A workbook's number formats.
pub(super) struct Formats {
    by_style: Vec<Format>,
    from_1904: bool,
    scratch: String,
}

impl Formats {
    pub fn new(styles: &[Style], from_1904: bool) -> Self {
        let format = |style: &Style| Format::of(style.number_format.as_ref().map_or("", |format| &format.format_code));
        Self { by_style: styles.iter().map(format).collect(), from_1904, scratch: String::new() }
    }

    pub fn value<'a>(&'a mut self, cell: &'a Cell<'_>) -> Result<Value<'a>, Problem> {
        let plain = Format::default();
        let format = self.by_style.get(cell.style).unwrap_or(&plain);
        self.scratch.clear();
        match &cell.data {
            DataRef::SharedString(_) | DataRef::String(_) | DataRef::DurationIso(_) => Ok(cell.text().into()),
            DataRef::Bool(value) => Ok((*value).into()),
            DataRef::Int(number) => Ok((*number).into()),
            DataRef::Float(number) => match &format.mask {
                Some(mask) if number.fract() == 0.0 && (0.0..EXACT_WHOLE).contains(number) => {
                    Ok(masked(*number as u64, mask, &mut self.scratch).into())
                }
                _ => decimal(*number, &mut self.scratch).map(Value::Number),
            },
            DataRef::DateTime(days) if days.is_duration() => Ok(duration(days.as_f64(), &mut self.scratch).into()),
            DataRef::DateTime(serial) => moment(serial.as_f64(), format, self.from_1904).ok_or_else(|| {
                Problem::new("NOT_A_DATE", format!("{} is shown as a date, and is none", serial.as_f64()))
            }),
            DataRef::DateTimeIso(text) => iso_moment(text, format),
            DataRef::Error(error) => Err(Problem::new("CELL_ERROR", format!("the cell shows the error {error}"))),
            DataRef::Empty => Err(Problem::new(
                "FORMULA_NOT_COMPUTED",
                "the cell's formula was saved without its result. Open the workbook in a spreadsheet and save it",
            )),
        }
    }
}

/// The number to the 15 digits that Excel shows, so that 0.1 + 0.2 is 0.3. Whole numbers are never rounded.
fn decimal(number: f64, scratch: &mut String) -> Result<Decimal, Problem> {
    let size = number.abs();
    let read = if number.fract() == 0.0 && size < EXACT_WHOLE {
        Some(Decimal::from(number as i64))
    } else if size < 1e-13 {
        write!(scratch, "{number:.28}").ok().and_then(|()| scratch.parse().ok())
    } else {
        let written = write!(scratch, "{number:.14e}").is_ok();
        let faithful = written && (size < EXACT_WHOLE || scratch.parse() == Ok(number));
        Decimal::from_scientific(scratch).ok().filter(|_| faithful)
    };
    read.map(|read| read.normalize()).ok_or_else(|| {
        Problem::new("NUMBER_TOO_LONG", format!("about {number:e} cannot be read exactly. Store the cell as text"))
    })
}

/// Fills the mask's zeros from the right. Digits that do not fit go in front.
fn masked<'a>(number: u64, mask: &str, scratch: &'a mut String) -> &'a str {
    let _ = write!(scratch, "{number:0width$}", width = mask.matches('0').count());
    for (from_end, _) in mask.bytes().rev().enumerate().filter(|(_, byte)| *byte == b'-') {
        scratch.insert(scratch.len() - from_end, '-');
    }
    scratch
}

/// Hours, minutes and seconds, as `[h]:mm:ss` shows them.
fn duration(days: f64, scratch: &mut String) -> &str {
    let (sign, seconds) = (if days < 0.0 { "-" } else { "" }, (days.abs() * 86_400.0).round() as u64);
    let _ = write!(scratch, "{sign}{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    scratch
}

fn moment(serial: f64, format: &Format, from_1904: bool) -> Option<Value<'static>> {
    let shift = match serial {
        0.0..1.0 if !format.shows_date => return Some(DateTime::from_serial(serial)?.time().into()),
        _ if from_1904 => EPOCH_1904,
        // Excel counts a 0 January and a 29 February in 1900.
        0.0..1.0 | 60.0..61.0 => return None,
        1.0..60.0 => 1.0,
        _ => 0.0,
    };
    DateTime::from_serial(serial + shift).map(|local| dated(local, format))
}

/// A strict workbook spells its dates out.
fn iso_moment(text: &str, format: &Format) -> Result<Value<'static>, Problem> {
    let (value, locale) = (Value::from(text), Locale::default());
    match value.to_moment(&locale) {
        Ok(Value::DateTime(local)) => Ok(dated(local, format)),
        Ok(other) => Ok(other),
        Err(problem) => value.to_time(&locale).map(Value::from).map_err(|_| problem),
    }
}

/// A time that the format hides is kept.
fn dated(local: DateTime, format: &Format) -> Value<'static> {
    if format.shows_time || local.time() != Time::MIDNIGHT { local.into() } else { local.date().into() }
}
