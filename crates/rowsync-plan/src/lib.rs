#![doc = include_str!("../README.md")]

mod digest;
mod draft;
mod findings;
mod guards;
mod plan;
mod planner;
mod recall;
mod resolve;
mod signature;
mod spec;
mod spool;
mod state;
mod steps;
mod undo;
mod wire;

pub use digest::{Digested, Digester};
pub use draft::{Draft, Wanted};
pub use findings::{Cause, Conflict, ConflictKind, Counts, Findings, Reject, RowResult, RowStatus};
pub use guards::{Age, Guard, Guards, JoinMatch, Limit, PlanId, Trip, Verdict};
pub use plan::Plan;
pub use planner::Planner;
pub use recall::Recall;
pub use signature::Signature;
pub use spec::{Removal, Spec};
pub use spool::Spool;
pub use state::{Binding, Commit, Held, History, RunRecord, State, Status, Undoable};
pub use steps::{CellDiff, RowDiff, Steps};
pub use undo::Undo;
