//! How often and how long to wait.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};

/// How a request is retried: waits that double, each lengthened at random by up to itself.
///
/// The default is 7 retries from 1 up to 32 seconds. That is at least 95 seconds, which outlasts a one-minute quota.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Retry {
    retries: usize,
    pub(crate) longest_retry_after: Duration,
}

impl Default for Retry {
    fn default() -> Self {
        Self { retries: 7, longest_retry_after: Duration::from_secs(300) }
    }
}

impl Retry {
    /// One attempt only.
    pub fn never() -> Self {
        Self::default().retries(0)
    }

    /// How many attempts may follow the first.
    #[must_use]
    pub fn retries(self, retries: usize) -> Self {
        Self { retries, ..self }
    }

    /// The longest `Retry-After` to wait for: 5 minutes by default. A reply that asks for more fails the request.
    #[must_use]
    pub fn longest_retry_after(self, longest_retry_after: Duration) -> Self {
        Self { longest_retry_after, ..self }
    }

    /// The wait before each retry, for a connector that retries something itself.
    pub fn waits(&self) -> impl Iterator<Item = Duration> + Send + use<> {
        ExponentialBuilder::new()
            .with_min_delay(Duration::from_secs(1))
            .with_max_delay(Duration::from_secs(32))
            .with_max_times(self.retries)
            .with_jitter()
            .build()
    }
}
