//! A tab's cells, as a run last saw them.

use rowsync_core::Result;
use serde::{Deserialize, Serialize};

use crate::sheets::book::{Document, Properties, Sheet};
use crate::sheets::cell::{Cell, Content, Row};
use crate::sheets::formula::Formula;
use crate::sheets::windows::{Also, Windows};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Table {
    pub tab: Properties,
    pub header: usize,
    /// From the top of the tab.
    pub rows: Vec<Row>,
    /// The columns that the job writes, and those of them that make its key.
    pub mapped: Vec<usize>,
    pub key: Vec<usize>,
}

impl Table {
    pub fn new(tab: Properties, header: usize, rows: Vec<Row>) -> Self {
        Self { tab, header, rows, mapped: Vec::new(), key: Vec::new() }
    }

    /// Reads the rows above `end`.
    pub async fn read(document: &Document, tab: &Properties, header: usize, end: usize, window: usize) -> Result<Self> {
        let sheet = Sheet { properties: tab.clone(), ..Sheet::default() };
        let (mut windows, mut rows) = (Windows::new(document, &sheet, 0..end, Also::Note, window), Vec::new());
        while let Some((start, more)) = windows.next().await? {
            if !more.is_empty() {
                rows.resize(start, Row::default());
                rows.extend(more);
            }
        }
        Ok(Self::new(windows.tab, header, rows))
    }

    pub fn cell(&self, row: usize, column: usize) -> &Cell {
        self.rows.get(row).map_or(Cell::EMPTY, |row| row.get(column))
    }

    pub fn row(&self, row: usize) -> Row {
        self.rows.get(row).cloned().unwrap_or_default()
    }

    /// The header's names, without the blanks at its end.
    pub fn names(&self) -> Vec<String> {
        let header = self.row(self.header);
        (0..header.width()).map(|column| header.get(column).value().to_string()).collect()
    }

    /// The real rows below the header.
    pub fn records(&self) -> impl DoubleEndedIterator<Item = (usize, &Row)> + Clone {
        self.rows.iter().enumerate().skip(self.header + 1).filter(|(_, row)| row.is_real())
    }

    /// Where new rows go. An array formula in the first row must stay above the rows that it fills.
    pub fn end(&self) -> usize {
        let first = self.header + 1;
        let anchored = || usize::from(self.row(first).cells().iter().any(holds_array));
        self.records().next_back().map_or_else(|| first + anchored(), |(last, _)| last + 1)
    }

    /// The row that new rows take after: the one above them, unless that is the header.
    pub fn model(&self) -> usize {
        (self.end() - 1).max(self.header + 1)
    }

    /// The rows as they will stand at [`Self::end`], with the formats and formulas that they take on.
    ///
    /// A given cell's format is what its value needs.
    pub fn completed(&self, mut rows: Vec<Row>) -> Vec<Row> {
        let (end, model, count) = (self.end(), self.model(), rows.len());
        let width = rows.iter().chain(self.rows.get(model)).map(|row| row.cells().len()).max().unwrap_or(0);
        let inheritance = |column: usize| {
            let above = self.cell(model, column);
            let formula = self.filled_down(model, column).filter(|_| !self.mapped.contains(&column));
            let formula = formula.map(|formula| formula.stretched(&self.tab.title, end, count));
            // A value in the way of an array formula turns all of it into an error.
            let spills = !self.key.contains(&column)
                && ((above.is_computed() && !above.entered.is_formula())
                    || [self.header, self.header + 1].iter().any(|row| holds_array(self.cell(*row, column))));
            (above.format, formula, spills)
        };
        let mut columns: Vec<_> = (0..width).map(inheritance).collect();
        for (at, row) in (end..).zip(&mut rows) {
            for (cell, (format, formula, spills)) in row.cells_mut(width).iter_mut().zip(&mut columns) {
                *format = cell.format.over(*format).unwrap_or(*format);
                (cell.format, cell.computed) = (*format, None);
                cell.entered = match (std::mem::take(&mut cell.entered), formula) {
                    _ if *spills => Content::Blank,
                    (Content::Blank, Some(formula)) => Content::Formula(Box::new(formula.at(at))),
                    (own, _) => own.moved_to(at),
                };
            }
        }
        rows
    }

    /// The cell's formula, unless it is a single one such as a total.
    fn filled_down(&self, row: usize, column: usize) -> Option<&Formula> {
        let formula_in = |row| self.cell(row, column).entered.formula();
        let formula = formula_in(row).filter(|formula| !formula.is_array())?;
        let repeats = |other| formula_in(other).is_some_and(|other| other.at(row).text == formula.text);
        // A running total differs in its first row.
        let near_top = row <= self.header + 2 && formula_in(self.header + 1).is_some();
        (near_top || repeats(row - 1) || repeats(row + 1)).then_some(formula)
    }
}

impl Drop for Table {
    /// Freeing a large tab's cells takes long enough to hold up the other tasks of an async thread.
    fn drop(&mut self) {
        if let (true, Ok(runtime)) = (self.rows.len() > 1000, tokio::runtime::Handle::try_current()) {
            let rows = std::mem::take(&mut self.rows);
            runtime.spawn_blocking(move || drop(rows));
        }
    }
}

fn holds_array(cell: &Cell) -> bool {
    cell.entered.formula().is_some_and(Formula::is_array)
}
