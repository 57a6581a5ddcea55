//! What is known of each key, in flat arrays.

use std::collections::HashMap;
use std::hash::BuildHasher;

use foldhash::quality::RandomState;
use rowsync_core::{Error, Key, Result, fold_name};

use super::Chains;
use crate::digest::Digest;
use crate::recall::{NO_PRINT, Print};

/// A key's position in the ledger.
pub(crate) type Slot = u32;

/// The standing of one key. The bits are part of the state format.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Flags(pub u16);

impl Flags {
    /// Nothing is known of the key.
    pub const NONE: Self = Self(0);
    /// An earlier run saw the key.
    pub const KNOWN: Self = Self(1);
    /// The job has written, tried to write or matched the row, so it may remove it.
    pub const OWNED: Self = Self(1 << 1);
    /// The target holds the row with this digest.
    pub const SYNCED: Self = Self(1 << 2);
    /// The row may carry the job's removal marks.
    pub const MARKED: Self = Self(1 << 3);
    /// The key has left the source, and has been counted.
    pub const LEFT: Self = Self(1 << 4);
    /// Its removal was held back, and has not passed the guard as one to carry out.
    pub const HELD: Self = Self(1 << 5);
    /// Its removal has been carried out.
    pub const HANDLED: Self = Self(1 << 6);
    /// A write of an interrupted run may yet land on it, so it is to be sent once more.
    pub const RESEND: Self = Self(1 << 7);
    /// In doubt: a write of the row with this digest.
    pub const SYNCING: Self = Self(1 << 8);
    /// In doubt: a write of the removal marks.
    pub const MARKING: Self = Self(1 << 9);
    /// In doubt: a delete.
    pub const DELETING: Self = Self(1 << 10);
    /// In doubt: a write of undo.
    pub const RESTORING: Self = Self(1 << 11);
    /// In doubt: undo's write of what the removal marks replaced.
    pub const UNMARKING: Self = Self(Self::RESTORING.0 | Self::MARKING.0);
    pub const IN_DOUBT: Self = Self(0xf << 8);
    /// The row has been seen in the target, or a write to it has landed.
    pub const EXISTS: Self = Self(1 << 12);
    /// A write has an outcome, but an earlier attempt at it may yet land.
    pub const ECHO: Self = Self(1 << 13);
    /// The write that may yet land could mark the row, so sending it once more has to unmark it.
    pub const LATE_MARK: Self = Self(1 << 14);
    /// What is known of writes that may yet land.
    pub const LATE: Self = Self(Self::RESEND.0 | Self::ECHO.0 | Self::LATE_MARK.0);

    #[inline]
    pub fn any(self, of: Self) -> bool {
        self.0 & of.0 != 0
    }

    pub fn only(self, those: Self) -> Self {
        Self(self.0 & those.0)
    }

    pub fn without(self, those: Self) -> Self {
        Self(self.0 & !those.0)
    }
}

impl std::ops::BitOr for Flags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// What a [`Trace`] says of its cell. The numbers are part of the state format.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum TraceKind {
    /// The job wrote this value.
    Written = 0,
    /// A write of this value is in doubt.
    Meant = 1,
    /// The cell is in conflict. The digest is zero.
    Conflict = 2,
}

/// One fact in the history of a `keep-edits` cell.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Trace {
    /// From [`Trace::column_id`].
    pub column: u32,
    pub kind: TraceKind,
    pub digest: u64,
}

impl Trace {
    pub fn column_id(name: &str) -> u32 {
        crc32fast::hash(fold_name(name).as_bytes())
    }
}

/// Every key that the job knows or that this run has seen. A slot is never reused.
#[derive(Clone, Default)]
pub(crate) struct Ledger {
    keys: Vec<u8>,
    key_ends: Vec<u32>,
    flags: Vec<Flags>,
    digests: Vec<Digest>,
    /// What each digest was mapped from. It ends after the last slot that has a print.
    pub prints: Vec<Print>,
    traces: HashMap<Slot, Vec<Trace>, RandomState>,
    /// Covers the first `index.len()` slots. Loading a base appends keys, and indexes them in one go.
    index: Chains,
    hasher: RandomState,
    /// Changed since the last commit. A slot may be listed twice.
    pub dirty: Vec<Slot>,
}

#[inline]
fn key_at<'a>(keys: &'a [u8], ends: &[u32], slot: Slot) -> &'a [u8] {
    let start = if slot == 0 { 0 } else { ends[slot as usize - 1] };
    &keys[start as usize..ends[slot as usize] as usize]
}

impl Ledger {
    pub fn len(&self) -> Slot {
        self.flags.len() as Slot
    }

    /// Makes room for about that many keys in all.
    pub fn reserve(&mut self, keys: usize) {
        let more = keys.saturating_sub(self.flags.len());
        self.key_ends.reserve(more);
        self.flags.reserve(more);
        self.digests.reserve(more);
        if self.index.room() < keys {
            self.index = Chains::with_room(keys);
        }
    }

    #[inline]
    pub fn key(&self, slot: Slot) -> &[u8] {
        key_at(&self.keys, &self.key_ends, slot)
    }

    pub fn owned_key(&self, slot: Slot) -> Key {
        Key::from_encoded(String::from_utf8_lossy(self.key(slot)))
    }

    #[inline]
    pub fn flags(&self, slot: Slot) -> Flags {
        self.flags[slot as usize]
    }

    #[inline]
    pub fn digest(&self, slot: Slot) -> &Digest {
        &self.digests[slot as usize]
    }

    #[inline]
    pub fn traces(&self, slot: Slot) -> &[Trace] {
        self.traces.get(&slot).map_or(&[], Vec::as_slice)
    }

    pub fn find(&self, key: &[u8]) -> Option<Slot> {
        self.index.slots(self.hasher.hash_one(key) as u32).find(|&slot| self.key(slot) == key)
    }

    /// The key's slot, which is new if need be. Trying `likely` first saves a cache miss while rows keep their order.
    #[inline]
    pub fn intern(&mut self, key: &[u8], likely: Slot) -> Result<Slot> {
        if likely < self.len() && self.key(likely) == key {
            return Ok(likely);
        }
        if let Some(slot) = self.find(key) {
            return Ok(slot);
        }
        let slot = self.append(key, Flags::NONE, [0; 16])?;
        self.index_appended();
        Ok(slot)
    }

    /// Adds a key that is known not to be there. It is not found until [`Self::index_appended`].
    #[inline]
    pub fn append(&mut self, key: &[u8], flags: Flags, digest: Digest) -> Result<Slot> {
        self.key_ends.push(room_for(&self.keys, key)?);
        self.keys.extend_from_slice(key);
        self.flags.push(flags);
        self.digests.push(digest);
        Ok(self.len() - 1)
    }

    #[inline]
    pub fn index_appended(&mut self) {
        let Self { keys, key_ends, index, hasher, .. } = self;
        if index.room() < key_ends.len() {
            *index = Chains::with_room(key_ends.len() * 4);
        }
        let slots = index.len()..key_ends.len() as Slot;
        index.extend(slots.map(|slot| Some(hasher.hash_one(key_at(keys, key_ends, slot)) as u32)));
    }

    pub fn set_flags(&mut self, slot: Slot, flags: Flags) {
        if flags == Flags::NONE {
            self.set_traces(slot, Vec::new());
        }
        if std::mem::replace(&mut self.flags[slot as usize], flags) != flags {
            self.touch(slot);
        }
    }

    /// A digest never changes without its print, which would then vouch for other values.
    pub fn set_digest(&mut self, slot: Slot, digest: Digest, print: Print) {
        if std::mem::replace(&mut self.digests[slot as usize], digest) != digest || self.print(slot) != print {
            self.put_print(slot, print);
            self.touch(slot);
        }
    }

    pub fn print(&self, slot: Slot) -> Print {
        self.prints.get(slot as usize).copied().unwrap_or(NO_PRINT)
    }

    #[inline]
    pub fn put_print(&mut self, slot: Slot, print: Print) {
        if let Some(held) = self.prints.get_mut(slot as usize) {
            *held = print;
        } else if print != NO_PRINT {
            self.prints.reserve_exact(self.flags.capacity() - self.prints.len());
            self.prints.resize(slot as usize, NO_PRINT);
            self.prints.push(print);
        }
    }

    pub fn set_traces(&mut self, slot: Slot, traces: Vec<Trace>) {
        if self.traces(slot) != traces {
            self.touch(slot);
            if traces.is_empty() {
                self.traces.remove(&slot)
            } else {
                self.traces.insert(slot, traces)
            };
        }
    }

    /// Adds values that count as the job's own in the key's `keep-edits` cells.
    pub fn add_written(&mut self, slot: Slot, values: &[Trace]) {
        let mut traces = self.traces(slot).to_vec();
        for value in values.iter().filter(|trace| trace.kind != TraceKind::Conflict) {
            let written = Trace { kind: TraceKind::Written, ..*value };
            traces.extend((!traces.contains(&written)).then_some(written));
        }
        self.set_traces(slot, traces);
    }

    /// Ends the doubt about values that were meant to be written: they count as the job's own, beside the earlier ones.
    pub fn own_meant(&mut self, slot: Slot) {
        let (meant, others): (Vec<_>, _) = self.traces(slot).iter().partition(|trace| trace.kind == TraceKind::Meant);
        if !meant.is_empty() {
            self.set_traces(slot, others);
            self.add_written(slot, &meant);
        }
    }

    /// Forgets a key that has no row any more, unless a late write could still bring the row back.
    pub fn retire(&mut self, slot: Slot) {
        let watched = Flags::KNOWN | Flags::OWNED | Flags::LEFT | Flags::HANDLED | Flags::RESEND;
        self.set_flags(slot, if self.flags(slot).any(Flags::RESEND) { watched } else { Flags::NONE });
    }

    fn touch(&mut self, slot: Slot) {
        if self.dirty.last() != Some(&slot) {
            self.dirty.push(slot);
        }
    }
}

/// Where `key` would end if it were added.
#[inline]
fn room_for(keys: &[u8], key: &[u8]) -> Result<u32> {
    u32::try_from(keys.len() + key.len()).map_err(|_| {
        Error::fix_data("TOO_MANY_ROWS", "the job's keys take more than 4 GiB. Split the job, or use a shorter key")
    })
}
