//! Finding live rows: by key, or by what they hold.

use std::collections::HashMap;

use rowsync_core::sink::{Field, LiveRow, LiveRows};
use rowsync_core::{KeyRule, Locale, Problem, Value};
use sha2::{Digest as _, Sha256};

use crate::digest::{Digest, cut};
use crate::state::{Ledger, Slot};
use crate::wire::put_value;

const NO_ROW: u32 = u32::MAX;

/// Replaces `out` with the key of values that are as the target stores them, and says whether they have one.
pub(crate) fn stored_key<'v>(
    key: &[usize],
    rules: &[KeyRule],
    value: impl Fn(usize) -> Value<'v>,
    out: &mut String,
) -> bool {
    out.clear();
    key.iter().zip(rules).all(|(&at, rule)| rule.write(value(at), &Locale::default(), out, 0).is_ok())
}

/// A digest of a row's first cells, as they compare.
pub(crate) fn content<'v>(fields: &[Field], value: impl Fn(usize) -> Value<'v>) -> Digest {
    let mut bytes = Vec::new();
    fields.iter().enumerate().for_each(|(at, field)| put_value(&mut bytes, &field.comparable(value(at))));
    cut(Sha256::new_with_prefix(bytes))
}

/// The live row of each of the ledger's keys.
pub(crate) struct LiveIndex {
    rows: Vec<u32>,
    seconds: HashMap<Slot, u32>,
    /// Rows with a key that the ledger lacks.
    pub strangers: Vec<usize>,
}

impl LiveIndex {
    pub fn new(live: &LiveRows, ledger: &Ledger, key: &[usize], rules: &[KeyRule]) -> Self {
        let rows = vec![NO_ROW; if live.is_empty() { 0 } else { ledger.len() as usize }];
        let (mut index, mut text) = (Self { rows, seconds: HashMap::new(), strangers: Vec::new() }, String::new());
        for (at, row) in live.rows().enumerate() {
            if !stored_key(key, rules, |column| row.get(column), &mut text) {
                continue;
            }
            match ledger.find(text.as_bytes()) {
                Some(slot) if index.rows[slot as usize] == NO_ROW => index.rows[slot as usize] = at as u32,
                Some(slot) => drop(index.seconds.entry(slot).or_insert(at as u32)),
                None => index.strangers.push(at),
            }
        }
        index
    }

    /// The key's row, or why it cannot be told.
    pub fn row<'l>(&self, live: &'l LiveRows, slot: Slot) -> Result<Option<LiveRow<'l>>, Problem> {
        let first = self.rows.get(slot as usize).and_then(|&at| live.row(at as usize));
        match (first, self.seconds.get(&slot).and_then(|&at| live.row(at as usize))) {
            (Some(first), Some(second)) => Err(Problem::new(
                "DUPLICATE_TARGET_KEY",
                format!(
                    "the target has this key on two rows, {} and {}, so neither is changed. Remove one",
                    first.address(),
                    second.address()
                ),
            )),
            _ => Ok(first),
        }
    }
}
