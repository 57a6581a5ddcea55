//! The CSV sink.

use std::fmt::Write;
use std::path::PathBuf;

use async_trait::async_trait;
use rowsync_core::sink::{Action, Change, Changes, Description, Journal, Outcome, Profile, Target, WriteSpec};
use rowsync_core::{Error, JobId, Result, Sink, Value};

use super::draft::{self, Draft};
use super::formula;
use crate::disk::{Place, blocking};

const BLOCK_BYTES: usize = 1 << 20;
/// How many outcomes are reported at once.
const OUTCOMES: usize = 256 << 10;

/// A CSV file that each run replaces whole, so that its readers see the old table or the new one.
///
/// It is UTF-8 with commas and CRLF. Text that a spreadsheet would run as a formula gets an apostrophe in front, which
/// [`CsvSource`](super::CsvSource) takes off again. It takes only the action `replace`.
#[derive(Debug, Clone)]
pub struct CsvSink {
    place: Place,
    byte_order_mark: bool,
}

impl CsvSink {
    /// A file at `path`, in a folder that exists.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { place: Place::new(path.into()), byte_order_mark: false }
    }

    /// Looks for a relative path in this folder. The job's state knows only the path, so the folder can be moved.
    #[must_use]
    pub fn relative_to(mut self, folder: impl Into<PathBuf>) -> Self {
        self.place.base = folder.into();
        self
    }

    /// Starts the file with a byte-order mark, by which Excel knows UTF-8 and which some other programs trip over.
    #[must_use]
    pub fn byte_order_mark(self, byte_order_mark: bool) -> Self {
        Self { byte_order_mark, ..self }
    }
}

#[async_trait]
impl Sink for CsvSink {
    fn profile(&self) -> Profile {
        let mut profile = Profile::new(self.place.identity("the CSV file"));
        profile.actions = &[Action::Replace];
        profile.fenced = true;
        profile
    }

    async fn open(&self, spec: &WriteSpec) -> Result<Box<dyn Target>> {
        if spec.action != Action::Replace {
            return Err(Error::fix_job(
                "UNSUPPORTED_ACTION",
                "a CSV file is written whole. Set `action = \"replace\"`",
            ));
        }
        let path = self.place.path();
        Ok(Box::new(CsvTarget {
            path: blocking(move || draft::target_of(&path)).await?,
            job: spec.job.clone(),
            description: Description::open_ended(self.profile().identity),
            byte_order_mark: self.byte_order_mark,
        }))
    }
}

struct CsvTarget {
    path: PathBuf,
    job: JobId,
    description: Description,
    byte_order_mark: bool,
}

#[async_trait]
impl Target for CsvTarget {
    fn describe(&self) -> &Description {
        &self.description
    }

    async fn write(&mut self, plan: &mut dyn Changes, journal: &mut dyn Journal) -> Result<()> {
        let (path, job) = (self.path.clone(), self.job.clone());
        let mut draft = blocking(move || Draft::create(path, &job)).await?;
        let mut block = String::from(if self.byte_order_mark { "\u{feff}" } else { "" });
        let width = plan.layout().columns.len();
        push_line(&mut block, &plan.layout().columns, |block, name| push_quoted(block, name));

        let mut ids = Vec::new();
        while let Some(changes) = plan.next().await? {
            for change in &changes {
                push_line(&mut block, 0..width, |block, column| push_value(block, &change.value(column), width));
            }
            ids.extend(changes.iter().map(Change::id));
            if block.len() >= BLOCK_BYTES {
                journal.check().await?;
                (draft, block) = blocking(move || draft.append(block.as_bytes()).map(|()| (draft, block))).await?;
                block.clear();
            }
        }
        draft = blocking(move || draft.append(block.as_bytes()).and_then(|()| draft.sync()).map(|()| draft)).await?;
        journal.check().await?;
        blocking(move || draft.swap_in()).await?;
        for ids in ids.chunks(OUTCOMES) {
            journal.settle(ids.iter().map(|&id| (id.into(), Outcome::Created(None))).collect()).await?;
        }
        Ok(())
    }
}

fn push_line<T>(block: &mut String, cells: impl IntoIterator<Item = T>, push: impl Fn(&mut String, T)) {
    for (column, cell) in cells.into_iter().enumerate() {
        if column > 0 {
            block.push(',');
        }
        push(block, cell);
    }
    block.push_str("\r\n");
}

fn push_value(block: &mut String, value: &Value<'_>, width: usize) {
    // Every delimiter that a reader might settle on is quoted.
    let special = |byte| matches!(byte, b',' | b';' | b'\t' | b'|' | b'"' | b'\r' | b'\n');
    match value {
        Value::Blank if width == 1 => push_quoted(block, ""),
        Value::Text(text) if text.bytes().any(special) || formula::needs_defusing(text) => push_quoted(block, text),
        Value::Text(text) => block.push_str(text),
        other => write!(block, "{other}").unwrap_or_default(),
    }
}

fn push_quoted(block: &mut String, text: &str) {
    block.push_str(if formula::needs_defusing(text) { "\"'" } else { "\"" });
    for piece in text.split_inclusive('"') {
        block.push_str(piece);
        if piece.ends_with('"') {
            block.push('"');
        }
    }
    block.push('"');
}
