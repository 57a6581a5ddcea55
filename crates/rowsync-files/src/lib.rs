#![doc = include_str!("../README.md")]

mod csv;
mod disk;
mod feed;
mod input;
mod options;
mod store;
mod table;

pub use self::csv::CsvSource;
pub use feed::ChangeFeed;
pub use options::{FileOptions, Header, Limits};
pub use store::FileStore;
