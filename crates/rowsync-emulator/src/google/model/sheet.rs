//! One tab. Rows are shared until they are written, so a copy of a tab is cheap.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::area::{Area, Axis};
use super::content::{Content, Scalar, Slot};
use super::filter::Filter;
use super::formula::{Formula, Position};

static UNUSED: Slot = Slot { content: Content::Plain(Scalar::Empty), format: None, note: None, validation: None };

pub fn same_name(a: &str, b: &str) -> bool {
    a == b || a.to_lowercase() == b.to_lowercase()
}

/// How a row or a column looks.
#[derive(Clone, Copy, Debug, Default)]
pub struct Line {
    pub hidden: bool,
    pub pixels: Option<u32>,
}

#[derive(Clone, Debug, Default)]
pub struct Row {
    /// May stop short of the grid's last column.
    pub slots: Vec<Slot>,
    pub line: Line,
    /// False only if the row has no formula, which spares a search of its cells.
    pub formulas: bool,
}

impl Row {
    pub fn has_data(&self) -> bool {
        self.slots.iter().any(|slot| !slot.content.is_empty())
    }
}

#[derive(Clone, Debug)]
pub struct Protection {
    pub id: u32,
    pub area: Area,
    pub description: Option<String>,
    pub warning_only: bool,
    /// Whether the API's callers are among the range's editors.
    pub editable: bool,
    pub exceptions: Vec<Area>,
}

#[derive(Clone, Debug, Default)]
pub struct Sheet {
    pub id: u32,
    pub title: String,
    pub hidden: bool,
    /// By [`Axis`].
    pub frozen: [usize; 2],
    /// Properties that have no effect here, such as the tab's colour.
    pub looks: Map<String, Value>,
    pub hide_gridlines: bool,
    pub rows: Arc<Vec<Arc<Row>>>,
    pub columns: Vec<Line>,
    pub merges: Vec<Area>,
    pub filter: Option<Filter>,
    pub protections: Vec<Protection>,
    /// As [`Row::formulas`].
    pub formulas: bool,
}

impl Sheet {
    pub fn count(&self, axis: Axis) -> usize {
        match axis {
            Axis::Rows => self.rows.len(),
            Axis::Columns => self.columns.len(),
        }
    }

    pub fn slot(&self, row: usize, column: usize) -> &Slot {
        self.rows.get(row).and_then(|row| row.slots.get(column)).unwrap_or(&UNUSED)
    }

    pub fn has_data(&self, row: usize, column: usize) -> bool {
        !self.slot(row, column).content.is_empty()
    }

    /// The index after the last row that has data.
    pub fn data_end(&self) -> usize {
        self.rows.iter().rposition(|row| row.has_data()).map_or(0, |last| last + 1)
    }

    pub fn rows_mut(&mut self) -> &mut Vec<Arc<Row>> {
        Arc::make_mut(&mut self.rows)
    }

    pub fn line_mut(&mut self, axis: Axis, index: usize) -> &mut Line {
        match axis {
            Axis::Rows => &mut Arc::make_mut(&mut self.rows_mut()[index]).line,
            Axis::Columns => &mut self.columns[index],
        }
    }

    /// Changes a cell inside the grid. A value for a cell that a merge covers is lost.
    pub fn edit<T>(&mut self, row: usize, column: usize, change: impl FnOnce(&mut Slot) -> T) -> T {
        let covered = self.merges.iter().any(|merge| {
            merge.rows.contains(row)
                && merge.columns.contains(column)
                && (row, column) != (merge.rows.first(), merge.columns.first())
        });
        let row = Arc::make_mut(&mut Arc::make_mut(&mut self.rows)[row]);
        while row.slots.len() <= column {
            row.slots.push(Slot::default());
        }
        let slot = &mut row.slots[column];
        let outcome = change(slot);
        if covered {
            slot.content = Content::default();
        } else if let Content::Formula(_) = slot.content {
            (row.formulas, self.formulas) = (true, true);
        }
        outcome
    }

    /// Replaces each formula for which `change` gives a new one.
    pub fn rewrite_formulas(&mut self, change: impl Fn(&Formula, Position) -> Option<Formula>) {
        if !self.formulas {
            return;
        }
        let mut changed = Vec::new();
        for (index, row) in self.rows.iter().enumerate().filter(|(_, row)| row.formulas) {
            for (column, slot) in row.slots.iter().enumerate() {
                if let Content::Formula(formula) = &slot.content {
                    changed.extend(change(formula, [index, column]).map(|new| (index, column, new)));
                }
            }
        }
        for (row, column, new) in changed {
            self.edit(row, column, |slot| slot.content = Content::Formula(Arc::new(new)));
        }
    }
}
