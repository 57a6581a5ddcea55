//! The file sources, sinks and store, through their public API.

mod conformance;
mod csv_sink;
mod csv_source;
mod feed;
mod keys;
mod outside;
mod plans;
mod properties;
mod reading;
mod store;
#[cfg(feature = "xlsx")]
mod workbook;
#[cfg(feature = "xlsx")]
mod xlsx;
