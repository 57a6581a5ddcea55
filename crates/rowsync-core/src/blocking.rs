//! Keeps CPU and disk work off the async threads.

use crate::{Error, Result};

/// Starts `work` on one of tokio's blocking threads at once, and gives its result when awaited.
///
/// It runs to its end even if the future is dropped. A panic in it is raised again in the caller.
pub fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> impl Future<Output = Result<T>> + Send {
    let task = tokio::runtime::Handle::try_current().map(|runtime| runtime.spawn_blocking(work));
    async move {
        let task = task.map_err(|_| Error::fix_job("NO_RUNTIME", "this must be called within a tokio runtime"))?;
        task.await.map_err(|stopped| match stopped.try_into_panic() {
            Ok(panic) => std::panic::resume_unwind(panic),
            Err(_) => Error::retry("CANCELLED", "the runtime is shutting down. The next run goes on from here"),
        })
    }
}
