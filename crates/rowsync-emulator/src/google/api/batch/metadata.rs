//! Requests on developer metadata.

use std::collections::HashSet;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::Apply;
use crate::google::api::data_filter::{DataFilter, Place};
use crate::google::api::put_list;
use crate::google::error::{Error, Result, refuse};
use crate::google::mask::Mask;
use crate::google::model::book::Book;
use crate::google::model::metadata::{Location, Metadata, Visibility};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Entry {
    metadata_id: Option<i32>,
    metadata_key: Option<String>,
    metadata_value: Option<String>,
    location: Option<Place>,
    visibility: Option<Visibility>,
}

fn required<T>(value: Option<T>, name: &str) -> Result<T> {
    value.ok_or_else(|| Error::invalid(format!("Developer metadata must have a {name} specified.")))
}

impl Entry {
    fn key(&self) -> Result<String> {
        required(self.metadata_key.clone().filter(|key| !key.is_empty()), "key")
    }

    fn location(&self, book: &Book) -> Result<Location> {
        required(self.location, "location")?.location(book)
    }
}

fn matching(book: &Book, filters: &[DataFilter]) -> Result<HashSet<u32>> {
    let mut ids = HashSet::new();
    for filter in filters {
        ids.extend(filter.metadata(book)?.iter().map(|entry| entry.id));
    }
    Ok(ids)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct CreateDeveloperMetadata {
    developer_metadata: Entry,
}

impl Apply for CreateDeveloperMetadata {
    fn apply(self, book: &mut Book) -> Result<Value> {
        let new = self.developer_metadata;
        let id = match new.metadata_id {
            None => book.fresh_id(),
            Some(id @ 1..) => id.unsigned_abs(),
            Some(_) => refuse!("A developer metadata ID must be positive."),
        };
        if book.metadata.iter().any(|entry| entry.id == id) {
            refuse!(
                "Cannot add developer metadata with ID [{id}] because developer metadata with that ID already exists."
            );
        }
        let entry = Metadata {
            id,
            key: new.key()?,
            location: new.location(book)?,
            visibility: required(new.visibility, "visibility")?,
            value: new.metadata_value.unwrap_or_default(),
        };
        let reply = json!({"developerMetadata": entry.json()});
        Arc::make_mut(&mut book.metadata).push(entry);
        book.check_metadata_budget().map(|()| reply)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct UpdateDeveloperMetadata {
    data_filters: Vec<DataFilter>,
    developer_metadata: Entry,
    fields: Option<String>,
}

impl Apply for UpdateDeveloperMetadata {
    fn apply(self, book: &mut Book) -> Result<Value> {
        let (mask, new) = (Mask::required(self.fields.as_deref(), "Metadata")?, self.developer_metadata);
        let ids = matching(book, &self.data_filters)?;
        let location = mask.has("location").then(|| new.location(book)).transpose()?;
        let mut updated = Vec::new();
        for entry in Arc::make_mut(&mut book.metadata).iter_mut().filter(|entry| ids.contains(&entry.id)) {
            if mask.has("metadataId") && new.metadata_id.is_some_and(|id| i64::from(id) != i64::from(entry.id)) {
                return Err(Error::unsupported("changing a developer metadata ID"));
            }
            if mask.has("metadataKey") {
                entry.key = new.key()?;
            }
            if mask.has("metadataValue") {
                entry.value = new.metadata_value.clone().unwrap_or_default();
            }
            if mask.has("visibility") {
                entry.visibility = required(new.visibility, "visibility")?;
            }
            entry.location = location.unwrap_or(entry.location);
            updated.push(entry.json());
        }
        let mut reply = json!({});
        put_list(&mut reply, "developerMetadata", updated);
        book.check_metadata_budget().map(|()| reply)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct DeleteDeveloperMetadata {
    data_filter: DataFilter,
}

impl Apply for DeleteDeveloperMetadata {
    fn apply(self, book: &mut Book) -> Result<Value> {
        let ids = matching(book, &[self.data_filter])?;
        let deleted = Arc::make_mut(&mut book.metadata).extract_if(.., |entry| ids.contains(&entry.id));
        let mut reply = json!({});
        put_list(&mut reply, "deletedDeveloperMetadata", deleted.map(|entry| entry.json()));
        Ok(reply)
    }
}
