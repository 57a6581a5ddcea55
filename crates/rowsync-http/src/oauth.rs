//! OAuth 2's token request.

use std::time::Duration;

use rowsync_core::{Context, Error, Result};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use url::{Url, form_urlencoded};

use crate::{Http, Request, Response, Token, Verdict};

const TIMEOUT: Duration = Duration::from_secs(30);

/// A form that a token endpoint takes in exchange for a token.
#[derive(Debug, Clone)]
#[must_use]
pub struct Exchange {
    url: String,
    fields: Vec<(&'static str, String)>,
    secrets: Vec<(&'static str, SecretString)>,
    advice: fn(&str, &str) -> Option<&'static str>,
}

/// What a token endpoint gave.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Grant {
    /// The access token.
    pub token: Token,
    /// The refresh token to use from now on, if the service rotates them.
    pub refresh_token: Option<SecretString>,
}

#[derive(Deserialize)]
struct Granted {
    access_token: String,
    expires_in: Option<u32>,
    instance_url: Option<String>,
    id: Option<String>,
    refresh_token: Option<String>,
}

#[derive(Deserialize)]
struct Refusal {
    error: String,
    error_description: Option<String>,
}

impl Exchange {
    /// An exchange at `url` with this `grant_type`.
    pub fn new(url: impl Into<String>, grant_type: &str) -> Self {
        let fields = vec![("grant_type", grant_type.to_owned())];
        Self { url: url.into(), fields, secrets: Vec::new(), advice: |_, _| None }
    }

    /// An exchange of a JWT from [`sign_jwt`](crate::sign_jwt).
    pub fn jwt(url: impl Into<String>, assertion: SecretString) -> Self {
        Self::new(url, "urn:ietf:params:oauth:grant-type:jwt-bearer").secret("assertion", assertion)
    }

    /// Adds a field that may appear in an error.
    pub fn field(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.fields.push((name, value.into()));
        self
    }

    /// Adds a field that never appears in an error, even if the service quotes it.
    pub fn secret(mut self, name: &'static str, value: SecretString) -> Self {
        self.secrets.push((name, value));
        self
    }

    /// Says what to do about a refusal, given its `error` and `error_description`.
    pub fn advice(self, advice: fn(&str, &str) -> Option<&'static str>) -> Self {
        Self { advice, ..self }
    }

    /// Makes the exchange. It is not counted among the run's requests. A refusal has the code `LOGIN_REFUSED`.
    pub async fn send(self, http: &Http, context: &Context) -> Result<Grant> {
        let fields = self.fields.iter().map(|(name, value)| (*name, value.as_str()));
        let secrets = self.secrets.iter().map(|(name, value)| (*name, value.expose_secret()));
        let request = Request::post(&self.url).form(fields.chain(secrets)).header("accept", "application/json");
        let request = request.repeatable(true).uncounted().timeout(TIMEOUT).classify(verdict);
        let reply = http.send(context, request).await.map_err(|failure| failure.error.within("logging in"))?;
        if !reply.is_success() {
            return Err(self.refused(&reply));
        }
        let granted: Granted = reply.json().map_err(|error| error.within("logging in"))?;
        let instance_url = granted.instance_url.as_deref().map(Url::parse).transpose().map_err(|_| {
            Error::retry("BAD_REPLY", format!("logging in: {reply} with an invalid instance URL. Try again later"))
        })?;
        let token = Token {
            access: granted.access_token.into(),
            expires: granted.expires_in.map(|seconds| context.now().after(Duration::from_secs(seconds.into()))),
            instance_url,
            identity: granted.id,
        };
        Ok(Grant { token, refresh_token: granted.refresh_token.map(Into::into) })
    }

    fn refused(&self, reply: &Response) -> Error {
        let Ok(Refusal { error, error_description }) = reply.json() else { return reply.error().within("logging in") };
        let advice = (self.advice)(&error, error_description.as_deref().unwrap_or_default());
        let mut said = error_description.map_or(error.clone(), |description| format!("{error}: {description}"));
        for secret in self.secrets.iter().map(|(_, secret)| secret.expose_secret()).filter(|secret| !secret.is_empty())
        {
            let as_sent: String = form_urlencoded::byte_serialize(secret.as_bytes()).collect();
            said = said.replace(secret, "[secret]").replace(&as_sent, "[secret]");
        }
        let said: String = said.chars().filter(|c| !c.is_control()).take(300).collect();
        let advice = advice.unwrap_or("Check the credentials");
        Error::reconnect("LOGIN_REFUSED", format!("{} refused the login ({said}). {advice}", reply.host))
    }
}

fn verdict(reply: &Response) -> Verdict {
    const PASSING: [&str; 3] = ["internal_failure", "server_error", "temporarily_unavailable"];
    match reply.json::<Refusal>() {
        Ok(refusal) if PASSING.contains(&&*refusal.error) => Verdict::Unknown,
        _ => Verdict::of(reply),
    }
}
