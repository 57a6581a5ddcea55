//! Suites that check a source, a sink or a state store against what its trait promises.
//!
//! Each takes a fixture, which sets up and looks at the data by its own means and not through the code under test. The
//! suites need no particular runtime, and give a [`Verdict`].
//!
//! ```
//! use rowsync_core::conformance::{SinkFixture, check_sink};
//! use rowsync_core::{Context, Instant, ManualClock, MemorySink, Result, Sink, Value, async_trait};
//!
//! struct Table(MemorySink);
//!
//! #[async_trait]
//! impl SinkFixture for Table {
//!     async fn empty(&self) -> Result<Box<dyn Sink>> {
//!         self.0.edit(Vec::clear);
//!         Ok(Box::new(self.0.clone()))
//!     }
//!
//!     async fn rows(&self) -> Result<Vec<Vec<Value<'static>>>> {
//!         Ok(self.0.rows())
//!     }
//! }
//!
//! # futures_executor::block_on(async {
//! let columns = ["id", "name", "note"];
//! let context = Context::new(std::sync::Arc::new(ManualClock::new(Instant::UNIX_EPOCH)));
//! check_sink(&Table(MemorySink::new(columns)), columns, &context).await.assert_passed();
//! # });
//! ```

/// Ends a check with a flaw unless the condition holds.
macro_rules! ensure {
    ($holds:expr, $($flaw:tt)+) => {
        if !$holds {
            return Err($crate::conformance::verdict::Stop::Flaw(format!($($flaw)+)));
        }
    };
}

mod sample;
mod sink;
mod source;
mod store;
mod verdict;

pub use sink::{SinkFixture, check_sink};
pub use source::{SourceFixture, check_source};
pub use store::{StoreFixture, check_store};
pub use verdict::Verdict;
