//! What one run lends to its source and sink.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{self, BoxFuture, Shared};

use crate::{Clock, Error, Instant, Result};

/// One run's clock, cancellation and tally. Clones share them.
#[derive(Clone)]
pub struct Context {
    clock: Arc<dyn Clock>,
    cancelled: Shared<BoxFuture<'static, ()>>,
    requests: Arc<AtomicU64>,
    notes: Arc<Mutex<BTreeMap<String, String>>>,
}

impl Context {
    /// A context on this clock that is never cancelled.
    pub fn new(clock: Arc<dyn Clock>) -> Self {
        Self { clock, cancelled: future::pending().boxed().shared(), requests: Arc::default(), notes: Arc::default() }
    }

    /// Cancels the run once `signal` is ready.
    #[must_use]
    pub fn cancel_on(mut self, signal: impl Future<Output = ()> + Send + 'static) -> Self {
        self.cancelled = signal.boxed().shared();
        self
    }

    /// The time now.
    pub fn now(&self) -> Instant {
        self.clock.now()
    }

    /// The run's clock.
    pub fn clock(&self) -> Arc<dyn Clock> {
        Arc::clone(&self.clock)
    }

    /// Waits that long, or fails as soon as the run is cancelled.
    pub async fn sleep(&self, wait: Duration) -> Result<()> {
        future::select(self.cancelled.clone(), self.clock.sleep(wait)).await;
        self.check()
    }

    /// Awaits `work`, or drops it and fails as soon as the run is cancelled.
    pub async fn unless_cancelled<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        match future::select(self.cancelled.clone(), std::pin::pin!(work)).await {
            future::Either::Left(_) => Err(cancelled()),
            future::Either::Right((done, _)) => Ok(done),
        }
    }

    /// Fails with the code `CANCELLED` if the run has been cancelled.
    pub fn check(&self) -> Result<()> {
        match self.cancelled.clone().now_or_never() {
            Some(()) => Err(cancelled()),
            None => Ok(()),
        }
    }

    /// Counts one request to a service. Requests for tokens are not counted.
    pub fn count_request(&self) {
        self.requests.fetch_add(1, Ordering::Relaxed);
    }

    /// The requests counted so far.
    pub fn requests(&self) -> u64 {
        self.requests.load(Ordering::Relaxed)
    }

    /// Adds a fact to the run's report, such as `api_usage`, replacing an earlier one of that name. It must hold no
    /// cell value or key.
    pub fn note(&self, name: &str, text: impl Into<String>) {
        locked(&self.notes).insert(name.to_owned(), text.into());
    }

    /// The facts noted so far.
    pub fn notes(&self) -> BTreeMap<String, String> {
        locked(&self.notes).clone()
    }
}

#[cfg(feature = "tokio")]
impl Default for Context {
    fn default() -> Self {
        Self::new(Arc::new(crate::SystemClock))
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context").field("requests", &self.requests()).finish_non_exhaustive()
    }
}

fn cancelled() -> Error {
    Error::retry("CANCELLED", "the run was cancelled. The next one goes on from here")
}

pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
