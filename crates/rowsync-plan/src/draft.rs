//! A snapshot that has been compared with the state, and what it needs of the target.

use std::sync::Arc;

use rowsync_core::Key;
use rowsync_core::sink::{Action, Select};

use crate::planner::Seen;
use crate::state::{Flags, Slot};
use crate::{Findings, History, Removal, Signature, Spec, Spool, State};

/// The live rows that a [`Draft`] needs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Wanted {
    /// Every row.
    All,
    /// The rows with these keys.
    Keys(Vec<Key>),
}

impl Wanted {
    /// The same, as a sink is asked for it.
    pub fn select(&self) -> Select<'_> {
        match self {
            Self::All => Select::All,
            Self::Keys(keys) => Select::Keys(keys),
        }
    }
}

/// A snapshot that has been compared with the state, and not yet with the target.
pub struct Draft {
    pub(crate) spec: Arc<Spec>,
    pub(crate) state: State,
    pub(crate) signature: Signature,
    pub(crate) findings: Findings,
    pub(crate) candidates: Box<dyn Spool>,
    pub(crate) seen: Vec<Seen>,
    /// Known keys that the snapshot lacks, and whose removal is still to be dealt with.
    pub(crate) absent: Vec<Slot>,
    pub(crate) filled: Vec<u64>,
    pub(crate) unidentified: u64,
    /// Whether any row may need a change.
    pub(crate) has_rows: bool,
}

impl Draft {
    /// Whether the target has to be opened. If not, resolve the draft with [`Spec::untyped_fields`].
    pub fn needs_target(&self) -> bool {
        self.has_rows || self.removals().next().is_some()
    }

    /// The live rows to read for [`Self::resolve`], if any.
    pub fn wanted(&self) -> Option<Wanted> {
        if !self.spec.action.is_keyed() {
            return self.compares_rows().then_some(Wanted::All);
        }
        let rows = (0..).zip(&self.seen).filter(|(_, seen)| **seen == Seen::Candidate).map(|(slot, _)| slot);
        let slots = self.compares_rows().then_some(rows).into_iter().flatten().chain(self.removals());
        let mut keys: Vec<Key> =
            slots.filter(|_| self.spec.profile.reads).map(|slot| self.state.ledger.owned_key(slot)).collect();
        keys.extend(self.respellings());
        (!keys.is_empty()).then_some(Wanted::Keys(keys))
    }

    /// What the job remembers besides its rows.
    pub fn history(&self) -> &History {
        self.state.history()
    }

    /// Whether source rows are compared with live ones, or are sent on the state's word.
    pub(crate) fn compares_rows(&self) -> bool {
        let blind = self.spec.upserts_blindly() || (self.spec.action == Action::AppendAll && !self.spec.profile.undo);
        self.has_rows && self.spec.profile.reads && !blind
    }

    /// Whether rows are to be marked or deleted, but not in this run.
    pub(crate) fn holds_back(&self) -> bool {
        self.spec.removal != Removal::Keep && self.unidentified > 0
    }

    /// The rows to mark or delete in this run.
    fn removals(&self) -> impl Iterator<Item = Slot> {
        let removes = self.spec.removal != Removal::Keep && !self.holds_back();
        self.absent.iter().copied().filter(move |&slot| removes && self.state.ledger.flags(slot).any(Flags::OWNED))
    }
}
