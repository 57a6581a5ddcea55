//! Fenced leases.
//!
//! A lease is a row with a random `holder`. A takeover replaces the holder, and every commit first locks the row on
//! condition that the holder is its own. So the clock decides only when a takeover is allowed, never who may write.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use rowsync_core::store::{Blob, Lease};
use rowsync_core::{JobId, Result};
use sqlx::{PgExecutor, PgPool};
use tokio::sync::{Mutex, oneshot};
use tokio::task::JoinHandle;
use tokio::time::timeout;

use super::{PostgresStore, begin, state};

/// A row that is locked belongs to a commit in progress, so it counts as busy and is not waited for.
const TAKE: &str = "
    WITH taken AS (
        UPDATE rowsync.leases SET holder = DEFAULT, expires = clock_timestamp() + $4 * interval '1 second'
        WHERE id = (SELECT id FROM rowsync.leases WHERE id = $1 AND expires <= clock_timestamp() FOR UPDATE SKIP LOCKED)
        RETURNING holder
    ), created AS (
        INSERT INTO rowsync.leases (id, namespace, job, expires)
        SELECT $1, $2, $3, clock_timestamp() + $4 * interval '1 second'
        WHERE NOT EXISTS (SELECT FROM rowsync.leases WHERE id = $1)
        ON CONFLICT DO NOTHING
        RETURNING holder
    )
    SELECT holder::text FROM taken UNION ALL SELECT holder::text FROM created";

const RENEW: &str = "
    UPDATE rowsync.leases SET expires = clock_timestamp() + $3 * interval '1 second'
    WHERE id = $1 AND holder = $2::uuid";

const RELEASE: &str = "DELETE FROM rowsync.leases WHERE id = $1 AND holder = $2::uuid";

const PUT: &str = "
    INSERT INTO rowsync.blobs (id, namespace, job, name, bytes)
    SELECT id, namespace, job, $2, $3 FROM rowsync.leases WHERE id = $1
    ON CONFLICT (id, name) DO UPDATE SET bytes = excluded.bytes";

const DELETE: &str = "DELETE FROM rowsync.blobs WHERE id = $1 AND name = ANY ($2)";

pub(super) struct PostgresLease {
    claim: Arc<Claim>,
    /// Dropping this tells the keeper to give the lease up.
    held: oneshot::Sender<()>,
    keeper: JoinHandle<()>,
}

struct Claim {
    pool: PgPool,
    job: JobId,
    id: [u8; 32],
    holder: String,
    lifetime: Duration,
    /// Keeps a renewal from taking a second connection only to wait for our own commit.
    turn: Mutex<()>,
}

pub(super) async fn take(store: &PostgresStore, job: &JobId) -> Result<PostgresLease> {
    let (pool, id, lifetime) = (store.database.pool().await?.clone(), store.id(job), store.lease_lifetime);
    let storable = |name: &str| name.replace('\0', "\u{fffd}");
    let take = sqlx::query_scalar(TAKE).bind(id).bind(storable(&store.namespace)).bind(storable(job.as_str()));
    let holder = state(take.bind(lifetime.as_secs_f64()).fetch_optional(&pool)).await?.ok_or_else(|| job.busy())?;
    let claim = Arc::new(Claim { pool, job: job.clone(), id, holder, lifetime, turn: Mutex::default() });
    let (held, dropped) = oneshot::channel();
    Ok(PostgresLease { keeper: tokio::spawn(claim.clone().keep(dropped)), claim, held })
}

impl Claim {
    /// Renews the lease until it is dropped, and then gives it up.
    async fn keep(self: Arc<Self>, mut dropped: oneshot::Receiver<()>) {
        while timeout(self.lifetime / 4, &mut dropped).await.is_err() {
            match timeout(self.lifetime, self.renew()).await {
                Ok(Ok(())) => {}
                Ok(Err(error)) if error == self.job.lease_lost() => return,
                Ok(Err(error)) => tracing::warn!(job = %self.job, %error, "a lease could not be renewed"),
                Err(_) => tracing::warn!(job = %self.job, "a lease could not be renewed in time"),
            }
        }
        let release = sqlx::query(RELEASE).bind(self.id).bind(&self.holder).execute(&self.pool);
        if let Err(error) = state(release).await {
            tracing::warn!(job = %self.job, %error, "a lease could not be given up, and is left to expire");
        }
    }

    async fn renew(&self) -> Result<()> {
        let _turn = self.turn.lock().await;
        self.extend(&self.pool).await
    }

    /// Starts the lease's lifetime anew, if nobody has taken it over. In a transaction this locks it until the end.
    async fn extend(&self, executor: impl PgExecutor<'_>) -> Result<()> {
        let renew = sqlx::query(RENEW).bind(self.id).bind(&self.holder).bind(self.lifetime.as_secs_f64());
        match state(renew.execute(executor)).await?.rows_affected() {
            0 => Err(self.job.lease_lost()),
            _ => Ok(()),
        }
    }
}

#[async_trait]
impl Lease for PostgresLease {
    /// Renews it too, so the write that follows has a whole lifetime.
    async fn check(&self) -> Result<()> {
        self.claim.renew().await
    }

    async fn commit(&self, put: Vec<Blob>, delete: &[String]) -> Result<()> {
        let claim = &*self.claim;
        let _turn = claim.turn.lock().await;
        let mut transaction = state(begin(&claim.pool, claim.lifetime)).await?;
        claim.extend(&mut *transaction).await?;
        if !delete.is_empty() {
            state(sqlx::query(DELETE).bind(claim.id).bind(delete).execute(&mut *transaction)).await?;
        }
        for Blob { name, bytes } in &put {
            state(sqlx::query(PUT).bind(claim.id).bind(name).bind(&bytes[..]).execute(&mut *transaction)).await?;
        }
        // A large commit can outlast the lifetime that it began with.
        claim.extend(&mut *transaction).await?;
        state(transaction.commit()).await
    }

    async fn release(self: Box<Self>) {
        drop(self.held);
        // The keeper fails only if the runtime is shutting down, and the lease then expires.
        let _ = self.keeper.await;
    }
}
