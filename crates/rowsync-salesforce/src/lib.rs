#![doc = include_str!("../README.md")]

mod api;
mod bulk;
mod org;
#[cfg(test)]
mod outside;
mod query;
mod schema;
mod settings;
mod sink;
mod write;

pub use org::{Login, Org};
pub use query::SalesforceSource;
pub use settings::{ApiVersion, AssignmentRules, DuplicateRules, Reserve, Transport};
pub use sink::SalesforceSink;

/// Runs work that computes for long, off the async threads.
async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> rowsync_core::Result<T> {
    let stopped = |_| rowsync_core::Error::retry("CANCELLED", "a task of the run was stopped. Run again");
    tokio::task::spawn_blocking(work).await.map_err(stopped)
}
