//! The requests in a Bulk job's life.

use std::collections::HashMap;
use std::time::Duration;

use bytes::Bytes;
use rowsync_core::sink::Journal;
use rowsync_core::{Error, Key, Result, blocking};
use rowsync_http::{Failure, Request};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Naming, results};
use crate::api::{Api, Refusal, Reply, WRITE_TIMEOUT, unexpected};
use crate::schema::id;
use crate::write::RowResult;

/// Each poll is a counted request, so the waits between them double.
const FIRST_POLL: Duration = Duration::from_millis(250);
const SLOWEST_POLL: Duration = Duration::from_secs(30);
const PATIENCE: Duration = Duration::from_secs(2 * 3600);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum State {
    Open,
    UploadComplete,
    JobComplete,
    Failed,
    Aborted,
    #[serde(other)]
    InProgress,
}

impl State {
    pub fn is_final(self) -> bool {
        matches!(self, Self::JobComplete | Self::Failed | Self::Aborted)
    }
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Status {
    pub id: String,
    pub state: State,
    pub error_message: Option<String>,
}

pub(crate) struct Job<'a> {
    pub api: &'a Api,
    pub id: String,
}

impl<'a> Job<'a> {
    pub async fn create(
        api: &'a Api,
        definition: &serde_json::Value,
        journal: &mut dyn Journal,
    ) -> Result<Result<Self, Refusal>> {
        // A job whose id we never learn gets no rows and never runs.
        let request = Request::post(api.path("jobs/ingest")).json(definition).repeatable(true);
        let reply = api.send(request, Some(journal)).await?;
        if let Some(refusal) = reply.refusal() {
            return Ok(Err(refusal));
        }
        let id = id::long(&reply.json::<Status>()?.id).ok_or_else(|| unexpected("a Bulk job that has no id"))?;
        Ok(Ok(Self { api, id }))
    }

    fn path(&self, ending: &str) -> String {
        self.api.path(&format!("jobs/ingest/{}{ending}", self.id))
    }

    /// The CSV goes as it is, as a compressed upload is not documented.
    pub async fn upload(&self, csv: Bytes, journal: &mut dyn Journal) -> Result<Reply, Failure> {
        let request = Request::put(self.path("/batches")).bytes("text/csv", csv).timeout(WRITE_TIMEOUT);
        self.api.send(request, Some(journal)).await
    }

    /// Closes the job, so that it runs, or aborts it.
    pub async fn set(&self, state: State, journal: &mut dyn Journal) -> Result<()> {
        let request = Request::patch(self.path("")).json(&json!({ "state": state })).repeatable(true);
        let Some(refusal) = self.api.send(request, Some(journal)).await?.refusal() else { return Ok(()) };
        // It is also refused when the job has got that far already, as after an attempt whose reply was lost.
        let is_there = |now: State| if state == State::Aborted { now.is_final() } else { now != State::Open };
        if !refusal.is_daily_limit() && self.status().await?.is_some_and(|status| is_there(status.state)) {
            return Ok(());
        }
        Err(refusal.error(&format!("set Bulk job {} to {state:?}", self.id)))
    }

    /// `None` if the org has no such job.
    pub async fn status(&self) -> Result<Option<Status>> {
        let reply = self.api.get(&self.path("")).await?;
        match reply.refusal() {
            None => reply.json().map(Some),
            Some(refusal) if refusal.code == "NOT_FOUND" => Ok(None),
            Some(refusal) => Err(refusal.error(&format!("report on Bulk job {}", self.id))),
        }
    }

    /// The job's final status, or `None` if it takes too long.
    pub async fn wait(&self, journal: &mut dyn Journal) -> Result<Option<Status>> {
        let (mut pause, mut waited) = (FIRST_POLL, Duration::ZERO);
        while waited < PATIENCE {
            self.api.context.sleep(pause).await?;
            journal.check().await?;
            let gone = || Error::retry("BULK_JOB_FAILED", format!("Bulk job {} was deleted. Run again", self.id));
            let status = self.status().await?.ok_or_else(gone)?;
            if status.state.is_final() {
                return Ok(Some(status));
            }
            waited += pause;
            pause = SLOWEST_POLL.min(pause * 2);
        }
        Ok(None)
    }

    pub async fn saved(&self, naming: &Naming) -> Result<HashMap<Key, RowResult>> {
        self.results("/successfulResults/", naming).await
    }

    pub async fn failed(&self, naming: &Naming) -> Result<HashMap<Key, RowResult>> {
        self.results("/failedResults/", naming).await
    }

    async fn results(&self, file: &str, naming: &Naming) -> Result<HashMap<Key, RowResult>> {
        let request = Request::get(self.path(file)).timeout(WRITE_TIMEOUT);
        let reply = self.api.send(request, None).await?;
        match reply.refusal() {
            // A job that never ran has none, and its rows stay unsettled.
            Some(Refusal { status: 400 | 404, .. }) => Ok(HashMap::new()),
            Some(refusal) => Err(refusal.error(&format!("give the results of Bulk job {}", self.id))),
            None => {
                let naming = naming.clone();
                blocking(move || results::parse(&reply.body, &naming)).await?
            }
        }
    }
}
