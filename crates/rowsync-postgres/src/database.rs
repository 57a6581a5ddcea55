//! Where connections come from.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use rowsync_core::{Error, Result};
use secrecy::{ExposeSecret, SecretString};
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{ConnectOptions, PgPool};
use tokio::sync::OnceCell;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

/// The application's pool, or one that is made from a URL on first use. Clones share it.
#[derive(Clone)]
pub struct Database(Origin);

#[derive(Clone)]
enum Origin {
    Pool(PgPool),
    Url { read: Arc<dyn Fn() -> Result<SecretString> + Send + Sync>, pool: Arc<OnceCell<PgPool>> },
}

impl Database {
    /// Up to 10 connections to a `postgres://` URL. As in `psql`, the `PG*` variables and `.pgpass` supply what the URL
    /// leaves out.
    pub fn url(url: impl Into<SecretString>) -> Self {
        let url = url.into();
        Self::lazy_url(move || Ok(url.clone()))
    }

    /// Like [`Self::url`], with a URL that is read when it is first needed. `read` may block.
    pub fn lazy_url(read: impl Fn() -> Result<SecretString> + Send + Sync + 'static) -> Self {
        Self(Origin::Url { read: Arc::new(read), pool: Arc::default() })
    }

    /// The pool. It may have no connection yet.
    pub async fn pool(&self) -> Result<&PgPool> {
        let (read, pool) = match &self.0 {
            Origin::Pool(pool) => return Ok(pool),
            Origin::Url { read, pool } => (read.clone(), pool),
        };
        pool.get_or_try_init(|| async {
            let options = tokio::task::spawn_blocking(move || options(read()?.expose_secret())).await;
            let options =
                options.map_err(|_| Error::retry("CANCELLED", "reading the database's URL was cut short"))??;
            Ok(PgPoolOptions::new().acquire_timeout(CONNECT_TIMEOUT).connect_lazy_with(options))
        })
        .await
    }
}

/// This blocks, as it may read `.pgpass`.
fn options(url: &str) -> Result<PgConnectOptions> {
    let url = url.trim();
    // sqlx takes any scheme, and its errors can quote a part of the URL.
    let is_postgres = url.starts_with("postgres://") || url.starts_with("postgresql://");
    let options = is_postgres.then(|| url.parse::<PgConnectOptions>().ok()).flatten();
    options.map(ConnectOptions::disable_statement_logging).ok_or_else(|| {
        Error::fix_job(
            "BAD_DATABASE_URL",
            "the database's URL is not valid. Write it as postgres://user:password@host:port/database, with any \
             punctuation in the password percent-encoded",
        )
    })
}

impl From<PgPool> for Database {
    fn from(pool: PgPool) -> Self {
        Self(Origin::Pool(pool))
    }
}

impl From<&PgPool> for Database {
    fn from(pool: &PgPool) -> Self {
        pool.clone().into()
    }
}

impl From<&Database> for Database {
    fn from(database: &Database) -> Self {
        database.clone()
    }
}

impl fmt::Debug for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Database(..)")
    }
}
