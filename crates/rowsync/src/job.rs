//! A pipeline with all that it takes to run unattended.

use std::fmt;
use std::panic::AssertUnwindSafe;
use std::path::Path;
use std::sync::Arc;

use futures_util::FutureExt;
use rowsync_core::{Error, JobId, Remedy};
use rowsync_engine::{Check, Failure, Pipeline, Report, RunOptions, Status};

use crate::RowLog;
#[cfg(feature = "schedule")]
use crate::Schedule;
use crate::notify::{self, Notifier, When};

/// A job's name and target. Jobs that share both may not run at the same time.
pub(crate) type Identity = (JobId, String);

/// A [`Pipeline`] with the jobs that it needs, its schedule, its notifiers and its row log. Cloning it is cheap.
#[derive(Clone)]
#[must_use]
pub struct Job {
    pipeline: Pipeline,
    needs: Vec<Job>,
    #[cfg(feature = "schedule")]
    pub(crate) schedule: Schedule,
    notifiers: Vec<(Arc<dyn Notifier>, When)>,
    log: Option<RowLog>,
    /// Shared by clones, and empty unless the job was read from a file.
    origin: Arc<Path>,
}

impl Job {
    /// A job that needs no other, has no schedule and tells nobody.
    pub fn new(pipeline: Pipeline) -> Self {
        Self {
            pipeline,
            needs: Vec::new(),
            #[cfg(feature = "schedule")]
            schedule: Schedule::manual(),
            notifiers: Vec::new(),
            log: None,
            origin: Path::new("").into(),
        }
    }

    /// Runs `job` first. If that fails or is blocked, this one does not run, and fails with the code `NEEDS_UNMET`.
    pub fn needs(mut self, job: impl Into<Job>) -> Self {
        self.needs.push(job.into());
        self
    }

    /// Sets when [`serve`](crate::serve) runs it.
    #[cfg(feature = "schedule")]
    pub fn schedule(self, schedule: Schedule) -> Self {
        Self { schedule, ..self }
    }

    /// Tells `notifier` how runs end. A notice that cannot be sent is among the report's `warnings`.
    pub fn notify(mut self, notifier: impl Notifier + 'static, when: When) -> Self {
        self.notifiers.push((Arc::new(notifier), when));
        self
    }

    /// Writes what became of each row to `log`. A log that cannot be written is among the report's `warnings`.
    pub fn row_log(self, log: RowLog) -> Self {
        Self { pipeline: self.pipeline.log_rows(true), log: Some(log), ..self }
    }

    /// Changes its pipeline, and those of the jobs that it needs: to give them all a clock, a listener or a
    /// cancellation token.
    pub fn map_pipelines(mut self, change: &impl Fn(Pipeline) -> Pipeline) -> Self {
        self.pipeline = change(self.pipeline);
        self.needs = self.needs.into_iter().map(|job| job.map_pipelines(change)).collect();
        self
    }

    /// The name under which its state is kept.
    pub fn name(&self) -> &JobId {
        self.pipeline.job()
    }

    /// Its pipeline, for plans, approvals, undo and status.
    pub fn pipeline(&self) -> &Pipeline {
        &self.pipeline
    }

    /// The jobs that it needs.
    pub fn needed(&self) -> &[Job] {
        &self.needs
    }

    /// Runs the jobs that it needs and then this one, and gives this one's report. [`run_jobs`] gives them all.
    pub async fn run(&self) -> Report {
        self.run_with(&RunOptions::default()).await
    }

    /// Runs like [`Self::run`]. The options are for this job, and not for those that it needs.
    pub async fn run_with(&self, options: &RunOptions) -> Report {
        Round::new(std::slice::from_ref(self), options).run(self).await
    }

    /// Checks the pipeline, the row log and the notifiers' settings. It changes nothing and sends no notice.
    pub async fn check(&self) -> Check {
        let mut check = self.pipeline.check().await;
        if let Some(log) = &self.log {
            check.errors.extend(log.check(&self.pipeline).await.err());
        }
        for (notifier, _) in &self.notifiers {
            check.errors.extend(notifier.check().await.err());
        }
        check
    }

    pub(crate) fn identity(&self) -> Identity {
        (self.name().clone(), self.pipeline.target())
    }

    /// Makes it the same job as any other that was read from this file.
    #[cfg(feature = "job-file")]
    pub(crate) fn read_from(self, file: &Path) -> Self {
        Self { origin: file.into(), ..self }
    }

    /// Name and target alone do not tell: tenants' jobs can share both, and differ in their store.
    fn is(&self, other: &Self) -> bool {
        let is_one_file = !self.origin.as_os_str().is_empty() && self.origin == other.origin;
        (is_one_file || Arc::ptr_eq(&self.origin, &other.origin)) && self.identity() == other.identity()
    }

    /// Runs this job alone, unless there is an obstacle, then writes its log and sends its notices.
    async fn finish(&self, obstacle: Option<Error>, options: &RunOptions) -> Report {
        let obstacle = match (obstacle, &self.log) {
            (None, Some(log)) => log.check_here(&self.pipeline).await.err(),
            (obstacle, _) => obstacle,
        };
        let ran = match obstacle {
            Some(error) => Err(error),
            None => contained(self.pipeline.run_with(options)).await,
        };
        let mut report = match ran {
            Ok(ran) => ran.unwrap_or_else(Failure::into_report),
            Err(error) => self.pipeline.record_failure(error).await,
        };
        if let Some(log) = &self.log {
            let written = contained(log.write(&self.pipeline, &report)).await.flatten();
            report.warnings.extend(written.err().map(|error| error.within("the row log was not written")));
        }
        notify::send(&self.notifiers, &self.pipeline, &mut report).await;
        for warning in &report.warnings {
            tracing::warn!(job = %report.job, code = warning.code(), "{warning}");
        }
        report
    }
}

impl From<Pipeline> for Job {
    fn from(pipeline: Pipeline) -> Self {
        Self::new(pipeline)
    }
}

impl fmt::Debug for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Job").field("pipeline", &self.pipeline).field("needs", &self.needs).finish_non_exhaustive()
    }
}

/// Runs jobs in order, each after those that it needs and none twice, and gives a report for each that it came to.
///
/// Clones of a job count as one. A failure stops only the jobs that need the one that failed. The options are for
/// `jobs`, and not for those that they need.
pub async fn run_jobs(jobs: &[Job], options: &RunOptions) -> Vec<Report> {
    let mut round = Round::new(jobs, options);
    for job in jobs {
        round.run(job).await;
    }
    round.reports
}

/// One pass over some jobs and those that they need.
struct Round<'a> {
    asked: &'a [Job],
    options: &'a RunOptions,
    /// The jobs that wait for those that they need.
    waiting: Vec<&'a Job>,
    /// The job of each report.
    done: Vec<&'a Job>,
    reports: Vec<Report>,
}

impl<'a> Round<'a> {
    fn new(asked: &'a [Job], options: &'a RunOptions) -> Self {
        Self { asked, options, waiting: Vec::new(), done: Vec::new(), reports: Vec::new() }
    }

    async fn run(&mut self, job: &'a Job) -> Report {
        if let Some(at) = self.done.iter().position(|done| done.is(job)) {
            return self.reports[at].clone();
        }
        if self.waiting.iter().any(|waiting| waiting.is(job)) {
            let message = format!("the job {:?} needs itself. Break the cycle", job.name().as_str());
            let error = Error::fix_job("NEEDS_CYCLE", message);
            return Report::failed(job.name().clone(), job.pipeline.context().now(), error);
        }
        self.waiting.push(job);
        let mut obstacle = None;
        for needed in &job.needs {
            obstacle = obstacle.or(unmet(&Box::pin(self.run(needed)).await));
        }
        self.waiting.pop();
        let is_asked = self.asked.iter().any(|asked| asked.is(job));
        let options = if is_asked { self.options.clone() } else { RunOptions::default() };
        let report = job.finish(obstacle, &options).await;
        self.done.push(job);
        self.reports.push(report.clone());
        report
    }
}

/// Why a job cannot follow the one with this report.
fn unmet(needed: &Report) -> Option<Error> {
    let (remedy, ended) = match (&needed.error, needed.status) {
        (Some(error), _) if matches!(error.code(), "CANCELLED" | "BUSY" | "NEEDS_CYCLE") => return Some(error.clone()),
        (Some(error), _) => (error.remedy(), "failed"),
        (None, Status::Blocked) => (Remedy::FixData, "is blocked"),
        (None, _) => return None,
    };
    let message =
        format!("it did not run, because it needs {:?}, which {ended}: {}", needed.job.as_str(), needed.message);
    Some(Error::new(remedy, "NEEDS_UNMET", message))
}

/// Keeps a panic in someone's source, sink, function or notifier from ending the other jobs.
pub(crate) async fn contained<T>(work: impl Future<Output = T>) -> Result<T, Error> {
    let panicked = |_| Error::fix_job("PANIC", "the job's code panicked. See the program's own output for where");
    AssertUnwindSafe(work).catch_unwind().await.map_err(panicked)
}
