use rowsync::conformance::{SourceFixture, StoreFixture, check_source, check_store};
use rowsync::postgres::{PgPool, PostgresSource, PostgresStore, sqlx};
use rowsync::{Context, JobId, Result, Source, StateStore, async_trait};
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
