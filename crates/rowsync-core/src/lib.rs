#![doc = include_str!("../README.md")]

mod batch;
#[cfg(feature = "tokio")]
mod blocking;
mod clock;
#[cfg(feature = "conformance")]
pub mod conformance;
mod context;
mod convert;
mod date_format;
mod error;
mod key;
mod locale;
mod memory;
mod names;
mod policy;
mod schema;
mod serialized;
pub mod sink;
pub mod source;
pub mod store;
#[cfg(feature = "proptest")]
pub mod strategies;
mod temporal;
mod value;

pub use async_trait::async_trait;
pub use batch::{Batch, Row};
#[cfg(feature = "tokio")]
pub use blocking::blocking;
#[cfg(feature = "tokio")]
pub use clock::SystemClock;
pub use clock::{Clock, ManualClock};
pub use context::Context;
pub use date_format::{DateFormat, DateParts};
pub use error::{Error, Problem, Remedy, Result};
pub use key::{Key, KeyRule};
pub use locale::{DateOrder, DecimalMark, Locale, TimeZone};
pub use memory::{MemorySink, MemorySource, MemoryStore};
pub use names::{Found, find_name, fold_name, nearest_name};
pub use policy::{BlankPolicy, Compare, MappedColumn, WritePolicy};
pub use rust_decimal::Decimal;
pub use schema::{Column, Schema};
pub use serialized::SerdeSource;
pub use sink::Sink;
pub use source::Source;
pub use store::{JobId, StateStore};
pub use temporal::{Date, DateTime, Instant, Time};
pub use value::{Kind, Value};
