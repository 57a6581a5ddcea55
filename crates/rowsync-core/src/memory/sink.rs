use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;

use crate::context::locked;
use crate::sink::{
    Action, Address, Change, Changes, Description, Field, Journal, Layout, LiveRows, Op, Outcome, Profile, Select,
    Target, WriteSpec,
};
use crate::{Compare, Error, Result, Sink, Value};

type Cells = Vec<Value<'static>>;

/// A table in memory that behaves like a spreadsheet's tab: it takes every action, is compared live, and can be undone.
/// Clones share the rows.
#[derive(Debug, Clone)]
pub struct MemorySink {
    fields: Vec<Field>,
    table: Arc<Mutex<Table>>,
}

#[derive(Debug, Default)]
struct Table {
    /// By an id that rises, so in the order in which they were added.
    rows: BTreeMap<u64, Cells>,
    last_id: u64,
    /// Numbers the batches.
    batches: u64,
    /// The batches that have a number and have not been applied, each with whether it still may be.
    unapplied: BTreeMap<u64, bool>,
    changes: u64,
}

impl MemorySink {
    /// An empty table whose columns take any value.
    pub fn new(columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self::with_fields(columns.into_iter().map(|name| Field::new(name, None)).collect())
    }

    /// An empty table with these columns.
    pub fn with_fields(fields: Vec<Field>) -> Self {
        Self { fields, table: Arc::default() }
    }

    /// The rows, in order.
    pub fn rows(&self) -> Vec<Vec<Value<'static>>> {
        locked(&self.table).rows.values().cloned().collect()
    }

    /// The rows as text, in order.
    pub fn text(&self) -> Vec<Vec<String>> {
        self.rows().iter().map(|row| row.iter().map(Value::to_string).collect()).collect()
    }

    /// How many changes have been written to it.
    pub fn changes(&self) -> u64 {
        locked(&self.table).changes
    }

    /// Changes the rows as a person would, between runs.
    pub fn edit(&self, edit: impl FnOnce(&mut Vec<Vec<Value<'static>>>)) {
        let mut rows = self.rows();
        edit(&mut rows);
        let mut table = locked(&self.table);
        table.rows.clear();
        for mut row in rows {
            row.resize(self.fields.len(), Value::Blank);
            table.add(row);
        }
    }
}

impl Table {
    fn announce(&mut self) -> u64 {
        self.batches += 1;
        self.unapplied.insert(self.batches, true);
        self.batches
    }

    /// Sees that a batch is not applied from now on, and says whether it has been.
    fn call_off(&mut self, batch: u64) -> bool {
        self.unapplied.get_mut(&batch).map(|allowed| *allowed = false).is_none() && batch <= self.batches
    }

    fn add(&mut self, row: Cells) -> Address {
        self.last_id += 1;
        self.rows.insert(self.last_id, row);
        Address::new(self.last_id)
    }

    /// `columns` holds the table's position of each of the change's cells.
    fn apply(&mut self, change: &Change, columns: &[usize]) -> Outcome {
        self.changes += 1;
        let fill = |row: &mut Cells| change.cells().for_each(|(at, value)| row[columns[at]] = value.into_owned());
        let id = change.address().and_then(|address| address.as_str().parse().ok()).unwrap_or(0);
        match (change.op(), self.rows.get_mut(&id)) {
            (Op::Create | Op::Upsert, _) => {
                let mut row = vec![Value::Blank; columns.len()];
                fill(&mut row);
                Outcome::Created(Some(self.add(row)))
            }
            (Op::Update, Some(row)) => {
                fill(row);
                Outcome::Updated(change.address().cloned())
            }
            (Op::Delete, Some(_)) => {
                self.rows.remove(&id);
                Outcome::Deleted
            }
            (Op::Update | Op::Delete, None) => Outcome::Missing,
        }
    }
}

#[async_trait]
impl Sink for MemorySink {
    fn profile(&self) -> Profile {
        Profile {
            actions: Action::ALL,
            compare: Compare::Live,
            undo: true,
            reads: true,
            upserts: false,
            fenced: true,
            ..Profile::new("a table in memory")
        }
    }

    async fn open(&self, _: &WriteSpec) -> Result<Box<dyn Target>> {
        let description = Description::new("memory", self.fields.clone());
        Ok(Box::new(MemoryTarget { description, table: Arc::clone(&self.table), columns: Vec::new() }))
    }
}

struct MemoryTarget {
    description: Description,
    table: Arc<Mutex<Table>>,
    /// The table's position of each bound field.
    columns: Vec<usize>,
}

#[async_trait]
impl Target for MemoryTarget {
    fn describe(&self) -> &Description {
        &self.description
    }

    async fn recover(&mut self, note: &[u8], journal: &mut dyn Journal) -> Result<()> {
        let numbers: Vec<u64> = String::from_utf8_lossy(note).split(' ').filter_map(|part| part.parse().ok()).collect();
        let [batch, ref added @ ..] = numbers[..] else {
            return Err(Error::fix_job("BAD_NOTE", "the journal's note is not this target's"));
        };
        if !locked(&self.table).call_off(batch) {
            return Ok(());
        }
        journal.settle(added.iter().map(|&id| ((id as u32).into(), Outcome::Created(None))).collect()).await
    }

    async fn bind(&mut self, layout: &Layout) -> Result<Vec<Field>> {
        self.description.find_all(&layout.columns)?;
        let mapped: Vec<usize> = layout.columns.iter().filter_map(|name| self.description.find(name).ok()).collect();
        let others = (0..self.description.fields.len()).filter(|at| !mapped.contains(at));
        self.columns = mapped.iter().copied().chain(others).collect();
        Ok(self.columns.iter().map(|&at| self.description.fields[at].clone()).collect())
    }

    async fn read(&mut self, _: Select<'_>) -> Result<LiveRows> {
        let mut live = LiveRows::new(self.columns.len());
        for (id, row) in &locked(&self.table).rows {
            self.columns.iter().for_each(|&at| live.push(&row[at]));
            live.end_row(Address::new(id));
        }
        Ok(live)
    }

    async fn write(&mut self, plan: &mut dyn Changes, journal: &mut dyn Journal) -> Result<()> {
        while let Some(changes) = plan.next().await? {
            // Only added rows need recovery: the rest can be planned again.
            let added =
                changes.iter().filter(|change| change.op() == Op::Create).map(|change| format!(" {}", change.id()));
            let batch = locked(&self.table).announce();
            journal.intend((batch.to_string() + &added.collect::<String>()).as_bytes()).await?;
            let outcomes = {
                let mut table = locked(&self.table);
                if table.unapplied.get(&batch) != Some(&true) {
                    return Err(Error::retry(
                        "LEASE_LOST",
                        "a later run has taken the job over, so this one has stopped",
                    ));
                }
                table.unapplied.remove(&batch);
                changes.iter().map(|change| (change.id().into(), table.apply(change, &self.columns))).collect()
            };
            journal.settle(outcomes).await?;
        }
        Ok(())
    }
}
