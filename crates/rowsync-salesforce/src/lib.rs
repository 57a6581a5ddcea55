#![doc = include_str!("../README.md")]

mod api;
mod bulk;
mod org;
#[cfg(test)]
mod outside;
mod query;
mod schema;
mod settings;
mod sink;
mod write;

pub use org::{Login, Org};
pub use query::SalesforceSource;
pub use settings::{ApiVersion, AssignmentRules, DuplicateRules, Reserve, Transport};
pub use sink::SalesforceSink;
