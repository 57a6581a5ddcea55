//! The small part of the state, which every commit rewrites. It is stored as JSON.

use std::collections::BTreeMap;
use std::fmt;

use rowsync_core::sink::Layout;
use rowsync_core::{Error, Instant, KeyRule};
use serde::{Deserialize, Serialize};

use super::frame::Part;
use crate::{Counts, Guard, PlanId, Signature};

/// How a run ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// Rows were written, and none was rejected.
    Synced,
    /// There was nothing to write.
    Unchanged,
    /// Some rows were rejected, and the rest went through.
    Partial,
    /// A guard stopped the run before it wrote.
    Blocked,
    /// An error stopped the run.
    Failed,
}

impl Status {
    /// Whether the target is now in step.
    pub fn is_success(self) -> bool {
        matches!(self, Self::Synced | Self::Unchanged)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// One past run. It holds no cell value or key.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RunRecord {
    /// When it started.
    pub at: Instant,
    /// How it ended.
    pub status: Status,
    /// Whether it was an undo.
    pub undo: bool,
    /// Its rows.
    pub rows: Counts,
    /// Its plan's id, if it got that far.
    pub plan: Option<PlanId>,
    /// What it said.
    pub message: String,
    /// What it failed with.
    pub error: Option<Error>,
    /// Equal for runs that were stopped or made partial by the same guards, error or causes. Empty for a success.
    pub trouble: String,
}

impl RunRecord {
    /// A run that has said nothing.
    pub fn new(at: Instant, status: Status, rows: Counts) -> Self {
        Self { at, status, undo: false, rows, plan: None, message: String::new(), error: None, trouble: String::new() }
    }

    /// Whether it was asked to stop before its end.
    pub fn was_cancelled(&self) -> bool {
        self.error.as_ref().is_some_and(|error| error.code() == "CANCELLED")
    }
}

/// The target and the key that a state describes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Binding {
    /// The target as the job named it.
    pub identity: String,
    /// The service's lasting name for it.
    pub instance: String,
    /// The key columns, in lower case.
    pub key: Vec<String>,
    /// How the target compares each.
    pub key_rules: Vec<KeyRule>,
    /// Whether the job asked for case to be ignored.
    pub ignore_case: bool,
}

impl Binding {
    /// A binding with no key.
    pub fn new(identity: impl Into<String>, instance: impl Into<String>) -> Self {
        Self {
            identity: identity.into(),
            instance: instance.into(),
            key: Vec::new(),
            key_rules: Vec::new(),
            ignore_case: false,
        }
    }

    /// How each key column is compared in the end.
    pub fn effective_rules(&self) -> Vec<KeyRule> {
        self.key_rules
            .iter()
            .map(|&rule| if self.ignore_case && rule == KeyRule::Exact { KeyRule::IgnoreCase } else { rule })
            .collect()
    }
}

/// A writing run whose before-images are kept.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Undoable {
    /// When it started.
    pub at: Instant,
    /// The snapshot that it synced.
    pub signature: Signature,
    /// The columns that it wrote.
    pub layout: Layout,
    /// The names of all the fields that it was bound to.
    pub(crate) fields: Vec<String>,
    /// The stored signature before it.
    pub(crate) previous: Option<Signature>,
    /// Whether it, or a run that resumed it, reached its end.
    pub finished: bool,
    /// Its plan's chunks, each after its length, cut into blobs. A run that resumed it adds a list.
    pub(crate) parts: Vec<Vec<Part>>,
}

/// What a job remembers besides its rows.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct History {
    /// The target and key that the rest describes.
    pub binding: Option<Binding>,
    /// Whether a write to that target has been finished.
    pub established: bool,
    /// A random number that tells this state from any other, once the job has opened its target.
    pub lineage: Option<u32>,
    /// Source column and target column, as automap decided them.
    pub automap: Option<Vec<(String, String)>>,
    /// The last snapshot of which every row succeeded, unless something has been written since.
    pub signature: Option<Signature>,
    /// The source's name for the last delivery that was synced.
    pub cursor: Option<String>,
    /// The delivery after that one, while later ones wait for the rows of it that the target refused.
    pub held: Option<Held>,
    /// Each join's match rate in the last run, from 0 to 1.
    pub match_rates: BTreeMap<String, f64>,
    /// Rows and removals that the next run has to look at again.
    pub owed: u64,
    /// When a run last left the target in step.
    pub last_success: Option<Instant>,
    /// When a run last compared with live rows, or first ran.
    pub last_reconciled: Option<Instant>,
    /// Plans that are approved and not yet applied in full.
    pub approvals: Vec<PlanId>,
    /// The runs that can be undone, oldest first.
    pub undoable: Vec<Undoable>,
    /// The last runs, oldest first.
    pub runs: Vec<RunRecord>,
}

/// A delivery that is to be tried again.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Held {
    /// The source's name for it.
    pub cursor: String,
    /// How many runs have tried it.
    pub tries: u32,
    /// Its snapshot in the last of them.
    pub signature: Signature,
}

/// An append without a key that has begun and not ended.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Appending {
    pub signature: Signature,
    pub rows: u64,
    /// How many rows had landed when the plan in flight began.
    pub offset: u64,
    pub landed: u64,
}

/// An approval that a run has begun to use. It covers what is left of that plan, which may trip fewer guards.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Approved {
    pub id: PlanId,
    pub signature: Signature,
    pub guards: Vec<Guard>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Head {
    pub history: History,
    /// Numbers the blobs, so that no name is used twice.
    pub blobs_made: u64,
    pub base: Vec<Part>,
    pub base_entries: u64,
    pub checkpoints: Vec<Part>,
    pub checkpoint_entries: u64,
    pub note: Option<Part>,
    /// The rows of the last snapshot.
    pub rows: u64,
    pub appending: Option<Appending>,
    pub approved: Option<Approved>,
    pub undone: Vec<Signature>,
    /// When writes that were left in doubt can no longer land.
    pub resend_at: Option<Instant>,
}

impl Head {
    pub fn parts(&self) -> impl Iterator<Item = &Part> {
        let images = self.history.undoable.iter().flat_map(|run| run.parts.iter().flatten());
        self.base.iter().chain(&self.checkpoints).chain(&self.note).chain(images)
    }
}
