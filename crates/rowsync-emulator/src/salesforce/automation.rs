//! What an org's administrators add to a save: rules, triggers, and the locks and limits that come with them.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::save::Context;
use super::table::{Row, Table};
use super::{Record, RowError};

/// What a duplicate rule does with a match.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DuplicateAction {
    /// Fails the row unless the request has `Sforce-Duplicate-Rule-Header: allowSave=true`. Bulk has no such header.
    Alert,
    /// Always fails the row.
    Block,
}

type Trigger = Box<dyn FnMut(&Record) -> Result<(), RowError> + Send>;

pub(super) enum Rule {
    Trigger(Trigger),
    Duplicate(usize, DuplicateAction),
    /// Gives the record to the user with this id.
    Assign(String),
}

#[derive(Default)]
pub(super) struct Automation {
    /// Each with its table.
    pub rules: Vec<(usize, Rule)>,
    /// Locked ids, each with the number of chunks that it will still fail.
    pub locks: HashMap<String, usize>,
    pub chunk_limit: Option<usize>,
    pub transaction_limit: Option<usize>,
    transaction_rows: usize,
    waited_for: HashSet<String>,
}

impl Automation {
    pub fn begin_transaction(&mut self) {
        self.transaction_rows = 0;
    }

    pub fn transaction_is_spent(&self) -> bool {
        self.transaction_limit.is_some_and(|limit| self.transaction_rows > limit)
    }

    pub fn begin_chunk(&mut self, rows: usize) -> Result<(), RowError> {
        self.transaction_rows += rows;
        if self.transaction_is_spent() || self.chunk_limit.is_some_and(|limit| rows > limit) {
            let message = "RecordTrigger: System.LimitException: Apex CPU time limit exceeded";
            return Err(RowError::new("CANNOT_INSERT_UPDATE_ACTIVATE_ENTITY", message));
        }
        Ok(())
    }

    pub fn end_chunk(&mut self) {
        for id in self.waited_for.drain() {
            if let Some(left) = self.locks.get_mut(&id) {
                *left = left.saturating_sub(1);
            }
        }
        self.locks.retain(|_, left| *left > 0);
    }

    /// Saving a record locks it and its parents.
    pub fn take_locks(&mut self, row: &Row) -> Result<(), RowError> {
        if self.locks.is_empty() {
            return Ok(());
        }
        let mut ids = row.values.iter().filter_map(Value::as_str);
        let Some(id) = ids.find(|id| self.locks.get(*id).is_some_and(|left| *left > 0)) else {
            return Ok(());
        };
        self.waited_for.insert(id.to_owned());
        let message = format!("unable to obtain exclusive access to this record or 1 records: {id}");
        Err(RowError::new("UNABLE_TO_LOCK_ROW", message))
    }

    /// Runs the rules of table number `number` on a row that is about to go into `slot`.
    pub fn run(
        &mut self,
        (number, table): (usize, &Table),
        slot: usize,
        row: &mut Row,
        context: &Context,
    ) -> Result<(), RowError> {
        self.take_locks(row)?;
        for (_, rule) in self.rules.iter_mut().filter(|(of, _)| *of == number) {
            match rule {
                Rule::Trigger(trigger) => trigger(&table.record(row))?,
                Rule::Duplicate(_, DuplicateAction::Alert) if context.allow_duplicates => {}
                Rule::Duplicate(field, _) => {
                    if table.holding(*field, &row.values[*field]).iter().any(|&other| other != slot) {
                        return Err(RowError::new("DUPLICATES_DETECTED", "Use one of these records?"));
                    }
                }
                Rule::Assign(user) => {
                    if let Some(owner) = table.object.position("OwnerId").filter(|_| context.assign) {
                        row.values[owner] = user.as_str().into();
                    }
                }
            }
        }
        Ok(())
    }
}
