//! The second half of planning: changed rows against the target's fields and live rows.

mod cells;
mod churn;
mod keyed;
mod keyless;
pub(crate) mod live;
mod removals;

use std::sync::Arc;

use rowsync_core::sink::{Action, Field, LiveRows};
use rowsync_core::{Compare, Error, Result, Value};

use crate::digest::Digest;
use crate::guards::{Figures, Share};
use crate::recall::Print;
use crate::spool::chunks;
use crate::state::Slot;
use crate::steps::{Step, StepWriter};
use crate::wire::Reader;
use crate::{Draft, Plan, Spec};
use cells::Columns;

/// A draft on its way to a plan. It changes the state in memory as if the plan were to begin.
struct Resolver<'a> {
    spec: &'a Spec,
    columns: Columns<'a>,
    live: &'a LiveRows,
    draft: Draft,
    steps: StepWriter,
    flight: Vec<Slot>,
    figures: Figures,
    /// Of each field, how many filled cells the plan empties.
    blanked: Vec<u64>,
    /// Rows that `update` found no match for.
    unmatched: u64,
}

impl Draft {
    /// Makes the plan. `fields` are what the target bound [`Spec::layout`] to, and `live` is [`Self::wanted`].
    pub fn resolve(self, fields: &[Field], live: Option<&LiveRows>) -> Result<Plan> {
        let (spec, none) = (Arc::clone(&self.spec), LiveRows::default());
        spec.check_fields(fields)?;
        if live.is_none() && self.wanted().is_some() {
            return Err(Error::fix_job("BAD_SETTING", "this plan needs the target's live rows"));
        }
        let mut resolver = Resolver {
            spec: &spec,
            columns: Columns::new(&spec, fields)?,
            live: live.unwrap_or(&none),
            steps: StepWriter::new(self.candidates.another()),
            flight: Vec::new(),
            figures: Figures::default(),
            blanked: vec![0; fields.len()],
            unmatched: 0,
            draft: self,
        };
        match spec.action {
            Action::AppendAll => resolver.append()?,
            Action::Replace => resolver.replace()?,
            _ => resolver.keyed()?,
        }
        resolver.finish()
    }
}

impl<'a> Resolver<'a> {
    /// Visits the spooled rows, each as an update that holds its mapped values and writes none of them yet.
    fn for_each_candidate(
        &mut self,
        mut visit: impl for<'r> FnMut(&mut Self, Candidate, &mut Step<'r>, &'r LiveRows) -> Result<()>,
    ) -> Result<()> {
        let spool = std::mem::replace(&mut self.draft.candidates, Box::new(Vec::new()));
        for chunk in chunks(&*spool).take(if self.draft.has_rows { usize::MAX } else { 0 }) {
            let chunk = chunk?;
            let (mut reader, mut step) = (Reader(&chunk), Step::new(self.columns.fields.len()));
            while !reader.is_empty() {
                let slot = reader.number()? as Slot;
                step.reset(Some(reader.number()?));
                let candidate = Candidate { slot, digest: reader.array()?, print: reader.array()? };
                for cell in &mut step.cells[..self.spec.columns.len()] {
                    cell.value = reader.value()?;
                }
                visit(self, candidate, &mut step, self.live)?;
            }
        }
        Ok(())
    }

    /// Adds a source row's step to the plan.
    fn emit(&mut self, step: &Step<'_>) -> Result<()> {
        let rows = &mut self.draft.findings.rows;
        *if step.is_new { &mut rows.created } else { &mut rows.updated } += 1;
        self.steps.push(step)
    }

    fn finish(self) -> Result<Plan> {
        let Self { spec, columns, live, mut draft, steps, flight, mut figures, blanked, unmatched } = self;
        figures.updated = Share { part: draft.findings.rows.updated, whole: draft.findings.rows.read };
        for (at, lost) in blanked.into_iter().enumerate().filter(|(_, lost)| *lost > 0) {
            let read = live.rows().filter(|row| columns.is_filled(at, &row.get(at))).count() as u64;
            // Where only changed rows were read, the others are taken to be as the source has them.
            let all_read = spec.profile.compare == Compare::Live || spec.action == Action::Replace;
            let whole = if all_read { read } else { read.max(lost + draft.filled.get(at).copied().unwrap_or(0)) };
            figures.blanked.push((columns.fields[at].name.clone(), Share { part: lost, whole }));
        }
        draft.findings.tidy();
        let steps = steps.finish(spec.layout(), columns.fields.iter().map(|field| field.name.clone()).collect())?;
        Ok(Plan::of_draft(draft, steps, flight, figures, unmatched))
    }
}

/// A spooled row's place in the ledger, its digest and its print.
#[derive(Clone, Copy)]
struct Candidate {
    slot: Slot,
    digest: Digest,
    print: Print,
}

/// Whether writing `value` over `live` would change nothing.
#[inline]
pub(crate) fn same(field: &Field, value: &Value<'_>, live: &Value<'_>) -> bool {
    value == live || field.comparable(value.borrowed()) == field.comparable(live.borrowed())
}

/// Whether an unmapped cell holds nothing that a person put there. An unticked checkbox comes with the row.
pub(crate) fn is_vacant(value: &Value<'_>) -> bool {
    matches!(value, Value::Blank | Value::Bool(false))
}
