//! A database of its own for each test.

use std::time::Duration;

use rowsync::google::Google;
use rowsync::http::Quota;
use rowsync::postgres::PgPool;
use rowsync::postgres::sqlx::postgres::PgPoolOptions;
use rowsync::postgres::sqlx::{query_scalar, raw_sql};
use rowsync_test_postgres::Server;

pub struct Postgres {
    pub pool: PgPool,
    pub server: Server,
}

impl Postgres {
    pub fn start() -> Self {
        let server = Server::start();
        Self { pool: connect(&server.url()), server }
    }

    pub async fn execute(&self, statements: &'static str) {
        raw_sql(statements).execute(&self.pool).await.unwrap();
    }

    /// The one text column of a query.
    pub async fn texts(&self, query: &'static str) -> Vec<String> {
        query_scalar(query).fetch_all(&self.pool).await.unwrap()
    }

    /// Waits until nothing in the queue is running or is yet to run.
    pub async fn drained(&self) {
        let open = "SELECT id::text FROM rowsync_queue.jobs WHERE attempts < max_attempts OR locked_at IS NOT NULL";
        until("the queue is empty", async || self.texts(open).await.is_empty()).await;
    }
}

/// The emulator, without the quotas that would make a test wait for minutes.
pub fn google(url: &str) -> Google {
    Google::emulator(url).unwrap().quota(Quota::per_minute(1_000_000), Quota::per_minute(1_000_000))
}

pub fn connect(url: &str) -> PgPool {
    PgPoolOptions::new().acquire_timeout(Duration::from_secs(10)).connect_lazy(url).unwrap()
}

/// Waits for something that other tasks or processes bring about.
pub async fn until(what: &str, holds: impl AsyncFn() -> bool) {
    let waiting = async {
        while !holds().await {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(240), waiting)
        .await
        .unwrap_or_else(|_| panic!("gave up waiting until {what}"));
}
