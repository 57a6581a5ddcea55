//! An emulated spreadsheet, and an export to sync into it.
//!
//! Tables are spelled as `id,name / 1,Ann / 2,_`: a slash between rows, and `_` for a blank.

use std::sync::Arc;

use rowsync_core::{Clock, Context, Error, Instant, ManualClock, MemorySource, MemoryStore};
use rowsync_emulator::google::{Spreadsheet, Tab};
use rowsync_emulator::{Emulator, Fault, When};
use rowsync_engine::{OnRemoved, Pipeline, Report, Status};
use rowsync_google::{Google, SheetSink, SheetSource};

pub struct Rig {
    pub emulator: Emulator,
    pub google: Google,
    pub clock: ManualClock,
    pub store: MemoryStore,
    pub source: MemorySource,
    pub book: Spreadsheet,
    pub tab: Tab,
}

pub fn cells(table: &str) -> Vec<Vec<&str>> {
    let rows = table.split(" / ").filter(|row| !row.is_empty());
    rows.map(|row| row.split(',').map(|cell| if cell == "_" { "" } else { cell }).collect()).collect()
}

/// `count` rows, each spelled by `row` from its number.
pub fn numbered(count: usize, row: impl Fn(usize) -> String) -> String {
    (0..count).map(row).collect::<Vec<_>>().join(" / ")
}

impl Rig {
    /// An export with this header, and a tab that holds this table as text.
    pub async fn new(header: &str, table: &str) -> Self {
        Self::with_quota(header, table, false).await
    }

    pub async fn with_quota(header: &str, table: &str, quota: bool) -> Self {
        let clock = ManualClock::new(Instant::from_unix(1_800_000_000, 0).unwrap());
        let time = clock.clone();
        let emulator = Emulator::builder().quota(quota).now(move || time.now().into()).start().await.unwrap();
        let book = emulator.google().create_spreadsheet("Roster");
        let tab = book.tab("Sheet1");
        let rows = cells(table).into_iter();
        tab.set_rows("A1", rows.map(|row| row.into_iter().map(|cell| Some(cell).filter(|cell| !cell.is_empty()))));
        let (google, source) =
            (Google::emulator(emulator.url()).unwrap(), MemorySource::new(header.split(','), [[""; 0]; 0]));
        Self { emulator, google, clock, store: MemoryStore::new(), source, book, tab }
    }

    pub fn context(&self) -> Context {
        Context::new(Arc::new(self.clock.clone()))
    }

    pub fn export(&self, table: &str) {
        self.source.set_rows(cells(table));
    }

    pub fn sink(&self) -> SheetSink {
        SheetSink::new(self.google.clone(), self.book.id()).tab("Sheet1")
    }

    pub fn reader(&self) -> SheetSource {
        SheetSource::new(self.google.clone(), self.book.id())
    }

    pub fn job_to(&self, sink: SheetSink) -> Pipeline {
        Pipeline::new(self.source.clone(), sink).state(self.store.clone(), "job").clock(Arc::new(self.clock.clone()))
    }

    pub fn job(&self) -> Pipeline {
        self.job_to(self.sink())
    }

    /// Upserts by `id`, and deletes the rows that have left.
    pub fn mirror(&self) -> Pipeline {
        self.job().upsert_by("id").on_removed(OnRemoved::Delete)
    }

    /// Exports the table and runs the job. Counts start from this run.
    pub async fn sync(&self, job: &Pipeline, table: &str) -> Report {
        self.export(table);
        self.emulator.reset_requests();
        self.book.reset_written();
        job.run().await.unwrap()
    }

    pub async fn fail(&self, job: &Pipeline, table: &str) -> Error {
        self.export(table);
        job.run().await.unwrap_err().error().clone()
    }

    /// Runs the job, and cuts it off from the service once that many more writes have landed.
    pub async fn die_after_write(&self, job: &Pipeline, table: &str, writes: usize) {
        let seen = std::sync::atomic::AtomicUsize::new(0);
        let is_later = move |request: &rowsync_emulator::Request| {
            seen.fetch_add(request.writes.into(), std::sync::atomic::Ordering::Relaxed) >= writes
        };
        self.emulator.inject(When::matching(is_later).always(), Fault::Disconnect);
        self.fail(job, table).await;
        self.emulator.clear_script();
    }

    /// Has someone edit the tab just before the next write is applied.
    pub fn before_write(&self, edit: impl Fn(&Tab) -> &Tab + Send + 'static) {
        let tab = self.tab.clone();
        self.emulator.before(When::write(), move |_| _ = edit(&tab));
    }

    /// Checks that another run of the job writes nothing.
    pub async fn assert_settled(&self, job: &Pipeline) {
        self.emulator.reset_requests();
        assert_eq!(job.run().await.unwrap().status, Status::Unchanged);
        assert_eq!(self.emulator.write_count(), 0);
    }

    /// What the tab shows.
    pub fn shown(&self) -> String {
        spelled(self.tab.text())
    }

    /// The same, with the rows below the header in order.
    pub fn sorted(&self) -> String {
        let mut rows = self.tab.text();
        rows[1..].sort();
        spelled(rows)
    }
}

pub fn spelled(rows: Vec<Vec<String>>) -> String {
    let row = |mut cells: Vec<String>| {
        cells.resize(cells.iter().rposition(|cell| !cell.is_empty()).unwrap_or(0) + 1, String::new());
        cells.iter().map(|cell| if cell.is_empty() { "_" } else { cell }).collect::<Vec<_>>().join(",")
    };
    rows.into_iter().map(row).collect::<Vec<_>>().join(" / ")
}
