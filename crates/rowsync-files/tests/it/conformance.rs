//! The suites that every source, sink and store must pass.

use std::fs;

use rowsync_core::conformance::{SinkFixture, SourceFixture, StoreFixture, check_sink, check_source, check_store};
use rowsync_core::{Batch, Context, Result, Sink, Source, StateStore, Value, async_trait};
use rowsync_files::{CsvSink, CsvSource, FileStore};
use tempfile::TempDir;

use crate::reading::{context, request};

const COLUMNS: [&str; 3] = ["id", "name", "note"];

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn file(&self) -> std::path::PathBuf {
        self.0.path().join("table.csv")
    }
}

#[async_trait]
impl SourceFixture for Folder {
    async fn fill(&self, rows: &[[Value<'static>; 3]]) -> Result<()> {
        let mut writer = csv::Writer::from_path(self.file()).unwrap();
        writer.write_record(COLUMNS).unwrap();
        rows.iter().for_each(|row| writer.write_record(row.iter().map(Value::to_string)).unwrap());
        writer.flush().unwrap();
        Ok(())
    }

    async fn source(&self) -> Result<Box<dyn Source>> {
        Ok(Box::new(CsvSource::new(self.file())))
    }
}

#[async_trait]
impl SinkFixture for Folder {
    async fn empty(&self) -> Result<Box<dyn Sink>> {
        fs::write(self.file(), COLUMNS.join(",")).unwrap();
        Ok(Box::new(CsvSink::new(self.file())))
    }

    async fn rows(&self) -> Result<Vec<Vec<Value<'static>>>> {
        let (schema, batches) = CsvSource::new(self.file()).open(&request(&[])).await?.collect().await?;
        let columns = COLUMNS.map(|wanted| schema.names().position(|name| name == wanted).unwrap_or(usize::MAX));
        Ok(batches.iter().flat_map(Batch::rows).map(|row| columns.map(|at| row.get(at).into_owned()).into()).collect())
    }
}

#[async_trait]
impl StoreFixture for Folder {
    async fn open(&self) -> Result<Box<dyn StateStore>> {
        Ok(Box::new(FileStore::new(self.0.path())))
    }
}

#[tokio::test]
async fn the_csv_source_conforms() {
    check_source(&Folder::new(), COLUMNS, &context()).await.assert_passed();
}

#[tokio::test]
async fn the_csv_sink_conforms() {
    check_sink(&Folder::new(), COLUMNS, &context()).await.assert_passed();
}

#[tokio::test]
async fn the_file_store_conforms() {
    check_store(&Folder::new(), &Context::default()).await.assert_passed();
}
