//! What goes wrong: an [`Error`] stops a run, a [`Problem`] rejects one row.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};

/// A result whose error stops the run.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What the caller should do about an [`Error`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Remedy {
    /// Run again later. Nothing needs to change.
    Retry,
    /// Renew the credentials, or the access that they were granted.
    Reconnect,
    /// Change the job's settings, its target or its state.
    FixJob,
    /// Correct the source's rows.
    FixData,
}

/// A failure that stops a run.
///
/// The message says what happened, where, and what to do next. It is passed on to logs and notifications, so it never
/// holds a secret, a cell value or a key: it names lines and columns instead.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
#[error("{message}")]
pub struct Error {
    remedy: Remedy,
    code: Cow<'static, str>,
    message: String,
}

impl Error {
    /// An error with a stable upper-case `code` that programs can match on.
    pub fn new(remedy: Remedy, code: impl Into<Cow<'static, str>>, message: impl Into<String>) -> Self {
        Self { remedy, code: code.into(), message: message.into() }
    }

    /// An error that may pass by itself.
    pub fn retry(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(Remedy::Retry, code, message)
    }

    /// An error about credentials or access.
    pub fn reconnect(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(Remedy::Reconnect, code, message)
    }

    /// An error in the job's settings, its target or its state.
    pub fn fix_job(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(Remedy::FixJob, code, message)
    }

    /// An error in the source's rows.
    pub fn fix_data(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(Remedy::FixData, code, message)
    }

    /// What to do about it.
    pub fn remedy(&self) -> Remedy {
        self.remedy
    }

    /// A stable name for the cause, such as `LEASE_LOST`.
    pub fn code(&self) -> &str {
        &self.code
    }

    /// Puts where it happened in front of the message.
    #[must_use]
    pub fn within(mut self, place: impl fmt::Display) -> Self {
        self.message = format!("{place}: {}", self.message);
        self
    }
}

/// Why one value or one row cannot be synced. Its message may quote the value.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}", .0.message)]
pub struct Problem(Box<Cause>);

#[derive(Debug, Clone, PartialEq, Eq)]
struct Cause {
    code: Cow<'static, str>,
    message: String,
    column: Option<String>,
}

impl Problem {
    /// A problem with a stable upper-case `code`, such as `NOT_A_NUMBER`.
    #[cold]
    pub fn new(code: impl Into<Cow<'static, str>>, message: impl Into<String>) -> Self {
        Self(Box::new(Cause { code: code.into(), message: message.into(), column: None }))
    }

    /// Names the column at fault, unless one is named already.
    #[must_use]
    pub fn in_column(mut self, column: impl Into<String>) -> Self {
        self.0.column.get_or_insert_with(|| column.into());
        self
    }

    /// A stable name for the cause.
    pub fn code(&self) -> &str {
        &self.0.code
    }

    /// What is wrong, for a person.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The column at fault, if it is one column.
    pub fn column(&self) -> Option<&str> {
        self.0.column.as_deref()
    }
}
