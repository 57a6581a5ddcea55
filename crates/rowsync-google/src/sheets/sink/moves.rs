//! Finding the rows and columns of one reading of a tab in a later one.

use std::collections::{BTreeSet, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};

use super::edits::Edits;
use super::table::Table;
use crate::sheets::cell::{Cell, Content, Row};

/// Where each earlier row and column is now, if it is still there.
pub(super) struct Moves {
    /// The rows of [`Edits::intended`].
    pub rows: Vec<Option<usize>>,
    pub columns: Vec<Option<usize>>,
}

impl Moves {
    /// Matches rows by what they hold, given that `applied` went to the positions of `before`, whatever was there.
    pub fn between(before: &Table, applied: &Edits, now: &Table) -> Self {
        let intended = applied.intended(before);
        let mut moves = Self { rows: vec![None; intended.len()], columns: columns(before, now) };
        let pairs = moves.columns.iter().enumerate().filter_map(|(was, is)| Some((was, (*is)?)));
        let (all, hit): (Vec<_>, _) = (pairs.collect(), moves.columns_hit(applied));
        let key: Vec<_> = all.iter().copied().filter(|(was, _)| before.key.contains(was)).collect();
        let spared: Vec<_> = all.iter().copied().filter(|(_, is)| !hit.contains(is)).collect();

        // Of equal rows, it is those that were to stay that are taken to be there.
        let real = (0..intended.len()).filter(|row| intended[*row].is_real() || before.is_record(&before.row(*row)));
        let (deleted, kept): (Vec<_>, Vec<_>) = real.partition(|row| applied.is_deleted(*row));
        let every = [&kept[..], &deleted].concat();
        let key_now: Vec<_> = key.iter().map(|(_, is)| *is).collect();
        let is_record = |row: &Row| row.is_real() || key_of(row, &key_now).is_some();
        let mut free: Vec<_> = (0..now.rows.len()).filter(|row| is_record(&now.rows[*row])).collect();
        if now.header != before.header {
            moves.rows[before.header] = Some(now.header);
            free.retain(|row| *row != now.header);
        }
        let mut pair = |rows: &[usize], columns: &[(usize, usize)], look: fn(&Row, &[usize]) -> Option<u64>| {
            let (was, is): (Vec<_>, Vec<_>) = columns.iter().copied().unzip();
            let mut alike: HashMap<_, Vec<_>> = HashMap::new();
            free.iter().rev().for_each(|row| alike.entry(look(&now.rows[*row], &is)).or_default().push(*row));
            for &row in rows {
                if moves.rows[row].is_none() {
                    moves.rows[row] = look(&intended[row], &was).and_then(|found| alike.get_mut(&Some(found))?.pop());
                }
            }
            free = alike.into_values().flatten().collect();
            free.sort_unstable();
        };
        // Contents leave formulas out, so rows whose keys are computed can look alike.
        pair(&every, &key, |row, key| key_of(row, key).filter(|_| key.iter().any(|at| row.get(*at).is_computed())));
        pair(&every, &all, |row, columns| Some(fingerprint(columns.iter().map(|at| row.get(*at).typed()))));
        pair(&every, &all, outline);
        pair(&every, &key, key_of);
        pair(&kept, &spared, outline);
        moves
    }

    /// For a table whose rows are known by their positions alone.
    pub fn by_position(before: &Table, applied: &Edits, now: &Table) -> Self {
        let header = applied.after_deletes(before.header);
        let place = |row| (applied.after_deletes(row) + now.header).checked_sub(header);
        let rows = (0..before.end()).map(|row| place(row).filter(|_| !applied.is_deleted(row)));
        Self { rows: rows.collect(), columns: columns(before, now) }
    }

    pub fn row(&self, was: usize) -> Option<usize> {
        *self.rows.get(was)?
    }

    pub fn column(&self, was: usize) -> Option<usize> {
        *self.columns.get(was)?
    }

    pub fn columns_moved(&self) -> bool {
        self.columns.iter().enumerate().any(|(was, is)| *is != Some(was))
    }

    /// The columns that the sets may have gone to: a column may have moved before the write, or after it.
    pub fn columns_hit(&self, applied: &Edits) -> BTreeSet<usize> {
        applied.sets.iter().flat_map(|set| [Some(set.column), self.column(set.column)]).flatten().collect()
    }

    /// An earlier row, with its cells in the columns where they belong now.
    pub fn rearranged(&self, row: &Row) -> Row {
        if !self.columns_moved() {
            return row.clone();
        }
        let mut moved = Row::default();
        for (cell, column) in row.cells().iter().zip(&self.columns) {
            column.iter().for_each(|column| *moved.get_mut(*column) = cell.clone());
        }
        moved
    }
}

/// Columns are found by their headers. One that is unnamed or renamed keeps its place beside its neighbour.
fn columns(before: &Table, now: &Table) -> Vec<Option<usize>> {
    let mut named: HashMap<_, Vec<_>> = HashMap::new();
    let names = now.names().into_iter().enumerate().rev().filter(|(_, name)| !name.is_empty());
    names.for_each(|(at, name)| named.entry(name).or_default().push(at));
    let mut columns: Vec<_> = before.names().iter().map(|name| named.get_mut(name)?.pop()).collect();
    columns.resize(columns.len().max(before.tab.size.columns), None);
    let mut taken: BTreeSet<_> = columns.iter().flatten().copied().collect();
    let mut next = 0;
    for column in &mut columns {
        *column = column.or_else(|| (next < now.tab.size.columns && taken.insert(next)).then_some(next));
        next = column.map_or(next, |at| at + 1);
    }
    columns
}

pub(super) fn digest(content: &Content) -> u64 {
    let mut hasher = DefaultHasher::new();
    content.digest(&mut hasher);
    hasher.finish()
}

/// A digest of a row's plain values. Sheets itself rewrites formulas, and blanks at the end make no difference.
fn fingerprint<'a>(contents: impl Iterator<Item = &'a Content>) -> u64 {
    let mut hasher = DefaultHasher::new();
    for (at, content) in contents.enumerate().filter(|(_, content)| !content.is_blank() && !content.is_formula()) {
        at.hash(&mut hasher);
        content.digest(&mut hasher);
    }
    hasher.finish()
}

/// For telling rows apart, never cells: a row that is yet to be written does not know which of its cells are checkboxes.
fn unless_false(cell: &Cell) -> &Content {
    if cell.entered == Content::Bool(false) { &Cell::EMPTY.entered } else { &cell.entered }
}

/// A digest by which a row is known again.
pub(super) fn print(row: &Row) -> u64 {
    fingerprint(row.cells().iter().map(unless_false))
}

fn outline(row: &Row, columns: &[usize]) -> Option<u64> {
    Some(fingerprint(columns.iter().map(|column| unless_false(row.get(*column)))))
}

fn key_of(row: &Row, columns: &[usize]) -> Option<u64> {
    let mut hasher = DefaultHasher::new();
    for column in columns {
        row.get(*column).content().ok().filter(|content| !content.is_blank())?.digest(&mut hasher);
    }
    (!columns.is_empty()).then(|| hasher.finish())
}
