//! A file that is written beside its target, and then takes its place.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use rowsync_core::{Error, JobId, Result};
use tempfile::NamedTempFile;

use crate::disk::{cannot, folder_of, sync_folder};

const SUFFIX: &str = ".rowsync-draft";

/// Dropping it leaves the target as it was.
pub(super) struct Draft {
    file: NamedTempFile,
    target: PathBuf,
}

/// The file that `path` leads to, so that a link is kept. It fails unless a file can be put there.
pub(super) fn target_of(path: &Path) -> Result<PathBuf> {
    match fs::metadata(path) {
        Ok(found) if found.is_file() => fs::canonicalize(path).map_err(cannot("write", path)),
        Ok(_) => Err(Error::fix_job("BAD_PATH", format!("{} is not a plain file. Check the path", path.display()))),
        Err(cause) if cause.kind() == ErrorKind::NotFound && folder_of(path).is_dir() => Ok(path.to_owned()),
        Err(cause) => Err(cannot("write", path)(cause)),
    }
}

impl Draft {
    /// It takes the place of the job's earlier drafts, so a run that has lost its lease has none left to swap in.
    pub fn create(target: PathBuf, job: &JobId) -> Result<Self> {
        let file = Self::beside(&target, job).map_err(cannot("write", &target))?;
        Ok(Self { file, target })
    }

    fn beside(target: &Path, job: &JobId) -> io::Result<NamedTempFile> {
        let prefix = OsString::from_iter([".".as_ref(), target.file_name().unwrap_or_default(), ".".as_ref()]);
        let ending = format!(".{:08x}{SUFFIX}", crc32fast::hash(job.as_str().as_bytes()));
        remove_abandoned(folder_of(target), &prefix, &ending);
        let mut builder = tempfile::Builder::new();
        builder.prefix(&prefix).suffix(&ending);
        let file = match fs::metadata(target) {
            Ok(old) => {
                let file = builder.tempfile_in(folder_of(target))?;
                file.as_file().set_permissions(old.permissions())?;
                file
            }
            // A new file gets the permissions of any other, where a temporary one would be private.
            Err(_) => builder.make_in(folder_of(target), |path| File::create_new(path))?,
        };
        // Where files cannot be locked, no draft is ever taken for abandoned.
        let _ = file.as_file().try_lock();
        Ok(file)
    }

    pub fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.file.as_file().write_all(bytes).map_err(cannot("write", &self.target))
    }

    pub fn sync(&self) -> Result<()> {
        self.file.as_file().sync_all().map_err(cannot("write", &self.target))
    }

    pub fn swap_in(self) -> Result<()> {
        let renamed = self.file.persist(&self.target).map(|file| drop(file.unlock())).map_err(|failure| failure.error);
        renamed.and_then(|()| sync_folder(folder_of(&self.target))).map_err(cannot("replace", &self.target))
    }
}

/// Removes this job's drafts, and those of other jobs' runs that were killed. Those of live runs are locked.
fn remove_abandoned(folder: &Path, prefix: &OsString, own_ending: &str) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let name = name.as_encoded_bytes();
        let is_draft = name.starts_with(prefix.as_encoded_bytes()) && name.ends_with(SUFFIX.as_bytes());
        let is_unlocked = || File::open(entry.path()).is_ok_and(|file| file.try_lock().is_ok());
        if is_draft && (name.ends_with(own_ending.as_bytes()) || is_unlocked()) {
            let _ = fs::remove_file(entry.path());
        }
    }
}
