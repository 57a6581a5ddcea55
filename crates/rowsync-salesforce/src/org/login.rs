//! The OAuth grants.

use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use rowsync_core::{Context, Result, blocking};
use rowsync_http::{Exchange, ExposeSecret, Grant, Http, Secret, SecretString, Token, TokenProvider, Tokens, sign_jwt};
use serde_json::json;
use tokio::sync::Mutex;

use super::Domain;

const ASSERTION_SECONDS: i64 = 180;

type Keeper = Arc<dyn Fn(SecretString) -> Result<()> + Send + Sync>;

/// How to log in to an [`Org`](super::Org). Each secret can be a [`Secret::lazy`], which is read only when a run has a
/// request to send.
#[derive(Clone)]
pub struct Login {
    flow: Flow,
    audience: Option<String>,
    keeper: Option<Keeper>,
}

#[derive(Clone)]
enum Flow {
    ClientCredentials(Client),
    Jwt { client_id: Secret, username: String, private_key: Secret },
    Refresh { client: Client, token: Secret, rotated: Arc<Mutex<Option<Rotated>>> },
    Provider(Arc<dyn TokenProvider>),
}

#[derive(Clone)]
struct Client {
    id: Secret,
    secret: Secret,
}

/// A refresh token that took the place of the one that the application gave.
struct Rotated {
    given: SecretString,
    latest: SecretString,
}

impl Login {
    /// The client credentials flow, which acts as the user that the app is set to run as.
    pub fn client_credentials(client_id: impl Into<Secret>, client_secret: impl Into<Secret>) -> Self {
        Self::by(Flow::ClientCredentials(Client { id: client_id.into(), secret: client_secret.into() }))
    }

    /// The JWT bearer flow, with the PEM private key of the app's certificate.
    pub fn jwt(client_id: impl Into<Secret>, username: impl Into<String>, private_key: impl Into<Secret>) -> Self {
        Self::by(Flow::Jwt { client_id: client_id.into(), username: username.into(), private_key: private_key.into() })
    }

    /// A refresh token that a user granted. If the app rotates them, set [`Self::on_rotation`].
    pub fn refresh_token(
        client_id: impl Into<Secret>,
        client_secret: impl Into<Secret>,
        refresh_token: impl Into<Secret>,
    ) -> Self {
        let client = Client { id: client_id.into(), secret: client_secret.into() };
        Self::by(Flow::Refresh { client, token: refresh_token.into(), rotated: Arc::default() })
    }

    /// The application's own login. A token with no `instance_url` is sent to the org's domain. One with no `identity`
    /// costs each run a request, to learn which org and user it is for.
    pub fn provider(provider: impl TokenProvider + 'static) -> Self {
        Self::by(Flow::Provider(Arc::new(provider)))
    }

    fn by(flow: Flow) -> Self {
        Self { flow, audience: None, keeper: None }
    }

    /// The `aud` of a JWT. The default is `https://test.salesforce.com` for a sandbox or scratch org,
    /// `https://login.salesforce.com` for others at salesforce.com, and the domain itself elsewhere.
    #[must_use]
    pub fn audience(self, audience: impl Into<String>) -> Self {
        Self { audience: Some(audience.into()), ..self }
    }

    /// Hands each new refresh token to `keep`, which must store it, as the old one no longer works. `keep` may block.
    /// Its error fails the login.
    #[must_use]
    pub fn on_rotation(self, keep: impl Fn(SecretString) -> Result<()> + Send + Sync + 'static) -> Self {
        Self { keeper: Some(Arc::new(keep)), ..self }
    }

    pub(super) fn tokens(self, domain: Domain) -> Tokens {
        Tokens::new(LoginAt { login: self, domain })
    }
}

impl fmt::Debug for Login {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Login(..)")
    }
}

struct LoginAt {
    login: Login,
    domain: Domain,
}

#[async_trait]
impl TokenProvider for LoginAt {
    async fn token(&self, http: &Http, context: &Context) -> Result<Token> {
        let url = self.domain.token_url().as_str();
        let send = |exchange: Exchange| exchange.advice(advice).send(http, context);
        let mut token = match &self.login.flow {
            Flow::ClientCredentials(client) => send(client.exchange(url, "client_credentials").await?).await?.token,
            Flow::Jwt { client_id, username, private_key } => {
                let claims = json!({
                    "iss": client_id.read().await?.expose_secret(),
                    "sub": username,
                    "aud": self.login.audience.clone().unwrap_or_else(|| self.domain.audience()),
                    "exp": context.now().unix_seconds() + ASSERTION_SECONDS,
                });
                send(Exchange::jwt(url, sign_jwt(&private_key.read().await?, None, &claims).await?)).await?.token
            }
            Flow::Refresh { client, token, rotated } => {
                let mut rotated = rotated.lock().await;
                let given = token.read().await?;
                // A token that the application has replaced since, as after a reconnection, wins over ours.
                let ours = rotated.as_ref().filter(|rotated| rotated.given.expose_secret() == given.expose_secret());
                let current = ours.map_or(&given, |rotated| &rotated.latest).clone();
                let exchange = client.exchange(url, "refresh_token").await?.secret("refresh_token", current.clone());
                let Grant { token, refresh_token, .. } = send(exchange).await?;
                if let Some(latest) = refresh_token.filter(|new| new.expose_secret() != current.expose_secret()) {
                    *rotated = Some(Rotated { given, latest: latest.clone() });
                    self.hand_over(latest, context).await?;
                }
                token
            }
            Flow::Provider(provider) => provider.token(http, context).await?,
        };
        self.domain.check_instance(token.instance_url.get_or_insert_with(|| self.domain.token_url().clone()))?;
        Ok(token)
    }
}

impl LoginAt {
    async fn hand_over(&self, refresh_token: SecretString, context: &Context) -> Result<()> {
        let Some(keep) = self.login.keeper.clone() else {
            context.note(
                "refresh_token",
                "Salesforce replaced it, and nothing stores the new one: it ends with this process",
            );
            return Ok(());
        };
        blocking(move || keep(refresh_token)).await?.map_err(|error| error.within("storing the new refresh token"))
    }
}

impl Client {
    async fn exchange(&self, url: &str, grant_type: &str) -> Result<Exchange> {
        let (id, secret) = (self.id.read().await?, self.secret.read().await?);
        Ok(Exchange::new(url, grant_type).secret("client_id", id).secret("client_secret", secret))
    }
}

fn advice(error: &str, description: &str) -> Option<&'static str> {
    let says = |words| description.contains(words);
    Some(match error {
        "invalid_client_id" => "Check the client id: it is the app's consumer key",
        "invalid_client" => "Check the client secret: it is the app's consumer secret",
        "inactive_user" => "Reactivate the user, or log in as another",
        _ if says("no client credentials user") => "In the app's policies, enable the flow and choose its Run As user",
        _ if says("approved") => "In the app's policies, pre-authorize a permission set that the user has",
        _ if says("audience") => "Set `audience` to https://login.salesforce.com or https://test.salesforce.com",
        _ if says("refresh token") => "The refresh token has expired, or was revoked or replaced. Get a new one",
        _ => return None,
    })
}
