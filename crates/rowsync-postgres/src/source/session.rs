//! The transaction that a query runs in.
//!
//! sqlx starts every session in UTC and with the month first, whatever the database says. `::date` and `current_date`
//! would then give other days than they do in psql.

use rowsync_core::TimeZone;
use sqlx::{AssertSqlSafe, Executor, PgConnection};

/// Whether this role may read each of [`ORIGINS`].
const READABLE: &str = "
    SELECT has_table_privilege('pg_catalog.pg_db_role_setting', 'SELECT'),
        has_table_privilege('pg_catalog.pg_file_settings', 'SELECT')
            AND has_function_privilege('pg_catalog.pg_show_all_file_settings()', 'EXECUTE')";

/// Where a new session's settings come from, each with its precedence: the role and database, then the server's files.
const ORIGINS: [&str; 2] = [
    "SELECT split_part(entry, '=', 1), substr(entry, strpos(entry, '=') + 1),
        2 * (setrole <> 0)::int + (setdatabase <> 0)::int
    FROM pg_catalog.pg_db_role_setting, unnest(setconfig) entry
    WHERE setrole IN (0, (SELECT oid FROM pg_catalog.pg_roles WHERE rolname = session_user))
        AND setdatabase IN (0, (SELECT oid FROM pg_catalog.pg_database WHERE datname = current_database()))",
    "SELECT name, setting, -1 FROM pg_catalog.pg_file_settings WHERE applied",
];

/// `ISO` sets only how dates are printed, and keeps the order in which they are read.
const OUTPUT: &str = "
    SET LOCAL DateStyle = ISO;
    SET LOCAL extra_float_digits = 3;
    SET LOCAL cursor_tuple_fraction = 1";

/// Begins a read-only snapshot, in `zone` or else in the database's own.
pub(super) async fn begin(connection: &mut PgConnection, zone: Option<&TimeZone>) -> sqlx::Result<()> {
    connection.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY").await?;
    let readable: (bool, bool) = sqlx::query_as(READABLE).persistent(false).fetch_one(&mut *connection).await?;
    let origins: Vec<&str> =
        ORIGINS.into_iter().zip(<[bool; 2]>::from(readable)).filter_map(|(sql, may)| may.then_some(sql)).collect();
    if !origins.is_empty() {
        connection.execute(AssertSqlSafe(restore(&origins.join(" UNION ALL ")))).await?;
    }
    if let Some(zone) = zone {
        let set = sqlx::query("SELECT set_config('TimeZone', $1, true)").bind(spelled(zone));
        set.persistent(false).execute(&mut *connection).await?;
    }
    connection.execute(OUTPUT).await.map(drop)
}

/// Puts back the settings that sqlx overrode. One that the application has `SET` has another source, and stays.
fn restore(origins: &str) -> String {
    format!(
        "SELECT set_config(name, value, true) FROM (
            SELECT DISTINCT ON (present.name) present.name, own.value
            FROM pg_catalog.pg_settings present
            JOIN ({origins}) own (name, value, precedence) ON lower(own.name) = lower(present.name)
            WHERE present.name IN ('TimeZone', 'DateStyle') AND present.source = 'client'
            ORDER BY present.name, own.precedence DESC
        ) chosen"
    )
}

/// Postgres reads an offset as POSIX does, with west as positive.
fn spelled(zone: &TimeZone) -> String {
    let name = zone.to_string();
    match name.split_at_checked(1) {
        Some(("+", offset)) => format!("<{name}>-{offset}"),
        Some(("-", offset)) => format!("<{name}>+{offset}"),
        _ => name,
    }
}
