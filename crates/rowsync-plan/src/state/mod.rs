//! What a job knows between runs, and its stored form: a head, a base and checkpoints.

mod chains;
mod flight;
mod frame;
mod head;
mod ledger;
mod segment;

use std::collections::{HashMap, HashSet};
use std::{fmt, mem};

pub(crate) use chains::Chains;
pub(crate) use frame::Part;
pub(crate) use head::{Appending, Approved, Head};
pub use head::{Binding, Held, History, RunRecord, Status, Undoable};
pub(crate) use ledger::{Flags, Ledger, Slot, Trace, TraceKind};
use rowsync_core::sink::ChangeId;
use rowsync_core::store::Blob;
use rowsync_core::{Error, Result};
use segment::Role;

use crate::PlanId;

const RUNS_KEPT: usize = 20;
const APPROVALS_KEPT: usize = 16;
const CHECKPOINTS_KEPT: usize = 24;

/// The blobs to store and delete in one atomic step.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Commit {
    /// The blobs to store. The head is the last.
    pub put: Vec<Blob>,
    /// The blobs to delete.
    pub delete: Vec<String>,
}

/// What a job knows between runs: keys and digests, and its [`History`].
///
/// To read one, pass the blob [`Self::HEAD`] to [`Self::open`], and then each of [`Self::row_parts`] to [`Self::load`].
/// To store one, carry out [`Self::commit`]. If that fails, the state is spent and must be read again.
#[derive(Clone, Default)]
pub struct State {
    pub(crate) head: Head,
    pub(crate) ledger: Ledger,
    /// The slot of each change of the last plan that began.
    pub(crate) flight: Vec<Slot>,
    /// The inverse of `flight`, made when a sink first reports by key.
    flight_ids: HashMap<Slot, ChangeId>,
    flight_is_new: bool,
    /// The slots that checkpoints hold, with repeats.
    since_base: Vec<Slot>,
    staged: Vec<Blob>,
    stored: HashSet<String>,
}

impl State {
    /// The name of the blob that names all the others.
    pub const HEAD: &str = "head";

    /// Opens a state from its head, without its rows.
    pub fn open(head: &[u8]) -> Result<Self> {
        let (json, _) = frame::unseal(Self::HEAD, head)?;
        let head: Head = serde_json::from_slice(json).map_err(|_| frame::damaged(Self::HEAD, "cannot be decoded"))?;
        Ok(Self { stored: head.parts().map(|part| part.name.clone()).collect(), head, ..Self::default() })
    }

    /// The error for a store that has blobs of a job, but no head.
    pub fn headless() -> Error {
        frame::damaged(Self::HEAD, "is missing")
    }

    /// The blobs that hold the rows, in the order in which they must be loaded.
    pub fn row_parts(&self) -> Vec<String> {
        self.head.base.iter().chain(&self.head.checkpoints).map(|part| part.name.clone()).collect()
    }

    /// Takes in one of [`Self::row_parts`], as the store gave it.
    pub fn load(&mut self, name: &str, blob: Option<&[u8]>) -> Result<()> {
        let payload = self.payload(name, blob)?;
        if self.ledger.len() == 0 {
            let expected = self.head.base_entries + self.head.base_entries / 16;
            self.ledger.reserve(usize::try_from(expected).unwrap_or(0));
        }
        segment::decode(payload, &mut self.ledger, &mut self.since_base, &mut self.flight)
    }

    /// What one of this state's blobs holds, once it has been checked.
    pub fn payload<'a>(&self, name: &str, blob: Option<&'a [u8]>) -> Result<&'a [u8]> {
        self.head.parts().find(|part| part.name == name).ok_or_else(|| frame::damaged(name, "is unknown"))?.open(blob)
    }

    /// What the job remembers besides its rows.
    pub fn history(&self) -> &History {
        &self.head.history
    }

    /// The same, to change it.
    pub fn history_mut(&mut self) -> &mut History {
        &mut self.head.history
    }

    /// Binds the state to a target and key. Unless they are those that it describes, it starts a new baseline.
    pub fn bind(&mut self, binding: Binding) {
        let old = self.head.history.binding.take();
        let same_target = old.as_ref().is_some_and(|old| old.instance == binding.instance);
        if !(same_target
            && old.is_some_and(|old| old.key == binding.key && old.effective_rules() == binding.effective_rules()))
        {
            let Self { head: Head { history, blobs_made, .. }, stored, .. } = mem::take(self);
            let History { established, automap, cursor, lineage, approvals, runs, .. } = history;
            let mut history = History { lineage, approvals, runs, ..History::default() };
            if same_target {
                history = History { established, automap, cursor, ..history };
            }
            *self = Self { head: Head { history, blobs_made, ..Head::default() }, stored, ..Self::default() };
        }
        self.head.history.binding = Some(binding);
    }

    /// Lets a blocked plan through.
    pub fn approve(&mut self, plan: PlanId) {
        self.head.history.approvals.retain(|approved| *approved != plan);
        push_bounded(&mut self.head.history.approvals, plan, APPROVALS_KEPT);
    }

    /// Adds a run to the history.
    pub fn record(&mut self, run: RunRecord) {
        if run.status.is_success() && !run.undo {
            self.head.history.last_success = Some(run.at);
        }
        push_bounded(&mut self.head.history.runs, run, RUNS_KEPT);
    }

    /// What has changed since the last commit, at a cost that depends on that alone.
    pub fn commit(&mut self) -> Commit {
        let mut dirty = mem::take(&mut self.ledger.dirty);
        dirty.sort_unstable();
        dirty.dedup();
        if mem::take(&mut self.flight_is_new) {
            let mut flown = self.flight.clone();
            self.add_checkpoint(Role::Flight, &flown);
            flown.sort_unstable();
            dirty.retain(|slot| flown.binary_search(slot).is_err());
        }
        self.add_checkpoint(Role::Checkpoint, &dirty);

        let wanted: HashSet<String> = self.head.parts().map(|part| part.name.clone()).collect();
        let delete = self.stored.difference(&wanted).cloned().collect();
        let mut put = mem::take(&mut self.staged);
        put.retain(|blob| wanted.contains(&blob.name));
        self.stored = wanted;
        // The head has only strings as map keys, so it always serializes.
        put.push(frame::seal(Self::HEAD.to_owned(), &serde_json::to_vec(&self.head).unwrap_or_default()).1);
        Commit { put, delete }
    }

    /// Folds the checkpoints into the base once they are a quarter of its size, or into one once they are many.
    /// Change ids do not survive it, so nothing may be in flight.
    pub(crate) fn compact(&mut self) {
        self.compact_for(self.head.checkpoint_entries + self.ledger.dirty.len() as u64);
    }

    /// Compacts if checkpoints with that many entries call for it.
    fn compact_for(&mut self, entries: u64) {
        let new_base = entries > self.head.base_entries / 4;
        if !new_base && self.head.checkpoints.len() <= CHECKPOINTS_KEPT + (entries >> 14) as usize {
            return;
        }
        let mut changed = mem::take(&mut self.since_base);
        changed.append(&mut self.ledger.dirty);
        (self.head.checkpoints, self.head.checkpoint_entries, self.flight_is_new) = (Vec::new(), 0, false);
        if new_base {
            let known: Vec<Slot> =
                (0..self.ledger.len()).filter(|&slot| self.ledger.flags(slot) != Flags::NONE).collect();
            (self.head.base, self.head.base_entries) =
                (self.stage_entries("base", Role::Base, &known), known.len() as u64);
        } else {
            changed.sort_unstable();
            changed.dedup();
            self.add_checkpoint(Role::Checkpoint, &changed);
        }
    }

    fn add_checkpoint(&mut self, role: Role, slots: &[Slot]) {
        let parts = self.stage_entries("checkpoint", role, slots);
        self.head.checkpoints.extend(parts);
        self.head.checkpoint_entries += slots.len() as u64;
        self.since_base.extend(slots);
    }

    fn stage_entries(&mut self, kind: &str, role: Role, slots: &[Slot]) -> Vec<Part> {
        let (ledger, mut parts) = (mem::take(&mut self.ledger), Vec::new());
        segment::encode(&ledger, role, slots.iter().copied(), |payload| parts.push(self.stage(kind, payload)));
        self.ledger = ledger;
        parts
    }

    /// Makes a blob for the next commit, which stores it if the head refers to it by then.
    pub(crate) fn stage(&mut self, kind: &str, payload: &[u8]) -> Part {
        self.head.blobs_made += 1;
        let (part, blob) = frame::seal(format!("{kind}-{}", self.head.blobs_made), payload);
        self.staged.push(blob);
        part
    }
}

impl fmt::Debug for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("State").field("history", self.history()).finish_non_exhaustive()
    }
}

pub(crate) fn push_bounded<T>(list: &mut Vec<T>, item: T, most: usize) {
    list.push(item);
    list.drain(..list.len().saturating_sub(most));
}
