//! The sink and the source against the emulator, alone and through the engine.

mod actions;
mod bulk;
mod checks;
mod conformance;
mod cost;
mod failures;
mod fields;
mod live;
mod login;
mod lookups;
mod python;
mod rig;
mod settings;
mod source;
mod transports;
