#![doc = include_str!("../README.md")]

#[cfg(feature = "fleet")]
pub mod fleet;
mod job;
#[cfg(feature = "job-file")]
pub mod job_file;
pub mod notify;
mod period;
mod row_log;
#[cfg(feature = "schedule")]
mod schedule;
#[cfg(feature = "schedule")]
mod serve;

pub use job::{Job, run_jobs};
pub use period::Period;
pub use row_log::RowLog;
pub use rowsync_core::*;
pub use rowsync_engine::*;
pub use rowsync_expr as expr;
pub use rowsync_expr::{Join, Mapping, Rule, Transform};
#[cfg(feature = "files")]
pub use rowsync_files as files;
#[cfg(feature = "google")]
pub use rowsync_google as google;
#[cfg(any(feature = "google", feature = "salesforce", feature = "mail", feature = "webhook"))]
pub use rowsync_http as http;
pub use rowsync_plan as plan;
#[cfg(feature = "postgres")]
pub use rowsync_postgres as postgres;
#[cfg(feature = "salesforce")]
pub use rowsync_salesforce as salesforce;
#[cfg(feature = "schedule")]
pub use {schedule::Schedule, serve::serve};
