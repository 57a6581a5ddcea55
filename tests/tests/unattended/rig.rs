//! A job in memory whose source and notifier can be made to misbehave.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use rowsync::notify::{Notice, Notifier};
use rowsync::source::{ReadRequest, Reading};
use rowsync::{
    Context, Error, Instant, Job, Mapping, MemorySink, MemorySource, MemoryStore, Pipeline, Result, Source, async_trait,
};

pub fn at(time: &str) -> Instant {
    serde_json::from_value(time.into()).unwrap()
}

/// How the source behaves, and when it has been opened.
#[derive(Default)]
pub struct Script {
    pub error: Option<Error>,
    pub panics: bool,
    /// How long the next reads take.
    pub delays: Vec<Duration>,
    pub opened: Vec<Instant>,
}

#[derive(Clone)]
pub struct Export {
    rows: MemorySource,
    script: Arc<Mutex<Script>>,
}

#[async_trait]
impl Source for Export {
    async fn open(&self, request: &ReadRequest) -> Result<Reading> {
        let (delay, error, panics) = {
            let mut script = self.script.lock().unwrap();
            script.opened.push(request.context.now());
            (script.delays.pop(), script.error.clone(), script.panics)
        };
        assert!(!panics, "the source was told to panic");
        if let Some(delay) = delay {
            request.context.sleep(delay).await?;
        }
        error.map_or(Ok(()), Err)?;
        self.rows.open(request).await
    }
}

/// The columns are `Id` and `Amount`, which has to be a number.
pub struct Rig {
    pub table: MemorySink,
    pub pipeline: Pipeline,
    job: Job,
    export: Export,
}

impl Rig {
    pub fn new(name: &str) -> Self {
        let export = Export { rows: MemorySource::new(["Id", "Amount"], [["a", "1"]]), script: Arc::default() };
        let table = MemorySink::new(["Id", "Amount"]);
        let pipeline = Pipeline::new(export.clone(), table.clone())
            .mapping(mapping())
            .upsert_by("Id")
            .state(MemoryStore::new(), name);
        Self { table, job: Job::new(pipeline.clone()), pipeline, export }
    }

    pub fn job(&self) -> Job {
        self.job.clone()
    }

    pub fn export(&self, rows: &[[&str; 2]]) {
        self.export.rows.set_rows(rows.iter().copied());
    }

    pub fn script(&self) -> std::sync::MutexGuard<'_, Script> {
        self.export.script.lock().unwrap()
    }

    pub fn fail_with(&self, code: &'static str) {
        self.script().error = Some(Error::reconnect(code, "the export cannot be fetched. Log in again"));
    }

    pub fn mend(&self) {
        self.script().error = None;
    }
}

pub fn mapping() -> Mapping {
    Mapping::new().field("Id", "[Id]").field("Amount", "number([Amount])")
}

/// Keeps the notices that it is sent, unless it is down.
#[derive(Clone, Default)]
pub struct Inbox {
    notices: Arc<Mutex<Vec<Notice>>>,
    is_down: Arc<Mutex<bool>>,
}

impl Inbox {
    pub fn set_down(&self, is_down: bool) {
        *self.is_down.lock().unwrap() = is_down;
    }

    pub fn take(&self) -> Vec<Notice> {
        std::mem::take(&mut self.notices.lock().unwrap())
    }

    pub fn subjects(&self) -> Vec<String> {
        self.take().iter().map(Notice::subject).collect()
    }
}

#[async_trait]
impl Notifier for Inbox {
    async fn notify(&self, notice: &Notice, _: &Context) -> Result<()> {
        if *self.is_down.lock().unwrap() {
            return Err(Error::retry("DOWN", "the inbox is down"));
        }
        self.notices.lock().unwrap().push(notice.clone());
        Ok(())
    }
}
