//! One process's share of the work.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use graphile_worker::WorkerOptions;
use rowsync_core::Result;
use rowsync_engine::{CancellationToken, Report};

use super::entry::Entry;
use super::{Queue, unavailable};
use crate::Job;

/// A write that is on the wire is awaited, and Sheets can take three minutes over one.
const GRACE: Duration = Duration::from_secs(240);
pub(super) const POLL: Duration = Duration::from_secs(1);
const RECONNECT_AFTER: Duration = Duration::from_secs(2);

type Resolve = dyn Fn(String) -> BoxFuture<'static, Result<Option<Job>>> + Send + Sync;
type OnReport = dyn Fn(&str, &Report) + Send + Sync;

/// Takes job ids from a [`Queue`] and runs their jobs, one at a time for each target across the whole fleet.
///
/// A run whose error has the remedy `Retry` is tried up to 10 more times. Any other outcome waits for the job's
/// schedule, or for [`Queue::enqueue`]. Jobs must keep their state in a store that all workers share.
#[derive(Clone)]
#[must_use]
pub struct Worker {
    pub(super) queue: Queue,
    pub(super) resolve: Arc<Resolve>,
    pub(super) on_report: Arc<OnReport>,
    pub(super) dead_after: Duration,
    pub(super) retry_after: Duration,
    pub(super) stop: CancellationToken,
    concurrency: usize,
}

impl Worker {
    /// A worker that calls `resolve` before each run.
    ///
    /// An id for which it gives `None` is tried 10 more times, since another worker may know it, and then leaves the
    /// queue. The first miss and the last are reported, with the code `NO_JOB`.
    pub fn new<F>(queue: Queue, resolve: impl Fn(String) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Option<Job>>> + Send + 'static,
    {
        Self {
            queue,
            resolve: Arc::new(move |id| resolve(id).boxed()),
            on_report: Arc::new(|_, _| ()),
            dead_after: Duration::from_secs(60),
            retry_after: Duration::from_secs(5),
            stop: CancellationToken::new(),
            concurrency: 8,
        }
    }

    /// How many jobs it runs at once. The default is 8.
    pub fn concurrency(self, jobs: usize) -> Self {
        Self { concurrency: jobs.max(1), ..self }
    }

    /// How long a worker may be silent before others take over its jobs. The default is 60 seconds, like the lifetime of
    /// the store's leases. All workers should agree on it.
    pub fn dead_after(self, silence: Duration) -> Self {
        Self { dead_after: silence.max(Duration::from_secs(1)), ..self }
    }

    /// The wait before the first retry, which doubles with each failure up to an hour, and the wait for a target that
    /// is busy. The default is 5 seconds.
    pub fn retry_after(self, wait: Duration) -> Self {
        Self { retry_after: wait, ..self }
    }

    /// Hands each report to `listener`, with the id that was taken from the queue. It must not block.
    pub fn on_report(self, listener: impl Fn(&str, &Report) + Send + Sync + 'static) -> Self {
        Self { on_report: Arc::new(listener), ..self }
    }

    /// Works until `stop` is cancelled. Runs then end at their next checkpoint, and go back to the queue.
    ///
    /// It fails if the database cannot be used at the start, and waits out any later outage.
    pub async fn run(self, stop: CancellationToken) -> Result<()> {
        let worker = Self { stop, ..self };
        worker.queue.client().await?;
        while let Err(error) = worker.work().await {
            tracing::warn!(code = error.code(), "{error}");
            if tokio::time::timeout(RECONNECT_AFTER, worker.stop.cancelled()).await.is_ok() {
                break;
            }
        }
        Ok(())
    }

    async fn work(&self) -> Result<()> {
        let options = WorkerOptions::default()
            .pg_pool(self.queue.database.pool().await?.clone())
            .schema(self.queue.schema)
            .concurrency(self.concurrency)
            .poll_interval(POLL)
            .define_job::<Entry>()
            .add_extension(self.clone())
            .heartbeat_interval(self.dead_after / 4)
            .sweep_interval(self.dead_after / 4)
            .sweep_threshold(self.dead_after)
            .recovery_delay(Duration::ZERO)
            .listen_os_shutdown_signals(false)
            .shutdown_signal(self.stop.clone().cancelled_owned())
            .shutdown_grace_period(GRACE);
        options.init().await.map_err(unavailable)?.run().await.map_err(unavailable)
    }
}

impl fmt::Debug for Worker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Worker").field("concurrency", &self.concurrency).finish_non_exhaustive()
    }
}
