//! Reads a job's state from its store, and commits it.

use std::sync::Arc;

use rowsync_core::store::{Bytes, Lease};
use rowsync_core::{Error, JobId, Result, StateStore};
use rowsync_plan::{Commit, State};

use crate::Pipeline;
use crate::offload::offload;

/// How often a reader without the lease starts over because a run committed meanwhile.
const READS: usize = 5;

/// One job's place in a store, with its lease if it is to be changed.
pub(crate) struct Keeper {
    store: Arc<dyn StateStore>,
    job: JobId,
    lease: Option<Box<dyn Lease>>,
    /// Why nothing more may be committed. A commit that failed may yet land, and a later one must not build on a guess.
    spent: Option<Error>,
}

impl Keeper {
    /// A keeper that only reads.
    pub fn new(pipeline: &Pipeline) -> Self {
        Self { store: Arc::clone(&pipeline.store), job: pipeline.job.clone(), lease: None, spent: None }
    }

    pub async fn take_lease(&mut self) -> Result<()> {
        self.lease = Some(self.store.lease(&self.job).await?);
        Ok(())
    }

    pub async fn release(&mut self) {
        if let Some(lease) = self.lease.take() {
            lease.release().await;
        }
    }

    pub async fn blob(&self, name: &str) -> Result<Option<Bytes>> {
        self.store.get(&self.job, name).await
    }

    pub async fn names(&self) -> Result<Vec<String>> {
        self.store.list(&self.job).await
    }

    /// The state without its rows.
    pub async fn head(&self) -> Result<State> {
        if let Some(head) = self.blob(State::HEAD).await? {
            return State::open(&head);
        }
        if self.names().await?.is_empty() {
            return Ok(State::default());
        }
        // Either a first run has committed just now, or the head is lost.
        State::open(&self.blob(State::HEAD).await?.ok_or_else(State::headless)?)
    }

    /// The whole state.
    pub async fn load(&self) -> Result<State> {
        let mut reads = 1;
        loop {
            match self.load_once().await {
                Err(error) if self.lease.is_none() && error.code() == "DAMAGED_STATE" && reads < READS => reads += 1,
                loaded => return loaded,
            }
        }
    }

    /// Fetches each part while the one before it is decoded.
    async fn load_once(&self) -> Result<State> {
        let mut state = self.head().await?;
        let mut names = state.row_parts().into_iter();
        let mut fetched = self.named_blob(names.next()).await?;
        while let Some((name, blob)) = fetched {
            let decoding = offload(move || state.load(&name, blob.as_deref()).map(|()| state));
            fetched = self.named_blob(names.next()).await?;
            state = decoding.await?;
        }
        Ok(state)
    }

    async fn named_blob(&self, name: Option<String>) -> Result<Option<(String, Option<Bytes>)>> {
        let Some(name) = name else { return Ok(None) };
        let blob = self.blob(&name).await?;
        Ok(Some((name, blob)))
    }

    fn held(&self) -> Result<&dyn Lease> {
        self.spent.clone().map_or(Ok(()), Err)?;
        self.lease.as_deref().ok_or_else(|| self.job.lease_lost())
    }

    pub async fn check(&self) -> Result<()> {
        self.held()?.check().await
    }

    pub async fn commit(&mut self, commit: Commit) -> Result<()> {
        self.held()?;
        // It stays spent should this future be dropped halfway.
        self.spent = Some(self.job.lease_lost());
        let lease = self.lease.as_deref().ok_or_else(|| self.job.lease_lost())?;
        let result = lease.commit(commit.put, &commit.delete).await;
        self.spent = result.clone().err();
        result
    }

    /// Changes the stored head, and nothing else.
    pub async fn amend<T>(&mut self, change: impl FnOnce(&mut State) -> T) -> Result<T> {
        self.held()?;
        let mut state = self.head().await?;
        let result = change(&mut state);
        self.commit(state.commit()).await.map(|()| result)
    }
}
