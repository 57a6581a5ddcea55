//! Tells people how runs end.

#[cfg(feature = "mail")]
mod mail;
mod notice;
#[cfg(feature = "webhook")]
mod webhook;

use std::sync::Arc;

#[cfg(feature = "mail")]
pub use mail::Mail;
pub use notice::Notice;
use rowsync_core::{Context, Result, async_trait};
use rowsync_engine::{Pipeline, Report, Status};
use schemars::JsonSchema;
use serde::Deserialize;
#[cfg(feature = "webhook")]
pub use webhook::Webhook;

use crate::job::contained;

/// Passes a [`Notice`] on to people.
#[async_trait]
pub trait Notifier: Send + Sync {
    /// Sends the notice, or gives up within a minute or so. `context` has the job's clock.
    async fn notify(&self, notice: &Notice, context: &Context) -> Result<()>;

    /// Finds what is wrong with its settings, without sending anything.
    async fn check(&self) -> Result<()> {
        Ok(())
    }
}

#[async_trait]
impl<N: Notifier + ?Sized> Notifier for Arc<N> {
    async fn notify(&self, notice: &Notice, context: &Context) -> Result<()> {
        (**self).notify(notice, context).await
    }

    async fn check(&self) -> Result<()> {
        (**self).check().await
    }
}

/// Which runs people are told of.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum When {
    /// Every run.
    #[default]
    Always,
    /// Runs that wrote something, each new problem, and the recovery.
    Change,
    /// Each new problem once, and the recovery. A problem is a run that failed, was blocked or rejected rows.
    Failure,
}

impl When {
    fn covers(self, report: &Report) -> bool {
        let wrote = report.status == Status::Synced || report.rows.created + report.rows.updated > 0;
        match self {
            Self::Always => true,
            Self::Change => wrote || is_news(report),
            Self::Failure => is_news(report),
        }
    }
}

/// A run that was told to stop, or that gave way to another, says nothing about the job's health.
fn is_news(report: &Report) -> bool {
    report.is_news() && !report.error.as_ref().is_some_and(|error| matches!(error.code(), "CANCELLED" | "BUSY"))
}

/// Sends a run's notices, and adds those that failed to its warnings.
pub(crate) async fn send(notifiers: &[(Arc<dyn Notifier>, When)], pipeline: &Pipeline, report: &mut Report) {
    // The run is over, so its cancellation must not keep anyone from hearing of it.
    let context = Context::new(pipeline.context().clock());
    let notice = Notice::new(report, pipeline.target());
    let due: Vec<_> = notifiers.iter().filter(|(_, when)| when.covers(report)).collect();
    let mut told = due.is_empty();
    for (notifier, _) in due {
        match contained(notifier.notify(&notice, &context)).await.flatten() {
            Ok(()) => told = true,
            Err(error) => report.warnings.push(error.within("a notification was not sent")),
        }
    }
    if !told && is_news(report) {
        // If the state cannot be changed, this run is not in it either, and the next is news anyway.
        let _ = pipeline.repeat_news().await;
    }
}
