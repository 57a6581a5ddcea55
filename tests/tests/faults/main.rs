//! The proof of rowsync's promise: after a fault at any point, the next run makes the target right, with no row lost
//! or doubled, and the run after that writes nothing.
//!
//! - [`matrix`] strikes every step of a run in every way, for each sink, action and store.
//! - [`races`] rearranges a tab at every request of a run.
//! - [`model`] mixes source changes, people's edits, faults and undo over many runs.
//! - [`stories`] are short histories that take more than one fault or undo to go wrong.
//! - [`planted`] shows that the model notices a sink or a store that is wrong.
//!
//! A new sink joins by implementing [`tables::Table`], and a new store by a variant of [`rig::Keeping`].
//! `cargo test -p rowsync-tests --test faults -- --nocapture` prints the numbers of cases.

mod job;
mod matrix;
mod model;
mod oracle;
mod planted;
mod races;
mod referee;
mod rig;
mod row;
mod scenarios;
mod stories;
mod tables;

/// `Err` says how the promise was broken.
type Verdict<T = ()> = Result<T, String>;
