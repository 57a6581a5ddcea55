//! The token endpoint, and the sessions that it opens.

use std::collections::HashMap;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::error::ApiError;
use super::{CLIENT_ID, CLIENT_SECRET, REFRESH_TOKEN, USERNAME, id, user_id};
use crate::wire::{Call, Reply, first};

/// An OAuth error code and its description.
type Refusal = (&'static str, &'static str);

pub(super) struct Auth {
    pub org_id: String,
    pub instance_url: Option<String>,
    pub sandbox: bool,
    pub rotate: bool,
    pub refresh_token: Option<String>,
    pub idle_limit: Duration,
    /// Each access token, with its last use.
    pub sessions: HashMap<String, SystemTime>,
    rotated_out: Vec<String>,
    issued: usize,
}

impl Auth {
    pub fn new() -> Self {
        Self {
            org_id: id::make("00D", 0),
            instance_url: None,
            sandbox: false,
            rotate: false,
            refresh_token: Some(REFRESH_TOKEN.to_owned()),
            idle_limit: Duration::from_secs(2 * 3600),
            sessions: HashMap::new(),
            rotated_out: Vec::new(),
            issued: 0,
        }
    }

    pub fn token(&mut self, call: &Call) -> Reply {
        match self.grant(call) {
            Ok(body) => Reply::json(200, &body),
            Err((error, description)) => Reply::json(400, &json!({"error": error, "error_description": description})),
        }
    }

    /// Says whose token the call brings. Unlike the API, it refuses a bad one with 403 and plain text.
    pub fn user_info(&mut self, call: &Call) -> Reply {
        if self.admit(call).is_err() {
            return Reply::bytes(403, "text/plain", "Bad_OAuth_Token".to_owned());
        }
        Reply::json(200, &json!({"user_id": user_id(), "organization_id": self.org_id, "preferred_username": USERNAME}))
    }

    fn grant(&mut self, call: &Call) -> Result<Value, Refusal> {
        if call.method != "POST" {
            return Err(("invalid_request", "must use HTTP POST"));
        }
        let form: Vec<_> = url::form_urlencoded::parse(&call.body).into_owned().collect();
        let is_form = super::has_type(call, "application/x-www-form-urlencoded");
        let millis = call.now.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis();
        let mut reply = json!({"issued_at": millis.to_string(), "signature": STANDARD.encode(millis.to_string())});
        match first(&form, "grant_type").filter(|_| is_form) {
            Some("client_credentials") => check_client(call, &form)?,
            Some("refresh_token") => {
                check_client(call, &form)?;
                if let Some(next) = self.redeem(first(&form, "refresh_token").unwrap_or_default())? {
                    reply["refresh_token"] = next.into();
                }
            }
            Some("urn:ietf:params:oauth:grant-type:jwt-bearer") => {
                self.check_assertion(first(&form, "assertion").unwrap_or_default(), millis / 1000)?;
                reply = json!({});
            }
            _ => return Err(("unsupported_grant_type", "grant type not supported")),
        }
        let host = format!("http://{}", call.header("host").unwrap_or("localhost"));
        let instance_url = self.instance_url.clone().unwrap_or(host);
        reply["access_token"] = self.open_session(call.now).into();
        reply["id"] = format!("{}/id/{}/{}", self.login_host(), self.org_id, user_id()).into();
        reply["instance_url"] = instance_url.into();
        reply["token_type"] = "Bearer".into();
        reply["scope"] = "api".into();
        Ok(reply)
    }

    fn login_host(&self) -> &'static str {
        if self.sandbox { "https://test.salesforce.com" } else { "https://login.salesforce.com" }
    }

    pub fn open_session(&mut self, now: SystemTime) -> String {
        self.issued += 1;
        let token = format!("{:.15}!emulator.{}", self.org_id, self.issued);
        self.sessions.insert(token.clone(), now);
        token
    }

    /// Accepts a refresh token, and returns its successor if tokens rotate.
    fn redeem(&mut self, token: &str) -> Result<Option<String>, Refusal> {
        if self.refresh_token.as_deref() != Some(token) {
            // Reuse is taken for theft, and ends the whole chain.
            if self.rotated_out.iter().any(|old| old == token) {
                self.refresh_token = None;
                self.sessions.clear();
            }
            return Err(("invalid_grant", "expired access/refresh token"));
        }
        if !self.rotate {
            return Ok(None);
        }
        self.rotated_out.push(token.to_owned());
        self.refresh_token = Some(format!("{REFRESH_TOKEN}.refresh.{}", self.rotated_out.len()));
        Ok(self.refresh_token.clone())
    }

    fn check_assertion(&self, jwt: &str, now: u128) -> Result<(), Refusal> {
        let claims = crate::key::verify(jwt).ok_or(("invalid_grant", "invalid assertion"))?;
        if claims["iss"] != CLIENT_ID {
            Err(("invalid_client_id", "client identifier invalid"))
        } else if claims["aud"] != self.login_host() {
            Err(("invalid_grant", "audience is invalid"))
        } else if claims["sub"] != USERNAME {
            Err(("invalid_grant", "user hasn't approved this consumer"))
        } else if claims["exp"].as_u64().is_none_or(|exp| u128::from(exp) <= now) {
            Err(("invalid_grant", "expired authorization code"))
        } else {
            Ok(())
        }
    }

    /// Admits a call that brings a live token to the instance's own host.
    pub fn admit(&mut self, call: &Call) -> Result<(), Reply> {
        let instance = self.instance_url.as_ref().and_then(|url| url.split('/').nth(2));
        let at_instance = instance.is_none() || instance == call.header("host");
        let token = call.header("authorization").and_then(|header| header.strip_prefix("Bearer "));
        match token.and_then(|token| self.sessions.get_mut(token)) {
            Some(used) if at_instance && super::since(*used, call.now) < self.idle_limit => {
                *used = call.now;
                Ok(())
            }
            _ => {
                let error = ApiError::new(401, "INVALID_SESSION_ID", "Session expired or invalid");
                Err(error.reply().with_header("www-authenticate", "Token"))
            }
        }
    }
}

fn check_client(call: &Call, form: &[(String, String)]) -> Result<(), Refusal> {
    let basic = call
        .header("authorization")
        .and_then(|header| String::from_utf8(STANDARD.decode(header.strip_prefix("Basic ")?).ok()?).ok());
    let (id, secret) = basic.as_ref().and_then(|pair| pair.split_once(':')).unzip();
    if first(form, "client_id").or(id) != Some(CLIENT_ID) {
        Err(("invalid_client_id", "client identifier invalid"))
    } else if first(form, "client_secret").or(secret) != Some(CLIENT_SECRET) {
        Err(("invalid_client", "invalid client credentials"))
    } else {
        Ok(())
    }
}
