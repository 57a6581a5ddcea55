//! Following a header that rows were inserted or deleted above.

use std::collections::HashSet;

use rowsync_core::{Error, Result};

use super::edits::Edits;
use super::moves::print;
use super::requests::Requests;
use super::table::Table;
use crate::sheets::cell::Row;

/// What has become of the header.
#[derive(Clone, Copy)]
pub(super) enum Header {
    /// It is in this row, or belongs there. The batch may have overwritten it.
    At(usize),
    /// The batch deleted it, from below this row.
    DeletedBelow(usize),
}

/// Finds the header by its names, or by how much the grid has grown if `applied` has wiped those out.
pub(super) fn find(before: &Table, applied: &Edits, now: &Table) -> Header {
    let (names, expected) = (names_after(before, applied), applied.after_deletes(before.header));
    let is_header = |row: &Row| 2 * named(row, &names) > names.len();
    if is_header(&now.row(expected)) {
        return Header::At(expected);
    }
    let grown = (now.tab.size.rows + applied.deletes.len()).cast_signed()
        - (before.tab.size.rows + applied.adds.len()).cast_signed();
    let is_repeated = before.records().any(|(_, row)| is_header(row));
    if let Some(row) = now.rows.iter().position(is_header).filter(|_| !is_repeated) {
        let is_sorted = if row < expected { grown >= 0 } else { is_record(&now.row(expected), before, applied) };
        return Header::At(if is_sorted { expected } else { row });
    }
    let Some(hit) = before.header.checked_add_signed(grown).filter(|_| named(&now.row(expected), &names) == 0) else {
        return Header::At(expected);
    };
    let row = applied.after_deletes(hit);
    match row.checked_sub(1) {
        Some(above) if applied.is_deleted(hit) => Header::DeletedBelow(above),
        _ if applied.sets.iter().any(|set| set.row == hit) || is_header(&now.row(row)) => Header::At(row),
        _ => Header::At(expected),
    }
}

/// Whether it is one of the table's rows, as it was before the batch or after it.
pub(super) fn is_record(row: &Row, before: &Table, applied: &Edits) -> bool {
    let (intended, wanted) = (applied.intended(before), print(row));
    let mut records = before.rows.iter().skip(before.header + 1).chain(intended.iter().skip(before.header + 1));
    row.is_real() && records.any(|record| print(record) == wanted)
}

/// The requests that put the header of `before` back below this row.
pub(super) fn put_back(before: &Table, above: usize) -> Requests {
    Requests::insert_row(before.tab.sheet_id, above + 1, &before.row(before.header))
}

/// The batch's new rows that went in above the header.
pub(super) fn added_above(before: &Table, applied: &Edits, now: &Table) -> Vec<usize> {
    let above = applied.after_deletes(before.end())..now.header;
    if above.is_empty() {
        return Vec::new();
    }
    let added: HashSet<_> = applied.adds.iter().map(print).collect();
    above.filter(|row| now.row(*row).is_real() && added.contains(&print(&now.row(*row)))).collect()
}

/// The header's names, without blanks.
pub(super) fn names(table: &Table) -> HashSet<String> {
    table.names().into_iter().filter(|name| !name.is_empty()).collect()
}

/// The same after a batch, which may be one that restores them.
pub(super) fn names_after(before: &Table, applied: &Edits) -> HashSet<String> {
    let mut header = before.row(before.header);
    for set in applied.sets.iter().filter(|set| set.row == before.header) {
        header.get_mut(set.column).entered = set.content.clone();
    }
    names(&Table::new(before.tab.clone(), 0, vec![header]))
}

/// Fails unless the table's header still has one of these names.
pub(super) fn check(table: &Table, names: &HashSet<String>) -> Result<()> {
    if named(&table.row(table.header), names) > 0 {
        return Ok(());
    }
    let (row, title) = (table.header + 1, &table.tab.title);
    let message = format!(
        "the header left row {row} of tab {title:?} while the tab was being written. Check the tab, put the header \
         back, and run again"
    );
    Err(Error::fix_job("NO_HEADER", message))
}

/// How many of the names the row shows.
fn named(row: &Row, names: &HashSet<String>) -> usize {
    let shown = row.cells().iter().map(|cell| cell.value().to_string());
    shown.filter(|text| names.contains(text)).collect::<HashSet<_>>().len()
}
