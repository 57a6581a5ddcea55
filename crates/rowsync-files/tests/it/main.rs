//! The file sources, sinks and store, through their public API.

mod csv_sink;
mod csv_source;
mod feed;
mod keys;
mod plans;
mod reading;
mod store;
#[cfg(feature = "xlsx")]
mod workbook;
#[cfg(feature = "xlsx")]
mod xlsx;
