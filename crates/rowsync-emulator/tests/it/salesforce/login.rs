use jsonwebtoken::{Algorithm, EncodingKey, Header};
use rowsync_emulator::salesforce::USERNAME;

use super::*;

const CLIENT: [(&str, &str); 2] = [("client_id", "emulator"), ("client_secret", "emulator")];

impl Session {
    async fn grant(&self, grant: &str, fields: &[(&str, &str)]) -> Value {
        let form = [&[("grant_type", grant)], fields].concat();
        let url = format!("{}/services/oauth2/token", self.emulator.url());
        let (status, body) = answer(self.http.post(url).form(&form)).await;
        assert_eq!(status, if body["error"].is_null() { 200 } else { 400 });
        body
    }

    pub(super) async fn refresh(&self, token: &str) -> Value {
        self.grant("refresh_token", &[CLIENT[0], CLIENT[1], ("refresh_token", token)]).await
    }
}

#[tokio::test]
async fn a_token_lasts_while_it_is_used() {
    let mut sf = Session::start().await;
    let wrong = sf.grant("client_credentials", &[CLIENT[0], ("client_secret", "guess")]).await;
    assert_eq!(wrong["error"], "invalid_client");
    let login = sf.grant("client_credentials", &CLIENT).await;
    assert_eq!(login["instance_url"], sf.emulator.url());
    assert_eq!(login["issued_at"], "1800000000000");
    sf.token = login["access_token"].as_str().unwrap().to_owned();
    for (idle, status) in [(119, 200), (119, 200), (120, 401)] {
        sf.wait(idle);
        assert_eq!(sf.get("limits").await.0, status);
    }
}

#[tokio::test]
async fn reusing_a_rotated_refresh_token_ends_the_chain() {
    let sf = Session::start().await;
    assert_eq!(sf.refresh("emulator").await["refresh_token"], Value::Null);
    sf.org().rotate_refresh_tokens();
    let next = sf.refresh("emulator").await["refresh_token"].as_str().unwrap().to_owned();
    assert_eq!(sf.org().refresh_token().as_ref(), Some(&next));
    assert_eq!(sf.refresh("emulator").await["error"], "invalid_grant");
    assert_eq!(sf.refresh(&next).await["error"], "invalid_grant");
}

#[tokio::test]
async fn a_jwt_needs_the_key_and_the_right_claims() {
    let sf = Session::start().await;
    let key = EncodingKey::from_rsa_pem(rowsync_emulator::private_key_pem().as_bytes()).unwrap();
    let sign = |claim: &str, value: Value| {
        let mut claims =
            json!({"iss": "emulator", "sub": USERNAME, "aud": "https://login.salesforce.com", "exp": 1_800_000_180});
        claims[claim] = value;
        jsonwebtoken::encode(&Header::new(Algorithm::RS256), &claims, &key).unwrap()
    };
    let accepts = async |jwt: String| {
        let reply = sf.grant("urn:ietf:params:oauth:grant-type:jwt-bearer", &[("assertion", &jwt)]).await;
        reply["access_token"].is_string()
    };
    assert!(accepts(sign("jti", json!(1))).await);
    assert!(!accepts(sign("jti", json!(1)) + "AAAA").await);
    assert!(!accepts(sign("sub", json!("other@example.com"))).await);
    assert!(!accepts(sign("exp", json!(1_800_000_000))).await);
    assert!(!accepts(sign("aud", json!("https://test.salesforce.com"))).await);
    sf.org().set_sandbox(true);
    assert!(accepts(sign("aud", json!("https://test.salesforce.com"))).await);
}

#[tokio::test]
async fn a_moved_org_answers_only_at_its_new_address() {
    let sf = Session::start().await;
    let moved = sf.emulator.url().replace("127.0.0.1", "localhost");
    sf.org().set_instance_url(&moved);
    assert_eq!(sf.refresh("emulator").await["instance_url"], moved);
    assert_eq!(sf.get("limits").await.0, 401);
    let there = sf.request("GET", "limits").header("host", moved.trim_start_matches("http://"));
    assert_eq!(answer(there).await.0, 200);
}

#[tokio::test]
async fn a_refreshed_sandbox_is_another_org() {
    let sf = Session::start().await;
    sf.upsert(vendors(0..1)).await;
    let before = sf.refresh("emulator").await;
    sf.org().refresh_sandbox();
    let after = sf.refresh("emulator").await;
    assert_ne!(before["id"], after["id"]);
    assert!(after["id"].as_str().unwrap().contains(&sf.org().org_id()));
    assert_eq!((sf.get("limits").await.0, sf.org().count(VENDOR)), (401, 0));
}

#[tokio::test]
async fn the_daily_limit_rolls() {
    let sf = Session::start().await;
    sf.org().set_session_timeout(Duration::MAX);
    sf.org().set_api_usage(9, 10);
    let last = sf.request("GET", "limits").send().await.unwrap();
    assert_eq!(last.headers()["sforce-limit-info"], "api-usage=10/10");
    assert_eq!(refusal(sf.get("limits").await), "403 REQUEST_LIMIT_EXCEEDED");
    sf.wait(24 * 60);
    assert_eq!(sf.get("limits").await.1["DailyApiRequests"], json!({"Max": 10, "Remaining": 9}));
}

#[tokio::test]
async fn versions_are_listed_and_enforced() {
    let sf = Session::start().await;
    let get = |path: &str| sf.http.get(format!("{}/services/data/{path}", sf.emulator.url()));
    let (_, versions) = answer(get("")).await;
    let newest = versions.as_array().unwrap().last().unwrap();
    assert_eq!((&newest["version"], &newest["label"]), (&json!("68.0"), &json!("Winter '27")));
    for (path, status) in [("v30.0/limits", 410), ("v68.0/limits", 200), ("v69.0/limits", 404)] {
        assert_eq!(answer(get(path).bearer_auth(&sf.token)).await.0, status);
    }
    assert_eq!(sf.org().api_usage(), 1);
}
