//! The throwaway RSA key with which clients sign the JWTs that the emulators accept.

use std::sync::LazyLock;

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rsa::{KeyPair, KeySize};
use aws_lc_rs::signature::{KeyPair as _, RSA_PKCS1_2048_8192_SHA256, UnparsedPublicKey};
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use serde_json::Value;

/// Finding primes is slow, so every emulator of a process shares one key.
static KEY: LazyLock<KeyPair> = LazyLock::new(|| KeyPair::generate(KeySize::Rsa2048).expect("RSA-2048 is supported"));

/// The private key as PKCS#8 PEM. It is made on first use and dies with the process.
pub fn private_key_pem() -> String {
    let der = KEY.as_der().expect("a generated key can be encoded");
    let mut pem = String::from("-----BEGIN PRIVATE KEY-----\n");
    for line in der.as_ref().chunks(48) {
        STANDARD.encode_string(line, &mut pem);
        pem.push('\n');
    }
    pem + "-----END PRIVATE KEY-----\n"
}

/// The claims of an RS256 JWT, if the key signed it. Judging the claims is left to the caller.
pub(crate) fn verify(jwt: &str) -> Option<Value> {
    let json = |part: &str| serde_json::from_slice::<Value>(&decode(part)?).ok();
    let (signed, signature) = jwt.rsplit_once('.')?;
    let (header, claims) = signed.split_once('.')?;
    if json(header)?["alg"] != "RS256" {
        return None;
    }
    UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, KEY.public_key())
        .verify(signed.as_bytes(), &decode(signature)?)
        .ok()?;
    json(claims)
}

/// Some of Google's own clients pad the parts of a JWT.
fn decode(part: &str) -> Option<Vec<u8>> {
    URL_SAFE_NO_PAD.decode(part.trim_end_matches('=')).ok()
}
