//! How values are stored in one column.

use rowsync_core::sink::FieldRule;
use rowsync_core::{DateOrder, DateTime, Decimal, DecimalMark, Locale, Problem, Time, TimeZone, Value};

use super::table::Table;
use crate::sheets::cell::{Cell, Content, Format, decimal, is_currency};

/// Counted in UTF-16 units.
const LONGEST_TEXT: usize = 50_000;
/// The digits that a double keeps of any decimal.
const DIGITS: u32 = 15;
/// How many filled cells decide what a column holds.
const SAMPLE: usize = 500;

/// What text bound for a column is turned into, where nothing is lost by it.
#[derive(Clone, Copy, PartialEq)]
enum Holds {
    Anything,
    Checkboxes,
    Booleans,
    Formatted(Format),
}

#[derive(Clone)]
pub(super) struct Column {
    holds: Holds,
    /// What its checkboxes hold when they are ticked and when they are not.
    ticks: [Value<'static>; 2],
    /// The currency symbol that it shows, unless it shows several.
    symbol: Option<char>,
    is_key: bool,
    /// The spreadsheet's. Its cells hold wall-clock times.
    zone: TimeZone,
}

impl Column {
    pub fn new(table: &Table, column: usize, zone: TimeZone) -> Self {
        let cells = table.records().map(|(_, row)| row.get(column));
        let filled: Vec<&Cell> = cells.filter(|cell| cell.is_filled()).take(SAMPLE).collect();
        let model = table.cell(table.model(), column);
        let value = |content: Content| Cell::new(content, Format::Automatic).value().into_owned();
        let ticks = model.ticks.as_deref().cloned().unwrap_or_default().map(value);
        let mut symbols = filled.iter().chain([&model]).filter_map(|cell| cell.symbol);
        let symbol = symbols.next().filter(|first| symbols.all(|other| other == *first));
        let plain = Self { holds: Holds::Anything, ticks, symbol, is_key: table.key.contains(&column), zone };
        let formats =
            if filled.is_empty() { vec![model.format] } else { filled.iter().map(|cell| cell.format).collect() };
        let runs = formats.chunk_by(PartialEq::eq).map(|run| &run[0]);
        let usual = runs.max_by_key(|format| formats.iter().filter(|other| other == format).count());
        let holds = match usual {
            _ if model.ticks.is_some() => Holds::Checkboxes,
            Some(Format::Text) => Holds::Anything,
            Some(Format::Automatic) | None => plain.by_content(&filled),
            Some(format) => Holds::Formatted(*format),
        };
        Self { holds, ..plain }
    }

    /// Only text that could have been converted counts against a type. So what a run writes never overturns its own
    /// finding, and nor does one cell that someone retyped.
    fn by_content(&self, filled: &[&Cell]) -> Holds {
        let locales =
            [Locale::default(), Locale::default().with_decimal(DecimalMark::Comma).with_date_order(DateOrder::Dmy)];
        let wins = |holds: &Holds| {
            let column = Self { holds: *holds, ..self.clone() };
            let vote = |cell: &&Cell| match (&cell.entered, holds) {
                (Content::Text(text), _) => -i32::from(locales.iter().any(|at| column.converted(text, at).is_some())),
                (Content::Bool(_), Holds::Booleans) => 1,
                (Content::Number(_), Holds::Formatted(format)) => {
                    i32::from(cell.format.is_temporal() == format.is_temporal())
                }
                _ => 0,
            };
            filled.iter().map(vote).sum::<i32>() > 0
        };
        let kinds = [Holds::Formatted(Format::Number), Holds::Formatted(Format::Date), Holds::Booleans];
        kinds.into_iter().find(wins).unwrap_or(Holds::Anything)
    }

    fn converted(&self, text: &str, locale: &Locale) -> Option<Value<'static>> {
        let value = Value::from(text);
        let whole_millis = |time: Time| time.nanos().is_multiple_of(1_000_000);
        let converted = match self.holds {
            Holds::Anything => return None,
            Holds::Checkboxes => {
                let named = self.ticks.iter().find(|tick| tick.to_string().eq_ignore_ascii_case(text.trim()));
                named.cloned().or_else(|| Some(self.tick(value.to_bool().ok()??)))?
            }
            Holds::Booleans => text.trim().to_ascii_lowercase().parse::<bool>().ok()?.into(),
            Holds::Formatted(Format::Time) if value.to_date(locale).is_ok() => return None,
            Holds::Formatted(Format::Time) => value.to_time(locale).ok()?.filter(|time| whole_millis(*time))?.into(),
            Holds::Formatted(Format::Date | Format::DateTime) => {
                value.to_datetime(locale).ok()?.filter(|local| whole_millis(local.time()))?;
                self.stored(value.to_moment(locale).ok()?)
            }
            Holds::Formatted(_) if text.chars().any(|sign| is_currency(sign) && Some(sign) != self.symbol) => {
                return None;
            }
            Holds::Formatted(format) => number(text.trim(), format, locale)?.into(),
        };
        (!self.is_key || converted.to_string() == text).then_some(converted)
    }

    fn tick(&self, ticked: bool) -> Value<'static> {
        self.ticks[usize::from(!ticked)].clone()
    }

    /// A value that is not text, as a cell gives it back.
    fn stored<'a>(&self, value: Value<'a>) -> Value<'a> {
        let local = match value {
            Value::Bool(ticked) if self.holds == Holds::Checkboxes => return self.tick(ticked),
            Value::Number(number) if !fits_a_double(number) => return value.into_text().into(),
            Value::Instant(instant) if self.holds == Holds::Formatted(Format::Date) && is_midnight(instant.utc()) => {
                instant.utc()
            }
            Value::Instant(instant) => self.zone.local(instant).unwrap_or(instant.utc()),
            Value::DateTime(local) => local,
            Value::Time(time) => return Time::from_nanos(time.nanos() / 1_000_000 * 1_000_000).into(),
            other => return other,
        };
        let local = DateTime::from_serial(local.serial()).unwrap_or(local);
        let is_date = self.is_key || self.holds == Holds::Formatted(Format::Date);
        if is_date && is_midnight(local) { local.date().into() } else { local.into() }
    }

    /// A cell's value. A key reads the same whether its cell shows a time of day or not.
    pub fn read<'a>(&self, cell: &'a Cell) -> Value<'a> {
        match cell.value() {
            Value::Text(_) | Value::Number(_) if cell.unticked && self.holds == Holds::Checkboxes => Value::Blank,
            Value::DateTime(local) if self.is_key && is_midnight(local) => local.date().into(),
            value => value,
        }
    }
}

impl FieldRule for Column {
    fn fit<'a>(&self, value: Value<'a>, locale: &Locale) -> Result<Value<'a>, Problem> {
        let Value::Text(text) = &value else {
            let stored = self.stored(value.clone());
            let reads_otherwise = self.is_key && stored != value;
            return Ok(if reads_otherwise { value.into_text().into() } else { stored });
        };
        if text.len() > LONGEST_TEXT && text.encode_utf16().count() > LONGEST_TEXT {
            let message = format!("{} is longer than the {LONGEST_TEXT} characters that a cell holds", value.quoted());
            return Err(Problem::new("TEXT_TOO_LONG", message));
        }
        Ok(self.converted(text, locale).unwrap_or(value))
    }

    fn comparable<'a>(&self, value: Value<'a>) -> Value<'a> {
        match value {
            _ if self.holds == Holds::Checkboxes && value == self.ticks[1] => Value::Blank,
            Value::Blank | Value::Text(_) | Value::Bool(_) => value,
            Value::Number(number) => number.round_sf(DIGITS).unwrap_or(number).normalize().into(),
            moment => match Content::of(&moment).0 {
                Content::Number(serial) => self.comparable(decimal(serial)),
                _ => moment,
            },
        }
    }
}

fn is_midnight(local: DateTime) -> bool {
    local.time() == Time::MIDNIGHT
}

fn fits_a_double(number: Decimal) -> bool {
    number.normalize().mantissa().unsigned_abs() < 10_u128.pow(DIGITS)
}

/// The number that the text spells, unless it may be a code: `007`, `1E5`, `+1 555`.
fn number(text: &str, format: Format, locale: &Locale) -> Option<Decimal> {
    if let (Some(share), Format::Percent) = (text.strip_suffix('%'), format) {
        return number(share.trim_end(), Format::Number, locale)?.checked_div(Decimal::ONE_HUNDRED);
    }
    let allowed = |c: char| match c {
        '0'..='9' | '.' | ',' | '-' | '(' | ')' | '\u{a0}' | '\u{202f}' => true,
        ' ' => locale.decimal == Some(DecimalMark::Comma),
        '+' | 'e' | 'E' => format == Format::Scientific,
        _ => format == Format::Currency,
    };
    let digits = text.trim_start_matches(|c: char| !c.is_ascii_digit() && !matches!(c, '.' | ','));
    let padded = matches!(digits.as_bytes(), [b'0', b'0'..=b'9', ..]);
    let number = Value::from(text).to_number(locale).ok()??;
    (!padded && text.chars().all(allowed) && fits_a_double(number)).then_some(number)
}
