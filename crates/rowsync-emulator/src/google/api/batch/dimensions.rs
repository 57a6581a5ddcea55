//! Requests on whole rows and columns.

use serde::Deserialize;
use serde_json::Value;

use super::Apply;
use crate::google::api::data_filter::DimensionRange;
use crate::google::error::{Result, refuse};
use crate::google::mask::Mask;
use crate::google::model::area::{Area, Axis};
use crate::google::model::book::Book;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct AppendDimension {
    #[serde(default)]
    sheet_id: u32,
    dimension: Axis,
    length: u32,
}

impl Apply for AppendDimension {
    fn apply(self, book: &mut Book) -> Result<Value> {
        if self.length == 0 {
            refuse!("length must be positive.");
        }
        let size = book.sheet(self.sheet_id)?.count(self.dimension);
        book.guard_insert(self.sheet_id, self.dimension, size)?;
        book.grow(self.sheet_id, self.dimension, size + self.length as usize).map(Value::from)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct InsertDimension {
    range: DimensionRange,
    inherit_from_before: Option<bool>,
}

impl Apply for InsertDimension {
    fn apply(self, book: &mut Book) -> Result<Value> {
        let (id, axis, lines) = (self.range.sheet_id, self.range.dimension, self.range.lines(book)?);
        book.guard_insert(id, axis, lines.start)?;
        book.insert(id, axis, lines.start, lines.len(), self.inherit_from_before == Some(true)).map(Value::from)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DeleteDimension {
    range: DimensionRange,
}

impl Apply for DeleteDimension {
    fn apply(self, book: &mut Book) -> Result<Value> {
        let (id, axis, lines) = (self.range.sheet_id, self.range.dimension, self.range.lines(book)?);
        book.guard(Area::lines(id, axis, lines.clone()))?;
        book.delete(id, axis, lines).map(Value::from)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct MoveDimension {
    source: DimensionRange,
    #[serde(default)]
    destination_index: u32,
}

impl Apply for MoveDimension {
    fn apply(self, book: &mut Book) -> Result<Value> {
        let (id, axis, lines) = (self.source.sheet_id, self.source.dimension, self.source.lines(book)?);
        book.guard(Area::lines(id, axis, lines.clone()))?;
        book.guard_insert(id, axis, self.destination_index as usize)?;
        book.relocate(id, axis, lines, self.destination_index as usize).map(Value::from)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Properties {
    hidden_by_user: Option<bool>,
    pixel_size: Option<u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct UpdateDimensionProperties {
    range: DimensionRange,
    properties: Properties,
    fields: Option<String>,
}

impl Apply for UpdateDimensionProperties {
    fn apply(self, book: &mut Book) -> Result<Value> {
        let mask = Mask::required(self.fields.as_deref(), "DimensionProperties")?;
        let (id, axis) = (self.range.sheet_id, self.range.dimension);
        let area = book.clip(Area::lines(id, axis, self.range.lines(book)?))?.area();
        book.guard(area)?;
        let sheet = book.sheet_mut(id)?;
        for index in area.span(axis).clip(sheet.count(axis)) {
            let line = sheet.line_mut(axis, index);
            if mask.has("hiddenByUser") {
                line.hidden = self.properties.hidden_by_user == Some(true);
            }
            if mask.has("pixelSize") {
                line.pixels = self.properties.pixel_size;
            }
        }
        Ok(Value::Null)
    }
}
