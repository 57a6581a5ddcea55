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
    /// Whether a filter or a merge keeps the row below the header from being copied.
    #[serde(default)]
    pinned: bool,
}

impl Table {
    pub fn new(tab: Properties, header: usize, rows: Vec<Row>) -> Self {
        Self { tab, header, rows, mapped: Vec::new(), key: Vec::new(), pinned: false }
    }

    /// Reads the rows above `end`.
    pub async fn read(document: &Document, tab: &Properties, header: usize, end: usize, window: usize) -> Result<Self> {
        let sheet = Sheet { properties: tab.clone(), ..Sheet::default() };
        let (mut windows, mut rows) = (Windows::new(document, &sheet, 0..end, Also::Note, window), Vec::new());
        let mut pinned = false;
        while let Some((start, more)) = windows.next().await? {
            pinned |= windows.filtered || windows.merges.iter().any(|merge| merge.rows().contains(&(header + 1)));
            if !more.is_empty() {
                rows.resize(start, Row::default());
                rows.extend(more);
            }
        }
        Ok(Self { tab: windows.tab, header, rows, mapped: Vec::new(), key: Vec::new(), pinned })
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

    /// Whether a row is real, or formulas give it a key.
    pub fn is_record(&self, row: &Row) -> bool {
        row.is_real() || self.shown_key(row).is_some()
    }

    fn shown_key<'a>(&self, row: &'a Row) -> Option<Vec<&'a Content>> {
        let shown = |column: &usize| {
            let cell = row.get(*column);
            cell.content().ok().filter(|content| !content.is_blank() && !cell.unticked)
        };
        self.key.iter().map(shown).collect::<Option<Vec<_>>>().filter(|key| !key.is_empty())
    }

    /// The records below the header.
    pub fn records(&self) -> impl DoubleEndedIterator<Item = (usize, &Row)> + Clone {
        self.rows.iter().enumerate().skip(self.header + 1).filter(|(_, row)| self.is_record(row))
    }

    /// Where new rows go. An array formula in the first row must stay above the rows that it fills.
    pub fn end(&self) -> usize {
        let first = self.header + 1;
        let has_array = |row: usize| self.row(row).cells().iter().any(holds_array);
        let stays = || has_array(first) || ((self.pinned || has_array(self.header)) && first < self.tab.size.rows);
        // A key's formula that is filled down past the data shows the same in all those rows, such as `0` or `-`.
        let mut lowest = self.records().rev().map_while(|(_, row)| self.shown_key(row).filter(|_| !row.is_real()));
        let filler = lowest.next().filter(|key| lowest.next().as_ref() == Some(key));
        let last = self.records().rfind(|(_, row)| row.is_real() || self.shown_key(row) != filler);
        last.map_or_else(|| first + usize::from(stays()), |(last, _)| last + 1)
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
        for column in 0..width {
            let (above, is_left) = (self.cell(model, column), self.is_left_to_array(column));
            let formula = self.filled_down(model, column).filter(|_| !self.mapped.contains(&column));
            let formula = formula.map(|formula| formula.stretched(&self.tab.title, model + 1, count));
            let off = above.ticks.as_ref().map(|ticks| &ticks[1]);
            let mut cells: Vec<_> = rows.iter_mut().map(|row| &mut row.cells_mut(width)[column]).collect();
            for (at, cell) in (end..).zip(&mut cells) {
                let format = cell.format_over(above).filter(|_| !is_left).unwrap_or(above.format);
                let entered = match (std::mem::take(&mut cell.entered), &formula) {
                    _ if is_left => Content::Blank,
                    (Content::Blank, Some(formula)) => Content::Formula(Box::new(formula.at(at))),
                    (Content::Blank, None) => off.cloned().unwrap_or_default(),
                    (own, _) => own.moved_to(at),
                };
                let (unticked, ticks) = (off == Some(&entered), above.ticks.clone());
                **cell = Cell { unticked, ticks, elapsed: above.elapsed, ..Cell::new(entered, format) };
            }
            // Where all values need one format, the blanks between them get it too, so that it is set only once.
            let mut formats = cells.iter().filter(|cell| !cell.entered.is_blank()).map(|cell| cell.format);
            if let Some(format) = formats.next().filter(|first| formats.all(|other| other == *first)) {
                cells.iter_mut().for_each(|cell| cell.format = format);
            }
        }
        rows
    }

    /// Whether new rows get no value in the column. One in the way of an array formula turns all of it into an error.
    pub fn is_left_to_array(&self, column: usize) -> bool {
        !self.key.contains(&column) && self.spills(column)
    }

    /// Whether an array formula fills the column down to the table's end. It cannot pass anything that was entered.
    fn spills(&self, column: usize) -> bool {
        let mut upwards = (self.header + 1..=self.model()).rev().map(|row| (row, self.cell(row, column)));
        match upwards.find(|(_, cell)| cell.is_filled() || cell.is_computed()) {
            Some((row, cell)) => is_spilled(cell) || (row == self.header + 1 && holds_array(cell)),
            None => holds_array(self.cell(self.header, column)),
        }
    }

    /// The formulas in the first row that fill their columns, by column.
    pub fn anchors(&self) -> impl Iterator<Item = (usize, &Content)> {
        let cells = self.rows.get(self.header + 1).into_iter().flat_map(Row::cells).map(|cell| &cell.entered);
        cells.enumerate().filter(|(column, content)| content.is_formula() && self.spills(*column))
    }

    /// Whether the cell has a formula that is for its own row only, as a total is.
    pub fn is_lone_formula(&self, row: usize, column: usize) -> bool {
        // A running total differs in its first row.
        let leads = || row == self.header + 1 && (self.repeats(row + 1, column) || self.spills(column));
        self.cell(row, column).entered.is_formula() && !self.repeats(row, column) && !leads()
    }

    /// Whether the cell's formula is also in the row above or below.
    fn repeats(&self, row: usize, column: usize) -> bool {
        let formula_in = |row| self.cell(row, column).entered.formula();
        let mut beside = [row - 1, row + 1].into_iter().filter_map(formula_in);
        formula_in(row).is_some_and(|formula| beside.any(|other| other.at(row).text == formula.text))
    }

    /// The cell's formula, unless it is a single one such as a total.
    fn filled_down(&self, row: usize, column: usize) -> Option<&Formula> {
        let formula_in = |row| self.cell(row, column).entered.formula();
        let formula = formula_in(row).filter(|formula| !formula.is_array())?;
        // A running total differs in its first row.
        let near_top = row <= self.header + 2 && formula_in(self.header + 1).is_some();
        (near_top || self.repeats(row, column)).then_some(formula)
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

fn is_spilled(cell: &Cell) -> bool {
    cell.is_computed() && !cell.entered.is_formula()
}

fn holds_array(cell: &Cell) -> bool {
    cell.entered.formula().is_some_and(Formula::is_array)
}
