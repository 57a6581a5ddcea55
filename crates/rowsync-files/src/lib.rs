#![doc = include_str!("../README.md")]

mod csv;
mod disk;
mod feed;
mod input;
mod keys;
mod options;
mod store;
mod table;
#[cfg(feature = "xlsx")]
mod xlsx;

pub use self::csv::{CsvSink, CsvSource};
pub use feed::ChangeFeed;
pub use options::{FileOptions, Header, Limits};
pub use store::FileStore;
#[cfg(feature = "xlsx")]
pub use xlsx::XlsxSource;
