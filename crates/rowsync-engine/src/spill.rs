//! Room for a plan that is too large for memory.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use rowsync_core::{Error, Result};
use rowsync_plan::Spool;

const MEMORY_BYTES: usize = 8 << 20;

/// Keeps its first chunks in memory, and the rest in a temporary file that has no name and only its owner can read.
pub(crate) struct Spill {
    folder: Option<PathBuf>,
    held: Vec<Vec<u8>>,
    held_bytes: usize,
    file: Option<Mutex<File>>,
    /// Where each chunk in the file ends.
    ends: Vec<u64>,
}

impl Spill {
    pub fn boxed(folder: Option<PathBuf>) -> Box<dyn Spool> {
        Box::new(Self { folder, held: Vec::new(), held_bytes: 0, file: None, ends: Vec::new() })
    }

    fn append(&mut self, chunk: &[u8]) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(self.folder.as_ref().map_or_else(tempfile::tempfile, tempfile::tempfile_in)?.into()),
        };
        let (file, start) = (file.get_mut().unwrap_or_else(PoisonError::into_inner), self.ends.last().unwrap_or(&0));
        file.seek(SeekFrom::Start(*start))?;
        file.write_all(chunk)?;
        self.ends.push(start + chunk.len() as u64);
        Ok(())
    }

    fn read(&self, index: usize) -> io::Result<Option<Vec<u8>>> {
        let (Some(file), Some(end)) = (&self.file, self.ends.get(index)) else { return Ok(None) };
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        let (mut file, mut chunk) =
            (file.lock().unwrap_or_else(PoisonError::into_inner), vec![0; (end - start) as usize]);
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(&mut chunk)?;
        Ok(Some(chunk))
    }
}

impl Spool for Spill {
    fn keep(&mut self, chunk: Vec<u8>) -> Result<()> {
        if self.held_bytes >= MEMORY_BYTES {
            return self.append(&chunk).map_err(no_room);
        }
        self.held_bytes += chunk.len();
        self.held.push(chunk);
        Ok(())
    }

    fn chunk(&self, index: usize) -> Result<Option<Cow<'_, [u8]>>> {
        match self.held.get(index) {
            Some(chunk) => Ok(Some(chunk.into())),
            None => Ok(self.read(index - self.held.len()).map_err(no_room)?.map(Cow::Owned)),
        }
    }

    fn another(&self) -> Box<dyn Spool> {
        Self::boxed(self.folder.clone())
    }
}

fn no_room(cause: io::Error) -> Error {
    let advice = "Make room in the temporary folder, or choose another";
    Error::retry("NO_TEMPORARY_SPACE", format!("a large plan needs a temporary file: {cause}. {advice}"))
}
