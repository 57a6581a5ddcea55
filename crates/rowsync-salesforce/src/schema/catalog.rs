//! The descriptions that one run has fetched.

use std::collections::HashMap;
use std::sync::Arc;

use rowsync_core::{Error, Result};

use super::Object;
use crate::api::{Api, Reply};

#[derive(Debug, Default)]
pub(crate) struct Catalog {
    /// By name in lower case. `None` is an object that the user cannot see.
    objects: HashMap<String, Option<Arc<Object>>>,
}

impl Catalog {
    pub fn path(api: &Api, object: &str) -> String {
        api.path(&format!("sobjects/{object}/describe"))
    }

    /// Fetches those of these objects that it has not asked for yet, together.
    pub async fn fetch(&mut self, api: &Api, mut names: Vec<String>) -> Result<()> {
        names.retain(|name| !self.objects.contains_key(&name.to_ascii_lowercase()));
        names.sort();
        names.dedup();
        let paths: Vec<String> = names.iter().map(|name| Self::path(api, name)).collect();
        names.iter().zip(api.get_all(&paths).await?).try_for_each(|(name, reply)| self.add(name, &reply))
    }

    pub fn add(&mut self, name: &str, reply: &Reply) -> Result<()> {
        let object = match reply.refusal() {
            None => Some(Arc::new(reply.json()?)),
            Some(refusal) if refusal.code == "NOT_FOUND" => None,
            Some(refusal) => return Err(refusal.explained(&format!("describe {name}"))),
        };
        self.objects.insert(name.to_ascii_lowercase(), object);
        Ok(())
    }

    pub fn get(&self, name: &str) -> Option<&Arc<Object>> {
        self.objects.get(&name.to_ascii_lowercase())?.as_ref()
    }

    pub fn require(&self, api: &Api, name: &str) -> Result<Arc<Object>> {
        self.get(name).cloned().ok_or_else(|| {
            // A version newer than the org's gets the same reply as an unknown object.
            let message = format!(
                "the org has no object {name:?} that this user can see. Check its API name (a custom object's ends in \
                 __c), the user's object permissions, and that the org has API version {}",
                api.version()
            );
            Error::fix_job("UNKNOWN_OBJECT", message)
        })
    }
}
