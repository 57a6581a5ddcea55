//! Requests on tabs and on the spreadsheet itself.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::Apply;
use crate::google::api::get;
use crate::google::error::{Error, Result, refuse};
use crate::google::mask::Mask;
use crate::google::model::area::{Area, Axis};
use crate::google::model::book::{Book, NEW_COLUMNS, NEW_ROWS};
use crate::google::schema;

const LOOKS: [&str; 3] = ["tabColor", "tabColorStyle", "rightToLeft"];

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Grid {
    row_count: Option<usize>,
    column_count: Option<usize>,
    frozen_row_count: Option<usize>,
    frozen_column_count: Option<usize>,
    hide_gridlines: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Properties {
    sheet_id: Option<u32>,
    title: Option<String>,
    index: Option<usize>,
    sheet_type: Option<String>,
    hidden: Option<bool>,
    #[serde(default)]
    grid_properties: Grid,
    #[serde(flatten)]
    looks: Map<String, Value>,
}

impl Properties {
    /// Sets what `mask` names. A field that it names and that is left out takes its zero value.
    fn set(&self, book: &mut Book, id: u32, mask: &Mask) -> Result<()> {
        schema::check("SheetProperties", &self.looks)?;
        if self.sheet_type.as_ref().is_some_and(|kind| kind != "GRID") {
            return Err(Error::unsupported("sheets that are not grids"));
        }
        if mask.has("title") {
            book.rename_sheet(id, self.title.as_deref().unwrap_or_default())?;
        }
        if mask.has("hidden") {
            book.hide_sheet(id, self.hidden == Some(true))?;
        }
        if let Some(mask) = mask.get("gridProperties") {
            self.grid_properties.set(book, id, mask)?;
        }
        let looks = &mut book.sheet_mut(id)?.looks;
        for name in LOOKS.into_iter().filter(|name| mask.has(name)) {
            looks.remove(name);
            looks.extend(self.looks.get(name).map(|value| (name.to_owned(), value.clone())));
        }
        if mask.has("index") {
            // The index counts the tabs as they were before the move.
            let (from, before) = (book.position(id)?, self.index.unwrap_or(0));
            if before > book.sheets.len() {
                refuse!("The new sheet index is too high.");
            }
            let sheet = book.sheets.remove(from);
            book.sheets.insert(before - usize::from(before > from), sheet);
        }
        Ok(())
    }
}

impl Grid {
    fn set(&self, book: &mut Book, id: u32, mask: &Mask) -> Result<()> {
        // Rows go first, so a new row count is checked against the old column count.
        for (axis, size, count, frozen, freeze) in [
            (Axis::Rows, "rowCount", self.row_count, "frozenRowCount", self.frozen_row_count),
            (Axis::Columns, "columnCount", self.column_count, "frozenColumnCount", self.frozen_column_count),
        ] {
            if mask.has(frozen) {
                book.freeze(id, axis, 0)?;
            }
            if mask.has(size) {
                resize(book, id, axis, count.unwrap_or(0))?;
            }
            if mask.has(frozen) {
                book.freeze(id, axis, freeze.unwrap_or(0))?;
            }
        }
        if mask.has("hideGridlines") {
            book.sheet_mut(id)?.hide_gridlines = self.hide_gridlines == Some(true);
        }
        Ok(())
    }
}

fn resize(book: &mut Book, id: u32, axis: Axis, size: usize) -> Result<()> {
    let now = book.sheet(id)?.count(axis);
    if size < now {
        book.guard(Area::lines(id, axis, size..now))?;
        return book.delete(id, axis, size..now);
    }
    if size > now {
        book.guard_insert(id, axis, now)?;
    }
    book.grow(id, axis, size)
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AddSheet {
    #[serde(default)]
    properties: Properties,
}

impl Apply for AddSheet {
    fn apply(self, book: &mut Book) -> Result<Value> {
        let mut properties = self.properties;
        let free = |title: &String| book.titled(title).is_none();
        let title =
            properties.title.clone().or_else(|| (book.sheets.len() + 1..).map(|n| format!("Sheet{n}")).find(free));
        let grid = &mut properties.grid_properties;
        let (rows, columns) = (*grid.row_count.get_or_insert(NEW_ROWS), *grid.column_count.get_or_insert(NEW_COLUMNS));
        properties.index.get_or_insert(book.sheets.len());
        let id = book.add_sheet(properties.sheet_id, title.as_deref().unwrap_or_default(), rows, columns)?;
        properties.title = title;
        properties.set(book, id, &Mask::all())?;
        Ok(json!({"properties": get::properties(book, book.sheet(id)?)}))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct DeleteSheet {
    #[serde(default)]
    sheet_id: u32,
}

impl Apply for DeleteSheet {
    fn apply(self, book: &mut Book) -> Result<Value> {
        book.guard(Area::whole(self.sheet_id))?;
        book.delete_sheet(self.sheet_id).map(Value::from)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct UpdateSheetProperties {
    properties: Properties,
    fields: Option<String>,
}

impl Apply for UpdateSheetProperties {
    fn apply(self, book: &mut Book) -> Result<Value> {
        let mask = Mask::required(self.fields.as_deref(), "SheetProperties")?;
        self.properties.set(book, self.properties.sheet_id.unwrap_or(0), &mask).map(Value::from)
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct BookProperties {
    title: Option<String>,
    locale: Option<String>,
    time_zone: Option<String>,
}

impl BookProperties {
    fn set(self, book: &mut Book, mask: &Mask) -> Result<()> {
        if self.locale.is_some_and(|locale| locale != "en_US") {
            return Err(Error::unsupported("locales other than en_US"));
        }
        if let Some(title) = self.title.filter(|_| mask.has("title")) {
            book.title = title;
        }
        if let Some(zone) = self.time_zone.filter(|_| mask.has("timeZone")) {
            book.time_zone = zone;
        }
        Ok(())
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct UpdateSpreadsheetProperties {
    properties: BookProperties,
    fields: Option<String>,
}

impl Apply for UpdateSpreadsheetProperties {
    fn apply(self, book: &mut Book) -> Result<Value> {
        self.properties.set(book, &Mask::required(self.fields.as_deref(), "SpreadsheetProperties")?).map(Value::from)
    }
}

/// The body of `spreadsheets.create`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NewSpreadsheet {
    #[serde(default)]
    properties: BookProperties,
    #[serde(default)]
    sheets: Vec<AddSheet>,
}

pub fn fill_new(book: &mut Book, mut body: NewSpreadsheet) -> Result<()> {
    body.properties.set(book, &Mask::all())?;
    if body.sheets.is_empty() {
        body.sheets.push(AddSheet::default());
    }
    body.sheets.into_iter().try_for_each(|sheet| sheet.apply(book).map(drop))
}
