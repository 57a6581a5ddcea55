//! `spreadsheets.get` and `getByDataFilter`.

use serde::Deserialize;
use serde_json::{Value, json};

use super::data_filter::DataFilter;
use super::{grid_data, put_count, put_list};
use crate::google::error::Result;
use crate::google::mask::Mask;
use crate::google::model::area::Area;
use crate::google::model::book::Book;
use crate::google::model::metadata::{Location, Metadata};
use crate::google::model::sheet::{Protection, Sheet};
use crate::google::query::Query;
use crate::wire::Reply;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ByFilters {
    #[serde(default)]
    data_filters: Vec<DataFilter>,
    include_grid_data: Option<bool>,
}

pub fn by_ranges(book: &Book, mut query: Query) -> Result<Reply> {
    let areas: Vec<_> = query.all("ranges").iter().map(|range| book.resolve(range)).collect::<Result<_>>()?;
    let grid = query.flag("includeGridData")?;
    reply(book, query, (!areas.is_empty()).then_some(&areas), grid)
}

pub fn by_filters(book: &Book, query: Query, body: ByFilters) -> Result<Reply> {
    let areas: Vec<_> = body.data_filters.iter().map(|filter| filter.areas(book)).collect::<Result<_>>()?;
    reply(book, query, (!areas.is_empty()).then_some(&areas.concat()), body.include_grid_data == Some(true))
}

/// Grid data can run to millions of cells, so it is written as text and spliced in.
fn reply(book: &Book, mut query: Query, areas: Option<&Vec<Area>>, grid: bool) -> Result<Reply> {
    let mask = query.mask("Spreadsheet")?;
    query.finish()?;
    for area in areas.into_iter().flatten() {
        book.clip(*area)?;
    }
    let grid = grid || mask.is_some();
    let mask = mask.unwrap_or_else(Mask::all);
    let asked = |area: Area| areas.is_none_or(|areas| areas.iter().any(|asked| asked.overlap(area).is_some()));
    let mut out = Vec::new();
    let mut head = head(book, &asked);
    mask.trim(&mut head);
    open(&mut out, &head);
    if let Some(mask) = mask.get("sheets") {
        grid_data::field(&mut out, "sheets").push(b'[');
        for sheet in book.sheets.iter().filter(|sheet| asked(Area::whole(sheet.id))) {
            let mut facts = tab(book, sheet, &asked);
            mask.trim(&mut facts);
            open(grid_data::item(&mut out), &facts);
            if let Some(mask) = mask.get("data").filter(|_| grid) {
                grid_data::field(&mut out, "data").push(b'[');
                let whole = vec![Area::whole(sheet.id)];
                for area in areas.unwrap_or(&whole).iter().filter(|area| area.sheet == sheet.id) {
                    grid_data::write(grid_data::item(&mut out), book, sheet, &book.clip(*area)?, mask);
                }
                out.push(b']');
            }
            out.push(b'}');
        }
        out.push(b']');
    }
    out.push(b'}');
    Ok(Reply::bytes(200, "application/json;charset=UTF-8", out))
}

/// Writes an object without its closing brace.
fn open(out: &mut Vec<u8>, object: &Value) {
    grid_data::json(out, object);
    out.pop();
}

/// The whole spreadsheet but for its cells.
pub fn outline(book: &Book) -> Value {
    let mut body = head(book, &|_| true);
    body["sheets"] = book.sheets.iter().map(|sheet| tab(book, sheet, &|_| true)).collect();
    body
}

fn head(book: &Book, asked: &dyn Fn(Area) -> bool) -> Value {
    let mut body = json!({
        "spreadsheetId": book.id,
        "spreadsheetUrl": book.url(),
        "properties": {"title": book.title, "locale": "en_US", "autoRecalc": "ON_CHANGE", "timeZone": book.time_zone},
    });
    put_list(&mut body, "namedRanges", book.names.iter().filter(|named| asked(named.range)).map(|named| json!(named)));
    put_list(&mut body, "developerMetadata", metadata(book, Location::Spreadsheet));
    body
}

fn metadata(book: &Book, location: Location) -> impl Iterator<Item = Value> {
    book.metadata.iter().filter(move |entry| entry.location == location).map(Metadata::json)
}

fn tab(book: &Book, sheet: &Sheet, asked: &dyn Fn(Area) -> bool) -> Value {
    let mut body = json!({"properties": properties(book, sheet)});
    put_list(&mut body, "merges", sheet.merges.iter().filter(|area| asked(**area)).map(|area| json!(area)));
    put_list(&mut body, "protectedRanges", sheet.protections.iter().filter(|it| asked(it.area)).map(protection));
    put_list(&mut body, "developerMetadata", metadata(book, Location::Sheet(sheet.id)));
    if let Some(filter) = &sheet.filter {
        body["basicFilter"] = filter.json();
    }
    body
}

pub fn properties(book: &Book, sheet: &Sheet) -> Value {
    let mut grid = json!({"rowCount": sheet.rows.len(), "columnCount": sheet.columns.len()});
    put_count(&mut grid, "frozenRowCount", sheet.frozen[0]);
    put_count(&mut grid, "frozenColumnCount", sheet.frozen[1]);
    if sheet.hide_gridlines {
        grid["hideGridlines"] = true.into();
    }
    let mut body = Value::Object(sheet.looks.clone());
    body["sheetId"] = sheet.id.into();
    body["title"] = sheet.title.as_str().into();
    body["index"] = book.position(sheet.id).ok().into();
    body["sheetType"] = "GRID".into();
    body["gridProperties"] = grid;
    if sheet.hidden {
        body["hidden"] = true.into();
    }
    body
}

pub fn protection(protection: &Protection) -> Value {
    let mut body = json!({"protectedRangeId": protection.id, "range": protection.area});
    if let Some(description) = &protection.description {
        body["description"] = description.as_str().into();
    }
    if protection.warning_only {
        body["warningOnly"] = true.into();
    }
    if protection.warning_only || protection.editable {
        body["requestingUserCanEdit"] = true.into();
    }
    put_list(&mut body, "unprotectedRanges", protection.exceptions.iter().map(|area| json!(area)));
    body
}
