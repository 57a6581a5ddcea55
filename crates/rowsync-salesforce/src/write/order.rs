//! The order in which rows are sent.

use std::collections::HashMap;

use rowsync_core::Key;

use super::{Operation, Row};
use crate::schema::{Binding, FieldType};

/// Each column that names a parent of the job's own object, with the column that holds what it names.
fn own_parents(binding: &Binding) -> impl Iterator<Item = (usize, usize)> {
    binding.columns.iter().enumerate().filter_map(|(at, column)| {
        let parent = column.parent.as_ref().filter(|parent| parent.object == binding.object)?;
        Some((at, binding.columns.iter().position(|other| other.info.name == parent.key)?))
    })
}

/// Whether one row of the job can be another's parent.
pub(super) fn has_own_parents(binding: &Binding) -> bool {
    own_parents(binding).next().is_some()
}

/// Splits rows so that each comes later than any row that may create its parent, or give the parent its key. Rows that
/// are each other's ancestors come last, with the deletes.
pub(super) fn generations(binding: &Binding, rows: Vec<Row>) -> Vec<Vec<Row>> {
    if !has_own_parents(binding) {
        return vec![rows];
    }
    let mut children = vec![Vec::new(); rows.len()];
    let mut awaited: Vec<usize> = rows.iter().map(|row| usize::from(row.operation == Operation::Delete)).collect();
    for (lookup, named) in own_parents(binding) {
        let key = |row: &Row, column| binding.columns[named].key(row.change.value(column));
        let names = |row: &Row| {
            if named == binding.key { row.operation == Operation::Upsert } else { row.change.writes(named) }
        };
        let parents: HashMap<Key, usize> = rows
            .iter()
            .enumerate()
            .filter(|(_, row)| names(row))
            .filter_map(|(at, row)| Some((key(row, named)?, at)))
            .collect();
        for (at, row) in rows.iter().enumerate().filter(|(_, row)| row.change.writes(lookup)) {
            if let Some(&parent) = key(row, lookup).and_then(|key| parents.get(&key)).filter(|&&parent| parent != at) {
                children[parent].push(at);
                awaited[at] += 1;
            }
        }
    }
    let mut ready: Vec<usize> = (0..rows.len()).filter(|&at| awaited[at] == 0).collect();
    let mut rows: Vec<Option<Row>> = rows.into_iter().map(Some).collect();
    let mut generations = Vec::new();
    while !ready.is_empty() {
        generations.push(ready.iter().filter_map(|&at| rows[at].take()).collect());
        ready = ready.iter().flat_map(|&at| &children[at]).copied().collect();
        ready.retain(|&child| {
            awaited[child] -= 1;
            awaited[child] == 0
        });
        ready.sort_unstable();
    }
    generations.push(rows.into_iter().flatten().collect());
    generations
}

/// Saving a record locks its parents, so requests that run side by side should share as few as they can.
pub(super) fn group_by_parent(binding: &Binding, rows: &mut [Row]) {
    let never_locked = |object: &String| ["User", "Group", "RecordType"].contains(&&**object);
    let lookups: Vec<usize> = (0..binding.columns.len())
        .filter(|&at| {
            let info = &binding.columns[at].info;
            info.field_type == FieldType::Reference && !info.reference_to.iter().all(never_locked)
        })
        .collect();
    if !lookups.is_empty() {
        let parents = |row: &Row| lookups.iter().map(|&at| binding.columns[at].key(row.change.value(at))).collect();
        rows.sort_by_cached_key::<Vec<Option<Key>>, _>(parents);
    }
}
