//! Applying a batch exactly once.
//!
//! Each batch creates a piece of developer metadata with an id of our choice. A batch is atomic and ids are unique, so
//! the marker shows whether the batch landed, and whoever creates it first shuts out every other copy of that batch.

use std::cmp::Reverse;

use rowsync_core::sink::{Action, Journal, WriteSpec};
use rowsync_core::{Error, Result};
use rowsync_http::{Method, Request};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::requests::Requests;
use crate::api::TAB_CHANGED;
use crate::random;
use crate::sheets::book::{Document, Metadata};

const KEY: &str = "rowsync";
const WEEK: i64 = 7 * 24 * 3600;
/// A spreadsheet has 30,000 characters for all metadata, and a marker takes under 30.
const MOST_MARKERS: usize = 500;

/// Sent once, so it can go with the job's next write.
const LANDED: &str = "w";
/// Landed, and another copy may still be on its way.
const KEPT: &str = "k";
/// Created in place of the batch, which now cannot land.
const FENCE: &str = "f";

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Marker {
    id: u32,
    owner: String,
}

/// A marker as the spreadsheet has it.
struct Found<'a> {
    id: u32,
    owner: &'a str,
    at: i64,
    state: &'a str,
}

impl<'a> Found<'a> {
    fn of(entry: &'a Metadata) -> Option<Self> {
        let mut words = entry.value.split(' ').filter(|_| entry.key == KEY);
        Some(Self { id: entry.id, owner: words.next()?, at: words.next()?.parse().ok()?, state: words.next()? })
    }
}

/// A short name for one job's work on one tab.
///
/// An append without a key would add its rows twice if a job of the same name removed its marker, so there the state
/// counts too. Other jobs find their rows in the tab, and may start from a new state each time.
pub(super) fn owner(spec: &WriteSpec, sheet_id: u32) -> String {
    let lineage = if spec.action == Action::AppendAll { spec.lineage } else { 0 };
    let name = format!("{sheet_id} {lineage} {}", spec.job);
    Sha256::digest(name)[..4].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A spreadsheet's markers, as far as this run knows them.
pub(super) struct Markers {
    document: Document,
    owner: String,
    known: Vec<Metadata>,
    /// Whether the marker that the journal names has to outlast the batch that is being sent.
    is_aside: bool,
}

impl Markers {
    pub fn new(document: Document, owner: String, known: Vec<Metadata>) -> Self {
        Self { document, owner, known, is_aside: false }
    }

    pub fn fresh(&self) -> Result<Marker> {
        loop {
            let id = u32::from_le_bytes(random()?) >> 1;
            if id != 0 && self.known.iter().all(|entry| entry.id != id) {
                return Ok(Marker { id, owner: self.owner.clone() });
            }
        }
    }

    /// Sends a batch whose marker is in the journal. After `TAB_CHANGED` it has not landed, and never will.
    pub async fn send(&mut self, marker: &Marker, requests: &Requests, journal: &mut dyn Journal) -> Result<()> {
        let api = self.document.api.clone();
        let (mut waits, mut resent) = (api.http.retry_policy().waits(), false);
        loop {
            let (entry, stale) = (self.entry(marker, if resent { KEPT } else { LANDED }), self.stale());
            let pruning: String = stale.iter().map(|id| format!("{},", delete(*id))).collect();
            let batch = self.batch(&format!("{pruning}{}{}", create(&entry), requests.json));
            match api.http.send_checked(&api.context, batch, journal).await {
                Ok(reply) if reply.is_success() => {
                    self.known.retain(|entry| !stale.contains(&entry.id));
                    self.known.push(entry);
                    return Ok(());
                }
                Ok(reply) if resent => {
                    self.read().await?;
                    return if self.claim(marker, journal).await? { Ok(()) } else { Err(api.refusal(&reply)) };
                }
                // What refuses it may be its own marker, from an attempt that was applied and yet answered with 429.
                Ok(reply) if api.refusal(&reply).code() == TAB_CHANGED => {
                    self.read().await?;
                    return if self.state(marker) == Some(LANDED) { Ok(()) } else { Err(api.refusal(&reply)) };
                }
                Ok(reply) => return Err(api.refusal(&reply)),
                Err(failure) if failure.is_unknown() => {
                    let wait = waits.next();
                    api.context.sleep(wait.unwrap_or_default()).await?;
                    self.read().await?;
                    match self.state(marker) {
                        Some(LANDED) if resent => return self.keep(marker, journal).await,
                        Some(LANDED | KEPT) => return Ok(()),
                        None if wait.is_some() => resent = true,
                        _ => return Err(failure.into()),
                    }
                }
                Err(failure) => return Err(failure.into()),
            }
        }
    }

    /// Sends a batch that is not journaled, so the marker that the journal names must stay.
    pub async fn send_aside(&mut self, requests: &Requests, journal: &mut dyn Journal) -> Result<()> {
        let marker = self.fresh()?;
        self.is_aside = true;
        let sent = self.send(&marker, requests, journal).await;
        self.is_aside = false;
        sent
    }

    /// Finds out whether the marker's batch has landed, and sees to it that no copy of it lands from now on.
    pub async fn claim(&mut self, marker: &Marker, journal: &mut dyn Journal) -> Result<bool> {
        if self.state(marker).is_none() {
            let fence = self.entry(marker, FENCE);
            let Some(refusal) = self.repeatable(&create(&fence), journal).await? else {
                self.known.push(fence);
                return Ok(false);
            };
            self.read().await?;
            self.state(marker).ok_or(refusal)?;
        }
        if self.state(marker) == Some(LANDED) {
            self.keep(marker, journal).await?;
        }
        Ok(self.state(marker) == Some(KEPT))
    }

    async fn keep(&mut self, marker: &Marker, journal: &mut dyn Journal) -> Result<()> {
        let kept = self.entry(marker, KEPT);
        let update = json!({"updateDeveloperMetadata": {
            "dataFilters": [lookup(marker.id)],
            "developerMetadata": {"metadataValue": kept.value},
            "fields": "metadataValue",
        }});
        self.repeatable(&update, journal).await?.map_or(Ok(()), Err)?;
        self.known.retain(|entry| entry.id != marker.id);
        self.known.push(kept);
        Ok(())
    }

    /// Sends one request that does no harm twice, and gives Sheets' refusal if there is one.
    async fn repeatable(&self, request: &Value, journal: &mut dyn Journal) -> Result<Option<Error>> {
        let (api, batch) = (&self.document.api, self.batch(&request.to_string()).repeatable(true));
        let reply = api.http.send_checked(&api.context, batch, journal).await?;
        Ok((!reply.is_success()).then(|| api.refusal(&reply)))
    }

    async fn read(&mut self) -> Result<()> {
        self.known = self.document.book().await?.developer_metadata;
        Ok(())
    }

    /// Someone else's metadata with the marker's id shuts its batch out as a fence does.
    fn state(&self, marker: &Marker) -> Option<&str> {
        let entry = self.known.iter().find(|entry| entry.id == marker.id)?;
        Some(Found::of(entry).filter(|found| found.owner == marker.owner).map_or(FENCE, |found| found.state))
    }

    /// The markers that have served, and those that must make room.
    ///
    /// Another job may have yet to look for its own. So those go only to make room: the oldest first, and
    /// last of all any that may still shut a batch out.
    fn stale(&self) -> Vec<u32> {
        let now = self.document.api.context.now().unix_seconds();
        let is_old = |found: &Found<'_>| found.at < now - WEEK;
        let has_served =
            |found: &Found<'_>| found.owner == self.owner && !self.is_aside && (found.state == LANDED || is_old(found));
        let (served, mut others): (Vec<_>, Vec<_>) =
            self.known.iter().rev().filter_map(Found::of).partition(has_served);
        others.sort_by_key(|found| (found.state == LANDED || is_old(found), Reverse(found.at)));
        served.iter().chain(others.iter().skip(MOST_MARKERS)).map(|found| found.id).collect()
    }

    fn entry(&self, marker: &Marker, state: &str) -> Metadata {
        let now = self.document.api.context.now().unix_seconds();
        Metadata { id: marker.id, key: KEY.to_owned(), value: format!("{} {now} {state}", marker.owner) }
    }

    fn batch(&self, requests: &str) -> Request {
        let request = self.document.api.request(Method::POST, &[&format!("{}:batchUpdate", self.document.link.id)]);
        request.bytes("application/json", format!(r#"{{"requests":[{requests}]}}"#))
    }
}

fn create(entry: &Metadata) -> Value {
    json!({"createDeveloperMetadata": {"developerMetadata": {
        "metadataId": entry.id,
        "metadataKey": entry.key,
        "metadataValue": entry.value,
        "visibility": "DOCUMENT",
        "location": {"spreadsheet": true},
    }}})
}

fn delete(id: u32) -> Value {
    json!({"deleteDeveloperMetadata": {"dataFilter": lookup(id)}})
}

fn lookup(id: u32) -> Value {
    json!({"developerMetadataLookup": {"metadataId": id}})
}
