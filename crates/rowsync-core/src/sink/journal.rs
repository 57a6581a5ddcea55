//! How a sink records what it is about to do and what came of it.

use async_trait::async_trait;

use super::{Address, ChangeId};
use crate::{Key, Problem, Result};

/// What came of one change.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// A row was added, here if the sink knows where.
    Created(Option<Address>),
    /// The row was updated.
    Updated(Option<Address>),
    /// The row was deleted.
    Deleted,
    /// The row to update or delete was not there, so nothing was written.
    Missing,
    /// The target refused the change, and nothing of it was written.
    Rejected(Problem),
}

/// Which change an outcome belongs to.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum RowRef {
    /// The change with this id.
    Id(ChangeId),
    /// The change to the row with this key, for a recovery that knows no more.
    Key(Key),
}

impl From<ChangeId> for RowRef {
    fn from(id: ChangeId) -> Self {
        Self::Id(id)
    }
}

impl From<Key> for RowRef {
    fn from(key: Key) -> Self {
        Self::Key(key)
    }
}

/// The outcomes of some changes, in any order.
pub type Outcomes = Vec<(RowRef, Outcome)>;

/// A run's durable record. When a call fails, the sink must stop writing and return that error.
#[async_trait]
pub trait Journal: Send {
    /// Checks that this run may still write: it holds the lease and is not cancelled.
    async fn check(&mut self) -> Result<()>;

    /// Checks the same, and durably stores a note (up to 15 MiB) about the write that comes next.
    ///
    /// The note replaces the last one, and stands until [`Target::write`](super::Target::write) or
    /// [`Target::recover`](super::Target::recover) returns `Ok`. Otherwise the next run hands it to `recover`. It is
    /// kept as privately as before-images are, so it may hold cell values.
    async fn intend(&mut self, note: &[u8]) -> Result<()>;

    /// Records outcomes. Each call costs a commit, so report a whole request's at once. A second outcome for one change
    /// is ignored.
    async fn settle(&mut self, outcomes: Outcomes) -> Result<()>;

    /// Says that these changes were sent again after an attempt that may still land, as one that lost its connection
    /// can in a target that is not [fenced](super::Profile::fenced). It is stored with their outcomes, so call it first.
    ///
    /// Should one of the rows change while that attempt could still undo it, a later run sends the row once more.
    async fn may_land_again(&mut self, changes: Vec<ChangeId>) -> Result<()> {
        let _ = changes;
        Ok(())
    }
}
