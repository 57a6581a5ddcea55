//! Requests that name, merge, filter, sort or protect a range.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use super::Apply;
use crate::google::api::get;
use crate::google::error::{Error, Result, refuse};
use crate::google::mask::Mask;
use crate::google::model::area::Area;
use crate::google::model::book::{Book, NamedRange};
use crate::google::model::filter::{Criteria, Filter};
use crate::google::model::sheet::Protection;
use crate::google::model::structure::SortSpec;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Name {
    named_range_id: Option<String>,
    name: Option<String>,
    range: Option<Area>,
}

fn take_name(book: &mut Book, id: &str) -> Result<NamedRange> {
    match book.names.iter().position(|named| named.named_range_id == id) {
        Some(index) => Ok(book.names.remove(index)),
        None => refuse!("No named range with id: {id}"),
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct AddNamedRange {
    named_range: Name,
}

impl Apply for AddNamedRange {
    fn apply(self, book: &mut Book) -> Result<Value> {
        let Name { named_range_id, name: Some(name), range: Some(range) } = self.named_range else {
            refuse!("A named range needs a name and a range.");
        };
        Ok(json!({"namedRange": book.add_name(named_range_id, &name, range)?}))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct UpdateNamedRange {
    named_range: Name,
    fields: Option<String>,
}

impl Apply for UpdateNamedRange {
    fn apply(self, book: &mut Book) -> Result<Value> {
        let (mask, new) = (Mask::required(self.fields.as_deref(), "NamedRange")?, self.named_range);
        let old = take_name(book, new.named_range_id.as_deref().unwrap_or_default())?;
        let named_range = Name {
            name: if mask.has("name") { new.name } else { Some(old.name) },
            range: if mask.has("range") { new.range } else { Some(old.range) },
            ..new
        };
        AddNamedRange { named_range }.apply(book).map(|_| Value::Null)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct DeleteNamedRange {
    named_range_id: String,
}

impl Apply for DeleteNamedRange {
    fn apply(self, book: &mut Book) -> Result<Value> {
        take_name(book, &self.named_range_id).map(|_| Value::Null)
    }
}

#[derive(Deserialize)]
enum Merge {
    #[serde(rename = "MERGE_ALL")]
    All,
    #[serde(rename = "MERGE_ROWS")]
    Rows,
    #[serde(rename = "MERGE_COLUMNS")]
    Columns,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct MergeCells {
    range: Area,
    merge_type: Option<Merge>,
}

impl Apply for MergeCells {
    fn apply(self, book: &mut Book) -> Result<Value> {
        let rect = book.clip(self.range)?;
        let area = rect.area();
        book.guard(area)?;
        match self.merge_type {
            None | Some(Merge::All) => book.merge(area),
            Some(Merge::Rows) => {
                rect.rows.into_iter().try_for_each(|row| book.merge(Area { rows: (row..row + 1).into(), ..area }))
            }
            Some(Merge::Columns) => rect
                .columns
                .into_iter()
                .try_for_each(|column| book.merge(Area { columns: (column..column + 1).into(), ..area })),
        }
        .map(Value::from)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct UnmergeCells {
    range: Area,
}

impl Apply for UnmergeCells {
    fn apply(self, book: &mut Book) -> Result<Value> {
        book.guard(self.range)?;
        book.unmerge(self.range).map(Value::from)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct FilterSpec {
    #[serde(default)]
    column_index: usize,
    #[serde(default)]
    filter_criteria: Criteria,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct BasicFilter {
    range: Area,
    #[serde(default)]
    criteria: BTreeMap<usize, Criteria>,
    filter_specs: Option<Vec<FilterSpec>>,
    #[serde(default)]
    sort_specs: Vec<SortSpec>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SetBasicFilter {
    filter: BasicFilter,
}

impl Apply for SetBasicFilter {
    fn apply(self, book: &mut Book) -> Result<Value> {
        let BasicFilter { range, criteria, filter_specs, sort_specs } = self.filter;
        let area = book.clip(range)?.area();
        book.guard(area)?;
        let criteria = filter_specs.map_or(criteria, |specs| {
            specs.into_iter().map(|spec| (spec.column_index, spec.filter_criteria)).collect()
        });
        if !criteria.keys().all(|column| area.columns.contains(*column)) {
            refuse!("A filter's column is outside its range.");
        }
        // A filter that is set with sort specs sorts its rows again.
        let body = area.rows.first() + 1..area.rows.limit();
        if !sort_specs.is_empty() && !body.is_empty() {
            book.sort(Area { rows: body.into(), ..area }, &sort_specs)?;
        }
        book.sheet_mut(area.sheet)?.filter = Some(Filter { area, criteria, sorts: sort_specs });
        Ok(Value::Null)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ClearBasicFilter {
    #[serde(default)]
    sheet_id: u32,
}

impl Apply for ClearBasicFilter {
    fn apply(self, book: &mut Book) -> Result<Value> {
        let filter = book.sheet_mut(self.sheet_id)?.filter.take();
        filter.map_or(Ok(()), |filter| book.guard(filter.area)).map(Value::from)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SortRange {
    range: Area,
    sort_specs: Vec<SortSpec>,
}

impl Apply for SortRange {
    fn apply(self, book: &mut Book) -> Result<Value> {
        book.guard(self.range)?;
        book.sort(self.range, &self.sort_specs).map(Value::from)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct ProtectedRange {
    protected_range_id: Option<u32>,
    range: Area,
    description: Option<String>,
    warning_only: Option<bool>,
    #[serde(default)]
    unprotected_ranges: Vec<Area>,
    /// Whoever adds a protection stays one of its editors, and no other caller is told apart.
    #[serde(rename = "editors")]
    _editors: Option<Editors>,
    #[serde(rename = "requestingUserCanEdit")]
    _read_only_field: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Editors {
    #[serde(rename = "users")]
    _users: Option<Vec<String>>,
    #[serde(rename = "groups")]
    _groups: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct AddProtectedRange {
    protected_range: ProtectedRange,
}

fn find_protection(book: &Book, id: u32) -> Option<&Protection> {
    book.sheets.iter().flat_map(|sheet| &sheet.protections).find(|protection| protection.id == id)
}

impl Apply for AddProtectedRange {
    fn apply(self, book: &mut Book) -> Result<Value> {
        let new = self.protected_range;
        book.clip(new.range)?;
        let id = new.protected_range_id.unwrap_or_else(|| book.fresh_id());
        if find_protection(book, id).is_some() {
            refuse!("A protected range with id {id} already exists.");
        }
        if !new.unprotected_ranges.is_empty() && new.range != Area::whole(new.range.sheet) {
            refuse!("Unprotected ranges are only supported on protected sheets.");
        }
        let protection = Protection {
            id,
            area: new.range,
            description: new.description,
            warning_only: new.warning_only == Some(true),
            editable: true,
            exceptions: new.unprotected_ranges,
        };
        let reply = json!({"protectedRange": get::protection(&protection)});
        book.sheet_mut(new.range.sheet)?.protections.push(protection);
        Ok(reply)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct DeleteProtectedRange {
    protected_range_id: u32,
}

impl Apply for DeleteProtectedRange {
    fn apply(self, book: &mut Book) -> Result<Value> {
        let id = self.protected_range_id;
        let area =
            find_protection(book, id).ok_or_else(|| Error::invalid(format!("No protected range with id: {id}")))?.area;
        book.guard(area)?;
        book.sheet_mut(area.sheet)?.protections.retain(|protection| protection.id != id);
        Ok(Value::Null)
    }
}
