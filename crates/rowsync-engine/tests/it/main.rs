//! Whole runs against a table in memory.

mod automap;
mod checks;
mod deliveries;
mod guards;
mod interruptions;
mod policies;
mod recall;
mod rejects;
mod removals;
mod runs;
mod undo;
mod world;
