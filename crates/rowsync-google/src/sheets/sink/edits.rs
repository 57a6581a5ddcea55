//! What one batch does to a table.

use rowsync_core::sink::{Change, ChangeId, Op};
use rowsync_core::{Result, Value};
use serde::{Deserialize, Serialize};

use super::moves::Moves;
use super::table::Table;
use crate::api::reshaped;
use crate::sheets::cell::{Cell, Content, Format, Row};

/// Cells are set, then rows are added at the table's end, then rows are deleted. Positions are those before the batch.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Edits {
    pub sets: Vec<Set>,
    pub adds: Vec<Row>,
    /// Ascending.
    pub deletes: Vec<usize>,
    /// The plan's changes that these carry out, each with its row if it has one.
    pub changes: Vec<(ChangeId, Op, Option<usize>)>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Set {
    pub row: usize,
    pub column: usize,
    pub content: Content,
    /// The cell's new format, if it needs one.
    pub format: Option<Format>,
}

/// Where the rows and columns that a plan speaks of are now.
#[derive(Clone, Default)]
pub(super) struct Places {
    /// By the row's position when it was read.
    pub rows: Vec<Option<usize>>,
    /// By field.
    pub columns: Vec<Option<usize>>,
}

impl Places {
    pub fn row(&self, change: &Change) -> Option<usize> {
        let number: usize = change.address()?.as_str().parse().ok()?;
        *self.rows.get(number.checked_sub(1)?)?
    }

    pub fn column(&self, field: usize) -> Result<usize> {
        self.columns.get(field).copied().flatten().ok_or_else(reshaped)
    }

    pub fn follow(&mut self, moves: &Moves) {
        self.rows.iter_mut().for_each(|row| *row = row.and_then(|row| moves.row(row)));
        self.columns.iter_mut().for_each(|column| *column = column.and_then(|column| moves.column(column)));
    }
}

impl Edits {
    pub fn of(changes: &[Change], table: &Table, places: &Places) -> Result<Self> {
        let mut edits = Self::default();
        for change in changes {
            let row = places.row(change);
            edits.changes.push((change.id(), change.op(), row));
            match (change.op(), row) {
                (Op::Create, _) => {
                    let mut new = Row::new(Vec::with_capacity(table.mapped.len()));
                    for (field, value) in change.cells() {
                        *new.get_mut(places.column(field)?) = cell_for(&value);
                    }
                    edits.adds.push(new);
                }
                (_, None) => {}
                (Op::Delete, Some(row)) => edits.deletes.push(row),
                (Op::Update | Op::Upsert, Some(row)) => {
                    for (field, value) in change.cells() {
                        let (column, new) = (places.column(field)?, cell_for(&value));
                        let held = table.cell(row, column);
                        let set = Set { row, column, format: new.format_over(held), content: new.entered };
                        edits.sets.extend((!held.is_computed()).then_some(set));
                    }
                }
            }
        }
        // As sets, the array formulas that move down are covered by the check after the write.
        edits.deletes.sort_unstable();
        if let Some(row) = edits.new_first_row(table).filter(|row| *row < table.end()) {
            let set = |(column, content): (_, &Content)| Set { row, column, content: content.clone(), format: None };
            edits.sets.extend(table.anchors().map(set));
        }
        Ok(edits.ready_for(table))
    }

    /// The row that takes the place of the first, if that is deleted.
    pub fn new_first_row(&self, table: &Table) -> Option<usize> {
        let first = table.header + 1;
        (first..).find(|row| !self.is_deleted(*row)).filter(|row| *row > first)
    }

    /// Puts the edits in order, and completes the new rows.
    pub fn ready_for(mut self, table: &Table) -> Self {
        self.sets.sort_by_key(|set| (set.row, set.column));
        self.deletes.sort_unstable();
        // Empty rows at the end cannot be told from the rest of the grid.
        self.adds.truncate(self.adds.iter().rposition(Row::is_real).map_or(0, |last| last + 1));
        self.adds = table.completed(self.adds);
        self
    }

    pub fn is_empty(&self) -> bool {
        self.only_adds() && self.adds.is_empty()
    }

    pub fn only_adds(&self) -> bool {
        self.sets.is_empty() && self.deletes.is_empty()
    }

    pub fn is_deleted(&self, row: usize) -> bool {
        self.deletes.binary_search(&row).is_ok()
    }

    /// Where a row is once those above it are deleted.
    pub fn after_deletes(&self, row: usize) -> usize {
        row - self.deletes.partition_point(|deleted| *deleted < row)
    }

    /// The table's rows up to its end with their cells set, and then the new rows. Deleted rows are still there.
    pub fn intended(&self, table: &Table) -> Vec<Row> {
        let mut rows = table.rows.clone();
        let end = self.sets.last().map_or(0, |set| set.row + 1).max(table.end());
        rows.resize(end, Row::default());
        for set in &self.sets {
            let cell = rows[set.row].get_mut(set.column);
            *cell = Cell::new(set.content.clone(), set.format.unwrap_or(cell.format));
        }
        rows.extend(self.adds.iter().cloned());
        rows
    }
}

fn cell_for(value: &Value<'_>) -> Cell {
    let (content, format) = Content::of(value);
    Cell::new(content, format)
}
