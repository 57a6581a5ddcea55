//! The records of one object, with an index on each key field.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::field::Field;
use super::object::{ID, Object};
use super::value::fold;
use super::{Record, id};

#[derive(Clone)]
pub(super) struct Row {
    /// In the order of the object's fields.
    pub values: Vec<Value>,
    /// In the recycle bin.
    pub deleted: bool,
}

/// The slots of live rows, by folded value.
type Index = HashMap<String, Vec<usize>>;

pub(super) struct Table {
    pub object: Object,
    pub prefix: String,
    /// A slot is never used twice, as an id is not.
    rows: Vec<Option<Row>>,
    indexes: Vec<(usize, Index)>,
}

impl Table {
    pub fn new(mut object: Object, prefix: String) -> Self {
        object.key_prefix = Some(prefix.clone());
        let mut table = Self { object, prefix, rows: Vec::new(), indexes: Vec::new() };
        table.index_keys();
        table
    }

    pub fn field(&self, position: usize) -> &Field {
        &self.object.fields[position]
    }

    pub fn define(&mut self, field: Field) {
        let initial = field.initial();
        self.object.define(field);
        for row in self.rows.iter_mut().flatten() {
            row.values.resize(self.object.fields.len(), initial.clone());
        }
        self.index_keys();
    }

    fn index_keys(&mut self) {
        for position in ID + 1..self.object.fields.len() {
            if self.field(position).is_key() || self.field(position).unique {
                self.index(position);
            }
        }
    }

    pub fn index(&mut self, position: usize) {
        let mut index = Index::new();
        for (slot, row) in self.live() {
            if let Some(key) = fold(self.field(position), &row.values[position]) {
                index.entry(key).or_default().push(slot);
            }
        }
        self.indexes.retain(|(indexed, _)| *indexed != position);
        self.indexes.push((position, index));
    }

    /// The live rows whose field folds to `key`, or `None` if the field has no index.
    pub fn find(&self, position: usize, key: &str) -> Option<Vec<usize>> {
        if position == ID {
            let live = self.by_id(key).filter(|(_, row)| !row.deleted);
            return Some(live.map(|(slot, _)| slot).into_iter().collect());
        }
        let (_, index) = self.indexes.iter().find(|(indexed, _)| *indexed == position)?;
        Some(index.get(key).cloned().unwrap_or_default())
    }

    /// The live rows that hold `value` in an indexed field.
    pub fn holding(&self, position: usize, value: &Value) -> Vec<usize> {
        let key = fold(self.field(position), value);
        key.and_then(|key| self.find(position, &key)).unwrap_or_default()
    }

    /// The row with this id of either length, even if it is in the recycle bin.
    pub fn by_id(&self, id: &str) -> Option<(usize, &Row)> {
        let slot = id::slot(&id::to_18(id).filter(|id| id.starts_with(&self.prefix))?)?;
        Some((slot, self.get(slot)?))
    }

    pub fn get(&self, slot: usize) -> Option<&Row> {
        self.rows.get(slot)?.as_ref()
    }

    pub fn id(&self, slot: usize) -> String {
        id::make(&self.prefix, slot)
    }

    pub fn next_slot(&self) -> usize {
        self.rows.len()
    }

    pub fn all(&self) -> impl Iterator<Item = (usize, &Row)> {
        let rows = self.rows.iter().enumerate();
        rows.filter_map(|(slot, row)| Some((slot, row.as_ref()?)))
    }

    pub fn live(&self) -> impl Iterator<Item = (usize, &Row)> {
        self.all().filter(|(_, row)| !row.deleted)
    }

    /// Fills or empties a slot, and returns what it held.
    pub fn put(&mut self, slot: usize, row: Option<Row>) -> Option<Row> {
        if slot >= self.rows.len() {
            self.rows.resize(slot + 1, None);
        }
        let old = std::mem::replace(&mut self.rows[slot], row);
        for (position, index) in &mut self.indexes {
            let key = |row: &Option<Row>| {
                let row = row.as_ref().filter(|row| !row.deleted)?;
                fold(&self.object.fields[*position], &row.values[*position])
            };
            let (was, is) = (key(&old), key(&self.rows[slot]));
            if was == is {
                continue;
            }
            if let Some(slots) = was.and_then(|key| index.get_mut(&key)) {
                slots.retain(|&other| other != slot);
            }
            if let Some(key) = is {
                index.entry(key).or_default().push(slot);
            }
        }
        old
    }

    /// Every field by name, hidden ones too.
    pub fn record(&self, row: &Row) -> Record {
        let names = self.object.fields.iter().map(|field| field.name.clone());
        names.zip(row.values.iter().cloned()).collect()
    }

    pub fn url(&self, version: u32, id: &str) -> String {
        format!("/services/data/v{version}.0/sobjects/{}/{id}", self.object.name)
    }

    /// The row as the API shows it, with only these fields.
    pub fn show(&self, row: &Row, fields: &[usize], version: u32) -> Value {
        let url = self.url(version, row.values[ID].as_str().unwrap_or_default());
        let mut shown = json!({"attributes": {"type": self.object.name, "url": url}});
        for &position in fields {
            shown[&self.field(position).name] = row.values[position].clone();
        }
        shown
    }
}
