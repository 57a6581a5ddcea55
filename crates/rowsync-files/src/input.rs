//! Where a source's bytes come from.

use std::fs::{File, Metadata};
use std::io::{self, Cursor, Read};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;
use rowsync_core::{Error, Instant, Result};

use crate::disk::cannot;

type Reader = Box<dyn Read + Send>;

#[derive(Clone)]
pub(crate) enum Input {
    Path(PathBuf),
    Bytes(Bytes),
    Reader(Arc<Mutex<Option<Reader>>>),
}

impl Input {
    pub fn reader(reader: impl Read + Send + 'static) -> Self {
        Self::Reader(Arc::new(Mutex::new(Some(Box::new(reader)))))
    }

    /// What messages call it.
    pub fn name(&self) -> Option<String> {
        match self {
            Self::Path(path) => Some(path.display().to_string()),
            Self::Bytes(_) | Self::Reader(_) => None,
        }
    }

    pub fn open(&self) -> Result<Opened> {
        let plain = |reader| Opened { reader, watched: None };
        match self {
            Self::Path(path) => {
                let open = || {
                    let file = File::open(path)?;
                    let before = file.metadata()?;
                    if before.is_dir() {
                        return Err(io::ErrorKind::IsADirectory.into());
                    }
                    // A pipe's times and length say nothing about its contents.
                    let watched = if before.is_file() { Some((file.try_clone()?, before)) } else { None };
                    Ok(Opened { reader: Box::new(file), watched })
                };
                open().map_err(cannot("open", path))
            }
            Self::Bytes(bytes) => Ok(plain(Box::new(Cursor::new(bytes.clone())))),
            Self::Reader(slot) => {
                slot.lock().unwrap_or_else(PoisonError::into_inner).take().map(plain).ok_or_else(|| {
                    Error::fix_job(
                        "SOURCE_SPENT",
                        "this source's reader has been read already. Make a new source for each run, or give it bytes",
                    )
                })
            }
        }
    }
}

impl std::fmt::Debug for Input {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Path(path) => path.fmt(f),
            Self::Bytes(bytes) => write!(f, "{} bytes", bytes.len()),
            Self::Reader(_) => f.write_str("a reader"),
        }
    }
}

/// An [`Input`] that is being read.
pub(crate) struct Opened {
    reader: Reader,
    watched: Option<(File, Metadata)>,
}

impl Opened {
    pub fn modified(&self) -> Option<Instant> {
        self.watched.as_ref()?.1.modified().ok().map(Instant::from)
    }

    /// Appends `most` bytes, or all that are left.
    pub fn read(&mut self, most: u64, into: &mut Vec<u8>) -> Result<()> {
        self.reader.by_ref().take(most).read_to_end(into).map(drop).map_err(unreadable)
    }

    /// Fails if the file has been written to since it was opened. One that was swapped for another is still whole.
    pub fn check_unchanged(&self) -> Result<()> {
        let Some((file, before)) = &self.watched else { return Ok(()) };
        let now = file.metadata().map_err(unreadable)?;
        if now.len() == before.len() && now.modified().ok() == before.modified().ok() {
            return Ok(());
        }
        Err(Error::retry("SOURCE_CHANGED", "the file changed while it was read. Run again when it is complete"))
    }
}

fn unreadable(cause: io::Error) -> Error {
    Error::retry("IO", format!("reading failed: {cause}"))
}
