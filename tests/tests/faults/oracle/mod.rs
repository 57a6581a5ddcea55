//! What a target may hold, worked out from the documented rules alone.
//!
//! A run that ends well leaves no choice. One that does not may have made any of its changes, so an oracle keeps every
//! possibility until the table shows which it is.

mod keyed;
mod keyless;

use rowsync::Instant;

use crate::Verdict;
use crate::job::Job;
use crate::row::{Edit, Row};
use crate::tables::Table;

pub trait Oracle {
    /// Whether a run of this export must be blocked, since another was appended in part.
    fn blocks(&self, export: &[Row]) -> bool;

    /// A run is about to start at this time.
    fn remember(&mut self, at: Instant, export: &[Row]);

    /// A run has made all of its changes, or any of them.
    fn run(&mut self, export: &[Row], in_full: bool);

    /// A request of a run has landed after those of later runs.
    fn land_late(&mut self, export: &[Row]) {
        self.run(export, false);
    }

    /// Whether it can tell what undoing the run that started at this time does.
    fn can_undo(&self, at: Instant) -> bool;

    fn undo(&mut self, at: Instant, in_full: bool);

    /// A person has made this edit, and left these rows.
    fn edit(&mut self, edit: &Edit, rows: &[Row]);

    /// Checks that the table may hold these rows. If nothing is in flight, they are what it holds from now on.
    fn admit(&mut self, rows: &[Row], at_rest: bool) -> Verdict;
}

pub fn of(job: Job, table: &dyn Table) -> Box<dyn Oracle> {
    if job.action.is_keyed() {
        Box::new(keyed::Keyed::new(job, table.restores_unmapped()))
    } else {
        Box::new(keyless::Keyless::new(job))
    }
}
