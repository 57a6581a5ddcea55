//! Source rows of the actions that have a key.

use rowsync_core::sink::{Action, LiveRow, Op};
use rowsync_core::{Problem, Result, Value};

use super::cells::Decided;
use super::live::{LiveIndex, stored_key};
use super::{Candidate, Resolver, same};
use crate::planner::Seen;
use crate::state::{Flags, Slot};
use crate::steps::Step;
use crate::{Conflict, RowStatus};

/// What is to be done with a source row.
enum Fate {
    Send(Decided),
    /// The target has it, as far as this job may write it.
    Matched(Decided),
    /// An `update` has no row for it.
    Unmatched,
}

impl Resolver<'_> {
    pub(super) fn keyed(&mut self) -> Result<()> {
        let ledger = &self.draft.state.ledger;
        let was_there = |slot: &Slot| ledger.flags(*slot).only(Flags::KNOWN | Flags::LEFT) == Flags::KNOWN;
        self.figures.removed.whole = (0..ledger.len()).filter(was_there).count() as u64;
        let index = LiveIndex::new(self.live, ledger, &self.spec.key, &self.spec.key_rules);
        let (compares, mut added, mut key) = (self.draft.compares_rows(), Vec::new(), String::new());
        let sample = self.draft.sample().into_iter().collect();
        self.for_each_candidate(|this, candidate, step, live| {
            if this.draft.seen[candidate.slot as usize] != Seen::Candidate {
                return Ok(());
            }
            let fitted = this.fit_keyed(candidate.slot, step, &mut key);
            let row = fitted.and_then(|()| if compares { index.row(live, candidate.slot) } else { Ok(None) });
            match row.and_then(|row| Ok((this.decide(candidate.slot, step, row, compares)?, row))) {
                Ok((fate, row)) => {
                    added.extend((step.is_new && matches!(fate, Fate::Send(_))).then_some(candidate.slot));
                    this.carry_out(candidate, step, row, fate)
                }
                Err(problem) => {
                    this.draft.findings.reject(step.line, step.key(&this.spec.key), &problem);
                    Ok(())
                }
            }
        })?;
        self.count_churn(&added, sample, &index);
        self.removals(&index)
    }

    fn fit_keyed(&self, slot: Slot, step: &mut Step<'_>, key: &mut String) -> Result<(), Problem> {
        self.columns.fit(step)?;
        let has_key = stored_key(&self.spec.key, &self.spec.key_rules, |at| step.cells[at].value.borrowed(), key);
        if has_key && key.as_bytes() == self.draft.state.ledger.key(slot) {
            return Ok(());
        }
        let message = format!(
            "the target would store the key {} as {}, and the row would not be found again. Convert it in the mapping",
            Value::from(self.draft.state.ledger.owned_key(slot).to_string()).quoted(),
            Value::from(step.key(&self.spec.key)).quoted(),
        );
        Err(Problem::new("KEY_CHANGED", message))
    }

    fn decide<'r>(
        &self,
        slot: Slot,
        step: &mut Step<'r>,
        row: Option<LiveRow<'r>>,
        compares: bool,
    ) -> Result<Fate, Problem> {
        let ledger = &self.draft.state.ledger;
        let flags = ledger.flags(slot);
        step.unmarks = flags.any(Flags::MARKED);
        if let Some(row) = row {
            let decided = self.columns.update(step, row, ledger.traces(slot))?;
            return Ok(if step.writes() { Fate::Send(decided) } else { Fate::Matched(decided) });
        }
        match (self.spec.action, compares) {
            (Action::Update, true) => return Ok(Fate::Unmatched),
            (_, true) => return self.columns.create(step).map(Fate::Send),
            (Action::AppendNew, false) if flags.any(Flags::EXISTS) && !step.unmarks => {
                return Ok(Fate::Matched(Decided::default()));
            }
            (Action::AppendNew, false) if !step.unmarks => return self.columns.create(step).map(Fate::Send),
            (Action::Upsert, false) => (step.op, step.is_new) = (Op::Upsert, !flags.any(Flags::EXISTS)),
            _ => {}
        }
        self.columns.send_whole(step).map(|()| Fate::Send(Decided::default()))
    }

    fn carry_out(
        &mut self,
        Candidate { slot, digest, print }: Candidate,
        step: &mut Step<'_>,
        row: Option<LiveRow<'_>>,
        fate: Fate,
    ) -> Result<()> {
        let key = &self.spec.key;
        let kept = self.draft.state.inherit(slot, Some(&digest), self.spec);
        let (flags, decided) = match fate {
            Fate::Unmatched => {
                self.unmatched += 1;
                self.skip(step, "the target has no row with this key");
                (kept.only(Flags::KNOWN | Flags::RESEND), Decided::default())
            }
            Fate::Matched(decided) => {
                let differs = |at: usize| {
                    let compared = !key.contains(&at) && !self.spec.columns[at].is_timestamp();
                    compared
                        && row.is_none_or(|row| !same(&self.columns.fields[at], &step.cells[at].value, &row.get(at)))
                };
                if self.spec.action == Action::AppendNew && (0..self.spec.columns.len()).any(differs) {
                    self.skip(step, "the target already has a row with this key");
                }
                (kept.without(Flags::MARKED) | Flags::OWNED | Flags::EXISTS | Flags::SYNCED, decided)
            }
            Fate::Send(decided) => (kept | Flags::OWNED | Flags::SYNCING, decided),
        };
        self.report_conflicts(step, row, &decided);
        let ledger = &mut self.draft.state.ledger;
        ledger.set_flags(slot, flags);
        ledger.set_digest(slot, digest, print);
        let may_land = if flags.any(Flags::LATE) { ledger.traces(slot).to_vec() } else { Vec::new() };
        ledger.set_traces(slot, decided.traces);
        if !may_land.is_empty() {
            ledger.add_written(slot, &may_land);
        }
        if !flags.any(Flags::SYNCING) {
            return Ok(());
        }
        for (at, cell) in step.cells.iter_mut().enumerate().filter(|(at, _)| !key.contains(at)) {
            let empties = |before| self.columns.is_filled(at, before) && !self.columns.is_filled(at, &cell.value);
            self.blanked[at] +=
                u64::from(self.columns.marks[at].is_none() && cell.before.as_ref().is_some_and(empties));
            if !cell.written {
                cell.value = Value::Blank;
            }
        }
        self.flight.push(slot);
        self.emit(step)
    }

    pub(super) fn report_conflicts(&mut self, step: &Step<'_>, row: Option<LiveRow<'_>>, decided: &Decided) {
        for &(at, kind) in &decided.conflicts {
            self.draft.findings.conflict(|| {
                let (name, live) = (&self.columns.fields[at].name, row.map(|row| row.get(at)));
                Conflict::of_row(step.line, step.key(&self.spec.key), kind).in_cell(
                    name,
                    &step.cells[at].value,
                    live.as_ref(),
                )
            });
        }
    }

    fn skip(&mut self, step: &Step<'_>, why: &str) {
        self.draft.findings.rows.skipped += 1;
        self.draft.findings.log(step.line, RowStatus::Skipped, || (step.key(&self.spec.key), why.to_owned()));
    }
}
