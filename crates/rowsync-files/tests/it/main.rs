//! The file sources, sinks and store, through their public API.

mod csv_source;
mod feed;
mod plans;
mod reading;
mod store;
