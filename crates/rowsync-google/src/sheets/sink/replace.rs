//! What is particular to `replace`, whose rows are known by their positions.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::edits::Edits;
use super::header;
use super::moves::{Moves, digest, print};
use super::repair::{alike, holds, restore};
use super::table::Table;
use crate::sheets::HALF_REPLACED;
use crate::sheets::cell::{Cell, Row};

/// The edits that make the table what the batch meant it to be. What people have added since it was read stays, for the
/// next run's guards to judge.
pub(super) fn repair(before: &Table, edits: &Edits, now: &Table, moves: &Moves) -> Edits {
    let intended = edits.intended(before);
    let staying = intended.iter().enumerate().skip(before.header).filter(|(row, _)| !edits.is_deleted(*row));
    let wanted: Vec<_> = staying.map(|(_, row)| moves.rearranged(row)).collect();
    let ours = before.rows.iter().chain(&intended);
    let values: HashSet<_> = ours.clone().flat_map(Row::cells).map(|cell| digest(&cell.entered)).collect();

    let mut repair = Edits { deletes: header::added_above(before, edits, now), ..Edits::default() };
    // Rows that were inserted above the header put it, and themselves, in the way of the batch.
    let pushed_down = edits.after_deletes(before.header) + 1..=now.header;
    for set in &edits.sets {
        let (row, column) = (edits.after_deletes(set.row), set.column);
        let held = now.cell(row, column);
        let was = wanted.first().filter(|_| row == now.header).map_or(Cell::EMPTY, |names| names.get(column));
        if pushed_down.contains(&row) && holds(held, &set.content) && !alike(held, was) {
            repair.sets.push(restore(row, column, held, was));
        }
    }
    // A sort of the whole tab takes the header along. Anything else that stands in its place is someone's own.
    let is_named = !pushed_down.is_empty() || header::check(now, &header::names_after(before, edits)).is_ok();
    if !is_named && !header::is_record(&now.row(now.header), before, edits) {
        return Edits::default();
    }
    let (end, wanted_end) = (now.end(), now.header + wanted.len());
    for (row, wanted) in (now.header..).zip(&wanted).skip(is_named.into()) {
        if row >= end {
            repair.adds.push(wanted.clone());
            continue;
        }
        for column in 0..wanted.cells().len().max(now.row(row).cells().len()) {
            let (held, wanted) = (now.cell(row, column), wanted.get(column));
            let theirs = !now.mapped.contains(&column) && held.is_filled() && !values.contains(&digest(&held.entered));
            if !held.is_computed() && !theirs && !alike(held, wanted) {
                repair.sets.push(restore(row, column, held, wanted));
            }
        }
    }
    if end > wanted_end {
        let known: HashSet<_> = ours.map(|row| print(&moves.rearranged(row))).collect();
        let surplus = now.records().filter(|(at, row)| *at >= wanted_end && known.contains(&print(row)));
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
