//! Workers within the test's process, on jobs in memory.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rowsync::fleet::{Queue, Worker};
use rowsync::source::{ReadRequest, Reading};
use rowsync::{
    CancellationToken, Error, Job, MemorySink, MemorySource, MemoryStore, Pipeline, Result, Schedule, Source, Status,
    async_trait,
};
use tokio::task::JoinHandle;

use crate::rig::{Postgres, until};

/// A source of one row that first gives its errors, takes its time, and counts its readers.
#[derive(Default)]
struct Export {
    errors: Mutex<Vec<Error>>,
    takes: Mutex<Duration>,
    reading: AtomicUsize,
    most_at_once: AtomicUsize,
}

#[async_trait]
impl Source for Export {
    async fn open(&self, request: &ReadRequest) -> Result<Reading> {
        self.errors.lock().unwrap().pop().map_or(Ok(()), Err)?;
        self.most_at_once.fetch_max(self.reading.fetch_add(1, SeqCst) + 1, SeqCst);
        let takes = *self.takes.lock().unwrap();
        tokio::time::sleep(takes).await;
        self.reading.fetch_sub(1, SeqCst);
        MemorySource::new(["Id"], [["a"]]).open(request).await
    }
}

fn job(name: &str, export: &Arc<Export>) -> Job {
    Pipeline::new(export.clone(), MemorySink::new(["Id"])).upsert_by("Id").state(MemoryStore::new(), name).into()
}

struct Running {
    statuses: Arc<Mutex<Vec<Status>>>,
    stop: CancellationToken,
    task: JoinHandle<Result<()>>,
}

impl Running {
    fn start(queue: &Queue, resolve: impl Fn(&str) -> Result<Option<Job>> + Send + Sync + 'static) -> Self {
        let (statuses, stop) = (Arc::new(Mutex::new(Vec::new())), CancellationToken::new());
        let seen = statuses.clone();
        let worker = Worker::new(queue.clone(), move |id| std::future::ready(resolve(&id)))
            .concurrency(4)
            .retry_after(Duration::from_millis(10))
            .on_report(move |_, report| seen.lock().unwrap().push(report.status));
        Self { statuses, task: tokio::spawn(worker.run(stop.clone())), stop }
    }

    async fn reported(&self, count: usize) {
        until("the worker has reported", async || self.statuses.lock().unwrap().len() >= count).await;
    }

    async fn stop(self) -> Vec<Status> {
        self.stop.cancel();
        self.task.await.unwrap().unwrap();
        self.statuses.lock().unwrap().clone()
    }
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn only_an_error_that_may_pass_is_retried() {
    let postgres = Postgres::start();
    let (queue, export) = (Queue::new(&postgres.pool), Arc::<Export>::default());
    let job = job("j", &export);
    let worker = Running::start(&queue, move |id| Ok((id == "j").then(|| job.clone())));
    for errors in [vec![Error::retry("DOWN", "down"); 2], vec![Error::reconnect("EXPIRED", "log in")]] {
        *export.errors.lock().unwrap() = errors;
        queue.enqueue("j").await.unwrap();
        postgres.drained().await;
    }
    assert_eq!(worker.stop().await, [Status::Failed, Status::Failed, Status::Synced, Status::Failed]);
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn the_queue_holds_one_id_however_often_it_is_asked() {
    let postgres = Postgres::start();
    let queue = Queue::new(&postgres.pool);
    for _ in 0..3 {
        queue.enqueue("tenant's job").await.unwrap();
    }
    let payloads = postgres.texts("SELECT payload::jsonb::text FROM rowsync_queue._private_jobs").await;
    assert_eq!(payloads, [r#"{"id": "tenant's job", "misses": 0, "reason": "asked", "failures": 0}"#]);
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn different_jobs_on_one_target_take_turns_across_workers() {
    let postgres = Postgres::start();
    let (queue, export) = (Queue::new(&postgres.pool), Arc::<Export>::default());
    *export.takes.lock().unwrap() = Duration::from_millis(100);
    let table = MemorySink::new(["Id"]);
    let pipeline = Pipeline::new(export.clone(), table).upsert_by("Id");
    let resolve = move |id: &str| Ok(Some(pipeline.clone().state(MemoryStore::new(), id).into()));
    for id in ["a", "b", "c", "d"] {
        queue.enqueue(id).await.unwrap();
    }
    let (first, second) = (Running::start(&queue, resolve.clone()), Running::start(&queue, resolve));
    postgres.drained().await;
    let statuses = [first.stop().await, second.stop().await].concat();
    assert_eq!(statuses.iter().filter(|status| status.is_success()).count(), 4);
    assert_eq!(export.most_at_once.load(SeqCst), 1);
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_schedule_outlives_failures_of_the_job_and_of_its_lookup_until_it_is_taken_away() {
    let postgres = Postgres::start();
    let (queue, export) = (Queue::new(&postgres.pool), Arc::<Export>::default());
    export.errors.lock().unwrap().push(Error::fix_job("BROKEN", "fix it"));
    let manual = job("j", &export);
    let job = manual.clone().schedule(Schedule::every(Duration::from_secs(1)));
    queue.schedule("j", &job).await.unwrap();
    queue.schedule("j", &job).await.unwrap();
    let lookups = AtomicUsize::new(0);
    let worker = Running::start(&queue, move |_| match lookups.fetch_add(1, SeqCst) {
        0 => Err(Error::fix_job("TYPO", "the tenant's settings are wrong")),
        _ => Ok(Some(job.clone())),
    });
    worker.reported(4).await;
    assert_eq!(worker.stop().await[..4], [Status::Failed, Status::Failed, Status::Synced, Status::Unchanged]);

    assert_eq!(postgres.texts("SELECT key FROM rowsync_queue.jobs").await, ["Due j"]);
    queue.schedule("j", &manual).await.unwrap();
    assert_eq!(postgres.texts("SELECT key FROM rowsync_queue.jobs").await, [""; 0]);
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_schedule_outlives_a_worker_that_lacks_the_job() {
    let postgres = Postgres::start();
    let queue = Queue::new(&postgres.pool);
    let job = job("j", &Arc::default()).schedule(Schedule::every(Duration::from_secs(3600)));
    queue.schedule("j", &job).await.unwrap();
    let lookups = AtomicUsize::new(0);
    let worker = Running::start(&queue, move |_| Ok((lookups.fetch_add(1, SeqCst) >= 3).then(|| job.clone())));
    worker.reported(2).await;
    assert_eq!(worker.stop().await, [Status::Failed, Status::Synced]);
    assert_eq!(postgres.texts("SELECT key FROM rowsync_queue.jobs").await, ["Due j"]);
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn an_id_that_stays_missing_is_reported_and_leaves_the_queue() {
    let postgres = Postgres::start();
    let (queue, lookups) = (Queue::new(&postgres.pool), Arc::new(AtomicUsize::new(0)));
    queue.enqueue("a tenant that has left").await.unwrap();
    let counted = lookups.clone();
    let worker = Running::start(&queue, move |_| {
        counted.fetch_add(1, SeqCst);
        Ok(None)
    });
    postgres.drained().await;
    assert_eq!((worker.stop().await, lookups.load(SeqCst)), (vec![Status::Failed; 2], 11));
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_stopped_worker_hands_its_run_to_the_next() {
    let postgres = Postgres::start();
    let (queue, export) = (Queue::new(&postgres.pool), Arc::<Export>::default());
    *export.takes.lock().unwrap() = Duration::from_secs(3600);
    let job = job("j", &export);
    let resolve = move |_: &str| Ok(Some(job.clone()));
    queue.enqueue("j").await.unwrap();
    let first = Running::start(&queue, resolve.clone());
    until("the run has started", async || export.reading.load(SeqCst) == 1).await;
    assert_eq!(first.stop().await[0], Status::Failed);

    *export.takes.lock().unwrap() = Duration::ZERO;
    let second = Running::start(&queue, resolve);
    postgres.drained().await;
    assert_eq!(second.stop().await, [Status::Synced]);
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_worker_outlives_a_restart_of_the_database() {
    let postgres = Postgres::start();
    let (queue, job) = (Queue::new(&postgres.pool), job("j", &Arc::default()));
    let worker = Running::start(&queue, move |_| Ok(Some(job.clone())));
    queue.enqueue("j").await.unwrap();
    postgres.drained().await;
    postgres.server.stop();
    assert_eq!(queue.enqueue("j").await.unwrap_err().remedy(), rowsync::Remedy::Retry);
    postgres.server.restart();
    queue.enqueue("j").await.unwrap();
    worker.reported(2).await;
    assert_eq!(worker.stop().await, [Status::Synced, Status::Unchanged]);
}
