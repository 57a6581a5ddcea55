//! `/composite`: several subrequests in one transaction and one counted call.

use std::collections::{BTreeMap, HashSet};

use serde::Deserialize;
use serde_json::{Value, json};

use super::Org;
use super::error::ApiError;
use super::rest::{Answer, Request, Route};
use super::value::plain;
use crate::wire::Call;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Composite {
    #[serde(default)]
    all_or_none: bool,
    /// Collation is the server's choice, and this one keeps the order.
    #[serde(default, rename = "collateSubrequests")]
    _collate: bool,
    composite_request: Vec<Part>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Part {
    method: String,
    url: String,
    reference_id: String,
    #[serde(default)]
    body: Value,
    #[serde(default)]
    http_headers: BTreeMap<String, String>,
}

/// What a subrequest came to.
struct Done {
    reference_id: String,
    status: u16,
    body: Value,
}

impl Done {
    fn new(reference_id: String, answer: Answer) -> Self {
        let (status, body) = answer.unwrap_or_else(|error| (error.status, error.body()));
        Self { reference_id, status, body }
    }

    fn failed(&self) -> bool {
        self.status >= 300 || self.body.as_array().is_some_and(|rows| rows.iter().any(|row| row["success"] == false))
    }
}

impl Org {
    pub(super) fn composite(&mut self, call: &Call) -> Answer {
        let Composite { all_or_none, composite_request: mut parts, .. } = super::json_body(call)?;
        if parts.len() > 25 {
            let error = ApiError::bad("LIMIT_EXCEEDED", "The request can't contain more than 25 operations.");
            return Ok((200, json!({"compositeResponse": [entry(None, error.status, error.body())]})));
        }
        check(&parts)?;
        let savepoint = self.store.savepoint();
        let mut done = Vec::new();
        for number in 0..parts.len() {
            let answer = self.run_part(call, &mut parts[number], &done);
            let this = Done::new(parts[number].reference_id.clone(), answer);
            // Governor limits belong to the transaction, so passing one undoes it whatever `allOrNone` says.
            if (all_or_none && this.failed()) || self.automation.transaction_is_spent() {
                self.store.roll_back(savepoint);
                let message = "The transaction was rolled back since another operation in the same transaction failed.";
                done = parts.into_iter().map(|part| Done::new(part.reference_id, Err(halted(message)))).collect();
                done[number] = this;
                break;
            }
            done.push(this);
        }
        let entries = done.into_iter().map(|done| entry(Some(done.reference_id), done.status, done.body));
        Ok((200, Value::from_iter([("compositeResponse", entries.collect::<Value>())])))
    }

    fn run_part(&mut self, call: &Call, part: &mut Part, done: &[Done]) -> Answer {
        substitute_text(&mut part.url, done)?;
        substitute(&mut part.body, done)?;
        let (path, query) = part.url.split_once('?').unwrap_or((&part.url, ""));
        let query: Vec<_> = url::form_urlencoded::parse(query.as_bytes()).into_owned().collect();
        let headers = part.http_headers.iter();
        let headers: Vec<_> = headers.map(|(name, value)| (name.to_ascii_lowercase(), value.clone())).collect();
        self.dispatch(&Request {
            method: &part.method,
            route: &Route::parse(path)?,
            query: &query,
            headers: &headers,
            outer_headers: &call.headers,
            body: &part.body,
            now: call.now,
        })
    }
}

fn entry(reference_id: Option<String>, status: u16, body: Value) -> Value {
    let mut entry = json!({"httpHeaders": {}, "httpStatusCode": status, "referenceId": reference_id});
    entry["body"] = body;
    entry
}

fn halted(message: impl Into<String>) -> ApiError {
    ApiError::bad("PROCESSING_HALTED", message)
}

fn check(parts: &[Part]) -> Result<(), ApiError> {
    let mut seen = HashSet::new();
    for part in parts {
        let id = &part.reference_id;
        let well_formed = id.starts_with(|c: char| c.is_ascii_alphanumeric())
            && id.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !well_formed || !seen.insert(id) {
            return Err(ApiError::unparsed(format!("The referenceId '{id}' is invalid or used twice.")));
        }
        for name in part.http_headers.keys() {
            if ["accept", "authorization", "content-type"].contains(&name.to_ascii_lowercase().as_str()) {
                return Err(ApiError::bad(
                    "INVALID_HEADER_TYPE",
                    format!("A subrequest cannot have the header {name}."),
                ));
            }
        }
    }
    let pooled =
        parts.iter().filter(|part| [".0/composite/sobjects", ".0/query"].iter().any(|path| part.url.contains(path)));
    if pooled.count() > 5 {
        let message = "The request can't contain more than 5 sObject Collections or query operations.";
        return Err(ApiError::bad("LIMIT_EXCEEDED", message));
    }
    Ok(())
}

fn substitute(value: &mut Value, done: &[Done]) -> Result<(), ApiError> {
    match value {
        Value::String(text) => substitute_text(text, done),
        Value::Array(items) => items.iter_mut().try_for_each(|item| substitute(item, done)),
        Value::Object(members) => members.values_mut().try_for_each(|member| substitute(member, done)),
        _ => Ok(()),
    }
}

/// Replaces each `@{reference.path[0]}`. There is no escape, so a user's text is read this way too.
fn substitute_text(text: &mut String, done: &[Done]) -> Result<(), ApiError> {
    let mut from = 0;
    while let Some(start) = text[from..].find("@{").map(|start| from + start)
        && let Some(end) = text[start..].find('}').map(|end| start + end)
    {
        let reference = &text[start + 2..end];
        let value = follow(reference, done)
            .map(plain)
            .ok_or_else(|| halted(format!("Invalid reference specified. No value for {reference} found.")))?;
        text.replace_range(start..=end, &value);
        from = start + value.len();
    }
    Ok(())
}

fn follow<'a>(reference: &str, done: &'a [Done]) -> Option<&'a Value> {
    let mut steps = reference.split(['.', '[']);
    let id = steps.next()?;
    let source = done.iter().find(|done| done.reference_id == id && done.status < 300)?;
    steps.try_fold(&source.body, |value, step| match step.strip_suffix(']') {
        Some(index) => value.get(index.parse::<usize>().ok()?),
        None => value.get(step),
    })
}
