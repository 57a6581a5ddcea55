//! The id by which a blocked plan is approved.

use std::fmt;
use std::str::FromStr;

use rowsync_core::Error;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::digest::cut;
use crate::{Guard, Signature};

/// Names a snapshot together with the guards that it trips, so that an approval lets through no other.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct PlanId(String);

impl PlanId {
    const LENGTH: usize = 8;
    /// No two of them look alike.
    const LETTERS: &[u8] = b"23456789abcdefghijkmnpqrstuvwxyzABCDEFGHJKLMNPQRSTUVWXYZ";

    pub(super) fn new(signature: &Signature, guards: &[Guard]) -> Self {
        let hasher = guards
            .iter()
            .fold(Sha256::new_with_prefix(signature.as_str()), |hasher, guard| hasher.chain_update([*guard as u8]));
        Self(
            cut::<{ Self::LENGTH }>(hasher)
                .iter()
                .map(|&byte| char::from(Self::LETTERS[usize::from(byte) % Self::LETTERS.len()]))
                .collect(),
        )
    }

    /// The id as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for PlanId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if text.len() == Self::LENGTH && text.bytes().all(|letter| Self::LETTERS.contains(&letter)) {
            return Ok(Self(text.to_owned()));
        }
        Err(Error::fix_job(
            "BAD_PLAN_ID",
            format!("{text:?} is not a plan's id. Copy the {} characters that the blocked run gave", Self::LENGTH),
        ))
    }
}

impl fmt::Display for PlanId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
