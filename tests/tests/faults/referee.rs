//! Runs one job again and again, and holds the table against the oracle after every run.

use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use rowsync::{Clock, Failure, Guard, Instant, JobId, Pipeline, Report, RunOptions, StateStore, Status};

use crate::Verdict;
use crate::job::Job;
use crate::oracle::{self, Oracle};
use crate::rig::{Meanwhile, Mishap, PlottedStore, Rig, Step, Strike};
use crate::row::{Edit, Row};
use crate::tables::Table;

/// After this long, no request can still be on its way.
const SETTLING: Duration = Duration::from_secs(31 * 60);

type Running = Pin<Box<dyn Future<Output = Result<Report, Failure>>>>;

#[derive(Debug, Clone)]
pub enum Act {
    Run(Vec<Row>),
    /// Undoes the run that started at this time.
    Undo(Instant),
}

/// What goes wrong with one act.
#[derive(Default)]
pub struct Trouble {
    pub strike: Option<Strike>,
    /// An edit just before the step at this position.
    pub race: Option<(usize, Edit)>,
}

pub struct Attempt {
    pub steps: Vec<Step>,
    /// How it ended, unless it failed or was stopped.
    pub status: Option<Status>,
}

impl Attempt {
    pub fn succeeded(&self) -> bool {
        self.status.is_some_and(Status::is_success)
    }
}

/// An act that is not over: a request of it is held, or it is frozen.
struct Straggler {
    act: Act,
    frozen: Option<Running>,
    /// Whether a later act has ended well.
    overtaken: bool,
}

pub struct Referee<'r> {
    rig: &'r Rig,
    job: Job,
    name: JobId,
    pub table: Arc<dyn Table>,
    store: Arc<PlottedStore>,
    bare_store: Arc<dyn StateStore>,
    oracle: Box<dyn Oracle>,
    straggler: Option<Straggler>,
    has_undone: bool,
    /// All that has happened, to show when the promise is broken.
    story: Vec<String>,
}

impl<'r> Referee<'r> {
    pub fn new(rig: &'r Rig, job: Job, table: Arc<dyn Table>, store: Arc<dyn StateStore>) -> Self {
        Self {
            rig,
            job,
            name: rig.name().into(),
            oracle: oracle::of(job, &*table),
            table,
            store: Arc::new(PlottedStore::new(Arc::clone(&store), rig.plot.clone())),
            bare_store: store,
            straggler: None,
            has_undone: false,
            story: Vec::new(),
        }
    }

    fn pipeline(&self, export: &[Row]) -> Pipeline {
        let pipeline = self.job.pipeline(export, &*self.table, self.table.sink());
        pipeline.clock(Arc::new(self.rig.clock.clone())).state(Arc::clone(&self.store), self.name.clone())
    }

    fn broken<T>(&self, how: impl AsRef<str>) -> Verdict<T> {
        Err(format!("{}\n  {:?}\n  {}", how.as_ref(), self.job, self.story.join("\n  ")))
    }

    fn admit(&mut self, at_rest: bool) -> Verdict {
        let rows = self.table.rows();
        self.story.push(format!("    {:?}", &rows[..rows.len().min(20)]));
        self.oracle.admit(&rows, at_rest).or_else(|how| self.broken(how))
    }

    pub fn edit(&mut self, edit: &Edit) {
        self.story.push(format!("{edit:?}"));
        self.table.edit(edit);
        self.oracle.edit(edit, &self.table.rows());
    }

    /// Whether this export has to wait for an interrupted append.
    pub fn blocks(&self, export: &[Row]) -> bool {
        self.oracle.blocks(export)
    }

    pub fn has_straggler(&self) -> bool {
        self.straggler.is_some()
    }

    /// When the run that undo would take back started, if there is one and the oracle can follow.
    pub async fn undoable(&self) -> Option<Instant> {
        let standing = self.pipeline(&[]).status().await.unwrap();
        standing.undoable.last().copied().filter(|at| self.oracle.can_undo(*at))
    }

    /// Acts with nothing in the way, which must work.
    pub async fn act(&mut self, act: &Act) -> Verdict<Attempt> {
        self.attempt(act, Trouble::default()).await
    }

    pub async fn attempt(&mut self, act: &Act, trouble: Trouble) -> Verdict<Attempt> {
        let Trouble { strike, race } = trouble;
        self.story.push(format!("{act:?} with {strike:?} and {race:?}"));
        self.rig.clock.advance(Duration::from_secs(1));
        let must_block = matches!(act, Act::Run(export) if self.blocks(export));
        let mut running = self.start(act).await;

        let meanwhile = race.clone().map(|(at, edit)| -> Meanwhile {
            let table = Arc::clone(&self.table);
            (at, Box::new(move || table.edit(&edit)))
        });
        let stop = self.rig.plot.begin(strike, meanwhile);
        let result = tokio::select! {
            biased;
            () = stop.notified() => None,
            result = &mut running => Some(result),
        };
        let steps = self.rig.plot.end();
        let met = |mishap| steps.iter().any(|step| step.mishap == Some(mishap));
        let frozen = met(Mishap::Freeze).then_some(running);
        if frozen.is_some() {
            self.store.expire_lease().await;
        }
        self.await_lease().await;

        let said = result.as_ref().map(|result| result.as_ref().map_or_else(Failure::to_string, Report::to_string));
        let struck = strike.and_then(|strike| steps.get(strike.at));
        self.story.push(format!("    {}, struck at {struck:?}", said.as_deref().unwrap_or("stopped")));
        let status = result.and_then(Result::ok).map(|report| report.status);
        let (is_held, raced) = (met(Mishap::Hold), race.as_ref().is_some_and(|(at, _)| *at < steps.len()));
        race.iter().filter(|_| raced).for_each(|(_, edit)| self.oracle.edit(edit, &[]));
        let attempt = Attempt { status, steps: steps.clone() };
        match status {
            Some(status) if must_block != (status == Status::Blocked) => return self.broken("wrongly blocked, or not"),
            None | Some(Status::Partial) if struck.is_none() && !raced => return self.broken("it failed by itself"),
            _ => {}
        }

        if !must_block {
            self.tell_oracle(act, attempt.succeeded());
        }
        self.straggler.iter_mut().for_each(|straggler| straggler.overtaken |= attempt.succeeded());
        if is_held || frozen.is_some() {
            self.straggler = Some(Straggler { act: act.clone(), frozen, overtaken: false });
        }
        // Rows that moved under a write are wrong until they are repaired, by the next run if this one did not get to it.
        if attempt.succeeded() || !raced {
            self.admit(attempt.succeeded())?;
        }
        Ok(attempt)
    }

    async fn start(&mut self, act: &Act) -> Running {
        let Act::Run(export) = act else {
            self.has_undone = true;
            let pipeline = self.pipeline(&[]);
            return Box::pin(async move { pipeline.undo_last().await });
        };
        let mut options = RunOptions::default();
        if self.has_undone {
            let plan = self.pipeline(export).plan().await.ok();
            let is_undone = |plan: &Report| plan.guards.iter().map(|trip| trip.guard).eq([Guard::Undone]);
            options.approve = plan.filter(is_undone).and_then(|plan| plan.plan);
        }
        self.oracle.remember(self.rig.clock.now(), export);
        let pipeline = self.pipeline(export);
        Box::pin(async move { pipeline.run_with(&options).await })
    }

    /// A database lets go of a dropped lease in the background.
    async fn await_lease(&self) {
        loop {
            match self.bare_store.lease(&self.name).await {
                Ok(lease) => return lease.release().await,
                Err(error) => assert_eq!(error.code(), "BUSY", "{error}"),
            }
        }
    }

    fn tell_oracle(&mut self, act: &Act, in_full: bool) {
        match act {
            Act::Run(export) => self.oracle.run(export, in_full),
            Act::Undo(at) => self.oracle.undo(*at, in_full),
        }
    }

    /// Lets a held request land, or a frozen run go on. It says whether a later run has something to correct.
    pub async fn release_straggler(&mut self) -> Verdict<bool> {
        let Some(Straggler { act, frozen, overtaken }) = self.straggler.take() else { return Ok(false) };
        let before = self.table.rows();
        let statuses = self.rig.emulator.apply_held();
        let woke = match frozen {
            Some(running) => Some(running.await.map(|report| report.status).map_err(|failure| failure.to_string())),
            None => None,
        };
        self.story.push(format!("Held requests get {statuses:?}, and a frozen run ends as {woke:?}"));
        let changed = self.table.rows() != before;
        if changed && overtaken && self.table.is_fenced() {
            return self.broken(format!("a late write was not refused, and left {:?}", self.table.rows()));
        }
        match &act {
            Act::Run(export) if changed && overtaken => self.oracle.land_late(export),
            _ if changed => self.tell_oracle(&act, false),
            _ => {}
        }
        if !overtaken {
            self.admit(false)?;
        }
        Ok(changed && overtaken)
    }

    /// Waits until nothing can land any more, and runs.
    pub async fn correct(&mut self, export: &[Row]) -> Verdict {
        self.rig.clock.advance(SETTLING);
        self.act(&Act::Run(export.to_vec())).await.map(drop)
    }

    /// Runs on an export that has just been synced, which must write nothing.
    pub async fn rest(&mut self, export: &[Row]) -> Verdict {
        let attempt = self.act(&Act::Run(export.to_vec())).await?;
        match attempt.steps.iter().find(|step| step.writes_target()) {
            None if attempt.status == Some(Status::Unchanged) => Ok(()),
            step => self.broken(format!("the run after a good one did not rest: {step:?}")),
        }
    }
}

impl Drop for Referee<'_> {
    /// Leaves the next case no held request.
    fn drop(&mut self) {
        self.rig.emulator.apply_held();
    }
}
