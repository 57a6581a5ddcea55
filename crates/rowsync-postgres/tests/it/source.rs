use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt};
use rowsync_core::source::ReadRequest;
use rowsync_core::{Context, DecimalMark, Kind, Locale, Remedy, Source, TimeZone, Value};
use rowsync_postgres::{PgPool, PostgresSource};
use rowsync_test_postgres::Server;
use sqlx::postgres::PgConnectOptions;

use crate::{open, pool, rows, sql};

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_query_has_a_schema_without_rows_and_takes_parameters_as_values() {
    let server = Server::start();
    let pool = pool(&server, 1);
    let locale = Locale::default().with_decimal(DecimalMark::Comma);
    let empty = PostgresSource::new(&pool, r#"SELECT 1 AS id, 'x' AS "Full Name", 1.5 AS id WHERE false;"#);
    let (schema, batches) = open(&empty.locale(locale.clone())).await.unwrap().collect().await.unwrap();
    let columns: Vec<_> = schema.columns().iter().map(|column| (&*column.name, column.kind)).collect();
    assert_eq!(columns, [("id", Some(Kind::Number)), ("Full Name", Some(Kind::Text)), ("id", None)]);
    assert!(batches.is_empty() && schema.columns()[1].locale == locale);

    let query = "WITH given AS (SELECT $1 AS name, $2 + 1) SELECT * FROM given WHERE 2 = ANY ($3) -- a remark";
    let source = PostgresSource::new(&pool, query).bind("O'Brien; $2").bind(41_i64).bind(vec![1, 2]);
    for _ in 0..2 {
        assert_eq!(rows(&source).await.unwrap(), [[Value::from("O'Brien; $2"), 42.into()]]);
    }
    assert_eq!(rows(&PostgresSource::new(&pool, query)).await.unwrap_err().remedy(), Remedy::FixJob);
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn rows_stream_in_order_from_one_snapshot() {
    let server = Server::start();
    let pool = pool(&server, 2);
    sql(&pool, "CREATE TABLE pupils AS SELECT generate_series(1, 10000) AS id").await;
    sql(&pool, "CREATE FUNCTION first() RETURNS int VOLATILE LANGUAGE sql AS 'SELECT id FROM pupils LIMIT 1'").await;
    let mut reading = open(&PostgresSource::new(&pool, "SELECT id, first() FROM pupils")).await.unwrap();
    let mut batches = vec![reading.batches.try_next().await.unwrap().unwrap()];
    sql(&pool, "DELETE FROM pupils").await;
    batches.extend(reading.collect().await.unwrap().1);
    assert!(batches.len() > 2);
    let read = batches.iter().flat_map(|batch| batch.rows()).map(|row| (row.line(), row.get(0), row.get(1)));
    assert!(read.eq((1..=10000).map(|id| (id, id.into(), 1.into()))));

    let wide = PostgresSource::new(&pool, "SELECT repeat('x', 30000) FROM generate_series(1, 300)");
    let (_, batches) = open(&wide).await.unwrap().collect().await.unwrap();
    assert_eq!(batches.iter().map(|batch| batch.len()).sum::<usize>(), 300);
    assert!(batches.iter().all(|batch| batch.buffer().len() <= 2 << 20));
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_query_cannot_write_or_change_the_applications_session() {
    let server = Server::start();
    let pool = pool(&server, 1);
    sql(&pool, "CREATE TABLE pupils AS SELECT 1 AS id").await;
    sql(&pool, "CREATE FUNCTION expel() RETURNS int LANGUAGE sql AS 'DELETE FROM pupils RETURNING id'").await;
    for query in [
        "DELETE FROM pupils RETURNING id",
        "WITH gone AS (DELETE FROM pupils RETURNING id) TABLE gone",
        "SELECT 1; COMMIT; DELETE FROM pupils",
        "SELECT expel()",
    ] {
        assert_eq!(rows(&PostgresSource::new(&pool, query)).await.unwrap_err().remedy(), Remedy::FixJob, "{query}");
    }
    assert_eq!(rows(&PostgresSource::new(&pool, "TABLE pupils")).await.unwrap(), [[Value::from(1)]]);
    drop(open(&PostgresSource::new(&pool, "TABLE pupils")).await.unwrap());
    sql(&pool, "DELETE FROM pupils").await;
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_query_that_fails_halfway_ends_in_an_error_that_quotes_no_cell() {
    let server = Server::start();
    let pool = pool(&server, 1);
    let query = "SELECT (CASE n WHEN 5000 THEN 'Ada' ELSE '1' END)::int FROM generate_series(1, 9000) n";
    let mut results: Vec<_> = open(&PostgresSource::new(&pool, query)).await.unwrap().batches.collect().await;
    let error = results.pop().unwrap().unwrap_err();
    assert!(!results.is_empty() && results.iter().all(Result::is_ok));
    assert_eq!(error.remedy(), Remedy::FixData);
    assert!(error.to_string().contains("22P02") && !error.to_string().contains("Ada"), "{error}");

    for query in ["SELECT $1::int", "SELECT $1::regclass"] {
        let error = rows(&PostgresSource::new(&pool, query).bind("ada")).await.unwrap_err();
        assert!(!error.to_string().contains("ada"), "{error}");
    }
    let misspelt = rows(&PostgresSource::new(&pool, "TABLE pupls")).await.unwrap_err();
    assert!(misspelt.remedy() == Remedy::FixJob && misspelt.to_string().contains("pupls"), "{misspelt}");
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_read_that_is_cut_off_asks_for_a_retry() {
    let server = Server::start();
    let pool = pool(&server, 4);
    let slow = PostgresSource::new(&pool, "SELECT pg_sleep(60)");
    let error = rows(&slow.clone().timeout(Duration::from_millis(300))).await.unwrap_err();
    assert_eq!(error.remedy(), Remedy::Retry);
    let request = ReadRequest::new(Context::default().cancel_on(tokio::time::sleep(Duration::from_millis(300))));
    let cancelled = async { slow.open(&request).await?.collect().await };
    assert_eq!(cancelled.await.unwrap_err().code(), "CANCELLED");

    let source = PostgresSource::new(&pool, "SELECT generate_series(1, 10000)");
    let mut reading = open(&source).await.unwrap();
    reading.batches.try_next().await.unwrap();
    server.stop();
    assert_eq!(reading.collect().await.unwrap_err().remedy(), Remedy::Retry);
    server.restart();
    assert_eq!(rows(&source).await.unwrap().len(), 10000);
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_query_runs_in_the_sources_zone_or_else_as_it_would_in_psql() {
    const QUERY: &str = "SELECT concat(timestamptz '2026-01-01 00:00Z'::timestamp, ' ', date '03/04/2026')";
    let server = Server::start();
    let admin = pool(&server, 1);
    sql(&admin, "CREATE ROLE app LOGIN PASSWORD 'app'").await;
    let login = server.url().parse::<PgConnectOptions>().unwrap().username("app").password("app");
    let app = PostgresSource::new(PgPool::connect_lazy_with(login), QUERY);
    let read = async |source: &PostgresSource| rows(source).await.unwrap()[0][0].to_string();

    sql(&admin, "ALTER SYSTEM SET timezone = 'Asia/Tokyo'").await;
    assert!(read(&PostgresSource::new(&admin, QUERY)).await.starts_with("2026-01-01 09:00:00"));
    for (change, expected) in [
        ("ALTER DATABASE postgres SET timezone = 'America/Chicago'", "2025-12-31 18:00:00 2026-03-04"),
        ("ALTER ROLE app SET timezone = 'Europe/Berlin'", "2026-01-01 01:00:00 2026-03-04"),
        ("ALTER ROLE app SET datestyle = 'German'", "2026-01-01 01:00:00 2026-04-03"),
        ("REVOKE SELECT ON pg_db_role_setting FROM PUBLIC", "2026-01-01 00:00:00 2026-03-04"),
    ] {
        sql(&admin, change).await;
        assert_eq!(read(&app).await, expected, "{change}");
    }
    for (zone, expected) in [
        ("Asia/Kathmandu".parse().ok(), "2026-01-01 05:45"),
        (TimeZone::fixed(19_800), "2026-01-01 05:30"),
        (TimeZone::fixed(-3_600), "2025-12-31 23:00"),
    ] {
        let source = PostgresSource::new(&admin, QUERY).locale(Locale::default().with_time_zone(zone.unwrap()));
        assert!(read(&source).await.starts_with(expected), "{expected}");
    }
    sql(&admin, "SET timezone = 'UTC'").await;
    assert!(read(&PostgresSource::new(&admin, QUERY)).await.starts_with("2026-01-01 00:00:00"));
}
