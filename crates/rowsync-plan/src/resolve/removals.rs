//! Rows that have left the source.

use rowsync_core::sink::Op;
use rowsync_core::{Result, Value};

use super::live::LiveIndex;
use super::{Resolver, same};
use crate::Removal;
use crate::guards::Share;
use crate::state::{Flags, Slot};
use crate::steps::Step;

impl Resolver<'_> {
    pub(super) fn removals(&mut self, index: &LiveIndex) -> Result<()> {
        let (absent, holds_back) = (std::mem::take(&mut self.draft.absent), self.draft.holds_back());
        let count = |wanted: fn(Flags) -> bool| {
            absent.iter().filter(|&&slot| wanted(self.draft.state.ledger.flags(slot))).count() as u64
        };
        let left = count(|flags| !flags.any(Flags::LEFT)).saturating_sub(self.draft.unidentified);
        // Removals that were held back run by run are judged together when they are about to happen.
        let released =
            if holds_back || self.spec.removal == Removal::Keep { 0 } else { count(|flags| flags.any(Flags::HELD)) };
        self.figures.removed = Share { part: left + released, whole: self.figures.removed.whole + released };
        self.draft.findings.rows.removed = left;

        // Each row without a sound key may be one of these, so that many stay in the baseline that the guards go by.
        let mut spared = if self.spec.removal == Removal::Keep { self.draft.unidentified } else { 0 };
        for slot in absent {
            let flags = self.draft.state.ledger.flags(slot);
            if spared > 0 && !flags.any(Flags::LEFT) {
                spared -= 1;
                continue;
            }
            if holds_back && flags.any(Flags::OWNED) {
                self.draft.findings.held_back += 1;
                let held = if flags.any(Flags::LEFT) { Flags::NONE } else { Flags::LEFT | Flags::HELD };
                self.draft.state.ledger.set_flags(slot, flags.without(Flags::SYNCED) | held);
            } else if self.spec.removal != Removal::Keep && flags.any(Flags::OWNED) {
                self.remove(slot, index)?;
            } else {
                // The row stays as it is. Should it come back, only the state can tell its edits, or an unread target's rows.
                let remembered = self.draft.state.inherit(slot, None, self.spec) | Flags::LEFT | Flags::HANDLED;
                let matters = remembered.any(Flags::LATE)
                    || (flags.any(Flags::OWNED) && (self.spec.keeps_edits() || !self.spec.profile.reads));
                self.draft.state.ledger.set_flags(slot, if matters { remembered } else { Flags::NONE });
            }
        }
        Ok(())
    }

    fn remove(&mut self, slot: Slot, index: &LiveIndex) -> Result<()> {
        let flags = self.draft.state.inherit(slot, None, self.spec) | Flags::LEFT;
        self.draft.state.ledger.set_flags(slot, flags);
        let key = self.draft.state.ledger.owned_key(slot);
        let row = match index.row(self.live, slot) {
            Ok(None) if self.spec.profile.reads => {
                self.draft.state.ledger.retire(slot);
                return Ok(());
            }
            Ok(row) => row,
            Err(problem) => {
                self.draft.findings.reject(None, Some(key.to_string()), &problem);
                return Ok(());
            }
        };

        let mut step = Step::new(self.columns.fields.len());
        for (&at, part) in self.spec.key.iter().zip(key.parts()) {
            step.cells[at].value = row.map_or(Value::from(part), |row| row.get(at));
        }
        let goal = if self.spec.removal == Removal::Delete {
            step.op = Op::Delete;
            row.into_iter().for_each(|row| step.delete(row));
            Flags::DELETING
        } else {
            step.address = row.map_or("", |row| row.address().as_str());
            for (at, mark) in self.columns.marks.iter().enumerate().filter_map(|(at, mark)| Some((at, mark.as_ref()?)))
            {
                if row.is_none_or(|row| !row.is_formula(at) && !same(&self.columns.fields[at], mark, &row.get(at))) {
                    let cell = &mut step.cells[at];
                    (cell.value, cell.written, cell.before) = (mark.clone(), true, row.map(|row| row.get(at)));
                }
            }
            Flags::MARKED | if step.writes() { Flags::MARKING } else { Flags::HANDLED }
        };
        self.draft.state.ledger.set_flags(slot, flags | goal);
        if goal.any(Flags::HANDLED) {
            return Ok(());
        }
        self.columns.note_ours(&mut step, self.draft.state.ledger.traces(slot));
        self.flight.push(slot);
        self.steps.push(&step)
    }
}
