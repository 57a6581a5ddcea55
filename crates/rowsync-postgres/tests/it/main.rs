//! The store and the source against throwaway servers.
#![cfg(unix)]

mod leases;
mod source;
mod store;
mod types;
mod url;

use std::time::Duration;

use rowsync_core::source::{ReadRequest, Reading};
use rowsync_core::{Context, Result, Source, Value};
use rowsync_postgres::{PgPool, PostgresSource};
use rowsync_test_postgres::Server;
use sqlx::postgres::PgPoolOptions;

/// A pool of that many connections.
fn pool(server: &Server, connections: u32) -> PgPool {
    let options = PgPoolOptions::new().max_connections(connections).acquire_timeout(Duration::from_secs(10));
    options.connect_lazy(&server.url()).unwrap()
}

async fn sql(pool: &PgPool, statements: &'static str) {
    sqlx::raw_sql(statements).execute(pool).await.unwrap();
}

async fn open(source: &PostgresSource) -> Result<Reading> {
    source.open(&ReadRequest::new(Context::default())).await
}

async fn rows(source: &PostgresSource) -> Result<Vec<Vec<Value<'static>>>> {
    let (_, batches) = open(source).await?.collect().await?;
    Ok(batches.iter().flat_map(|batch| batch.rows()).map(|row| row.values().map(Value::into_owned).collect()).collect())
}

/// Asks until the answer is `Some`.
async fn eventually<T>(ask: impl AsyncFn() -> Option<T>) -> T {
    for _ in 0..1000 {
        if let Some(answer) = ask().await {
            return answer;
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    panic!("it never happened");
}
