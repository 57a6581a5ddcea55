//! The two ways Salesforce says no: to one row, or to a whole request.

use std::fmt;

use serde_json::{Value, json};

use crate::wire::Reply;

/// Why one record was not saved.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RowError {
    /// Salesforce's status code, such as `REQUIRED_FIELD_MISSING`.
    pub code: String,
    /// The text for people.
    pub message: String,
    /// The fields at fault, if any.
    pub fields: Vec<String>,
}

impl RowError {
    /// An error that names no field.
    pub fn new(code: impl Into<String>, message: impl Into<String>) -> Self {
        Self { code: code.into(), message: message.into(), fields: Vec::new() }
    }

    /// Adds a field at fault.
    #[must_use]
    pub fn on(mut self, field: impl Into<String>) -> Self {
        self.fields.push(field.into());
        self
    }

    pub(super) fn to_json(&self) -> Value {
        json!({"statusCode": self.code, "message": self.message, "fields": self.fields})
    }

    /// As the `sf__Error` column of a Bulk result.
    pub(super) fn to_cell(&self) -> String {
        let fields: String = self.fields.iter().flat_map(|field| [field, " "]).collect();
        format!("{self}:{fields}--")
    }
}

impl fmt::Display for RowError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.code, self.message)
    }
}

impl std::error::Error for RowError {}

/// Why a whole request was refused.
#[derive(Debug)]
pub(super) struct ApiError {
    pub status: u16,
    pub error: RowError,
    /// Single-record calls report a row's error this way, and only they list fields.
    lists_fields: bool,
}

impl ApiError {
    pub fn new(status: u16, code: &str, message: impl Into<String>) -> Self {
        Self { status, error: RowError::new(code, message), lists_fields: false }
    }

    pub fn bad(code: &str, message: impl Into<String>) -> Self {
        Self::new(400, code, message)
    }

    pub fn unparsed(message: impl Into<String>) -> Self {
        Self::bad("JSON_PARSER_ERROR", message)
    }

    pub fn not_found() -> Self {
        Self::new(404, "NOT_FOUND", "The requested resource does not exist")
    }

    pub fn wrong_method(method: &str) -> Self {
        Self::new(405, "METHOD_NOT_ALLOWED", format!("HTTP Method '{method}' not allowed."))
    }

    pub fn no_column(column: &str, object: &str) -> Self {
        Self::bad("INVALID_FIELD", format!("No such column '{column}' on sobject of type {object}"))
    }

    pub fn body(&self) -> Value {
        let mut entry = json!({"message": self.error.message, "errorCode": self.error.code});
        if self.lists_fields {
            entry["fields"] = json!(self.error.fields);
        }
        json!([entry])
    }

    pub fn reply(&self) -> Reply {
        Reply::json(self.status, &self.body())
    }
}

impl From<RowError> for ApiError {
    fn from(error: RowError) -> Self {
        let gone = matches!(error.code.as_str(), "ENTITY_IS_DELETED" | "NOT_FOUND");
        Self { status: if gone { 404 } else { 400 }, error, lists_fields: true }
    }
}
