//! A closed job's rows on their way through the save engine.

use std::collections::VecDeque;

use serde_json::Value;

use super::csv::{Dialect, Line, echo};
use crate::salesforce::change::{Change, ParentKey};
use crate::salesforce::object::ID;
use crate::salesforce::save::{Context, Operation};
use crate::salesforce::store::Store;
use crate::salesforce::value::{from_text, refuse};
use crate::salesforce::{Org, RowError};

pub(super) const BATCH_ROWS: usize = 10_000;
const CHUNK_ROWS: usize = 200;

/// What a job was created to do.
#[derive(Clone, Copy)]
pub(super) struct Task {
    pub table: usize,
    pub operation: Operation,
    pub dialect: Dialect,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Column {
    Field(usize),
    Parent(ParentKey),
}

#[derive(Default)]
pub(super) struct Work {
    header: Vec<String>,
    columns: Vec<Column>,
    waiting: VecDeque<Vec<Line>>,
    pub total: usize,
    pub processed: usize,
    pub failed: usize,
    /// How many rows, from the first, no result file lists.
    pub unreported: usize,
    successes: Vec<String>,
    failures: Vec<String>,
}

impl Work {
    /// Takes in an upload, or gives the message with which its job fails.
    pub fn load(&mut self, store: &Store, task: Task, upload: &[u8]) -> Result<(), String> {
        let text = str::from_utf8(upload).map_err(|_| "InvalidBatch : The data is not valid UTF-8")?;
        let mut lines = task.dialect.read(text)?.into_iter().peekable();
        self.header = lines.next().unwrap_or_default().cells;
        self.total = lines.len();
        while lines.peek().is_some() {
            self.waiting.push_back(lines.by_ref().take(CHUNK_ROWS).collect());
        }
        // Batches run in parallel, so a client cannot count on their order.
        let mut chunks = Vec::from(std::mem::take(&mut self.waiting));
        let batches = chunks.chunks_mut(BATCH_ROWS / CHUNK_ROWS).rev();
        self.waiting = batches.flatten().map(std::mem::take).collect();

        for name in &self.header {
            let column = column(store, task.table, name);
            let column = column.ok_or_else(|| format!("InvalidBatch : Field name not found : {name}"))?;
            if self.columns.contains(&column) {
                return Err(format!("InvalidBatch : Duplicate field name : {name}"));
            }
            self.columns.push(column);
        }
        let key = task.operation.key();
        match task.operation {
            _ if self.total == 0 => Err("InvalidBatch : No records to process".to_owned()),
            Operation::Delete { .. } if self.columns != [Column::Field(ID)] => {
                Err("InvalidBatch : The 'delete' batch must contain only ids".to_owned())
            }
            Operation::Upsert { .. } if !self.columns.contains(&Column::Field(key)) => Err(format!(
                "InvalidBatch : Missing required external ID field: {}",
                store.tables[task.table].field(key).name
            )),
            _ => Ok(()),
        }
    }

    /// Saves whole chunks until `goal` rows are done, and never goes past `limit` rows.
    pub fn advance(&mut self, org: &mut Org, task: Task, context: &Context, goal: usize, limit: usize) {
        while self.processed < goal.min(limit)
            && let Some(mut chunk) = self.waiting.pop_front()
        {
            if chunk.len() > limit - self.processed {
                self.waiting.push_front(chunk.split_off(limit - self.processed));
            }
            let changes = chunk.iter_mut().map(|line| self.change(&org.store, task.table, line)).collect();
            org.automation.begin_transaction();
            for (line, outcome) in chunk.iter().zip(org.save(task.operation, changes, context)) {
                self.processed += 1;
                self.failed += usize::from(outcome.is_err());
                let (file, id, verdict) = match outcome {
                    Ok(saved) => (&mut self.successes, saved.id, saved.created.to_string()),
                    Err(error) => (&mut self.failures, String::new(), error.to_cell()),
                };
                if self.processed > self.unreported {
                    let cells: Vec<_> = [&id, &verdict].into_iter().chain(&line.cells).map(String::as_str).collect();
                    file.push(task.dialect.write(&cells, &[]));
                }
            }
        }
    }

    /// Reads a line, and rewrites its cells as the results will show them.
    fn change(&self, store: &Store, table: usize, line: &mut Line) -> Change {
        let mut change = Change::new(table);
        let characters = || line.cells.iter().map(|cell| cell.chars().count()).sum::<usize>();
        if line.malformed || line.cells.len() != self.columns.len() {
            change.error =
                Some(RowError::new("INVALID_ROW", "The row has a misplaced quote or the wrong number of values"));
        } else if line.cells.iter().map(String::len).sum::<usize>() > 400_000 && characters() > 400_000 {
            change.error = Some(RowError::new("INVALID_ROW", "The row is longer than 400000 characters"));
        }
        line.cells.resize(self.columns.len(), String::new());
        for (column, cell) in self.columns.iter().zip(&mut line.cells).filter(|(_, cell)| !cell.is_empty()) {
            let field = match *column {
                Column::Field(position) => store.tables[table].field(position),
                Column::Parent(parent) => parent.field(store),
            };
            let value = if cell == "#N/A" { Some(Value::Null) } else { from_text(field.kind, cell) };
            let Some(value) = value else {
                let problem = format!("value not of required type: {cell}");
                change.error.get_or_insert(refuse(field, "INVALID_TYPE_ON_FIELD_IN_RECORD", &problem));
                continue;
            };
            *cell = echo(field, &value);
            match *column {
                Column::Field(position) => change.values.push((position, value)),
                Column::Parent(parent) => change.parents.push((parent, value)),
            }
        }
        change
    }

    /// The result file that a URL names.
    pub fn results(&self, dialect: Dialect, name: &str) -> Option<String> {
        let (headers, lines): (&[&str], _) = match name {
            "successfulResults" => (&["sf__Id", "sf__Created"], &self.successes),
            "failedResults" => (&["sf__Id", "sf__Error"], &self.failures),
            "unprocessedrecords" | "unprocessedRecords" => {
                let lines = self.waiting.iter().flatten();
                let lines =
                    lines.map(|line| dialect.write(&line.cells.iter().map(String::as_str).collect::<Vec<_>>(), &[]));
                (&[], &lines.collect())
            }
            _ => return None,
        };
        let mut file = dialect.write(headers, &self.header);
        file.extend(lines.iter().rev().map(String::as_str));
        Some(file)
    }
}

/// Reads `Field`, `Relationship.Key` or, for a polymorphic lookup only, `Object:Relationship.Key`.
fn column(store: &Store, table: usize, name: &str) -> Option<Column> {
    let object = &store.tables[table].object;
    let Some((relationship, key)) = name.split_once('.') else {
        return object.position(name).map(Column::Field);
    };
    let (parent, relationship) = match relationship.split_once(':') {
        Some((parent, relationship)) => (Some(parent), relationship),
        None => (None, relationship),
    };
    let lookup = object.relationship(relationship)?;
    let field = &object.fields[lookup];
    let parent_key = ParentKey::find(store, field, lookup, parent, key).ok();
    parent_key.filter(|_| parent.is_some() == (field.reference_to.len() > 1)).map(Column::Parent)
}
