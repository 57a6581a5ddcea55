//! Who is calling Google, and within which quota.

use std::fmt;
use std::sync::Arc;

use rowsync_core::{Context, Error, Result};
use rowsync_http::{Http, Limiters, Quota, Secret, TokenProvider, Tokens, Url};
use tokio::sync::OnceCell;

use crate::api::Api;
use crate::login::{Account, Credentials, OAuth};

/// What a login may do. Each source and sink asks for the narrowest that works.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Access {
    /// Reads and writes spreadsheets.
    Sheets,
    /// Reads spreadsheets.
    SheetsReadOnly,
    /// Reads mail.
    GmailReadOnly,
}

impl Access {
    /// The OAuth scope.
    pub fn scope(self) -> &'static str {
        match self {
            Self::Sheets => "https://www.googleapis.com/auth/spreadsheets",
            Self::SheetsReadOnly => "https://www.googleapis.com/auth/spreadsheets.readonly",
            Self::GmailReadOnly => "https://www.googleapis.com/auth/gmail.readonly",
        }
    }
}

/// Google's own hosts, or an emulator on this machine.
#[derive(Debug, Clone, Default)]
pub(crate) struct Hosts(Option<String>);

impl Hosts {
    pub fn loopback(url: &str) -> Result<Self> {
        let on_this_machine = |url: &Url| {
            matches!(url.scheme(), "http" | "https")
                && matches!(url.host_str(), Some("127.0.0.1" | "[::1]" | "localhost"))
        };
        let url = Url::parse(url).ok().filter(on_this_machine).ok_or_else(|| {
            Error::fix_job(
                "NOT_LOOPBACK",
                "an emulator must be on this machine. Give a URL such as http://127.0.0.1:8080",
            )
        })?;
        Ok(Self(Some(url.origin().ascii_serialization())))
    }

    pub fn is_emulator(&self) -> bool {
        self.0.is_some()
    }

    pub fn url(&self, host: &str, path: &str) -> String {
        match &self.0 {
            Some(emulator) => format!("{emulator}{path}"),
            None => format!("https://{host}{path}"),
        }
    }

    pub fn token_url(&self) -> String {
        self.url("oauth2.googleapis.com", "/token")
    }
}

#[derive(Clone)]
enum Login {
    Stored(Credentials),
    Provided(Tokens, Account),
}

/// A login to Google, for sources and sinks to share. Making one does no I/O and reads no secret.
///
/// Clones share their tokens, connections and quota.
#[derive(Clone)]
pub struct Google {
    login: Login,
    delegate: Option<String>,
    hosts: Hosts,
    http: Http,
    limiters: Limiters,
    user_quota: Quota,
    project_quota: Quota,
    /// One for each kind of [`Access`].
    sessions: Arc<[OnceCell<(Tokens, Account)>; 3]>,
}

impl Google {
    /// Logs in with the text of a credentials file: a service account's JSON key, or an `authorized_user` file such as
    /// [`Authorized::credentials`](crate::Authorized::credentials) gives. Addresses in the file are never used.
    pub fn credentials(json: impl Into<Secret>) -> Self {
        Self::new(Login::Stored(Credentials::File(json.into())))
    }

    /// Logs in as the person who granted this refresh token to this OAuth client.
    pub fn refresh_token(
        client_id: impl Into<Secret>,
        client_secret: impl Into<Secret>,
        refresh_token: impl Into<Secret>,
    ) -> Self {
        Self::new(Login::Stored(Credentials::Refresh([client_id.into(), client_secret.into(), refresh_token.into()])))
    }

    /// Takes tokens from the application. `project` and `user` are any names for the Google Cloud project and the
    /// person that the tokens belong to: logins that share [`Self::limiters`] and a name share that quota.
    pub fn provider(provider: impl TokenProvider + 'static, project: &str, user: &str) -> Self {
        let account = Account { project: project.to_owned(), user: user.to_owned(), address: None };
        Self::new(Login::Provided(Tokens::new(provider), account))
    }

    /// Logs in to the emulator at this loopback URL, with the emulator's own credentials.
    pub fn emulator(url: &str) -> Result<Self> {
        Self::refresh_token("emulator", "emulator", "emulator").at_emulator(url)
    }

    fn new(login: Login) -> Self {
        Self {
            login,
            delegate: None,
            hosts: Hosts::default(),
            http: Http::new(),
            limiters: Limiters::new(),
            user_quota: Quota::per_minute(60),
            project_quota: Quota::per_minute(300),
            sessions: Arc::default(),
        }
    }

    /// Sends everything, these credentials included, to the emulator at this loopback URL. Any other URL is refused.
    pub fn at_emulator(self, url: &str) -> Result<Self> {
        Ok(Self { hosts: Hosts::loopback(url)?, sessions: Arc::default(), ..self })
    }

    /// Makes a service account act as this user, by domain-wide delegation. Other logins are a user already, and Gmail
    /// checks that it is this one.
    #[must_use]
    pub fn delegate(self, user: impl Into<String>) -> Self {
        Self { delegate: Some(user.into()), sessions: Arc::default(), ..self }
    }

    /// Sends through this client, with its timeout and retries.
    #[must_use]
    pub fn http(self, http: Http) -> Self {
        Self { http, ..self }
    }

    /// Shares the Sheets quota with every other login that is given the same limiters.
    #[must_use]
    pub fn limiters(self, limiters: Limiters) -> Self {
        Self { limiters, ..self }
    }

    /// The Sheets quota for reads, and separately for writes, if it is not 60 a minute for a user and 300 for a
    /// project.
    #[must_use]
    pub fn quota(self, user: Quota, project: Quota) -> Self {
        Self { user_quota: user, project_quota: project, ..self }
    }

    /// Whose mail is read, as Gmail's paths spell it.
    pub(crate) fn mailbox(&self) -> &str {
        // The emulator's credentials stand in for anyone's.
        self.delegate.as_deref().filter(|_| !self.hosts.is_emulator()).unwrap_or("me")
    }

    /// One run's way in to the API that `access` opens.
    pub(crate) async fn api(&self, access: Access, context: &Context) -> Result<Api> {
        let (tokens, account) = self.sessions[access as usize].get_or_try_init(|| self.session(access)).await?;
        let limiter = |metric| {
            let limiter =
                || self.limiters.get(metric, (&account.project, self.project_quota), (&account.user, self.user_quota));
            (access != Access::GmailReadOnly).then(limiter)
        };
        Ok(Api {
            access,
            hosts: self.hosts.clone(),
            http: self.http.clone(),
            tokens: tokens.clone(),
            reads: limiter("sheets-reads"),
            writes: limiter("sheets-writes"),
            address: account.address.clone(),
            context: context.clone(),
        })
    }

    async fn session(&self, access: Access) -> Result<(Tokens, Account)> {
        match &self.login {
            Login::Provided(tokens, account) => Ok((tokens.clone(), account.clone())),
            Login::Stored(credentials) => {
                let (credentials, delegate) = (credentials.clone(), self.delegate.clone());
                let oauth = OAuth { credentials, delegate, access, url: self.hosts.token_url() };
                let account = oauth.account().await?;
                Ok((Tokens::new(oauth), account))
            }
        }
    }
}

impl fmt::Debug for Google {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Google").field("delegate", &self.delegate).field("hosts", &self.hosts).finish_non_exhaustive()
    }
}
