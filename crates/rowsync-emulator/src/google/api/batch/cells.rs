//! Requests that write cells.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::Apply;
use crate::google::error::{Result, refuse};
use crate::google::mask::Mask;
use crate::google::model::area::{Area, Axis, Rect, Span};
use crate::google::model::book::Book;
use crate::google::model::content::{Content, Format, Slot, Validation};
use crate::google::schema;

#[derive(Deserialize)]
enum Entered {
    #[serde(rename = "stringValue")]
    Text(String),
    #[serde(rename = "numberValue")]
    Number(f64),
    #[serde(rename = "boolValue")]
    Bool(bool),
    #[serde(rename = "formulaValue")]
    Formula(String),
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct CellData {
    user_entered_value: Option<Entered>,
    user_entered_format: Option<Arc<Format>>,
    note: Option<Arc<str>>,
    data_validation: Option<Validation>,
}

impl CellData {
    fn check(&self) -> Result<()> {
        if let Some(format) = &self.user_entered_format {
            schema::check("CellFormat", &format.looks)?;
        }
        self.data_validation.as_ref().map_or(Ok(()), |rule| schema::check("Validation", rule))
    }

    fn content(&self, row: usize, column: usize) -> Result<Content> {
        match &self.user_entered_value {
            None => Ok(Content::default()),
            Some(Entered::Text(text)) => Content::text(text),
            Some(Entered::Number(number)) => Ok(Content::number(*number)),
            Some(Entered::Bool(value)) => Ok(Content::bool(*value)),
            Some(Entered::Formula(text)) => Content::formula(text, row, column),
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RowData {
    #[serde(default)]
    values: Vec<CellData>,
}

/// The parts of a cell that a request's `fields` names.
struct Pen<'a> {
    value: bool,
    note: bool,
    validation: bool,
    format: Option<&'a Mask>,
}

impl<'a> Pen<'a> {
    fn new(mask: &'a Mask) -> Self {
        Self {
            value: mask.has("userEnteredValue"),
            note: mask.has("note"),
            validation: mask.has("dataValidation"),
            format: mask.get("userEnteredFormat"),
        }
    }

    /// Writes all of `data` but its value, and the given content if there is one.
    fn write(
        &self,
        book: &mut Book,
        id: u32,
        (row, column): (usize, usize),
        content: Option<Content>,
        data: &CellData,
    ) -> Result<()> {
        if content.is_some() {
            book.record_write(id, row, column);
        }
        book.sheet_mut(id)?.edit(row, column, |slot| {
            if let Some(content) = content {
                slot.content = content;
            }
            if self.note {
                slot.note = data.note.clone().filter(|note| !note.is_empty());
            }
            if self.validation {
                slot.set_validation(data.data_validation.clone());
            }
            self.format.map_or(Ok(()), |mask| reformat(slot, data.user_entered_format.as_ref(), mask))
        })
    }

    /// Writes rows from the top left of `rect`, past whose edges they may not run.
    fn write_rows(&self, book: &mut Book, rect: &Rect, rows: &[RowData]) -> Result<()> {
        for (row, data) in (rect.rows.start..).zip(rows) {
            let columns = rect.columns.start..rect.columns.start + data.values.len();
            for (noun, past, end) in [("row", row + 1, rect.rows.end), ("column", columns.end, rect.columns.end)] {
                if past > end {
                    refuse!(
                        "Attempting to write {noun}: {end}, beyond the last requested {noun} of: {}",
                        end as i64 - 1
                    );
                }
            }
            book.guard(Area::new(rect.sheet, row..row + 1, columns.clone()))?;
            for (column, data) in columns.zip(&data.values) {
                data.check()?;
                let content = self.value.then(|| data.content(row, column)).transpose()?;
                self.write(book, rect.sheet, (row, column), content, data)?;
            }
        }
        Ok(())
    }

    /// Writes one cell's data to the cells of `rect` that `wanted` picks and no filter hides.
    fn fill(&self, book: &mut Book, rect: &Rect, data: &CellData, wanted: impl Fn(usize, usize) -> bool) -> Result<()> {
        data.check()?;
        book.guard(rect.area())?;
        let hidden = book.filtered_out(book.sheet(rect.sheet)?, rect.rows.clone());
        // A formula is meant for the first cell, and its references move with each other one.
        let content = data.content(rect.rows.start, rect.columns.start)?;
        let adds = data.user_entered_format.is_some() || data.note.is_some() || data.data_validation.is_some();
        for (row, column) in rect.cells().filter(|(row, column)| wanted(*row, *column) && !hidden.contains(row)) {
            let slot = book.sheet(rect.sheet)?.slot(row, column);
            let value = self.value && !(content.is_empty() && slot.content.is_empty());
            if value || adds || !slot.is_unused() {
                self.write(book, rect.sheet, (row, column), value.then(|| content.clone()), data)?;
            }
        }
        Ok(())
    }
}

fn reformat(slot: &mut Slot, new: Option<&Arc<Format>>, mask: &Mask) -> Result<()> {
    let plain = |format: Option<&Arc<Format>>| format.is_none_or(|format| format.looks.is_empty());
    let only_numbers = plain(new) && plain(slot.format.as_ref()) && mask.get("numberFormat").is_some_and(Mask::is_all);
    let format = if mask.is_all() || only_numbers {
        new.cloned()
    } else {
        let object = |format| serde_json::from_value::<Option<Map<_, _>>>(json!(format)).map(Option::unwrap_or_default);
        let mut merged = object(slot.format.as_ref())?;
        mask.update(&mut merged, &object(new)?);
        Some(serde_json::from_value(Value::Object(merged))?)
    };
    slot.format = format.filter(|format| **format != Format::default());
    Ok(())
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Coordinate {
    #[serde(default)]
    sheet_id: u32,
    #[serde(default)]
    row_index: usize,
    #[serde(default)]
    column_index: usize,
}

impl Coordinate {
    /// All of the grid from here on.
    fn onwards(self, book: &Book) -> Result<Rect> {
        let sheet = book.sheet(self.sheet_id)?;
        for (axis, index) in [(Axis::Rows, self.row_index), (Axis::Columns, self.column_index)] {
            let (noun, last) = (axis.noun(), sheet.count(axis) - 1);
            if index > last {
                refuse!("GridCoordinate.{noun}Index[{index}] is after last {noun} in grid[{last}]");
            }
        }
        let from = |index| Span { start: Some(index), end: None };
        book.clip(Area::new(self.sheet_id, from(self.row_index), from(self.column_index)))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct UpdateCells {
    start: Option<Coordinate>,
    range: Option<Area>,
    #[serde(default)]
    rows: Vec<RowData>,
    fields: Option<String>,
}

impl Apply for UpdateCells {
    fn apply(self, book: &mut Book) -> Result<Value> {
        let mask = Mask::required(self.fields.as_deref(), "CellData")?;
        let pen = Pen::new(&mask);
        let rect = match (self.start, self.range) {
            (Some(start), None) => start.onwards(book)?,
            (None, Some(range)) => {
                let rect = book.clip(range)?;
                let given = |row: usize| self.rows.get(row - rect.rows.start).map_or(0, |row| row.values.len());
                // Nobody has seen whether this clearing reaches filtered rows, so it does not.
                pen.fill(book, &rect, &CellData::default(), |row, column| column - rect.columns.start >= given(row))?;
                rect
            }
            _ => refuse!("Exactly one of start and range must be set."),
        };
        pen.write_rows(book, &rect, &self.rows).map(Value::from)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct AppendCells {
    #[serde(default)]
    sheet_id: u32,
    #[serde(default)]
    rows: Vec<RowData>,
    fields: Option<String>,
}

impl Apply for AppendCells {
    fn apply(self, book: &mut Book) -> Result<Value> {
        let mask = Mask::required(self.fields.as_deref(), "CellData")?;
        let sheet = book.sheet(self.sheet_id)?;
        let top = sheet.data_end();
        let rect = Rect { sheet: sheet.id, rows: top..top + self.rows.len(), columns: 0..sheet.columns.len() };
        book.grow(rect.sheet, Axis::Rows, rect.rows.end)?;
        Pen::new(&mask).write_rows(book, &rect, &self.rows).map(Value::from)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RepeatCell {
    range: Area,
    #[serde(default)]
    cell: CellData,
    fields: Option<String>,
}

impl Apply for RepeatCell {
    fn apply(self, book: &mut Book) -> Result<Value> {
        let mask = Mask::required(self.fields.as_deref(), "CellData")?;
        let (pen, rect) = (Pen::new(&mask), book.clip(self.range)?);
        pen.fill(book, &rect, &self.cell, |_, _| true)?;
        Ok(Value::Null)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SetDataValidation {
    range: Area,
    rule: Option<Validation>,
}

impl Apply for SetDataValidation {
    fn apply(self, book: &mut Book) -> Result<Value> {
        let cell = CellData { data_validation: self.rule, ..CellData::default() };
        RepeatCell { range: self.range, cell, fields: Some("dataValidation".into()) }.apply(book)
    }
}
