//! The crate through its public API.

mod catalogue;
