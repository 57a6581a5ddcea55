//! Tokens, scopes, sharing and quotas.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use jsonwebtoken::{Algorithm, EncodingKey, Header};
use reqwest::Method;
use rowsync_emulator::Emulator;
use rowsync_emulator::google::Access;
use serde_json::{Value, json};

use super::{Answer, Fixture};

const SHEETS: &str = "https://www.googleapis.com/auth/spreadsheets";
const GMAIL: &str = "https://www.googleapis.com/auth/gmail.readonly";
const CLIENT: [(&str, &str); 2] = [("client_id", "emulator"), ("client_secret", "emulator")];

impl Fixture {
    async fn exchange(&self, form: &[(&str, &str)]) -> Answer {
        Answer::to(self.request(Method::POST, "/token").form(form)).await
    }

    async fn refresh(&self, token: &str) -> Answer {
        self.exchange(&[CLIENT[0], CLIENT[1], ("grant_type", "refresh_token"), ("refresh_token", token)]).await
    }

    fn jwt(&self, changes: Value) -> String {
        let file: Value =
            serde_json::from_str(&self.emulator.google().service_account_json(self.emulator.url())).unwrap();
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs();
        let mut claims = json!({"iss": file["client_email"], "aud": file["token_uri"], "scope": SHEETS, "iat": now, "exp": now + 3600});
        claims.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        let key = EncodingKey::from_rsa_pem(file["private_key"].as_str().unwrap().as_bytes()).unwrap();
        jsonwebtoken::encode(&Header::new(Algorithm::RS256), &claims, &key).unwrap()
    }

    async fn present(&self, jwt: &str) -> Answer {
        self.exchange(&[("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"), ("assertion", jwt)]).await
    }

    async fn log_in(&mut self, claims: Value) {
        self.token = self.present(&self.jwt(claims)).await.ok()["access_token"].as_str().unwrap().into();
    }
}

#[tokio::test]
async fn a_service_accounts_jwt_is_checked() {
    let f = Fixture::new().await;
    f.present(&f.jwt(json!({"aud": "https://oauth2.googleapis.com/token"}))).await.ok();
    f.present(&(f.jwt(json!({})) + "AA")).await.refused(400, "Invalid JWT Signature.");
    f.emulator.google().set_delegated_scopes(&["gmail.readonly"]);
    for (claims, status, fragment) in [
        (json!({"iss": "other@example.com"}), 400, "account not found"),
        (json!({"aud": "sheets"}), 400, "audience"),
        (json!({"iat": 1}), 400, "short-lived"),
        (json!({"scope": "spreadsheets"}), 400, "invalid_scope"),
        (json!({"sub": "ada@example.com"}), 401, "unauthorized_client"),
    ] {
        f.present(&f.jwt(claims)).await.refused(status, fragment);
    }
}

#[tokio::test]
async fn scopes_limit_a_token() {
    let mut f = Fixture::new().await;
    let mail = |f: &Fixture| Answer::to(f.request(Method::GET, "/gmail/v1/users/me/messages"));
    f.log_in(json!({"scope": format!("{SHEETS}.readonly")})).await;
    f.get("").await.ok();
    f.get("/developerMetadata/1").await.refused(403, "ACCESS_TOKEN_SCOPE_INSUFFICIENT");
    f.put("A1", "RAW", json!([[1]])).await.refused(403, "ACCESS_TOKEN_SCOPE_INSUFFICIENT");
    mail(&f).await.refused(403, "ACCESS_TOKEN_SCOPE_INSUFFICIENT");
    f.log_in(json!({"scope": GMAIL})).await;
    mail(&f).await.refused(400, "FAILED_PRECONDITION");
    f.log_in(json!({"scope": GMAIL, "sub": "ada@example.com"})).await;
    mail(&f).await.ok();
}

#[tokio::test]
async fn a_code_needs_its_verifier_and_works_once() {
    // The example pair of RFC 7636.
    let (verifier, challenge) =
        ("dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk", "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM");
    let f = Fixture::new().await;
    let redirect = ("redirect_uri", "http://127.0.0.1:9/back");
    let consent = async || {
        let query = [
            CLIENT[0],
            redirect,
            ("response_type", "code"),
            ("scope", SHEETS),
            ("state", "s 1"),
            ("access_type", "offline"),
            ("code_challenge", challenge),
            ("code_challenge_method", "S256"),
        ];
        let response = f.request(Method::GET, "/o/oauth2/v2/auth").query(&query).send().await.unwrap();
        let location = reqwest::Url::parse(response.headers()["location"].to_str().unwrap()).unwrap();
        location.query_pairs().into_owned().collect::<HashMap<_, _>>()
    };
    let redeem = async |code: &str, verifier: &str| {
        f.exchange(&[
            CLIENT[0],
            CLIENT[1],
            redirect,
            ("grant_type", "authorization_code"),
            ("code", code),
            ("code_verifier", verifier),
        ])
        .await
    };
    redeem(&consent().await["code"], challenge).await.refused(400, "Invalid code verifier.");
    let back = consent().await;
    assert_eq!(back["state"], "s 1");
    let tokens = redeem(&back["code"], verifier).await.ok();
    redeem(&back["code"], verifier).await.refused(400, "invalid_grant");
    assert_eq!(f.refresh(tokens["refresh_token"].as_str().unwrap()).await.ok()["scope"], SHEETS);
    f.emulator.google().set_consent(false);
    assert_eq!(consent().await["error"], "access_denied");
}

#[tokio::test]
async fn quotas_refill_and_tokens_expire() {
    let clock = Arc::new(Mutex::new(SystemTime::now()));
    let hands = clock.clone();
    let mut f = Fixture::on(Emulator::builder().quota(true).now(move || *hands.lock().unwrap()).start().await.unwrap());
    f.token = f.refresh("emulator").await.ok()["access_token"].as_str().unwrap().into();
    for _ in 0..60 {
        f.get("").await.ok();
    }
    f.get("").await.refused(429, "ReadRequestsPerMinutePerUser");
    f.put("A1", "RAW", json!([[1]])).await.ok();
    *clock.lock().unwrap() += Duration::from_secs(60);
    f.get("").await.ok();
    *clock.lock().unwrap() += Duration::from_secs(3540);
    f.get("").await.refused(401, "UNAUTHENTICATED");
    f.emulator.google().revoke_refresh_tokens();
    f.refresh("emulator").await.refused(400, "expired or revoked");
}

#[tokio::test]
async fn sharing_decides_what_a_caller_may_do() {
    let f = Fixture::new().await;
    f.book.set_access(Access::Viewer);
    f.get("").await.ok();
    f.put("A1", "RAW", json!([[1]])).await.refused(403, "does not have permission");
    f.book.set_access(Access::NotShared);
    f.get("").await.refused(403, "does not have permission");
    f.book.set_access(Access::UploadedXlsx);
    f.get("").await.refused(400, "must not be an Office file");
}
