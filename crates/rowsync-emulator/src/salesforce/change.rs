//! One row of a write, as every API hands it to the save engine, and how it is read from JSON.

use serde_json::Value;

use super::RowError;
use super::error::ApiError;
use super::field::Field;
use super::object::ID;
use super::store::Store;
use super::value::{from_json, plain};

pub(super) struct Change {
    pub table: usize,
    /// Parsed but not yet normalized, by field position.
    pub values: Vec<(usize, Value)>,
    pub parents: Vec<(ParentKey, Value)>,
    /// A fault found while reading the row.
    pub error: Option<RowError>,
}

/// A lookup that is set through one of the parent's key fields.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct ParentKey {
    pub lookup: usize,
    pub table: usize,
    pub key: usize,
}

impl Change {
    pub fn new(table: usize) -> Self {
        Self { table, values: Vec::new(), parents: Vec::new(), error: None }
    }

    /// Names a record and nothing else. An id that fits no object is left for the save engine to refuse.
    pub fn of_id(store: &Store, id: &str) -> Self {
        Self::new(store.owning(id).unwrap_or_default()).with(ID, id.into())
    }

    pub fn with(mut self, position: usize, value: Value) -> Self {
        self.values.push((position, value));
        self
    }

    pub fn value(&self, position: usize) -> Option<&Value> {
        let found = self.values.iter().find(|(set, _)| *set == position);
        found.map(|(_, value)| value)
    }

    /// Reads a JSON record. What cannot be deserialized sinks the whole request.
    pub fn from_json(store: &Store, table: usize, record: &Value) -> Result<Self, ApiError> {
        let object = &store.tables[table].object;
        let members = record.as_object().ok_or_else(|| ApiError::unparsed("Expected a JSON object"))?;
        let mut change = Self::new(table);
        for (name, value) in members.iter().filter(|(name, _)| *name != "attributes") {
            if let Some(position) = object.position(name) {
                if change.value(position).is_some() {
                    return Err(ApiError::unparsed(format!("Duplicate field: {name}")));
                }
                change.values.push((position, deserialize(&object.fields[position], value)?));
            } else if let Some(lookup) = object.relationship(name) {
                change.read_parent(store, lookup, value)?;
            } else {
                return Err(ApiError::no_column(name, &object.name));
            }
        }
        Ok(change)
    }

    /// As [`from_json`](Self::from_json), for the API, where a field that nobody may write also sinks the request.
    pub fn from_request(store: &Store, table: usize, record: &Value, key: usize) -> Result<Self, ApiError> {
        let change = Self::from_json(store, table, record)?;
        for &(position, _) in &change.values {
            let field = store.tables[table].field(position);
            if position != ID && position != key && !field.createable && !field.updateable {
                return Err(unwritable(field).into());
            }
        }
        Ok(change)
    }

    fn read_parent(&mut self, store: &Store, lookup: usize, nested: &Value) -> Result<(), ApiError> {
        let members = nested.as_object().into_iter().flatten();
        let keys: Vec<_> = members.filter(|(name, _)| *name != "attributes").collect();
        let [(key, value)] = keys[..] else {
            let message = "A foreign key reference must be a nested object with exactly one field";
            return Err(ApiError::bad("INVALID_FIELD", message));
        };
        let field = store.tables[self.table].field(lookup);
        let parent = ParentKey::find(store, field, lookup, nested["attributes"]["type"].as_str(), key)
            .map_err(|message| ApiError::bad("INVALID_FIELD", message))?;
        self.parents.push((parent, deserialize(parent.field(store), value)?));
        Ok(())
    }
}

impl ParentKey {
    /// `object` is needed only where the lookup is polymorphic.
    pub fn find(store: &Store, field: &Field, lookup: usize, object: Option<&str>, key: &str) -> Result<Self, String> {
        let object = match (object, &field.reference_to[..]) {
            (None, [only]) => only,
            (None, _) => return Err(format!("{} is polymorphic, so the parent's type is required", field.name)),
            (Some(object), _) => object,
        };
        let allowed = field.reference_to.iter().any(|parent| parent.eq_ignore_ascii_case(object));
        let table = store.named(object).filter(|_| allowed);
        let table = table.ok_or_else(|| format!("{} cannot refer to {object}", field.name))?;
        let parent = &store.tables[table].object;
        let position = parent.position(key).filter(|&key| parent.fields[key].is_key());
        let key = position
            .ok_or_else(|| format!("Field name provided, {key} is not an External ID or indexed field for {object}"))?;
        Ok(Self { lookup, table, key })
    }

    pub fn field(self, store: &Store) -> &Field {
        store.tables[self.table].field(self.key)
    }

    /// The id of the one parent that holds `value`.
    pub fn resolve(self, store: &Store, value: &Value) -> Result<String, RowError> {
        let table = &store.tables[self.table];
        let problem = match table.holding(self.key, value)[..] {
            [slot] => return Ok(table.id(slot)),
            [] => format!("Foreign key external ID: {} not found", plain(value).to_lowercase()),
            _ => format!("More than 1 record found with foreign key external ID: {}", plain(value)),
        };
        let (key, object) = (&self.field(store).name, &table.object.name);
        Err(RowError::new("INVALID_FIELD", format!("{problem} for field {key} in entity {object}")))
    }
}

pub(super) fn deserialize(field: &Field, value: &Value) -> Result<Value, ApiError> {
    from_json(field.kind, value).ok_or_else(|| {
        let token = match value {
            Value::String(_) => "VALUE_STRING",
            Value::Number(_) => "VALUE_NUMBER_FLOAT",
            Value::Bool(_) => "VALUE_TRUE",
            _ => "START_OBJECT",
        };
        // Salesforce names neither the row nor the field.
        ApiError::unparsed(format!(
            "Cannot deserialize instance of {} from {token} value {} or request may be missing a required field \
             at [line:1, column:1]",
            field.type_name,
            plain(value)
        ))
    })
}

pub(super) fn unwritable(field: &Field) -> RowError {
    let message =
        format!("Unable to create/update fields: {}. Please check the security settings of this field.", field.name);
    RowError::new("INVALID_FIELD_FOR_INSERT_UPDATE", message).on(&field.name)
}
