//! A store whose every operation is a step of the plot.

use std::sync::{Arc, Mutex, Weak};

use rowsync::store::{Blob, Bytes, Lease};
use rowsync::{JobId, Result, StateStore, async_trait};

use super::{Place, Plot};

type Held = tokio::sync::Mutex<Option<Box<dyn Lease>>>;

pub struct PlottedStore {
    inner: Arc<dyn StateStore>,
    plot: Plot,
    last_lease: Mutex<Weak<Held>>,
}

impl PlottedStore {
    pub fn new(inner: Arc<dyn StateStore>, plot: Plot) -> Self {
        Self { inner, plot, last_lease: Mutex::default() }
    }

    /// Takes the lease from its holder, as time would from one that is frozen.
    pub async fn expire_lease(&self) {
        let Some(held) = self.last_lease.lock().unwrap().upgrade() else { return };
        if let Some(lease) = held.lock().await.take() {
            lease.release().await;
        }
    }
}

#[async_trait]
impl StateStore for PlottedStore {
    async fn get(&self, job: &JobId, name: &str) -> Result<Option<Bytes>> {
        self.plot.call((Place::Store, "get", false), self.inner.get(job, name)).await
    }

    async fn list(&self, job: &JobId) -> Result<Vec<String>> {
        self.plot.call((Place::Store, "list", false), self.inner.list(job)).await
    }

    async fn lease(&self, job: &JobId) -> Result<Box<dyn Lease>> {
        let take = async {
            let held = Arc::new(Held::new(Some(self.inner.lease(job).await?)));
            *self.last_lease.lock().unwrap() = Arc::downgrade(&held);
            Ok(Box::new(PlottedLease { held, job: job.clone(), plot: self.plot.clone() }) as _)
        };
        self.plot.call((Place::Store, "lease", false), take).await
    }
}

struct PlottedLease {
    held: Arc<Held>,
    job: JobId,
    plot: Plot,
}

#[async_trait]
impl Lease for PlottedLease {
    async fn check(&self) -> Result<()> {
        let check = async { self.held.lock().await.as_ref().ok_or_else(|| self.job.lease_lost())?.check().await };
        self.plot.call((Place::Store, "check", false), check).await
    }

    async fn commit(&self, put: Vec<Blob>, delete: &[String]) -> Result<()> {
        let commit =
            async { self.held.lock().await.as_ref().ok_or_else(|| self.job.lease_lost())?.commit(put, delete).await };
        self.plot.call((Place::Store, "commit", true), commit).await
    }

    async fn release(self: Box<Self>) {
        let release = async {
            if let Some(lease) = self.held.lock().await.take() {
                lease.release().await;
            }
            Ok(())
        };
        let _ = self.plot.call((Place::Store, "release", false), release).await;
    }
}
