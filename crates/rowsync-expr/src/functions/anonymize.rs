//! Functions that hide who a row is about.

use hmac::Mac;
use rowsync_core::{Kind, Problem, Value};
use unicode_normalization::UnicodeNormalization;

use super::{Function, Needs, Param, dates, numbers, text};
use crate::eval::{Call, Outcome, too_large};

/// Starts what `shift_date` hashes. No UTF-8 text does, so a published pseudonym never gives a shift away.
const SHIFT_DOMAIN: &[u8] = b"\xffshift_date";

pub(super) fn functions() -> Vec<Function> {
    let shifting = [Param::date("date"), Param::text("subject"), Param::number("max_days").optional()];
    vec![
        Function::text("pseudonym", &[Param::text("value"), Param::number("length").optional()], pseudonym)
            .needs(Needs::Secret)
            .about("The first `length` hex digits (8 to 64; 32 if left out) of the trimmed value's HMAC-SHA-256.")
            .example("pseudonym('S-1001', 16)", "c58b225b5d4d5844"),
        Function::text("mask", &[Param::text("text"), Param::number("keep").optional()], mask)
            .about("A `*` for each character but the last `keep`. A text no longer than `keep` is hidden whole.")
            .example("mask('555-0100', 4)", "****0100")
            .example("mask('0100', 4)", "****"),
        Function::text("mask_email", &[Param::text("address")], mask_email)
            .about("The first letter and the domain. Anything but a single plain address is hidden whole.")
            .example("mask_email('ada@example.org')", "a***@example.org")
            .example("mask_email('Ada Lovelace')", "***"),
        Function::text("initials", &[Param::text("name")], initials)
            .about("The first letter of each word, in upper case.")
            .example("initials('mary-jane O''Neil')", "MJO"),
        Function::value("shift_date", &shifting, Kind::Date, shift_date)
            .needs(Needs::Secret)
            .about("Moved by 1 to `max_days` days (180 if left out), either way. One subject's dates all move alike.")
            .example("shift_date('2010-06-15', 'S-1001')", "2010-10-09"),
        Function::value("bucket", &[Param::number("number"), Param::number("size")], Kind::Number, bucket)
            .about("The start of the band of that size in which the number lies.")
            .example("bucket(37, 10)", "30"),
    ]
}

/// An argument that is to be hidden. A reject can reach the target's log, so its problem does not quote the value.
fn hidden<'a, T>(call: Call<'a>, index: usize, read: impl FnOnce(Call<'a>, usize) -> Outcome<T>) -> Outcome<T> {
    read(call, index).map_err(|problem| {
        let why = match problem.code() {
            "AMBIGUOUS_DATE" => "is a date that needs the source's `date_order`, or date() with a format",
            "AMBIGUOUS_NUMBER" => "is a number that needs the source's `decimal`",
            "NOT_A_DATE" => "is not a date",
            "NOT_A_NUMBER" => "is not a number",
            _ => "cannot be computed",
        };
        let message = format!("the value {why}. It is not shown, because it is being anonymized");
        call.node.args[index].origin.blame(&Problem::new(problem.code().to_owned(), message))
    })
}

/// The keyed hash of an argument, trimmed and in NFC as a key is, unless it is blank.
fn keyed(call: Call<'_>, domain: &[u8], index: usize) -> Outcome<Option<[u8; 32]>> {
    let mut mac = call.frame.run.key.clone().ok_or_else(|| Problem::new("NO_SECRET", "the job has no `secret`"))?;
    let text = call.frame.spell(hidden(call, index, Call::arg)?.value)?.trim();
    mac.update(domain);
    if text.is_ascii() {
        mac.update(text.as_bytes());
    } else {
        text.nfc().for_each(|c| mac.update(c.encode_utf8(&mut [0; 4]).as_bytes()));
    }
    Ok((!text.is_empty()).then(|| mac.finalize().into_bytes().into()))
}

fn pseudonym(call: Call<'_>) -> Outcome<&str> {
    let length = call.whole(1, 8..=64)?.unwrap_or(32) as usize;
    let Some(hash) = keyed(call, b"", 0)? else { return Ok("") };
    let digits = hash.into_iter().flat_map(|byte| [byte >> 4, byte & 15]);
    call.build(length, |out| out.extend(digits.filter_map(|digit| char::from_digit(digit.into(), 16)).take(length)))
}

fn shift_date(call: Call<'_>) -> Outcome<Value<'_>> {
    let most = call.whole(2, 1..=36_500)?.unwrap_or(180);
    let Some(date) = hidden(call, 0, Call::date)? else { return Ok(Value::Blank) };
    let [sign, a, b, c, d, e, f, g, ..] = keyed(call, SHIFT_DOMAIN, 1)?.ok_or_else(|| {
        call.node.args[1].origin.blame(&Problem::new("BAD_ARGUMENT", "the subject of shift_date is blank"))
    })?;
    let days = i64::from_be_bytes([0, a, b, c, d, e, f, g]) % most + 1;
    date.add_days(if sign < 128 { days } else { -days }).map(Value::from).ok_or_else(|| dates::out_of_range(call))
}

fn mask(call: Call<'_>) -> Outcome<&str> {
    let (text, keep) = (hidden(call, 0, Call::text)?.trim(), call.size(1)?.unwrap_or(0));
    let length = text.chars().count();
    let keep = if keep < length { keep } else { 0 };
    call.build(text.len(), |out| {
        out.extend(std::iter::repeat_n('*', length - keep))?;
        out.push(text::last(text, keep))
    })
}

fn mask_email(call: Call<'_>) -> Outcome<&str> {
    let text = hidden(call, 0, Call::text)?.trim();
    let is_domain =
        |domain: &str| domain.contains('.') && domain.chars().all(|c| c.is_alphanumeric() || "-.".contains(c));
    match text.split_once('@').filter(|(_, domain)| is_domain(domain)) {
        Some((user, domain)) => call.build(text.len() + 4, |out| {
            out.extend(user.chars().next().filter(|first| first.len_utf8() < user.len()))?;
            out.push("***@")?;
            out.push(domain)
        }),
        None => Ok(if text.is_empty() { "" } else { "***" }),
    }
}

fn initials(call: Call<'_>) -> Outcome<&str> {
    let words = hidden(call, 0, Call::text)?.split(|c: char| c.is_whitespace() || matches!(c, '-' | '.' | ','));
    let firsts = words.filter_map(|word| word.nfc().find(|c| c.is_alphabetic()));
    call.build(8, |out| out.extend(firsts.flat_map(char::to_uppercase)))
}

fn bucket(call: Call<'_>) -> Outcome<Value<'_>> {
    let start = numbers::divided(call, hidden(call, 0, Call::number)?)?
        .map(|(number, rest)| number.checked_sub(rest).ok_or_else(|| too_large(call)));
    start.transpose().map(Value::from)
}
