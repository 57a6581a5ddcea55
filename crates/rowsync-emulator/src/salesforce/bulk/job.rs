//! One ingest job, from its creation to its last state.

use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::csv::Dialect;
use super::work::{Task, Work};
use crate::salesforce::error::ApiError;
use crate::salesforce::save::{Context, Operation};
use crate::salesforce::store::Store;
use crate::salesforce::value::stamp;
use crate::salesforce::{Org, since, user_id};

const DELIMITERS: [(&str, u8); 6] =
    [("COMMA", b','), ("TAB", b'\t'), ("PIPE", b'|'), ("SEMICOLON", b';'), ("CARET", b'^'), ("BACKQUOTE", b'`')];

/// The body that creates a job.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Order {
    object: String,
    operation: String,
    external_id_field_name: Option<String>,
    content_type: Option<String>,
    line_ending: Option<String>,
    column_delimiter: Option<String>,
    assignment_rule_id: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub(super) enum State {
    Open,
    UploadComplete,
    InProgress,
    JobComplete,
    Failed,
    Aborted,
}

/// What a test has arranged for a job.
#[derive(Default)]
pub(crate) struct Mishaps {
    pub failure: Option<(usize, String)>,
    pub unreported: usize,
}

pub(crate) struct Job {
    pub(super) id: String,
    pub(super) state: State,
    pub(super) task: Task,
    pub(super) upload: Option<Vec<u8>>,
    pub(super) work: Work,
    pub(super) changed: SystemTime,
    order: Order,
    version: u32,
    created: SystemTime,
    /// The row at which the job is to fail, and its message.
    failure: Option<(usize, String)>,
    polls_left: u32,
}

impl Job {
    pub(super) fn open(
        store: &Store,
        id: String,
        mut order: Order,
        version: u32,
        now: SystemTime,
    ) -> Result<Self, ApiError> {
        let invalid = |message: String| ApiError::bad("INVALIDJOB", format!("InvalidJob : {message}"));
        let table =
            store.named(&order.object).ok_or_else(|| invalid(format!("Unable to find object: {}", order.object)))?;
        let object = &store.tables[table].object;
        order.object.clone_from(&object.name);
        let operation = match order.operation.as_str() {
            "insert" => Operation::Create,
            "update" => Operation::Update,
            "delete" => Operation::Delete { hard: false },
            "hardDelete" => Operation::Delete { hard: true },
            "upsert" => {
                let name = order.external_id_field_name.as_deref().unwrap_or_default();
                let key = object.position(name).filter(|&key| object.fields[key].is_key());
                let key = key.ok_or_else(|| {
                    invalid(format!("Field name provided, {name} does not match an External ID for {}", object.name))
                })?;
                Operation::Upsert { key, update_only: false }
            }
            other => return Err(invalid(format!("Invalid operation: {other}"))),
        };
        if order.external_id_field_name.is_some() && order.operation != "upsert" {
            return Err(invalid("An external ID is valid only for an upsert".to_owned()));
        }
        let delimiter = order.column_delimiter.get_or_insert_with(|| "COMMA".to_owned());
        let delimiter = DELIMITERS.iter().find(|(name, _)| name == delimiter);
        let (Some(&(_, delimiter)), None | Some("LF" | "CRLF"), None | Some("CSV")) =
            (delimiter, order.line_ending.as_deref(), order.content_type.as_deref())
        else {
            return Err(invalid("Invalid columnDelimiter, lineEnding or contentType".to_owned()));
        };
        let dialect = Dialect { delimiter, crlf: order.line_ending.as_deref() == Some("CRLF") };
        Ok(Self {
            id,
            state: State::Open,
            task: Task { table, operation, dialect },
            upload: None,
            work: Work::default(),
            changed: now,
            order,
            version,
            created: now,
            failure: None,
            polls_left: 0,
        })
    }

    pub(super) fn close(&mut self, store: &Store, polls: u32, mishaps: Mishaps) {
        self.state = State::UploadComplete;
        self.polls_left = polls;
        self.work.unreported = mishaps.unreported;
        let loaded = self.work.load(store, self.task, &self.upload.take().unwrap_or_default());
        self.failure = loaded.err().map(|message| (0, message)).or(mishaps.failure);
    }

    pub(super) fn is_running(&self) -> bool {
        matches!(self.state, State::UploadComplete | State::InProgress)
    }

    pub(super) fn is_overdue(&self, now: SystemTime) -> bool {
        since(self.changed, now) >= Duration::from_secs(60) * self.polls_left
    }

    /// Does one poll's share of the work. The counts are final one poll before the state is, as in a real org.
    pub(super) fn poll(&mut self, org: &mut Org, now: SystemTime) {
        self.polls_left = self.polls_left.saturating_sub(1);
        if self.polls_left == 0 {
            return self.finish(org, now);
        }
        let share = (self.work.total - self.work.processed) / self.polls_left as usize;
        self.advance(org, self.work.processed + share, now);
        self.state = State::InProgress;
    }

    pub(super) fn finish(&mut self, org: &mut Org, now: SystemTime) {
        self.advance(org, usize::MAX, now);
        self.state = if self.failure.is_some() { State::Failed } else { State::JobComplete };
    }

    fn advance(&mut self, org: &mut Org, goal: usize, now: SystemTime) {
        let mut context = Context::at(now);
        context.assign = self.order.assignment_rule_id.is_some();
        let limit = self.failure.as_ref().map_or(usize::MAX, |(rows, _)| *rows);
        self.work.advance(org, self.task, &context, goal, limit);
        self.changed = now;
    }

    /// The job as a change of state shows it.
    pub(super) fn summary(&self) -> Value {
        let mut summary = json!({
            "id": self.id,
            "operation": self.order.operation,
            "object": self.order.object,
            "createdById": user_id(),
            "createdDate": stamp(self.created),
            "systemModstamp": stamp(self.changed),
            "state": self.state,
            "concurrencyMode": "Parallel",
            "contentType": "CSV",
            "apiVersion": f64::from(self.version),
        });
        if let Some(key) = &self.order.external_id_field_name {
            summary["externalIdFieldName"] = json!(key);
        }
        summary
    }

    /// The job as its creation shows it.
    pub(super) fn settings(&self) -> Value {
        let mut settings = self.summary();
        settings["lineEnding"] = json!(self.task.dialect.line_ending());
        settings["columnDelimiter"] = json!(self.order.column_delimiter);
        if self.state == State::Open {
            settings["contentUrl"] =
                json!(format!("services/data/v{}.0/jobs/ingest/{}/batches", self.version, self.id));
        }
        settings
    }

    /// The job as a poll shows it.
    pub(super) fn info(&self) -> Value {
        let mut info = self.settings();
        info["jobType"] = json!("V2Ingest");
        info["numberRecordsProcessed"] = json!(self.work.processed);
        info["numberRecordsFailed"] = json!(self.work.failed);
        info["isPkChunkingSupported"] = json!(false);
        for zero in ["retries", "totalProcessingTime", "apiActiveProcessingTime", "apexProcessingTime"] {
            info[zero] = json!(0);
        }
        if let (State::Failed, Some((_, message))) = (self.state, &self.failure) {
            info["errorMessage"] = json!(message);
        }
        info
    }
}
