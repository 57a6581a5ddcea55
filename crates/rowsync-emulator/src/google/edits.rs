//! What people do to a tab.

use std::ops::RangeInclusive;
use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::error::{Error, Result};
use super::model::area::{Area, Axis, Span};
use super::model::book::Book;
use super::model::content::Slot;
use super::model::filter::{Criteria, Filter};
use super::model::sheet::Protection;
use super::model::structure::SortSpec;
use super::model::typing::type_into;
use super::{Cell, NumberFormat, Order, Tab};

/// A range may be a cell (`B2`), a block (`B2:C9`, `B2:B`), a column (`B`) or a row (`2`).
impl Tab {
    #[track_caller]
    fn change(&self, change: impl FnOnce(&mut Book) -> Result<()>) -> &Self {
        self.spreadsheet.with(|file| change(&mut file.book));
        self
    }

    #[track_caller]
    fn each(&self, range: &str, change: impl Fn(&mut Slot, usize, usize) -> Result<()>) -> &Self {
        self.change(|book| {
            let mut cells = book.clip(self.area(range)?)?.cells();
            let sheet = book.sheet_mut(self.id)?;
            cells.try_for_each(|(row, column)| sheet.edit(row, column, |slot| change(slot, row, column)))
        })
    }

    #[track_caller]
    fn style(&self, range: &str, change: impl Fn(&mut Slot)) -> &Self {
        self.each(range, |slot, _, _| {
            change(slot);
            Ok(())
        })
    }

    fn column(&self, letters: &str) -> Result<usize> {
        Ok(self.area(letters)?.columns.first())
    }

    fn put(&self, book: &mut Book, top: usize, left: usize, rows: &[Vec<Cell>]) -> Result<()> {
        book.grow(self.id, Axis::Rows, top + rows.len())?;
        book.grow(self.id, Axis::Columns, left + rows.iter().map(Vec::len).max().unwrap_or(0))?;
        let sheet = book.sheet_mut(self.id)?;
        for (row, cells) in (top..).zip(rows) {
            for (column, cell) in (left..).zip(cells) {
                sheet.edit(row, column, |slot| cell.put(slot, row, column))?;
            }
        }
        Ok(())
    }

    /// Puts a value in a cell, growing the grid if need be.
    #[track_caller]
    pub fn set(&self, cell: &str, value: impl Into<Cell>) -> &Self {
        self.set_rows(cell, [[value]])
    }

    /// Puts rows of values at `top_left`, growing the grid if need be.
    #[track_caller]
    pub fn set_rows(&self, top_left: &str, rows: impl IntoIterator<Item: IntoIterator<Item: Into<Cell>>>) -> &Self {
        let rows: Vec<_> = rows.into_iter().map(cells).collect();
        self.change(|book| {
            self.area(top_left).and_then(|at| self.put(book, at.rows.first(), at.columns.first(), &rows))
        })
    }

    /// Types text, which Sheets parses: `007` becomes 7, `2026-01-31` a date, and `=A1` a formula.
    /// The empty text clears a range.
    #[track_caller]
    pub fn type_in(&self, range: &str, text: &str) -> &Self {
        self.each(range, |slot, row, column| type_into(slot, text, row, column))
    }

    /// Copies the first row of a range, formulas and formats included, into its other rows.
    #[track_caller]
    pub fn fill_down(&self, range: &str) -> &Self {
        self.change(|book| {
            let rect = book.clip(self.area(range)?)?;
            let sheet = book.sheet_mut(self.id)?;
            for (row, column) in rect.cells() {
                let first = sheet.slot(rect.rows.start, column).clone();
                sheet.edit(row, column, |slot| *slot = first);
            }
            Ok(())
        })
    }

    /// Writes a row below the last row that has any data, unticked checkboxes and formulas included.
    #[track_caller]
    pub fn add_row(&self, row: impl IntoIterator<Item: Into<Cell>>) -> &Self {
        let rows = [cells(row)];
        self.change(|book| self.put(book, book.sheet(self.id)?.data_end(), 0, &rows))
    }

    /// Inserts a row that becomes row `number`, with the formats of the row above.
    #[track_caller]
    pub fn insert_row(&self, number: usize, row: impl IntoIterator<Item: Into<Cell>>) -> &Self {
        let rows = [cells(row)];
        self.change(|book| {
            let at = index(number)?;
            book.insert(self.id, Axis::Rows, at, 1, at > 0)?;
            self.put(book, at, 0, &rows)
        })
    }

    /// Deletes a row.
    #[track_caller]
    pub fn delete_row(&self, number: usize) -> &Self {
        self.delete_rows(number..=number)
    }

    /// Deletes a run of rows.
    #[track_caller]
    pub fn delete_rows(&self, numbers: RangeInclusive<usize>) -> &Self {
        self.change(|book| book.delete(self.id, Axis::Rows, index(*numbers.start())?..*numbers.end()))
    }

    /// Drags row `from` so that it becomes row `to`.
    #[track_caller]
    pub fn move_row(&self, from: usize, to: usize) -> &Self {
        self.change(|book| self.drag(book, Axis::Rows, index(from)?, index(to)?))
    }

    /// Inserts a column that becomes column `letters`, and fills it from the top.
    #[track_caller]
    pub fn insert_column(&self, letters: &str, column: impl IntoIterator<Item: Into<Cell>>) -> &Self {
        let rows: Vec<_> = column.into_iter().map(|cell| cells([cell])).collect();
        self.change(|book| {
            let at = self.column(letters)?;
            book.insert(self.id, Axis::Columns, at, 1, at > 0)?;
            // The person wants a column of their own, and clears what it took from its neighbour.
            let sheet = book.sheet_mut(self.id)?;
            for row in 0..sheet.rows.len() {
                if !sheet.slot(row, at).is_unused() {
                    sheet.edit(row, at, |slot| *slot = Slot::default());
                }
            }
            self.put(book, 0, at, &rows)
        })
    }

    /// Deletes a column.
    #[track_caller]
    pub fn delete_column(&self, letters: &str) -> &Self {
        self.change(|book| self.column(letters).and_then(|at| book.delete(self.id, Axis::Columns, at..at + 1)))
    }

    /// Drags column `from` so that it becomes column `to`.
    #[track_caller]
    pub fn move_column(&self, from: &str, to: &str) -> &Self {
        self.change(|book| self.drag(book, Axis::Columns, self.column(from)?, self.column(to)?))
    }

    fn drag(&self, book: &mut Book, axis: Axis, from: usize, to: usize) -> Result<()> {
        if from == to {
            return Ok(());
        }
        book.relocate(self.id, axis, from..from + 1, to + usize::from(to > from))
    }

    /// Sorts the rows below the first by a column.
    #[track_caller]
    pub fn sort_by(&self, column: &str, order: Order) -> &Self {
        self.change(|book| match book.sheet(self.id)?.data_end() {
            0 | 1 => Ok(()),
            end => self.sort(book, Area::lines(self.id, Axis::Rows, 1..end), column, order),
        })
    }

    /// Sorts only a range, by one of its columns.
    #[track_caller]
    pub fn sort_range(&self, range: &str, column: &str, order: Order) -> &Self {
        self.change(|book| self.sort(book, self.area(range)?, column, order))
    }

    fn sort(&self, book: &mut Book, area: Area, column: &str, sort_order: Order) -> Result<()> {
        book.sort(area, &[SortSpec { dimension_index: self.column(column)?, sort_order }])
    }

    /// Hides the rows below the first in which `column` shows one of `hidden`. A tab without a filter gets
    /// one over its whole grid.
    #[track_caller]
    pub fn filter(&self, column: &str, hidden: &[&str]) -> &Self {
        self.change(|book| {
            let area = book.clip(Area::whole(self.id))?.area();
            let new = Filter { area, criteria: Default::default(), sorts: Vec::new() };
            let criteria =
                Criteria { hidden_values: hidden.iter().map(ToString::to_string).collect(), condition: None };
            book.sheet_mut(self.id)?.filter.get_or_insert(new).criteria.insert(self.column(column)?, criteria);
            Ok(())
        })
    }

    /// Protects a range from the API's callers.
    #[track_caller]
    pub fn protect(&self, range: &str) -> &Self {
        self.change(|book| self.add_protection(book, self.area(range)?, false, &[]))
    }

    /// Protects the whole tab from the API's callers, but for some ranges.
    #[track_caller]
    pub fn protect_all_except(&self, ranges: &[&str]) -> &Self {
        self.change(|book| self.add_protection(book, Area::whole(self.id), false, ranges))
    }

    /// Gives a range a protection that only warns, and stops nobody.
    #[track_caller]
    pub fn protect_with_warning(&self, range: &str) -> &Self {
        self.change(|book| self.add_protection(book, self.area(range)?, true, &[]))
    }

    fn add_protection(&self, book: &mut Book, area: Area, warning_only: bool, except: &[&str]) -> Result<()> {
        let exceptions = except.iter().map(|range| self.area(range)).collect::<Result<_>>()?;
        let protection =
            Protection { id: book.fresh_id(), area, description: None, warning_only, editable: false, exceptions };
        book.sheet_mut(self.id).map(|sheet| sheet.protections.push(protection))
    }

    /// Removes every protection.
    #[track_caller]
    pub fn unprotect(&self) -> &Self {
        self.change(|book| book.sheet_mut(self.id).map(|sheet| sheet.protections.clear()))
    }

    /// Merges a range, keeping only its top-left value.
    #[track_caller]
    pub fn merge(&self, range: &str) -> &Self {
        self.change(|book| book.merge(self.area(range)?))
    }

    /// Gives a range a number format, or a [`FormatType`](super::FormatType) with its default pattern.
    #[track_caller]
    pub fn set_format(&self, range: &str, format: impl Into<NumberFormat>) -> &Self {
        let format = format.into();
        self.style(range, |slot| slot.set_number_format(Some(format.clone())))
    }

    /// Puts a note on a cell.
    #[track_caller]
    pub fn set_note(&self, cell: &str, note: &str) -> &Self {
        self.style(cell, |slot| slot.note = Some(note.into()))
    }

    /// Makes a range checkboxes. Its empty cells become `FALSE`.
    #[track_caller]
    pub fn add_checkboxes(&self, range: &str) -> &Self {
        self.validate(range, json!({"type": "BOOLEAN"}))
    }

    /// Makes a range checkboxes that hold the first value when ticked, and else the second or nothing.
    #[track_caller]
    pub fn add_custom_checkboxes(&self, range: &str, values: &[&str]) -> &Self {
        self.validate(range, json!({"type": "BOOLEAN", "values": condition_values(values)}))
    }

    /// Gives a range a list of values to choose from.
    #[track_caller]
    pub fn add_dropdown(&self, range: &str, choices: &[&str]) -> &Self {
        self.validate(range, json!({"type": "ONE_OF_LIST", "values": condition_values(choices)}))
    }

    #[track_caller]
    fn validate(&self, range: &str, condition: Value) -> &Self {
        let rule = Arc::new(Map::from_iter([("condition".into(), condition)]));
        self.style(range, |slot| slot.set_validation(Some(rule.clone())))
    }

    /// Names a range.
    #[track_caller]
    pub fn name_range(&self, name: &str, range: &str) -> &Self {
        self.change(|book| book.add_name(None, name, self.area(range)?).map(drop))
    }

    /// Changes its title.
    #[track_caller]
    pub fn rename(&self, title: &str) -> &Self {
        self.change(|book| book.rename_sheet(self.id, title))
    }

    /// Hides it.
    #[track_caller]
    pub fn hide(&self) -> &Self {
        self.change(|book| book.hide_sheet(self.id, true))
    }

    /// Freezes its first rows.
    #[track_caller]
    pub fn freeze_rows(&self, count: usize) -> &Self {
        self.change(|book| book.freeze(self.id, Axis::Rows, count))
    }

    /// Adds or deletes rows and columns at the end of its grid.
    #[track_caller]
    pub fn resize(&self, rows: usize, columns: usize) -> &Self {
        self.change(|book| {
            for (axis, size) in [(Axis::Columns, columns), (Axis::Rows, rows)] {
                let surplus = Span { start: Some(size), end: None }.clip(book.sheet(self.id)?.count(axis));
                if surplus.is_empty() { book.grow(self.id, axis, size) } else { book.delete(self.id, axis, surplus) }?;
            }
            Ok(())
        })
    }

    /// Deletes it.
    #[track_caller]
    pub fn delete(self) {
        self.change(|book| book.delete_sheet(self.id));
    }
}

fn cells(row: impl IntoIterator<Item: Into<Cell>>) -> Vec<Cell> {
    row.into_iter().map(Into::into).collect()
}

fn condition_values(values: &[&str]) -> Value {
    values.iter().map(|value| json!({"userEnteredValue": value})).collect()
}

fn index(row_number: usize) -> Result<usize> {
    row_number.checked_sub(1).ok_or_else(|| Error::invalid("rows count from 1"))
}
