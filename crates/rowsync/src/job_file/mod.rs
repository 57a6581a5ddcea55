//! Jobs that are written in TOML.
//!
//! ```no_run
//! use rowsync::job_file::{Host, JobFile};
//!
//! # async fn run() -> rowsync::Result<()> {
//! let host = Host::new(|name| std::env::var(name).ok());
//! let report = JobFile::load("vendors.toml", &host)?.job()?.run().await;
//! println!("{report}");
//! # Ok(())
//! # }
//! ```

mod build;
mod describe;
mod host;
mod init;
mod keys;
mod mistake;
mod parse;
mod text;

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};

use rowsync_engine::Pipeline;
use rowsync_expr::Diagnostic;
use schemars::generate::SchemaSettings;
use toml::de::DeTable;

use self::build::{Parts, real};
pub use self::host::Host;
pub use self::init::{Draft, Init, InitSource, InitTarget};
use self::keys::{Keys, Site};
pub use self::mistake::{Mistake, Mistakes};
use self::text::Text;
use crate::Job;

/// The most job files in one chain of `needs`.
const LONGEST_CHAIN: usize = 32;

/// A job file that has been read, with the files that it needs, and has no mistake that shows without its data.
pub struct JobFile {
    text: Text,
    keys: Keys,
    parts: Parts,
    host: Host,
    needs: Option<Box<JobFile>>,
}

impl JobFile {
    /// Reads and checks a job file. It blocks while it reads job files, and touches no secret, source or target.
    pub fn load(path: impl Into<PathBuf>, host: &Host) -> Result<Self, Mistakes> {
        Self::load_after(&[], path.into(), host)
    }

    /// Checks the text of a job file as if it stood at `path`, which names the job and anchors its paths.
    pub fn parse(text: impl Into<String>, path: impl Into<PathBuf>, host: &Host) -> Result<Self, Mistakes> {
        Self::parse_after(&[], Text::new(path.into(), text.into()), host)
    }

    /// `waiting` are the files that need this one.
    fn load_after(waiting: &[PathBuf], path: PathBuf, host: &Host) -> Result<Self, Mistakes> {
        match text::read(&path) {
            Ok(text) => Self::parse_after(waiting, Text::new(path, text), host),
            Err(error) => Err(Mistake::new(path, "UNREADABLE", format!("the job file cannot be read: {error}")).into()),
        }
    }

    fn parse_after(waiting: &[PathBuf], text: Text, host: &Host) -> Result<Self, Mistakes> {
        let (keys, site) = (parse::parse(&text)?, Site::new(&text, host));
        let name = keys.name.clone().unwrap_or_else(|| stem(&text.path));
        if name.trim().is_empty() {
            return Err((*site.under("name").wrong("a job's name cannot be empty")).into());
        }
        let mut parts = build::build(&keys, &name, &site)?;
        parts.job = parts.job.read_from(&real(&text.path));
        // Many folders have a `job.toml`.
        if keys.name.is_none() && host.has_one_store() {
            parts.job = parts.job.map_pipelines(&Pipeline::keep_target);
        }
        let needs = keys.needs.as_ref().map(|needed| {
            let (path, chain) = (site.path(needed), [waiting, &[real(&text.path)]].concat());
            let refuse = |message: &str| Err((*site.under("needs").wrong(message)).into());
            match () {
                () if chain.contains(&real(&path)) => refuse("this closes a cycle of `needs`, so no job could start"),
                () if chain.len() >= LONGEST_CHAIN => refuse(&format!("a chain has at most {LONGEST_CHAIN} jobs")),
                () if !path.exists() => refuse(&format!("there is no job file at {}", path.display())),
                () => Self::load_after(&chain, path, host).map(Box::new),
            }
        });
        let file = Self { needs: needs.transpose()?, text, keys, parts, host: host.clone() };
        Self::check_names([&file]).map(|()| file)
    }

    /// The name of the job at `path`, as far as can be told from a file that may not load. It blocks.
    pub fn name_at(path: &Path) -> String {
        let text = text::read(path).unwrap_or_default();
        let (keys, _) = DeTable::parse_recoverable(&text);
        let name = keys.get_ref().get("name").and_then(|name| name.get_ref().as_str());
        name.map_or_else(|| stem(path), str::to_owned)
    }

    /// Refuses two of these files, or of those that they need, that would be taken for one job.
    pub fn check_names<'a>(files: impl IntoIterator<Item = &'a Self>) -> Result<(), Mistakes> {
        let mut named = HashMap::<_, Vec<&Self>>::new();
        for file in files.into_iter().flat_map(Self::chain) {
            let namesakes = named.entry(file.name()).or_default();
            if let Some(other) = namesakes.iter().find(|other| file.is_taken_for(other)) {
                let (other, name) = (other.path().display(), file.name());
                let message = format!("{other} also has the name {name:?}. Give each job its own `name`");
                return Err((*Site::new(&file.text, &file.host).under("name").wrong(message)).into());
            }
            namesakes.push(file);
        }
        Ok(())
    }

    fn is_taken_for(&self, namesake: &Self) -> bool {
        let (own, other) = (real(self.path()), real(namesake.path()));
        let share_state = self.host.has_one_store() || own.parent() == other.parent();
        own != other && (share_state || self.pipeline().target() == namesake.pipeline().target())
    }

    /// This file, the one that it needs, and so on.
    pub fn chain(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |file| file.needs.as_deref())
    }

    /// The JSON Schema of job files, for editors.
    pub fn schema() -> serde_json::Value {
        SchemaSettings::draft07().into_generator().into_root_schema_for::<Keys>().to_value()
    }

    /// Where the file is.
    pub fn path(&self) -> &Path {
        &self.text.path
    }

    /// The name under which the job's state is kept.
    pub fn name(&self) -> &str {
        self.pipeline().job().as_str()
    }

    /// The job, with those that it needs. It fails if a file names no target or no action.
    pub fn job(&self) -> Result<Job, Mistakes> {
        let site = Site::new(&self.text, &self.host);
        let missing = match () {
            () if self.parts.sink.is_none() => site.wrong(
                "the job has no target. Add [target.sheet], [target.salesforce], [target.csv] or [target.changes]",
            ),
            () if !self.keys.sync.has_action() => site.under("sync").wrong(
                "the job has no action. Under [sync], set `action` to \"upsert\", \"update\", \"append\" or \"replace\"",
            ),
            () => {
                let needed = self.needs.as_deref().map(Self::job).transpose()?;
                return Ok(needed.into_iter().fold(self.parts.job.clone(), Job::needs));
            }
        };
        Err((*missing).into())
    }

    /// The pipeline alone. Where the file names no target or no action, it serves for a preview and for its state.
    pub fn pipeline(&self) -> &Pipeline {
        self.parts.job.pipeline()
    }

    /// Finds one of [`Check::diagnostics`](crate::Check::diagnostics) in the file.
    pub fn underline(&self, diagnostic: &Diagnostic) -> Mistake {
        self.text.underline(diagnostic)
    }
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

impl fmt::Debug for JobFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JobFile").field("path", &self.path()).field("name", &self.name()).finish_non_exhaustive()
    }
}
