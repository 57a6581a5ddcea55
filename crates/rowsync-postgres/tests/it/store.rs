use futures_util::future::{join_all, try_join_all};
use rowsync_core::store::Blob;
use rowsync_core::{JobId, Remedy, StateStore};
use rowsync_postgres::{Database, PostgresStore};
use rowsync_test_postgres::Server;

use crate::{eventually, pool, sql};

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_commit_is_all_or_nothing() {
    let server = Server::start();
    let pool = pool(&server, 1);
    let (store, job) = (PostgresStore::new(&pool), JobId::from("roster"));
    let lease = store.lease(&job).await.unwrap();
    let largest: Vec<u8> = (0..=255).collect::<Vec<u8>>().repeat(Blob::MAX_BYTES / 256);
    lease.commit(vec![Blob::new("a", "1"), Blob::new("b", largest.clone()), Blob::new("c", "")], &[]).await.unwrap();
    assert!(store.get(&job, "b").await.unwrap().unwrap() == largest);
    lease.commit(vec![Blob::new("a", "2")], &["a".into(), "b".into(), "absent".into()]).await.unwrap();

    sql(&pool, "ALTER TABLE rowsync.blobs ADD CHECK (name <> 'refused')").await;
    let error = lease.commit(vec![Blob::new("a", "3"), Blob::new("refused", "Ada")], &["c".into()]).await.unwrap_err();
    assert_eq!(error.code(), "STATE_FAILED");

    let mut names = store.list(&job).await.unwrap();
    names.sort();
    assert_eq!(names, ["a", "c"]);
    assert_eq!(store.get(&job, "a").await.unwrap().unwrap(), "2");
    assert_eq!(store.get(&job, "b").await.unwrap(), None);
    assert_eq!(store.get(&job, "c").await.unwrap().unwrap(), "");
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn tenants_and_jobs_of_any_name_are_apart() {
    let server = Server::start();
    let store = PostgresStore::new(Database::url(server.url()));
    let long: String = (0..3000).map(|n| n.to_string()).collect();
    let names = [("", "ab"), ("a", "b"), ("ab", ""), ("b", "b"), ("a", "\0"), ("a", "\u{fffd}"), ("o'é", &long)];
    let mut held = Vec::new();
    for ((tenant, job), mark) in names.into_iter().zip(0..) {
        let lease = store.namespace(tenant).lease(&job.into()).await.unwrap();
        lease.commit(vec![Blob::new("mark", vec![mark])], &[]).await.unwrap();
        held.push(lease);
    }
    for ((tenant, job), mark) in names.into_iter().zip(0..) {
        assert_eq!(store.namespace(tenant).get(&job.into(), "mark").await.unwrap().unwrap(), vec![mark]);
    }
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn replicas_migrate_at_once_and_reading_creates_nothing() {
    let server = Server::start();
    let (admin, job) = (pool(&server, 1), JobId::from("roster"));
    sql(&admin, "ALTER DATABASE postgres SET default_transaction_isolation = serializable").await;
    let replicas: Vec<_> = (0..8).map(|_| PostgresStore::new(pool(&server, 1))).collect();
    assert_eq!(replicas[0].get(&job, "a").await.unwrap(), None);
    assert!(try_join_all(replicas.iter().map(|store| store.list(&job))).await.unwrap().concat().is_empty());
    let schema = sqlx::query("SELECT FROM pg_namespace WHERE nspname = 'rowsync'").fetch_optional(&admin).await;
    assert!(schema.unwrap().is_none());

    try_join_all(replicas.iter().map(PostgresStore::migrate)).await.unwrap();
    let leases = join_all(replicas.iter().map(|store| store.lease(&job))).await;
    let refusals: Vec<_> = leases.iter().filter_map(|lease| lease.as_ref().err().cloned()).collect();
    assert_eq!(refusals, vec![job.busy(); 7]);

    sql(&admin, "INSERT INTO rowsync.migrations VALUES (99)").await;
    let older = PostgresStore::new(&admin);
    assert_eq!(older.get(&job, "a").await.unwrap_err().code(), "NEWER_STATE");
    assert_eq!(older.lease(&job).await.err().unwrap().code(), "NEWER_STATE");
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn another_role_needs_a_grant_and_no_more() {
    let server = Server::start();
    let (admin, job) = (pool(&server, 1), JobId::from("roster"));
    PostgresStore::new(&admin).migrate().await.unwrap();
    sql(&admin, "CREATE ROLE app LOGIN PASSWORD 'hunter2'").await;
    let address = server.url().split_once('@').unwrap().1.to_owned();
    let store = |password| PostgresStore::new(Database::url(format!("postgres://app:{password}@{address}")));

    for store in [store("hunter3"), store("hunter2")] {
        let error = store.get(&job, "a").await.unwrap_err();
        assert_eq!(error.remedy(), Remedy::Reconnect, "{error}");
        assert!(!format!("{error} {store:?}").contains("hunter"));
    }
    sql(&admin, "GRANT USAGE ON SCHEMA rowsync TO app; GRANT ALL ON ALL TABLES IN SCHEMA rowsync TO app").await;
    store("hunter2").lease(&job).await.unwrap().commit(vec![Blob::new("a", "1")], &[]).await.unwrap();

    let demanding = PostgresStore::new(Database::url(format!("{}?sslmode=require", server.url())));
    let error = demanding.list(&job).await.unwrap_err();
    assert!(error.code() == "DATABASE_TLS" && error.to_string().contains("server does not support TLS"), "{error}");
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_database_that_goes_away_asks_for_a_retry_and_loses_nothing() {
    let server = Server::start();
    let quick = sqlx::postgres::PgPoolOptions::new().acquire_timeout(std::time::Duration::from_secs(1));
    let (store, job) = (PostgresStore::new(quick.connect_lazy(&server.url()).unwrap()), JobId::from("roster"));
    let lease = eventually(async || store.lease(&job).await.ok()).await;
    lease.commit(vec![Blob::new("a", "1")], &[]).await.unwrap();

    server.stop();
    let (commit, get) = tokio::join!(lease.commit(vec![Blob::new("a", "2")], &[]), store.get(&job, "a"));
    assert_eq!((commit.unwrap_err().remedy(), get.unwrap_err().remedy()), (Remedy::Retry, Remedy::Retry));

    server.restart();
    assert_eq!(eventually(async || store.get(&job, "a").await.ok()).await.unwrap(), "1");
    lease.commit(vec![Blob::new("a", "3")], &[]).await.unwrap();
}

#[tokio::test]
async fn a_bad_url_is_refused_and_not_quoted() {
    for url in ["hunter2", "postgres://app:hunter2@localhost:port/db", "postgres://localhost/db?sslmode=hunter2"] {
        let error = Database::url(url).pool().await.unwrap_err();
        assert_eq!(error.code(), "BAD_DATABASE_URL");
        assert!(!error.to_string().contains("hunter2"));
    }
}
