//! Access tokens, and their cache.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use rowsync_core::{Context, Error, Instant, Result};
use secrecy::SecretString;
use url::Url;

use crate::Http;

/// A token is renewed this long before it expires, or halfway through a shorter life.
const RENEW_EARLY: Duration = Duration::from_secs(240);

/// A bearer token.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Token {
    /// The token itself.
    pub access: SecretString,
    /// When it expires. With none, it is used until it is refused.
    pub expires: Option<Instant>,
    /// Where requests that name only a path go.
    pub instance_url: Option<Url>,
    /// Whose token it is, if the service says: Salesforce's `id` URL.
    pub identity: Option<String>,
}

impl Token {
    /// A token of which nothing else is known.
    pub fn new(access: impl Into<SecretString>) -> Self {
        Self { access: access.into(), expires: None, instance_url: None, identity: None }
    }

    /// Sets when it expires.
    #[must_use]
    pub fn expires(self, at: Instant) -> Self {
        Self { expires: Some(at), ..self }
    }

    /// Sets where requests that name only a path go.
    #[must_use]
    pub fn instance_url(self, url: Url) -> Self {
        Self { instance_url: Some(url), ..self }
    }
}

/// A way to log in.
#[async_trait]
pub trait TokenProvider: Send + Sync {
    /// Gets a new token. [`Tokens`] calls this one task at a time, and only when it has no token, or its token is about
    /// to expire or was refused.
    async fn token(&self, http: &Http, context: &Context) -> Result<Token>;
}

#[async_trait]
impl<P: TokenProvider + ?Sized> TokenProvider for Arc<P> {
    async fn token(&self, http: &Http, context: &Context) -> Result<Token> {
        (**self).token(http, context).await
    }
}

struct Fixed(Token);

#[async_trait]
impl TokenProvider for Fixed {
    async fn token(&self, _: &Http, _: &Context) -> Result<Token> {
        Ok(self.0.clone())
    }
}

/// Keeps a provider's token, and renews it once however many tasks ask. Clones share it.
#[derive(Clone)]
pub struct Tokens(Arc<Shared>);

struct Shared {
    provider: Box<dyn TokenProvider>,
    logging_in: tokio::sync::Mutex<()>,
    cache: Mutex<Cache>,
}

#[derive(Default)]
struct Cache {
    token: Option<Arc<Token>>,
    renew_at: Option<Instant>,
    logins: u64,
    /// Why the last login failed, for the tasks that were waiting on it.
    failure: Option<Error>,
}

impl Tokens {
    /// Tokens from this provider.
    pub fn new(provider: impl TokenProvider + 'static) -> Self {
        Self(Arc::new(Shared { provider: Box::new(provider), logging_in: Default::default(), cache: Mutex::default() }))
    }

    /// One token that cannot be renewed.
    pub fn fixed(token: Token) -> Self {
        Self::new(Fixed(token))
    }

    /// The current token, logging in if need be.
    pub async fn get(&self, http: &Http, context: &Context) -> Result<Arc<Token>> {
        let logins_before = self.cache().logins;
        let _alone = context.unless_cancelled(self.0.logging_in.lock()).await?;
        {
            let cache = self.cache();
            let waited = cache.logins != logins_before;
            match (&cache.failure, &cache.token) {
                (Some(failure), _) if waited => return Err(failure.clone()),
                (_, Some(token)) if cache.renew_at.is_none_or(|at| context.now() < at) => return Ok(token.clone()),
                _ => {}
            }
        }
        let login = self.0.provider.token(http, context).await.map(Arc::new);
        let now = context.now();
        let mut cache = self.cache();
        cache.logins += 1;
        // One run's cancellation is no reason for another run to fail.
        cache.failure = login.as_ref().err().filter(|_| context.check().is_ok()).cloned();
        cache.token = login.as_ref().ok().cloned();
        let life = cache.token.as_ref().and_then(|token| token.expires).map(|expires| expires.since(now));
        cache.renew_at = life.map(|life| now.after(life - RENEW_EARLY.min(life / 2)));
        login
    }

    /// Forgets a token that the service refused, unless it has been replaced already.
    pub(crate) fn refuse(&self, refused: &Arc<Token>) {
        self.cache().token.take_if(|token| Arc::ptr_eq(token, refused));
    }

    fn cache(&self) -> MutexGuard<'_, Cache> {
        self.0.cache.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Tokens {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Tokens(..)")
    }
}
