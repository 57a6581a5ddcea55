//! A tab's cells, gathered into rows.

use calamine::DataRef;
use rowsync_core::Result;

use super::archive::{Cells, Workbook, damaged};
use super::cell::{Cell, Formats};
use crate::table::header::{SAMPLE_ROWS, Sample};
use crate::table::is_empty;
use crate::{FileOptions, Header, Limits};

#[derive(Default)]
pub(super) struct Row<'a> {
    pub line: u64,
    /// By column, ascending.
    pub cells: Vec<Cell<'a>>,
    /// The position of the last cell that shows something, from 1.
    pub extent: usize,
}

pub(super) struct Rows<'a> {
    pub formats: Formats,
    cells: Cells<'a>,
    uncomputed: Vec<(u32, u32)>,
    /// The next cell and its line.
    ahead: Option<(u64, Cell<'a>)>,
    last_position: Option<(u32, u32)>,
    first_line: u64,
    limits: Limits,
}

impl<'a> Rows<'a> {
    pub fn open(book: &'a mut Workbook, tab: &str, uncomputed: Vec<(u32, u32)>, options: &FileOptions) -> Result<Self> {
        let from_1904 = book.xlsx.has_1904_epoch();
        let cells = book.cells(tab)?;
        let formats = Formats::new(cells.styles(), from_1904);
        let first_line = if let Header::Row(line) = options.header { line } else { 1 };
        let limits = options.limits;
        let mut rows = Self { formats, cells, uncomputed, ahead: None, last_position: None, first_line, limits };
        rows.ahead = rows.next_cell()?;
        Ok(rows)
    }

    /// Reads the next row that is not empty into `row`, if there is one.
    pub fn next(&mut self, row: &mut Row<'a>) -> Result<bool> {
        while let Some((line, _)) = self.ahead {
            row.cells.clear();
            (row.line, row.extent) = (line, 0);
            while let Some((_, cell)) = self.ahead.take_if(|(next, _)| *next == line) {
                if !cell.text().is_some_and(is_empty) {
                    row.extent = cell.column + 1;
                }
                row.cells.push(cell);
                self.ahead = self.next_cell()?;
            }
            if row.extent > self.limits.columns {
                return Err(self.limits.too_many_columns(line));
            } else if row.extent > 0 {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The first rows, and the same as text of equal width.
    pub fn sample(&mut self) -> Result<(Vec<Row<'a>>, Vec<Sample>)> {
        let (mut rows, mut row) = (Vec::new(), Row::default());
        while rows.len() < SAMPLE_ROWS && self.next(&mut row)? {
            rows.push(std::mem::take(&mut row));
        }
        let width = rows.iter().map(|row| row.extent).max().unwrap_or(0);
        let mut above = self.first_line.saturating_sub(1);
        let sample = |row: &Row<'_>| {
            let mut cells = vec![String::new(); width];
            for cell in row.cells.iter().take_while(|cell| cell.column < width) {
                cells[cell.column] = self.formats.value(cell).map_or_else(|_| "#N/A".into(), |value| value.to_string());
            }
            Sample { line: row.line, after_gap: row.line > std::mem::replace(&mut above, row.line) + 1, cells }
        };
        let samples = rows.iter().map(sample).collect();
        Ok((rows, samples))
    }

    /// The next cell that holds more than a format.
    fn next_cell(&mut self) -> Result<Option<(u64, Cell<'a>)>> {
        while let Some((cell, style)) = self.cells.next_cell_with_style_id().map_err(damaged)? {
            let position = cell.get_position();
            // Excel refuses cells that are out of order too.
            if self.last_position.replace(position) >= Some(position) {
                return Err(damaged(()));
            }
            let (line, data) = (u64::from(position.0) + 1, cell.get_value());
            let filled = *data != DataRef::Empty || self.uncomputed.binary_search(&position).is_ok();
            if filled && line >= self.first_line {
                return Ok(Some((line, Cell { column: position.1 as usize, data: data.clone(), style })));
            }
        }
        Ok(None)
    }
}
