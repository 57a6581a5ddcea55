//! Where rows go.
//!
//! A sink carries out changes. Finding them, fitting values to columns, policies, guards, checkpoints and undo are
//! done for it. A run uses a sink in this order:
//!
//! 1. [`Sink::profile`], and nothing more if there is no work.
//! 2. [`Sink::open`] and [`Target::describe`].
//! 3. [`Target::recover`], if an earlier run left a note in the journal.
//! 4. [`Target::bind`], once.
//! 5. [`Target::read`], at most once, if the sink reads and the plan needs live rows.
//! 6. [`Target::write`], at most once, if there is something to change.
//!
//! Only `recover` and `write` may change anything. A simple sink implements `profile`, `open`, `describe` and `write`.

mod change;
mod field;
mod journal;
mod live;
mod profile;

use std::sync::Arc;

use async_trait::async_trait;
pub use change::{Change, ChangeBatch, ChangeHead, ChangeId, Changes, Op, Totals};
pub use field::{Description, Field, FieldRule};
pub use journal::{Journal, Outcome, Outcomes, RowRef};
pub use live::{Address, LiveRow, LiveRows, Select};
pub use profile::{Action, Layout, Profile, WriteSpec};

use crate::{Error, Result};

/// A table that a job keeps in step.
#[async_trait]
pub trait Sink: Send + Sync {
    /// Which table this is and what it can do. It does no I/O.
    fn profile(&self) -> Profile;

    /// Connects, and looks at the table without changing it.
    async fn open(&self, spec: &WriteSpec) -> Result<Box<dyn Target>>;
}

/// A [`Sink`] that is open for one run.
#[async_trait]
pub trait Target: Send {
    /// The table as it was found.
    fn describe(&self) -> &Description;

    /// Settles what an earlier run left in flight, from the last note that it gave to [`Journal::intend`].
    ///
    /// When this returns, nothing of that run may still land, as far as the service allows. Report the changes that
    /// are known to have landed to the journal. The others stay in doubt, and are planned again.
    async fn recover(&mut self, note: &[u8], journal: &mut dyn Journal) -> Result<()> {
        let _ = (note, journal);
        Ok(())
    }

    /// Finds and checks the columns that the job writes, and reports all that is wrong with them in one error.
    ///
    /// It returns one field for each of the layout's columns, in order. A sink whose rows have other cells that can be
    /// lost (a spreadsheet's unmapped columns) returns those fields after them: `replace` empties them, and undo
    /// restores them with a deleted row. Live rows and changes have one cell for each field returned.
    async fn bind(&mut self, layout: &Layout) -> Result<Vec<Field>> {
        self.describe().find_all(&layout.columns)
    }

    /// Reads live rows. Only a sink whose [`Profile::reads`] is set is asked.
    async fn read(&mut self, select: Select<'_>) -> Result<LiveRows> {
        let _ = select;
        Err(Error::fix_job("CANNOT_READ", "this target cannot be read back"))
    }

    /// About how many requests writing such a plan takes.
    fn estimate(&self, totals: &Totals) -> u64 {
        let _ = totals;
        0
    }

    /// Carries out the whole plan, and reports every change's outcome to the journal.
    ///
    /// Call [`Journal::intend`] or [`Journal::check`] before each request that writes. A change that has no outcome
    /// when this returns stays in doubt, and the next run plans it again. Rows without a key must be added in order,
    /// and exactly once, which takes a note and [`Self::recover`].
    async fn write(&mut self, plan: &mut dyn Changes, journal: &mut dyn Journal) -> Result<()>;
}

#[async_trait]
impl<S: Sink + ?Sized> Sink for Arc<S> {
    fn profile(&self) -> Profile {
        (**self).profile()
    }

    async fn open(&self, spec: &WriteSpec) -> Result<Box<dyn Target>> {
        (**self).open(spec).await
    }
}

#[async_trait]
impl<S: Sink + ?Sized> Sink for Box<S> {
    fn profile(&self) -> Profile {
        (**self).profile()
    }

    async fn open(&self, spec: &WriteSpec) -> Result<Box<dyn Target>> {
        (**self).open(spec).await
    }
}
