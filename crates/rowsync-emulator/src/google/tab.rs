//! A test's handle on a tab, and what it can see there.

use super::error::{Error, Result};
use super::model::a1;
use super::model::area::Area;
use super::model::book::Book;
use super::model::content::Content;
use super::model::eval::Evaluator;
use super::model::sheet::Sheet;
use super::{Cell, Marker, NumberFormat, Spreadsheet};

/// A tab, as its owner sees it. The handle stays good when the tab is renamed.
///
/// The methods that give all its rows stop at the last row with data, and pad each row to the widest.
#[derive(Clone, Debug)]
pub struct Tab {
    pub(super) spreadsheet: Spreadsheet,
    pub(super) id: u32,
}

impl Tab {
    pub(super) fn area(&self, range: &str) -> Result<Area> {
        let area = a1::cells(self.id, range).or_else(|| a1::cells(self.id, &format!("{range}:{range}")));
        area.ok_or_else(|| Error::invalid(format!("{range:?} is not a cell, a range, a column or a row")))
    }

    #[track_caller]
    fn look<T>(&self, look: impl FnOnce(&Book, &Sheet) -> Result<T>) -> T {
        self.spreadsheet.with(|file| look(&file.book, file.book.sheet(self.id)?))
    }

    #[track_caller]
    fn one<T>(&self, cell: &str, read: fn(&mut Evaluator, &Sheet, usize, usize) -> T) -> T {
        self.look(|book, sheet| {
            let area = self.area(cell)?;
            Ok(read(&mut Evaluator::new(book), sheet, area.rows.first(), area.columns.first()))
        })
    }

    #[track_caller]
    fn all<T>(&self, read: fn(&mut Evaluator, &Sheet, usize, usize) -> T) -> Vec<Vec<T>> {
        self.look(|book, sheet| {
            let rows = &sheet.rows[..sheet.data_end()];
            let last = rows.iter().filter_map(|row| row.slots.iter().rposition(|slot| !slot.content.is_empty())).max();
            let mut values = Evaluator::new(book);
            let row = |row| (0..=last.unwrap_or(0)).map(|column| read(&mut values, sheet, row, column)).collect();
            Ok((0..rows.len()).map(row).collect())
        })
    }

    /// The spreadsheet that it is in.
    pub fn spreadsheet(&self) -> &Spreadsheet {
        &self.spreadsheet
    }

    /// Its `sheetId`, which is the `gid` in its address.
    pub fn id(&self) -> u32 {
        self.id
    }

    /// Its address in a browser.
    pub fn url(&self) -> String {
        format!("{}?gid={1}#gid={1}", self.spreadsheet.url(), self.id)
    }

    /// Its title.
    #[track_caller]
    pub fn title(&self) -> String {
        self.look(|_, sheet| Ok(sheet.title.clone()))
    }

    /// The rows and columns of its grid, used or not.
    #[track_caller]
    pub fn size(&self) -> (usize, usize) {
        self.look(|_, sheet| Ok((sheet.rows.len(), sheet.columns.len())))
    }

    /// All its rows, with formulas worked out.
    #[track_caller]
    pub fn values(&self) -> Vec<Vec<Cell>> {
        self.all(value)
    }

    /// All its rows as they were entered, with formulas as [`Cell::Formula`].
    #[track_caller]
    pub fn entered(&self) -> Vec<Vec<Cell>> {
        self.all(entered)
    }

    /// All its rows as they are displayed.
    #[track_caller]
    pub fn text(&self) -> Vec<Vec<String>> {
        self.all(|values, sheet, row, column| values.shown(sheet, row, column))
    }

    /// A cell's value.
    #[track_caller]
    pub fn value(&self, cell: &str) -> Cell {
        self.one(cell, value)
    }

    /// What a cell displays.
    #[track_caller]
    pub fn shown(&self, cell: &str) -> String {
        self.one(cell, |values, sheet, row, column| values.shown(sheet, row, column))
    }

    /// A cell's formula.
    #[track_caller]
    pub fn formula(&self, cell: &str) -> Option<String> {
        match self.one(cell, entered) {
            Cell::Formula(text) => Some(text),
            _ => None,
        }
    }

    /// A cell's number format.
    #[track_caller]
    pub fn format(&self, cell: &str) -> Option<NumberFormat> {
        self.one(cell, |_, sheet, row, column| sheet.slot(row, column).number_format().cloned())
    }

    /// A cell's note.
    #[track_caller]
    pub fn note(&self, cell: &str) -> Option<String> {
        self.one(cell, |_, sheet, row, column| sheet.slot(row, column).note.as_deref().map(String::from))
    }

    /// The type of a cell's validation: `BOOLEAN` for a checkbox, `ONE_OF_LIST` for a dropdown.
    #[track_caller]
    pub fn validation(&self, cell: &str) -> Option<String> {
        self.one(cell, |_, sheet, row, column| {
            sheet.slot(row, column).validation.as_ref()?.get("condition")?["type"].as_str().map(String::from)
        })
    }

    /// Whether it has a filter.
    #[track_caller]
    pub fn has_filter(&self) -> bool {
        self.look(|_, sheet| Ok(sheet.filter.is_some()))
    }

    /// The numbers of the rows that its filter hides.
    #[track_caller]
    pub fn filtered_rows(&self) -> Vec<usize> {
        let hidden = self.look(|book, sheet| Ok(book.filtered_out(sheet, 0..sheet.rows.len())));
        let mut rows: Vec<_> = hidden.into_iter().map(|row| row + 1).collect();
        rows.sort_unstable();
        rows
    }

    /// The developer metadata on it and on its rows and columns.
    pub fn markers(&self) -> Vec<Marker> {
        self.spreadsheet.markers().into_iter().filter(|marker| marker.tab == Some(self.id)).collect()
    }

    /// Its share of [`Spreadsheet::cells_written`], in order, each cell by its name at the time: `["B2"]`.
    pub fn written(&self) -> Vec<String> {
        self.spreadsheet.with(|file| {
            let own = file.written.iter().filter(|(sheet, ..)| *sheet == self.id);
            Ok(own.map(|(_, row, column)| a1::cell_name(*row as usize, *column as usize)).collect())
        })
    }
}

fn value(values: &mut Evaluator, sheet: &Sheet, row: usize, column: usize) -> Cell {
    Cell::of(values.value(sheet, row, column), sheet.slot(row, column))
}

fn entered(values: &mut Evaluator, sheet: &Sheet, row: usize, column: usize) -> Cell {
    match &sheet.slot(row, column).content {
        Content::Formula(formula) => Cell::Formula(formula.text([row, column])),
        Content::Plain(_) => value(values, sheet, row, column),
    }
}
