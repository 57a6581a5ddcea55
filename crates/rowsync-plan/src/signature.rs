//! One name for a whole snapshot.

use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use crate::digest::Digest;
use crate::wire::put_bytes;

/// Names a snapshot of mapped rows bound for one target: a SHA-256 in URL-safe base64.
///
/// Unmapped columns and the order of columns never affect it. The order of rows does only for actions without a key.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Signature(String);

impl Signature {
    /// The signature as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Folds row digests into a [`Signature`] in constant memory.
pub(crate) struct Signer {
    hasher: Sha256,
    ordered: bool,
    rows: u64,
    sum: u128,
}

impl Signer {
    pub fn new(instance: &str, ordered: bool) -> Self {
        let mut prefix = b"rowsync snapshot 1".to_vec();
        put_bytes(&mut prefix, instance.as_bytes());
        Self { hasher: Sha256::new_with_prefix(prefix), ordered, rows: 0, sum: 0 }
    }

    #[inline]
    pub fn add(&mut self, digests: &[Digest]) {
        self.rows += digests.len() as u64;
        if self.ordered {
            self.hasher.update(digests.as_flattened());
        } else {
            self.sum = digests.iter().fold(self.sum, |sum, digest| sum.wrapping_add(u128::from_le_bytes(*digest)));
        }
    }

    pub fn finish(self) -> Signature {
        let hash = self.hasher.chain_update(self.sum.to_le_bytes()).chain_update(self.rows.to_le_bytes()).finalize();
        Signature(URL_SAFE_NO_PAD.encode(hash))
    }
}
