//! The vocabulary, through its public API.

mod batches;
#[cfg(feature = "conformance")]
mod conformance;
mod conversions;
mod keys;
mod memory;
mod serde_source;
mod values;

use std::sync::Arc;

use rowsync_core::source::ReadRequest;
use rowsync_core::{Batch, Context, Instant, ManualClock, Result, Schema, Source};

fn context() -> Context {
    Context::new(Arc::new(ManualClock::new(Instant::UNIX_EPOCH)))
}

fn read(source: &dyn Source, wanted: &[&str]) -> Result<(Schema, Vec<Batch>)> {
    let mut request = ReadRequest::new(context());
    request.wanted = wanted.iter().map(|&name| name.to_owned()).collect();
    futures_executor::block_on(async { source.open(&request).await?.collect().await })
}

fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(7);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
