//! Where a job's state is kept between runs.

use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
pub use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// The name under which a job's state is kept. It may be any text.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct JobId(String);

impl JobId {
    /// The name.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The error of [`StateStore::lease`] while another run holds this job's lease. Its code is `BUSY`.
    pub fn busy(&self) -> Error {
        Error::retry("BUSY", format!("another run of the job {:?} is in progress. Try again when it has ended", self.0))
    }

    /// The error of a [`Lease`] on this job that has passed to another run. Its code is `LEASE_LOST`.
    pub fn lease_lost(&self) -> Error {
        Error::retry(
            "LEASE_LOST",
            format!("this run lost its lease on the job {:?}, and has stopped. The next run finishes its work", self.0),
        )
    }
}

impl<T: Into<String>> From<T> for JobId {
    fn from(name: T) -> Self {
        Self(name.into())
    }
}

impl fmt::Display for JobId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A named piece of a job's state, opaque to the store.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Blob {
    /// Up to 64 lower-case ASCII letters, digits and hyphens.
    pub name: String,
    /// Up to [`Self::MAX_BYTES`].
    pub bytes: Bytes,
}

impl Blob {
    /// The largest blob that a store must take.
    pub const MAX_BYTES: usize = 16 << 20;

    /// A blob.
    pub fn new(name: impl Into<String>, bytes: impl Into<Bytes>) -> Self {
        Self { name: name.into(), bytes: bytes.into() }
    }
}

/// Keeps each job's blobs, and lets one run at a time change them.
///
/// Blobs can hold cell values, so only the store's owner should be able to read them. What a store cannot read is an
/// error, never `None`.
#[async_trait]
pub trait StateStore: Send + Sync {
    /// A committed blob. It needs no lease, and creates nothing.
    async fn get(&self, job: &JobId, name: &str) -> Result<Option<Bytes>>;

    /// The names of a job's committed blobs, in any order. It needs no lease, and creates nothing.
    async fn list(&self, job: &JobId) -> Result<Vec<String>>;

    /// Takes the job's lease, or fails at once with [`JobId::busy`].
    async fn lease(&self, job: &JobId) -> Result<Box<dyn Lease>>;
}

/// The right to change one job's state.
///
/// A lease that can expire renews itself while it is held. Dropping it gives it up.
#[async_trait]
pub trait Lease: Send + Sync {
    /// Fails with [`JobId::lease_lost`] unless the lease is still held.
    async fn check(&self) -> Result<()>;

    /// Stores and deletes blobs, all or none, durably, and only while the lease is held. Deleting a blob that is not
    /// there is no error.
    async fn commit(&self, put: Vec<Blob>, delete: &[String]) -> Result<()>;

    /// Gives the lease up, so that it can be taken as soon as this returns.
    async fn release(self: Box<Self>) {}
}

#[async_trait]
impl<S: StateStore + ?Sized> StateStore for Arc<S> {
    async fn get(&self, job: &JobId, name: &str) -> Result<Option<Bytes>> {
        (**self).get(job, name).await
    }

    async fn list(&self, job: &JobId) -> Result<Vec<String>> {
        (**self).list(job).await
    }

    async fn lease(&self, job: &JobId) -> Result<Box<dyn Lease>> {
        (**self).lease(job).await
    }
}
