//! The envelope of every stored blob: a magic word, the format version, the payload and a checksum.

use rowsync_core::store::Blob;
use rowsync_core::{Error, Result};
use serde::{Deserialize, Serialize};

const MAGIC: &[u8; 8] = b"rowsync\0";
const VERSION: u16 = 1;

/// A blob that the head refers to. The checksum ties the head to this very blob.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Part {
    pub name: String,
    pub checksum: u32,
}

pub(crate) fn seal(name: String, payload: &[u8]) -> (Part, Blob) {
    let mut bytes = Vec::with_capacity(payload.len() + 14);
    [MAGIC, &VERSION.to_le_bytes()[..], payload].iter().for_each(|piece| bytes.extend_from_slice(piece));
    let checksum = crc32fast::hash(&bytes);
    bytes.extend(checksum.to_le_bytes());
    (Part { name: name.clone(), checksum }, Blob::new(name, bytes))
}

/// The payload and the checksum.
pub(crate) fn unseal<'a>(name: &str, bytes: &'a [u8]) -> Result<(&'a [u8], u32)> {
    let (covered, checksum) = bytes.split_last_chunk().ok_or_else(|| damaged(name, "is cut short"))?;
    let (version, payload) = covered
        .strip_prefix(MAGIC)
        .and_then(<[u8]>::split_first_chunk)
        .ok_or_else(|| damaged(name, "is not rowsync's"))?;
    let (version, checksum) = (u16::from_le_bytes(*version), u32::from_le_bytes(*checksum));
    if version > VERSION {
        let message = format!(
            "the job's state has format version {version}, and this release reads up to {VERSION}. Upgrade rowsync"
        );
        return Err(Error::fix_job("NEWER_STATE", message));
    }
    if crc32fast::hash(covered) == checksum {
        Ok((payload, checksum))
    } else {
        Err(damaged(name, "fails its checksum"))
    }
}

impl Part {
    pub fn open<'a>(&self, bytes: Option<&'a [u8]>) -> Result<&'a [u8]> {
        match unseal(&self.name, bytes.ok_or_else(|| damaged(&self.name, "is missing"))?)? {
            (payload, checksum) if checksum == self.checksum => Ok(payload),
            _ => Err(damaged(&self.name, "belongs to another state")),
        }
    }
}

pub(crate) fn damaged(name: &str, how: &str) -> Error {
    let advice =
        "Restore the state from a backup, or forget the job, whose next run then adopts the target's rows by key";
    Error::fix_job("DAMAGED_STATE", format!("the job's state is damaged: its part {name:?} {how}. {advice}"))
}
