//! What a sink and a run tell each other before any row moves.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{BlankPolicy, Compare, Context, JobId};

/// What a job does to its target.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    /// Updates rows whose key matches, and adds the rest.
    Upsert,
    /// Updates rows whose key matches, and adds none.
    Update,
    /// Adds the rows whose key is not there.
    AppendNew,
    /// Adds every row. There is no key.
    AppendAll,
    /// Makes the rows equal to the source's, in its order. There is no key.
    ///
    /// A sink that reads gets the changes that do so, position by position. Any other gets every row as
    /// [`Op::Create`](super::Op::Create), and swaps them in for what it holds.
    Replace,
}

impl Action {
    /// The actions that match rows by a key.
    pub const KEYED: &[Self] = &[Self::Upsert, Self::Update, Self::AppendNew];
    /// Every action.
    pub const ALL: &[Self] = &[Self::Upsert, Self::Update, Self::AppendNew, Self::AppendAll, Self::Replace];

    /// Whether it matches rows by a key.
    pub fn is_keyed(self) -> bool {
        Self::KEYED.contains(&self)
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Upsert => "upsert",
            Self::Update => "update",
            Self::AppendNew => "append with a key",
            Self::AppendAll => "append without a key",
            Self::Replace => "replace",
        })
    }
}

/// Which table a sink writes to, its defaults, and what it can do.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Profile {
    /// The table as the job names it, readable and free of secrets. When it changes, the sink is opened to see whether
    /// [`Description::instance`](super::Description::instance) has too.
    pub identity: String,
    /// The actions that it can carry out.
    pub actions: &'static [Action],
    /// The default of `compare`.
    pub compare: Compare,
    /// The default of `blank`.
    pub blank: BlankPolicy,
    /// Whether before-images are kept by default.
    pub undo: bool,
    /// Whether it implements [`Target::read`](super::Target::read). Its updates and deletes then always have an
    /// [`Address`](super::Address).
    pub reads: bool,
    /// Whether it takes [`Op::Upsert`](super::Op::Upsert). If not, live rows are read before every write.
    pub upserts: bool,
    /// Whether a write of an interrupted run can never land after a later run's. If it can, rows that were left in
    /// doubt and have changed since are sent once more by a later run.
    pub fenced: bool,
}

impl Profile {
    /// A sink that upserts and deletes by key, clears on blanks, and cannot be read back.
    pub fn new(identity: impl Into<String>) -> Self {
        Self {
            identity: identity.into(),
            actions: &[Action::Upsert],
            compare: Compare::LastRun,
            blank: BlankPolicy::Clear,
            undo: false,
            reads: false,
            upserts: true,
            fenced: false,
        }
    }
}

/// What a run tells a sink when it opens it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct WriteSpec {
    /// The job.
    pub job: JobId,
    /// What the job does.
    pub action: Action,
    /// The [`Description::instance`](super::Description::instance) that this job last found under the same
    /// [`Profile::identity`]. It lets a sink follow a table that was renamed.
    pub instance: Option<String>,
    /// Whether the job has finished a write to that instance. Until it has, a sink may create the table and its header.
    pub established: bool,
    /// A number that stays with the job's stored state. It tells apart jobs of one name that each have their own.
    pub lineage: u32,
    /// The run's clock and tally.
    pub context: Context,
}

impl WriteSpec {
    /// The spec of a job's first run.
    pub fn new(job: impl Into<JobId>, action: Action, context: Context) -> Self {
        Self { job: job.into(), action, instance: None, established: false, lineage: 0, context }
    }
}

/// The columns that a job writes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Layout {
    /// What the job does.
    pub action: Action,
    /// Target columns, as the job spells them: the mapped ones, then those that only mark removed rows.
    pub columns: Vec<String>,
    /// Which of them make the key. It is empty unless the action is keyed.
    pub key: Vec<usize>,
    /// Which of them are written only when a row is added, so that they need not be updatable.
    pub create_only: Vec<usize>,
}

impl Layout {
    /// A layout in which any column may be updated.
    pub fn new(action: Action, columns: impl IntoIterator<Item = impl Into<String>>, key: Vec<usize>) -> Self {
        Self { action, columns: columns.into_iter().map(Into::into).collect(), key, create_only: Vec::new() }
    }
}
