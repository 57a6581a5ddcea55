//! Functions of regular expressions.

use regex::Regex;
use rowsync_core::{Kind, Problem};

use super::{Function, Param, Takes};
use crate::eval::{Call, Outcome, Setting};

const TEXT: Param = Param::text("text");
const PATTERN: Param = Param::taking("pattern", Takes::Pattern);

/// One search is linear, but the search for each match may read the whole rest of the text. This bounds their sum.
const MOST_SEARCHED: usize = 1 << 29;

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::value("regex_match", &[TEXT, PATTERN], Kind::Bool, |call| {
            Ok(pattern(call)?.0.is_match(call.text(0)?).into())
        })
        .about("Whether the pattern occurs in the text. Case matters, unless the pattern starts with `(?i)`.")
        .example(r"regex_match('60614', '^\d{5}$')", "true"),
        Function::text("regex_extract", &[TEXT, PATTERN, Param::number("group").optional()], extract)
            .about("A group of the first match: the first group, or the whole match if there is none or `group` is 0.")
            .example(r"regex_extract('Grade 07 (B)', '\d+')", "07")
            .example(r"regex_extract('ada@example.org', '@(.+)')", "example.org"),
        Function::text("regex_replace", &[TEXT, PATTERN, Param::taking("new", Takes::Replacement)], replace)
            .about("With every match replaced by `new`, in which `$1` to `$9` are groups and `$$` is a dollar sign.")
            .example(r"regex_replace('Lovelace, Ada', '(.+), (.+)', '$2 $1')", "Ada Lovelace"),
    ]
}

fn pattern(call: Call<'_>) -> Outcome<(&Regex, usize)> {
    match call.setting(1) {
        Some(Setting::Pattern(pattern, number)) => Ok((pattern, *number)),
        _ => Err(Problem::new("BAD_ARGUMENT", "the pattern is missing")),
    }
}

fn extract(call: Call<'_>) -> Outcome<&str> {
    let (text, (pattern, number)) = (call.text(0)?, pattern(call)?);
    let groups = pattern.captures_len() as i64 - 1;
    let found = match call.whole(2, 0..=groups)?.unwrap_or(groups.min(1)) {
        0 => pattern.find(text).map(|found| (found.start(), found.end())),
        group => {
            let mut groups = call.frame.scratch.groups(pattern, number);
            pattern.captures_read(&mut groups, text).and_then(|_| groups.get(group as usize))
        }
    };
    Ok(found.map_or("", |(start, end)| &text[start..end]))
}

fn replace(call: Call<'_>) -> Outcome<&str> {
    let (text, (pattern, number), new) = (call.text(0)?, pattern(call)?, call.text(2)?);
    let mut groups = new.contains('$').then(|| call.frame.scratch.groups(pattern, number));
    call.build(text.len(), |out| {
        let (mut copied, mut searched) = (0, 0);
        for found in pattern.find_iter(text) {
            searched += text.len() - copied + new.len();
            if searched > MOST_SEARCHED {
                let why = "the text has too many matches for its length";
                return Err(call.node.origin.blame(&Problem::new("VALUE_TOO_LONG", why)));
            }
            out.push(&text[copied..found.start()])?;
            copied = found.end();
            let Some(groups) = &mut groups else {
                out.push(new)?;
                continue;
            };
            pattern.captures_read_at(groups, text, found.start());
            for (literal, group) in pieces(new) {
                out.push(literal)?;
                out.push(group.and_then(|group| groups.get(group)).map_or("", |(start, end)| &text[start..end]))?;
            }
        }
        out.push(&text[copied..])
    })
}

/// A replacement as runs of text, each with the group that follows it.
pub(crate) fn pieces(mut rest: &str) -> impl Iterator<Item = (&str, Option<usize>)> {
    std::iter::from_fn(move || {
        let dollar = rest.find('$').unwrap_or(rest.len());
        let (literal, group, length) = match rest.as_bytes()[dollar..] {
            [] => (dollar, None, dollar),
            [_, digit @ b'0'..=b'9', ..] => (dollar, Some(digit), dollar + 2),
            [_, b'{', digit @ b'0'..=b'9', b'}', ..] => (dollar, Some(digit), dollar + 4),
            [_, b'$', ..] => (dollar + 1, None, dollar + 2),
            _ => (dollar + 1, None, dollar + 1),
        };
        let piece = (&rest[..literal], group.map(|digit| usize::from(digit - b'0')));
        rest = &rest[length..];
        (length > 0).then_some(piece)
    })
}
