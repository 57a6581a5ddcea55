use rowsync::conformance::{SourceFixture, StoreFixture, check_source, check_store};
use rowsync::postgres::{PgPool, PostgresSource, PostgresStore, sqlx};
use rowsync::{Context, JobId, MemorySink, OnRemoved, Pipeline, Remedy, Result, Source, StateStore, async_trait};
use rowsync_test_postgres::Server;

use crate::{COLUMNS, Row, assert_conforms};

struct Database {
    pool: PgPool,
    server: Server,
}

impl Database {
    async fn start() -> Self {
        let server = Server::start();
        let pool = PgPool::connect(&server.url()).await.unwrap();
        sqlx::raw_sql("CREATE TABLE pupils (id text, name varchar(40), note text)").execute(&pool).await.unwrap();
        Self { pool, server }
    }
}

#[async_trait]
impl SourceFixture for Database {
    async fn fill(&self, rows: &[Row]) -> Result<()> {
        let mut query = sqlx::query(
            "WITH gone AS (DELETE FROM pupils) INSERT INTO pupils SELECT * FROM unnest($1::text[], $2::text[], $3::text[])",
        );
        for column in 0..3 {
            let cells = rows.iter().map(|row| (!row[column].is_blank()).then(|| row[column].to_string()));
            query = query.bind(cells.collect::<Vec<_>>());
        }
        query.execute(&self.pool).await.unwrap();
        Ok(())
    }

    async fn source(&self) -> Result<Box<dyn Source>> {
        Ok(Box::new(PostgresSource::new(&self.pool, "SELECT * FROM pupils ORDER BY id")))
    }

    async fn cut_off(&self) -> Result<bool> {
        self.server.stop();
        Ok(true)
    }
}

#[async_trait]
impl StoreFixture for Database {
    async fn open(&self) -> Result<Box<dyn StateStore>> {
        Ok(Box::new(PostgresStore::new(&self.pool).namespace("tenant")))
    }

    async fn expire(&self, job: &JobId) -> Result<bool> {
        let expire = sqlx::query("UPDATE rowsync.leases SET expires = now() WHERE job = $1").bind(job.as_str());
        Ok(expire.execute(&self.pool).await.unwrap().rows_affected() == 1)
    }
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn source() {
    let verdict = check_source(&Database::start().await, COLUMNS, &Context::default()).await;
    assert_conforms(&verdict, &["follows its cursor"]);
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn store() {
    assert_conforms(&check_store(&Database::start().await, &Context::default()).await, &[]);
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_run_whose_query_fails_halfway_or_whose_database_goes_away_loses_nothing() {
    let (database, sink) = (Database::start().await, MemorySink::new(["id", "share"]));
    let impatient = sqlx::postgres::PgPoolOptions::new().acquire_timeout(std::time::Duration::from_secs(2));
    let pool = impatient.connect(&database.server.url()).await.unwrap();
    let job = |divisor: &str| {
        let query = format!("SELECT id, 6 / {divisor} AS share FROM generate_series(1, 5000) id");
        let pipeline = Pipeline::new(PostgresSource::new(&pool, query), sink.clone()).upsert_by("id");
        pipeline.on_removed(OnRemoved::Delete).state(PostgresStore::new(&pool).namespace("tenant"), "shares")
    };
    job("2").run().await.unwrap();
    // So few rows are missing that no guard would notice.
    assert_eq!(job("(id - 4990)").run().await.unwrap_err().error().remedy(), Remedy::FixData);
    database.server.stop();
    assert_eq!(job("3").run().await.unwrap_err().error().remedy(), Remedy::Retry);
    database.server.restart();
    job("2").run().await.unwrap();
    assert_eq!((sink.rows().len(), sink.changes()), (5000, 5000));
}
