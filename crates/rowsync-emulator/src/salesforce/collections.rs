//! sObject Collections: up to 200 records in a call.

use serde_json::{Value, json};

use super::change::Change;
use super::error::ApiError;
use super::rest::{Answer, Request};
use super::save::{Operation, Outcome};
use super::{Org, Record, RowError};

const MAX_RECORDS: usize = 200;

impl Org {
    pub(super) fn collections(&mut self, request: &Request, below: &[&str]) -> Answer {
        match (request.method, below) {
            ("POST", []) => self.write_records(request, Operation::Create, None),
            ("PATCH", []) => self.write_records(request, Operation::Update, None),
            ("PATCH", [object, key]) if request.route.version >= 46 => {
                let (table, key) = self.key_at_url(object, key)?;
                let operation = Operation::Upsert { key, update_only: request.update_only() };
                self.write_records(request, operation, Some(table))
            }
            ("DELETE", []) => {
                let ids = list(request, "ids", MAX_RECORDS)?;
                let changes = ids.iter().map(|id| Change::of_id(&self.store, id)).collect();
                Ok(self.write(request, Operation::Delete { hard: false }, changes, request.flag("allOrNone")))
            }
            ("GET" | "POST", [object]) => self.retrieve(request, object),
            (method, [] | [_]) => Err(ApiError::wrong_method(method)),
            _ => Err(ApiError::not_found()),
        }
    }

    /// The table and the key field that an upsert's URL names.
    pub(super) fn key_at_url(&self, object: &str, key: &str) -> Result<(usize, usize), ApiError> {
        let table = self.store.at_url(object)?;
        let object = &self.store.tables[table].object;
        let key = object.position(key).filter(|&key| object.fields[key].is_key());
        Ok((table, key.ok_or_else(ApiError::not_found)?))
    }

    fn write_records(&mut self, request: &Request, operation: Operation, only: Option<usize>) -> Answer {
        let mut members = request.body.as_object().into_iter().flat_map(Record::keys);
        if let Some(name) = members.find(|name| !matches!(name.as_str(), "allOrNone" | "records")) {
            return Err(ApiError::unparsed(format!("Unrecognized field \"{name}\"")));
        }
        let records = request.body["records"].as_array().filter(|records| !records.is_empty());
        let records = records.ok_or_else(|| ApiError::unparsed("The request must have a list of records"))?;
        check_count(records.len(), MAX_RECORDS)?;
        let mut changes = Vec::with_capacity(records.len());
        for record in records {
            let table = record["attributes"]["type"].as_str().and_then(|name| self.store.named(name));
            let table = table.filter(|&table| only.is_none_or(|only| only == table)).ok_or_else(|| {
                ApiError::bad(
                    "INVALID_TYPE",
                    "Each record needs attributes.type, naming an object that the request can save",
                )
            })?;
            changes.push(Change::from_request(&self.store, table, record, operation.key())?);
        }
        if changes.chunk_by(|a, b| a.table == b.table).count() > 10 {
            return Err(ApiError::bad(
                "INVALID_BATCH_OPERATION",
                "Cannot have more than 10 chunks in a single operation.",
            ));
        }
        Ok(self.write(request, operation, changes, request.body["allOrNone"] == true))
    }

    fn write(
        &mut self,
        request: &Request,
        operation: Operation,
        changes: Vec<Change>,
        all_or_none: bool,
    ) -> (u16, Value) {
        let savepoint = self.store.savepoint();
        let outcomes = self.save(operation, changes, &request.context());
        let rolled_back = all_or_none && outcomes.iter().any(Result::is_err);
        if rolled_back {
            self.store.roll_back(savepoint);
        }
        let results = outcomes.into_iter().map(|outcome| result(outcome, operation, rolled_back));
        (200, results.collect())
    }

    fn retrieve(&self, request: &Request, object: &str) -> Answer {
        let table = &self.store.tables[self.store.at_url(object)?];
        let fields = super::sobjects::positions(table, &list(request, "fields", usize::MAX)?)?;
        let ids = list(request, "ids", 2000)?;
        let records = ids.iter().map(|id| match table.by_id(id) {
            Some((_, row)) if !row.deleted => table.show(row, &fields, request.route.version),
            _ => Value::Null,
        });
        Ok((200, records.collect()))
    }
}

/// A list from the body of a `POST`, or else from the query.
fn list<'a>(request: &'a Request, name: &str, max: usize) -> Result<Vec<&'a str>, ApiError> {
    let items: Option<Vec<_>> = if request.method == "POST" {
        request.body[name].as_array().and_then(|items| items.iter().map(Value::as_str).collect())
    } else {
        request.param(name).filter(|items| !items.is_empty()).map(|items| items.split(',').collect())
    };
    let items = items.filter(|items| !items.is_empty());
    let items = items.ok_or_else(|| ApiError::bad("MISSING_ARGUMENT", format!("{name} is required")))?;
    check_count(items.len(), max)?;
    Ok(items)
}

fn check_count(count: usize, max: usize) -> Result<(), ApiError> {
    if count > max {
        let message = format!("record limit reached. cannot submit more than {max} records into this call");
        return Err(ApiError::bad("EXCEEDED_ID_LIMIT", message));
    }
    Ok(())
}

/// One row's entry in a reply.
pub(super) fn result(outcome: Outcome, operation: Operation, rolled_back: bool) -> Value {
    match outcome {
        Err(error) => json!({"success": false, "errors": [error.to_json()]}),
        Ok(saved) if rolled_back => {
            let message =
                "Record rolled back because not all records were valid and the request was using AllOrNone header";
            let error = RowError::new("ALL_OR_NONE_OPERATION_ROLLED_BACK", message);
            json!({"id": saved.id, "success": false, "errors": [error.to_json()]})
        }
        Ok(saved) if matches!(operation, Operation::Upsert { .. }) => {
            json!({"id": saved.id, "success": true, "errors": [], "created": saved.created})
        }
        Ok(saved) => json!({"id": saved.id, "success": true, "errors": []}),
    }
}
