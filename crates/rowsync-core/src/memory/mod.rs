//! A source, a sink and a store that live in memory, for tests and small programs.

mod sink;
mod source;
mod store;

pub use sink::MemorySink;
pub use source::MemorySource;
pub use store::MemoryStore;
