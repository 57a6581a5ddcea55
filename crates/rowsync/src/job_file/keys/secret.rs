//! Where a secret is kept.

use std::io::Write;
use std::path::{Path, PathBuf};

use rowsync_core::{Error, Result};
use rowsync_http::{ExposeSecret, Secret, SecretString};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de};

use super::Site;
use crate::job_file::text;

/// A secret, which is read only when it is needed.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(remote = "Self", rename_all = "lowercase")]
#[schemars(rename = "Secret")]
pub(in crate::job_file) enum SecretAt {
    /// The name of the environment variable that holds it.
    Env(String),
    /// The file that holds it.
    File(PathBuf),
}

impl<'de> Deserialize<'de> for SecretAt {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // What stands there may be the secret itself, so no message quotes it.
        let is_name = |name: &str| !name.is_empty() && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_');
        match Self::deserialize(deserializer) {
            Ok(Self::Env(name)) if !is_name(&name) => {
                Err(de::Error::custom("`env` takes the name of a variable: letters, digits and _, with no $"))
            }
            Ok(place) => Ok(place),
            Err(_) => Err(de::Error::custom(
                "a secret does not go into the job file. Say where it is: { env = \"NAME\" } or { file = \"path\" }",
            )),
        }
    }
}

impl SecretAt {
    /// A function that reads the secret, and may block. `key` is what the job file calls it.
    pub fn reader(
        &self,
        key: &'static str,
        site: &Site<'_>,
    ) -> impl Fn() -> Result<SecretString> + Send + Sync + use<> {
        let (place, environment, folder) = (self.clone(), site.host.environment.clone(), site.file.folder().to_owned());
        move || match &place {
            Self::File(path) => read_file(&folder.join(path), key),
            Self::Env(name) => environment(name).and_then(trimmed).ok_or_else(|| {
                missing(format!("the environment variable {name} is not set, or is empty. Set it to the job's `{key}`"))
            }),
        }
    }

    pub fn lazy(&self, key: &'static str, site: &Site<'_>) -> Secret {
        Secret::lazy(self.reader(key, site))
    }

    /// A function that stores a new secret in place of this one, if it is in a file.
    pub fn writer(&self, site: &Site<'_>) -> Option<impl Fn(SecretString) -> Result<()> + Send + Sync + use<>> {
        let Self::File(path) = self else { return None };
        let path = site.path(path);
        Some(move |secret: SecretString| {
            replace(&path, secret.expose_secret()).map_err(|error| {
                let message = format!("the new refresh token could not be saved in {} ({error})", path.display());
                Error::reconnect("TOKEN_NOT_SAVED", message + ". Make its folder writable, and get a new token")
            })
        })
    }
}

pub(super) fn read_file(path: &Path, key: &str) -> Result<SecretString> {
    let unread = |why: String| missing(format!("the job's `{key}` could not be read from {}: {why}", path.display()));
    trimmed(text::read(path).map_err(|error| unread(error.to_string()))?).ok_or_else(|| unread("it is empty".into()))
}

pub(super) fn missing(message: String) -> Error {
    Error::reconnect("MISSING_SECRET", message)
}

fn trimmed(secret: String) -> Option<SecretString> {
    Some(secret.trim()).filter(|secret| !secret.is_empty()).map(SecretString::from)
}

fn replace(path: &Path, text: &str) -> std::io::Result<()> {
    let path = path.canonicalize()?;
    let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    draft.write_all(text.as_bytes())?;
    draft.as_file().sync_all()?;
    draft.persist(&path).map(drop).map_err(Into::into)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::job_file::Host;

    #[test]
    fn a_rotated_token_is_what_the_next_login_reads() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("token"), "\u{feff}old\r\n").unwrap();
        let (file, host) = (text::Text::new(folder.path().join("job.toml"), String::new()), Host::new(|_| None));
        let (site, place) = (Site::new(&file, &host), SecretAt::File("token".into()));
        let read = place.reader("refresh_token", &site);
        assert_eq!(read().unwrap().expose_secret(), "old");
        place.writer(&site).unwrap()("new".into()).unwrap();
        assert_eq!(read().unwrap().expose_secret(), "new");
    }
}
