//! What a plan asks of a sink.

use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::{Address, Layout};
use crate::{Batch, Result, Value};

/// A change's position in its plan, from 0. It stays valid in a journal note, for the next run's recovery.
pub type ChangeId = u32;

/// What a [`Change`] does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Op {
    /// Adds a row that is known not to be there.
    Create,
    /// Updates the row with this key, or adds it. The target was not read.
    Upsert,
    /// Updates a row, and never adds one.
    Update,
    /// Deletes a row.
    Delete,
}

/// All of a [`Change`] but its cells.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ChangeHead {
    /// Its position in the plan.
    pub id: ChangeId,
    /// What it does.
    pub op: Op,
    /// The row to update or delete, if the sink reads.
    pub address: Option<Address>,
    /// The source line that it comes from. Removals have none.
    pub line: Option<u64>,
    /// Whether the row is expected not to be there yet.
    pub is_new: bool,
}

impl ChangeHead {
    /// A change with no address and no line.
    pub fn new(id: ChangeId, op: Op) -> Self {
        Self { id, op, address: None, line: None, is_new: op == Op::Create }
    }
}

/// Builds changes that share their buffers.
#[derive(Debug, Default)]
pub struct ChangeBatch {
    heads: Vec<ChangeHead>,
    values: Batch,
    written: Vec<bool>,
}

impl ChangeBatch {
    /// No changes yet, to rows of `width` cells.
    pub fn new(width: usize) -> Self {
        Self { values: Batch::new(width), ..Self::default() }
    }

    /// Adds a cell to the change being built, and says whether it is to be written.
    #[inline]
    pub fn push(&mut self, value: &Value<'_>, written: bool) {
        self.values.push(value);
        self.written.push(written);
    }

    /// Ends the change being built. Cells that were not pushed are not written.
    pub fn end_change(&mut self, head: ChangeHead) {
        self.values.end_row(0);
        self.heads.push(head);
        self.written.resize(self.heads.len() * self.values.width(), false);
    }

    /// The changes.
    pub fn finish(self) -> Vec<Change> {
        let batch = Arc::new(self);
        (0..batch.heads.len()).map(|index| Change { batch: Arc::clone(&batch), index }).collect()
    }
}

/// One row to add, update or delete. Its values are fitted to their fields. Cloning it is cheap.
#[derive(Clone)]
pub struct Change {
    batch: Arc<ChangeBatch>,
    index: usize,
}

impl Change {
    fn head(&self) -> &ChangeHead {
        &self.batch.heads[self.index]
    }

    /// Its position in the plan, by which its outcome is reported.
    pub fn id(&self) -> ChangeId {
        self.head().id
    }

    /// What it does.
    pub fn op(&self) -> Op {
        self.head().op
    }

    /// The row to update or delete, if the sink reads.
    pub fn address(&self) -> Option<&Address> {
        self.head().address.as_ref()
    }

    /// The source line that it comes from. Removals have none.
    pub fn line(&self) -> Option<u64> {
        self.head().line
    }

    /// Whether the row is expected not to be there yet.
    pub fn is_new(&self) -> bool {
        self.head().is_new
    }

    /// A cell's value. The key's cells always have theirs, whether they are written or not.
    #[inline]
    pub fn value(&self, column: usize) -> Value<'_> {
        self.batch.values.row(self.index).map(|row| row.get(column)).unwrap_or_default()
    }

    /// Whether a cell is to be written. Writing a blank clears the cell.
    #[inline]
    pub fn writes(&self, column: usize) -> bool {
        let width = self.batch.values.width();
        column < width && self.batch.written[self.index * width + column]
    }

    /// The cells to write, by column. All others must stay as they are.
    pub fn cells(&self) -> impl Iterator<Item = (usize, Value<'_>)> {
        (0..self.batch.values.width()).filter(|&column| self.writes(column)).map(|column| (column, self.value(column)))
    }
}

impl fmt::Debug for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} ", self.head())?;
        f.debug_map().entries(self.cells()).finish()
    }
}

/// The size of a plan.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Totals {
    /// Rows to add, with the upserts that are expected to add one.
    pub creates: u64,
    /// Rows to update or mark, with the other upserts.
    pub updates: u64,
    /// Rows to delete.
    pub deletes: u64,
    /// Cells to write.
    pub cells: u64,
    /// About how many bytes their values take.
    pub bytes: u64,
}

impl Totals {
    /// The number of changes.
    pub fn changes(&self) -> u64 {
        self.creates + self.updates + self.deletes
    }
}

/// A plan, as a sink reads it: source rows in their order, then removals. No row has two changes.
#[async_trait]
pub trait Changes: Send {
    /// The columns, as given to [`Target::bind`](super::Target::bind).
    fn layout(&self) -> &Layout;

    /// The size of the whole plan.
    fn totals(&self) -> Totals;

    /// The next changes, with ascending ids and at least one of them, or `None` after the last.
    async fn next(&mut self) -> Result<Option<Vec<Change>>>;
}
