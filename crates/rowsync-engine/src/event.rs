//! Progress, as a run makes it.

use rowsync_core::sink::Totals;

/// A step of a run. It holds no cell value or key.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// What an earlier run left in flight is being settled.
    Recovering,
    /// The source is being read.
    Reading {
        /// The rows read so far, before the filter.
        rows: u64,
    },
    /// The target's live rows are being read.
    Comparing,
    /// The plan is made, and has yet to pass its guards.
    Planned(Totals),
    /// The plan is being written.
    Writing {
        /// The changes that have an outcome.
        done: u64,
        /// All of the plan's changes.
        total: u64,
    },
}
