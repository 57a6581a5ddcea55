//! SOQL: the source, and reading a sink's records back.

mod live;
mod page;
mod select;
mod source;

pub(crate) use live::{Ids, ids_by_key, read};
#[cfg(test)]
pub(crate) use page::Page;
pub use source::SalesforceSource;
