//! Reading a source whole, in forms that are easy to compare.

use std::sync::Arc;

use rowsync_core::source::ReadRequest;
use rowsync_core::{Batch, Context, Instant, ManualClock, Result, Row, Schema, Source};
use rowsync_files::{CsvSource, FileOptions};

pub fn context() -> Context {
    Context::new(Arc::new(ManualClock::new(Instant::UNIX_EPOCH)))
}

pub fn request(wanted: &[&str]) -> ReadRequest {
    let mut request = ReadRequest::new(context());
    request.wanted = wanted.iter().map(|&name| name.to_owned()).collect();
    request
}

#[derive(Debug)]
pub struct Table {
    pub schema: Schema,
    batches: Vec<Batch>,
}

impl Table {
    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.batches.iter().flat_map(Batch::rows)
    }

    pub fn lines(&self) -> Vec<u64> {
        self.rows().map(Row::line).collect()
    }

    /// The header and the rows. A rejected row is `!CODE`, and so is a failed cell.
    pub fn cells(&self) -> Vec<Vec<String>> {
        let cell = |row: Row<'_>, at| row.try_get(at).map_or_else(|why| format!("!{}", why.code()), |v| v.to_string());
        let rows = self.rows().map(|row| match row.rejection() {
            Some(problem) => vec![format!("!{}", problem.code())],
            None => (0..row.values().len()).map(|at| cell(row, at)).collect(),
        });
        [self.schema.names().map(str::to_owned).collect()].into_iter().chain(rows).collect()
    }

    /// The same on one line, as `a|b / 1|2`.
    pub fn text(&self) -> String {
        self.cells().iter().map(|row| row.join("|")).collect::<Vec<_>>().join(" / ")
    }
}

pub fn read(source: &dyn Source, wanted: &[&str]) -> Result<Table> {
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let (schema, batches) = runtime.block_on(async { source.open(&request(wanted)).await?.collect().await })?;
    Ok(Table { schema, batches })
}

pub fn csv_with(bytes: impl AsRef<[u8]>, options: FileOptions) -> Result<Table> {
    read(&CsvSource::from_bytes(bytes.as_ref().to_vec()).options(options), &[])
}

pub fn csv(bytes: impl AsRef<[u8]>) -> Result<Table> {
    csv_with(bytes, FileOptions::default())
}

/// Asserts that it failed with this code, and that the message has each of these parts.
#[track_caller]
pub fn refused<T: std::fmt::Debug>(outcome: Result<T>, code: &str, parts: &[&str]) {
    let error = outcome.unwrap_err();
    assert_eq!(error.code(), code, "{error}");
    parts.iter().for_each(|part| assert!(error.to_string().contains(part), "{part:?} is not in: {error}"));
}
