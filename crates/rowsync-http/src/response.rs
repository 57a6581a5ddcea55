//! Replies, and what they mean for the request.

use std::fmt;
use std::time::Duration;

use bytes::Bytes;
use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use rowsync_core::{Error, Instant, Remedy, Result};
use serde::Deserialize;
use serde_json::error::Category;

/// What a reply says about its request.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// The reply is final, be it a success or not.
    Accept,
    /// The request was not applied. Wait and send it again.
    Retry,
    /// The request may have been applied. Send it again only if it may be repeated.
    Unknown,
    /// The token was refused. Get a new one and send the request again, once.
    Refresh,
}

impl Verdict {
    /// The verdict by status alone: 401 refreshes, 429 retries, 408 and 5xx are unknown, and the rest is final.
    pub fn of(response: &Response) -> Self {
        match response.status() {
            401 => Self::Refresh,
            429 => Self::Retry,
            408 | 500.. => Self::Unknown,
            _ => Self::Accept,
        }
    }
}

/// A whole reply. `Debug` shows neither its headers nor its body.
#[derive(Clone)]
pub struct Response {
    pub(crate) host: String,
    pub(crate) status: StatusCode,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Bytes,
    pub(crate) follows_unknown: bool,
}

impl Response {
    /// The status code.
    pub fn status(&self) -> u16 {
        self.status.as_u16()
    }

    /// Whether the status is 2xx.
    pub fn is_success(&self) -> bool {
        self.status.is_success()
    }

    /// A header, if it is there and is ASCII.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The body, unpacked.
    pub fn body(&self) -> &Bytes {
        &self.body
    }

    /// Whether an earlier attempt at this request may have been applied. A refusal then does not prove that nothing was
    /// written.
    pub fn follows_unknown(&self) -> bool {
        self.follows_unknown
    }

    /// Reads the body as JSON. The error has the code `BAD_REPLY`, and quotes nothing of the body.
    pub fn json<'a, T: Deserialize<'a>>(&'a self) -> Result<T> {
        serde_json::from_slice(&self.body).map_err(|error| {
            let fault = match error.classify() {
                Category::Data => "JSON of an unexpected shape",
                Category::Eof => "JSON that ends early",
                Category::Syntax | Category::Io => "something other than JSON",
            };
            let (line, column) = (error.line(), error.column());
            Error::retry("BAD_REPLY", format!("{self} with {fault} (line {line}, column {column}). Try again later"))
        })
    }

    /// An error made from the status alone, for a body that says nothing of use, such as a proxy's HTML. Its code is
    /// `HTTP_` and the status.
    pub fn error(&self) -> Error {
        let (remedy, advice) = match self.status() {
            401 | 403 | 407 => (Remedy::Reconnect, "Check the credentials and their access"),
            408 | 429 | 500.. => (Remedy::Retry, "Try again later"),
            300..=399 => (Remedy::FixJob, "Redirects are not followed, so check the address"),
            _ => (Remedy::FixJob, "Check the job's settings"),
        };
        Error::new(remedy, format!("HTTP_{}", self.status()), format!("{self}. {advice}"))
    }

    /// The wait that `Retry-After` asks for, in seconds or as a date.
    pub(crate) fn retry_after(&self, now: Instant) -> Option<Duration> {
        let asked = self.header("retry-after")?.trim();
        if let Ok(seconds) = asked.parse() {
            return Some(Duration::from_secs(seconds));
        }
        let date = |text| httpdate::parse_http_date(text).ok().map(Instant::from);
        // The service's own date is the better start, as our clock may differ from its clock.
        Some(date(asked)?.since(self.header("date").and_then(date).unwrap_or(now)))
    }
}

/// Names the host and the status, as in `example.com answered 503 Service Unavailable`.
impl fmt::Display for Response {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} answered {}", self.host, self.status())?;
        self.status.canonical_reason().map_or(Ok(()), |reason| write!(f, " {reason}"))
    }
}

impl fmt::Debug for Response {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Response").field("host", &self.host).field("status", &self.status).finish_non_exhaustive()
    }
}
