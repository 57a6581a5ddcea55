//! Where connections come from.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use rowsync_core::{Error, Result};
use secrecy::{ExposeSecret, SecretString};
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{ConnectOptions, PgPool};
use tokio::sync::OnceCell;
use tracing::subscriber::{NoSubscriber, with_default};
use url::Url;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
const PARAMETERS: [&str; 12] = [
    "host",
    "hostaddr",
    "port",
    "dbname",
    "user",
    "password",
    "sslmode",
    "sslrootcert",
    "sslcert",
    "sslkey",
    "application_name",
    "options",
];

/// The application's pool, or one that is made from a URL on first use. Clones share it.
#[derive(Clone)]
pub struct Database(Origin);

#[derive(Clone)]
enum Origin {
    Pool(PgPool),
    Url { read: Arc<dyn Fn() -> Result<SecretString> + Send + Sync>, pool: Arc<OnceCell<PgPool>> },
}

impl Database {
    /// Up to 10 connections to a `postgres://` URL. `PGHOST`, `PGPASSWORD` and the like, and `.pgpass`, supply what
    /// the URL leaves out. A parameter that is not supported, such as `channel_binding`, is refused.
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
            let options = rowsync_core::blocking(move || options(read()?.expose_secret())).await??;
            Ok(PgPoolOptions::new().acquire_timeout(CONNECT_TIMEOUT).connect_lazy_with(options))
        })
        .await
    }
}

/// This blocks, as it may read `.pgpass`.
fn options(url: &str) -> Result<PgConnectOptions> {
    // sqlx takes any scheme, and its errors can quote a part of the URL.
    let url = url.trim();
    let is_postgres = url.starts_with("postgres://") || url.starts_with("postgresql://");
    let url = Url::parse(url).ok().filter(|_| is_postgres).ok_or_else(malformed)?;
    url.query_pairs().try_for_each(|(name, value)| check_parameter(&name, &value))?;
    let parse = || PgConnectOptions::from_url(&url);
    // Without a password, sqlx reads `.pgpass`, and logs each malformed line of it whole. Setting a subscriber, even
    // for a moment, ends tracing's fallback to `log`, so it is done only then.
    let options = if url.password().is_some() { parse() } else { with_default(NoSubscriber::new(), parse) };
    options.map(ConnectOptions::disable_statement_logging).map_err(|_| malformed())
}

/// sqlx would log any other parameter with its value, and connect without what it asks for.
fn check_parameter(name: &str, value: &str) -> Result<()> {
    if PARAMETERS.contains(&name) {
        return Ok(());
    }
    // What does not look like a parameter may be the end of a password.
    if value.is_empty() || !name.bytes().all(|byte| byte.is_ascii_lowercase() || b"_-".contains(&byte)) {
        return Err(malformed());
    }
    let known = PARAMETERS.join(", ");
    let message = format!("the database's URL sets `{name}`, which is not supported. Remove it. A URL can set {known}");
    Err(Error::fix_job("BAD_DATABASE_URL", message))
}

fn malformed() -> Error {
    Error::fix_job(
        "BAD_DATABASE_URL",
        "the database's URL is not valid. Write it as postgres://user:password@host:port/database, with any \
         punctuation in the password percent-encoded",
    )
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
