//! A request that got no final reply.

use std::fmt;

use rowsync_core::Error;

/// Why a request got no final reply, and whether the service may have carried it out all the same.
#[derive(Debug, Clone)]
pub struct Failure {
    pub(crate) error: Error,
    pub(crate) unknown: bool,
}

impl Failure {
    /// Whether some attempt may have been applied, or may be yet. If not, the request surely had no effect.
    pub fn is_unknown(&self) -> bool {
        self.unknown
    }

    /// What happened, and what to do about it.
    pub fn error(&self) -> &Error {
        &self.error
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        failure.error
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(f)
    }
}

impl std::error::Error for Failure {}
