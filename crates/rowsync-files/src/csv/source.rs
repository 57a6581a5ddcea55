//! The CSV source.

use std::io::Read;
use std::ops::Range;
use std::path::PathBuf;

use async_trait::async_trait;
use bytes::Bytes;
use rowsync_core::source::{ReadRequest, Reading};
use rowsync_core::{Batch, Kind, Problem, Result, Source};

use super::dialect::{self, Form};
use super::formula;
use super::scan::{Record, Scan};
use super::text::{CHUNK_BYTES, Text};
use crate::FileOptions;
use crate::input::{Input, Opened};
use crate::table::{self, BATCH_CELLS, Table, is_empty};

/// A CSV file, as people and programs really save one. Every cell is text, as it was written.
///
/// It finds the delimiter and the header by itself, and leaves out titles and empty rows. A row that does not fit the
/// header is rejected with its line. See [`FileOptions`] for what can be set.
#[derive(Debug, Clone)]
pub struct CsvSource {
    input: Input,
    options: FileOptions,
}

impl CsvSource {
    /// The file at `path`, which each run opens anew.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self::of(Input::Path(path.into()))
    }

    /// A file's contents.
    pub fn from_bytes(bytes: impl Into<Bytes>) -> Self {
        Self::of(Input::Bytes(bytes.into()))
    }

    /// What a reader gives. It can be read only once, and may block.
    pub fn from_reader(reader: impl Read + Send + 'static) -> Self {
        Self::of(Input::reader(reader))
    }

    fn of(input: Input) -> Self {
        Self { input, options: FileOptions::default() }
    }

    /// Sets how the file is read.
    #[must_use]
    pub fn options(self, options: FileOptions) -> Self {
        Self { options, ..self }
    }
}

#[async_trait]
impl Source for CsvSource {
    async fn open(&self, request: &ReadRequest) -> Result<Reading> {
        let wanted = request.wanted.clone();
        table::open(&self.input, &self.options, move |input, options, table| read(input, &wanted, options, table)).await
    }
}

fn read(input: &mut Opened, wanted: &[String], options: &FileOptions, table: &mut Table) -> Result<()> {
    let mut text = Text::open(input, options.encoding.as_deref())?;
    let form = dialect::read_head(&mut text, wanted, options)?;
    let point_may_group = |column: usize| form.dialect.delimiter == b';' || form.decimal_commas[column];
    table.start(&form.names, Some(Kind::Text), &options.locale, point_may_group);

    let most = BATCH_CELLS.div_ceil(form.names.len());
    let mut scan = Scan::default();
    loop {
        scan.run(text.chunk(), form.dialect, most, &options.limits)?;
        let mut buffer = text.take(scan.used, scan.line);
        buffer.push_str(&scan.unescaped);
        table.push(batch(buffer, &scan, &form, options.ragged))?;
        let rest = text.chunk();
        if rest.last && rest.text.is_empty() {
            return Ok(());
        }
        if !rest.last && (scan.records.len() < most || rest.text.len() < CHUNK_BYTES / 2) {
            text.read_more()?;
        }
    }
}

fn batch(buffer: String, scan: &Scan, form: &Form, ragged: bool) -> Batch {
    let width = form.names.len();
    let mut batch = Batch::with_buffer(width, scan.records.len(), buffer);
    for record in &scan.records {
        let cells = &scan.cells[record.cells.clone()];
        let filled = |span: &Range<usize>| !is_empty(&batch.buffer()[span.clone()]);
        if !record.stray_quote && !cells.iter().any(filled) {
            continue;
        }
        let surplus = cells.get(width..).and_then(|beyond| beyond.iter().rposition(filled));
        match flaw(record, surplus, form, ragged) {
            Some(problem) => batch.end_rejected_row(record.line, problem),
            None if !form.defused => {
                batch.push_spans(cells);
                batch.end_row(record.line);
            }
            None => {
                for span in cells.iter().take(width) {
                    let mark = usize::from(formula::is_defused(&batch.buffer()[span.clone()]));
                    batch.push_span(span.start + mark..span.end);
                }
                batch.end_row(record.line);
            }
        }
    }
    batch
}

/// Why a record's cells cannot be matched with the columns. `surplus` is its last filled cell beyond them.
#[inline]
fn flaw(record: &Record, surplus: Option<usize>, form: &Form, ragged: bool) -> Option<Problem> {
    let (count, width) = (record.cells.len(), form.names.len());
    if record.stray_quote {
        let message = "text follows a cell's closing quote. Put the whole cell in quotes, and double those inside it";
        Some(Problem::new("STRAY_QUOTE", message))
    } else if let Some(beyond) = surplus {
        Some(table::too_wide(width + beyond + 1, width, "Put quotes around a value that holds the delimiter"))
    } else if !record.terminated && count < form.cells {
        let message = format!(
            "the file ends after {count} of this row's {} cells. Export it again, or set `skip_footer` if this is a \
             footer",
            form.cells
        );
        Some(Problem::new("ROW_CUT_SHORT", message))
    } else if count < width && !ragged {
        let message = format!(
            "the row has {count} of the header's {width} cells. Set `ragged = true` if this file leaves out blanks at \
             the end of a row, or `skip_footer` if this is a footer"
        );
        Some(Problem::new("TOO_FEW_CELLS", message))
    } else {
        None
    }
}
