//! A test's view of the schema and the records.

use serde_json::Value;

use super::change::Change;
use super::object::ID;
use super::save::{Context, Operation, Outcome};
use super::{Field, Object, Org, Record, RowError, Salesforce};

impl Salesforce {
    /// Adds an object with no records, in place of any of the same name.
    pub fn add_object(&self, object: Object) {
        self.org().store.add(object);
    }

    /// Adds a field to an object, or redefines the one of the same name and keeps its values.
    pub fn add_field(&self, object: &str, field: Field) {
        let mut org = self.org();
        let table = org.table(object);
        org.store.tables[table].define(field);
    }

    /// Takes a field out of the API's sight, as field-level security does.
    pub fn hide_field(&self, object: &str, field: &str) {
        let mut org = self.org();
        let (table, position) = org.field(object, field);
        org.store.tables[table].object.fields[position].hidden = true;
    }

    /// The records of an object that are not deleted, oldest first.
    pub fn records(&self, object: &str) -> Vec<Record> {
        let org = self.org();
        let table = &org.store.tables[org.table(object)];
        table.live().map(|(_, row)| table.record(row)).collect()
    }

    /// How many [`records`](Self::records) an object has.
    pub fn count(&self, object: &str) -> usize {
        let org = self.org();
        org.store.tables[org.table(object)].live().count()
    }

    /// The oldest record whose `field` is exactly `value`.
    pub fn find(&self, object: &str, field: &str, value: impl Into<Value>) -> Option<Record> {
        let (org, value) = (self.org(), value.into());
        let (table, position) = org.field(object, field);
        let table = &org.store.tables[table];
        let (_, row) = table.live().find(|(_, row)| row.values[position] == value)?;
        Some(table.record(row))
    }

    /// Every record that a SOQL query selects, with only the selected fields and no `attributes`.
    pub fn query(&self, soql: &str) -> Result<Vec<Record>, RowError> {
        self.org().select(soql).map_err(|refusal| refusal.error)
    }

    /// Creates a record from a JSON object, and returns its id.
    ///
    /// Like [`update`](Self::update) and [`delete`](Self::delete), it keeps to the schema's types and constraints,
    /// but may write read-only fields and meets no rule, lock or limit.
    pub fn insert(&self, object: &str, fields: Value) -> Result<String, RowError> {
        let mut org = self.org();
        let change = Change::from_json(&org.store, org.table(object), &fields).map_err(|refusal| refusal.error)?;
        self.by_hand(&mut org, Operation::Create, change).map(|saved| saved.id)
    }

    /// Sets some fields of the record with this id.
    pub fn update(&self, id: &str, fields: Value) -> Result<(), RowError> {
        let mut org = self.org();
        let table = Change::of_id(&org.store, id).table;
        let change = Change::from_json(&org.store, table, &fields).map_err(|refusal| refusal.error)?;
        self.by_hand(&mut org, Operation::Update, change.with(ID, id.into())).map(|_| ())
    }

    /// Moves the record with this id to the recycle bin, and clears the lookups to it.
    pub fn delete(&self, id: &str) -> Result<(), RowError> {
        let mut org = self.org();
        let change = Change::of_id(&org.store, id);
        self.by_hand(&mut org, Operation::Delete { hard: false }, change).map(|_| ())
    }

    /// How many rows the API has tried to save so far, by any transport and with any outcome.
    pub fn rows_received(&self) -> usize {
        self.org().rows_received
    }

    fn by_hand(&self, org: &mut Org, operation: Operation, change: Change) -> Outcome {
        let mut context = Context::at((self.clock)());
        context.by_hand = true;
        org.save_one(operation, change, &context)
    }
}

impl Org {
    /// The table that a test names.
    pub(super) fn table(&self, object: &str) -> usize {
        let table = self.store.named(object);
        table.unwrap_or_else(|| panic!("the emulated org has no object {object}; add it with add_object"))
    }

    /// The table and the field that a test names.
    pub(super) fn field(&self, object: &str, field: &str) -> (usize, usize) {
        let table = self.table(object);
        let position = self.store.tables[table].object.position(field);
        (table, position.unwrap_or_else(|| panic!("{object} has no field {field}; add it with add_field")))
    }
}
