//! Keys and digests of mapped rows. This part of planning can run on many threads.

use std::sync::Arc;

use rowsync_core::sink::Action;
use rowsync_core::{Batch, DateOrder, DecimalMark, Problem, Row, Value, WritePolicy, fold_name};
use sha2::{Digest as _, Sha256};

use crate::Spec;
use crate::recall::{Print, Prints};
use crate::state::Slot;
use crate::wire::{BLANK, put_bytes, put_cell, put_value};

/// SHA-256 of a row, cut to 16 bytes.
pub(crate) type Digest = [u8; 16];

pub(crate) fn cut<const N: usize>(hasher: Sha256) -> [u8; N] {
    let hash = hasher.finalize();
    std::array::from_fn(|at| hash[at])
}

/// A digest of one value, as the history of a `keep-edits` cell holds it.
pub(crate) fn of_cell(value: &Value<'_>) -> u64 {
    let mut bytes = b"rowsync cell 1".to_vec();
    put_value(&mut bytes, value);
    u64::from_le_bytes(cut(Sha256::new_with_prefix(bytes)))
}

/// Computes rows' keys and digests for a [`Planner`](crate::Planner).
#[derive(Clone)]
pub struct Digester {
    spec: Arc<Spec>,
    /// The columns that are compared, ordered by name.
    compared: Vec<usize>,
    /// Has taken in one block that stands for the columns' names and settings.
    seeded: Sha256,
    /// Makes prints depend on the same.
    pub(crate) salt: u128,
    pub(crate) prints: Option<Arc<Prints>>,
}

/// A batch of mapped rows with their keys and digests.
pub struct Digested {
    pub(crate) batch: Batch,
    /// Zero for a row that has a problem.
    pub(crate) digests: Vec<Digest>,
    /// How many cells of each column are not blank.
    pub(crate) filled: Vec<u64>,
    /// The rows' prints, if they have any.
    pub(crate) prints: Vec<Print>,
    /// The slot and line of the rows that were left out of the batch, since the target is known to hold them.
    pub(crate) recalled: Vec<(Slot, u64)>,
    keys: String,
    key_ends: Vec<usize>,
}

impl Digester {
    pub(crate) fn new(spec: Arc<Spec>, prints: Option<Prints>) -> Self {
        let name = |at: usize| fold_name(&spec.columns[at].name);
        let mut compared: Vec<usize> = (0..spec.columns.len()).filter(|&at| !spec.columns[at].is_timestamp()).collect();
        compared.sort_by_cached_key(|&at| (name(at), spec.columns[at].name.clone()));

        let mut settings = vec![match spec.action {
            Action::Upsert | Action::Update => 0,
            Action::AppendNew => 1,
            Action::AppendAll => 2,
            Action::Replace => 3,
        }];
        for &at in &compared {
            let column = &spec.columns[at];
            put_bytes(&mut settings, name(at).as_bytes());
            // To an append, another digest is another export, whose rows it would add again.
            if spec.action == Action::AppendAll {
                continue;
            }
            settings.extend([
                match column.write {
                    WritePolicy::Always => 0,
                    WritePolicy::OnCreate => 1,
                    WritePolicy::FillEmpty => 2,
                    WritePolicy::KeepEdits => 3,
                },
                u8::from(spec.clears(column)),
                column.locale.decimal.map_or(0, |mark| if mark == DecimalMark::Point { b'.' } else { b',' }),
                column.locale.date_order.map_or(0, |order| match order {
                    DateOrder::Mdy => b'm',
                    DateOrder::Dmy => b'd',
                    DateOrder::Ymd => b'y',
                }),
            ]);
            put_bytes(
                &mut settings,
                column.locale.time_zone.as_ref().map(ToString::to_string).unwrap_or_default().as_bytes(),
            );
        }
        // A table that is swapped whole takes its header from the mapping.
        if spec.action == Action::Replace && !spec.profile.reads {
            spec.columns.iter().for_each(|column| put_bytes(&mut settings, column.name.as_bytes()));
        }
        let seeded = Sha256::new_with_prefix(format!("{:32}", "rowsync row 1")).chain_update(Sha256::digest(settings));
        Self { spec, compared, salt: u128::from_le_bytes(cut(seeded.clone())), seeded, prints: prints.map(Arc::new) }
    }

    /// Digests a batch of mapped rows.
    pub fn digest(&self, batch: Batch) -> Digested {
        let mut digests = Vec::with_capacity(batch.len());
        let mut filled = vec![0; self.spec.columns.len()];
        let (mut keys, mut key_ends) = (String::new(), Vec::with_capacity(batch.len()));
        // Hashing bytes that were stored an instant ago stalls the processor, so all rows are encoded first.
        let (mut bytes, mut ends) =
            (Vec::with_capacity(batch.buffer().len() + batch.len() * 48), Vec::with_capacity(batch.len()));
        for row in batch.rows() {
            let start = keys.len();
            if write_key(&self.spec, row, &mut keys).is_err() {
                keys.truncate(start);
            }
            key_ends.push(keys.len());
            if row.problem().is_none() {
                for &at in &self.compared {
                    let start = bytes.len();
                    put_cell(&mut bytes, row, at);
                    filled[at] += u64::from(bytes[start] != BLANK);
                }
            }
            ends.push(bytes.len());
        }
        let mut start = 0;
        for end in ends {
            digests.push(if start == end {
                [0; 16]
            } else {
                cut(self.seeded.clone().chain_update(&bytes[start..end]))
            });
            start = end;
        }
        Digested { batch, digests, filled, prints: Vec::new(), recalled: Vec::new(), keys, key_ends }
    }
}

impl Digested {
    /// A row's key. It is empty if the row has none.
    #[inline]
    pub(crate) fn key(&self, row: usize) -> &[u8] {
        let start = if row == 0 { 0 } else { self.key_ends[row - 1] };
        &self.keys.as_bytes()[start..self.key_ends[row]]
    }
}

/// Appends a mapped row's key.
#[inline]
pub(crate) fn write_key(spec: &Spec, row: Row<'_>, out: &mut String) -> Result<(), Problem> {
    let start = out.len();
    for (&at, rule) in spec.key.iter().zip(&spec.key_rules) {
        let column = &spec.columns[at];
        let value = row.try_get(at).map_err(Clone::clone)?;
        rule.write(value, &column.locale, out, start).map_err(|problem| problem.in_column(&column.name))?;
    }
    Ok(())
}
