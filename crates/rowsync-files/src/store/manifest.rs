//! The file that says which blobs a job has. Swapping it is what commits.

use std::collections::BTreeMap;

use bytes::{Buf, BufMut, Bytes};

const MAGIC: &[u8] = b"rowsync state\n";
const VERSION: u32 = 1;

#[derive(Clone, Default)]
pub(super) struct Manifest {
    /// Counts commits.
    pub generation: u64,
    pub blobs: BTreeMap<String, Entry>,
}

#[derive(Clone)]
pub(super) enum Entry {
    /// A small blob, which then needs no file and no sync of its own.
    Inline(Bytes),
    /// A blob in the file that this commit wrote.
    File { generation: u64, length: u64 },
}

pub(super) enum Unreadable {
    Damaged,
    Version(u32),
}

impl Manifest {
    pub fn inline_bytes(&self) -> usize {
        self.blobs.values().map(|entry| if let Entry::Inline(bytes) = entry { bytes.len() } else { 0 }).sum()
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut out = MAGIC.to_vec();
        out.put_u32_le(VERSION);
        out.put_u64_le(self.generation);
        for (name, entry) in &self.blobs {
            let (generation, length, inline) = match entry {
                Entry::Inline(bytes) => (0, bytes.len() as u64, &bytes[..]),
                Entry::File { generation, length } => (*generation, *length, &[][..]),
            };
            out.put_u8(name.len() as u8);
            out.put_slice(name.as_bytes());
            out.put_u64_le(generation);
            out.put_u64_le(length);
            out.put_slice(inline);
        }
        out.put_u32_le(crc32fast::hash(&out));
        out
    }

    /// Every version keeps the magic, the version and the checksum where they are.
    pub fn decode(bytes: Bytes) -> Result<Self, Unreadable> {
        let (body, checksum) = bytes.split_last_chunk().ok_or(Unreadable::Damaged)?;
        let intact = body.strip_prefix(MAGIC).filter(|_| crc32fast::hash(body) == u32::from_le_bytes(*checksum));
        let mut rest = bytes.slice_ref(intact.ok_or(Unreadable::Damaged)?);
        match rest.try_get_u32_le() {
            Ok(VERSION) => Self::decode_entries(rest).ok_or(Unreadable::Damaged),
            Ok(other) => Err(Unreadable::Version(other)),
            Err(_) => Err(Unreadable::Damaged),
        }
    }

    fn decode_entries(mut rest: Bytes) -> Option<Self> {
        let split = |rest: &mut Bytes, length: usize| (length <= rest.len()).then(|| rest.split_to(length));
        let mut manifest = Self { generation: rest.try_get_u64_le().ok()?, blobs: BTreeMap::new() };
        while let Ok(length) = rest.try_get_u8() {
            let name = String::from_utf8(split(&mut rest, length.into())?.into()).ok().filter(|name| is_name(name))?;
            let entry = match (rest.try_get_u64_le().ok()?, rest.try_get_u64_le().ok()?) {
                (0, length) => Entry::Inline(split(&mut rest, length.try_into().ok()?)?),
                (generation, length) => Entry::File { generation, length },
            };
            manifest.blobs.insert(name, entry);
        }
        Some(manifest)
    }
}

/// Whether a blob may be called this.
pub(super) fn is_name(name: &str) -> bool {
    (1..=64).contains(&name.len()) && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}
