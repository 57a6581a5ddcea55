//! Writes a first job file from a source and a target.

mod ends;
mod name;
mod sample;
mod suggest;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use rowsync_core::sink::{Action, Description, Layout, WriteSpec};
use rowsync_core::source::ReadRequest;
use rowsync_core::{Error, Result};
use rowsync_google::Google;

use self::ends::quoted;
pub use self::ends::{InitSource, InitTarget};
use self::sample::Sample;
use self::suggest::{Suggestion, Target};
use super::build::real;
use super::keys::Site;
use super::{Host, JobFile, stem};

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
    ///
    /// An error in reading them starts with `the source` or `the target`.
    pub async fn draft(&self, host: &Host) -> Result<Draft> {
        let (mut init, name) = (self.clone(), self.name());
        let sample = init.read_source(&name, host).await.map_err(|error| error.within("the source"))?;
        let target = init.read_target(&name, host).await.map_err(|error| error.within("the target"))?;
        rowsync_core::blocking(move || Ok(Suggestion::new(&init, &sample, &target)?.write(&init, &name))).await?
    }

    /// The source's name, with a suffix that keeps jobs apart whose files and exports are named alike.
    fn name(&self) -> String {
        let mut hasher = DefaultHasher::new();
        (real(&self.path), self.ends()).hash(&mut hasher);
        let source = match &self.source {
            InitSource::File { path, .. } => stem(path),
            InitSource::Sheet { tab, .. } => tab.clone().unwrap_or_else(|| "sheet".into()),
        };
        format!("{source}-{:06x}", hasher.finish() & 0xff_ffff)
    }

    fn ends(&self) -> String {
        self.source.table("") + &self.target.as_ref().map(InitTarget::table).unwrap_or_default()
    }

    fn parse(&self, name: &str, tables: &str, host: &Host) -> Result<JobFile> {
        JobFile::parse(format!("name = {}\n{tables}", quoted(name)), &self.path, host).map_err(|mistakes| {
            let messages: Vec<_> = mistakes.iter().map(|mistake| mistake.message.as_str()).collect();
            Error::fix_job("BAD_SETTING", messages.join("\n"))
        })
    }

    /// Reads the first rows, and notes the tab that they were found in.
    async fn read_source(&mut self, name: &str, host: &Host) -> Result<Sample> {
        let file = self.parse(name, &self.source.table(""), host)?;
        let sample = Sample::take(file.parts.input.open(&ReadRequest::new(file.pipeline().context())).await?).await?;
        let sheet = file.keys.source.sheet.as_ref().filter(|sheet| sheet.takes_only_tab());
        if let (Some(sheet), InitSource::Sheet { spreadsheet, tab }) = (sheet, &mut self.source) {
            let google = sheet.login.google(&Site::new(&file.text, host));
            *tab = only_tab(&google, spreadsheet, &file).await?;
        }
        Ok(sample)
    }

    /// Reads the columns, and notes the tab that they were found in.
    async fn read_target(&mut self, name: &str, host: &Host) -> Result<Target> {
        let file = self.parse(name, &self.ends(), host)?;
        let target = describe(&file).await?;
        let sheet = file.keys.target.as_ref().and_then(|target| target.sheet.as_ref());
        let sheet = sheet.filter(|sheet| sheet.takes_only_tab());
        if let (Some(sheet), Some(InitTarget::Sheet { spreadsheet, tab })) = (sheet, &mut self.target) {
            let google = sheet.login.google(&Site::new(&file.text, host));
            *tab = only_tab(&google, spreadsheet, &file).await?;
        }
        Ok(target)
    }
}

/// The title of a spreadsheet's one tab. A job that names it goes on working when another is added.
async fn only_tab(google: &Google, spreadsheet: &str, file: &JobFile) -> Result<Option<String>> {
    let tabs = google.spreadsheet(spreadsheet, &file.pipeline().context()).await?.tabs;
    Ok(if let [only] = &tabs[..] { Some(only.title.clone()) } else { None })
}

/// The target's columns, and which of them it takes for a key.
async fn describe(file: &JobFile) -> Result<Target> {
    let Some(sink) = &file.parts.sink else {
        return Ok(Target { description: Description::open_ended(""), keys: None, takes_keys: true });
    };
    let profile = sink.profile();
    let takes_keys = profile.actions.contains(&Action::Upsert);
    let action = if takes_keys { Action::Upsert } else { Action::Replace };
    let mut open = sink.open(&WriteSpec::new(file.name(), action, file.pipeline().context())).await?;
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
