//! Writing through Bulk API 2.0.

mod job;
mod results;
mod upload;

use std::collections::HashMap;
use std::sync::Arc;

pub(crate) use job::{Job, State};
use rowsync_core::sink::{ChangeId, Journal, Outcomes};
use rowsync_core::{Error, Key, KeyRule, Result, blocking};
use serde::{Deserialize, Serialize};
use serde_json::json;
pub(crate) use upload::Shape;
use upload::Upload;
#[cfg(test)]
pub(crate) use {job::Status, results::parse};

use crate::api::{Api, is_code};
use crate::schema::{Binding, id};
use crate::write::{Fate, Operation, Row, RowResult, Settings};
use crate::{AssignmentRules, Transport};

/// A job takes 150 MB once its CSV is in base64.
pub(crate) const JOB_BYTES: usize = 100_000_000;
const UPLOAD_ATTEMPTS: usize = 3;

/// The column that tells a job's rows apart. Results come in any order, with their values reformatted.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Naming {
    pub column: String,
    pub rule: KeyRule,
}

/// What the journal keeps about a job.
#[derive(Serialize, Deserialize)]
struct Note<C> {
    job: String,
    operation: Operation,
    naming: Naming,
    /// The change to each record id. It is empty for an upsert, whose results hold the keys.
    changes: C,
}

pub(crate) struct Bulk<'a> {
    api: &'a Api,
    settings: &'a Settings,
    binding: &'a Arc<Binding>,
    /// The org has refused or failed a job in this run.
    given_up: bool,
    pub saved_any: bool,
}

impl<'a> Bulk<'a> {
    pub fn new(api: &'a Api, settings: &'a Settings, binding: &'a Arc<Binding>) -> Self {
        Self { api, settings, binding, given_up: false, saved_any: false }
    }

    /// Sends rows of one shape, and returns those that Collections must try: the locked ones, those that met a governor
    /// limit, and those that no result names.
    pub async fn send(&mut self, shape: Shape, mut rows: Vec<Row>, journal: &mut dyn Journal) -> Result<Vec<Row>> {
        let mut unsettled = Vec::new();
        while !rows.is_empty() && !self.given_up {
            let (binding, shape, most) = (Arc::clone(self.binding), shape.clone(), self.settings.job_bytes);
            let upload;
            (upload, rows) = blocking(move || Upload::take(&binding, &shape, rows, most)).await??;
            unsettled.extend(self.run(upload, journal).await?);
        }
        unsettled.append(&mut rows);
        Ok(unsettled)
    }

    async fn run(&mut self, upload: Upload, journal: &mut dyn Journal) -> Result<Vec<Row>> {
        let Some(job) = self.start(&upload, journal).await? else { return Ok(upload.rows) };
        let status = job.wait(journal).await?.ok_or_else(|| {
            let message = format!("Bulk job {} has not finished in two hours. The next run takes it up", job.id);
            Error::retry("BULK_JOB_SLOW", message)
        })?;
        let mut results = job.saved(&upload.naming).await?;
        self.saved_any |= !results.is_empty();
        if results.len() < upload.rows.len() {
            results.extend(job.failed(&upload.naming).await?);
        }
        let binding = Arc::clone(self.binding);
        let (outcomes, unsettled, stop) = blocking(move || judge(&binding, upload, results)).await?;
        journal.settle(outcomes).await?;
        stop.map_or(Ok(()), Err)?;
        match status.state {
            State::JobComplete => {}
            // Collections may get through, and if not, it says what is wrong.
            State::Failed if self.settings.transport == Transport::Auto => self.given_up = true,
            state => return Err(ended_early(&job.id, state, status.error_message.as_deref())),
        }
        Ok(unsettled)
    }

    /// Gets a job running, unless the org will not have one and the run may do without.
    async fn start(&mut self, upload: &Upload, journal: &mut dyn Journal) -> Result<Option<Job<'a>>> {
        let mut attempts = 0;
        loop {
            self.api.check_reserve()?;
            let job = match Job::create(self.api, &self.definition(upload), journal).await? {
                Ok(job) => job,
                Err(refusal) if self.settings.transport == Transport::Auto && !refusal.is_daily_limit() => {
                    self.given_up = true;
                    return Ok(None);
                }
                Err(refusal) => return Err(refusal.explained("create a Bulk job")),
            };
            journal.intend(&note(&job, upload)).await?;
            attempts += 1;
            // A job takes one upload, so one whose outcome is unknown cannot be sent again to the same job.
            match job.upload(upload.csv.clone(), journal).await {
                Ok(reply) => reply.refusal().map_or(Ok(()), |refusal| Err(refusal.error("take a Bulk job's rows")))?,
                Err(failure) if failure.is_unknown() && attempts < UPLOAD_ATTEMPTS => {
                    job.set(State::Aborted, journal).await?;
                    continue;
                }
                Err(failure) => return Err(failure.into()),
            }
            job.set(State::UploadComplete, journal).await?;
            return Ok(Some(job));
        }
    }

    fn definition(&self, upload: &Upload) -> serde_json::Value {
        let mut job = json!({
            "object": self.binding.object,
            "operation": upload.operation,
            "contentType": "CSV",
            "lineEnding": "LF",
            "columnDelimiter": "COMMA",
        });
        if upload.operation == Operation::Upsert {
            job["externalIdFieldName"] = upload.naming.column.as_str().into();
        }
        if let (AssignmentRules::Rule(id), false) =
            (&self.settings.assignment_rules, upload.operation == Operation::Delete)
        {
            job["assignmentRuleId"] = id.as_str().into();
        }
        job
    }
}

fn note(job: &Job<'_>, upload: &Upload) -> Vec<u8> {
    let changes = &upload.changes;
    let note = Note { job: job.id.clone(), operation: upload.operation, naming: upload.naming.clone(), changes };
    serde_json::to_vec(&note).unwrap_or_default()
}

/// Gives each row its own result.
fn judge(
    binding: &Binding,
    upload: Upload,
    mut results: HashMap<Key, RowResult>,
) -> (Outcomes, Vec<Row>, Option<Error>) {
    let (mut outcomes, mut unsettled, mut stop) = (Outcomes::new(), Vec::new(), None);
    for row in upload.rows {
        let result = Key::new([(upload.naming.rule, row.name(binding))]).ok().and_then(|key| results.remove(&key));
        match result.map(|result| result.fate(&row, binding)) {
            Some(Fate::Settled(outcome)) => outcomes.push((row.change.id().into(), outcome)),
            Some(Fate::Stop(error)) => stop = Some(error),
            Some(Fate::Later(_) | Fate::Smaller(_)) | None => unsettled.push(row),
        }
    }
    (outcomes, unsettled, stop)
}

fn ended_early(job: &str, state: State, message: Option<&str>) -> Error {
    // The message can quote a row, but not in the word that it starts with.
    let cause = message.and_then(|message| Some(message.split_once(" : ")?.0));
    let cause = cause.filter(|cause| is_code(&cause.to_ascii_uppercase())).map(|cause| format!(" ({cause})"));
    let ended = if state == State::Aborted { "was aborted" } else { "failed" };
    let message = format!(
        "Bulk job {job} {ended}{}. What it saved is kept. See Bulk Data Load Jobs in Setup, then run again",
        cause.unwrap_or_default()
    );
    Error::retry("BULK_JOB_FAILED", message)
}

/// Settles the job that an earlier run left: one that was still open is aborted, and one that runs is awaited.
pub(crate) async fn recover(api: &Api, note: &[u8], journal: &mut dyn Journal) -> Result<()> {
    let note = note.to_vec();
    let note = blocking(move || serde_json::from_slice::<Note<HashMap<String, ChangeId>>>(&note).ok()).await?;
    let note = note.filter(|note| id::long(&note.job).is_some());
    let Note { job, operation, naming, changes } = note
        .ok_or_else(|| Error::fix_job("BAD_NOTE", "the journal's note is not Salesforce's. Forget the job's state"))?;
    let job = Job { api, id: job };
    match job.status().await?.map(|status| status.state) {
        // Salesforce forgets a job after a week.
        None => return Ok(()),
        Some(State::Open) => return job.set(State::Aborted, journal).await,
        Some(state) if !state.is_final() && job.wait(journal).await?.is_none() => {
            job.set(State::Aborted, journal).await?
        }
        Some(_) => {}
    }
    let outcomes = job.saved(&naming).await?.into_iter().filter_map(move |(key, result)| {
        let row = if operation == Operation::Upsert { key.into() } else { (*changes.get(key.encoded())?).into() };
        Some((row, result.saved(operation, false)))
    });
    journal.settle(blocking(move || outcomes.collect()).await?).await
}
