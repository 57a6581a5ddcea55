//! One spreadsheet: its tabs, names and protections.

use std::sync::Arc;

use serde::Serialize;

use super::a1;
use super::area::{Area, Axis};
use super::content::Content;
use super::metadata::{Location, Metadata};
use super::sheet::{Sheet, same_name};
use crate::google::error::{Error, Result, refuse};

pub const NEW_ROWS: usize = 1000;
pub const NEW_COLUMNS: usize = 26;
const MAX_COLUMNS: usize = 18_278;
const MAX_TITLE: usize = 100;

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct NamedRange {
    pub named_range_id: String,
    pub name: String,
    pub range: Area,
}

/// A cell whose value a client wrote: the tab's id, the row and the column.
pub type Written = (u32, u32, u32);

#[derive(Clone, Debug)]
pub struct Book {
    pub id: String,
    pub title: String,
    pub time_zone: String,
    pub sheets: Vec<Sheet>,
    pub names: Vec<NamedRange>,
    pub metadata: Arc<Vec<Metadata>>,
    pub cell_limit: usize,
    /// What the request in hand has written so far.
    pub written: Vec<Written>,
    last_id: u32,
}

impl Book {
    pub fn new(id: String, title: &str, cell_limit: usize) -> Self {
        Self {
            id,
            title: title.into(),
            time_zone: "Etc/GMT".into(),
            sheets: Vec::new(),
            names: Vec::new(),
            metadata: Arc::default(),
            cell_limit,
            written: Vec::new(),
            last_id: 1,
        }
    }

    pub fn url(&self) -> String {
        format!("https://docs.google.com/spreadsheets/d/{}/edit", self.id)
    }

    /// A positive 31-bit id that looks random, as Google's do, but is the same in every run.
    pub fn fresh_id(&mut self) -> u32 {
        self.last_id = (u64::from(self.last_id) * 950_706_376 % i32::MAX as u64) as u32;
        self.last_id
    }

    pub fn position(&self, id: u32) -> Result<usize> {
        let position = self.sheets.iter().position(|sheet| sheet.id == id);
        position.ok_or_else(|| Error::invalid(format!("No grid with id: {id}")))
    }

    pub fn sheet(&self, id: u32) -> Result<&Sheet> {
        Ok(&self.sheets[self.position(id)?])
    }

    pub fn sheet_mut(&mut self, id: u32) -> Result<&mut Sheet> {
        self.position(id).map(|position| &mut self.sheets[position])
    }

    pub fn titled(&self, title: &str) -> Option<&Sheet> {
        self.sheets.iter().find(|sheet| same_name(&sheet.title, title))
    }

    pub fn named(&self, name: &str) -> Option<Area> {
        self.names.iter().find(|named| same_name(&named.name, name)).map(|named| named.range)
    }

    pub fn record_write(&mut self, sheet: u32, row: usize, column: usize) {
        self.written.push((sheet, row as u32, column as u32));
    }

    /// Refuses a size for the tab `id` that the spreadsheet has no room for.
    pub fn check_size(&self, id: u32, rows: usize, columns: usize) -> Result<()> {
        let others = self.sheets.iter().filter(|sheet| sheet.id != id);
        let taken: usize = others.map(|sheet| sheet.rows.len() * sheet.columns.len()).sum();
        if rows.saturating_mul(columns).saturating_add(taken) > self.cell_limit {
            refuse!(
                "This action would increase the number of cells in the workbook above the limit of {} cells.",
                self.cell_limit
            );
        }
        if columns > MAX_COLUMNS {
            refuse!("This action would increase the number of columns above the limit of {MAX_COLUMNS}.");
        }
        Ok(())
    }

    fn check_title(&self, id: u32, title: &str) -> Result<()> {
        if title.is_empty() {
            refuse!("The sheet name cannot be empty.");
        }
        if title.encode_utf16().count() > MAX_TITLE {
            refuse!("The sheet name cannot be greater than {MAX_TITLE} characters.");
        }
        if self.titled(title).is_some_and(|other| other.id != id) {
            refuse!("A sheet with the name \"{title}\" already exists. Please enter another name.");
        }
        Ok(())
    }

    pub fn add_sheet(&mut self, id: Option<u32>, title: &str, rows: usize, columns: usize) -> Result<u32> {
        let id = id.unwrap_or_else(|| if self.sheets.is_empty() { 0 } else { self.fresh_id() });
        if i32::try_from(id).is_err() {
            refuse!("Invalid value at 'sheet_id' (TYPE_INT32), {id}");
        }
        if self.sheet(id).is_ok() {
            refuse!("Sheet with id {id} already exists.");
        }
        if rows == 0 || columns == 0 {
            refuse!("A sheet must have at least one row and one column.");
        }
        self.check_title(id, title)?;
        self.check_size(id, rows, columns)?;
        self.sheets.push(Sheet {
            id,
            title: title.into(),
            rows: Arc::new(std::iter::repeat_n(Arc::default(), rows).collect()),
            columns: vec![Default::default(); columns],
            ..Sheet::default()
        });
        Ok(id)
    }

    pub fn delete_sheet(&mut self, id: u32) -> Result<()> {
        let position = self.position(id)?;
        if self.sheets.iter().all(|sheet| sheet.hidden || sheet.id == id) {
            refuse!("You can't remove all the sheets in a document.");
        }
        self.sheets.remove(position);
        self.names.retain(|named| named.range.sheet != id);
        Arc::make_mut(&mut self.metadata).retain(|entry| Location::sheet(entry.location) != Some(id));
        Ok(())
    }

    pub fn rename_sheet(&mut self, id: u32, title: &str) -> Result<()> {
        self.check_title(id, title)?;
        let old = std::mem::replace(&mut self.sheet_mut(id)?.title, title.into());
        for sheet in &mut self.sheets {
            sheet.rewrite_formulas(|formula, _| formula.renamed(&old, title));
        }
        Ok(())
    }

    pub fn hide_sheet(&mut self, id: u32, hidden: bool) -> Result<()> {
        if hidden && self.sheets.iter().all(|sheet| sheet.hidden || sheet.id == id) {
            refuse!("You can't hide all the sheets in a document.");
        }
        self.sheet_mut(id)?.hidden = hidden;
        Ok(())
    }

    pub fn freeze(&mut self, id: u32, axis: Axis, count: usize) -> Result<()> {
        let sheet = self.sheet_mut(id)?;
        if count >= sheet.count(axis) {
            refuse!("You can't freeze all visible {}s on the sheet.", axis.noun());
        }
        sheet.frozen[axis as usize] = count;
        Ok(())
    }

    pub fn add_name(&mut self, id: Option<String>, name: &str, range: Area) -> Result<NamedRange> {
        self.clip(range)?;
        let plain = name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '.');
        if !plain || !name.starts_with(|c: char| c.is_alphabetic() || c == '_') || a1::cells(0, name).is_some() {
            refuse!("The name given to this range is invalid.");
        }
        if self.named(name).is_some() {
            refuse!("Cannot add named range with name {name}, a named range with that name already exists.");
        }
        let id = id.unwrap_or_else(|| self.fresh_id().to_string());
        if self.names.iter().any(|named| named.named_range_id == id) {
            refuse!("A named range with id {id} already exists.");
        }
        let named = NamedRange { named_range_id: id, name: name.into(), range };
        self.names.push(named.clone());
        Ok(named)
    }

    /// Keeps the top-left value and discards the others.
    pub fn merge(&mut self, area: Area) -> Result<()> {
        let rect = self.clip(area)?;
        self.unmerge(area)?;
        let sheet = self.sheet_mut(area.sheet)?;
        for (row, column) in rect.cells().skip(1) {
            sheet.edit(row, column, |slot| slot.content = Content::default());
        }
        if rect.cells().nth(1).is_some() {
            sheet.merges.push(rect.area());
        }
        Ok(())
    }

    pub fn unmerge(&mut self, area: Area) -> Result<()> {
        let merges = &mut self.sheet_mut(area.sheet)?.merges;
        if merges.iter().any(|merge| area.overlap(*merge).is_some() && !area.covers(*merge)) {
            refuse!("You must select all cells in a merged range to merge or unmerge them.");
        }
        merges.retain(|merge| !area.covers(*merge));
        Ok(())
    }

    /// Refuses a client's change to an area that it may not edit.
    pub fn guard(&self, area: Area) -> Result<()> {
        self.guard_by(area.sheet, |protected| protected.overlap(area))
    }

    /// As [`Self::guard`], for new lines at `at`. They touch a protection that they would stretch.
    pub fn guard_insert(&self, sheet: u32, axis: Axis, at: usize) -> Result<()> {
        self.guard_by(sheet, |protected| {
            let inside = protected.span(axis).start.is_none_or(|start| start < at);
            protected.overlap(Area::lines(sheet, axis, at..at + 1)).filter(|_| inside)
        })
    }

    fn guard_by(&self, sheet: u32, touched: impl Fn(Area) -> Option<Area>) -> Result<()> {
        for protection in &self.sheet(sheet)?.protections {
            if !protection.warning_only
                && !protection.editable
                && let Some(part) = touched(protection.area)
                && !protection.exceptions.iter().any(|exception| exception.covers(part))
            {
                refuse!(
                    "You are trying to edit a protected cell or object. \
                     Please contact the spreadsheet owner to remove protection if you need to edit."
                );
            }
        }
        Ok(())
    }
}
