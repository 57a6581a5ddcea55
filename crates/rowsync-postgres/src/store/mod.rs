//! Jobs' state in Postgres.

mod lease;
mod migrations;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use rowsync_core::store::{Bytes, Lease};
use rowsync_core::{JobId, Result, StateStore};
use sha2::{Digest, Sha256};
use sqlx::{AssertSqlSafe, PgPool, PgTransaction};
use tokio::sync::OnceCell;

use crate::Database;
use crate::error::Step;

/// How long one call may take. None carries much more than one blob.
const TIMEOUT: Duration = Duration::from_secs(120);

/// Keeps state in the schema `rowsync`, for replicas that share a database and have no lasting disk.
#[derive(Debug, Clone)]
pub struct PostgresStore {
    database: Database,
    namespace: String,
    lease_lifetime: Duration,
    migrated: Arc<OnceCell<()>>,
}

impl PostgresStore {
    /// A store on a [`PgPool`] or a [`Database`], in the namespace whose name is empty.
    pub fn new(database: impl Into<Database>) -> Self {
        let lease_lifetime = Duration::from_secs(60);
        Self { database: database.into(), namespace: String::new(), lease_lifetime, migrated: Arc::default() }
    }

    /// The same store for one tenant, whose jobs are apart from all others of the same name.
    #[must_use]
    pub fn namespace(&self, namespace: impl Into<String>) -> Self {
        Self { namespace: namespace.into(), ..self.clone() }
    }

    /// How long a job stays busy after its holder dies or freezes: 60 seconds by default, and from 100 ms to a day.
    #[must_use]
    pub fn lease_lifetime(self, lifetime: Duration) -> Self {
        Self { lease_lifetime: lifetime.clamp(Duration::from_millis(100), Duration::from_hours(24)), ..self }
    }

    /// Creates or upgrades the tables, as the first lease does otherwise. Several processes may do so at once.
    pub async fn migrate(&self) -> Result<()> {
        let pool = self.database.pool().await?;
        self.migrated.get_or_try_init(|| migrations::run(pool)).await.copied()
    }

    /// The pool, unless no tables have been made yet.
    async fn readable(&self) -> Result<Option<&PgPool>> {
        let pool = self.database.pool().await?;
        if !self.migrated.initialized() {
            match migrations::version(pool).await? {
                0 => return Ok(None),
                migrations::LATEST => drop(self.migrated.set(())),
                _ => {}
            }
        }
        Ok(Some(pool))
    }

    /// What a job's rows are found by.
    fn id(&self, job: &JobId) -> [u8; 32] {
        let length = (self.namespace.len() as u64).to_be_bytes();
        Sha256::new_with_prefix(length).chain_update(&self.namespace).chain_update(job.as_str()).finalize().into()
    }
}

#[async_trait]
impl StateStore for PostgresStore {
    async fn get(&self, job: &JobId, name: &str) -> Result<Option<Bytes>> {
        let Some(pool) = self.readable().await? else { return Ok(None) };
        let blob = sqlx::query_scalar("SELECT bytes FROM rowsync.blobs WHERE id = $1 AND name = $2");
        let bytes: Option<Vec<u8>> = state(blob.bind(self.id(job)).bind(name).fetch_optional(pool)).await?;
        Ok(bytes.map(Bytes::from))
    }

    async fn list(&self, job: &JobId) -> Result<Vec<String>> {
        let Some(pool) = self.readable().await? else { return Ok(Vec::new()) };
        state(sqlx::query_scalar("SELECT name FROM rowsync.blobs WHERE id = $1").bind(self.id(job)).fetch_all(pool))
            .await
    }

    async fn lease(&self, job: &JobId) -> Result<Box<dyn Lease>> {
        self.migrate().await?;
        Ok(Box::new(lease::take(self, job).await?))
    }
}

async fn state<T>(call: impl Future<Output = sqlx::Result<T>>) -> Result<T> {
    Step::State.within(TIMEOUT, call).await
}

/// Begins a transaction that is durable whatever the database's defaults are. The server ends it if we fall silent for
/// `patience`, so that a frozen process does not keep its locks.
async fn begin(pool: &PgPool, patience: Duration) -> sqlx::Result<PgTransaction<'static>> {
    let statements = format!(
        "BEGIN ISOLATION LEVEL READ COMMITTED;
         SET LOCAL idle_in_transaction_session_timeout = {};
         SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'",
        patience.as_millis()
    );
    pool.begin_with(AssertSqlSafe(statements)).await
}
