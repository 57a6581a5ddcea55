//! What came of a run.

use std::collections::BTreeMap;
use std::fmt;

use rowsync_core::sink::Totals;
use rowsync_core::{Error, Instant, JobId};
use rowsync_expr::Unmatched;
use rowsync_plan::{
    Cause, Conflict, Counts, Findings, JoinMatch, PlanId, Reject, RowDiff, RowResult, RunRecord, Signature, Status,
    Trip,
};
use serde::Serialize;

/// How many causes of rejects a message names.
const CAUSES_NAMED: usize = 5;

/// What a run did, or what a plan would do.
///
/// `rejects`, `conflicts`, `changes` and `log` can hold cell values and keys. Nothing else in it does.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The job.
    pub job: JobId,
    /// How it ended, or would end.
    pub status: Status,
    /// The plan's id, if it got that far.
    pub plan: Option<PlanId>,
    /// The snapshot's signature, if the source was read to its end.
    pub signature: Option<Signature>,
    /// What happened and what to do about it, for a person.
    pub message: String,
    /// The requests that were sent to services, tokens aside.
    pub requests: u64,
    /// The rows, by what became of them.
    pub rows: Counts,
    /// The first 1,000 rejects of each cause.
    pub rejects: Vec<Reject>,
    /// Each cause of a reject, once.
    pub causes: Vec<Cause>,
    /// The first 1,000 cells and rows that were left as people had made them.
    pub conflicts: Vec<Conflict>,
    /// How many of those there are.
    pub conflict_count: u64,
    /// Removals that wait, because a rejected row may be one of those rows.
    pub held_back: u64,
    /// The guards that tripped. Unless the status is `blocked`, the plan was approved.
    pub guards: Vec<Trip>,
    /// How well each join matched.
    pub joins: Vec<JoinMatch>,
    /// The size of the plan.
    pub totals: Totals,
    /// Whether this is only a plan, and nothing was written.
    pub dry_run: bool,
    /// Whether it takes a run back.
    pub undo: bool,
    /// Of a plan: its first changes, cell by cell.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<RowDiff>,
    /// Of a plan: about how many requests writing it takes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub write_requests: Option<u64>,
    /// The source columns that automap found no target for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unmapped: Vec<Unmatched>,
    /// Pairs of a source and a target column that match now, and that [`RunOptions::remap`](crate::RunOptions) adopts.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub new_columns: Vec<(String, String)>,
    /// Other facts by name, such as a service's `api_usage`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub notes: BTreeMap<String, String>,
    /// What the run failed with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
    /// What went wrong beside the sync and did not undo it, such as a notification that could not be sent.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Error>,
    /// When it started.
    pub started: Instant,
    /// Every row that was not unchanged, if [`Pipeline::log_rows`](crate::Pipeline::log_rows) is set.
    #[serde(skip)]
    pub log: Option<Vec<RowResult>>,
    /// The job's last run before this one that was not cancelled.
    #[serde(skip)]
    pub previous: Option<RunRecord>,
    /// Whether the next run tries the rejected rows again.
    #[serde(skip)]
    pub(crate) retries: bool,
}

impl Report {
    pub(crate) fn new(job: JobId, started: Instant) -> Self {
        Self {
            job,
            status: Status::Unchanged,
            plan: None,
            signature: None,
            message: String::new(),
            requests: 0,
            rows: Counts::default(),
            rejects: Vec::new(),
            causes: Vec::new(),
            conflicts: Vec::new(),
            conflict_count: 0,
            held_back: 0,
            guards: Vec::new(),
            joins: Vec::new(),
            totals: Totals::default(),
            dry_run: false,
            undo: false,
            changes: Vec::new(),
            write_requests: None,
            unmapped: Vec::new(),
            new_columns: Vec::new(),
            notes: BTreeMap::new(),
            error: None,
            warnings: Vec::new(),
            started,
            log: None,
            previous: None,
            retries: true,
        }
    }

    /// The report of a job that failed before it could run.
    pub fn failed(job: impl Into<JobId>, started: Instant, error: Error) -> Self {
        let mut report = Self::new(job.into(), started);
        report.fail(error);
        report
    }

    /// Whether this run has a problem that the one before it had not, or is the first without the one that it had.
    pub fn is_news(&self) -> bool {
        self.trouble() != self.previous.as_ref().map_or("", |previous| &previous.trouble)
    }

    pub(crate) fn take(&mut self, findings: Findings) {
        (self.rows, self.rejects, self.causes) = (findings.rows, findings.rejects, findings.causes);
        (self.conflicts, self.conflict_count) = (findings.conflicts, findings.conflict_count);
        (self.held_back, self.log) = (findings.held_back, findings.log);
    }

    /// Counts the planned rows as skipped, since none is going to be sent.
    pub(crate) fn withhold(&mut self) {
        if !self.dry_run {
            self.rows.skipped += std::mem::take(&mut self.rows.created) + std::mem::take(&mut self.rows.updated);
        }
    }

    pub(crate) fn fail(&mut self, error: Error) {
        self.error = Some(error);
        self.conclude(Status::Failed);
    }

    pub(crate) fn conclude(&mut self, status: Status) {
        self.status = status;
        self.message = match (&self.error, &self.plan) {
            (Some(error), _) => error.to_string(),
            (None, Some(plan)) if status == Status::Blocked => {
                let trips: Vec<_> = self.guards.iter().map(|trip| sentence(trip.to_string())).collect();
                format!("{} Nothing was written. If this export is right, approve the plan {plan}.", trips.join(" "))
            }
            (None, _) => self.summary(),
        };
    }

    fn summary(&self) -> String {
        let mut sentences = vec![if self.undo { format!("{:#}", self.rows) } else { self.rows.to_string() }];
        if !self.causes.is_empty() {
            let next =
                if self.retries { "The next run tries them again" } else { "With no key, they are not sent again" };
            sentences.push(format!("Rejected: {}. {next}", self.named_causes()));
        } else if self.status == Status::Partial {
            sentences.push("The target did not confirm every change. The next run sends those again".into());
        }
        if self.held_back > 0 {
            let why = "until every row is whole and has a key of its own";
            sentences.push(format!("{} held back {why}", counted(self.held_back, "removal is", "removals are")));
        }
        if self.conflict_count > 0 {
            sentences.push(format!("{} left as found", counted(self.conflict_count, "conflict is", "conflicts are")));
        }
        sentences.into_iter().map(sentence).collect::<Vec<_>>().join(" ")
    }

    pub(crate) fn named_causes(&self) -> String {
        let named = self.causes.iter().take(CAUSES_NAMED).map(|Cause { code, column, rows, .. }| {
            let column = column.as_ref().map(|name| format!(" in {name:?}")).unwrap_or_default();
            format!("{} for {code}{column}", counted(*rows, "row", "rows"))
        });
        let more = (self.causes.len() > CAUSES_NAMED).then(|| "and more".to_owned());
        named.chain(more).collect::<Vec<_>>().join(", ")
    }

    fn trouble(&self) -> String {
        let mut parts: Vec<String> = match self.status {
            Status::Synced | Status::Unchanged => return String::new(),
            Status::Failed => self.error.iter().map(|error| error.code().to_owned()).collect(),
            Status::Blocked => self.guards.iter().map(|trip| trip.guard.to_string()).collect(),
            Status::Partial => {
                let named = |cause: &Cause| format!("{} {}", cause.code, cause.column.as_deref().unwrap_or_default());
                self.causes.iter().map(named).collect()
            }
        };
        parts.sort_unstable();
        parts.dedup();
        format!("{}: {}", self.status, parts.join(", "))
    }

    pub(crate) fn record(&self) -> RunRecord {
        let mut record = RunRecord::new(self.started, self.status, self.rows);
        (record.undo, record.plan, record.trouble) = (self.undo, self.plan.clone(), self.trouble());
        (record.message, record.error) = (self.message.clone(), self.error.clone());
        record
    }

    /// Adds the report of the deliveries that this run synced before this one.
    pub(crate) fn absorb(&mut self, earlier: Self) {
        self.rows += earlier.rows;
        self.conflict_count += earlier.conflict_count;
        self.rejects.splice(..0, earlier.rejects);
        self.conflicts.splice(..0, earlier.conflicts);
        if let Some(log) = earlier.log {
            self.log.get_or_insert_default().splice(..0, log);
        }
        for cause in earlier.causes {
            match self.causes.iter_mut().find(|own| own.code == cause.code && own.column == cause.column) {
                Some(own) => own.rows += cause.rows,
                None => self.causes.push(cause),
            }
        }
        (self.started, self.previous) = (earlier.started, earlier.previous);
        self.conclude(match (self.status, earlier.status) {
            (Status::Unchanged, status) | (Status::Synced, status @ Status::Partial) | (status, _) => status,
        });
    }
}

impl fmt::Display for Report {
    /// One line with the job, its status and the message.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}: {}", self.job, self.status, self.message)
    }
}

fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

fn sentence(text: String) -> String {
    if text.ends_with('?') { text } else { text + "." }
}

/// A run that an error stopped, with what it had done by then. `?` turns it into its [`Error`].
#[derive(Clone, thiserror::Error)]
#[error("{error}")]
pub struct Failure {
    error: Error,
    report: Box<Report>,
}

impl Failure {
    pub(crate) fn check(report: Report) -> Result<Report, Self> {
        match report.error.clone() {
            Some(error) => Err(Self { error, report: Box::new(report) }),
            None => Ok(report),
        }
    }

    /// What stopped the run.
    pub fn error(&self) -> &Error {
        &self.error
    }

    /// The run's report, whose status is `failed`.
    pub fn into_report(self) -> Report {
        *self.report
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        failure.error
    }
}

impl fmt::Debug for Failure {
    /// Leaves out the report, whose rejects can hold cell values.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Failure").field("error", &self.error).field("rows", &self.report.rows).finish_non_exhaustive()
    }
}
