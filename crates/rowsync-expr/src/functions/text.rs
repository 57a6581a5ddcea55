//! Functions of text.

use rowsync_core::{Kind, Value};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::{Function, Param, Takes, dates};
use crate::eval::{self, Call, Outcome, Setting, folded};

const TEXT: Param = Param::text("text");
const COUNT: Param = Param::number("count");
const PART: Param = Param::text("part");
const PADDING: [Param; 3] = [TEXT, Param::number("width"), Param::text("fill").optional()];

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::text("trim", &[TEXT], |call| Ok(call.text(0)?.trim()))
            .about("Removes the white space at both ends. Spaces inside stay as they are.")
            .example("trim('  Ada Lovelace ')", "Ada Lovelace"),
        Function::text("upper", &[TEXT], |call| {
            recase(call, str::make_ascii_uppercase, |text| text.chars().flat_map(char::to_uppercase))
        })
        .about("In upper case.")
        .example("upper('Zoë')", "ZOË"),
        Function::text("lower", &[TEXT], |call| recase(call, str::make_ascii_lowercase, lowered))
            .about("In lower case.")
            .example("lower('Ada@Example.ORG')", "ada@example.org"),
        Function::text("proper", &[TEXT], proper)
            .about("With a capital at the start of each word, and the rest in lower case.")
            .example("proper('mary-jane O''NEIL')", "Mary-Jane O'Neil")
            .example("proper('ST. MARY''S 3RD GRADE')", "St. Mary's 3rd Grade"),
        Function::value("len", &[TEXT], Kind::Number, |call| Ok((call.text(0)?.chars().count() as u64).into()))
            .about("The number of characters.")
            .example("len('Zoë')", "3"),
        Function::text("left", &[TEXT, COUNT], |call| Ok(cut(call.text(0)?, call.size(1)?.unwrap_or(0)).0))
            .about("The first `count` characters.")
            .example("left('60614-2301', 5)", "60614"),
        Function::text("right", &[TEXT, COUNT], |call| Ok(last(call.text(0)?, call.size(1)?.unwrap_or(0))))
            .about("The last `count` characters.")
            .example("right('60614-2301', 4)", "2301"),
        Function::text("mid", &[TEXT, Param::number("start"), COUNT.optional()], mid)
            .about("`count` characters from position `start`, or all the rest.")
            .example("mid('V-00420', 3, 2)", "00")
            .example("mid('V-00420', 3)", "00420"),
        Function::text("concat", &[TEXT.repeated()], eval::concat)
            .about("The texts one after another, as `&` joins them.")
            .example("concat('Room ', 12, blank)", "Room 12"),
        Function::text("join", &[Param::text("separator"), TEXT.repeated()], join)
            .about("The texts that are not blank, with `separator` between them.")
            .example("join(', ', 'Chicago', blank, 'IL')", "Chicago, IL"),
        Function::text("replace", &[TEXT, Param::text("old"), Param::text("new")], replace)
            .about("With every `old` replaced by `new`. Case matters.")
            .example("replace('555-0100', '-', ' ')", "555 0100"),
        Function::text("split", &[TEXT, Param::text("separator"), Param::number("position")], split)
            .about("The part at `position`, counted from the end if negative. Blank if there is none.")
            .example("split('Lovelace, Ada', ', ', 2)", "Ada")
            .example("split('a/b/c', '/', -1)", "c"),
        Function::text("pad_left", &PADDING, |call| pad(call, true))
            .about("Filled from the left to `width` characters, with `fill` or spaces. Never cut; blank stays blank.")
            .example("pad_left(420, 5, '0')", "00420"),
        Function::text("pad_right", &PADDING, |call| pad(call, false))
            .about("The same, filled on the right.")
            .example("pad_right('AB', 4, '.')", "AB.."),
        Function::value("contains", &[TEXT, PART], Kind::Bool, |call| search(call, |text, part| text.contains(part)))
            .about("Whether `part` occurs in the text, ignoring case.")
            .example("contains('Acme, Inc.', 'INC')", "true"),
        Function::value("starts_with", &[TEXT, PART], Kind::Bool, |call| search(call, |a, b| a.starts_with(b)))
            .about("Whether the text starts with `part`, ignoring case.")
            .example("starts_with('V-9', 'v-')", "true"),
        Function::value("ends_with", &[TEXT, PART], Kind::Bool, |call| search(call, |a, b| a.ends_with(b)))
            .about("Whether the text ends with `part`, ignoring case.")
            .example("ends_with('ada@example.org', '.com')", "false"),
        Function::text("digits", &[TEXT], digits)
            .about("Only the digits 0 to 9, as text.")
            .example("digits('(055) 555-0100')", "0555550100"),
        Function::text("strip_accents", &[TEXT], strip_accents)
            .about("Without the accents and strokes of Latin, Greek and Cyrillic letters.")
            .example("strip_accents('Nuñez Łukasz Søren')", "Nunez Lukasz Soren"),
        Function::text("text", &[Param::text("value"), Param::taking("format", Takes::WriteFormat).optional()], text)
            .about("The value as text, in a date format or a number format if one is given.")
            .example("text(12.50)", "12.5")
            .example("text(1234.5, '$#,##0.00')", "$1,234.50")
            .example("text('2026-03-09', '%-d %B %Y')", "9 March 2026"),
    ]
}

/// The first `count` characters, and the rest.
fn cut(text: &str, count: usize) -> (&str, &str) {
    text.split_at(text.char_indices().nth(count).map_or(text.len(), |(at, _)| at))
}

pub(super) fn last(text: &str, count: usize) -> &str {
    &text[text.char_indices().rev().take(count).last().map_or(text.len(), |(at, _)| at)..]
}

/// In lower case, where a Greek sigma has its own form at the end of a word.
fn lowered(text: &str) -> impl Iterator<Item = char> {
    text.char_indices().flat_map(|(at, c)| {
        let ends_word = c == 'Σ'
            && text[..at].ends_with(char::is_alphabetic)
            && !text[at + c.len_utf8()..].starts_with(char::is_alphabetic);
        (if ends_word { 'ς' } else { c }).to_lowercase()
    })
}

#[inline(always)]
fn recase<'a, I: Iterator<Item = char>>(
    call: Call<'a>,
    ascii: fn(&mut str),
    unicode: impl Fn(&'a str) -> I,
) -> Outcome<&'a str> {
    let text = call.text(0)?;
    call.build(text.len(), |out| {
        if !text.is_ascii() {
            return out.extend(unicode(text));
        }
        out.push(text)?;
        ascii(out.written());
        Ok(())
    })
}

fn proper(call: Call<'_>) -> Outcome<&str> {
    let text = call.text(0)?;
    call.build(text.len(), |out| {
        // Letters since the word began. An apostrophe starts a word after one letter (O'Neil), but not later (Mary's).
        let mut letters = 0_usize;
        lowered(text).try_for_each(|c| {
            let starts = letters == 0;
            letters = match c {
                '\'' | '’' if letters > 1 => letters,
                _ if is_combining_mark(c) => letters,
                _ if c.is_alphanumeric() => letters + 1,
                _ => 0,
            };
            if starts { out.extend(c.to_uppercase()) } else { out.extend([c]) }
        })
    })
}

fn mid(call: Call<'_>) -> Outcome<&str> {
    let (text, start, count) = (call.text(0)?, call.whole(1, 1..=i64::MAX)?, call.size(2)?);
    let rest = start.map_or("", |start| cut(text, usize::try_from(start - 1).unwrap_or(usize::MAX)).1);
    Ok(count.map_or(rest, |count| cut(rest, count).0))
}

fn join(call: Call<'_>) -> Outcome<&str> {
    let separator = call.text(0)?;
    call.build(64, |out| {
        (1..call.count()).try_for_each(|at| {
            let part = call.text(at)?;
            if !part.is_empty() && !out.written().is_empty() {
                out.push(separator)?;
            }
            out.push(part)
        })
    })
}

fn replace(call: Call<'_>) -> Outcome<&str> {
    let (text, old, new) = (call.text(0)?, call.text(1)?, call.text(2)?);
    if old.is_empty() || !text.contains(old) {
        return Ok(text);
    }
    call.build(text.len(), |out| {
        text.split(old).enumerate().try_for_each(|(at, part)| {
            out.push(if at == 0 { "" } else { new })?;
            out.push(part)
        })
    })
}

fn split(call: Call<'_>) -> Outcome<&str> {
    let (text, separator) = (call.text(0)?, call.text(1)?);
    let Some(position) = call.whole(2, i64::MIN..=i64::MAX)? else { return Ok("") };
    if position == 0 || separator.is_empty() {
        let why = "split needs a separator, and a position that counts from 1 or from -1";
        return Err(call.node.origin.blame(&rowsync_core::Problem::new("BAD_ARGUMENT", why)));
    }
    let skipped = usize::try_from(position.unsigned_abs() - 1).unwrap_or(usize::MAX);
    let part = if position > 0 { text.split(separator).nth(skipped) } else { text.rsplit(separator).nth(skipped) };
    Ok(part.unwrap_or(""))
}

fn pad(call: Call<'_>, on_left: bool) -> Outcome<&str> {
    let (text, width, fill) = (call.text(0)?, call.size(1)?.unwrap_or(0), call.text(2)?);
    let missing = width.saturating_sub(text.chars().count());
    if text.is_empty() || missing == 0 {
        return Ok(text);
    }
    let (before, after) = if on_left { ("", text) } else { (text, "") };
    call.build(text.len().saturating_add(missing), |out| {
        out.push(before)?;
        out.extend(if fill.is_empty() { " " } else { fill }.chars().cycle().take(missing))?;
        out.push(after)
    })
}

fn search(call: Call<'_>, test: fn(&str, &str) -> bool) -> Outcome<Value<'_>> {
    let (text, part) = (call.text(0)?, call.text(1)?);
    Ok(test(caseless(call, text)?, caseless(call, part)?).into())
}

fn caseless<'a>(call: Call<'a>, text: &'a str) -> Outcome<&'a str> {
    if text.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase()) {
        return Ok(text);
    }
    call.build(text.len(), |out| {
        if !text.is_ascii() {
            return out.extend(folded(text).nfc());
        }
        out.push(text)?;
        out.written().make_ascii_lowercase();
        Ok(())
    })
}

fn digits(call: Call<'_>) -> Outcome<&str> {
    let text = call.text(0)?;
    call.build(text.len(), |out| text.split(|c: char| !c.is_ascii_digit()).try_for_each(|run| out.push(run)))
}

fn strip_accents(call: Call<'_>) -> Outcome<&str> {
    /// Unicode does not take these apart.
    const STROKED: [(char, char); 9] =
        [('Ø', 'O'), ('ø', 'o'), ('Ł', 'L'), ('ł', 'l'), ('Đ', 'D'), ('đ', 'd'), ('Ħ', 'H'), ('ħ', 'h'), ('ı', 'i')];
    let text = call.text(0)?;
    if text.is_ascii() {
        return Ok(text);
    }
    // Marks outside this block are vowels and voicing in other scripts, and part of the spelling.
    let bare = text.nfd().filter(|c| !('\u{300}'..='\u{36f}').contains(c));
    let plain = bare.map(|c| STROKED.iter().find(|(stroked, _)| *stroked == c).map_or(c, |(_, plain)| *plain));
    call.build(text.len(), |out| out.extend(plain.nfc()))
}

fn text(call: Call<'_>) -> Outcome<&str> {
    match call.setting(1) {
        Some(Setting::DateFormat(format, _)) => dates::formatted(call, format),
        Some(Setting::NumberFormat(format)) => call.number(0)?.map_or(Ok(""), |number| format.write(number, call)),
        _ => call.text(0),
    }
}
