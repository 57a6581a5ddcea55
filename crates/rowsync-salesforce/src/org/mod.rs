//! An org, and logging in to it.

mod host;
mod login;

use rowsync_core::Result;
use rowsync_http::{Http, Limiter, Tokens};

use self::host::Domain;
pub use self::login::Login;
use crate::{ApiVersion, Reserve};

/// A Salesforce org and a way to log in to it. Making one sends nothing and reads no secret. Clones share the token and
/// the connections.
#[derive(Debug, Clone)]
pub struct Org {
    pub(crate) origin: String,
    pub(crate) tokens: Tokens,
    pub(crate) http: Http,
    pub(crate) limiter: Option<Limiter>,
    pub(crate) version: ApiVersion,
    pub(crate) reserve: Reserve,
}

impl Org {
    /// The org at this My Domain, such as `https://acme.my.salesforce.com`. Any other kind of host is refused.
    pub fn new(domain: &str, login: Login) -> Result<Self> {
        Ok(Self::at(Domain::parse(domain)?, login))
    }

    /// The org of an emulator at a loopback URL, with the client id and secret `emulator`.
    pub fn emulator(url: &str) -> Result<Self> {
        Self::at_emulator(url, Login::client_credentials("emulator", "emulator"))
    }

    /// The org of an emulator at a loopback URL, with another login.
    pub fn at_emulator(url: &str, login: Login) -> Result<Self> {
        Ok(Self::at(Domain::emulator(url)?, login))
    }

    fn at(domain: Domain, login: Login) -> Self {
        Self {
            origin: domain.origin(),
            tokens: login.tokens(domain),
            http: Http::new(),
            limiter: None,
            version: ApiVersion::default(),
            reserve: Reserve::default(),
        }
    }

    /// The API version to use: 66.0 by default.
    #[must_use]
    pub fn version(self, version: ApiVersion) -> Self {
        Self { version, ..self }
    }

    /// Stops a run before it takes the org's remaining daily requests below this.
    #[must_use]
    pub fn reserve(self, reserve: Reserve) -> Self {
        Self { reserve, ..self }
    }

    /// Sends through this client, with its timeout and retries.
    #[must_use]
    pub fn http(self, http: Http) -> Self {
        Self { http, ..self }
    }

    /// Makes every API request wait for this limiter. By default there is none.
    #[must_use]
    pub fn limiter(self, limiter: Limiter) -> Self {
        Self { limiter: Some(limiter), ..self }
    }
}
