//! A journal that remembers, watches, and fails on cue.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::Poll;

use async_trait::async_trait;
use futures_util::future;

use super::Suite;
use super::plan::Plan;
use crate::conformance::sample::Row;
use crate::conformance::verdict::Stop;
use crate::sink::{Journal, Outcomes, Target};
use crate::{Error, Result};

/// What stops a run in a call to its journal.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Fault {
    /// The call and all later ones store nothing, and fail.
    Failure,
    /// The process ends, after a note is stored or before outcomes are.
    Crash,
}

pub(super) fn planted_error() -> Error {
    Error::retry("PLANTED", "the conformance suite made this call fail")
}

#[derive(Default)]
pub(super) struct Recorder<'a> {
    pub note: Option<Vec<u8>>,
    pub outcomes: Outcomes,
    /// What watching found wrong.
    pub flaw: Option<Stop>,
    /// The table when the fault struck, if it has.
    pub at_fault: Option<Vec<Row>>,
    suite: Option<Suite<'a>>,
    /// The fault, and how many calls come before it.
    fault: Option<(Fault, usize)>,
    crashed: Arc<AtomicBool>,
    /// The table as of the last outcomes, until the sink asks whether it may write.
    unasked: Option<Vec<Row>>,
    watches: bool,
}

impl<'a> Recorder<'a> {
    pub fn failing(suite: Suite<'a>, fault: Fault, after_calls: usize) -> Self {
        Self { suite: Some(suite), fault: Some((fault, after_calls)), ..Self::default() }
    }

    /// Looks at the table, which holds these rows, to see that it changes only after the sink has asked.
    pub fn watching(suite: Suite<'a>, rows: &[Row]) -> Self {
        Self { suite: Some(suite), unasked: Some(rows.to_vec()), watches: true, ..Self::default() }
    }

    /// What the write returned, or `None` if it was dropped in a crash.
    pub async fn write(&mut self, target: &mut dyn Target, plan: &mut Plan) -> Option<Result<()>> {
        let crashed = Arc::clone(&self.crashed);
        let mut write = target.write(plan, self);
        future::poll_fn(|task| match write.as_mut().poll(task) {
            Poll::Pending if crashed.load(Ordering::Relaxed) => Poll::Ready(None),
            polled => polled.map(Some),
        })
        .await
    }

    async fn table(&mut self) -> Vec<Row> {
        let Some(suite) = self.suite else { return Vec::new() };
        suite.table().await.map_err(|stop| self.flaw = Some(stop)).unwrap_or_default()
    }

    /// What every call does first.
    async fn call(&mut self, note: Option<&[u8]>) -> Result<()> {
        if let Some(rows) = self.unasked.take()
            && rows != self.table().await
        {
            self.flaw = Some(Stop::Flaw("the table changed with no `check` or `intend` before".into()));
        }
        let due = self.fault.and_then(|(fault, calls)| (calls == 0).then_some(fault));
        self.fault = self.fault.map(|(fault, calls)| (fault, calls.saturating_sub(1)));
        if due.is_some() && self.at_fault.is_none() {
            self.at_fault = Some(self.table().await);
        }
        if due == Some(Fault::Failure) {
            return Err(planted_error());
        }
        self.note = note.map(<[u8]>::to_vec).or(self.note.take());
        if due == Some(Fault::Crash) {
            self.crashed.store(true, Ordering::Relaxed);
            future::pending::<()>().await;
        }
        Ok(())
    }
}

#[async_trait]
impl Journal for Recorder<'_> {
    async fn check(&mut self) -> Result<()> {
        self.call(None).await
    }

    async fn intend(&mut self, note: &[u8]) -> Result<()> {
        self.call(Some(note)).await
    }

    async fn settle(&mut self, outcomes: Outcomes) -> Result<()> {
        self.call(None).await?;
        self.outcomes.extend(outcomes);
        if self.watches {
            self.unasked = Some(self.table().await);
        }
        Ok(())
    }
}
