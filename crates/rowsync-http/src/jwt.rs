//! Signed assertions.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use jsonwebtoken::crypto::aws_lc::DEFAULT_PROVIDER;
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use rowsync_core::{Error, Result};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

/// Signs `claims` as an RS256 JWT with an RSA key in PEM (PKCS#8 or PKCS#1). `key_id` becomes the header's `kid`.
pub async fn sign_jwt(private_key: &SecretString, key_id: Option<&str>, claims: &Value) -> Result<SecretString> {
    let header = Header { kid: key_id.map(str::to_owned), ..Header::new(Algorithm::RS256) };
    let (private_key, claims) = (private_key.clone(), claims.to_string());
    crate::blocking(move || {
        sign(private_key.expose_secret(), &header, &claims).map(Into::into).ok_or_else(|| {
            Error::reconnect(
                "BAD_PRIVATE_KEY",
                "the private key cannot be used. Give an RSA key of 2048 bits or more, in PEM form and with no passphrase",
            )
        })
    })
    .await
}

fn sign(pem: &str, header: &Header, claims: &str) -> Option<String> {
    let key = EncodingKey::from_rsa_pem(pem.as_bytes()).ok()?;
    // `jsonwebtoken::encode` asks for the process's provider, and panics if the application enables both back ends.
    let signer = (DEFAULT_PROVIDER.signer_factory)(&header.alg, &key).ok()?;
    let header = serde_json::to_vec(header).ok()?;
    let signed = format!("{}.{}", URL_SAFE_NO_PAD.encode(header), URL_SAFE_NO_PAD.encode(claims));
    let signature = signer.try_sign(signed.as_bytes()).ok()?;
    Some(format!("{signed}.{}", URL_SAFE_NO_PAD.encode(signature)))
}
