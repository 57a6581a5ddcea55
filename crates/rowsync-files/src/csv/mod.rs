//! Reading and writing CSV.

mod dialect;
mod draft;
mod formula;
mod scan;
mod sink;
mod source;
mod text;

pub(crate) use dialect::checked_delimiter;
pub use sink::CsvSink;
pub use source::CsvSource;
pub(crate) use text::encoding_named;
