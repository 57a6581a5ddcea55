//! The xlsx source.

mod archive;
mod cell;
mod rows;
mod tab;

use std::path::PathBuf;

use async_trait::async_trait;
use bytes::Bytes;
use rowsync_core::source::{ReadRequest, Reading};
use rowsync_core::{Batch, Result, Source};

use self::archive::Workbook;
use self::cell::Formats;
use self::rows::{Row, Rows};
use crate::input::{Input, Opened};
use crate::table::{self, BATCH_CELLS, Table, header, is_empty};
use crate::{FileOptions, Header};

/// A batch ends at about this much text. A workbook stores a repeated text once, and a batch each time.
const BATCH_BYTES: usize = 1 << 20;

/// One tab of an Excel workbook. Numbers, booleans, dates and times keep their types.
///
/// It finds the header by itself, and leaves out titles and empty rows. A formula gives the result that was saved with
/// it. A cell that shows an error rejects its row if it is used. See [`FileOptions`] for what can be set.
#[derive(Debug, Clone)]
pub struct XlsxSource {
    input: Input,
    options: FileOptions,
}

impl XlsxSource {
    /// The workbook at `path`, which each run opens anew.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { input: Input::Path(path.into()), options: FileOptions::default() }
    }

    /// A workbook's contents.
    pub fn from_bytes(bytes: impl Into<Bytes>) -> Self {
        Self { input: Input::Bytes(bytes.into()), options: FileOptions::default() }
    }

    /// Sets which tab is read, and how.
    #[must_use]
    pub fn options(self, options: FileOptions) -> Self {
        Self { options, ..self }
    }
}

#[async_trait]
impl Source for XlsxSource {
    async fn open(&self, request: &ReadRequest) -> Result<Reading> {
        let wanted = request.wanted.clone();
        table::open(&self.input, &self.options, move |input, options, table| read(input, &wanted, options, table)).await
    }
}

fn read(input: &mut Opened, wanted: &[String], options: &FileOptions, table: &mut Table) -> Result<()> {
    let mut book = Workbook::open(input, &options.limits)?;
    let name = tab::choose(&mut book, wanted, options)?;
    let uncomputed = book.uncomputed_formulas(&name)?;
    let mut rows = Rows::open(&mut book, &name, uncomputed, options)?;
    let (first, samples) = rows.sample()?;
    let head = header::find(&samples, wanted, options)?;

    // A table need not start in column A.
    let indents = samples[head.index..].iter().filter_map(|row| row.cells.iter().position(|cell| !is_empty(cell)));
    let headless = options.header == Header::None;
    let margin = if headless { 0 } else { indents.min().unwrap_or(0) };
    let width = head.names.len() - margin;
    // Nothing in a workbook tells which marks its text cells use.
    table.start(&head.names[margin..], None, &options.locale, |_| true);

    let (mut batch, mut row) = (Batch::new(width), Row::default());
    for row in &first[head.index + usize::from(!headless)..] {
        push(&mut batch, row, margin, &mut rows.formats);
    }
    while rows.next(&mut row)? {
        push(&mut batch, &row, margin, &mut rows.formats);
        if batch.len() * width >= BATCH_CELLS || batch.buffer().len() >= BATCH_BYTES {
            table.push(std::mem::replace(&mut batch, Batch::new(width)))?;
        }
    }
    table.push(batch)
}

fn push(batch: &mut Batch, row: &Row<'_>, margin: usize, formats: &mut Formats) {
    let end = margin + batch.width();
    if row.extent > end {
        let problem = table::too_wide(row.extent, end, "Give that column a name, or clear the cell");
        return batch.end_rejected_row(row.line, problem);
    }
    let mut next = margin;
    for cell in row.cells.iter().filter(|cell| (margin..end).contains(&cell.column)) {
        (next..cell.column).for_each(|_| batch.push_span(0..0));
        match formats.value(cell) {
            Ok(value) => batch.push(&value),
            Err(problem) => batch.push_failed(problem),
        }
        next = cell.column + 1;
    }
    batch.end_row(row.line);
}
