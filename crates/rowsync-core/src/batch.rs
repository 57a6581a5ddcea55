//! Rows in bulk, stored without an allocation per cell.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use rust_decimal::Decimal;

use crate::{Date, DateTime, Instant, Problem, Time, Value};

/// Where a cell's text is in the buffer, which is nowhere for a blank. Most cells are text, and every stage of a run
/// moves them through the cache, so anything larger is kept [`Apart`].
#[derive(Clone, Copy)]
struct Cell {
    start: u32,
    /// The length of the text, or else [`Self::APART`], and `start` is then a position among the cells kept apart.
    length: u32,
}

impl Cell {
    const APART: u32 = u32::MAX;
    const BLANK: Self = Self { start: 0, length: 0 };

    #[inline(always)]
    fn span(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.length as usize
    }
}

#[derive(Clone)]
enum Apart {
    /// Text beyond the first 4 GiB.
    Text(Range<usize>),
    Bool(bool),
    Number(Decimal),
    Date(Date),
    Time(Time),
    DateTime(DateTime),
    Instant(Instant),
    Failed(Problem),
}

/// Rows of equal width. All their text shares one buffer.
///
/// Build one by pushing a row's cells and then ending the row. A cell can hold a [`Problem`] in place of a value (a
/// spreadsheet's `#N/A`, a failed conversion), which rejects the row only if that cell is used. A whole row can be
/// rejected too.
#[derive(Clone, Default)]
pub struct Batch {
    width: usize,
    text: String,
    cells: Vec<Cell>,
    lines: Vec<u64>,
    apart: Vec<Apart>,
    has_failures: bool,
    /// By row, ascending.
    rejections: Vec<(usize, Problem)>,
}

impl Batch {
    /// An empty batch of rows with `width` cells.
    pub fn new(width: usize) -> Self {
        Self { width, ..Self::default() }
    }

    /// An empty batch with room for `rows` rows. It starts with `text` as its buffer, for [`Self::push_span`] to point
    /// into, or only for its capacity.
    pub fn with_buffer(width: usize, rows: usize, text: String) -> Self {
        Self {
            width,
            text,
            cells: Vec::with_capacity(rows * width),
            lines: Vec::with_capacity(rows),
            ..Self::default()
        }
    }

    /// Cells in each row.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.lines.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// The text buffer.
    #[inline]
    pub fn buffer(&self) -> &str {
        &self.text
    }

    /// Adds a cell to the row being built.
    #[inline]
    pub fn push(&mut self, value: &Value<'_>) {
        self.push_apart(match value {
            Value::Blank => return self.cells.push(Cell::BLANK),
            Value::Text(text) => return self.push_with(|buffer| buffer.push_str(text)),
            Value::Bool(value) => Apart::Bool(*value),
            Value::Number(value) => Apart::Number(*value),
            Value::Date(value) => Apart::Date(*value),
            Value::Time(value) => Apart::Time(*value),
            Value::DateTime(value) => Apart::DateTime(*value),
            Value::Instant(value) => Apart::Instant(*value),
        });
    }

    #[inline]
    fn push_apart(&mut self, cell: Apart) {
        // More cells than this can count would take a hundred gigabytes in one batch.
        self.cells.push(Cell { start: self.apart.len() as u32, length: Cell::APART });
        self.apart.push(cell);
    }

    /// Adds a text cell made of what `write` appends to the buffer.
    #[inline]
    pub fn push_with(&mut self, write: impl FnOnce(&mut String)) {
        let start = self.text.len();
        write(&mut self.text);
        self.push_span(start..self.text.len());
    }

    /// Adds a text cell that is already in the buffer.
    #[inline]
    pub fn push_span(&mut self, span: Range<usize>) {
        if span.end < Cell::APART as usize || span.is_empty() {
            self.cells.push(Cell { start: span.start as u32, length: span.len() as u32 });
        } else {
            self.push_apart(Apart::Text(span));
        }
    }

    /// Adds several text cells that are already in the buffer.
    #[inline]
    pub fn push_spans(&mut self, spans: &[Range<usize>]) {
        if self.text.len() > (Cell::APART >> 1) as usize {
            return spans.iter().for_each(|span| self.push_span(span.clone()));
        }
        let cell =
            |span: &Range<usize>| Cell { start: span.start as u32, length: span.len() as u32 & (Cell::APART >> 1) };
        self.cells.extend(spans.iter().map(cell));
    }

    /// Adds a cell that has no usable value.
    pub fn push_failed(&mut self, problem: Problem) {
        self.has_failures = true;
        self.push_apart(Apart::Failed(problem));
    }

    /// Ends the row being built, filling it with blanks or cutting it to the batch's width. `line` is where the record
    /// starts in its file, or its row in its sheet.
    #[inline]
    pub fn end_row(&mut self, line: u64) {
        self.lines.push(line);
        self.cells.resize(self.lines.len() * self.width, Cell::BLANK);
    }

    /// Ends the row being built as a rejected one. Cells that were not pushed are blank, so a source that cannot tell
    /// which cell is which pushes none.
    pub fn end_rejected_row(&mut self, line: u64, problem: Problem) {
        self.rejections.push((self.len(), problem));
        self.end_row(line);
    }

    /// Forgets the cells of the row being built.
    #[inline]
    pub fn discard_row(&mut self) {
        self.cells.truncate(self.lines.len() * self.width);
    }

    /// Adds a whole row.
    pub fn push_row<'v>(&mut self, line: u64, values: impl IntoIterator<Item = impl Into<Value<'v>>>) {
        values.into_iter().for_each(|value| self.push(&value.into()));
        self.end_row(line);
    }

    /// One row, if there is one at `index`.
    #[inline]
    pub fn row(&self, index: usize) -> Option<Row<'_>> {
        (index < self.len()).then(|| self.row_at(index))
    }

    /// The rows, in order.
    #[inline]
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> + DoubleEndedIterator {
        (0..self.len()).map(|index| self.row_at(index))
    }

    #[inline]
    fn row_at(&self, index: usize) -> Row<'_> {
        Row { batch: self, cells: &self.cells[index * self.width..][..self.width], index }
    }
}

impl fmt::Debug for Batch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.rows()).finish()
    }
}

/// One row of a [`Batch`].
#[derive(Clone, Copy)]
pub struct Row<'a> {
    batch: &'a Batch,
    cells: &'a [Cell],
    index: usize,
}

impl<'a> Row<'a> {
    /// Where the record starts in its file, or its row in its sheet.
    #[inline]
    pub fn line(self) -> u64 {
        self.batch.lines[self.index]
    }

    /// A cell's value, or why it has none. A column past the last is blank.
    #[inline(always)]
    pub fn try_get(self, column: usize) -> Result<Value<'a>, &'a Problem> {
        let text = |span| Value::Text(Cow::Borrowed(self.batch.text.get(span).unwrap_or_default()));
        let cell = self.cells.get(column).unwrap_or(&Cell::BLANK);
        Ok(match cell.length {
            0 => Value::Blank,
            Cell::APART => match &self.batch.apart[cell.start as usize] {
                Apart::Text(span) => text(span.clone()),
                Apart::Bool(value) => Value::Bool(*value),
                Apart::Number(value) => Value::Number(*value),
                Apart::Date(value) => Value::Date(*value),
                Apart::Time(value) => Value::Time(*value),
                Apart::DateTime(value) => Value::DateTime(*value),
                Apart::Instant(value) => Value::Instant(*value),
                Apart::Failed(problem) => return Err(problem),
            },
            _ => text(cell.span()),
        })
    }

    /// The bytes of a text cell, where they are quicker to come by than with [`Self::get`].
    #[inline(always)]
    pub fn text_bytes(self, column: usize) -> Option<&'a [u8]> {
        self.batch.text.as_bytes().get(self.text_cell(column)?.span())
    }

    #[inline(always)]
    fn text_cell(self, column: usize) -> Option<&'a Cell> {
        self.cells.get(column).filter(|cell| !matches!(cell.length, 0 | Cell::APART))
    }

    /// Appends a cell's text to `out`, if it is text.
    #[inline(always)]
    pub fn append_text(self, column: usize, out: &mut Vec<u8>) -> bool {
        let Some(cell) = self.text_cell(column) else { return false };
        let (from, length) =
            (self.batch.text.as_bytes().get(cell.start as usize..).unwrap_or_default(), cell.length as usize);
        // Most cells are short, and to copy a fixed amount and cut it takes no call and no guess at their length.
        match from.first_chunk::<32>().filter(|block| length <= block.len()) {
            Some(block) => {
                let end = out.len() + length;
                out.extend_from_slice(block);
                out.truncate(end);
            }
            None => out.extend_from_slice(from.get(..length).unwrap_or_default()),
        }
        true
    }

    /// A cell's value, with a failed cell as blank.
    #[inline(always)]
    pub fn get(self, column: usize) -> Value<'a> {
        self.try_get(column).unwrap_or_default()
    }

    /// Every cell's value, with failed cells as blank.
    pub fn values(self) -> impl ExactSizeIterator<Item = Value<'a>> {
        (0..self.cells.len()).map(move |column| self.get(column))
    }

    /// Why the whole row was rejected, if it was.
    #[inline]
    pub fn rejection(self) -> Option<&'a Problem> {
        let rejections = &self.batch.rejections;
        rejections.binary_search_by_key(&self.index, |(row, _)| *row).ok().map(|at| &rejections[at].1)
    }

    /// The row's rejection, or else the problem of its first failed cell.
    #[inline]
    pub fn problem(self) -> Option<&'a Problem> {
        let cells = if self.batch.has_failures { self.cells.len() } else { 0 };
        self.rejection().or_else(|| (0..cells).find_map(|column| self.try_get(column).err()))
    }
}

impl fmt::Debug for Row<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: ", self.line())?;
        f.debug_list().entries(self.values()).entries(self.problem()).finish()
    }
}
