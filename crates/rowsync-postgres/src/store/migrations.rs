//! The store's tables.

use rowsync_core::{Error, Result};
use sqlx::{Executor, PgConnection, PgPool};

use super::{begin, state};

/// Each takes the tables from one version to the next. A released one is never edited.
///
/// A job's name may be any text, of any length, so rows are found by a digest. The names are there for people.
const MIGRATIONS: [&str; 1] = ["
    CREATE TABLE rowsync.migrations (version integer PRIMARY KEY, applied timestamptz NOT NULL DEFAULT now());
    CREATE TABLE rowsync.leases (
        id bytea PRIMARY KEY,
        namespace text NOT NULL,
        job text NOT NULL,
        holder uuid NOT NULL DEFAULT gen_random_uuid(),
        expires timestamptz NOT NULL
    );
    CREATE TABLE rowsync.blobs (
        id bytea NOT NULL,
        namespace text NOT NULL,
        job text NOT NULL,
        name text NOT NULL,
        bytes bytea NOT NULL,
        PRIMARY KEY (id, name)
    );
    ALTER TABLE rowsync.blobs ALTER bytes SET STORAGE EXTERNAL;
"];

pub(super) const LATEST: usize = MIGRATIONS.len();

/// The advisory lock that lets one replica at a time migrate.
const LOCK: i64 = i64::from_be_bytes(*b"rowsync\0");

/// The version of the tables, which is 0 if there are none. It creates nothing.
pub(super) async fn version(pool: &PgPool) -> Result<usize> {
    known(state(async { installed(&mut *pool.acquire().await?).await }).await?)
}

/// Brings the tables up to date. If they are, it needs no right to create anything.
pub(super) async fn run(pool: &PgPool) -> Result<()> {
    if version(pool).await? < LATEST {
        known(state(upgrade(pool)).await?)?;
    }
    Ok(())
}

/// Returns the version that it found.
async fn upgrade(pool: &PgPool) -> sqlx::Result<usize> {
    let mut transaction = begin(pool, super::TIMEOUT / 2).await?;
    sqlx::query("SELECT pg_advisory_xact_lock($1)").bind(LOCK).execute(&mut *transaction).await?;
    let found = installed(&mut transaction).await?;
    // `IF NOT EXISTS` would need the right to create schemas, even where an administrator has made this one.
    let has_schema = sqlx::query("SELECT FROM pg_catalog.pg_namespace WHERE nspname = 'rowsync'");
    if has_schema.fetch_optional(&mut *transaction).await?.is_none() {
        transaction.execute("CREATE SCHEMA rowsync").await?;
    }
    for (version, migration) in (1..).zip(MIGRATIONS).skip(found) {
        transaction.execute(migration).await?;
        sqlx::query("INSERT INTO rowsync.migrations VALUES ($1)")
            .bind::<i32>(version)
            .execute(&mut *transaction)
            .await?;
    }
    transaction.commit().await?;
    Ok(found)
}

async fn installed(connection: &mut PgConnection) -> sqlx::Result<usize> {
    let has_table =
        sqlx::query("SELECT FROM pg_catalog.pg_tables WHERE (schemaname, tablename) = ('rowsync', 'migrations')");
    if has_table.fetch_optional(&mut *connection).await?.is_none() {
        return Ok(0);
    }
    let newest = sqlx::query_scalar("SELECT coalesce(max(version), 0) FROM rowsync.migrations");
    newest.fetch_one(connection).await.map(|version: i32| version.unsigned_abs() as usize)
}

fn known(version: usize) -> Result<usize> {
    if version <= LATEST {
        return Ok(version);
    }
    Err(Error::fix_job(
        "NEWER_STATE",
        format!(
            "the tables in the schema `rowsync` are at version {version}, and this build knows {LATEST}. Upgrade rowsync"
        ),
    ))
}
