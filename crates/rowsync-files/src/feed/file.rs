//! The feed's file, locked and ending in a whole line.

use std::fs::{File, OpenOptions, TryLockError};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::time::Duration;

use rowsync_core::{Error, Result};

use super::lines::OPENING;
use crate::disk::{cannot, folder_of, sync_folder};

const LOCK_POLL: Duration = Duration::from_millis(5);
const LOCK_POLLS: u32 = 6000;
const TAIL_STEP: u64 = 16 << 10;

/// The lock lasts while an append is under way, even if its run was dropped, so no write lands after a recovery.
pub(super) struct FeedFile {
    file: File,
    path: PathBuf,
}

impl FeedFile {
    /// Opens or creates the feed, cuts a torn last line, and gives its length.
    pub fn lock(path: PathBuf) -> Result<(Self, u64)> {
        let file = OpenOptions::new().read(true).write(true).create(true).truncate(false).open(&path);
        let feed = Self { file: file.map_err(cannot("open", &path))?, path };
        feed.wait_for_lock()?;
        let (length, whole) = feed.whole_lines().map_err(cannot("read", &feed.path))?;
        if whole < length {
            let torn = feed.read(whole, OPENING.len() as u64).map_err(cannot("read", &feed.path))?;
            // After a power cut, a file can end in zeros.
            if !torn.iter().zip(OPENING).all(|(found, ours)| found == ours || *found == 0) {
                let path = feed.path.display();
                let message =
                    format!("{path} ends in text that is not a change feed's. Give the feed a file of its own");
                return Err(Error::fix_job("NOT_A_FEED", message));
            }
            feed.file.set_len(whole).map_err(cannot("repair", &feed.path))?;
        }
        if whole == 0 {
            sync_folder(folder_of(&feed.path)).map_err(cannot("create", &feed.path))?;
        }
        Ok((feed, whole))
    }

    fn wait_for_lock(&self) -> Result<()> {
        for _ in 0..LOCK_POLLS {
            match self.file.try_lock() {
                Ok(()) => return Ok(()),
                Err(TryLockError::WouldBlock) => std::thread::sleep(LOCK_POLL),
                Err(TryLockError::Error(cause)) => return Err(cannot("lock", &self.path)(cause)),
            }
        }
        Err(Error::retry(
            "FEED_LOCKED",
            format!("another program keeps {} locked. Try again later", self.path.display()),
        ))
    }

    /// The file's length, and where its last newline ends.
    fn whole_lines(&self) -> io::Result<(u64, u64)> {
        let length = self.file.metadata()?.len();
        let mut end = length;
        while end > 0 {
            let start = end.saturating_sub(TAIL_STEP);
            if let Some(at) = memchr::memrchr(b'\n', &self.read(start, end - start)?) {
                return Ok((length, start + at as u64 + 1));
            }
            end = start;
        }
        Ok((length, 0))
    }

    fn read(&self, offset: u64, most: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        (&self.file).seek(SeekFrom::Start(offset))?;
        (&self.file).take(most).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// What an interrupted run left from `offset` on, which it may not have synced.
    pub fn durable_lines(&self, offset: u64, most: u64) -> Result<Vec<u8>> {
        self.file.sync_data().and_then(|()| self.read(offset, most)).map_err(cannot("read", &self.path))
    }

    pub fn append(&self, block: &[Vec<u8>]) -> Result<()> {
        let mut file = &self.file;
        let appended =
            file.seek(SeekFrom::End(0)).and_then(|_| block.iter().try_for_each(|lines| file.write_all(lines)));
        appended.and_then(|()| file.sync_data()).map_err(cannot("write", &self.path))
    }
}

impl Drop for FeedFile {
    fn drop(&mut self) {
        // Closing is not enough while a child process that is being started shares the descriptor.
        let _ = self.file.unlock();
    }
}
