//! An index of slots by hash.

use super::Slot;

const END: Slot = Slot::MAX;

/// For each bucket, a chain of the slots whose hash falls into it.
///
/// Every run indexes all its keys anew. Adding a slot here waits for no earlier read from memory, which makes that about
/// ten times quicker than filling a general hash table.
#[derive(Clone, Default)]
pub(crate) struct Chains {
    first: Vec<Slot>,
    /// Each slot's successor in its chain. A slot that is in none is its own.
    next: Vec<Slot>,
}

impl Chains {
    /// An index that stays quick up to that many slots.
    pub fn with_room(slots: usize) -> Self {
        Self { first: vec![END; (slots / 2).max(1)], next: Vec::with_capacity(slots) }
    }

    /// The slots that have been added or passed over.
    pub fn len(&self) -> Slot {
        self.next.len() as Slot
    }

    pub fn room(&self) -> usize {
        self.first.len() * 2
    }

    /// Adds the next slots, and passes over those without a hash.
    #[inline]
    pub fn extend(&mut self, hashes: impl Iterator<Item = Option<u32>>) {
        let (start, buckets) = (self.next.len(), self.first.len());
        // With the buckets worked out beforehand, the loop is short enough for many of its cache misses to overlap.
        self.next.extend(hashes.map(|hash| hash.map_or(END, |hash| bucket(hash, buckets) as Slot)));
        for (next, slot) in self.next[start..].iter_mut().zip(start as Slot..) {
            *next = self.first.get_mut(*next as usize).map_or(slot, |first| std::mem::replace(first, slot));
        }
    }

    /// Whether the slot was added.
    #[inline]
    pub fn has(&self, slot: Slot) -> bool {
        self.next.get(slot as usize).is_some_and(|&next| next != slot)
    }

    /// The slots that may have this hash.
    #[inline]
    pub fn slots(&self, hash: u32) -> impl Iterator<Item = Slot> {
        let listed = |slot: Option<&Slot>| slot.copied().filter(|&slot| slot != END);
        let first = listed(self.first.get(bucket(hash, self.first.len())));
        std::iter::successors(first, move |&slot| listed(self.next.get(slot as usize)))
    }
}

#[inline]
fn bucket(hash: u32, buckets: usize) -> usize {
    ((u64::from(hash) * buckets as u64) >> 32) as usize
}
