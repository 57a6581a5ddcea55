//! What people are told of a run.

use rowsync_core::{Error, Instant, JobId, Remedy};
use rowsync_engine::{Counts, PlanId, Report, Status};
use serde::Serialize;

/// The part of a [`Report`] that may leave the machine. It holds no cell value, key or secret.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Notice {
    /// The job.
    pub job: JobId,
    /// Its target.
    pub target: String,
    /// How the run ended.
    pub status: Status,
    /// Whether it is the first run to succeed after a problem.
    pub recovered: bool,
    /// What happened, for a person.
    pub message: String,
    /// The rows, by what became of them.
    pub rows: Counts,
    /// The plan's id, if it got that far.
    pub plan: Option<PlanId>,
    /// What the run failed with.
    pub error: Option<Error>,
    /// What went wrong beside the sync.
    pub warnings: Vec<Error>,
    /// When the run started.
    pub started: Instant,
}

impl Notice {
    /// The notice of a run on this target.
    pub fn new(report: &Report, target: impl Into<String>) -> Self {
        Self {
            job: report.job.clone(),
            target: target.into(),
            status: report.status,
            recovered: report.status.is_success() && report.is_news(),
            message: report.message.clone(),
            rows: report.rows,
            plan: report.plan.clone(),
            error: report.error.clone(),
            warnings: report.warnings.clone(),
            started: report.started,
        }
    }

    /// One line with the job and its status.
    pub fn subject(&self) -> String {
        let job = self.job.as_str().replace(char::is_control, " ");
        format!("[rowsync] {job}: {}{}", self.status, if self.recovered { " (recovered)" } else { "" })
    }

    /// What happened, the counts, and what to do, as plain text.
    pub fn body(&self) -> String {
        let mut lines = vec![self.message.clone(), String::new()];
        if self.rows.read > 0 && matches!(self.status, Status::Failed | Status::Blocked) {
            lines.push(format!("Rows: {}", self.rows));
        }
        lines.extend(self.advice().map(|advice| format!("What to do: {advice}")));
        lines.extend(self.warnings.iter().map(|warning| format!("Warning: {warning}")));
        lines.push(format!("Target: {}", self.target));
        lines.push(format!("Started: {}", Instant::from_unix(self.started.unix_seconds(), 0).unwrap_or(self.started)));
        lines.join("\n")
    }

    fn advice(&self) -> Option<&'static str> {
        Some(match (self.error.as_ref().map(Error::remedy), self.status) {
            (Some(Remedy::Retry), _) => "nothing, unless it goes on. The next run tries again",
            (Some(Remedy::Reconnect), _) => "renew the credentials, or the access that they were granted",
            (Some(Remedy::FixData), _) => "look at the source, and correct it",
            (Some(_), _) => "correct the job's settings or its target",
            (None, Status::Blocked) => "look at the export, and either correct it or approve the plan",
            (None, Status::Partial) if self.rows.rejected > 0 => {
                "correct the rejected rows, which the run's report and the row log list"
            }
            (None, _) => return None,
        })
    }
}
