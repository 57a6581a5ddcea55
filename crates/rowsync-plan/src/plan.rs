//! A plan, and what carrying it out does to the state.

use std::collections::{BTreeMap, HashMap};
use std::mem;
use std::sync::Arc;

use rowsync_core::sink::{Action, ChangeId, Op, Outcome, RowRef, Totals};
use rowsync_core::{Compare, Result};

use crate::guards::Figures;
use crate::state::{Appending, Approved, Slot, push_bounded};
use crate::wire::put_bytes;
use crate::{Draft, Findings, Guard, PlanId, RowStatus, Signature, Spec, State, Steps, Undoable};

const UNDOABLE_KEPT: usize = 5;
/// How many tries at one plan keep their before-images. A later try plans what is left of an earlier one.
const TRIES_KEPT: usize = 3;
const IMAGE_BYTES: usize = 8 << 20;

/// What is known of one change.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Fate {
    InDoubt,
    Created,
    Written,
    Missing,
    Rejected,
}

/// The changes that bring a target in step with a snapshot, or that take a run back.
///
/// To carry one out: [`Self::judge`] it, [`Self::begin`], store before-images until [`Self::stage_images`] has none left,
/// commit the state, send its [`Self::steps`] and [`Self::settle`] each, [`Self::finish`], and commit again. The state of
/// a plan that does not begin must not be committed.
pub struct Plan {
    pub(crate) spec: Arc<Spec>,
    pub(crate) state: State,
    pub(crate) signature: Signature,
    pub(crate) findings: Findings,
    pub(crate) figures: Figures,
    pub(crate) match_rates: BTreeMap<String, f64>,
    steps: Arc<Steps>,
    flight: Vec<Slot>,
    unmatched: u64,
    /// Whether the sink is to be asked to write.
    writes: bool,
    is_undo: bool,
    fates: Vec<Fate>,
    /// The outcomes that say more than their fate and are wanted.
    details: HashMap<ChangeId, Outcome>,
    /// The next chunk to store as before-images, and the bytes that wait for a blob.
    imaging: Option<(usize, Vec<u8>)>,
    /// Whether this run added the last of the undoable runs, and did not only resume it.
    owns_images: bool,
}

impl Plan {
    pub(crate) fn of_draft(draft: Draft, steps: Steps, flight: Vec<Slot>, figures: Figures, unmatched: u64) -> Self {
        let Draft { spec, state, signature, findings, has_rows, .. } = draft;
        // A table that is swapped whole has to be, even for no rows.
        let writes = steps.totals.changes() > 0 || (spec.action == Action::Replace && has_rows && !spec.profile.reads);
        Self {
            figures,
            unmatched,
            writes,
            is_undo: false,
            ..Self::of_undo(spec, state, signature, findings, steps, flight)
        }
    }

    pub(crate) fn of_undo(
        spec: Arc<Spec>,
        state: State,
        signature: Signature,
        findings: Findings,
        steps: Steps,
        flight: Vec<Slot>,
    ) -> Self {
        Self {
            fates: vec![Fate::InDoubt; steps.totals.changes() as usize],
            writes: steps.totals.changes() > 0,
            steps: Arc::new(steps),
            figures: Figures::default(),
            match_rates: BTreeMap::new(),
            unmatched: 0,
            is_undo: true,
            details: HashMap::new(),
            imaging: None,
            owns_images: false,
            spec,
            state,
            signature,
            findings,
            flight,
        }
    }

    /// The snapshot's signature.
    pub fn signature(&self) -> &Signature {
        &self.signature
    }

    /// The size of the plan.
    pub fn totals(&self) -> Totals {
        self.steps.totals
    }

    /// Whether the sink has anything to do.
    pub fn writes(&self) -> bool {
        self.writes
    }

    /// The changes.
    pub fn steps(&self) -> Arc<Steps> {
        Arc::clone(&self.steps)
    }

    /// The rows as they will be if every change succeeds.
    pub fn expected(&self) -> &Findings {
        &self.findings
    }

    /// The state, to commit it or to set its note.
    pub fn state_mut(&mut self) -> &mut State {
        &mut self.state
    }

    /// The state, for the next plan.
    pub fn into_state(self) -> State {
        self.state
    }

    /// Whether the plan may go ahead though these guards tripped.
    pub(crate) fn pass(&mut self, id: &PlanId, guards: Vec<Guard>) -> bool {
        let head = &mut self.state.head;
        if let Some(other) = head.approved.take_if(|approved| approved.signature != self.signature) {
            head.history.approvals.retain(|id| *id != other.id);
        }
        if head.history.approvals.contains(id) {
            head.approved = Some(Approved { id: id.clone(), signature: self.signature.clone(), guards });
            return true;
        }
        guards.iter().all(|guard| head.approved.as_ref().is_some_and(|approved| approved.guards.contains(guard)))
    }

    /// Puts the planned keys in doubt, and clears the stored signature.
    pub fn begin(&mut self) {
        self.state.take_off(mem::take(&mut self.flight));
        let (head, rows, changes) = (&mut self.state.head, self.findings.rows, self.steps.totals.changes());
        let rejects: u64 = self.findings.causes.iter().map(|cause| cause.rows).sum();
        head.history.owed = changes + rejects + self.findings.held_back + self.unmatched;
        let previous = head.history.signature.clone();
        head.appending = None;
        if self.is_undo {
            let undone = head.history.undoable.last().filter(|_| self.steps.layout.action == Action::AppendAll);
            head.history.signature = undone.and_then(|run| run.previous.clone());
            // Or the Undone guard would stop every run at that delivery.
            if let Some(held) = head.history.held.take_if(|held| held.signature == self.signature) {
                head.history.cursor = Some(held.cursor);
            }
            head.history.approvals.clear();
            head.approved = None;
            return push_bounded(&mut head.undone, self.signature.clone(), UNDOABLE_KEPT);
        }
        if !self.writes {
            return;
        }
        if self.spec.action == Action::AppendAll {
            // The last export that was appended in full stays known, or it would be appended again should it come back.
            let landed = rows.read - changes;
            head.appending =
                Some(Appending { signature: self.signature.clone(), rows: rows.read, offset: landed, landed });
        } else {
            head.history.signature = None;
        }
        if !self.spec.profile.undo {
            return head.history.undoable.clear();
        }
        let (layout, fields) = (self.steps.layout.clone(), self.steps.fields.clone());
        let is_resumed = |run: &Undoable| {
            !run.finished && run.signature == self.signature && run.layout == layout && run.fields == fields
        };
        self.owns_images = !head.history.undoable.last().is_some_and(is_resumed);
        if self.owns_images {
            let run = Undoable {
                at: self.spec.now,
                signature: self.signature.clone(),
                layout,
                fields,
                previous,
                finished: false,
                parts: Vec::new(),
            };
            head.history.undoable.push(run);
            keep_newest(&mut head.history.undoable, |run| !run.finished);
        }
        if let Some(run) = head.history.undoable.last_mut() {
            run.parts.truncate(TRIES_KEPT - 1);
            run.parts.push(Vec::new());
        }
        self.imaging = Some((0, Vec::new()));
    }

    /// Adds up to 8 MiB of before-images to the state's next commit, and says whether more are left.
    pub fn stage_images(&mut self) -> Result<bool> {
        let Some((mut next, mut bytes)) = self.imaging.take() else { return Ok(false) };
        let mut exhausted = false;
        while bytes.len() <= IMAGE_BYTES && !exhausted {
            let chunk = self.steps.spool.chunk(next)?;
            chunk.iter().for_each(|chunk| put_bytes(&mut bytes, chunk));
            (exhausted, next) = (chunk.is_none(), next + 1);
        }
        let rest = bytes.split_off(bytes.len().min(IMAGE_BYTES));
        let part = self.state.stage("images", &bytes);
        self.state
            .head
            .history
            .undoable
            .last_mut()
            .and_then(|run| run.parts.last_mut())
            .into_iter()
            .for_each(|parts| parts.push(part.clone()));
        self.imaging = (!rest.is_empty()).then_some((next, rest));
        Ok(self.imaging.is_some())
    }

    /// Records what came of a change, and says whether that was news.
    pub fn settle(&mut self, row: RowRef, outcome: Outcome) -> bool {
        let Some(id) = self.state.settle(&row, &outcome) else { return false };
        let Some(fate @ Fate::InDoubt) = self.fates.get_mut(id as usize) else { return false };
        *fate = match outcome {
            Outcome::Created(_) => Fate::Created,
            Outcome::Missing => Fate::Missing,
            Outcome::Rejected(_) => Fate::Rejected,
            _ => Fate::Written,
        };
        if *fate == Fate::Rejected || self.spec.log_rows {
            self.details.insert(id, outcome);
        }
        true
    }

    /// How many changes have been written.
    pub fn written(&self) -> u64 {
        self.fates.iter().filter(|fate| matches!(fate, Fate::Created | Fate::Written)).count() as u64
    }

    /// Whether the target has answered for every change, and refused none.
    pub fn has_landed(&self) -> bool {
        self.fates.iter().all(|fate| !matches!(fate, Fate::InDoubt | Fate::Rejected))
    }

    /// Ends a plan whose every change has an outcome. The signature is stored if every row succeeded.
    pub fn finish(&mut self) {
        let complete = self.findings.causes.is_empty() && self.has_landed();
        let wrote_nothing = self.written() == 0;
        let head = &mut self.state.head;
        (head.note, head.appending) = (None, None);
        head.history.established |= self.writes || (!self.is_undo && self.findings.rows.unchanged > 0);
        if self.is_undo {
            head.history.undoable.pop_if(|_| complete);
            head.history.owed = 0;
            return self.state.compact();
        }
        let runs = &mut head.history.undoable;
        runs.pop_if(|_| self.owns_images && wrote_nothing);
        runs.last_mut().into_iter().for_each(|run| run.finished = true);
        keep_newest(runs, |run| run.finished);
        if runs.iter().filter(|run| run.finished).count() == UNDOABLE_KEPT {
            runs.drain(..runs.iter().take_while(|run| !run.finished).count());
        }
        if self.spec.action != Action::AppendAll {
            head.history.signature = complete.then(|| self.signature.clone());
        } else if self.writes {
            // Even if the target refused some rows, since sending the export again would double the others.
            head.history.signature = Some(self.signature.clone());
        }
        if complete {
            head.history.owed =
                self.unmatched + self.fates.iter().filter(|fate| **fate == Fate::Missing).count() as u64;
            head.approved = None;
        }
        // An approval that waited on would let that export through on some later day, and every empty one is the same.
        head.history.approvals.retain(|id| head.approved.as_ref().is_some_and(|in_use| in_use.id == *id));
        if self.spec.profile.compare == Compare::Live || head.history.last_reconciled.is_none() {
            head.history.last_reconciled = Some(self.spec.now);
        }
        if self.writes {
            head.undone.clear();
        }
        head.history.match_rates.append(&mut self.match_rates);
        head.rows = self.findings.rows.read;
        self.state.compact();
    }

    /// The rows as they are after the outcomes so far. A change without an outcome counts as skipped.
    pub fn outcome(&self) -> Result<Findings> {
        let mut findings = self.findings.clone();
        let source_rows = (findings.rows.created + findings.rows.updated) as usize;
        (findings.rows.created, findings.rows.updated) = (0, 0);
        for fate in self.fates.iter().take(source_rows) {
            match fate {
                Fate::Created => findings.rows.created += 1,
                Fate::Written => findings.rows.updated += 1,
                Fate::InDoubt | Fate::Missing => findings.rows.skipped += 1,
                Fate::Rejected => {}
            }
        }
        let mut ids = 0..;
        if !self.details.is_empty() {
            self.steps.for_each(|step| {
                let key = || step.key(&self.steps.layout.key);
                let (status, result) = match ids.next().and_then(|id| self.details.get(&id)) {
                    Some(Outcome::Rejected(problem)) => return findings.reject(step.line, key(), problem),
                    Some(Outcome::Created(at)) => (RowStatus::Created, at.as_ref().map_or("", |at| at.as_str())),
                    Some(Outcome::Updated(at)) if step.line.is_some() => {
                        (RowStatus::Updated, at.as_ref().map_or(step.address, |at| at.as_str()))
                    }
                    Some(Outcome::Missing) => (RowStatus::Skipped, "the row is no longer in the target"),
                    Some(_) => {
                        (if step.op == Op::Delete { RowStatus::Deleted } else { RowStatus::Marked }, step.address)
                    }
                    None => (RowStatus::Skipped, "the run stopped before this row was confirmed"),
                };
                findings.log(step.line, status, || (key(), result.to_owned()));
            })?;
        }
        findings.tidy();
        Ok(findings)
    }
}

/// Bounds the runs of one kind. Finished and failed runs count apart, so that a week of failures costs no undo.
fn keep_newest(runs: &mut Vec<Undoable>, is_of_kind: impl Fn(&Undoable) -> bool) {
    let mut surplus = runs.iter().filter(|run| is_of_kind(run)).count().saturating_sub(UNDOABLE_KEPT);
    runs.retain(|run| {
        let goes = surplus > 0 && is_of_kind(run);
        surplus -= usize::from(goes);
        !goes
    });
}
