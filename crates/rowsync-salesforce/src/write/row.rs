//! A change as Salesforce is asked to make it.

use std::borrow::Cow;

use rowsync_core::sink::{Change, Op};
use rowsync_core::{Error, Result, Value};
use serde::{Deserialize, Serialize};

use crate::schema::{Binding, id};

/// Each of these can be sent again without harm, once the first attempt has ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Operation {
    /// By key. Rows are added this way too, as an insert whose reply is lost could not be sent again.
    Upsert,
    /// By id, so it never adds a record.
    Update,
    /// By id.
    Delete,
}

#[derive(Debug, Clone)]
pub(crate) struct Row {
    pub change: Change,
    pub operation: Operation,
    /// The record's id. It is empty for an upsert.
    pub id: String,
}

impl Row {
    pub fn new(change: Change) -> Result<Self> {
        let operation = match change.op() {
            Op::Create | Op::Upsert => return Ok(Self { change, operation: Operation::Upsert, id: String::new() }),
            Op::Update => Operation::Update,
            Op::Delete => Operation::Delete,
        };
        let id = change.address().and_then(|address| id::long(address.as_str()));
        let id = id.ok_or_else(|| Error::fix_job("NO_ADDRESS", "an update or delete needs the id that `read` gave"))?;
        Ok(Self { change, operation, id })
    }

    pub fn update_in_place(&mut self, id: &str) {
        self.operation = Operation::Update;
        id.clone_into(&mut self.id);
    }

    /// The cell that says which record this is.
    pub fn name(&self, binding: &Binding) -> Value<'_> {
        if self.operation == Operation::Upsert { self.change.value(binding.key) } else { self.id.as_str().into() }
    }

    pub fn text_bytes(&self) -> usize {
        self.change.cells().map(|(_, value)| if let Value::Text(text) = value { text.len() } else { 0 }).sum()
    }

    /// Whether any text that is sent for it passes the test.
    pub fn has_text(&self, binding: &Binding, test: impl Fn(&str) -> bool) -> bool {
        let mut values = binding.cells(&self.change).map(|(_, value)| value).chain([self.name(binding)]);
        values.any(|value| matches!(&value, Value::Text(text) if test(text)))
    }
}

/// A value as both JSON and CSV spell it.
pub(crate) fn spelled(value: Value<'_>) -> Cow<'_, str> {
    let Value::Time(time) = value else { return value.into_text() };
    let millis = time.nanos() / 1_000_000;
    let (hour, minute, second) = (millis / 3_600_000, millis / 60_000 % 60, millis / 1000 % 60);
    format!("{hour:02}:{minute:02}:{second:02}.{:03}Z", millis % 1000).into()
}
