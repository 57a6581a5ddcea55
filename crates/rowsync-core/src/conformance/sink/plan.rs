//! The changes between two tables, as a sink takes them.

use std::collections::{BTreeSet, VecDeque};

use async_trait::async_trait;

use crate::conformance::sample::Row;
use crate::conformance::verdict::{Checked, Stop};
use crate::sink::{
    Action, Address, Change, ChangeBatch, ChangeHead, Changes, Field, Layout, Op, Outcome, Outcomes, RowRef, Totals,
};
use crate::{Error, Key, Locale, Result, Value};

/// The value of a cell that is not to be written.
const DECOY: &str = "not to be written";
/// Even a short plan comes in parts, as a long one would.
const PARTS: usize = 3;

/// One row's change.
pub(super) struct Step {
    pub op: Op,
    /// The row as it is to be, or the row to delete.
    pub row: Row,
    pub before: Option<Row>,
    pub key: Option<Key>,
    pub address: Option<Address>,
}

/// What turns `table` into `rows`. Without a key, rows are paired by position.
pub(super) fn steps(action: Action, table: &[Row], rows: &[Row]) -> Vec<Step> {
    let partner = |row: &Row, at: usize, others: &[Row]| match action.is_keyed() {
        true => others.iter().find(|other| other[0] == row[0]).cloned(),
        false => others.get(at).cloned(),
    };
    let step = |op, row: &Row, before| Step { op, row: row.clone(), before, key: None, address: None };
    let writes = rows.iter().enumerate().filter_map(|(at, row)| match partner(row, at, table) {
        None => Some(step(Op::Create, row, None)),
        Some(before) => (before != *row).then(|| step(Op::Update, row, Some(before))),
    });
    let surplus = table.iter().enumerate().filter(|(at, row)| partner(row, *at, rows).is_none());
    writes.chain(surplus.map(|(_, row)| step(Op::Delete, row, Some(row.clone())))).collect()
}

pub(super) struct Plan {
    layout: Layout,
    totals: Totals,
    parts: VecDeque<Result<Vec<Change>>>,
    /// By the ids of their changes.
    pub steps: Vec<Step>,
}

impl Plan {
    /// `mapped` holds the place in a [`Row`] of each of the layout's columns.
    pub fn new(layout: Layout, fields: &[Field], mapped: &[usize], steps: Vec<Step>) -> Checked<Self> {
        let (mut batch, mut totals) = (ChangeBatch::new(fields.len()), Totals::default());
        for (step, id) in steps.iter().zip(0..) {
            for (at, (&column, field)) in mapped.iter().zip(fields).enumerate() {
                let (value, is_key) = (step.row[column].borrowed(), layout.key.contains(&at));
                let before = step.before.as_ref().map_or(Value::Blank, |before| before[column].borrowed());
                let written = value != before || (is_key && step.op == Op::Upsert);
                let value = match () {
                    () if written || is_key => field.fit(value, &Locale::default())?,
                    () if step.before.is_some() => DECOY.into(),
                    () => Value::Blank,
                };
                totals.cells += u64::from(written);
                totals.bytes += value.to_string().len() as u64;
                batch.push(&value, written);
            }
            let is_new = step.before.is_none();
            *match step.op {
                Op::Delete => &mut totals.deletes,
                _ if is_new => &mut totals.creates,
                _ => &mut totals.updates,
            } += 1;
            let line = (step.op != Op::Delete).then_some(u64::from(id) + 2);
            batch.end_change(ChangeHead { id, op: step.op, address: step.address.clone(), line, is_new });
        }
        let parts = batch.finish().chunks(steps.len().div_ceil(PARTS).max(1)).map(|part| Ok(part.to_vec())).collect();
        Ok(Self { layout, totals, parts, steps })
    }

    pub fn fail_after_first_part(&mut self, error: Error) {
        self.parts.truncate(1);
        self.parts.push_back(Err(error));
    }

    /// The steps that have an outcome. Each must say that the step was done.
    pub fn done(&self, outcomes: &Outcomes) -> Checked<BTreeSet<usize>> {
        let mut done = BTreeSet::new();
        for (row, outcome) in outcomes {
            let at = match row {
                RowRef::Id(id) => Some(*id as usize).filter(|&at| at < self.steps.len()),
                RowRef::Key(key) => self.steps.iter().position(|step| step.key.as_ref() == Some(key)),
            };
            let at = at.ok_or_else(|| Stop::Flaw(format!("{row:?} has an outcome, and is not in the plan")))?;
            let Step { op, row, .. } = &self.steps[at];
            let agrees = match outcome {
                Outcome::Created(_) => matches!(op, Op::Create | Op::Upsert),
                Outcome::Updated(_) => matches!(op, Op::Update | Op::Upsert),
                Outcome::Deleted => *op == Op::Delete,
                Outcome::Missing | Outcome::Rejected(_) => false,
            };
            ensure!(!done.insert(at) || agrees, "the outcome of {op:?} {row:?} is {outcome:?}");
        }
        Ok(done)
    }
}

#[async_trait]
impl Changes for Plan {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn totals(&self) -> Totals {
        self.totals
    }

    async fn next(&mut self) -> Result<Option<Vec<Change>>> {
        self.parts.pop_front().transpose()
    }
}
