//! Runs jobs on any number of machines, from a queue in Postgres.
//!
//! The queue is graphile_worker's, by default in the schema `rowsync_queue`. It holds job ids, and each [`Worker`] asks
//! the application for the [`Job`] of an id.

mod entry;
mod worker;

use std::fmt;
use std::sync::Arc;

use graphile_worker::{JobKeyMode, JobSpec, WorkerUtils};
use rowsync_core::{Error, Instant, Result};
use rowsync_postgres::{Database, PostgresStore, sqlx};
use tokio::sync::OnceCell;
pub use worker::Worker;

use self::entry::{Entry, Reason};
use crate::Job;

/// The queue that a fleet's workers share. It creates its tables on first use, and cloning it is cheap.
#[derive(Clone)]
pub struct Queue {
    database: Database,
    schema: &'static str,
    /// Holds a lease on each target that a worker is writing to.
    targets: PostgresStore,
    client: Arc<OnceCell<WorkerUtils>>,
}

impl Queue {
    /// The queue in this database.
    pub fn new(database: impl Into<Database>) -> Self {
        Self::in_schema(database, "rowsync_queue")
    }

    /// A queue in a schema of its own, for workers that must not take the jobs of others in the same database.
    pub fn in_schema(database: impl Into<Database>, schema: &'static str) -> Self {
        let database = database.into();
        Self { targets: PostgresStore::new(&database).namespace(schema), database, schema, client: Arc::default() }
    }

    /// Has the job of this id run soon. Asking again before it has started adds no second run.
    pub async fn enqueue(&self, id: &str) -> Result<()> {
        self.put(Entry::new(id, Reason::Asked), None, JobKeyMode::Replace).await
    }

    /// Has the job of this id run on `job`'s schedule from now on, or no longer if it has none.
    ///
    /// Call it when a job is made or its schedule changes. Every replica may also call it at every start.
    pub async fn schedule(&self, id: &str, job: &Job) -> Result<()> {
        let entry = Entry::new(id, Reason::Due);
        match job.next_due().await {
            Some(due) => self.put(entry, Some(due), JobKeyMode::Replace).await,
            None => self.client().await?.remove_job(&entry.key()).await.map_err(unavailable),
        }
    }

    async fn put(&self, entry: Entry, at: Option<Instant>, mode: JobKeyMode) -> Result<()> {
        let (job_key, run_at) = (Some(entry.key()), at.map(Into::into));
        let spec = JobSpec { job_key, job_key_mode: Some(mode), run_at, ..JobSpec::default() };
        self.client().await?.add_job(entry, spec).await.map(drop).map_err(unavailable)
    }

    /// By itself, a worker fills each of its slots from a backlog only once a poll. If this fails, it still does that.
    async fn wake_workers(&self) {
        if let Ok(pool) = self.database.pool().await {
            let _ = sqlx::query(r#"NOTIFY "jobs:insert", '{"count":1}'"#).execute(pool).await;
        }
    }

    async fn client(&self) -> Result<&WorkerUtils> {
        let connect = || async {
            // The store goes first, since its errors tell a wrong login from an outage.
            self.targets.migrate().await?;
            let client = WorkerUtils::new(self.database.pool().await?.clone(), self.schema);
            client.migrate().await.map_err(unavailable).map(|()| client)
        };
        self.client.get_or_try_init(connect).await
    }
}

impl fmt::Debug for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Queue").finish_non_exhaustive()
    }
}

fn unavailable(why: impl fmt::Display) -> Error {
    Error::retry("QUEUE_UNAVAILABLE", format!("the queue in Postgres cannot be used ({why}). Try again later"))
}
