//! Postgres's errors as ours, without the values that they quote.

use std::io::ErrorKind;
use std::time::Duration;

use rowsync_core::{Error, Remedy, Result};
use sqlx::error::DatabaseError;

/// What Postgres was asked to do.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Step {
    /// Read or write the state.
    State,
    /// Connect, and plan the user's query.
    Query,
    /// Compute the query's rows. Any message may now quote a cell.
    Rows,
}

impl Step {
    /// Awaits a call to Postgres. The limit ends the wait for a server that vanished without closing the connection.
    pub(crate) async fn within<T>(self, limit: Duration, call: impl Future<Output = sqlx::Result<T>>) -> Result<T> {
        let answer = match tokio::time::timeout(limit, call).await {
            Ok(answer) => answer.map_err(|error| self.error(&error)),
            Err(_) => Err(unavailable(&format!("it did not answer within {limit:?}"))),
        };
        answer.map_err(|error| error.within(if self == Self::State { "the state store" } else { "the query" }))
    }

    fn error(self, error: &sqlx::Error) -> Error {
        let tls = |cause: &dyn std::fmt::Display| {
            let advice = "Check `sslmode` and `sslrootcert` in the URL";
            Error::fix_job("DATABASE_TLS", format!("TLS to Postgres failed ({cause}). {advice}"))
        };
        match error {
            sqlx::Error::Database(refusal) => self.refused(&**refusal),
            sqlx::Error::Tls(cause) => tls(cause),
            // This is how rustls reports a certificate that it does not trust.
            sqlx::Error::Io(cause) if cause.kind() == ErrorKind::InvalidData && self != Self::Rows => tls(cause),
            sqlx::Error::Io(cause) => unavailable(&cause.to_string()),
            sqlx::Error::PoolTimedOut => unavailable("it takes no connections, or all of the pool's are in use"),
            sqlx::Error::PoolClosed => unavailable("the pool has been closed"),
            sqlx::Error::Encode(_) => {
                Error::fix_job("BAD_PARAMETER", "a parameter cannot be sent to Postgres. Check the bound values")
            }
            _ => unavailable("its reply was not understood"),
        }
    }

    fn refused(self, refusal: &dyn DatabaseError) -> Error {
        let state = refusal.code().unwrap_or_default();
        let class = state.get(..2).unwrap_or_default();
        let (remedy, code, advice) = match (class, &*state, self) {
            ("28", ..) | (_, "42501", _) => (Remedy::Reconnect, "DATABASE_DENIED", "Check the login and its grants"),
            ("3D", ..) => (Remedy::FixJob, "BAD_DATABASE_URL", "Check the database's name in the URL"),
            (_, "08P01", Self::Query) => (Remedy::FixJob, "BAD_PARAMETER", "Bind one value for each of $1, $2, ..."),
            // The store meets 25006 on a primary that has just become a standby.
            ("08" | "40" | "53" | "57" | "58", ..) | (_, "25P03" | "55P03", _) | (_, "25006", Self::State) => {
                (Remedy::Retry, UNAVAILABLE, "Run again later")
            }
            ("22", _, Self::Rows) => (Remedy::FixData, "QUERY_FAILED", "Run the query in psql to see the value"),
            (_, _, Self::State) => (Remedy::FixJob, "STATE_FAILED", "Check the database and its schema `rowsync`"),
            _ => (Remedy::FixJob, "QUERY_FAILED", "Check that it is one SELECT that runs in psql"),
        };
        // These classes speak of names and of the server, as long as no row is being computed.
        let quotable = matches!(class, "08" | "0A" | "25" | "28" | "3D" | "3F" | "42" | "53" | "57");
        let said = if quotable && self != Self::Rows { refusal.message() } else { meaning(&state) };
        Error::new(remedy, code, format!("Postgres reported: {said} (SQLSTATE {state}). {advice}"))
    }
}

const UNAVAILABLE: &str = "DATABASE_UNAVAILABLE";

fn unavailable(why: &str) -> Error {
    Error::retry(UNAVAILABLE, format!("Postgres is not available: {why}. Run again later"))
}

/// Stands in for a message that may quote a value.
fn meaning(state: &str) -> &'static str {
    match state {
        "21000" => "a subquery gave more than one row",
        "22003" => "a number is out of range",
        "22007" | "22008" => "a date or time is not valid",
        "22012" => "division by zero",
        "22021" | "22P05" => "some text is not valid in its encoding",
        "22023" => "an argument, or the source's `time_zone`, is not one that the server knows",
        "22P02" => "some text cannot be cast to its type",
        "25006" => "the query tried to write",
        "40001" | "40P01" | "55P03" => "a conflict with another transaction",
        "42501" => "permission denied",
        "57014" => "the statement timed out or was cancelled",
        "57P01" | "57P02" | "57P03" => "the server ended the connection",
        "P0001" => "a function raised an exception",
        _ => "an error that the server's log describes",
    }
}
