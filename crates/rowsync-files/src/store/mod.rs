//! State in a folder.

mod folder;
mod lease;
mod manifest;

use std::path::PathBuf;

use async_trait::async_trait;
use rowsync_core::store::{Bytes, Lease};
use rowsync_core::{JobId, Result, StateStore};

use self::folder::Folder;
use self::lease::FileLease;
use crate::disk::blocking;

/// Keeps each job's state in a folder of its own, readable by its owner alone.
///
/// A commit is atomic and durable, whenever the process is killed or the disk fills up. The lease is a file lock, which
/// the system gives up when its process ends.
#[derive(Debug, Clone)]
pub struct FileStore {
    root: PathBuf,
}

impl FileStore {
    /// A store in `folder`, which the first run creates.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { root: folder.into() }
    }

    /// The folder that holds a job's state.
    pub fn folder(&self, job: &JobId) -> PathBuf {
        self.root.join(folder::name_for(job))
    }
}

#[async_trait]
impl StateStore for FileStore {
    async fn get(&self, job: &JobId, name: &str) -> Result<Option<Bytes>> {
        let (folder, name) = (Folder(self.folder(job)), name.to_owned());
        blocking(move || folder.blob(&name)).await
    }

    async fn list(&self, job: &JobId) -> Result<Vec<String>> {
        let folder = Folder(self.folder(job));
        blocking(move || Ok(folder.manifest()?.blobs.into_keys().collect())).await
    }

    async fn lease(&self, job: &JobId) -> Result<Box<dyn Lease>> {
        Ok(Box::new(FileLease::take(Folder(self.folder(job)), job.clone()).await?))
    }
}
