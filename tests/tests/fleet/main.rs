//! Many jobs, many workers, and a database that does not always answer.
#![cfg(unix)]

mod crowd;
mod outages;
mod processes;
mod queue;
mod rig;
