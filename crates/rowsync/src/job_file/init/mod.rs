//! Writes a first job file from a source and a target.

mod ends;
mod name;
mod sample;
mod suggest;

use std::path::PathBuf;

use rowsync_core::sink::{Action, Description, Layout, WriteSpec};
use rowsync_core::source::ReadRequest;
use rowsync_core::{Context, Error, Result};

pub use self::ends::{InitSource, InitTarget};
use self::sample::Sample;
use self::suggest::{Suggestion, Target};
use super::{Host, JobFile};

/// A request for a first job file, with an explicit mapping, and with types and a key that the data suggests.
#[derive(Debug, Clone)]
#[must_use]
pub struct Init {
    path: PathBuf,
    source: InitSource,
    target: Option<InitTarget>,
    key: Option<String>,
}

/// A job file that [`Init`] has drafted, and nobody has saved.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Draft {
    /// The file's text.
    pub text: String,
    /// How many target columns it maps.
    pub mapped: usize,
    /// The target column that it takes for the key.
    pub key: Option<String>,
    /// What a person still has to decide. Each stands in the text too, after `TODO`.
    pub questions: Vec<String>,
}

impl Init {
    /// For a job file at `path`, which the paths of the source and the target are relative to.
    pub fn new(path: impl Into<PathBuf>, source: InitSource) -> Self {
        Self { path: path.into(), source, target: None, key: None }
    }

    /// Matches the source's columns with this target's. A job without a target can only be previewed.
    pub fn target(self, target: InitTarget) -> Self {
        Self { target: Some(target), ..self }
    }

    /// Takes this source column for the key, in place of one that is suggested.
    pub fn key(self, column: impl Into<String>) -> Self {
        Self { key: Some(column.into()), ..self }
    }

    /// Reads the source's first 20,000 rows and the target's columns, and writes nothing.
    pub async fn draft(&self, host: &Host) -> Result<Draft> {
        let ends = self.source.table("") + &self.target.as_ref().map(InitTarget::table).unwrap_or_default();
        let file = JobFile::parse(ends, &self.path, host).map_err(|mistakes| {
            let messages: Vec<_> = mistakes.iter().map(|mistake| mistake.message.as_str()).collect();
            Error::fix_job("BAD_SETTINGS", messages.join("\n"))
        })?;
        let context = file.pipeline().context();
        let sample = Sample::take(file.parts.input.open(&ReadRequest::new(context.clone())).await?).await?;
        let target = describe(&file, context).await?;
        let init = self.clone();
        let drafted = tokio::task::spawn_blocking(move || Suggestion::new(&init, &sample, &target)).await;
        let suggestion = drafted.map_err(|_| Error::retry("CANCELLED", "drafting the job was cut short"))??;
        Ok(suggestion.write(self))
    }
}

/// The target's columns, and which of them it takes for a key.
async fn describe(file: &JobFile, context: Context) -> Result<Target> {
    let Some(sink) = &file.parts.sink else {
        return Ok(Target { description: Description::open_ended(""), keys: None, takes_keys: true });
    };
    let profile = sink.profile();
    let takes_keys = profile.actions.contains(&Action::Upsert);
    let action = if takes_keys { Action::Upsert } else { Action::Replace };
    let mut open = sink.open(&WriteSpec::new(file.name(), action, context)).await?;
    let description = open.describe().clone();
    // A target that matches keys itself takes only some of its fields for one.
    let mut keys = (profile.upserts && !description.open_ended).then(Vec::new);
    if let Some(keys) = &mut keys {
        for field in description.fields.iter().filter(|field| !field.name.contains('.')) {
            if open.bind(&Layout::new(action, [&field.name], vec![0])).await.is_ok() {
                keys.push(field.name.clone());
            }
        }
    }
    Ok(Target { description, keys, takes_keys })
}
