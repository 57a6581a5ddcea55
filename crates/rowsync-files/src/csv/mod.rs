//! Reading and writing CSV.

mod dialect;
mod scan;
mod source;
mod text;

pub use source::CsvSource;
