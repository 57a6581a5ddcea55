//! A pipeline whose source and state are in a database that lets it down.

use std::sync::Arc;
use std::time::Duration;

use rowsync::postgres::sqlx::postgres::PgPoolOptions;
use rowsync::postgres::{PostgresSource, PostgresStore};
use rowsync::{Event, Guards, Limit, MemorySink, OnRemoved, Pipeline, Remedy, Report, Status};

use crate::rig::{Postgres, until};

const ROWS: u64 = 30_000;

/// Deletes rows that leave, with no guard to hide a short read behind.
async fn people(postgres: &Postgres) -> (Pipeline, MemorySink) {
    postgres.execute("CREATE TABLE people AS SELECT id, 1 AS parts FROM generate_series(1, 30000) id").await;
    postgres.execute("ALTER TABLE people ADD PRIMARY KEY (id)").await;
    // Each call to a database that is down waits this long.
    let pool =
        PgPoolOptions::new().acquire_timeout(Duration::from_secs(3)).connect_lazy(&postgres.server.url()).unwrap();
    let source = PostgresSource::new(&pool, "SELECT id, 12 / parts AS share FROM people ORDER BY id");
    let (table, mut guards) = (MemorySink::new(["id", "share"]), Guards::default());
    (guards.max_removed, guards.allow_empty) = (Limit::Percent(100.0), true);
    let store = PostgresStore::new(pool).lease_lifetime(Duration::from_secs(3));
    let pipeline = Pipeline::new(source, table.clone()).upsert_by("id").on_removed(OnRemoved::Delete);
    (pipeline.guards(guards).state(store, "people"), table)
}

/// Runs until the lease of the run that was cut off has expired.
async fn run_again(pipeline: &Pipeline) -> Report {
    let is_busy = |ran: Result<_, rowsync::Failure>| ran.is_err_and(|failure| failure.error().code() == "BUSY");
    until("a run gets the lease", async || !is_busy(pipeline.run().await)).await;
    pipeline.run().await.unwrap()
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres"]
async fn a_query_that_fails_halfway_removes_nothing() {
    let postgres = Postgres::start();
    let (pipeline, table) = people(&postgres).await;
    pipeline.run().await.unwrap();
    postgres.execute("UPDATE people SET parts = 0 WHERE id = 25000").await;
    let (events, heard) = std::sync::mpsc::channel();
    let failure = pipeline.on_event(move |event| events.send(event).unwrap()).run().await.unwrap_err();
    assert_eq!(failure.error().code(), "QUERY_FAILED");
    assert!(heard.try_iter().any(|event| matches!(event, Event::Reading { rows: 1.. })), "it failed at its start");
    assert_eq!((table.rows().len() as u64, table.changes()), (ROWS, ROWS));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres"]
async fn a_database_that_goes_away_midway_gives_a_retry_and_loses_nothing() {
    let moments: [fn(Event) -> bool; 2] = [
        |event| matches!(event, Event::Reading { rows: 1.. }),
        |event| matches!(event, Event::Writing { done: 1.., .. }),
    ];
    for is_the_moment in moments {
        let postgres = Arc::new(Postgres::start());
        let (pipeline, table) = people(&postgres).await;
        pipeline.run().await.unwrap();
        postgres.execute("UPDATE people SET parts = 2; DELETE FROM people WHERE id = 1").await;

        let doomed = postgres.clone();
        let cut_off = pipeline.clone().on_event(move |event| {
            if is_the_moment(event) {
                doomed.server.stop();
            }
        });
        assert_eq!(cut_off.run().await.unwrap_err().error().remedy(), Remedy::Retry);
        assert_eq!(table.rows().len() as u64, ROWS);

        postgres.server.restart();
        assert_eq!(run_again(&pipeline).await.status, Status::Unchanged);
        assert!(table.text().into_iter().eq((2..=ROWS).map(|id| [id.to_string(), "6".into()])));
    }
}
