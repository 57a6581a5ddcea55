use std::time::Duration;

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rsa::{KeyPair, KeySize};
use aws_lc_rs::signature::{KeyPair as _, RSA_PKCS1_2048_8192_SHA256, UnparsedPublicKey};
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use rowsync_core::Remedy;
use rowsync_http::{Exchange, ExposeSecret, Http, sign_jwt};
use serde_json::{Value, json};

use crate::{received, run, serve, status};

fn exchange(url: String) -> Exchange {
    Exchange::new(url, "client_credentials").field("client_id", "app").secret("client_secret", "p&ss word".into())
}

#[tokio::test]
async fn an_exchange_retries_a_passing_error_and_is_not_counted() {
    let passing = status(400).set_body_json(json!({"error": "temporarily_unavailable"}));
    let granted = status(200).set_body_json(json!({"access_token": "t", "expires_in": 3599}));
    let (server, (context, _)) = (serve([passing, granted]).await, run());
    let token = exchange(server.uri()).send(&Http::new(), &context).await.unwrap().token;
    assert_eq!((token.access.expose_secret(), context.requests()), ("t", 0));
    assert_eq!(token.expires, Some(context.now().after(Duration::from_secs(3599))));
    assert_eq!(
        received(&server).await[1].body,
        b"grant_type=client_credentials&client_id=app&client_secret=p%26ss+word"
    );
}

#[tokio::test]
async fn a_grant_may_name_an_instance_and_rotate_the_refresh_token() {
    let granted = json!({"access_token": "t", "instance_url": "https://localhost", "id": "me", "refresh_token": "r2"});
    let server = serve([status(200).set_body_json(granted)]).await;
    let grant = exchange(server.uri()).send(&Http::new(), &run().0).await.unwrap();
    assert_eq!(grant.refresh_token.unwrap().expose_secret(), "r2");
    assert_eq!((grant.token.expires, grant.token.identity.as_deref()), (None, Some("me")));
    assert_eq!(grant.token.instance_url.unwrap().as_str(), "https://localhost/");
}

#[tokio::test]
async fn a_refusal_gives_its_reason_and_advice_but_no_secret() {
    let refusal = json!({"error": "invalid_client", "error_description": "p&ss word (p%26ss+word) is wrong"});
    let server = serve([status(401).set_body_json(refusal)]).await;
    let exchange = exchange(server.uri()).advice(|error, _| (error == "invalid_client").then_some("Copy it again"));
    let error = exchange.send(&Http::new(), &run().0).await.unwrap_err();
    assert_eq!((error.remedy(), received(&server).await.len()), (Remedy::Reconnect, 1));
    let expected = "127.0.0.1 refused the login (invalid_client: [secret] ([secret]) is wrong). Copy it again";
    assert_eq!(error.to_string(), expected);
}

#[tokio::test]
async fn a_jwt_carries_its_claims_and_verifies() {
    let key = KeyPair::generate(KeySize::Rsa2048).unwrap();
    let der = STANDARD.encode(key.as_der().unwrap().as_ref());
    let pem = format!("-----BEGIN PRIVATE KEY-----\r\n{der}\r\n-----END PRIVATE KEY-----\r\n");
    let claims = json!({"iss": "app", "exp": 3600});
    let jwt = sign_jwt(&pem.into(), Some("k1"), &claims).await.unwrap();

    let (signed, signature) = jwt.expose_secret().rsplit_once('.').unwrap();
    let decode = |part| URL_SAFE_NO_PAD.decode(part).unwrap();
    let public = UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, key.public_key());
    public.verify(signed.as_bytes(), &decode(signature)).unwrap();
    let parts: Vec<Value> = signed.split('.').map(|part| serde_json::from_slice(&decode(part)).unwrap()).collect();
    assert_eq!(parts, [json!({"typ": "JWT", "alg": "RS256", "kid": "k1"}), claims]);
}

#[tokio::test]
async fn a_bad_private_key_is_named_and_not_quoted() {
    let error = sign_jwt(&"hunter2".into(), None, &json!({})).await.unwrap_err();
    assert_eq!(error.code(), "BAD_PRIVATE_KEY");
    assert!(!error.to_string().contains("hunter2"));
}
