//! `values.update`, `batchUpdate`, `append`, `clear` and `batchClear`.

use std::collections::HashSet;

use serde::Deserialize;
use serde_json::{Value, json};

use super::read::{Dates, Render, Values};
use super::{put_count, put_list};
use crate::google::error::{Error, Result, refuse};
use crate::google::model::a1::letters;
use crate::google::model::area::{Area, Axis, Rect};
use crate::google::model::book::{Book, Written};
use crate::google::model::content::Content;
use crate::google::model::sheet::Sheet;
use crate::google::model::typing::type_into;
use crate::google::query::Query;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum Input {
    Raw,
    UserEntered,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum Insertion {
    Overwrite,
    InsertRows,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ValueRange {
    range: Option<String>,
    major_dimension: Option<Axis>,
    #[serde(default)]
    values: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct BatchUpdate {
    value_input_option: Option<Input>,
    #[serde(default)]
    data: Vec<ValueRange>,
    include_values_in_response: Option<bool>,
    response_value_render_option: Option<Values>,
    response_date_time_render_option: Option<Dates>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BatchClear {
    #[serde(default)]
    ranges: Vec<String>,
}

struct Options {
    input: Input,
    echo: Option<Render>,
}

impl Options {
    fn new(input: Option<Input>, echo: bool, values: Option<Values>, dates: Option<Dates>) -> Result<Self> {
        let input = input.ok_or_else(|| Error::invalid("'valueInputOption' is required but not specified"))?;
        Ok(Self { input, echo: echo.then_some(Render { values, dates, major: None }) })
    }

    fn from_query(query: &mut Query) -> Result<Self> {
        Self::new(
            query.choice("valueInputOption")?,
            query.flag("includeValuesInResponse")?,
            query.choice("responseValueRenderOption")?,
            query.choice("responseDateTimeRenderOption")?,
        )
    }
}

/// The rows that a request wants written.
struct Block(Vec<Vec<Value>>);

impl ValueRange {
    fn block(self, range: &str) -> Result<Block> {
        if let Some(own) = self.range.filter(|own| own != range) {
            refuse!("Request range[{range}] does not match value's range[{own}]");
        }
        let list = |value| match value {
            Value::Null => Ok(Vec::new()),
            Value::Array(items) => Ok(items),
            other => {
                let message =
                    format!("Invalid value at 'data.values' (type.googleapis.com/google.protobuf.ListValue), {other}");
                Err(Error::bad_field("data.values", message))
            }
        };
        let block = Block(list(self.values)?.into_iter().map(list).collect::<Result<_>>()?);
        if self.major_dimension != Some(Axis::Columns) {
            return Ok(block);
        }
        let row = |index| block.0.iter().map(|column| column.get(index).cloned().unwrap_or_default()).collect();
        Ok(Block((0..block.width()).map(row).collect()))
    }
}

impl Block {
    fn width(&self) -> usize {
        self.0.iter().map(Vec::len).max().unwrap_or(0)
    }

    /// A range of one cell is an anchor, and a larger one is a fence.
    fn write_within(&self, book: &mut Book, area: Area, options: &Options) -> Result<Value> {
        let rect = book.clip(area)?;
        let (bottom, right) = (rect.rows.start + self.0.len(), rect.columns.start + self.width());
        let past = if area.is_cell() {
            None
        } else if right > area.columns.limit() {
            Some(format!("column [{}]", letters(area.columns.limit())))
        } else {
            (bottom > area.rows.limit()).then(|| format!("row [{}]", area.rows.limit() + 1))
        };
        if let Some(past) = past {
            refuse!("Requested writing within range [{}], but tried writing to {past}", book.a1(area)?);
        }
        self.write_at(book, area.sheet, rect.rows.start, rect.columns.start, options)
    }

    fn write_at(&self, book: &mut Book, id: u32, top: usize, left: usize, options: &Options) -> Result<Value> {
        let area = Area::new(id, top..top + self.0.len().max(1), left..left + self.width().max(1));
        book.grow(id, Axis::Rows, area.rows.limit())?;
        book.grow(id, Axis::Columns, area.columns.limit())?;
        let earlier = book.written.len();
        for (row, values) in (top..).zip(&self.0) {
            for (column, value) in (left..).zip(values).filter(|(_, value)| !value.is_null()) {
                book.guard(Area::new(id, row..row + 1, column..column + 1))?;
                book.record_write(id, row, column);
                book.sheet_mut(id)?.edit(row, column, |slot| {
                    slot.content = match value {
                        Value::String(text) if text.is_empty() || options.input == Input::UserEntered => {
                            return type_into(slot, text, row, column);
                        }
                        Value::String(text) => Content::text(text)?,
                        Value::Bool(value) => Content::bool(*value),
                        Value::Number(number) => Content::number(number.as_f64().unwrap_or_default()),
                        _ => {
                            refuse!("Invalid values[{}][{}]: not a string, number or boolean", row - top, column - left)
                        }
                    };
                    Ok(())
                })?;
            }
        }
        let mut body = json!({"spreadsheetId": book.id, "updatedRange": book.a1(area)?});
        put_counts(&mut body, "updated", &book.written[earlier..]);
        if let Some(render) = options.echo {
            body["updatedData"] = render.range(book, area)?;
        }
        Ok(body)
    }
}

fn distinct(cells: &[Written], key: fn(&Written) -> (u32, u32)) -> usize {
    let mut keys: Vec<_> = cells.iter().map(key).collect();
    keys.dedup();
    keys.into_iter().collect::<HashSet<_>>().len()
}

fn put_counts(body: &mut Value, prefix: &str, cells: &[Written]) {
    put_count(body, &format!("{prefix}Rows"), distinct(cells, |cell| (cell.0, cell.1)));
    put_count(body, &format!("{prefix}Columns"), distinct(cells, |cell| (cell.0, cell.2)));
    put_count(body, &format!("{prefix}Cells"), cells.len());
}

pub fn update(book: &mut Book, range: &str, query: &mut Query, body: ValueRange) -> Result<Value> {
    let options = Options::from_query(query)?;
    let area = book.resolve(range)?;
    body.block(range)?.write_within(book, area, &options)
}

pub fn batch_update(book: &mut Book, body: BatchUpdate) -> Result<Value> {
    let options = Options::new(
        body.value_input_option,
        body.include_values_in_response == Some(true),
        body.response_value_render_option,
        body.response_date_time_render_option,
    )?;
    let mut responses = Vec::new();
    for (index, data) in body.data.into_iter().enumerate() {
        let range = data.range.clone().unwrap_or_default();
        let response = book.resolve(&range).and_then(|area| data.block(&range)?.write_within(book, area, &options));
        responses.push(response.map_err(|error| error.within(&format!("data[{index}]")))?);
    }
    let mut body = json!({"spreadsheetId": book.id});
    put_counts(&mut body, "totalUpdated", &book.written);
    put_count(&mut body, "totalUpdatedSheets", distinct(&book.written, |cell| (cell.0, 0)));
    put_list(&mut body, "responses", responses);
    Ok(body)
}

pub fn append(book: &mut Book, range: &str, query: &mut Query, body: ValueRange) -> Result<Value> {
    let options = Options::from_query(query)?;
    let insert = query.choice("insertDataOption")? == Some(Insertion::InsertRows);
    let block = body.block(range)?;
    let rect = book.clip(book.resolve(range)?)?;
    let sheet = book.sheet(rect.sheet)?;
    if sheet.title.contains(':') {
        refuse!("Unable to parse range: {range}");
    }
    let mut body = json!({"spreadsheetId": book.id});
    let (mut top, mut left) = (rect.rows.start, rect.columns.start);
    if let Some(table) = last_table(sheet, &rect) {
        body["tableRange"] = book.a1(table.area())?.into();
        (top, left) = (table.rows.end, table.columns.start);
    }
    if insert {
        book.guard_insert(rect.sheet, Axis::Rows, top)?;
        book.insert(rect.sheet, Axis::Rows, top, block.0.len(), top > 0)?;
    }
    body["updates"] = block.write_at(book, rect.sheet, top, left, &options)?;
    Ok(body)
}

/// The block of data around the range's last value. A blank row or column ends it.
fn last_table(sheet: &Sheet, within: &Rect) -> Option<Rect> {
    let last_in = |row| Some((row, within.columns.clone().rfind(|column| sheet.has_data(row, *column))?));
    let (row, column) = within.rows.clone().rev().find_map(last_in)?;
    let (mut rows, mut columns) = (row..row + 1, column..column + 1);
    loop {
        let row_used = |row| columns.clone().any(|column| sheet.has_data(row, column));
        let column_used = |column| rows.clone().any(|row| sheet.has_data(row, column));
        if row_used(rows.end) {
            rows.end += 1;
        } else if rows.start.checked_sub(1).is_some_and(row_used) {
            rows.start -= 1;
        } else if column_used(columns.end) {
            columns.end += 1;
        } else if columns.start.checked_sub(1).is_some_and(column_used) {
            columns.start -= 1;
        } else {
            return Some(Rect { sheet: sheet.id, rows, columns });
        }
    }
}

fn clear_range(book: &mut Book, range: &str) -> Result<Value> {
    let rect = book.clip(book.resolve(range)?)?;
    book.guard(rect.area())?;
    let sheet = book.sheet(rect.sheet)?;
    let filled: Vec<_> = rect.cells().filter(|(row, column)| sheet.has_data(*row, *column)).collect();
    for (row, column) in filled {
        book.record_write(rect.sheet, row, column);
        book.sheet_mut(rect.sheet)?.edit(row, column, |slot| slot.content = Content::default());
    }
    Ok(book.a1(rect.area())?.into())
}

pub fn clear(book: &mut Book, range: &str) -> Result<Value> {
    let cleared = clear_range(book, range)?;
    Ok(json!({"spreadsheetId": book.id, "clearedRange": cleared}))
}

pub fn batch_clear(book: &mut Book, body: BatchClear) -> Result<Value> {
    let mut reply = json!({"spreadsheetId": book.id});
    let clear = |(index, range): (usize, &String)| {
        clear_range(book, range).map_err(|error| error.within(&format!("range[{index}]")))
    };
    put_list(&mut reply, "clearedRanges", body.ranges.iter().enumerate().map(clear).collect::<Result<Vec<_>>>()?);
    Ok(reply)
}
