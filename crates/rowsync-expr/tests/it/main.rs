//! The crate through its public API.

mod anonymizing;
mod automap;
mod catalogue;
mod checking;
mod custom;
mod fingerprints;
mod functions;
mod joins;
mod limits;
mod operators;
mod robustness;
mod sample;
mod storing;
mod strategies;
mod trials;
