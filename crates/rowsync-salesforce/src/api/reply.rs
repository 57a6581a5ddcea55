//! What Salesforce answers to any request.

use bytes::Bytes;
use rowsync_core::{Error, Remedy, Result};
use serde::Deserialize;
use serde_json::value::RawValue;

/// The reply to a request, or to one subrequest of `/composite`.
#[derive(Debug, Clone)]
pub(crate) struct Reply {
    pub status: u16,
    pub body: Bytes,
    /// An earlier attempt at the request got no answer, and may still be applied.
    pub follows_unknown: bool,
}

impl Reply {
    pub fn json<'a, T: Deserialize<'a>>(&'a self) -> Result<T> {
        // The parser's own message can quote the body.
        serde_json::from_slice(&self.body).map_err(|_| unexpected(&format!("status {} without its JSON", self.status)))
    }

    /// Why the whole request failed, if it did.
    pub fn refusal(&self) -> Option<Refusal> {
        (!(200..300).contains(&self.status)).then(|| Refusal::new(self.status, &self.body))
    }

    /// The replies to a `/composite` request's `count` subrequests, in their order.
    pub fn parts(&self, count: usize) -> Result<Vec<Reply>> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Composite<'a> {
            #[serde(borrow)]
            composite_response: Vec<Part<'a>>,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Part<'a> {
            #[serde(borrow)]
            body: &'a RawValue,
            http_status_code: u16,
        }
        if self.refusal().is_some() {
            return Ok(vec![self.clone(); count]);
        }
        let reply = |part: &Part| Reply {
            status: part.http_status_code,
            body: self.body.slice_ref(part.body.get().as_bytes()),
            ..*self
        };
        let parts: Vec<Reply> = self.json::<Composite>()?.composite_response.iter().map(reply).collect();
        match &parts[..] {
            _ if parts.len() == count => Ok(parts),
            // A request that is refused as a whole can get status 200 and a single entry.
            [only] if only.refusal().is_some() => Ok(vec![only.clone(); count]),
            _ => Err(unexpected("the wrong number of results")),
        }
    }
}

/// An error about a reply that does not have the documented form.
pub(crate) fn unexpected(what: &str) -> Error {
    let message = format!("Salesforce, or a proxy in front of it, answered with {what}. Run again later");
    Error::retry("BAD_REPLY", message)
}

/// Whether this has the form of Salesforce's error codes, and so holds nothing else.
pub(crate) fn is_code(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_')
}

/// The failure of a whole request.
#[derive(Debug, Clone)]
pub(crate) struct Refusal {
    pub status: u16,
    /// Salesforce's code, or `HTTP_502` and the like for a reply that has none.
    pub code: String,
    /// It can quote any part of the request.
    pub message: String,
}

impl Refusal {
    pub fn new(status: u16, body: &[u8]) -> Self {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Entry {
            error_code: String,
            message: Option<String>,
        }
        let entries = serde_json::from_slice::<Vec<Entry>>(body).unwrap_or_default();
        // Subrequests that were halted name no cause of their own.
        let entry = entries.into_iter().min_by_key(|entry| entry.error_code == "PROCESSING_HALTED");
        match entry.map(|entry| (entry.error_code.to_ascii_uppercase(), entry.message)) {
            Some((code, message)) if is_code(&code) => Self { status, code, message: message.unwrap_or_default() },
            _ => Self { status, code: format!("HTTP_{status}"), message: String::new() },
        }
    }

    /// Too many long requests at once. Only the text tells it from the daily limit.
    pub fn is_busy(&self) -> bool {
        self.code == "REQUEST_LIMIT_EXCEEDED" && self.message.contains("Concurrent")
    }

    /// Whether the same request may succeed in a moment.
    pub fn is_passing(&self) -> bool {
        self.is_busy() || matches!(self.status, 408 | 429 | 500..)
    }

    pub fn is_daily_limit(&self) -> bool {
        self.code == "REQUEST_LIMIT_EXCEEDED" && !self.is_busy()
    }

    /// The error, without Salesforce's message: for a request that carried cells or keys.
    pub fn error(&self, doing: &str) -> Error {
        self.with_detail(doing, "")
    }

    /// The error with Salesforce's message: for a request that carried only the job's settings.
    pub fn explained(&self, doing: &str) -> Error {
        let message = self.message.lines().last().unwrap_or_default().trim_end_matches('.');
        self.with_detail(doing, &if message.is_empty() { String::new() } else { format!(": {message}") })
    }

    fn with_detail(&self, doing: &str, detail: &str) -> Error {
        let (remedy, advice) = match (self.status, &*self.code) {
            _ if self.is_daily_limit() => {
                let message = "the org has used up its API requests for the last 24 hours. What was saved is kept, and \
                               a later run goes on from there";
                return Error::retry("DAILY_API_LIMIT", message);
            }
            _ if self.is_busy() => (Remedy::Retry, "The org is busy. Run again later"),
            (_, "QUERY_TIMEOUT" | "INVALID_QUERY_LOCATOR") => (Remedy::Retry, "Run again later"),
            (401 | 403, _) => (Remedy::Reconnect, "Check that the user has API Enabled and the app has the api scope"),
            (410, _) => (Remedy::FixJob, "The API version is retired. Set a newer `version`"),
            (420, _) => (Remedy::Retry, "Check that the org still exists at this `domain`"),
            (408 | 429 | 500.., _) => (Remedy::Retry, "Run again later"),
            _ => (Remedy::FixJob, "Check the job against the org's fields and the user's permissions"),
        };
        let Self { status, code, .. } = self;
        let named = if code.starts_with("HTTP_") { String::new() } else { format!(", {code}") };
        Error::new(
            remedy,
            code.clone(),
            format!("Salesforce did not {doing} (status {status}{named}){detail}. {advice}"),
        )
    }
}
