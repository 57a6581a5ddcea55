//! Passwords, keys and tokens.

use std::fmt;
use std::sync::Arc;

use rowsync_core::Result;
use secrecy::SecretString;

/// A password, key or token, or a way to get one. `Debug` never shows it.
#[derive(Clone)]
pub struct Secret(Origin);

#[derive(Clone)]
enum Origin {
    Given(SecretString),
    Lazy(Arc<dyn Fn() -> Result<SecretString> + Send + Sync>),
}

impl Secret {
    /// A secret that is read each time it is needed, so a run that sends nothing never reads it and a rotated one is
    /// picked up. `read` may block.
    pub fn lazy(read: impl Fn() -> Result<SecretString> + Send + Sync + 'static) -> Self {
        Self(Origin::Lazy(Arc::new(read)))
    }

    /// The secret itself.
    pub async fn read(&self) -> Result<SecretString> {
        match self.0.clone() {
            Origin::Given(secret) => Ok(secret),
            Origin::Lazy(read) => crate::blocking(move || read()).await,
        }
    }
}

impl From<SecretString> for Secret {
    fn from(secret: SecretString) -> Self {
        Self(Origin::Given(secret))
    }
}

impl From<String> for Secret {
    fn from(secret: String) -> Self {
        SecretString::from(secret).into()
    }
}

impl From<&str> for Secret {
    fn from(secret: &str) -> Self {
        SecretString::from(secret).into()
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(..)")
    }
}
