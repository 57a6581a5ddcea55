//! Runs jobs on their schedules, in this process.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use futures_util::future::join_all;
use rowsync_core::{Context, Error, Instant, Result};
use rowsync_engine::{CancellationToken, Report, RunOptions};
use tokio::sync::Mutex;

use crate::job::Identity;
use crate::{Job, run_jobs};

/// Timers stand still while a machine is suspended, so the clock is read at least this often.
const LONGEST_SLEEP: Duration = Duration::from_secs(60);

impl Job {
    /// When it is next due, going by the runs that its state records. A job without a schedule never is.
    pub async fn next_due(&self) -> Option<Instant> {
        let now = self.pipeline().context().now();
        // A state that cannot be read is for a run to report.
        let Ok(standing) = self.pipeline().status().await else { return self.schedule.due(None, now) };
        match standing.runs.iter().rfind(|run| !run.undo) {
            Some(last) if last.was_cancelled() => self.schedule.due(None, now).map(|_| now),
            last => self.schedule.due(last.map(|run| run.at), now),
        }
    }

    /// The jobs that a run of this one runs.
    pub(crate) fn chain(&self) -> BTreeSet<Identity> {
        self.needed().iter().flat_map(Self::chain).chain([self.identity()]).collect()
    }
}

/// Runs each job on its schedule until `stop` is cancelled, and hands each report to `on_report`.
///
/// Runs of one job never overlap. A run that was missed, because the last one overran or the program was not running,
/// is made up once. One job's failure does not stop the others. Once `stop` is cancelled, runs end at their next
/// checkpoint, and this returns. It fails only if no job has a schedule.
pub async fn serve(
    jobs: impl IntoIterator<Item = Job>,
    stop: CancellationToken,
    on_report: impl Fn(&Report) + Send + Sync,
) -> Result<()> {
    let scheduled = jobs.into_iter().filter(|job| !job.schedule.is_manual());
    let jobs: Vec<Job> = scheduled.map(|job| job.map_pipelines(&|pipeline| pipeline.cancel_on(stop.clone()))).collect();
    if jobs.is_empty() {
        return Err(Error::fix_job("NO_SCHEDULE", "no job has a schedule. Give one `every`, `daily` or `cron`"));
    }
    let turns = jobs.iter().flat_map(Job::chain).map(|job| (job, Mutex::new(()))).collect();
    join_all(jobs.iter().map(|job| keep(job, &turns, &on_report))).await;
    Ok(())
}

/// Runs one job whenever it is due.
async fn keep(job: &Job, turns: &BTreeMap<Identity, Mutex<()>>, on_report: &(impl Fn(&Report) + Sync)) {
    let context = job.pipeline().context();
    let mut next = job.next_due().await;
    while let Some(due) = next {
        tracing::info!(job = %job.name(), %due, "waiting");
        if wait_until(due, &context).await.is_err() {
            return;
        }
        // Jobs that need the same one take turns. All take their locks in one order, so none waits for ever.
        let mut held = Vec::new();
        for identity in job.chain() {
            held.push(turns[&identity].lock().await);
        }
        if context.check().is_err() {
            return;
        }
        let started = context.now();
        run_jobs(std::slice::from_ref(job), &RunOptions::default()).await.iter().for_each(on_report);
        next = job.schedule.due(Some(started), context.now());
    }
}

async fn wait_until(due: Instant, context: &Context) -> Result<()> {
    while context.now() < due {
        context.sleep(due.since(context.now()).min(LONGEST_SLEEP)).await?;
    }
    Ok(())
}
