use std::time::Duration;

use futures_util::future::join_all;
use rowsync_core::store::Blob;
use rowsync_core::{JobId, StateStore};
use rowsync_postgres::PostgresStore;
use rowsync_test_postgres::Server;
use tokio::runtime::{Builder, Runtime};

use crate::{eventually, pool, sql};

const SHORT: Duration = Duration::from_millis(500);

/// A process of its own: it is frozen whenever nothing is blocked on it.
fn process() -> Runtime {
    Builder::new_current_thread().enable_all().build().unwrap()
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_lease_is_exclusive_until_released_or_dropped_and_holds_no_connection() {
    let server = Server::start();
    let (store, job) = (PostgresStore::new(pool(&server, 1)), JobId::from("roster"));
    let first = store.lease(&job).await.unwrap();
    assert_eq!(store.lease(&job).await.err(), Some(job.busy()));
    first.release().await;
    drop(store.lease(&job).await.unwrap());
    eventually(async || store.lease(&job).await.ok()).await.check().await.unwrap();
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_lease_renews_itself() {
    let server = Server::start();
    let (pool, job) = (pool(&server, 2), JobId::from("roster"));
    let store = PostgresStore::new(&pool).lease_lifetime(Duration::from_secs(2));
    let _lease = store.lease(&job).await.unwrap();
    sql(&pool, "SELECT pg_sleep(2.5)").await;
    assert_eq!(store.lease(&job).await.err(), Some(job.busy()));
}

#[test]
#[ignore = "needs Postgres"]
fn a_frozen_holder_is_taken_over_and_can_do_no_more() {
    let (server, job, old, new) = (Server::start(), JobId::from("roster"), process(), process());
    let stale = old.block_on(async { PostgresStore::new(pool(&server, 1)).lease_lifetime(SHORT).lease(&job).await });
    let (store, lease) = new.block_on(async {
        let store = PostgresStore::new(pool(&server, 2));
        let lease = eventually(async || store.lease(&job).await.ok()).await;
        lease.commit(vec![Blob::new("a", "new")], &[]).await.unwrap();
        (store, lease)
    });
    old.block_on(async {
        let stale = stale.unwrap();
        assert_eq!(stale.commit(vec![Blob::new("b", "old")], &["a".into()]).await, Err(job.lease_lost()));
        assert_eq!(stale.check().await, Err(job.lease_lost()));
        stale.release().await;
    });
    new.block_on(async {
        assert_eq!(store.list(&job).await.unwrap(), ["a"]);
        lease.check().await.unwrap();
    });
}

#[test]
#[ignore = "needs Postgres"]
fn a_holder_frozen_in_a_commit_blocks_nobody_for_long() {
    let (server, job, old, new) = (Server::start(), JobId::from("roster"), process(), process());
    let (admin, stale) = old.block_on(async {
        let stale = PostgresStore::new(pool(&server, 1)).lease_lifetime(SHORT).lease(&job).await.unwrap();
        (pool(&server, 2), stale)
    });
    let mut commit = stale.commit(vec![Blob::new("a", "old")], &[]);
    old.block_on(async {
        // Holds the commit up after it has locked its lease.
        let mut obstacle = admin.begin().await.unwrap();
        sqlx::raw_sql("LOCK rowsync.blobs").execute(&mut *obstacle).await.unwrap();
        let waiting = || sqlx::query("SELECT FROM pg_locks WHERE NOT granted").fetch_optional(&admin);
        tokio::select! {
            result = &mut commit => panic!("the commit ended: {result:?}"),
            _ = eventually(async || waiting().await.unwrap()) => {}
        }
        tokio::time::sleep(SHORT).await;
        assert_eq!(PostgresStore::new(&admin).lease(&job).await.err(), Some(job.busy()));
        obstacle.rollback().await.unwrap();
    });
    let (store, _lease) = new.block_on(async {
        let store = PostgresStore::new(pool(&server, 2));
        let lease = eventually(async || store.lease(&job).await.ok()).await;
        (store, lease)
    });
    assert_eq!(old.block_on(commit).unwrap_err().remedy(), rowsync_core::Remedy::Retry);
    assert_eq!(new.block_on(store.get(&job, "a")), Ok(None));
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn one_of_many_takes_over_an_expired_lease() {
    let server = Server::start();
    let (pool, job) = (pool(&server, 8), JobId::from("roster"));
    let store = PostgresStore::new(&pool).lease_lifetime(Duration::from_hours(1));
    let mut holder = store.lease(&job).await.unwrap();
    for _ in 0..10 {
        sql(&pool, "UPDATE rowsync.leases SET expires = now()").await;
        let mut winners: Vec<_> = join_all((0..8).map(|_| store.lease(&job))).await.into_iter().flatten().collect();
        assert_eq!((winners.len(), holder.check().await), (1, Err(job.lease_lost())));
        holder = winners.remove(0);
    }
}
