//! The conformance suites pass the in-memory implementations, and catch each kind of broken one.

mod sink;
mod source;
mod store;

use std::sync::Arc;

use rowsync_core::conformance::Verdict;
use rowsync_core::{Context, Instant, ManualClock};

const COLUMNS: [&str; 3] = ["id", "name", "note"];

fn context() -> Context {
    Context::new(Arc::new(ManualClock::new(Instant::UNIX_EPOCH)))
}

/// Takes only a future that is `Send`.
fn run(suite: impl Future<Output = Verdict> + Send) -> Verdict {
    futures_executor::block_on(suite)
}

#[track_caller]
fn assert_caught(bug: impl std::fmt::Debug, verdict: &Verdict, check: &str) {
    assert!(verdict.failed().contains(&check), "{check:?} missed {bug:?}:\n{verdict}");
}
