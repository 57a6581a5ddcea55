//! What a run and an undo have in common: opening the target, carrying a plan out, and ending with a report.

use std::hash::{BuildHasher, RandomState};
use std::mem;

use rowsync_core::sink::{Action, Target, WriteSpec};
use rowsync_core::{Context, Error, Result, blocking};
use rowsync_plan::{Binding, History, Plan, RunRecord, State, Status};
use tracing::Instrument;

use crate::journal::{Feed, Recorder};
use crate::keeper::Keeper;
use crate::offload::{Offloaded, offload};
use crate::{Event, Failure, Pipeline, Report};

/// One run, plan or undo of a pipeline.
pub(crate) struct Session<'p> {
    pub pipeline: &'p Pipeline,
    pub context: Context,
    pub keeper: Keeper,
    pub report: Report,
    /// The report of the deliveries that this run has finished.
    earlier: Option<Report>,
}

impl Pipeline {
    /// Opens the target, telling it what the job has found there before.
    pub(crate) async fn open_sink(
        &self,
        action: Action,
        history: &History,
        context: &Context,
    ) -> Result<Box<dyn Target>> {
        let mut spec = WriteSpec::new(self.job.clone(), action, context.clone());
        spec.lineage = history.lineage.unwrap_or_default();
        if let Some(binding) = history.binding.as_ref().filter(|binding| binding.identity == self.target()) {
            (spec.instance, spec.established) = (Some(binding.instance.clone()), history.established);
        }
        self.sink.open(&spec).instrument(tracing::debug_span!("open")).await
    }
}

impl<'p> Session<'p> {
    pub fn new(pipeline: &'p Pipeline, dry_run: bool) -> Self {
        let context = pipeline.context();
        let report = Report { dry_run, ..Report::new(pipeline.job.clone(), context.now()) };
        Self { pipeline, context, keeper: Keeper::new(pipeline), report, earlier: None }
    }

    pub async fn take_lease(&mut self) -> Result<()> {
        self.context.check()?;
        if self.report.dry_run { Ok(()) } else { self.keeper.take_lease().await }
    }

    pub async fn load(&mut self) -> Result<State> {
        let state = self.keeper.load().instrument(tracing::debug_span!("load")).await?;
        self.report.previous = previous(&state);
        Ok(state)
    }

    /// Puts the report aside, and starts one for the next delivery.
    pub fn next_delivery(&mut self) {
        let next = Report::new(self.pipeline.job.clone(), self.context.now());
        let mut done = mem::replace(&mut self.report, next);
        self.earlier.take().into_iter().for_each(|earlier| done.absorb(earlier));
        self.earlier = Some(done);
    }

    /// Opens the target. If it is the one that the state describes, what the last run left in flight is settled.
    /// If it is not, the state starts anew, though only in memory.
    pub async fn open_target(&mut self, action: Action, state: &mut State) -> Result<Box<dyn Target>> {
        if self.pipeline.has_own_store {
            state.history_mut().lineage.get_or_insert_with(|| RandomState::new().hash_one(()) as u32);
        }
        let mut target = self.pipeline.open_sink(action, state.history(), &self.context).await?;
        let instance = &target.describe().instance;
        if state.history().binding.as_ref().is_none_or(|binding| binding.instance != *instance) {
            let is_elsewhere = |known: &Binding| !known.identity.is_empty() && known.identity != self.pipeline.target();
            if self.pipeline.keeps_target && state.history().binding.as_ref().is_some_and(is_elsewhere) {
                let message = format!(
                    "the state of a job named {:?} is of another target. If that is another job, give this one its own \
                     `name`. If it is this one, forget it first",
                    self.pipeline.job.to_string()
                );
                return Err(Error::fix_job("NAME_TAKEN", message));
            }
            if state.history().established {
                let message = "the job's state is of another target, so it starts anew: rows are adopted by key, none is \
                               removed, and earlier runs cannot be undone. Two jobs must not share a name";
                self.context.note("new_baseline", message);
            }
            state.bind(Binding::new(self.pipeline.target(), instance));
        }
        match state.note_part() {
            Some(_) if self.report.dry_run => {
                self.context
                    .note("interrupted", "an earlier run left work in flight, which the next run settles first");
            }
            Some(name) => {
                let blob = self.keeper.blob(name).await?;
                let note = state.payload(name, blob.as_deref())?.to_vec();
                self.recover(&mut *target, &note, state).instrument(tracing::debug_span!("recover")).await?;
            }
            None => {}
        }
        Ok(target)
    }

    async fn recover(&mut self, target: &mut dyn Target, note: &[u8], state: &mut State) -> Result<()> {
        self.pipeline.emit(Event::Recovering);
        let subject = Offloaded::new(mem::take(state));
        let mut journal = Recorder::new(self.pipeline, &self.context, &mut self.keeper, subject.clone());
        target.recover(note, &mut journal).await?;
        let settled = |state: &mut State| {
            state.set_note(None);
            Ok(())
        };
        journal.commit(settled).await?;
        *state = subject.here(mem::take);
        Ok(())
    }

    /// Reports what the plan would do.
    pub async fn show(&mut self, plan: Plan, target: Option<Box<dyn Target>>) -> Result<()> {
        let (writes, most) = (plan.writes(), self.pipeline.diff_rows);
        self.report.write_requests =
            Some(target.filter(|_| writes).map_or(0, |target| target.estimate(&plan.totals())));
        self.report.changes = offload(move || plan.steps().diffs(most)).await?;
        self.report.conclude(status(&self.report, 0, writes));
        Ok(())
    }

    /// Journals the plan, has the target write it, and stores the state that follows, with what `remember` adds to it.
    pub async fn carry_out<T: Send + 'static>(
        &mut self,
        plan: Plan,
        target: Option<Box<dyn Target>>,
        remember: impl FnOnce(&mut Plan) -> T + Send + 'static,
    ) -> Result<T> {
        let (steps, writes) = (plan.steps(), plan.writes());
        let (total, action) = (steps.totals().changes(), steps.layout().action);
        let plan = Offloaded::new(plan);
        let mut journal = Recorder::new(self.pipeline, &self.context, &mut self.keeper, plan.clone()).expecting(total);
        let written = async {
            plan.with(|plan| {
                plan.begin();
                Ok(())
            })
            .await?;
            let Some(mut target) = target.filter(|_| writes) else { return Ok(()) };
            while journal.commit(Plan::stage_images).await? {}
            target.write(&mut Feed::new(steps, self.context.clone()), &mut journal).await?;
            if action == Action::AppendAll && journal.in_doubt() > 0 {
                return Err(Error::retry("UNCONFIRMED", "the target did not confirm every row. The next run goes on"));
            }
            Ok(())
        };
        let written = written.instrument(tracing::debug_span!("write", changes = total)).await;

        let (findings, landed) = plan.with(|plan| Ok((plan.outcome()?, plan.written()))).await?;
        self.report.take(findings);
        self.report.retries = self.report.undo || action != Action::AppendAll;
        if let Err(error) = written {
            // Outcomes that cannot be stored stay in doubt, which is safe, and the first error says more.
            let _ = journal.catch_up().await;
            return Err(error);
        }
        self.report.conclude(status(&self.report, journal.in_doubt(), landed > 0 || (writes && total == 0)));
        let record = self.report.record();
        let finish = move |plan: &mut Plan| {
            plan.finish();
            plan.state_mut().record(record);
            Ok(remember(plan))
        };
        let finished = journal.commit(finish).await;
        // Freeing a large state and its temporary files takes a while, and nothing has to wait for it.
        drop(journal);
        drop(blocking(move || drop(plan)));
        finished
    }

    /// Records a run that did not reach the end of its plan, gives up the lease, and completes the report.
    pub async fn end(mut self, result: Result<()>) -> Result<Report, Failure> {
        result.err().into_iter().for_each(|error| self.report.fail(error));
        let never_began = self.report.error.as_ref().is_some_and(|error| error.code() == "NOTHING_TO_UNDO");
        if matches!(self.report.status, Status::Failed | Status::Blocked) && !self.report.dry_run && !never_began {
            if self.report.previous.is_none() {
                let head = self.keeper.head().await;
                self.report.previous = head.ok().and_then(|state| previous(&state));
            }
            // The state in memory is that of a plan that never ran, so the record goes onto the stored one.
            let record = self.report.record();
            if let Err(error) = self.keeper.amend(|state| state.record(record)).await {
                tracing::debug!(code = error.code(), "the run is not in the job's history");
            }
        }
        self.keeper.release().await;

        let Self { mut report, earlier, context, .. } = self;
        earlier.into_iter().for_each(|earlier| report.absorb(earlier));
        (report.requests, report.notes) = (context.requests(), context.notes());
        tracing::info!(status = %report.status, rows = %report.rows, requests = report.requests, "{}", report.message);
        Failure::check(report)
    }
}

fn previous(state: &State) -> Option<RunRecord> {
    state.history().runs.iter().rfind(|run| !run.was_cancelled()).cloned()
}

fn status(report: &Report, in_doubt: u64, wrote: bool) -> Status {
    match () {
        () if report.status == Status::Blocked => Status::Blocked,
        () if !report.causes.is_empty() || in_doubt > 0 => Status::Partial,
        () if wrote => Status::Synced,
        () => Status::Unchanged,
    }
}
