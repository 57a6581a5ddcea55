//! The core crate, through its public API.

#[cfg(feature = "conformance")]
mod conformance;
