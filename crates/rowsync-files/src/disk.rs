//! Blocking file work, and what its failures mean.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use rowsync_core::{Error, Result};

/// Runs `work` off the async threads. It runs to its end even if the future is dropped.
pub(crate) async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    rowsync_core::blocking(work).await?
}

/// Turns a failure to `verb` a file into an error that says what to do.
pub(crate) fn cannot(verb: &str, path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| {
        let what = format!("cannot {verb} {}: {cause}", path.display());
        match cause.kind() {
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => {
                Error::retry("DISK_FULL", format!("{what}. Free some space and run again"))
            }
            ErrorKind::NotFound => Error::fix_job("FILE_NOT_FOUND", format!("{what}. Check the path")),
            ErrorKind::IsADirectory | ErrorKind::NotADirectory | ErrorKind::AlreadyExists => {
                Error::fix_job("BAD_PATH", format!("{what}. Check the path"))
            }
            ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => {
                Error::fix_job("FILE_DENIED", format!("{what}. Check its permissions and its folder's"))
            }
            _ => Error::retry("IO", what),
        }
    }
}

/// The folder that holds `path`.
pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Makes the names in a folder durable. Windows has no such call, and journals them itself.
pub(crate) fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(unix) { std::fs::File::open(folder)?.sync_all() } else { Ok(()) }
}

/// A sink's file: its path as the job wrote it, which names it in the job's state, and where that leads.
#[derive(Debug, Clone)]
pub(crate) struct Place {
    pub written: PathBuf,
    pub base: PathBuf,
}

impl Place {
    pub fn new(written: PathBuf) -> Self {
        Self { written, base: PathBuf::new() }
    }

    pub fn path(&self) -> PathBuf {
        self.base.join(&self.written)
    }

    pub fn identity(&self, kind: &str) -> String {
        format!("{kind} {}", self.written.display())
    }
}
