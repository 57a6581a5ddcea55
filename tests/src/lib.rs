//! Tests that span several rowsync crates.
