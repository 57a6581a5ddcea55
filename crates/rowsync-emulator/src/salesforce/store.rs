//! All of the org's tables, and the undo log of the request in progress.

use std::collections::HashSet;

use serde_json::Value;

use super::error::ApiError;
use super::object::Object;
use super::table::{Row, Table};

#[derive(Default)]
pub(super) struct Store {
    /// An object that is defined again gets a new table, so that open jobs and cursors keep their positions.
    pub tables: Vec<Table>,
    undo: Vec<(usize, usize, Option<Row>)>,
}

impl Store {
    pub fn add(&mut self, object: Object) {
        let usable = |prefix: &String| {
            let owner = self.tables.iter().find(|table| table.prefix == *prefix);
            prefix.len() == 3
                && prefix.bytes().all(|byte| byte.is_ascii_alphanumeric())
                && owner.is_none_or(|table| table.object.name == object.name)
        };
        let custom = (0xa00..).map(|number| format!("{number:x}"));
        let prefix = object.key_prefix.clone().into_iter().chain(custom.take(0x600)).find(usable);
        self.tables.push(Table::new(object, prefix.unwrap_or_else(|| "zzz".to_owned())));
    }

    pub fn named(&self, name: &str) -> Option<usize> {
        self.tables.iter().rposition(|table| table.object.name.eq_ignore_ascii_case(name))
    }

    /// The object that a URL names.
    pub fn at_url(&self, name: &str) -> Result<usize, ApiError> {
        self.named(name).ok_or_else(ApiError::not_found)
    }

    pub fn owning(&self, id: &str) -> Option<usize> {
        self.tables.iter().rposition(|table| id.starts_with(&table.prefix))
    }

    /// The record with this id, in whichever table, even if it is in the recycle bin.
    pub fn by_id(&self, id: &str) -> Option<(&Table, &Row)> {
        let table = &self.tables[self.owning(id)?];
        Some((table, table.by_id(id)?.1))
    }

    pub fn put(&mut self, table: usize, slot: usize, row: Option<Row>) {
        let old = self.tables[table].put(slot, row);
        self.undo.push((table, slot, old));
    }

    /// Moves a row to the recycle bin.
    pub fn recycle(&mut self, table: usize, slot: usize) {
        let mut row = self.tables[table].get(slot).cloned();
        if let Some(row) = &mut row {
            row.deleted = true;
            if let Some(flag) = self.tables[table].object.position("IsDeleted") {
                row.values[flag] = true.into();
            }
        }
        self.put(table, slot, row);
    }

    /// Clears the lookups to deleted records of `parent`, or deletes the children where the field cascades.
    pub fn orphan(&mut self, parent: usize, ids: &HashSet<String>) {
        let name = self.tables[parent].object.name.clone();
        for table in 0..self.tables.len() {
            for position in 0..self.tables[table].object.fields.len() {
                if self.tables[table].field(position).reference_to.contains(&name) {
                    self.orphan_through(table, position, ids);
                }
            }
        }
    }

    fn orphan_through(&mut self, table: usize, lookup: usize, ids: &HashSet<String>) {
        let children = self.tables[table].live();
        let children: Vec<_> = children
            .filter(|(_, row)| row.values[lookup].as_str().is_some_and(|id| ids.contains(id)))
            .map(|(slot, row)| (slot, row.clone()))
            .collect();
        let mut cascaded = HashSet::new();
        for (slot, mut row) in children {
            if self.tables[table].field(lookup).cascade_delete {
                cascaded.insert(self.tables[table].id(slot));
                self.recycle(table, slot);
            } else {
                row.values[lookup] = Value::Null;
                self.put(table, slot, Some(row));
            }
        }
        if !cascaded.is_empty() {
            self.orphan(table, &cascaded);
        }
    }

    pub fn savepoint(&self) -> usize {
        self.undo.len()
    }

    pub fn roll_back(&mut self, savepoint: usize) {
        for (table, slot, row) in self.undo.drain(savepoint..).rev() {
            self.tables[table].put(slot, row);
        }
    }

    pub fn commit(&mut self) {
        self.undo.clear();
    }
}
