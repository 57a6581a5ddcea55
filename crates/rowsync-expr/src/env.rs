//! What an expression can know beyond its row.

use rowsync_core::{Instant, TimeZone};
use secrecy::SecretString;

use crate::Functions;

/// What the application supplies to a transform. None of it is part of the transform itself.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Env {
    /// The functions that expressions may call.
    pub functions: Functions,
    /// The key of `pseudonym` and `shift_date`, which are refused without one.
    pub secret: Option<SecretString>,
    /// What `now()` gives for the whole run. The default is the start of 1970, as this crate never reads a clock.
    pub now: Instant,
    /// The zone of `today()` and `now()`. The default is UTC.
    pub time_zone: Option<TimeZone>,
    /// How large expressions and their values may be.
    pub limits: Limits,
}

impl Default for Env {
    fn default() -> Self {
        Self::at(Instant::UNIX_EPOCH)
    }
}

impl Env {
    /// The built-in functions and default limits, for a run at the given time.
    pub fn at(now: Instant) -> Self {
        Self { functions: Functions::default(), secret: None, now, time_zone: None, limits: Limits::default() }
    }

    /// Sets the key of `pseudonym` and `shift_date`.
    #[must_use]
    pub fn with_secret(mut self, secret: impl Into<SecretString>) -> Self {
        self.secret = Some(secret.into());
        self
    }

    /// Sets the zone of `today()` and `now()`.
    #[must_use]
    pub fn with_time_zone(mut self, zone: TimeZone) -> Self {
        self.time_zone = Some(zone);
        self
    }

    /// Sets the functions that expressions may call.
    #[must_use]
    pub fn with_functions(mut self, functions: Functions) -> Self {
        self.functions = functions;
        self
    }
}

/// Bounds on the time and memory that an expression can take.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The longest expression: 64 KiB.
    pub expression_bytes: usize,
    /// The deepest nesting of brackets, calls, signs and `not`: 64, which fits a thread's usual 2 MiB stack.
    pub depth: usize,
    /// The most regular expressions in one expression: 64.
    pub patterns: usize,
    /// The longest computed text: 1 MiB.
    pub value_bytes: usize,
    /// The most text computed for one row, intermediate results included: 64 MiB.
    pub row_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { expression_bytes: 64 << 10, depth: 64, patterns: 64, value_bytes: 1 << 20, row_bytes: 64 << 20 }
    }
}
