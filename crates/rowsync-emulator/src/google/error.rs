//! The error replies that Google's APIs share.

use serde_json::{Value, json};

use crate::wire::Reply;

pub(super) type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug)]
pub(super) struct Error {
    code: u16,
    status: &'static str,
    pub message: String,
    detail: Option<Value>,
}

/// Fails with 400 `INVALID_ARGUMENT` and a formatted message.
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::google::error::Error::invalid(format!($($message)*)))
    };
}
pub(super) use refuse;

impl Error {
    pub fn new(code: u16, status: &'static str, message: impl Into<String>) -> Self {
        Self { code, status, message: message.into(), detail: None }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(400, "INVALID_ARGUMENT", message)
    }

    pub fn precondition(message: &str) -> Self {
        Self::new(400, "FAILED_PRECONDITION", message)
    }

    pub fn forbidden(message: &str) -> Self {
        Self::new(403, "PERMISSION_DENIED", message)
    }

    pub fn not_found() -> Self {
        Self::new(404, "NOT_FOUND", "Requested entity was not found.")
    }

    pub fn unsupported(what: &str) -> Self {
        Self::invalid(format!("The emulator does not support {what}."))
    }

    pub fn bad_field(field: &str, message: String) -> Self {
        let detail = json!({
            "@type": "type.googleapis.com/google.rpc.BadRequest",
            "fieldViolations": [{"field": field, "description": message}],
        });
        Self { detail: Some(detail), ..Self::invalid(message) }
    }

    pub fn unknown_name(name: &str) -> Self {
        let message = format!("Invalid JSON payload received. Unknown name \"{name}\": Cannot find field.");
        Self::bad_field(name, message)
    }

    pub fn because(self, reason: &str, metadata: Value) -> Self {
        let detail = json!({
            "@type": "type.googleapis.com/google.rpc.ErrorInfo",
            "reason": reason,
            "domain": "googleapis.com",
            "metadata": metadata,
        });
        Self { detail: Some(detail), ..self }
    }

    /// Names the part of a batch that failed, such as `requests[2].addSheet`.
    pub fn within(self, place: &str) -> Self {
        Self { message: format!("Invalid {place}: {}", self.message), ..self }
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        let text = error.to_string();
        match text.strip_prefix("unknown field `").and_then(|rest| rest.split_once('`')) {
            Some((name, _)) => Self::unknown_name(name),
            None => Self::invalid(format!("Invalid JSON payload received. {text}")),
        }
    }
}

impl From<Error> for Reply {
    fn from(error: Error) -> Self {
        let mut body = json!({"code": error.code, "message": error.message, "status": error.status});
        if let Some(detail) = error.detail {
            body["details"] = json!([detail]);
        }
        Reply::json(error.code, &json!({"error": body}))
    }
}
