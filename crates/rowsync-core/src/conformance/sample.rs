//! The rows that the suites use.

use std::ops::Range;

use super::verdict::Checked;
use crate::Value;

/// A key and two other cells.
pub(super) type Row = [Value<'static>; 3];

/// Text that a service could take for a number, a date, a formula, a null or its own syntax.
const AWKWARD: [&str; 20] = [
    "007",
    "7",
    "1E5",
    "1.50",
    "12345678901234567890",
    "TRUE",
    "2026-01-31",
    "=1+1",
    "+44 20",
    "-2",
    "@{first.id}",
    "#N/A",
    "NULL",
    "'quoted",
    "O'Brien",
    "a,b;\"c\"",
    "back\\slash",
    "50%_off & <b>",
    "a/b?c#d.json",
    "Zoë 日本 🙂",
];

pub(super) fn row(cells: [&str; 3]) -> Row {
    cells.map(|text| tidy(text.to_owned().into()))
}

/// Empty text is blank.
pub(super) fn tidy(value: Value<'_>) -> Value<'static> {
    if value == Value::Text("".into()) { Value::Blank } else { value.into_owned() }
}

/// Rows whose keys ascend, and whose other cells differ from one `edition` to the next.
pub(super) fn plain(numbers: Range<usize>, edition: &str) -> Vec<Row> {
    numbers
        .map(|n| row([&format!("k{n:05}"), &format!("{edition} name {n}"), &format!("{edition} note {n}")]))
        .collect()
}

/// Awkward text in the cells beside a plain key. `shift` moves it to other rows.
pub(super) fn awkward(shift: usize) -> Vec<Row> {
    let texts = [&AWKWARD[..], &["two\nlines"]].concat();
    let text = |at: usize| texts[(at + shift) % texts.len()];
    (0..texts.len()).map(|n| row([&format!("k{n:05}"), text(n), text(n + 1)])).collect()
}

pub(super) fn awkward_keys(edition: &str) -> Vec<Row> {
    AWKWARD.iter().map(|key| row([key, edition, edition])).collect()
}

/// A blank in each place but the key's. `shift` moves them to other rows.
pub(super) fn gappy(shift: usize) -> Vec<Row> {
    let cells = |n: usize| [["a", "b"], ["", "b"], ["a", ""], ["", ""]][(n + shift) % 4];
    (0..4).map(|n| row([&format!("k{n:05}"), cells(n)[0], cells(n)[1]])).collect()
}

pub(super) fn same(found: &[Row], expected: &[Row]) -> Checked {
    let (rows, due) = (found.len(), expected.len());
    for (found, expected) in found.iter().zip(expected) {
        ensure!(found == expected, "found {found:?} in place of {expected:?} ({rows} rows, of {due} expected)");
    }
    ensure!(rows == due, "found {rows} rows in place of {due}");
    Ok(())
}

pub(super) fn same_in_any_order(found: &[Row], expected: &[Row]) -> Checked {
    let [found, expected] = [found, expected].map(|rows| {
        let mut rows = rows.to_vec();
        rows.sort_by_cached_key(|row| row[0].to_string());
        rows
    });
    same(&found, &expected)
}
