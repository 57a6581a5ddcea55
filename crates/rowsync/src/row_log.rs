//! The table that says what became of each row.

use std::fmt;
use std::sync::Arc;

use rowsync_core::sink::{Action, Profile, Target, WriteSpec};
use rowsync_core::source::ReadRequest;
use rowsync_core::{Context, Error, MemorySource, MemoryStore, Result, Sink, Source, Value, async_trait};
use rowsync_engine::{Guards, Limit, Pipeline, Report, RowResult, RowStatus, Status};

const COLUMNS: [&str; 4] = ["Source row", "Key", "Status", "Result"];

/// A table with the source row, key, status and result of each row that was not unchanged.
///
/// Each run that processes rows replaces it. It replaces only a table that is missing, empty or a row log already, so a
/// slip cannot cost a source, a target or anyone's own table.
#[derive(Clone)]
pub struct RowLog {
    place: Place,
}

/// A sink that opens only on a table which a log may replace.
#[derive(Clone)]
struct Place {
    sink: Arc<dyn Sink>,
    /// Reads the table, if its sink cannot describe it.
    reader: Option<Arc<dyn Source>>,
}

impl RowLog {
    /// A log in a sink that takes `replace` and describes the columns that it finds, such as a tab of a spreadsheet.
    pub fn new(sink: impl Sink + 'static) -> Self {
        Self { place: Place { sink: Arc::new(sink), reader: None } }
    }

    /// A log in a CSV file.
    #[cfg(feature = "files")]
    pub fn csv(path: impl Into<std::path::PathBuf>) -> Self {
        let path = path.into();
        let reader = Arc::new(rowsync_files::CsvSource::new(&path));
        Self { place: Place { sink: Arc::new(rowsync_files::CsvSink::new(path)), reader: Some(reader) } }
    }

    /// Refuses a place that is known to be taken without asking a service.
    pub(crate) async fn check_here(&self, pipeline: &Pipeline) -> Result<()> {
        if self.place.profile().identity == pipeline.target() {
            return Err(self.place.taken("is the job's target"));
        }
        match self.place.check_file(pipeline.context()).await {
            Err(error) if error.code() == "BAD_LOG" => Err(error),
            // A log that cannot be reached just now is no reason not to sync.
            _ => Ok(()),
        }
    }

    /// Refuses a place that is taken or cannot be reached.
    pub(crate) async fn check(&self, pipeline: &Pipeline) -> Result<()> {
        self.check_here(pipeline).await?;
        let opened =
            self.place.open(&WriteSpec::new(pipeline.job().clone(), Action::Replace, pipeline.context())).await;
        opened.map(drop)
    }

    /// Replaces the log, if the run processed rows.
    pub(crate) async fn write(&self, pipeline: &Pipeline, report: &Report) -> Result<()> {
        let context = pipeline.context();
        let Some(rows) = entries(report).filter(|_| context.check().is_ok()) else { return Ok(()) };
        let cells = rows.into_iter().map(|row| -> [Value<'_>; 4] {
            [row.line.into(), row.key.as_deref().into(), row.status.to_string().into(), row.result.as_str().into()]
        });
        let mut guards = Guards::default();
        (guards.max_removed, guards.max_blanked, guards.allow_empty) =
            (Limit::Rows(u64::MAX), Limit::Rows(u64::MAX), true);
        let log = Pipeline::new(MemorySource::new(COLUMNS, cells), self.place.clone())
            .replace()
            .guards(guards)
            .undo(false)
            .state(MemoryStore::new(), format!("{} (row log)", pipeline.job()))
            .clock(context.clock());
        match log.run().await? {
            written if written.status.is_success() => Ok(()),
            written => Err(Error::fix_job("BAD_LOG", written.message)),
        }
    }
}

impl Place {
    async fn check_file(&self, context: Context) -> Result<()> {
        let Some(reader) = &self.reader else { return Ok(()) };
        match reader.open(&ReadRequest::new(context)).await {
            Ok(reading) => self.check_columns(reading.schema.names()),
            Err(error) if matches!(error.code(), "FILE_NOT_FOUND" | "EMPTY_FILE") => Ok(()),
            Err(error) => Err(error),
        }
    }

    fn check_columns<'a>(&self, found: impl ExactSizeIterator<Item = &'a str>) -> Result<()> {
        if found.len() == 0 || found.eq(COLUMNS) { Ok(()) } else { Err(self.taken("holds another table")) }
    }

    fn taken(&self, why: &str) -> Error {
        let log = self.profile().identity;
        Error::fix_job("BAD_LOG", format!("{log} {why}, so it cannot be the row log. Give the log a place of its own"))
    }
}

#[async_trait]
impl Sink for Place {
    fn profile(&self) -> Profile {
        self.sink.profile()
    }

    async fn open(&self, spec: &WriteSpec) -> Result<Box<dyn Target>> {
        self.check_file(spec.context.clone()).await?;
        let target = self.sink.open(spec).await?;
        self.check_columns(target.describe().fields.iter().map(|field| field.name.as_str()))?;
        Ok(target)
    }
}

/// The rows that the log is to hold, or `None` if it is to stay as it is.
fn entries(report: &Report) -> Option<Vec<&RowResult>> {
    let rows = report.log.as_ref().filter(|_| report.status != Status::Blocked)?;
    // Where bad rows stopped the run, the rest were planned and never sent.
    let was_stopped = report.error.as_ref().is_some_and(|error| error.code() == "BAD_ROWS");
    let rows: Vec<_> = rows.iter().filter(|row| !was_stopped || row.status == RowStatus::Rejected).collect();
    let has_recovered = report.status.is_success() && report.previous.as_ref().is_some_and(|run| run.rows.rejected > 0);
    (!rows.is_empty() || has_recovered).then_some(rows)
}

impl fmt::Debug for RowLog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("RowLog").field(&self.place.profile().identity).finish()
    }
}
