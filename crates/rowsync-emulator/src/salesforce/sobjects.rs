//! Describe, and calls on a single record.

use serde_json::{Value, json};

use super::Org;
use super::change::{Change, deserialize};
use super::collections::result;
use super::error::ApiError;
use super::object::ID;
use super::rest::{Answer, Request};
use super::save::Operation;
use super::table::Table;

impl Org {
    pub(super) fn sobjects(&mut self, request: &Request, below: &[&str]) -> Answer {
        let Some((object, below)) = below.split_first() else {
            let tables = self.store.tables.iter().enumerate();
            let current = tables.filter(|(number, table)| self.store.named(&table.object.name) == Some(*number));
            let objects: Vec<_> = current.map(|(_, table)| &table.object).collect();
            return Ok((200, json!({"encoding": "UTF-8", "maxBatchSize": 200, "sobjects": objects})));
        };
        let table = self.store.at_url(object)?;
        match (request.method, below) {
            ("GET", ["describe"]) => Ok((200, self.store.tables[table].object.describe())),
            ("POST", []) => {
                let change = Change::from_request(&self.store, table, request.body, ID)?;
                self.write_one(request, Operation::Create, change)
            }
            (method, [] | ["describe"]) => Err(ApiError::wrong_method(method)),
            (_, [id]) => self.one_record(request, table, ID, id),
            // Salesforce takes these endings for a choice of format.
            (_, [_, value]) if [".json", ".xml", ".html"].iter().any(|end| value.ends_with(end)) => {
                Err(ApiError::not_found())
            }
            (_, [key, value]) => {
                let (_, key) = self.key_at_url(object, key)?;
                self.one_record(request, table, key, value)
            }
            _ => Err(ApiError::not_found()),
        }
    }

    fn one_record(&mut self, request: &Request, number: usize, key: usize, value: &str) -> Answer {
        let table = &self.store.tables[number];
        let version = request.route.version;
        let value = deserialize(table.field(key), &value.into())?;
        let slots = table.holding(key, &value);
        if slots.len() > 1 {
            return Ok((300, slots.iter().map(|&slot| table.url(version, &table.id(slot))).collect()));
        }
        let row = slots.first().and_then(|&slot| table.get(slot)).ok_or_else(ApiError::not_found);
        match request.method {
            "GET" => {
                let fields = match request.param("fields") {
                    Some(names) => positions(table, &names.split(',').collect::<Vec<_>>())?,
                    None => table.object.visible().map(|(position, _)| position).collect(),
                };
                Ok((200, table.show(row?, &fields, version)))
            }
            "PATCH" => {
                let change = Change::from_request(&self.store, number, request.body, key)?;
                if change.value(key).is_some() {
                    let message =
                        format!("The {} field should not be specified in the sobject data.", table.field(key).name);
                    return Err(ApiError::bad("INVALID_FIELD", message));
                }
                let upsert = Operation::Upsert { key, update_only: request.update_only() };
                let operation = if key == ID { Operation::Update } else { upsert };
                self.write_one(request, operation, change.with(key, value))
            }
            "DELETE" => {
                let id = if key == ID { value } else { row?.values[ID].clone() };
                self.write_one(request, Operation::Delete { hard: false }, Change::new(number).with(ID, id))
            }
            method => Err(ApiError::wrong_method(method)),
        }
    }

    fn write_one(&mut self, request: &Request, operation: Operation, change: Change) -> Answer {
        let saved = self.save_one(operation, change, &request.context())?;
        Ok(match operation {
            Operation::Update | Operation::Delete { .. } => (204, Value::Null),
            _ => (if saved.created { 201 } else { 200 }, result(Ok(saved), operation, false)),
        })
    }
}

/// The fields that a retrieve names. `Id` always comes too.
pub(super) fn positions(table: &Table, names: &[&str]) -> Result<Vec<usize>, ApiError> {
    let object = &table.object;
    let named = names.iter().map(|name| object.position(name).ok_or_else(|| ApiError::no_column(name, &object.name)));
    named.chain([Ok(ID)]).collect()
}
