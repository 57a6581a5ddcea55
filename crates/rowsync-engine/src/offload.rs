//! Keeps CPU and disk work off the async threads.

use std::sync::{Arc, Mutex, PoisonError};

use rowsync_core::{Result, blocking};

/// Starts `work` on a blocking thread at once, within the current span, and gives its result when awaited.
pub(crate) fn offload<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> impl Future<Output = Result<T>> + Send {
    let span = tracing::Span::current();
    let task = blocking(move || span.in_scope(work));
    async move { task.await? }
}

/// A large value that is worked on only from blocking threads. Clones share it.
pub(crate) struct Offloaded<T>(Arc<Mutex<T>>);

impl<T: Send + 'static> Offloaded<T> {
    pub fn new(value: T) -> Self {
        Self(Arc::new(Mutex::new(value)))
    }

    pub async fn with<R: Send + 'static>(&self, work: impl FnOnce(&mut T) -> Result<R> + Send + 'static) -> Result<R> {
        let shared = self.clone();
        offload(move || shared.here(work)).await
    }

    /// Works on the value from this thread.
    pub fn here<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        work(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl<T> Clone for Offloaded<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}
