//! What the queue holds, and what a worker does with it.
//!
//! An entry ends by queueing whatever is to follow it, so the queue's own retries are left for when that fails. Its
//! named queues are not used to keep a target to one run: a worker that wakes from a long pause can leave one locked.

use std::collections::BTreeSet;
use std::time::{Duration, SystemTime};

use graphile_worker::{IntoTaskHandlerResult, JobKeyMode, TaskHandler, WorkerContext};
use rowsync_core::store::Lease;
use rowsync_core::{Error, Instant, Remedy, Result, StateStore};
use rowsync_engine::{Report, RunOptions};
use serde::{Deserialize, Serialize};

use super::worker::{POLL, Worker};
use crate::job::contained;
use crate::{Job, run_jobs};

const RETRIES: u32 = 10;
const LONGEST_WAIT: Duration = Duration::from_secs(3600);

/// One run to come.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Entry {
    id: String,
    reason: Reason,
    /// How many attempts in a row have failed.
    failures: u32,
    /// How many lookups in a row have found no such job.
    #[serde(default)]
    misses: u32,
}

/// A job has at most one waiting entry for each reason.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Reason {
    /// The application asked for a run, or one is to be tried again.
    Asked,
    /// Its schedule has come round.
    Due,
}

impl Entry {
    pub fn new(id: &str, reason: Reason) -> Self {
        Self { id: id.to_owned(), reason, failures: 0, misses: 0 }
    }

    pub fn key(&self) -> String {
        format!("{:?} {}", self.reason, self.id)
    }
}

impl TaskHandler for Entry {
    const IDENTIFIER: &'static str = "sync";

    async fn run(self, context: WorkerContext) -> impl IntoTaskHandlerResult {
        let worker = context.get_ext::<Worker>();
        let worker = worker.ok_or_else(|| Error::fix_job("NO_WORKER", "only a rowsync worker can run this entry"))?;
        let due = Instant::from(*context.job().run_at());
        let is_behind = now().since(due) > POLL;
        Box::pin(worker.take(self, due)).await?;
        if is_behind {
            worker.queue.wake_workers().await;
        }
        Ok::<(), Error>(())
    }
}

impl Worker {
    /// Deals with an entry that was queued for `due`. It fails only if the queue does.
    async fn take(&self, entry: Entry, due: Instant) -> Result<()> {
        let found = contained(async { (self.resolve)(entry.id.clone()).await }).await.flatten();
        let Some(found) = found.transpose() else { return self.miss(entry).await };
        let entry = Entry { misses: 0, ..entry };
        let job = match found {
            Ok(job) if entry.reason == Reason::Due && job.schedule.is_manual() => return Ok(()),
            Ok(job) => job.map_pipelines(&|pipeline| pipeline.cancel_on(self.stop.clone())),
            Err(error) => {
                (self.on_report)(&entry.id, &Report::failed(entry.id.as_str(), now(), error.clone()));
                // Without the job its schedule is unknown, and only this entry keeps that alive.
                let goes_on = entry.reason == Reason::Due || may_pass(&error, &entry);
                return if goes_on { self.retry(entry).await } else { Ok(()) };
            }
        };
        let Some(leases) = self.lease_targets(&job).await? else { return self.postpone(entry, self.retry_after).await };
        // The queue goes by the database's clock. Should ours be behind it, this turn must not come round again.
        let started = now().max(due);
        let reports = run_jobs(std::slice::from_ref(&job), &RunOptions::default()).await;
        release(leases).await;

        let error = reports.last().and_then(|report| report.error.as_ref());
        let queued = async {
            match error.map(Error::code) {
                Some("CANCELLED") => return self.postpone(entry.clone(), Duration::ZERO).await,
                Some("BUSY") => return self.postpone(entry.clone(), self.retry_after).await,
                _ => {}
            }
            if let Some(next) = job.schedule.next_after(started).filter(|_| entry.reason == Reason::Due) {
                self.queue.put(Entry::new(&entry.id, Reason::Due), Some(next), JobKeyMode::Replace).await?;
            }
            match error {
                Some(error) if may_pass(error, &entry) => {
                    self.retry(Entry { reason: Reason::Asked, ..entry.clone() }).await
                }
                _ => Ok(()),
            }
        };
        let queued = queued.await;
        reports.iter().for_each(|report| (self.on_report)(&entry.id, report));
        queued
    }

    /// A lease on each target that the job and those it needs write to, unless one is taken.
    async fn lease_targets(&self, job: &Job) -> Result<Option<Vec<Box<dyn Lease>>>> {
        let store = self.queue.targets.clone().lease_lifetime(self.dead_after);
        let mut leases = Vec::new();
        for target in job.chain().into_iter().map(|(_, target)| target).collect::<BTreeSet<_>>() {
            match store.lease(&target.into()).await {
                Ok(lease) => leases.push(lease),
                Err(error) => {
                    release(leases).await;
                    return if error.code() == "BUSY" { Ok(None) } else { Err(error) };
                }
            }
        }
        Ok(Some(leases))
    }

    /// Keeps an id that this worker does not know for a while, since another may, or it may be about to be deployed.
    async fn miss(&self, entry: Entry) -> Result<()> {
        let report = |error| (self.on_report)(&entry.id, &Report::failed(entry.id.as_str(), now(), error));
        if entry.misses >= RETRIES {
            report(Error::fix_job("NO_JOB", "the job is still missing, so it has left the queue, with any schedule"));
            return Ok(());
        }
        if entry.misses == 0 {
            report(Error::retry("NO_JOB", "this worker has no such job. It stays in the queue for a while"));
        }
        let wait = self.wait_after(entry.misses);
        self.postpone(Entry { misses: entry.misses + 1, ..entry }, wait).await
    }

    fn wait_after(&self, attempts: u32) -> Duration {
        self.retry_after.saturating_mul(2u32.saturating_pow(attempts)).min(LONGEST_WAIT)
    }

    async fn retry(&self, entry: Entry) -> Result<()> {
        let wait = self.wait_after(entry.failures);
        self.postpone(Entry { failures: entry.failures.saturating_add(1), ..entry }, wait).await
    }

    /// Queues the entry again. A run that has been asked for meanwhile keeps its time.
    async fn postpone(&self, entry: Entry, wait: Duration) -> Result<()> {
        self.queue.put(entry, Some(now().after(wait)), JobKeyMode::PreserveRunAt).await
    }
}

/// Whether trying again is of any use.
fn may_pass(error: &Error, entry: &Entry) -> bool {
    error.remedy() == Remedy::Retry && entry.failures < RETRIES
}

async fn release(leases: Vec<Box<dyn Lease>>) {
    for lease in leases {
        lease.release().await;
    }
}

fn now() -> Instant {
    SystemTime::now().into()
}
