//! Keys that are new only because something rewrote them, as a spreadsheet does when it strips leading zeros.

use std::collections::HashSet;

use rowsync_core::{DecimalMark, Key, Locale, Value};

use super::Resolver;
use super::live::{LiveIndex, stored_key};
use crate::guards::Share;
use crate::planner::Seen;
use crate::state::{Flags, Slot};

impl Resolver<'_> {
    /// Counts the rows to add whose key resembles a live or known one that the snapshot lacks.
    pub(super) fn count_churn(&mut self, added: &[Slot], index: &LiveIndex) {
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
        self.figures.churned = Share { part: added.iter().filter(resembles).count() as u64, whole: added.len() as u64 };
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
