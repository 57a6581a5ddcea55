//! An export, a table, a store and a clock that a test can reach into.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use rowsync_core::sink::{
    Changes, Description, Field, Journal, Layout, LiveRows, Outcome, Profile, Select, Target, WriteSpec,
};
use rowsync_core::source::{ReadRequest, Reading};
use rowsync_core::store::{Blob, Bytes, Lease};
use rowsync_core::{
    Error, Instant, JobId, ManualClock, MemorySink, MemorySource, MemoryStore, Problem, Result, Sink, Source,
    StateStore, async_trait,
};
use rowsync_engine::{Counts, Pipeline, Report, Status};

/// Reads `a,b / 1,_` as rows of cells, with `_` for a blank.
pub fn table(text: &str) -> Vec<Vec<String>> {
    let cells = |row: &str| row.split(',').map(|cell| if cell == "_" { "" } else { cell }.to_owned()).collect();
    text.split(" / ").filter(|row| !row.is_empty()).map(cells).collect()
}

pub fn source(text: &str) -> MemorySource {
    let mut rows = table(text);
    MemorySource::new(rows.remove(0), rows)
}

/// The rows `1,v1` to `count,vcount`, or whatever `row` makes of each number, below the header `Id,Name`.
pub fn many(count: usize, row: impl Fn(usize) -> String) -> String {
    (1..=count).map(row).fold("Id,Name".to_owned(), |text, row| text + " / " + &row)
}

pub fn plain(id: usize) -> String {
    format!("{id},v{id}")
}

/// Created, updated, unchanged, skipped, rejected and removed, once they are seen to add up.
pub fn counts(report: &Report) -> [u64; 6] {
    let Counts { read, created, updated, unchanged, skipped, rejected, removed, .. } = report.rows;
    assert_eq!(read, created + updated + unchanged + skipped + rejected);
    [created, updated, unchanged, skipped, rejected, removed]
}

pub async fn run(pipeline: &Pipeline, status: Status) -> Report {
    let report = pipeline.run().await.unwrap_or_else(|failure| failure.into_report());
    assert_eq!(report.status, status, "{report}");
    report
}

#[derive(Clone)]
pub struct World {
    export: Arc<Mutex<MemorySource>>,
    pub sink: MemorySink,
    pub store: MemoryStore,
    pub clock: ManualClock,
    pub opens: Arc<AtomicU64>,
    /// What the target does in place of writing.
    pub refusal: Arc<Mutex<Option<Refusal>>>,
    /// Commits fail while the sink has taken more changes than this.
    dies_after: Arc<AtomicU64>,
}

impl World {
    /// A table with these columns and rows.
    pub fn new(target: &str) -> Self {
        let mut rows = table(target);
        let sink = MemorySink::new(rows.remove(0));
        sink.edit(|all| all.extend(rows.into_iter().map(|row| row.into_iter().map(Into::into).collect())));
        Self::with_sink(sink)
    }

    pub fn with_sink(sink: MemorySink) -> Self {
        Self {
            export: Arc::new(Mutex::new(source("Id"))),
            sink,
            store: MemoryStore::new(),
            clock: ManualClock::new(Instant::from_unix(1_772_000_000, 0).unwrap()),
            opens: Arc::default(),
            refusal: Arc::default(),
            dies_after: Arc::new(u64::MAX.into()),
        }
    }

    pub fn export(&self, text: &str) -> &Self {
        *self.export.lock().unwrap() = source(text);
        self
    }

    /// Sets the export and runs.
    pub async fn sync(&self, pipeline: &Pipeline, export: &str, status: Status) -> Report {
        self.export(export);
        run(pipeline, status).await
    }

    /// Runs, and dies once the write has landed, before its checkpoint.
    pub async fn sync_and_die(&self, pipeline: &Pipeline, export: &str) {
        self.dies_after.store(self.sink.changes(), Ordering::SeqCst);
        assert_eq!(self.sync(pipeline, export, Status::Failed).await.error.unwrap().code(), "DIED");
        self.dies_after.store(u64::MAX, Ordering::SeqCst);
    }

    pub fn pipeline(&self) -> Pipeline {
        self.pipeline_from(self.clone())
    }

    pub fn pipeline_from(&self, source: impl Into<rowsync_engine::Input>) -> Pipeline {
        Pipeline::new(source, self.clone()).state(self.clone(), "test").clock(Arc::new(self.clock.clone()))
    }

    pub fn set(&self, row: usize, column: usize, text: &str) {
        self.sink.edit(|rows| rows[row][column] = text.to_owned().into());
    }

    #[track_caller]
    pub fn holds(&self, rows: &str) {
        assert_eq!(self.sink.text(), table(rows));
    }
}

#[async_trait]
impl Source for World {
    async fn open(&self, request: &ReadRequest) -> Result<Reading> {
        let export = self.export.lock().unwrap().clone();
        export.open(request).await
    }
}

#[async_trait]
impl Sink for World {
    fn profile(&self) -> Profile {
        self.sink.profile()
    }

    async fn open(&self, spec: &WriteSpec) -> Result<Box<dyn Target>> {
        self.opens.fetch_add(1, Ordering::SeqCst);
        Ok(Box::new(Strict(self.sink.open(spec).await?, *self.refusal.lock().unwrap())))
    }
}

#[derive(Clone, Copy)]
pub enum Refusal {
    Request,
    EveryRow,
}

/// A target that may refuse.
struct Strict(Box<dyn Target>, Option<Refusal>);

#[async_trait]
impl Target for Strict {
    fn describe(&self) -> &Description {
        self.0.describe()
    }

    async fn bind(&mut self, layout: &Layout) -> Result<Vec<Field>> {
        self.0.bind(layout).await
    }

    async fn read(&mut self, select: Select<'_>) -> Result<LiveRows> {
        self.0.read(select).await
    }

    async fn recover(&mut self, note: &[u8], journal: &mut dyn Journal) -> Result<()> {
        self.0.recover(note, journal).await
    }

    async fn write(&mut self, plan: &mut dyn Changes, journal: &mut dyn Journal) -> Result<()> {
        match self.1 {
            None => return self.0.write(plan, journal).await,
            Some(Refusal::Request) => {
                journal.intend(b"0").await?;
                return Err(Error::fix_job("REFUSED", "the table is protected"));
            }
            Some(Refusal::EveryRow) => {}
        }
        let refused = || Outcome::Rejected(Problem::new("LOCKED", "the row is locked"));
        while let Some(changes) = plan.next().await? {
            journal.settle(changes.iter().map(|change| (change.id().into(), refused())).collect()).await?;
        }
        Ok(())
    }
}

#[async_trait]
impl StateStore for World {
    async fn get(&self, job: &JobId, name: &str) -> Result<Option<Bytes>> {
        self.store.get(job, name).await
    }

    async fn list(&self, job: &JobId) -> Result<Vec<String>> {
        self.store.list(job).await
    }

    async fn lease(&self, job: &JobId) -> Result<Box<dyn Lease>> {
        Ok(Box::new(Mortal(self.store.lease(job).await?, self.clone())))
    }
}

struct Mortal(Box<dyn Lease>, World);

#[async_trait]
impl Lease for Mortal {
    async fn check(&self) -> Result<()> {
        self.0.check().await
    }

    async fn commit(&self, put: Vec<Blob>, delete: &[String]) -> Result<()> {
        if self.1.sink.changes() > self.1.dies_after.load(Ordering::SeqCst) {
            return Err(Error::retry("DIED", "the run died"));
        }
        self.0.commit(put, delete).await
    }
}
