#![doc = include_str!("../README.md")]

mod automapping;
mod check;
mod event;
mod input;
mod journal;
mod keeper;
mod offload;
mod pipeline;
mod preview;
mod report;
mod run;
mod scan;
mod session;
mod settings;
mod specify;
mod spill;
mod standing;
mod undo;

pub use check::Check;
pub use event::Event;
pub use input::Input;
pub use pipeline::Pipeline;
pub use preview::Preview;
pub use report::{Failure, Report};
pub use rowsync_plan::{
    Cause, CellDiff, Conflict, ConflictKind, Counts, Guard, Guards, JoinMatch, Limit, PlanId, Reject, RowDiff,
    RowResult, RowStatus, RunRecord, Signature, Status, Trip,
};
pub use settings::{KeyCase, KeyColumns, Marks, OnBadRow, OnRemoved, RunOptions};
pub use standing::Standing;
pub use tokio_util::sync::CancellationToken;
