//! A1 notation.

use super::area::{Area, Rect, Span};
use super::book::Book;
use crate::google::error::{Error, Result, refuse};

/// A row or column index, and whether a `$` fixes it.
pub type Line = Option<(usize, bool)>;

pub fn letters(column: usize) -> String {
    let last = char::from(b'A' + (column % 26) as u8);
    if column < 26 { last.into() } else { format!("{}{last}", letters(column / 26 - 1)) }
}

pub fn cell_name(row: usize, column: usize) -> String {
    format!("{}{}", letters(column), row + 1)
}

/// The `[row, column]` of `B2`, `$B$2`, `B` or `2`.
pub fn corner(text: &str) -> Option<[Line; 2]> {
    let (column, row) = match text.rfind(|c: char| c.is_ascii_alphabetic()) {
        Some(last) => text.split_at(last + 1),
        None => ("", text),
    };
    let line = |text: &str, index: fn(&str) -> Option<usize>| match text.strip_prefix('$') {
        _ if text.is_empty() => Some(None),
        Some(rest) => Some(Some((index(rest)?, true))),
        None => Some(Some((index(text)?, false))),
    };
    Some([line(row, row_index)?, line(column, column_index)?]).filter(|_| !text.is_empty())
}

fn row_index(digits: &str) -> Option<usize> {
    let number: u32 = digits.parse().ok().filter(|_| !digits.starts_with('+'))?;
    (number as usize).checked_sub(1)
}

pub fn column_index(letters: &str) -> Option<usize> {
    let valid = (1..=3).contains(&letters.len()) && letters.bytes().all(|b| b.is_ascii_alphabetic());
    valid.then(|| letters.bytes().fold(0, |sum, b| sum * 26 + usize::from(b.to_ascii_uppercase() - b'A') + 1) - 1)
}

fn r1c1(text: &str) -> Option<[Line; 2]> {
    let (row, column) = text.strip_prefix(['R', 'r'])?.split_once(['C', 'c'])?;
    Some([Some((row_index(row)?, false)), Some((row_index(column)?, false))])
}

/// The lines between two corners, in either order.
pub fn between(a: Option<usize>, b: Option<usize>) -> Span {
    match (a, b) {
        (Some(a), Some(b)) => (a.min(b)..a.max(b) + 1).into(),
        _ => Span { start: a.or(b), end: None },
    }
}

/// Whether two corners make a range: `A:2` does not.
pub fn is_range(from: [Line; 2], to: [Line; 2]) -> bool {
    (0..2).any(|axis| from[axis].is_some() && to[axis].is_some())
}

/// A range without a tab's name.
pub fn cells(sheet: u32, text: &str) -> Option<Area> {
    let read = |text| r1c1(text).or_else(|| corner(text));
    let (from, to) = match text.split_once(':') {
        Some((from, to)) => (read(from)?, read(to)?),
        None => read(text).filter(|cell| !cell.contains(&None)).map(|cell| (cell, cell))?,
    };
    let span = |axis: usize| between(from[axis].map(|line| line.0), to[axis].map(|line| line.0));
    is_range(from, to).then(|| Area::new(sheet, span(0), span(1)))
}

/// Splits off a leading text in quotes, inside which a quote is doubled.
pub fn unquote(text: &str, quote: char) -> Option<(String, &str)> {
    let mut rest = text.strip_prefix(quote)?;
    let mut inside = String::new();
    loop {
        let (part, tail) = rest.split_once(quote)?;
        inside.push_str(part);
        let Some(tail) = tail.strip_prefix(quote) else {
            return Some((inside, tail));
        };
        inside.push(quote);
        rest = tail;
    }
}

/// A title as replies give it: in quotes only where it needs them.
pub fn quote(title: &str) -> String {
    let plain = title.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_' || b == b'.');
    if plain && !title.starts_with(|c: char| c.is_ascii_digit()) && cells(0, title).is_none() {
        title.into()
    } else {
        format!("'{}'", title.replace('\'', "''"))
    }
}

impl Book {
    pub fn resolve(&self, text: &str) -> Result<Area> {
        self.find_range(text).ok_or_else(|| Error::invalid(format!("Unable to parse range: {text}")))
    }

    fn find_range(&self, text: &str) -> Option<Area> {
        let whole = |title: &str| Some(Area::whole(self.titled(title)?.id));
        let inside = |title: &str, rest: &str| {
            let sheet = self.titled(title)?.id;
            cells(sheet, rest).or_else(|| self.named(rest).filter(|area| area.sheet == sheet))
        };
        match (unquote(text, '\''), text.rsplit_once('!')) {
            (Some((title, "")), _) => whole(&title),
            (Some((title, rest)), _) => inside(&title, rest.strip_prefix('!')?),
            (None, Some((title, rest))) => inside(title, rest),
            (None, None) => {
                let first = self.sheets.iter().find(|sheet| !sheet.hidden)?;
                self.named(text).or_else(|| cells(first.id, text)).or_else(|| whole(text))
            }
        }
    }

    pub fn a1(&self, area: Area) -> Result<String> {
        let title = quote(&self.sheet(area.sheet)?.title);
        let corner = |row: Option<usize>, column: Option<usize>| {
            column.map(letters).unwrap_or_default() + &row.map(|row| (row + 1).to_string()).unwrap_or_default()
        };
        let last = |span: Span| span.end.map(|end| end.saturating_sub(1));
        let from = corner(area.rows.start, area.columns.start);
        let to = corner(last(area.rows), last(area.columns));
        Ok(if area.is_cell() { format!("{title}!{from}") } else { format!("{title}!{from}:{to}") })
    }

    /// Cuts an area to its grid. One that starts outside the grid is refused.
    pub fn clip(&self, area: Area) -> Result<Rect> {
        let sheet = self.sheet(area.sheet)?;
        let (rows, columns) = (sheet.rows.len(), sheet.columns.len());
        if area.rows.first() >= rows || area.columns.first() >= columns {
            refuse!("Range ({}) exceeds grid limits. Max rows: {rows}, max columns: {columns}", self.a1(area)?);
        }
        Ok(Rect { sheet: area.sheet, rows: area.rows.clip(rows), columns: area.columns.clip(columns) })
    }
}
