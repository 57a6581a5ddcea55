//! OAuth: the consent page, the token endpoint, and the check of a bearer token.

use std::collections::HashMap;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use aws_lc_rs::digest::{SHA256, digest};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::{Value, json};
use url::Url;

use super::error::{Error, Result};
use super::{SERVICE_ACCOUNT, USER};
use crate::key;
use crate::wire::{Call, Reply};

/// The client id, the client secret and the standing refresh token.
pub(super) const CREDENTIAL: &str = "emulator";
const TOKEN_URI: &str = "https://oauth2.googleapis.com/token";
const SCOPE_PREFIX: &str = "https://www.googleapis.com/auth/";
const SCOPES: [&str; 8] = [
    "spreadsheets",
    "spreadsheets.readonly",
    "drive",
    "drive.readonly",
    "drive.file",
    "gmail.readonly",
    "gmail.modify",
    "gmail.metadata",
];
const CODE_LIFE: Duration = Duration::from_secs(600);
const TOKEN_LIFE: Duration = Duration::from_secs(3599);
const CLOCK_SKEW: u64 = 300;

/// What a token allows. Scopes are kept without their common prefix.
#[derive(Clone)]
pub(super) struct Grant {
    pub user: String,
    scopes: Vec<&'static str>,
    expires: Option<SystemTime>,
}

impl Grant {
    pub fn allows(&self, any_of: &[&str]) -> bool {
        self.scopes.iter().any(|scope| any_of.contains(scope))
    }

    pub fn require(&self, any_of: &[&str], service: &str) -> Result<()> {
        if self.allows(any_of) {
            return Ok(());
        }
        Err(Error::forbidden("Request had insufficient authentication scopes.")
            .because("ACCESS_TOKEN_SCOPE_INSUFFICIENT", json!({"service": service})))
    }
}

struct Consent {
    scopes: Vec<&'static str>,
    redirect_uri: String,
    challenge: String,
    offline: bool,
    expires: SystemTime,
}

/// The token endpoint's errors are flat, unlike the APIs'.
struct Denial(u16, &'static str, &'static str);

impl From<Denial> for Reply {
    fn from(Denial(status, error, description): Denial) -> Self {
        Reply::json(status, &json!({"error": error, "error_description": description}))
    }
}

type Form = HashMap<String, String>;

fn field<'a>(form: &'a Form, name: &str) -> &'a str {
    form.get(name).map_or("", String::as_str)
}

fn scopes(text: &str) -> Result<Vec<&'static str>, Denial> {
    let known = |scope: &str| SCOPES.into_iter().find(|name| scope.strip_prefix(SCOPE_PREFIX) == Some(name));
    let scopes: Option<_> = text.split(' ').map(known).collect();
    scopes.ok_or(Denial(400, "invalid_scope", "Invalid OAuth scope or ID token audience provided."))
}

pub(super) struct Auth {
    pub tokens: HashMap<String, Grant>,
    pub refresh_tokens: HashMap<String, Vec<&'static str>>,
    pub delegated: Vec<String>,
    pub consents: bool,
    pub last_scopes: Vec<&'static str>,
    codes: HashMap<String, Consent>,
    issued: u64,
}

impl Default for Auth {
    fn default() -> Self {
        Self {
            tokens: HashMap::new(),
            refresh_tokens: HashMap::from([(CREDENTIAL.to_owned(), SCOPES[..7].to_vec())]),
            delegated: SCOPES.map(String::from).into(),
            consents: true,
            last_scopes: Vec::new(),
            codes: HashMap::new(),
            issued: 0,
        }
    }
}

impl Auth {
    fn secret(&mut self, kind: &str) -> String {
        self.issued += 1;
        format!("emulator-{kind}-{}", self.issued)
    }

    pub fn standing_token(&mut self) -> String {
        let token = self.secret("access");
        let grant = Grant { user: USER.into(), scopes: vec!["spreadsheets", "gmail.readonly"], expires: None };
        self.tokens.insert(token.clone(), grant);
        token
    }

    pub fn authenticate(&self, call: &Call) -> Result<Grant> {
        let token = call.header("authorization").and_then(|header| header.strip_prefix("Bearer "));
        let grant = token.and_then(|token| self.tokens.get(token));
        grant.filter(|grant| grant.expires.is_none_or(|end| call.now < end)).cloned().ok_or_else(|| {
            let message = "Request had invalid authentication credentials. Expected OAuth 2 access token, \
                           login cookie or other valid authentication credential.";
            Error::new(401, "UNAUTHENTICATED", message)
        })
    }

    /// The consent page, at which the user answers at once.
    pub fn consent(&mut self, call: &Call) -> Reply {
        match self.redirect(&call.query.iter().cloned().collect(), call.now) {
            Ok(url) => Reply::json(302, &json!({})).with_header("location", url.as_str()),
            Err(denial) => denial.into(),
        }
    }

    fn redirect(&mut self, form: &Form, now: SystemTime) -> Result<Url, Denial> {
        if field(form, "client_id") != CREDENTIAL {
            return Err(Denial(401, "invalid_client", "The OAuth client was not found."));
        }
        let redirect_uri = field(form, "redirect_uri");
        let mut url = Url::parse(redirect_uri)
            .ok()
            .filter(|url| url.scheme() == "http" && matches!(url.host_str(), Some("127.0.0.1" | "[::1]" | "localhost")))
            .ok_or(Denial(400, "redirect_uri_mismatch", "A desktop client must redirect to a loopback address."))?;
        if field(form, "response_type") != "code" {
            return Err(Denial(400, "invalid_request", "response_type must be code."));
        }
        let challenge = field(form, "code_challenge");
        if field(form, "code_challenge_method") != "S256" || challenge.len() != 43 {
            return Err(Denial(400, "invalid_request", "An S256 code_challenge is required."));
        }
        let consent = Consent {
            scopes: scopes(field(form, "scope"))?,
            redirect_uri: redirect_uri.into(),
            challenge: challenge.into(),
            offline: field(form, "access_type") == "offline",
            expires: now + CODE_LIFE,
        };
        if self.consents {
            let code = format!("4/{}", self.secret("code"));
            url.query_pairs_mut().append_pair("code", &code).append_pair("scope", field(form, "scope"));
            self.codes.insert(code, consent);
        } else {
            url.query_pairs_mut().append_pair("error", "access_denied");
        }
        url.query_pairs_mut().extend_pairs(form.get_key_value("state"));
        Ok(url)
    }

    pub fn token(&mut self, call: &Call) -> Reply {
        let form: Form = url::form_urlencoded::parse(&call.body).into_owned().collect();
        let outcome = match field(&form, "grant_type") {
            "urn:ietf:params:oauth:grant-type:jwt-bearer" => self.assertion(field(&form, "assertion"), call),
            "refresh_token" => self.refresh(&form, call.now),
            "authorization_code" => self.redeem(&form, call.now),
            _ => Err(Denial(400, "unsupported_grant_type", "Invalid grant_type.")),
        };
        outcome.map_or_else(Reply::from, |body| Reply::json(200, &body))
    }

    fn issue(&mut self, user: &str, scopes: Vec<&'static str>, now: SystemTime) -> Value {
        let token = self.secret("access");
        let scope: Vec<_> = scopes.iter().map(|name| format!("{SCOPE_PREFIX}{name}")).collect();
        self.last_scopes.clone_from(&scopes);
        let grant = Grant { user: user.into(), scopes, expires: now.checked_add(TOKEN_LIFE) };
        self.tokens.insert(token.clone(), grant);
        json!({
            "access_token": token,
            "expires_in": TOKEN_LIFE.as_secs(),
            "scope": scope.join(" "),
            "token_type": "Bearer",
        })
    }

    fn assertion(&mut self, jwt: &str, call: &Call) -> Result<Value, Denial> {
        let invalid = |description| Denial(400, "invalid_grant", description);
        let claims = key::verify(jwt).ok_or(invalid("Invalid JWT Signature."))?;
        if claims["iss"] != SERVICE_ACCOUNT {
            return Err(invalid("Invalid grant: account not found"));
        }
        let own = format!("http://{}/token", call.header("host").unwrap_or_default());
        if claims["aud"] != TOKEN_URI && claims["aud"] != own.as_str() {
            return Err(invalid("Invalid JWT: Failed audience check."));
        }
        let now = call.now.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
        let times = claims["iat"].as_u64().zip(claims["exp"].as_u64());
        if !times.is_some_and(|(iat, exp)| iat <= now + CLOCK_SKEW && now < exp && (iat..=iat + 3600).contains(&exp)) {
            return Err(invalid(
                "Invalid JWT: Token must be a short-lived token (60 minutes) and in a reasonable timeframe. \
                 Check your iat and exp values in the JWT claim.",
            ));
        }
        let scopes = scopes(claims["scope"].as_str().unwrap_or_default())?;
        let user = claims["sub"].as_str().unwrap_or(SERVICE_ACCOUNT);
        if !user.contains('@') {
            return Err(invalid("Invalid email or User ID"));
        }
        if user != SERVICE_ACCOUNT && !scopes.iter().all(|scope| self.delegated.iter().any(|granted| granted == scope))
        {
            return Err(Denial(
                401,
                "unauthorized_client",
                "Client is unauthorized to retrieve access tokens using this method, \
                 or client not authorized for any of the scopes requested.",
            ));
        }
        Ok(self.issue(user, scopes, call.now))
    }

    fn refresh(&mut self, form: &Form, now: SystemTime) -> Result<Value, Denial> {
        check_client(form)?;
        let granted = self.refresh_tokens.get(field(form, "refresh_token"));
        let granted = granted.ok_or(Denial(400, "invalid_grant", "Token has been expired or revoked."))?;
        let wanted = form.get("scope").map_or_else(|| Ok(granted.clone()), |text| scopes(text))?;
        if !wanted.iter().all(|scope| granted.contains(scope)) {
            return Err(Denial(400, "invalid_scope", "Bad Request"));
        }
        Ok(self.issue(USER, wanted, now))
    }

    fn redeem(&mut self, form: &Form, now: SystemTime) -> Result<Value, Denial> {
        check_client(form)?;
        let consent = self.codes.remove(field(form, "code")).filter(|consent| now < consent.expires);
        let consent = consent.ok_or(Denial(400, "invalid_grant", "Malformed auth code."))?;
        if field(form, "redirect_uri") != consent.redirect_uri {
            return Err(Denial(400, "redirect_uri_mismatch", "Bad Request"));
        }
        let verifier = field(form, "code_verifier");
        let proof = URL_SAFE_NO_PAD.encode(digest(&SHA256, verifier.as_bytes()));
        if !(43..=128).contains(&verifier.len()) || proof != consent.challenge {
            return Err(Denial(400, "invalid_grant", "Invalid code verifier."));
        }
        let mut body = self.issue(USER, consent.scopes.clone(), now);
        if consent.offline {
            let token = self.secret("refresh");
            body["refresh_token"] = token.as_str().into();
            self.refresh_tokens.insert(token, consent.scopes);
        }
        Ok(body)
    }
}

fn check_client(form: &Form) -> Result<(), Denial> {
    match (field(form, "client_id"), field(form, "client_secret")) {
        (CREDENTIAL, CREDENTIAL) => Ok(()),
        (CREDENTIAL, _) => Err(Denial(401, "invalid_client", "Unauthorized")),
        _ => Err(Denial(401, "invalid_client", "The OAuth client was not found.")),
    }
}
