//! Telling the header from the title lines above it.

use std::collections::HashSet;

use rowsync_core::{Error, Result, fold_name};

use super::footer::is_number;
use super::is_empty;
use crate::{FileOptions, Header};

/// How many rows are looked at, not counting empty ones.
pub(crate) const SAMPLE_ROWS: usize = 40;
/// A longer cell is prose, and not worth a closer look.
const LONGEST_NAME: usize = 4096;

/// One of a table's first rows that is not empty.
pub(crate) struct Sample {
    pub line: u64,
    /// Whether an empty row comes just before it.
    pub after_gap: bool,
    pub cells: Vec<String>,
}

/// Which sample row starts the table.
pub(crate) struct Head {
    /// Its position among the samples.
    pub index: usize,
    pub names: Vec<String>,
    /// How many of the wanted columns it names.
    pub hits: usize,
    /// Whether it holds only text that could be names.
    pub wordy: bool,
}

/// Finds the header, or with [`Header::None`] the first record. `rows` start at the header's row if that is set.
pub(crate) fn find(rows: &[Sample], wanted: &[String], options: &FileOptions) -> Result<Head> {
    let wanted: HashSet<String> = wanted.iter().map(|name| fold_name(name)).collect();
    let shapes: Vec<Shape> = rows.iter().map(|row| Shape::of(row, &wanted)).collect();
    let index = match (options.header, rows.first()) {
        (Header::Row(line), first) if first.is_none_or(|row| row.line != line) => {
            return Err(Error::fix_job("NO_HEADER", format!("there is no header on line {line}. Check `header_row`")));
        }
        (_, None) => return Err(empty_file()),
        (Header::Find, _) => (1..shapes.len()).rev().find(|&at| follows_titles(&shapes, at)).unwrap_or(0),
        (Header::Row(_) | Header::None, _) => 0,
    };
    let (row, shape) = (&rows[index], &shapes[index]);
    let names: Vec<String> = match options.header {
        Header::None => (1..=row.cells.len()).map(|number| format!("Column {number}")).collect(),
        _ => row.cells[..shape.extent].iter().map(|name| name.trim().to_owned()).collect(),
    };
    if names.len() > options.limits.columns {
        return Err(options.limits.too_many_columns(row.line));
    }
    Ok(Head { index, names, hits: shape.hits, wordy: shape.wordy })
}

pub(crate) fn empty_file() -> Error {
    Error::fix_data("EMPTY_FILE", "it is empty, without even a header. Export it again")
}

/// What a row's look says about its role.
struct Shape {
    cells: usize,
    filled: usize,
    /// The position of the last filled cell, from 1.
    extent: usize,
    hits: usize,
    /// No cell is a number, a date or an address.
    wordy: bool,
    /// The first filled cell is a number, a date or an address.
    starts_with_value: bool,
    /// It starts as `# Exported` or `Printed:` do.
    remark: bool,
    /// Its first filled cell has several words.
    phrase: bool,
    after_gap: bool,
}

impl Shape {
    fn of(row: &Sample, wanted: &HashSet<String>) -> Self {
        let filled = || row.cells.iter().map(|cell| cell.trim()).filter(|cell| !cell.is_empty());
        let short = || filled().filter(|cell| cell.len() <= LONGEST_NAME);
        let first = filled().next().unwrap_or_default();
        let hits: HashSet<String> = short().map(fold_name).filter(|name| wanted.contains(name)).collect();
        Self {
            cells: row.cells.len(),
            filled: filled().count(),
            extent: row.cells.iter().rposition(|cell| !is_empty(cell)).map_or(0, |at| at + 1),
            hits: hits.len(),
            wordy: short().all(|cell| !is_value(cell) || hits.contains(&fold_name(cell))),
            starts_with_value: first.len() <= LONGEST_NAME && is_value(first),
            remark: (first.len() > 1 && first.starts_with('#')) || first.ends_with(':') || first.contains(": "),
            phrase: first.contains(' '),
            after_gap: row.after_gap,
        }
    }
}

fn is_value(cell: &str) -> bool {
    let digits = cell.bytes().filter(u8::is_ascii_digit).count();
    digits * 2 > cell.len() || (digits > 0 && is_number(cell)) || (cell.contains('@') && cell.contains('.'))
}

/// Whether every row above the one at `at` is a title. In doubt it is not: a title that is taken for the header ends
/// in a missing column or rejected rows, while a record that is taken for it would be lost in silence.
fn follows_titles(shapes: &[Shape], at: usize) -> bool {
    let (header, body) = (&shapes[at], &shapes[at + 1..]);
    let mostly = |test: &dyn Fn(&Shape) -> bool| body.iter().filter(|row| test(row)).count() * 2 >= body.len();
    let spans_body = mostly(&|row| row.cells >= header.extent);
    let words_over_values = header.wordy && !body.is_empty() && body.iter().all(|row| !row.wordy);

    shapes[..at].iter().all(|above| {
        let narrower = above.extent < header.extent || (above.filled == 1 && header.filled > 2);
        if above.hits != header.hits {
            let set_apart = narrower || above.remark || !above.wordy || header.after_gap;
            let named = if above.hits == 0 { set_apart || header.hits > 1 } else { narrower };
            return header.hits > above.hits && named && (header.wordy || (narrower && !header.starts_with_value));
        }
        if !narrower {
            let alone = above.filled == 1 && header.filled == 1;
            return above.remark && above.hits == 0 && header.wordy && (alone || words_over_values || header.after_gap);
        }
        if !spans_body || header.starts_with_value {
            return false;
        }
        if above.filled == 1 {
            // In a list of names, "Smith, John" is no header.
            let plain_title = above.remark || above.phrase || header.after_gap;
            return header.filled > 2 || header.hits > 0 || words_over_values || (header.wordy && plain_title);
        }
        let body_is_wider = body.iter().any(|row| row.extent > above.extent);
        let slight = above.filled == 2 && header.filled >= 4;
        let unlike_header = !above.wordy || header.after_gap || slight || words_over_values;
        header.wordy && (above.remark || (body_is_wider && unlike_header))
    })
}
