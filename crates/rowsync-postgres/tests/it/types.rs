use rowsync_core::{Kind, Value};
use rowsync_postgres::PostgresSource;
use rowsync_test_postgres::Server;
use sqlx::postgres::PgPoolOptions;

use crate::{rows, sql};

const CASES: &[(&str, Kind, &str)] = &[
    ("'-9223372036854775808'::bigint", Kind::Number, "-9223372036854775808"),
    ("9007199254740993", Kind::Number, "9007199254740993"),
    ("1.250", Kind::Number, "1.25"),
    ("123456789012345678.9012345678", Kind::Number, "123456789012345678.9012345678"),
    ("1.5::numeric(60, 40)", Kind::Number, "1.5"),
    ("0.12345678901234567890123456789012", Kind::Text, "0.12345678901234567890123456789012"),
    ("99999999999999999999999999.99999", Kind::Text, "99999999999999999999999999.99999"),
    ("1e30", Kind::Text, "1000000000000000000000000000000"),
    ("'NaN'::numeric", Kind::Text, "NaN"),
    ("0.1::float8 + 0.2::float8", Kind::Number, "0.30000000000000004"),
    ("0.1::real", Kind::Number, "0.1"),
    ("1e-7::float8", Kind::Number, "0.0000001"),
    ("'-0'::float8", Kind::Number, "0"),
    ("1e300::float8", Kind::Text, "1e+300"),
    ("'-Infinity'::float8", Kind::Text, "-Infinity"),
    ("true", Kind::Bool, "true"),
    ("false", Kind::Bool, "false"),
    ("' 007 é'", Kind::Text, " 007 é"),
    ("date '2024-02-29'", Kind::Date, "2024-02-29"),
    ("date '0001-01-01'", Kind::Date, "0001-01-01"),
    ("date '0044-03-15 BC'", Kind::Text, "0044-03-15 BC"),
    ("date '10000-01-01'", Kind::Text, "10000-01-01"),
    ("date 'infinity'", Kind::Text, "infinity"),
    ("time '23:59:59.000001'", Kind::Time, "23:59:59.000001"),
    ("time '24:00'", Kind::Text, "24:00:00"),
    ("timetz '09:00+02'", Kind::Text, "09:00:00+02"),
    ("timestamp '2026-03-08 02:30:00.25'", Kind::DateTime, "2026-03-08T02:30:00.250"),
    ("timestamp '0044-03-15 12:00 BC'", Kind::Text, "0044-03-15 12:00:00 BC"),
    ("timestamptz '2026-01-01 01:00:00.123456Z'", Kind::Instant, "2026-01-01T01:00:00.123456Z"),
    ("timestamptz '1850-06-01 00:00:00.5Z'", Kind::Instant, "1850-06-01T00:00:00.500Z"),
    ("timestamptz '-infinity'", Kind::Text, "-infinity"),
    ("interval '1 month 2 hours'", Kind::Text, "1 mon 02:00:00"),
    ("'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'::uuid", Kind::Text, "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
    (r#"'{"b": 1.10,  "a": 12345678901234567890}'::json"#, Kind::Text, r#"{"b": 1.10,  "a": 12345678901234567890}"#),
    (r#"'{"n":1.10}'::jsonb"#, Kind::Text, r#"{"n": 1.10}"#),
    ("'glad'::mood", Kind::Text, "glad"),
    ("9.5::price", Kind::Number, "9.5"),
    ("ARRAY['a,b', NULL, 'NULL']", Kind::Text, r#"{"a,b",NULL,"NULL"}"#),
    ("ARRAY[['glad'::mood]]", Kind::Text, "{{glad}}"),
    ("ROW(1, 'x')", Kind::Text, "(1,x)"),
    (r"'\x00ff'::bytea", Kind::Text, r"\x00ff"),
];

#[tokio::test]
#[ignore = "needs Postgres"]
async fn every_type_is_carried_without_loss_whatever_the_sessions_settings() {
    let server = Server::start();
    let columns: Vec<_> = CASES.iter().map(|case| case.0).collect();
    let query = format!("SELECT {}, NULL::int, ''", columns.join(", "));
    sql(&crate::pool(&server, 1), "CREATE TYPE mood AS ENUM ('glad'); CREATE DOMAIN price AS numeric(9, 2)").await;
    for settings in [
        "SET TimeZone = 'UTC'",
        "SET TimeZone = 'Asia/Kathmandu'; SET DateStyle = 'German'; SET extra_float_digits = -5",
        "SET TimeZone = 'America/St_Johns'; SET DateStyle = 'SQL, DMY'",
    ] {
        let options = PgPoolOptions::new().after_connect(move |connection, _| {
            Box::pin(async move { sqlx::Executor::execute(connection, settings).await.map(drop) })
        });
        let pool = options.connect_lazy(&server.url()).unwrap();
        let row = rows(&PostgresSource::new(pool, &query)).await.unwrap().remove(0);
        for (value, (expression, kind, text)) in row.iter().zip(CASES) {
            assert_eq!((value.kind(), &*value.to_string()), (Some(*kind), *text), "{expression} after {settings}");
        }
        assert_eq!(row[CASES.len()..], [Value::Blank, Value::Blank]);
    }
}
