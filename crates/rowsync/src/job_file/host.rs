//! What a job file cannot say for itself.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rowsync_core::{Clock, Result, StateStore, SystemClock};
use rowsync_engine::{CancellationToken, Pipeline};
use rowsync_expr::Functions;
use rowsync_files::FileStore;
use rowsync_google::Google;
use rowsync_http::{Http, Limiters};
use rowsync_salesforce::Org;

type Environment = Arc<dyn Fn(&str) -> Option<String> + Send + Sync>;

/// What the program that loads job files gives them: the environment, a place for state, and shared connections.
///
/// Jobs that are loaded with one host, or with its clones, share their rate limiters. Making one does no I/O.
#[derive(Clone)]
#[must_use]
pub struct Host {
    pub(super) environment: Environment,
    pub(super) functions: Functions,
    pub(super) http: Http,
    pub(super) limiters: Limiters,
    pub(super) emulator: Option<(Google, Org)>,
    pub(super) clock: Arc<dyn Clock>,
    pub(super) cancel: CancellationToken,
    state: State,
}

#[derive(Clone)]
enum State {
    BesideEachFile,
    Folder(PathBuf),
    Store(Arc<dyn StateStore>),
}

impl Host {
    /// A host that looks each `{ env = "NAME" }` up with this function, which is usually
    /// `|name| std::env::var(name).ok()`. State is kept in `.rowsync`, beside each job file.
    pub fn new(environment: impl Fn(&str) -> Option<String> + Send + Sync + 'static) -> Self {
        Self {
            environment: Arc::new(environment),
            functions: Functions::default(),
            http: Http::new(),
            limiters: Limiters::new(),
            emulator: None,
            clock: Arc::new(SystemClock),
            cancel: CancellationToken::new(),
            state: State::BesideEachFile,
        }
    }

    /// Keeps every job's state in this folder. Jobs are told apart there by their names.
    pub fn state_folder(self, folder: impl Into<PathBuf>) -> Self {
        Self { state: State::Folder(folder.into()), ..self }
    }

    /// Keeps every job's state in this store. Jobs are told apart there by their names.
    ///
    /// With [`Self::emulator`], give a store that real runs do not use.
    pub fn state(self, store: impl StateStore + 'static) -> Self {
        Self { state: State::Store(Arc::new(store)), ..self }
    }

    /// Sends all Google and Salesforce traffic to the emulator at this loopback URL, with its credentials in place of
    /// the jobs'. State is kept in an `emulator` folder within the usual one. Any other URL is refused.
    pub fn emulator(self, url: &str) -> Result<Self> {
        Ok(Self { emulator: Some((Google::emulator(url)?, Org::emulator(url)?)), ..self })
    }

    /// Sets the functions that expressions may call.
    pub fn functions(self, functions: Functions) -> Self {
        Self { functions, ..self }
    }

    /// Sends through this client, with its timeout and retries.
    pub fn http(self, http: Http) -> Self {
        Self { http, ..self }
    }

    /// Shares Google's quotas with whatever else is given these limiters.
    pub fn limiters(self, limiters: Limiters) -> Self {
        Self { limiters, ..self }
    }

    /// Sets the clock that runs read and wait on.
    pub fn clock(self, clock: Arc<dyn Clock>) -> Self {
        Self { clock, ..self }
    }

    /// Ends every run at its next checkpoint once the token is cancelled.
    pub fn cancel_on(self, cancel: CancellationToken) -> Self {
        Self { cancel, ..self }
    }

    /// Gives the pipeline of the job `name`, whose file is in `folder`, its surroundings.
    pub(super) fn house(&self, pipeline: Pipeline, name: &str, folder: &Path) -> Pipeline {
        let in_folder = |folder: PathBuf| -> Arc<dyn StateStore> {
            Arc::new(FileStore::new(if self.emulator.is_some() { folder.join("emulator") } else { folder }))
        };
        let store = match &self.state {
            State::BesideEachFile => in_folder(folder.join(".rowsync")),
            State::Folder(folder) => in_folder(folder.clone()),
            State::Store(store) => Arc::clone(store),
        };
        let pipeline = pipeline.state(store, name).functions(self.functions.clone());
        pipeline.clock(Arc::clone(&self.clock)).cancel_on(self.cancel.clone())
    }

    /// Whether jobs of one name share their state, though their files are in different folders.
    pub(super) fn has_one_store(&self) -> bool {
        !matches!(self.state, State::BesideEachFile)
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Host").field("is_emulated", &self.emulator.is_some()).finish_non_exhaustive()
    }
}
