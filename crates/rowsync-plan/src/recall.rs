//! Knows an unchanged row by the fingerprint of what it was mapped from, before it is mapped again.

use rowsync_core::Batch;

use crate::state::{Chains, Flags, Ledger, Slot};
use crate::{Digested, Digester};

/// A row's fingerprint as the state keeps it. All zeros stand for none.
pub(crate) type Print = [u8; 12];

pub(crate) const NO_PRINT: Print = [0; 12];

/// The prints of the rows that the target is known to hold. It does not change while a source is read.
pub(crate) struct Prints {
    pub by_slot: Vec<Print>,
    index: Chains,
}

impl Prints {
    /// Takes the prints out of the ledger.
    pub fn take(ledger: &mut Ledger) -> Self {
        let by_slot = std::mem::take(&mut ledger.prints);
        let mut index = Chains::with_room(by_slot.len());
        let is_held = |slot, print: &Print| *print != NO_PRINT && ledger.flags(slot).any(Flags::SYNCED);
        index.extend(by_slot.iter().zip(0..).map(|(print, slot)| is_held(slot, print).then(|| hash(print))));
        Self { by_slot, index }
    }

    /// Trying `likely` first saves cache misses while rows keep their order.
    #[inline]
    fn find(&self, print: &Print, likely: Slot) -> Option<Slot> {
        let fits = |slot: &Slot| self.by_slot[*slot as usize] == *print;
        (self.index.has(likely) && fits(&likely)).then_some(likely).or_else(|| self.index.slots(hash(print)).find(fits))
    }
}

#[inline]
fn hash(&[a, b, c, d, ..]: &Print) -> u32 {
    u32::from_le_bytes([a, b, c, d])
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
