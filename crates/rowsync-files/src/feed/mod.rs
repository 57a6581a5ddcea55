//! The change feed.

mod file;
mod lines;

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use rowsync_core::sink::{Action, Changes, Description, Journal, Profile, Target, WriteSpec};
use rowsync_core::{Result, Sink};

use self::file::FeedFile;
use self::lines::{Format, Note};
use crate::disk::{Place, blocking};

/// Lines are journaled, appended and synced in blocks of about this size.
const BLOCK_BYTES: u64 = 8 << 20;
/// How many of the plan's chunks are being spelled at once, each on a blocking thread.
const CHUNKS_AHEAD: usize = 6;

/// A file that grows by one line of JSON for each change, exactly once.
///
/// ```json
/// {"op":"upsert","new":true,"key":{"id":"7"},"cells":{"id":"7","name":"Ada","phone":null}}
/// {"op":"delete","key":{"id":"3"},"cells":{}}
/// ```
///
/// A line is final once its newline is there. It takes every action but `replace`.
#[derive(Debug, Clone)]
pub struct ChangeFeed {
    place: Place,
}

impl ChangeFeed {
    /// A feed at `path`. The first change creates the file.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { place: Place::new(path.into()) }
    }

    /// Looks for a relative path in this folder. The job's state knows only the path, so the folder can be moved.
    #[must_use]
    pub fn relative_to(mut self, folder: impl Into<PathBuf>) -> Self {
        self.place.base = folder.into();
        self
    }
}

#[async_trait]
impl Sink for ChangeFeed {
    fn profile(&self) -> Profile {
        let mut profile = Profile::new(self.place.identity("the change feed"));
        profile.actions = &[Action::Upsert, Action::Update, Action::AppendNew, Action::AppendAll];
        profile.fenced = true;
        profile
    }

    async fn open(&self, _: &WriteSpec) -> Result<Box<dyn Target>> {
        Ok(Box::new(Feed { path: self.place.path(), description: Description::open_ended(self.profile().identity) }))
    }
}

struct Feed {
    path: PathBuf,
    description: Description,
}

impl Feed {
    async fn lock(&self) -> Result<(Arc<FeedFile>, u64)> {
        let path = self.path.clone();
        blocking(move || FeedFile::lock(path).map(|(file, length)| (Arc::new(file), length))).await
    }
}

#[async_trait]
impl Target for Feed {
    fn describe(&self) -> &Description {
        &self.description
    }

    async fn recover(&mut self, note: &[u8], journal: &mut dyn Journal) -> Result<()> {
        let note = Note::from_bytes(note)?;
        journal.check().await?;
        let (file, _) = self.lock().await?;
        let landed = blocking(move || Ok(note.landed(&file.durable_lines(note.offset, note.length)?))).await?;
        if landed.is_empty() { Ok(()) } else { journal.settle(landed).await }
    }

    async fn write(&mut self, plan: &mut dyn Changes, journal: &mut dyn Journal) -> Result<()> {
        let format = Arc::new(Format::new(plan.layout()));
        let (file, mut offset) = self.lock().await?;
        let (mut ahead, mut more) = (VecDeque::new(), true);
        loop {
            let (mut block, mut note) = (Vec::new(), Note::new(offset));
            while note.length < BLOCK_BYTES {
                while more && ahead.len() < CHUNKS_AHEAD {
                    let (changes, format) = (plan.next().await?, Arc::clone(&format));
                    more = changes.is_some();
                    ahead.extend(changes.map(|changes| rowsync_core::blocking(move || format.lines(&changes))));
                }
                let Some(spelling) = ahead.pop_front() else { break };
                let (lines, noted) = spelling.await?;
                note.extend(noted);
                block.push(lines);
            }
            if note.length == 0 {
                return Ok(());
            }
            journal.intend(&note.to_bytes()).await?;
            let file = Arc::clone(&file);
            blocking(move || file.append(&block)).await?;
            journal.settle(note.outcomes().collect()).await?;
            offset += note.length;
        }
    }
}
