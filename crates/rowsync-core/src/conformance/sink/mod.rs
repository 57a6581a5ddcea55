//! The suite for sinks.

mod faults;
mod job;
mod journal;
mod plan;
mod writes;

use async_trait::async_trait;

use super::verdict::Verdict;
use crate::sink::Action;
use crate::{Context, Result, Sink, Value};

/// The table behind a sink under test. The suite empties it many times.
#[async_trait]
pub trait SinkFixture: Send + Sync {
    /// Removes every row, or moves on to a new table, and gives a sink that writes to it.
    async fn empty(&self) -> Result<Box<dyn Sink>>;

    /// The table's rows in order, as its users would find them, with a cell for each of the suite's three columns.
    /// Give a cell that is stored as a number as a number, so that the suite can tell it from text.
    async fn rows(&self) -> Result<Vec<Vec<Value<'static>>>>;
}

/// Checks a sink, in each action of its profile, on a table with three columns of these names.
///
/// The first is the key. All three take 40 characters of any text, and the other two take line breaks and may be blank.
/// The table never holds more than 500 rows.
pub async fn check_sink(fixture: &dyn SinkFixture, columns: [&str; 3], context: &Context) -> Verdict {
    let suite = Suite { fixture, columns, context };
    let mut verdict = Verdict::default();
    verdict.record("has a consistent profile", suite.has_a_consistent_profile().await);
    verdict.record("changes nothing by looking", suite.changes_nothing_by_looking().await);
    verdict.record("names every missing column", suite.names_missing_columns().await);
    for &action in Action::ALL {
        verdict.record(format!("carries out {action}"), suite.carries_out(action).await);
    }
    verdict.record("reports on a long plan", suite.reports_on_a_long_plan().await);
    verdict.record("writes only the asked cells", suite.writes_only_asked_cells().await);
    verdict.record("keeps text as text", suite.keeps_text().await);
    verdict.record("writes blanks", suite.writes_blanks().await);
    verdict.record("reads by key", suite.reads_by_key().await);
    verdict.record("never revives a row by an update", suite.never_revives_a_row().await);
    verdict.record("asks before each write", suite.asks_before_each_write().await);
    verdict.record("stops when the plan fails", suite.stops_when_the_plan_fails().await);
    verdict.record("stops and recovers with a key", suite.recovers(Action::KEYED).await);
    verdict.record("stops and recovers in a replace", suite.recovers(&[Action::Replace]).await);
    verdict.record("adds keyless rows exactly once", suite.recovers(&[Action::AppendAll]).await);
    verdict
}

#[derive(Clone, Copy)]
struct Suite<'a> {
    fixture: &'a dyn SinkFixture,
    columns: [&'a str; 3],
    context: &'a Context,
}
