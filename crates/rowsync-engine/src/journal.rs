//! What a sink sees of a run: the plan's changes, and the journal.

use std::sync::Arc;

use rowsync_core::sink::{Change, ChangeId, Changes, Journal, Layout, Outcome, Outcomes, RowRef, Totals};
use rowsync_core::store::Blob;
use rowsync_core::{Context, Error, Result, async_trait};
use rowsync_plan::{Plan, State, Steps};

use crate::keeper::Keeper;
use crate::offload::{Offloaded, offload};
use crate::{Event, Pipeline};

const NOTE_BYTES: usize = Blob::MAX_BYTES - (1 << 20);

/// What a journal records into: a plan, or the bare state while an earlier run's plan is settled.
pub(crate) trait Journaled: Send + 'static {
    fn state(&mut self) -> &mut State;

    /// Says whether the outcome was news about this run's plan.
    fn record(&mut self, row: RowRef, outcome: Outcome) -> bool;
}

impl Journaled for Plan {
    fn state(&mut self) -> &mut State {
        self.state_mut()
    }

    fn record(&mut self, row: RowRef, outcome: Outcome) -> bool {
        self.settle(row, outcome)
    }
}

impl Journaled for State {
    fn state(&mut self) -> &mut State {
        self
    }

    fn record(&mut self, row: RowRef, outcome: Outcome) -> bool {
        self.settle(&row, &outcome);
        false
    }
}

/// The journal of one write or recovery.
pub(crate) struct Recorder<'a, T> {
    pipeline: &'a Pipeline,
    context: &'a Context,
    keeper: &'a mut Keeper,
    subject: Offloaded<T>,
    done: u64,
    total: u64,
    /// Whether the plan's last outcomes wait for the commit that ends the run. Any further write commits them first.
    is_behind: bool,
}

impl<'a, T: Journaled> Recorder<'a, T> {
    pub fn new(pipeline: &'a Pipeline, context: &'a Context, keeper: &'a mut Keeper, subject: Offloaded<T>) -> Self {
        Self { pipeline, context, keeper, subject, done: 0, total: 0, is_behind: false }
    }

    /// Expects outcomes of this many changes.
    pub fn expecting(self, total: u64) -> Self {
        progress(self.pipeline, 0, total);
        Self { total, ..self }
    }

    /// The changes that have no outcome.
    pub fn in_doubt(&self) -> u64 {
        self.total - self.done
    }

    /// Changes the subject, and commits its state.
    pub async fn commit<R: Send + 'static>(
        &mut self,
        change: impl FnOnce(&mut T) -> Result<R> + Send + 'static,
    ) -> Result<R> {
        let (result, commit) = self.subject.with(|subject| Ok((change(subject)?, subject.state().commit()))).await?;
        self.is_behind = false;
        self.keeper.commit(commit).await.map(|()| result)
    }

    /// Commits the outcomes that are waiting.
    pub async fn catch_up(&mut self) -> Result<()> {
        if self.is_behind { self.commit(|_| Ok(())).await } else { Ok(()) }
    }
}

fn progress(pipeline: &Pipeline, done: u64, total: u64) {
    if total > 0 {
        pipeline.emit(Event::Writing { done, total });
    }
}

#[async_trait]
impl<T: Journaled> Journal for Recorder<'_, T> {
    async fn check(&mut self) -> Result<()> {
        self.context.check()?;
        self.catch_up().await?;
        self.keeper.check().await
    }

    async fn intend(&mut self, note: &[u8]) -> Result<()> {
        self.context.check()?;
        if note.len() > NOTE_BYTES {
            return Err(Error::fix_job("NOTE_TOO_LARGE", "the sink's journal note is larger than 15 MiB"));
        }
        let note = note.to_vec();
        self.commit(move |subject| {
            subject.state().set_note(Some(&note));
            Ok(())
        })
        .await
    }

    async fn settle(&mut self, outcomes: Outcomes) -> Result<()> {
        self.is_behind |= !outcomes.is_empty();
        let record = |subject: &mut T| {
            Ok(outcomes.into_iter().map(|(row, outcome)| u64::from(subject.record(row, outcome))).sum::<u64>())
        };
        self.done += self.subject.with(record).await?;
        progress(self.pipeline, self.done, self.total);
        if self.total > 0 && self.done == self.total { Ok(()) } else { self.catch_up().await }
    }

    async fn may_land_again(&mut self, changes: Vec<ChangeId>) -> Result<()> {
        let now = self.context.now();
        self.is_behind = true;
        let record = move |subject: &mut T| {
            subject.state().may_land_again(&changes, now);
            Ok(())
        };
        self.subject.with(record).await
    }
}

/// A plan's changes, chunk by chunk.
pub(crate) struct Feed {
    steps: Arc<Steps>,
    context: Context,
    chunk: usize,
    id: ChangeId,
}

impl Feed {
    pub fn new(steps: Arc<Steps>, context: Context) -> Self {
        Self { steps, context, chunk: 0, id: 0 }
    }
}

#[async_trait]
impl Changes for Feed {
    fn layout(&self) -> &Layout {
        self.steps.layout()
    }

    fn totals(&self) -> Totals {
        self.steps.totals()
    }

    async fn next(&mut self) -> Result<Option<Vec<Change>>> {
        if u64::from(self.id) == self.totals().changes() {
            return Ok(None);
        }
        self.context.check()?;
        let (steps, chunk, id) = (Arc::clone(&self.steps), self.chunk, self.id);
        let changes = offload(move || steps.chunk(chunk, id)).await?;
        self.chunk += 1;
        self.id += changes.as_ref().map_or(0, Vec::len) as ChangeId;
        Ok(changes)
    }
}
