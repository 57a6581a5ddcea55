//! Strategies for one cell.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::{Date, DateFormat, Decimal, Kind, Time, Value};

const NAMES: &[&str] = &[
    "Ada",
    "Li",
    "smith",
    "GARCIA",
    "Mary Jane",
    "O'Neil",
    "D’Arcy",
    "Smith-Jones",
    "King, Jr.",
    "van der Berg",
    "Null",
    "Zoë",
    "Zoe\u{308}",
    "Nuñez",
    "Strauß",
    "İpek",
    "Nguyễn",
    "Οδυσσεύς",
    "李",
    "محمد",
    "Montgomery-Featherstonehaugh de la Santísima Trinidad",
];

/// Text that some spreadsheet, parser or service takes for more than text.
const TRAPS: &[&str] = &[
    " ",
    "0",
    "007",
    "1E5",
    "-1",
    "1,250",
    "12,5",
    "123456789012345678",
    "3/4/2026",
    "2026-02-30",
    "TRUE",
    "null",
    "n/a",
    "#N/A",
    "=1+1",
    "+1 555 0100",
    "@x",
    "'",
    "\"",
    ",",
    ";",
    "\\",
    "%",
    "<b>",
    "@{x.y}",
    "\t",
    "\n",
    "\r\n",
    "\u{a0}",
    "\u{200b}",
    "\u{feff}",
    "\u{301}",
    "😀",
];

/// One of these values. It shrinks towards the first.
///
/// # Panics
///
/// If there are none.
pub fn one_of(values: impl IntoIterator<Item = impl Into<Value<'static>>>) -> BoxedStrategy<Value<'static>> {
    select(values.into_iter().map(Into::into).collect::<Vec<_>>()).boxed()
}

/// The strategy's values, with a blank one time in five.
pub fn or_blank(values: impl Strategy<Value: Into<Value<'static>>> + 'static) -> BoxedStrategy<Value<'static>> {
    prop_oneof![1 => Just(Value::Blank), 4 => values.prop_map(Into::into)].boxed()
}

/// The strategy's values as text, at times with spaces, tabs or no-break spaces around them.
pub fn padded(values: impl Strategy<Value: Into<Value<'static>>> + 'static) -> BoxedStrategy<String> {
    let space = || select(&["", "", "", "", " ", "  ", "\t", "\u{a0}"][..]);
    (space(), values, space()).prop_map(|(before, value, after)| format!("{before}{}{after}", value.into())).boxed()
}

/// A given or family name, with the accents, apostrophes, hyphens and scripts that names have.
pub fn name() -> BoxedStrategy<String> {
    select(NAMES).prop_map(str::to_owned).boxed()
}

/// Any text, and often the kind that causes trouble: empty, long, with line breaks, or like a number or a formula.
pub fn messy_text() -> BoxedStrategy<String> {
    let letters = vec(proptest::char::range('a', 'z'), 1..6).prop_map(String::from_iter);
    let piece = prop_oneof![
        4 => letters,
        2 => name(),
        4 => select(TRAPS).prop_map(str::to_owned),
        1 => any::<char>().prop_map(String::from),
    ];
    let times = prop_oneof![30 => Just(1), 1 => 2..100_usize];
    (vec(piece, 0..4), times).prop_map(|(pieces, times)| pieces.concat().repeat(times)).boxed()
}

/// A number of up to 12 digits, at most 4 of them after the point. Most are small.
pub fn number() -> BoxedStrategy<Decimal> {
    let units = prop_oneof![-20..=100_i64, -999_999..=999_999_i64, -999_999_999_999..=999_999_999_999_i64];
    (units, 0..=4_u32).prop_map(|(units, scale)| Decimal::new(units, scale)).boxed()
}

/// A date from 1900 to 2099. Leap days and the ends of years are common.
pub fn date() -> BoxedStrategy<Date> {
    let day = prop_oneof![6 => (1..=12_u32, 1..=31_u32), 1 => select(&[(1, 1), (2, 29), (12, 31)][..])];
    // A day that the month lacks becomes its last.
    let nearest =
        |(years, (month, day)): (i32, (u32, u32))| (1..=day).rev().find_map(|day| Date::new(2000 + years, month, day));
    (-100..100, day).prop_filter_map("no such date", nearest).boxed()
}

fn time() -> impl Strategy<Value = Time> {
    (0..86_400_u64).prop_filter_map("no such time", |seconds| Time::from_nanos(seconds * 1_000_000_000))
}

/// A value of this type. Only text can be blank.
pub fn value(kind: Kind) -> BoxedStrategy<Value<'static>> {
    let moment = || (date(), time()).prop_map(|(date, time)| date.at(time));
    match kind {
        Kind::Text => messy_text().prop_map_into().boxed(),
        Kind::Bool => any::<bool>().prop_map_into().boxed(),
        Kind::Number => number().prop_map_into().boxed(),
        Kind::Date => date().prop_map_into().boxed(),
        Kind::Time => time().prop_map_into().boxed(),
        Kind::DateTime => moment().prop_map_into().boxed(),
        Kind::Instant => moment().prop_map(|local| local.in_utc().into()).boxed(),
    }
}

/// A value of any type or a blank, as a spreadsheet's column may hold. About half are text.
pub fn any_value() -> BoxedStrategy<Value<'static>> {
    let typed = [Kind::Number, Kind::Bool, Kind::Date, Kind::Time, Kind::DateTime, Kind::Instant].map(value);
    or_blank(prop_oneof![3 => value(Kind::Text), 2 => proptest::strategy::Union::new(typed)])
}

/// A [`number`] as exports write it, such as `$1,250.5`, `(12.0)` or `125e-1`. Each reads under the default locale.
pub fn written_number() -> BoxedStrategy<String> {
    let write = |(number, style): (Decimal, u8)| {
        let (sign, digits) = (if number < Decimal::ZERO { "-" } else { "" }, number.abs().to_string());
        match style {
            0 => number.to_string(),
            1 => format!("{sign}${}", grouped(&digits)),
            2 if sign.is_empty() => grouped(&digits),
            2 => format!("({})", grouped(&digits)),
            _ => format!("{}e-{}", number.mantissa(), number.scale()),
        }
    };
    padded((number(), 0..4_u8).prop_map(write))
}

/// Always with a point, since `1,250` alone could be read in two ways.
fn grouped(digits: &str) -> String {
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, "00"));
    let mut grouped = whole.to_owned();
    (1..whole.len()).rev().skip(2).step_by(3).for_each(|at| grouped.insert(at, ','));
    format!("{grouped}.{fraction}")
}

/// A [`date`] in one of the spellings that need no `date_order`, such as `2024/01/31` or `Jan 31, 2024`.
pub fn written_date() -> BoxedStrategy<String> {
    let formats = ["%Y-%m-%d", "%Y/%m/%d", "%-d %b %Y", "%b %-d, %Y", "%d-%b-%Y", "%B %-d, %Y", "%Y%m%d"];
    let formats: Vec<_> = formats.into_iter().filter_map(DateFormat::new).collect();
    padded(
        (date(), select(formats)).prop_map(|(date, format)| {
            std::fmt::from_fn(|f| format.write(date.at(Time::MIDNIGHT), None, f)).to_string()
        }),
    )
}

/// `Y`, `no`, `TRUE`, `0` and the like.
pub fn written_bool() -> BoxedStrategy<String> {
    padded(one_of(["Y", "N", "yes", "no", "Yes", "No", "TRUE", "FALSE", "true", "false", "T", "F", "1", "0"]))
}
