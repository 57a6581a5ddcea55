//! The journal: changes that are in doubt, and the sink's note about them.

use std::time::Duration;

use rowsync_core::Instant;
use rowsync_core::sink::{ChangeId, Outcome, RowRef};

use super::{Flags, Slot, State, Trace, TraceKind};
use crate::Spec;
use crate::digest::Digest;

/// Longer than a lease and a request together can last.
const LATE_WRITE_WINDOW: Duration = Duration::from_secs(30 * 60);

impl State {
    /// The blob with the note of a write that has not been seen to its end, if there is one.
    pub fn note_part(&self) -> Option<&str> {
        self.head.note.as_ref().map(|part| part.name.as_str())
    }

    /// Replaces the sink's note, or removes it.
    pub fn set_note(&mut self, note: Option<&[u8]>) {
        self.head.note = note.map(|note| self.stage("note", note));
    }

    /// Records the outcome of a change of the last plan that began, and gives that change's id if it has one.
    pub fn settle(&mut self, row: &RowRef, outcome: &Outcome) -> Option<ChangeId> {
        let id = match row {
            RowRef::Id(id) => *id,
            RowRef::Key(key) => {
                if self.flight_ids.is_empty() {
                    self.flight_ids = self.flight.iter().copied().zip(0..).collect();
                }
                *self.flight_ids.get(&self.ledger.find(key.encoded().as_bytes())?)?
            }
        };
        if let Some(appending) = &mut self.head.appending {
            appending.landed = appending.landed.max(appending.offset + u64::from(id) + 1).min(appending.rows);
        }
        if let Some(&slot) = self.flight.get(id as usize) {
            self.settle_slot(slot, outcome);
        }
        Some(id)
    }

    /// Records that an earlier attempt at these changes of the last plan may land after their outcomes.
    pub fn may_land_again(&mut self, changes: &[ChangeId], now: Instant) {
        for &slot in changes.iter().filter_map(|&id| self.flight.get(id as usize)) {
            self.ledger.set_flags(slot, self.ledger.flags(slot) | Flags::ECHO);
            self.head.resend_at = Some(now.after(LATE_WRITE_WINDOW));
        }
    }

    fn settle_slot(&mut self, slot: Slot, outcome: &Outcome) {
        let doubt = self.ledger.flags(slot).only(Flags::IN_DOUBT);
        let flags = self.ledger.flags(slot).without(Flags::IN_DOUBT);
        let landed = !matches!(outcome, Outcome::Missing | Outcome::Rejected(_));
        let gone =
            doubt.any(Flags::DELETING | Flags::MARKING) && matches!(outcome, Outcome::Missing | Outcome::Deleted);
        match doubt {
            Flags::NONE => return,
            _ if gone => self.ledger.retire(slot),
            Flags::SYNCING if landed => {
                self.ledger.set_flags(slot, flags.without(Flags::MARKED) | Flags::EXISTS | Flags::SYNCED)
            }
            Flags::UNMARKING if landed && !flags.any(Flags::LATE) => {
                self.ledger.set_flags(slot, flags.without(Flags::MARKED))
            }
            Flags::MARKING if landed => self.ledger.set_flags(slot, flags | Flags::HANDLED),
            _ => self.ledger.set_flags(slot, flags),
        }
        self.head.history.owed = self.head.history.owed.saturating_sub(u64::from(landed || gone));

        // Any of the values may be the last to land.
        if flags.any(Flags::LATE) {
            return self.ledger.own_meant(slot);
        }
        let traces = self.ledger.traces(slot);
        let is_meant = |trace: &Trace| trace.kind == TraceKind::Meant;
        let replaced = |trace: &Trace| {
            !is_meant(trace) && traces.iter().any(|other| is_meant(other) && other.column == trace.column)
        };
        let kept = traces.iter().filter(|trace| if landed { !replaced(trace) } else { !is_meant(trace) });
        let settled =
            kept.map(|trace| if is_meant(trace) { Trace { kind: TraceKind::Written, ..*trace } } else { *trace });
        self.ledger.set_traces(slot, settled.collect());
    }

    /// Starts the journal of a plan whose changes are to these slots.
    pub(crate) fn take_off(&mut self, flight: Vec<Slot>) {
        // Runs that fail never reach the compaction at the end, and each leaves its journal.
        self.compact_for(self.head.checkpoint_entries);
        self.flight_ids.clear();
        self.flight_is_new = !flight.is_empty();
        self.flight = flight;
    }

    /// The flags that a key keeps whatever is planned for it now. `digest` is its row in this snapshot, if it has one.
    ///
    /// Where an earlier write could still land on top of ours with other values, the key is to be sent again.
    pub(crate) fn inherit(&mut self, slot: Slot, digest: Option<&Digest>, spec: &Spec) -> Flags {
        let flags = self.ledger.flags(slot);
        let kept = flags.only(Flags::OWNED | Flags::EXISTS | Flags::MARKED | Flags::LATE).without(Flags::ECHO);
        if !flags.any(Flags::IN_DOUBT | Flags::ECHO) {
            return kept | Flags::KNOWN;
        }
        // Or the outcome of the next write, such as a mark, would be taken for theirs.
        self.ledger.own_meant(slot);
        if spec.profile.fenced {
            return kept | Flags::KNOWN;
        }
        let is_same_again = match digest {
            Some(digest) => flags.any(Flags::SYNCING) && digest == self.ledger.digest(slot),
            None => flags.any(Flags::MARKING | Flags::DELETING) && !flags.any(Flags::RESTORING),
        };
        self.head.resend_at = Some(spec.now.after(LATE_WRITE_WINDOW));
        let late = match () {
            () if is_same_again && !flags.any(Flags::ECHO) => Flags::ECHO,
            () if flags.any(Flags::MARKED) => Flags::RESEND | Flags::LATE_MARK,
            () => Flags::RESEND,
        };
        kept | Flags::KNOWN | late
    }

    /// Draws the conclusions that time and recovery allow, before a new plan is made.
    pub(crate) fn catch_up(&mut self, spec: &Spec) {
        if self.head.resend_at.take_if(|at| *at <= spec.now).is_some() {
            for slot in 0..self.ledger.len() {
                let flags = self.ledger.flags(slot);
                if flags.any(Flags::RESEND) {
                    let marked = if flags.any(Flags::LATE_MARK) { Flags::MARKED } else { Flags::NONE };
                    self.ledger.set_flags(slot, flags.without(Flags::LATE | Flags::SYNCED | Flags::HANDLED) | marked);
                } else if flags.any(Flags::ECHO) {
                    self.ledger.set_flags(slot, flags.without(Flags::ECHO));
                }
            }
        }
        if let Some(ended) = self.head.appending.take_if(|appending| appending.landed == appending.rows) {
            self.head.history.signature = Some(ended.signature);
        }
        self.head.appending.take_if(|appending| appending.landed == 0);
    }
}
