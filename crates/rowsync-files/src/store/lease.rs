//! The lease on a job's folder.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use async_trait::async_trait;
use rowsync_core::store::{Blob, Lease};
use rowsync_core::{JobId, Result};

use super::folder::{COMMIT, Folder, LEASE};
use crate::disk::{blocking, cannot};

/// Dropping it frees the job at once. A commit that is still under way keeps the next holder waiting, and one that has
/// not begun is refused.
pub(super) struct FileLease(Arc<Holder>);

struct Holder {
    folder: Folder,
    job: JobId,
    lock: File,
    released: AtomicBool,
}

impl FileLease {
    pub async fn take(folder: Folder, job: JobId) -> Result<Self> {
        blocking(move || {
            folder.create()?;
            // Creating the lease's file would hide that the manifest has been lost with it.
            if !folder.0.join(LEASE).exists() {
                folder.manifest()?;
            }
            let lock = folder.open(LEASE, false)?;
            lock.try_lock().map_err(|failure| match failure {
                TryLockError::WouldBlock => job.busy(),
                TryLockError::Error(cause) => cannot("lock", &folder.0.join(LEASE))(cause),
            })?;
            let lease = Self(Arc::new(Holder { folder, job, lock, released: AtomicBool::new(false) }));
            lease.0.exclusively(|folder| {
                let manifest = folder.manifest()?;
                folder.sweep(&manifest);
                Ok(manifest.generation > 0)
            })?;
            Ok(lease)
        })
        .await
    }
}

impl Holder {
    /// A lock on a file that someone has deleted excludes nobody.
    fn check(&self) -> Result<()> {
        let in_place = fs::metadata(self.folder.0.join(LEASE));
        #[cfg(unix)]
        let in_place = {
            use std::os::unix::fs::MetadataExt;
            in_place.ok().zip(self.lock.metadata().ok()).is_some_and(|(named, held)| named.ino() == held.ino())
        };
        #[cfg(not(unix))]
        let in_place = in_place.is_ok();
        if in_place && !self.released.load(Ordering::SeqCst) { Ok(()) } else { Err(self.job.lease_lost()) }
    }

    /// Runs `work` while no commit does. It says whether there is a manifest now.
    fn exclusively(&self, work: impl FnOnce(&Folder) -> Result<bool>) -> Result<()> {
        self.check()?;
        let turn = self.folder.open(COMMIT, false)?;
        turn.lock().map_err(cannot("lock", &self.folder.0.join(COMMIT)))?;
        let outcome = self.check().and_then(|()| work(&self.folder));
        if outcome == Ok(true) && self.lock.metadata().is_ok_and(|lease| lease.len() == 0) {
            // The commit stands without the mark, and the next one tries again.
            let _ = (&self.lock).write_all(b"This job has state.\n");
        }
        let _ = turn.unlock();
        outcome.map(drop)
    }
}

#[async_trait]
impl Lease for FileLease {
    async fn check(&self) -> Result<()> {
        let holder = Arc::clone(&self.0);
        blocking(move || holder.check()).await
    }

    async fn commit(&self, put: Vec<Blob>, delete: &[String]) -> Result<()> {
        let (holder, delete) = (Arc::clone(&self.0), delete.to_vec());
        blocking(move || holder.exclusively(|folder| folder.commit(put, &delete).map(|()| true))).await
    }
}

impl Drop for FileLease {
    fn drop(&mut self) {
        self.0.released.store(true, Ordering::SeqCst);
        let _ = self.0.lock.unlock();
    }
}
