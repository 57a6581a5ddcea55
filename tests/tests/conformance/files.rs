use std::fs;
use std::io::{Cursor, Write};
use std::path::PathBuf;

use rowsync::conformance::{SinkFixture, SourceFixture, StoreFixture, check_sink, check_source, check_store};
use rowsync::files::{ChangeFeed, CsvSink, CsvSource, FileStore, XlsxSource};
use rowsync::{Context, Result, Sink, Source, StateStore, Value, async_trait};
use tempfile::TempDir;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::{COLUMNS, Row, assert_conforms, cell, csv_of, with_header};

/// One file in a folder of its own.
struct File(TempDir);

impl File {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self) -> PathBuf {
        self.0.path().join("table")
    }

    fn text(&self) -> String {
        fs::read_to_string(self.path()).unwrap_or_default()
    }

    fn vacated(&self) -> PathBuf {
        let _ = fs::remove_file(self.path());
        self.path()
    }
}

/// A file that is rewritten in place, as an exporter does.
struct Export {
    file: File,
    bytes: fn(&[Row]) -> Vec<u8>,
    source: fn(PathBuf) -> Box<dyn Source>,
}

#[async_trait]
impl SourceFixture for Export {
    async fn fill(&self, rows: &[Row]) -> Result<()> {
        fs::write(self.file.path(), (self.bytes)(rows)).unwrap();
        Ok(())
    }

    async fn source(&self) -> Result<Box<dyn Source>> {
        Ok((self.source)(self.file.path()))
    }

    async fn cut_off(&self) -> Result<bool> {
        fs::write(self.file.path(), "").unwrap();
        Ok(true)
    }
}

#[tokio::test]
async fn csv_source() {
    // A wide column beside the suite's, so that its rows do not all fit in the first batch.
    let bytes = |rows: &[Row]| {
        let mut writer = csv::Writer::from_writer(Vec::new());
        let padding = "x".repeat(1000);
        with_header(rows).for_each(|row| writer.write_record(row.iter().chain([&padding])).unwrap());
        writer.into_inner().unwrap()
    };
    for bytes in [csv_of, bytes] {
        let export = Export { file: File::new(), bytes, source: |path| Box::new(CsvSource::new(path)) };
        assert_conforms(&check_source(&export, COLUMNS, &Context::default()).await, &["follows its cursor"]);
    }
}

#[tokio::test]
async fn xlsx_source() {
    let export = Export { file: File::new(), bytes: workbook_of, source: |path| Box::new(XlsxSource::new(path)) };
    assert_conforms(&check_source(&export, COLUMNS, &Context::default()).await, &["follows its cursor"]);
}

fn workbook_of(rows: &[Row]) -> Vec<u8> {
    const RELATIONS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let mut cells = String::new();
    for (line, row) in (1..).zip(with_header(rows)) {
        cells += &format!(r#"<row r="{line}">"#);
        for (column, text) in ('A'..).zip(row).filter(|(_, text)| !text.is_empty()) {
            let text = text.replace('&', "&amp;").replace('<', "&lt;");
            cells += &format!(r#"<c r="{column}{line}" t="inlineStr"><is><t>{text}</t></is></c>"#);
        }
        cells += "</row>";
    }
    let link = |kind, to| {
        format!(r#"<Relationships><Relationship Id="r1" Type="{RELATIONS}/{kind}" Target="{to}"/></Relationships>"#)
    };
    let tabs = r#"<sheets><sheet name="Tab" sheetId="1" r:id="r1"/></sheets>"#;
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, xml) in [
        ("_rels/.rels", link("officeDocument", "xl/workbook.xml")),
        ("xl/_rels/workbook.xml.rels", link("worksheet", "worksheets/sheet1.xml")),
        ("xl/workbook.xml", format!(r#"<workbook xmlns:r="{RELATIONS}">{tabs}</workbook>"#)),
        ("xl/worksheets/sheet1.xml", format!("<worksheet><sheetData>{cells}</sheetData></worksheet>")),
    ] {
        zip.start_file(name, SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored)).unwrap();
        zip.write_all(xml.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

struct CsvOutput(File);

#[async_trait]
impl SinkFixture for CsvOutput {
    async fn empty(&self) -> Result<Box<dyn Sink>> {
        Ok(Box::new(CsvSink::new(self.0.vacated())))
    }

    /// As a spreadsheet shows it: an apostrophe stops a formula, and one that is not stopped is no text.
    async fn rows(&self) -> Result<Vec<Vec<Value<'static>>>> {
        const FORMULA: [char; 3] = ['=', '+', '@'];
        let shown = |text: &str| match text.strip_prefix('\'') {
            Some(formula) if formula.starts_with(FORMULA) => formula.to_owned().into(),
            _ if text.starts_with(FORMULA) => Value::Bool(true),
            _ => text.to_owned().into(),
        };
        let records = csv::Reader::from_reader(Cursor::new(self.0.text())).into_records();
        Ok(records.map(|record| record.unwrap().iter().map(shown).collect()).collect())
    }
}

#[tokio::test]
async fn csv_sink() {
    let verdict = check_sink(&CsvOutput(File::new()), COLUMNS, &Context::default()).await;
    let skipped = [
        "names every missing column",
        "carries out upsert",
        "carries out update",
        "carries out append with a key",
        "carries out append without a key",
        "writes only the asked cells",
        "reads by key",
        "never revives a row by an update",
        "stops and recovers with a key",
        "adds keyless rows exactly once",
    ];
    assert_conforms(&verdict, &skipped);
}

struct Feed(File);

#[async_trait]
impl SinkFixture for Feed {
    async fn empty(&self) -> Result<Box<dyn Sink>> {
        Ok(Box::new(ChangeFeed::new(self.0.vacated())))
    }

    /// What a consumer has after it has applied every line.
    async fn rows(&self) -> Result<Vec<Vec<Value<'static>>>> {
        let mut rows: Vec<Vec<Value>> = Vec::new();
        for line in self.0.text().lines() {
            let change: serde_json::Value = serde_json::from_str(line).unwrap();
            let key = cell(&change["key"][COLUMNS[0]]);
            let at = match (change["op"].as_str().unwrap(), rows.iter().position(|row| row[0] == key)) {
                ("upsert" | "update", Some(at)) => at,
                ("delete", Some(at)) => {
                    rows.remove(at);
                    continue;
                }
                ("upsert" | "create", _) => {
                    rows.push(vec![Value::Blank; 3]);
                    rows.len() - 1
                }
                _ => panic!("{line} names no row"),
            };
            for (value, column) in rows[at].iter_mut().zip(COLUMNS) {
                if let Some(written) = change["cells"].get(column) {
                    *value = cell(written);
                }
            }
        }
        Ok(rows)
    }
}

#[tokio::test]
async fn change_feed() {
    let verdict = check_sink(&Feed(File::new()), COLUMNS, &Context::default()).await;
    let skipped = [
        "names every missing column",
        "carries out replace",
        "reads by key",
        "never revives a row by an update",
        "stops and recovers in a replace",
    ];
    assert_conforms(&verdict, &skipped);
}

#[async_trait]
impl StoreFixture for File {
    async fn open(&self) -> Result<Box<dyn StateStore>> {
        Ok(Box::new(FileStore::new(self.path())))
    }
}

#[tokio::test]
async fn file_store() {
    assert_conforms(&check_store(&File::new(), &Context::default()).await, &["fences a lost lease"]);
}
