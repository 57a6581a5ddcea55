use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};

use async_trait::async_trait;

use crate::context::locked;
use crate::store::{Blob, Bytes, Lease};
use crate::{JobId, Result, StateStore};

/// State that lasts as long as the process. Clones share it.
#[derive(Clone, Default)]
pub struct MemoryStore {
    jobs: Arc<Mutex<HashMap<JobId, Job>>>,
}

#[derive(Default)]
struct Job {
    blobs: BTreeMap<String, Bytes>,
    leases_granted: u64,
    holder: Option<u64>,
}

impl MemoryStore {
    /// An empty store.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes a job's lease from its holder, as if the holder had been paused until it expired.
    pub fn expire_lease(&self, job: &JobId) {
        self.with(job, |job| job.holder = None);
    }

    fn with<T>(&self, job: &JobId, work: impl FnOnce(&mut Job) -> T) -> T {
        work(locked(&self.jobs).entry(job.clone()).or_default())
    }
}

impl std::fmt::Debug for MemoryStore {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("MemoryStore").finish_non_exhaustive()
    }
}

#[async_trait]
impl StateStore for MemoryStore {
    async fn get(&self, job: &JobId, name: &str) -> Result<Option<Bytes>> {
        Ok(self.with(job, |job| job.blobs.get(name).cloned()))
    }

    async fn list(&self, job: &JobId) -> Result<Vec<String>> {
        Ok(self.with(job, |job| job.blobs.keys().cloned().collect()))
    }

    async fn lease(&self, id: &JobId) -> Result<Box<dyn Lease>> {
        self.with(id, |job| {
            if job.holder.is_some() {
                return Err(id.busy());
            }
            job.leases_granted += 1;
            job.holder = Some(job.leases_granted);
            Ok(Box::new(MemoryLease { store: self.clone(), job: id.clone(), number: job.leases_granted }) as _)
        })
    }
}

struct MemoryLease {
    store: MemoryStore,
    job: JobId,
    number: u64,
}

impl MemoryLease {
    fn while_held(&self, work: impl FnOnce(&mut Job)) -> Result<()> {
        self.store
            .with(&self.job, |job| (job.holder == Some(self.number)).then(|| work(job)))
            .ok_or_else(|| self.job.lease_lost())
    }
}

#[async_trait]
impl Lease for MemoryLease {
    async fn check(&self) -> Result<()> {
        self.while_held(|_| ())
    }

    async fn commit(&self, put: Vec<Blob>, delete: &[String]) -> Result<()> {
        self.while_held(|job| {
            delete.iter().for_each(|name| drop(job.blobs.remove(name)));
            job.blobs.extend(put.into_iter().map(|blob| (blob.name, blob.bytes)));
        })
    }
}

impl Drop for MemoryLease {
    fn drop(&mut self) {
        let _ = self.while_held(|job| job.holder = None);
    }
}
