//! Service accounts and refresh tokens.

use async_trait::async_trait;
use rowsync_core::{Context, Error, Result};
use rowsync_http::{Exchange, ExposeSecret, Http, Secret, SecretString, Token, TokenProvider, sign_jwt};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::Access;

const AUDIENCE: &str = "https://oauth2.googleapis.com/token";

/// Whose quota a login spends.
#[derive(Clone)]
pub(crate) struct Account {
    pub project: String,
    pub user: String,
    /// The address that files must be shared with, where it is known.
    pub address: Option<String>,
}

#[derive(Clone)]
pub(crate) enum Credentials {
    File(Secret),
    /// The client's id, its secret, and the refresh token.
    Refresh([Secret; 3]),
}

/// A credentials file. Its `token_uri` is left out on purpose: a file must not be able to send its key elsewhere.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Key {
    ServiceAccount {
        client_email: String,
        private_key: String,
        private_key_id: Option<String>,
        project_id: Option<String>,
    },
    AuthorizedUser {
        client_id: String,
        client_secret: String,
        refresh_token: String,
    },
}

/// Reads a secret file. The parser's own message could quote it, so there is none.
pub(super) fn parse<T: DeserializeOwned>(file: &SecretString) -> Option<T> {
    serde_json::from_str(file.expose_secret().trim_start_matches('\u{feff}')).ok()
}

impl Credentials {
    async fn read(&self) -> Result<Key> {
        let text = async |secret: &Secret| secret.read().await.map(|secret| secret.expose_secret().trim().to_owned());
        match self {
            Self::Refresh([id, secret, token]) => Ok(Key::AuthorizedUser {
                client_id: text(id).await?,
                client_secret: text(secret).await?,
                refresh_token: text(token).await?,
            }),
            Self::File(file) => parse(&file.read().await?).ok_or_else(|| {
                Error::reconnect(
                    "BAD_CREDENTIALS",
                    "the Google credentials are neither a service account's JSON key nor an `authorized_user` file. \
                     Give one of those whole. An OAuth client's file becomes one with `rowsync login google`",
                )
            }),
        }
    }
}

/// Exchanges credentials for tokens.
pub(crate) struct OAuth {
    pub credentials: Credentials,
    pub delegate: Option<String>,
    pub access: Access,
    pub url: String,
}

impl OAuth {
    pub async fn account(&self) -> Result<Account> {
        Ok(match self.credentials.read().await? {
            Key::ServiceAccount { client_email, project_id, .. } => {
                let user = self.delegate.as_ref().unwrap_or(&client_email).clone();
                Account { project: project_id.unwrap_or(client_email), address: Some(user.clone()), user }
            }
            Key::AuthorizedUser { client_id, refresh_token, .. } => Account {
                // A client's id starts with the number of its project.
                project: client_id.split('-').next().unwrap_or_default().to_owned(),
                user: format!("{:x?}", &Sha256::digest(refresh_token)[..8]),
                address: None,
            },
        })
    }
}

#[async_trait]
impl TokenProvider for OAuth {
    async fn token(&self, http: &Http, context: &Context) -> Result<Token> {
        let exchange = match self.credentials.read().await? {
            Key::ServiceAccount { client_email, private_key, private_key_id, .. } => {
                let now = context.now().unix_seconds();
                let scope = self.access.scope();
                let mut claims =
                    json!({"iss": client_email, "scope": scope, "aud": AUDIENCE, "iat": now, "exp": now + 3600});
                if let Some(user) = &self.delegate {
                    claims["sub"] = json!(user);
                }
                Exchange::jwt(&self.url, sign_jwt(&private_key.into(), private_key_id.as_deref(), &claims).await?)
            }
            Key::AuthorizedUser { client_id, client_secret, refresh_token } => {
                Exchange::new(&self.url, "refresh_token")
                    .field("client_id", client_id)
                    .secret("client_secret", client_secret.into())
                    .secret("refresh_token", refresh_token.into())
            }
        };
        Ok(exchange.advice(advice).send(http, context).await?.token)
    }
}

pub(super) fn advice(error: &str, description: &str) -> Option<&'static str> {
    Some(match error {
        "unauthorized_client" => {
            "For delegation, a Workspace admin must grant the service account's client id the scope that the job \
             needs: spreadsheets to write, spreadsheets.readonly to read, or gmail.readonly"
        }
        "invalid_client" => "Check the OAuth client's id and secret",
        _ if description.contains("JWT Signature") => "The key is wrong or was deleted. Make a new one",
        _ if description.contains("short-lived") => "Check this machine's clock",
        _ if description.contains("expired or revoked") => {
            "Run `rowsync login google` again. An OAuth app that is still in testing loses its tokens after 7 days"
        }
        _ => return None,
    })
}
