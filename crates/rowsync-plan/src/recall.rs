//! Knows an unchanged row by the fingerprint of what it was mapped from, before it is mapped again.

use rowsync_core::Batch;

use crate::state::{Flags, Ledger, Slot};
use crate::{Digested, Digester};

/// A row's fingerprint as the state keeps it. All zeros stand for none.
pub(crate) type Print = [u8; 12];

pub(crate) const NO_PRINT: Print = [0; 12];
const END: Slot = Slot::MAX;

/// The prints of the rows that the target is known to hold. It does not change while a source is read.
///
/// Prints are hashes already, so plain chains index them several times faster than a general table does.
pub(crate) struct Prints {
    pub by_slot: Vec<Print>,
    /// The first slot of each bucket, and each slot's successor in its bucket. A slot that is not listed leads to itself.
    first: Vec<Slot>,
    next: Vec<Slot>,
}

impl Prints {
    /// Takes the prints out of the ledger.
    pub fn take(ledger: &mut Ledger) -> Self {
        let by_slot = std::mem::take(&mut ledger.prints);
        let mut first = vec![END; (by_slot.len() / 2).next_power_of_two()];
        let link = |(slot, print): (Slot, &Print)| match *print != NO_PRINT && ledger.flags(slot).any(Flags::SYNCED) {
            true => std::mem::replace(bucket(&mut first, print), slot),
            false => slot,
        };
        let next = (0..).zip(&by_slot).map(link).collect();
        Self { by_slot, first, next }
    }

    /// Trying `likely` first saves cache misses while rows keep their order.
    #[inline]
    fn find(&self, print: &Print, likely: Slot) -> Option<Slot> {
        if self.by_slot.get(likely as usize) == Some(print) {
            return (self.next[likely as usize] != likely).then_some(likely);
        }
        let listed = |slot: Slot| (slot != END).then_some(slot);
        let first = listed(self.first[position(print, self.first.len())]);
        std::iter::successors(first, |&slot| listed(self.next[slot as usize])).find(|&slot| self.by_slot[slot as usize] == *print)
    }
}

fn bucket<'a>(first: &'a mut [Slot], print: &Print) -> &'a mut Slot {
    &mut first[position(print, first.len())]
}

#[inline]
fn position(&[a, b, c, d, ..]: &Print, buckets: usize) -> usize {
    u32::from_le_bytes([a, b, c, d]) as usize & (buckets - 1)
}

/// Sorts one batch's rows into those that the state knows and those that have to be mapped.
pub struct Recall<'a> {
    digester: &'a Digester,
    prints: &'a Prints,
    likely: Slot,
    /// The slot and line of each known row.
    known: Vec<(Slot, u64)>,
    /// The print of each other row.
    others: Vec<Print>,
}

impl Digester {
    /// Starts on a batch, if the job needs nothing of a row but to know that it has not changed.
    pub fn recall(&self) -> Option<Recall<'_>> {
        let prints = self.prints.as_deref()?;
        Some(Recall { digester: self, prints, likely: 0, known: Vec::new(), others: Vec::new() })
    }
}

impl Recall<'_> {
    /// Whether the target already holds the row with this fingerprint. Call it once for each row, in order.
    ///
    /// Rows with equal fingerprints must have equal mapped values, in this run and in any other.
    #[inline]
    pub fn knows(&mut self, line: u64, fingerprint: Option<u128>) -> bool {
        let salted = fingerprint.map(|fingerprint| (fingerprint ^ self.digester.salt).to_le_bytes());
        let print = salted.and_then(|bytes| bytes.first_chunk().copied()).unwrap_or(NO_PRINT);
        let Some(slot) = self.prints.find(&print, self.likely) else {
            self.others.push(print);
            return false;
        };
        self.known.push((slot, line));
        self.likely = slot + 1;
        true
    }

    /// Digests the rows that it did not know, once they are mapped.
    pub fn digest(self, others: Batch) -> Digested {
        let prints = if self.others.len() == others.len() { self.others } else { Vec::new() };
        let mut digested = self.digester.digest(others);
        (digested.recalled, digested.prints) = (self.known, prints);
        digested
    }
}
