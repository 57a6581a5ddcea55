//! The exit statuses.

use std::process::ExitCode;

use rowsync::job_file::Mistakes;
use rowsync::{Error, Report, Status};

/// How a command ended. Of several jobs, the greatest stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Done,
    Partial,
    Blocked,
    Failed,
    Usage,
}

const USAGE: &str = "BAD_USAGE";

/// An error in the command's arguments.
pub fn usage(message: impl ToString) -> Error {
    Error::fix_job(USAGE, message.to_string())
}

impl From<&Error> for Exit {
    fn from(error: &Error) -> Self {
        if [USAGE, Mistakes::CODE].contains(&error.code()) { Self::Usage } else { Self::Failed }
    }
}

impl From<&Report> for Exit {
    fn from(report: &Report) -> Self {
        match report.status {
            Status::Synced | Status::Unchanged => Self::Done,
            Status::Partial => Self::Partial,
            Status::Blocked => Self::Blocked,
            Status::Failed => report.error.as_ref().map_or(Self::Failed, Self::from),
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(match exit {
            Exit::Done => 0,
            Exit::Failed => 1,
            Exit::Usage => 2,
            Exit::Partial => 3,
            Exit::Blocked => 4,
        })
    }
}
