//! The attempts at one request.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use rowsync_core::sink::Journal;
use rowsync_core::{Context, Error, Remedy, Result};

use crate::transport::{self, Clients};
use crate::{Failure, Request, Response, Retry, Verdict};

/// The HTTP client. It is cheap to make, and clones share its connections.
#[derive(Clone)]
pub struct Http {
    clients: Arc<Clients>,
    timeout: Duration,
    retry: Retry,
}

/// What is known of a request's attempts so far.
#[derive(Default)]
struct Attempts {
    made: usize,
    unknown: bool,
}

impl Http {
    /// A client with the default settings.
    pub fn new() -> Self {
        // Sheets gives up on a request after 180 seconds, and its word is better than our guess.
        Self { clients: Arc::default(), timeout: Duration::from_secs(200), retry: Retry::default() }
    }

    /// Sends through the application's client, as it is. Build it with [`reqwest::redirect::Policy::none`], and with
    /// no proxy for loopback, so that credentials go only where they are addressed.
    #[must_use]
    pub fn client(self, client: reqwest::Client) -> Self {
        Self { clients: Arc::new(Clients::supplied(client)), ..self }
    }

    /// How long one attempt may take, reply included: 200 seconds by default.
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// How requests are retried.
    #[must_use]
    pub fn retry(self, retry: Retry) -> Self {
        Self { retry, ..self }
    }

    /// The policy set by [`Self::retry`].
    pub fn retry_policy(&self) -> Retry {
        self.retry
    }

    /// Sends a request until it gets a final reply, which may have any status.
    ///
    /// Cancelling the run ends any wait and abandons a GET. Other requests on the wire are awaited, to learn their
    /// outcome.
    pub async fn send(&self, context: &Context, request: Request) -> Result<Response, Failure> {
        self.deliver(context, request, None).await
    }

    /// Sends a write like [`Self::send`], calling [`Journal::check`] just before each attempt.
    pub async fn send_checked(
        &self,
        context: &Context,
        request: Request,
        journal: &mut dyn Journal,
    ) -> Result<Response, Failure> {
        self.deliver(context, request, Some(journal)).await
    }

    async fn deliver(
        &self,
        context: &Context,
        request: Request,
        journal: Option<&mut dyn Journal>,
    ) -> Result<Response, Failure> {
        let mut attempts = Attempts::default();
        let reply = self.try_until_final(context, request, journal, &mut attempts).await;
        reply.map_err(|error| Failure { error, unknown: attempts.unknown })
    }

    async fn try_until_final(
        &self,
        context: &Context,
        request: Request,
        mut journal: Option<&mut dyn Journal>,
        attempts: &mut Attempts,
    ) -> Result<Response> {
        let request = request.prepared().await?;
        let mut waits = self.retry.waits();
        let mut refreshed = false;
        loop {
            let token = match &request.tokens {
                Some(tokens) => Some(tokens.get(self, context).await?),
                None => None,
            };
            let attempt = request.attempt(token.as_deref(), self.timeout)?;
            let client = self.clients.to(attempt.url()).await?;
            if let Some(limiter) = &request.limiter {
                limiter.acquire(context).await?;
            }
            context.check()?;
            if let Some(journal) = &mut journal {
                journal.check().await?;
            }
            if request.counted {
                context.count_request();
            }
            attempts.made += 1;
            let sending = transport::execute(client, attempt);
            let reply = if request.only_reads() { context.unless_cancelled(sending).await? } else { sending.await };

            let (code, what, unknown, reply) = match reply {
                Err(lost) if lost.for_good => return Err(Error::retry(lost.code, lost.what)),
                Err(lost) => (lost.code, lost.what, lost.sent, None),
                Ok(reply) => match ((request.classify)(&reply), request.tokens.as_ref().zip(token)) {
                    (Verdict::Accept, _) | (Verdict::Refresh, None) => {
                        return Ok(Response { follows_unknown: attempts.unknown, ..reply });
                    }
                    (Verdict::Refresh, Some((tokens, token))) => {
                        tokens.refuse(&token);
                        if std::mem::replace(&mut refreshed, true) {
                            let message = format!("{reply}, even to a new token. Renew the credentials");
                            return Err(Error::reconnect("TOKEN_REFUSED", message));
                        }
                        continue;
                    }
                    (Verdict::Retry, _) => ("RATE_LIMITED", reply.to_string(), false, Some(reply)),
                    (Verdict::Unknown, _) => ("UNAVAILABLE", reply.to_string(), true, Some(reply)),
                },
            };
            attempts.unknown |= unknown;
            let give_up = |why: &str| Error::new(Remedy::Retry, code, format!("{what}{why}. Run again later"));
            if unknown && !request.repeatable {
                return Err(give_up(", and it is not known whether the request was carried out"));
            }
            let wait = waits.next().ok_or_else(|| give_up(&format!(" on attempt {0} of {0}", attempts.made)))?;
            let asked = reply.and_then(|reply| reply.retry_after(context.now())).unwrap_or_default();
            if asked > self.retry.longest_retry_after {
                return Err(give_up(&format!(", and asks for a wait of {} seconds", asked.as_secs())));
            }
            let wait = wait.max(asked);
            tracing::debug!(attempt = attempts.made, ?wait, "{what}; retrying");
            context.sleep(wait).await?;
        }
    }
}

impl Default for Http {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Http {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Http").field("timeout", &self.timeout).field("retry", &self.retry).finish_non_exhaustive()
    }
}
