//! What a suite found.

use std::fmt;

use crate::{Error, Problem};

/// The result of each check of a suite. It prints one line for each.
#[derive(Debug, Clone, Default)]
#[must_use = "a failed check does not panic by itself; call `assert_passed`"]
pub struct Verdict {
    checks: Vec<(String, Checked)>,
}

impl Verdict {
    /// The names of the checks that failed.
    pub fn failed(&self) -> Vec<&str> {
        self.names(|stop| matches!(stop, Stop::Flaw(_)))
    }

    /// The names of the checks that do not apply, such as reading back from a sink that cannot read.
    pub fn skipped(&self) -> Vec<&str> {
        self.names(|stop| matches!(stop, Stop::Skip))
    }

    /// Ends a test.
    ///
    /// # Panics
    /// If a check failed, with what each one found.
    #[track_caller]
    pub fn assert_passed(&self) {
        assert!(self.failed().is_empty(), "not conformant:\n{self}");
    }

    pub(super) fn record(&mut self, name: impl Into<String>, result: Checked) {
        self.checks.push((name.into(), result));
    }

    fn names(&self, picks: fn(&Stop) -> bool) -> Vec<&str> {
        let picked = self.checks.iter().filter(|(_, result)| result.as_ref().is_err_and(picks));
        picked.map(|(name, _)| name.as_str()).collect()
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.checks.iter().try_for_each(|(name, result)| match result {
            Ok(()) => writeln!(f, "passed   {name}"),
            Err(Stop::Skip) => writeln!(f, "skipped  {name}"),
            Err(Stop::Flaw(flaw)) => writeln!(f, "FAILED   {name}: {flaw}"),
        })
    }
}

pub(super) type Checked<T = ()> = Result<T, Stop>;

/// Why a check did not pass.
#[derive(Debug, Clone)]
pub(super) enum Stop {
    Flaw(String),
    Skip,
}

impl Stop {
    pub fn skip_unless(applies: bool) -> Checked {
        if applies { Ok(()) } else { Err(Self::Skip) }
    }

    pub fn during(self, step: impl fmt::Display) -> Self {
        match self {
            Self::Flaw(flaw) => Self::Flaw(format!("{step}: {flaw}")),
            Self::Skip => Self::Skip,
        }
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Flaw(format!("{error} ({})", error.code()))
    }
}

impl From<Problem> for Stop {
    fn from(problem: Problem) -> Self {
        Self::Flaw(format!("a value was refused: {problem} ({})", problem.code()))
    }
}
