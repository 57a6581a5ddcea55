//! The JSON of sObject Collections, alone or inside `/composite`.

use std::collections::BTreeMap;

use rowsync_core::Value;
use rowsync_http::Request;
use serde::ser::{Error as _, SerializeMap};
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

use super::{Operation, Row, Settings, spelled};
use crate::api::{Api, WRITE_TIMEOUT};
use crate::schema::{Binding, Parent};
use crate::{AssignmentRules, DuplicateRules};

/// The request for these collections, each of at most 200 rows with one operation.
pub(super) fn request(api: &Api, settings: &Settings, binding: &Binding, parts: &[&[Row]]) -> Request {
    let headers = headers(settings);
    // Two upserts that overlap can each add the record, unless the org keeps the key unique.
    let upserts = parts.iter().copied().flatten().any(|row| row.operation == Operation::Upsert);
    let repeatable = binding.key_column().info.unique || !upserts;
    let parts: Vec<Subrequest> =
        parts.iter().enumerate().map(|(at, rows)| Subrequest::new(api, binding, &headers, at, rows)).collect();
    let request = match &parts[..] {
        [Subrequest { url, body: None, .. }] => Request::delete(url),
        [Subrequest { url, body: Some(body), .. }] => Request::patch(url).json(body).gzip(),
        parts => {
            let body = Composite { all_or_none: false, collate_subrequests: false, composite_request: parts };
            Request::post(api.path("composite")).json(&body).gzip()
        }
    };
    // It is not known whether the outer headers reach subrequests, so they stand in both places.
    let request = headers.iter().fold(request, |request, (name, value)| request.header(name, value));
    request.repeatable(repeatable).timeout(WRITE_TIMEOUT)
}

type Headers<'a> = BTreeMap<&'static str, &'a str>;

fn headers(settings: &Settings) -> Headers<'_> {
    // Without this header, Salesforce runs assignment rules.
    let assign = match &settings.assignment_rules {
        AssignmentRules::Off => "FALSE",
        AssignmentRules::Active => "TRUE",
        AssignmentRules::Rule(id) => id,
    };
    let mut headers = Headers::from([("Sforce-Auto-Assign", assign)]);
    if settings.duplicate_rules == DuplicateRules::Allow {
        headers.insert(
            "Sforce-Duplicate-Rule-Header",
            "allowSave=true; includeRecordDetails=false; runAsCurrentUser=false",
        );
    }
    headers
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Composite<'a> {
    all_or_none: bool,
    collate_subrequests: bool,
    composite_request: &'a [Subrequest<'a>],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Subrequest<'a> {
    method: &'static str,
    url: String,
    reference_id: String,
    http_headers: &'a Headers<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<Collection<'a>>,
}

impl<'a> Subrequest<'a> {
    fn new(api: &Api, binding: &'a Binding, http_headers: &'a Headers<'a>, at: usize, rows: &'a [Row]) -> Self {
        let records = || {
            Some(Collection { all_or_none: false, records: rows.iter().map(|row| Record { binding, row }).collect() })
        };
        let (method, ending, body) = match rows.first().map(|row| row.operation) {
            Some(Operation::Upsert) => {
                ("PATCH", format!("/{}/{}", binding.object, binding.key_column().info.name), records())
            }
            Some(Operation::Update) | None => ("PATCH", String::new(), records()),
            Some(Operation::Delete) => {
                let ids: Vec<&str> = rows.iter().map(|row| &*row.id).collect();
                ("DELETE", format!("?ids={}&allOrNone=false", ids.join(",")), None)
            }
        };
        let url = api.path(&format!("composite/sobjects{ending}"));
        Self { method, url, reference_id: format!("c{at}"), http_headers, body }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Collection<'a> {
    all_or_none: bool,
    records: Vec<Record<'a>>,
}

#[derive(Serialize)]
struct Attributes<'a> {
    r#type: &'a str,
}

struct Record<'a> {
    binding: &'a Binding,
    row: &'a Row,
}

impl Serialize for Record<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { binding, row } = *self;
        let mut record = serializer.serialize_map(None)?;
        record.serialize_entry("attributes", &Attributes { r#type: &binding.object })?;
        let name = if row.operation == Operation::Upsert { &binding.key_column().info.name } else { "id" };
        record.serialize_entry(name, &Json(row.name(binding)))?;
        for (column, value) in binding.cells(&row.change) {
            match (&column.parent, Parent::direct(&value)) {
                (None, _) => record.serialize_entry(&column.info.name, &Json(value.borrowed()))?,
                (Some(_), Some(id)) => record.serialize_entry(&column.info.name, &Json(id))?,
                (Some(parent), None) => {
                    record.serialize_entry(&parent.relationship, &ByKey(parent, value.borrowed()))?
                }
            }
        }
        record.end()
    }
}

struct ByKey<'a>(&'a Parent, Value<'a>);

impl Serialize for ByKey<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(parent, key) = self;
        let mut record = serializer.serialize_map(None)?;
        if parent.polymorphic {
            record.serialize_entry("attributes", &Attributes { r#type: &parent.object })?;
        }
        record.serialize_entry(&parent.key, &Json(key.borrowed()))?;
        record.end()
    }
}

struct Json<'a>(Value<'a>);

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0 {
            Value::Blank | Value::Bool(_) => self.0.serialize(serializer),
            // Its own digits, which a float would change.
            Value::Number(_) => {
                RawValue::from_string(self.0.to_string()).map_err(S::Error::custom)?.serialize(serializer)
            }
            other => serializer.serialize_str(&spelled(other.borrowed())),
        }
    }
}
