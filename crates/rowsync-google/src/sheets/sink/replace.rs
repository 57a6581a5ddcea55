//! What is particular to `replace`, whose rows are known by their positions.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::edits::Edits;
use super::moves::{Moves, digest, fingerprint};
use super::repair::{alike, restore};
use super::table::Table;
use crate::sheets::HALF_REPLACED;
use crate::sheets::cell::Row;

/// The edits that make the table what the batch meant it to be. What people have added since it was read stays, for the
/// next run's guards to judge.
pub(super) fn repair(before: &Table, edits: &Edits, now: &Table, moves: &Moves) -> Edits {
    let intended = edits.intended(before);
    let staying = intended.iter().enumerate().filter(|(row, _)| !edits.is_deleted(*row));
    let wanted: Vec<_> = staying.map(|(_, row)| moves.rearranged(row)).collect();
    let ours = before.rows.iter().chain(&intended);
    let values: HashSet<_> = ours.clone().flat_map(Row::cells).map(|cell| digest(&cell.entered)).collect();

    // A sort of the whole tab takes the header along.
    let (names, found) = (before.names(), now.names());
    let first = before.header + usize::from(names.iter().any(|name| found.contains(name)));
    let (mut repair, end) = (Edits::default(), now.end());
    for (row, wanted) in wanted.iter().enumerate().skip(first) {
        if row >= end {
            repair.adds.push(wanted.clone());
            continue;
        }
        for column in 0..wanted.cells().len().max(now.row(row).cells().len()) {
            let (held, wanted) = (now.cell(row, column), wanted.get(column));
            let theirs = !now.mapped.contains(&column) && !values.contains(&digest(&held.entered));
            if !held.is_computed() && !theirs && !alike(&held.entered, &wanted.entered) {
                repair.sets.push(restore(row, column, held, wanted));
            }
        }
    }
    if end > wanted.len() {
        let print = |row: &Row| fingerprint(row, 0..row.cells().len());
        let known: HashSet<_> = ours.map(|row| print(&moves.rearranged(row))).collect();
        let surplus = now.records().filter(|(at, row)| *at >= wanted.len() && known.contains(&print(row)));
        repair.deletes.extend(surplus.map(|(at, _)| at));
    }
    repair.ready_for(now)
}

/// The request that tells readers that the tab's rows are partly old and partly new.
pub(super) fn raise_flag(sheet_id: u32, owner: &str) -> Value {
    json!({"createDeveloperMetadata": {"developerMetadata": {
        "metadataKey": HALF_REPLACED,
        "metadataValue": owner,
        "visibility": "DOCUMENT",
        "location": {"sheetId": sheet_id},
    }}})
}

pub(super) fn lower_flag(sheet_id: u32) -> Value {
    let lookup = json!({"metadataKey": HALF_REPLACED, "metadataLocation": {"sheetId": sheet_id}});
    json!({"deleteDeveloperMetadata": {"dataFilter": {"developerMetadataLookup": lookup}}})
}
