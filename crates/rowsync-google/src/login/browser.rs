//! The authorization-code flow, with PKCE and a loopback redirect.

use std::collections::HashMap;
use std::net::Ipv4Addr;
use std::pin::pin;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use futures_util::{StreamExt, stream};
use rowsync_core::{Context, Error, Result};
use rowsync_http::{Exchange, ExposeSecret, Http, Secret, SecretString, Url};
use serde::Deserialize;
use serde_json::json;
use sha2::{Digest, Sha256};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::timeout;

use super::credentials::{advice, parse};
use crate::connection::Hosts;
use crate::{Access, random};

const PATIENCE: Duration = Duration::from_secs(600);
const LONGEST_REQUEST: u64 = 64 * 1024;

/// Gets a refresh token from a person, through their browser. It needs an OAuth client of the type "Desktop app".
#[derive(Debug, Clone)]
#[must_use]
pub struct BrowserLogin {
    client_id: String,
    client_secret: Secret,
    access: Vec<Access>,
    hosts: Hosts,
    http: Http,
}

/// What a [`BrowserLogin`] was granted.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Authorized {
    /// For [`Google::refresh_token`](crate::Google::refresh_token).
    pub refresh_token: SecretString,
    /// The text of an `authorized_user` file, for [`Google::credentials`](crate::Google::credentials).
    pub credentials: SecretString,
}

impl BrowserLogin {
    /// A login through this OAuth client that asks for [`Access::Sheets`].
    pub fn new(client_id: impl Into<String>, client_secret: impl Into<Secret>) -> Self {
        let (client_id, client_secret) = (client_id.into(), client_secret.into());
        Self { client_id, client_secret, access: vec![Access::Sheets], hosts: Hosts::default(), http: Http::new() }
    }

    /// The same, from the text of the client's JSON file as Google Cloud's console gives it.
    pub fn from_client_file(json: &SecretString) -> Result<Self> {
        #[derive(Deserialize)]
        struct File {
            installed: Client,
        }
        #[derive(Deserialize)]
        struct Client {
            client_id: String,
            client_secret: String,
        }
        let File { installed } = parse(json).ok_or_else(|| {
            let message = "this is not the JSON file of an OAuth client of the type \"Desktop app\". Download one from \
                           Google Cloud's console";
            Error::reconnect("BAD_CREDENTIALS", message)
        })?;
        Ok(Self::new(installed.client_id, installed.client_secret))
    }

    /// A login to the emulator at this loopback URL, with the emulator's own client.
    pub fn emulator(url: &str) -> Result<Self> {
        Ok(Self { hosts: Hosts::loopback(url)?, ..Self::new("emulator", "emulator") })
    }

    /// Asks for this access instead.
    pub fn access(self, access: impl IntoIterator<Item = Access>) -> Self {
        Self { access: access.into_iter().collect(), ..self }
    }

    /// Sends through this client.
    pub fn http(self, http: Http) -> Self {
        Self { http, ..self }
    }

    /// Gives `show` the URL that the person must open on this machine, and waits up to ten minutes for their answer.
    pub async fn run(self, context: &Context, show: impl FnOnce(&str) + Send) -> Result<Authorized> {
        let no_port = |error| Error::retry("NO_PORT", format!("no loopback port could be opened ({error}). Try again"));
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.map_err(no_port)?;
        let redirect = format!("http://{}", listener.local_addr().map_err(no_port)?);
        let (verifier, state) = (URL_SAFE_NO_PAD.encode(random::<32>()?), URL_SAFE_NO_PAD.encode(random::<16>()?));
        let client_secret = self.client_secret.read().await?;
        show(self.consent_url(&redirect, &verifier, &state)?.as_str());

        let answer = context.unless_cancelled(timeout(PATIENCE, answer(listener, &state))).await?.ok().flatten();
        let code = self.code(answer.ok_or_else(|| declined("the browser did not answer in ten minutes"))?)?;
        let exchange = Exchange::new(self.hosts.token_url(), "authorization_code")
            .field("client_id", &self.client_id)
            .field("redirect_uri", redirect)
            .secret("client_secret", client_secret.clone())
            .secret("code", code.into())
            .secret("code_verifier", verifier.into());
        let grant = exchange.advice(advice).send(&self.http, context).await?;
        let refresh_token = grant.refresh_token.ok_or_else(|| declined("Google gave no refresh token"))?;
        let file = json!({
            "type": "authorized_user",
            "client_id": self.client_id,
            "client_secret": client_secret.expose_secret(),
            "refresh_token": refresh_token.expose_secret(),
        });
        Ok(Authorized { refresh_token, credentials: format!("{file:#}\n").into() })
    }

    fn consent_url(&self, redirect: &str, verifier: &str, state: &str) -> Result<Url> {
        let scopes: Vec<_> = self.access.iter().map(|access| access.scope()).collect();
        let query = [
            ("client_id", self.client_id.as_str()),
            ("redirect_uri", redirect),
            ("response_type", "code"),
            ("scope", &scopes.join(" ")),
            ("state", state),
            ("code_challenge", &URL_SAFE_NO_PAD.encode(Sha256::digest(verifier))),
            ("code_challenge_method", "S256"),
            // Without both, a person who has consented before gets no refresh token.
            ("access_type", "offline"),
            ("prompt", "consent"),
        ];
        Url::parse_with_params(&self.hosts.url("accounts.google.com", "/o/oauth2/v2/auth"), query)
            .map_err(|_| declined("the consent page has no valid URL"))
    }

    fn code(&self, mut answer: HashMap<String, String>) -> Result<String> {
        let code = answer.remove("code").ok_or_else(|| declined("access was not granted"))?;
        // The consent page lets people untick single scopes.
        let withheld = |access: &&Access| {
            answer.get("scope").is_some_and(|granted| granted.split(' ').all(|scope| scope != access.scope()))
        };
        match self.access.iter().find(withheld) {
            Some(access) => Err(declined(&format!("the scope {} was not granted", access.scope()))),
            None => Ok(code),
        }
    }
}

fn declined(why: &str) -> Error {
    Error::reconnect("LOGIN_DECLINED", format!("{why}. Log in again, and allow all that the page asks for"))
}

/// The query of the redirect that carries `state`. Browsers also open idle connections and ask for icons.
async fn answer(listener: TcpListener, state: &str) -> Option<HashMap<String, String>> {
    let connections = stream::unfold(listener, |listener| async { Some((listener.accept().await.ok()?.0, listener)) });
    let visits = connections.map(|connection| timeout(Duration::from_secs(30), visit(connection, state)));
    pin!(visits.buffer_unordered(32).filter_map(|visit| async { visit.ok().flatten() })).next().await
}

async fn visit(mut connection: TcpStream, state: &str) -> Option<HashMap<String, String>> {
    let mut lines = BufReader::new((&mut connection).take(LONGEST_REQUEST)).lines();
    let first = lines.next_line().await.ok()??;
    while lines.next_line().await.ok()?.is_some_and(|header| !header.is_empty()) {}
    let url = Url::parse(&format!("http://localhost{}", first.split(' ').nth(1)?)).ok()?;
    let query: HashMap<_, _> = url.query_pairs().into_owned().collect();
    let ours = query.get("state").is_some_and(|given| given == state);
    let (status, text) =
        if ours { ("200 OK", "rowsync has your answer. You can close this tab.") } else { ("404 Not Found", "") };
    let length = text.len();
    let reply = format!(
        "HTTP/1.1 {status}\r\ncontent-type: text/plain\r\ncontent-length: {length}\r\nconnection: close\r\n\r\n{text}"
    );
    // The answer stands even if the tab was closed before it showed this.
    let _ = connection.write_all(reply.as_bytes()).await;
    ours.then_some(query)
}
