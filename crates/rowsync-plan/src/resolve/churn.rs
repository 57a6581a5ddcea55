//! Keys that are new only because something rewrote them, as a spreadsheet does when it strips leading zeros.

use std::collections::{BTreeSet, HashSet};

use rowsync_core::sink::Action;
use rowsync_core::{DecimalMark, Key, KeyRule, Locale, Value};

use super::Resolver;
use super::live::{LiveIndex, stored_key};
use crate::Draft;
use crate::guards::Share;
use crate::planner::Seen;
use crate::state::{Flags, Slot};

/// How many keys of a first run are looked for in other spellings, and up to how many digits. One query holds them all.
const SAMPLE: usize = 55;
const WIDEST: usize = 12;

impl Draft {
    /// On a first run, nothing but the target can show that keys were rewritten. These are the keys to ask it about,
    /// spread over the snapshot. There are none unless enough are digits, as only those lose their zeros.
    pub(super) fn sample(&self) -> Vec<Slot> {
        let ledger = &self.state.ledger;
        let is_text = matches!(self.spec.key_rules[..], [KeyRule::Exact | KeyRule::IgnoreCase]);
        let adds = self.has_rows && self.spec.profile.reads && self.spec.action != Action::Update;
        if !is_text || !adds || (0..ledger.len()).any(|slot| ledger.flags(slot).any(Flags::KNOWN)) {
            return Vec::new();
        }
        let (all, size) = (ledger.len() as usize, SAMPLE.min(ledger.len() as usize));
        let sample: Vec<Slot> = (0..size).map(|at| (at * all / size) as Slot).collect();
        let numbers = sample.iter().filter(|&&slot| digits(ledger.key(slot)).is_some()).count();
        if numbers as u64 > Share::FLOOR { sample } else { Vec::new() }
    }

    /// The sample's keys with more leading zeros, and with fewer.
    pub(crate) fn respellings(&self) -> impl Iterator<Item = Key> {
        let ledger = &self.state.ledger;
        let spellings = self.sample().into_iter().filter_map(|slot| digits(ledger.key(slot))).flat_map(|key| {
            let bare = &key[key.bytes().take(key.len() - 1).take_while(|digit| *digit == b'0').count()..];
            (bare.len()..=WIDEST).map(move |width| format!("{bare:0>width$}"))
        });
        let unknown: BTreeSet<String> = spellings.filter(|key| ledger.find(key.as_bytes()).is_none()).collect();
        unknown.into_iter().map(Key::from_encoded)
    }
}

fn digits(key: &[u8]) -> Option<&str> {
    str::from_utf8(key).ok().filter(|key| !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_digit()))
}

impl Resolver<'_> {
    /// Counts the rows to add whose key resembles a live or known one that the snapshot lacks.
    pub(super) fn count_churn(&mut self, added: &[Slot], sample: HashSet<Slot>, index: &LiveIndex) {
        if added.len() as u64 <= Share::FLOOR {
            return;
        }
        let ledger = &self.draft.state.ledger;
        let unseen = (0..ledger.len())
            .filter(|&slot| self.draft.seen[slot as usize] == Seen::Not && ledger.flags(slot).any(Flags::OWNED));
        let mut others: HashSet<Vec<String>> = unseen.map(|slot| loosely(&ledger.owned_key(slot))).collect();
        let mut key = String::new();
        for row in index.strangers.iter().filter_map(|&at| self.live.row(at)) {
            stored_key(&self.spec.key, &self.spec.key_rules, |at| row.get(at), &mut key);
            others.insert(loosely(&Key::from_encoded(&key)));
        }
        let resembles = |slot: &&Slot| !others.is_empty() && others.contains(&loosely(&ledger.owned_key(**slot)));
        let share =
            |slots: &[Slot]| Share { part: slots.iter().filter(resembles).count() as u64, whole: slots.len() as u64 };
        let sample: Vec<Slot> = added.iter().copied().filter(|slot| sample.contains(slot)).collect();
        (self.figures.churned, self.figures.churned_sample) = (share(added), share(&sample));
    }
}

/// A key without its case, leading zeros and number format.
fn loosely(key: &Key) -> Vec<String> {
    let locale = Locale::default().with_decimal(DecimalMark::Point);
    let loose = |part: String| match part
        .starts_with(|c: char| !c.is_alphabetic())
        .then(|| Value::from(part.as_str()).to_number(&locale))
    {
        Some(Ok(Some(number))) => number.normalize().to_string(),
        _ => {
            let mut in_number = false;
            let significant = |c: &char| {
                in_number = c.is_ascii_digit() && (in_number || *c != '0');
                in_number || *c != '0'
            };
            part.to_lowercase().chars().filter(significant).collect()
        }
    };
    key.parts().map(loose).collect()
}
