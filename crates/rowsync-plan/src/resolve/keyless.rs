//! The actions that have no key: append and replace.

use std::collections::HashMap;

use rowsync_core::Result;
use rowsync_core::sink::LiveRow;

use super::live::content;
use super::{Resolver, is_vacant};
use crate::digest::Digest;
use crate::guards::Share;
use crate::steps::Step;

impl Resolver<'_> {
    pub(super) fn append(&mut self) -> Result<()> {
        let mapped = &self.columns.fields[..self.spec.columns.len()];
        let mut twins: HashMap<Digest, u64> = HashMap::new();
        self.live.rows().for_each(|row| *twins.entry(content(mapped, |at| row.get(at))).or_default() += 1);

        let resumed =
            self.draft.state.head.appending.as_ref().filter(|appending| appending.signature == self.draft.signature);
        let mut landed = resumed.map_or(0, |appending| appending.landed);
        self.for_each_candidate(|this, _, step, _| {
            if landed > 0 {
                landed -= 1;
                return Ok(());
            }
            if let Err(problem) = this.columns.fit(step).and_then(|()| this.columns.create(step)) {
                this.draft.findings.reject(step.line, None, &problem);
                return Ok(());
            }
            if !twins.is_empty() {
                step.place = twins.get(&content(mapped, |at| step.cells[at].value.borrowed())).copied().unwrap_or(0);
            }
            this.emit(step)
        })
    }

    pub(super) fn replace(&mut self) -> Result<()> {
        if !self.draft.has_rows {
            return Ok(());
        }
        // Values move between rows here, so a column loses what its filled cells fall by.
        let (mut filled, mut position) = (vec![0; self.columns.fields.len()], 0);
        self.for_each_candidate(|this, _, step, live| {
            let row = live.row(position);
            step.place = position as u64;
            position += 1;
            let decided = this.columns.fit(step).and_then(|()| match row {
                Some(row) => this.columns.update(step, row, &[]),
                None => this.columns.create(step),
            });
            match decided {
                Ok(decided) => this.report_conflicts(step, row, &decided),
                Err(problem) => {
                    this.draft.findings.reject(step.line, None, &problem);
                    step.reset(None);
                }
            }
            for (at, cell) in step.cells.iter_mut().enumerate() {
                if let Some(row) = row.filter(|_| !cell.written) {
                    cell.value = row.get(at);
                }
                filled[at] += u64::from(this.columns.is_filled(at, &cell.value));
            }
            if step.writes() || step.is_new { this.emit(step) } else { Ok(()) }
        })?;

        let (rows, live) = (self.draft.findings.rows.read, self.live);
        let before = if self.spec.profile.reads { live.len() as u64 } else { self.draft.state.head.rows };
        self.draft.findings.rows.removed = before.saturating_sub(rows);
        self.figures.removed = Share { part: before.saturating_sub(rows), whole: before };
        for (at, after) in filled.into_iter().enumerate() {
            // Rows that the table shrinks by are the Removals guard's, but not what people have added to them.
            let added =
                |row: &LiveRow<'_>| at >= self.spec.columns.len() && !row.is_formula(at) && !is_vacant(&row.get(at));
            let counted = live.rows().take(position).chain(live.rows().skip(position).filter(added));
            let before = counted.filter(|row| self.columns.is_filled(at, &row.get(at))).count();
            self.blanked[at] = (before as u64).saturating_sub(after);
        }

        let mut step = Step::new(self.columns.fields.len());
        // From the bottom up, so that however many are deleted, the rest keep the positions that undo knows them by.
        for (place, row) in (position..live.len()).rev().filter_map(|place| Some((place, live.row(place)?))) {
            step.delete(row);
            step.place = place as u64;
            self.steps.push(&step)?;
        }
        Ok(())
    }
}
