//! What became of the rows.

use std::collections::HashMap;
use std::fmt;

use rowsync_core::{Problem, Value};
use serde::{Deserialize, Serialize};

/// How many rejects of one cause, and how many conflicts, are listed.
const LISTED: u64 = 1000;

/// Rows by what became of them. `read` is the sum of the next five.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Counts {
    /// Source rows that passed the filter.
    pub read: u64,
    /// Added to the target.
    pub created: u64,
    /// Changed in the target.
    pub updated: u64,
    /// Already right.
    pub unchanged: u64,
    /// Left out by the action, or not sent because the run stopped.
    pub skipped: u64,
    /// Could not be synced.
    pub rejected: u64,
    /// Keys that left the source since the last run, whatever was done about them.
    pub removed: u64,
}

impl std::ops::AddAssign for Counts {
    fn add_assign(&mut self, more: Self) {
        self.read += more.read;
        self.created += more.created;
        self.updated += more.updated;
        self.unchanged += more.unchanged;
        self.skipped += more.skipped;
        self.rejected += more.rejected;
        self.removed += more.removed;
    }
}

/// The alternate form, `{:#}`, words the counts of an undo.
impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} read", self.read)?;
        let rest = [
            (self.created, "created"),
            (self.updated, "updated"),
            (self.unchanged, "unchanged"),
            (self.skipped, "skipped"),
            (self.rejected, "rejected"),
            (self.removed, if f.alternate() { "deleted" } else { "gone from the source" }),
        ];
        rest.iter().filter(|(count, _)| *count > 0).try_for_each(|(count, what)| write!(f, ", {count} {what}"))
    }
}

/// A row that could not be synced.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reject {
    /// Where the record starts in the source. A removal that failed has none.
    pub line: Option<u64>,
    /// Its key, if it has one.
    pub key: Option<String>,
    /// The column at fault, if it is one column.
    pub column: Option<String>,
    /// A stable name for the cause.
    pub code: String,
    /// What is wrong. It may quote the value.
    pub message: String,
}

impl Reject {
    /// The reject of a row with this problem.
    pub fn new(line: Option<u64>, key: Option<String>, problem: &Problem) -> Self {
        let column = problem.column().map(str::to_owned);
        Self { line, key, column, code: problem.code().to_owned(), message: problem.message().to_owned() }
    }
}

impl fmt::Display for Reject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_place(f, self.line, self.key.as_deref(), self.column.as_deref())?;
        write!(f, "{} ({})", self.message, self.code)
    }
}

fn write_place(f: &mut fmt::Formatter<'_>, line: Option<u64>, key: Option<&str>, column: Option<&str>) -> fmt::Result {
    let parts = [
        line.map(|line| format!("line {line}")),
        key.map(|key| format!("key {key:?}")),
        column.map(|name| format!("column {name:?}")),
    ];
    let place = parts.into_iter().flatten().collect::<Vec<_>>().join(", ");
    if place.is_empty() { Ok(()) } else { write!(f, "{place}: ") }
}

/// How many rows were rejected for one reason. It holds no cell value or key.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Cause {
    /// The rejects' code.
    pub code: String,
    /// Their column.
    pub column: Option<String>,
    /// How many there are.
    pub rows: u64,
}

/// Why a cell or a row was left as it stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ConflictKind {
    /// A person has edited the cell.
    Edited,
    /// A formula computes the cell.
    Formula,
    /// Undo would delete a row that someone has added to.
    AddedTo,
    /// Undo cannot find the row, or finds it twice.
    NotFound,
}

/// A cell or a row that was left as it stands, though the job has another value for it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Conflict {
    /// The row's line in the source.
    pub line: Option<u64>,
    /// Its key, if it has one.
    pub key: Option<String>,
    /// The target column, if it is about one cell.
    pub column: Option<String>,
    /// Why it was left.
    pub kind: ConflictKind,
    /// The value that was not written.
    pub wanted: Option<String>,
    /// The value in the target, if this run read it.
    pub live: Option<String>,
}

impl Conflict {
    pub(crate) fn of_row(line: Option<u64>, key: Option<String>, kind: ConflictKind) -> Self {
        Self { line, key, column: None, kind, wanted: None, live: None }
    }

    pub(crate) fn in_cell(self, column: &str, wanted: &Value<'_>, live: Option<&Value<'_>>) -> Self {
        Self {
            column: Some(column.to_owned()),
            wanted: Some(wanted.to_string()),
            live: live.map(Value::to_string),
            ..self
        }
    }
}

impl fmt::Display for Conflict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_place(f, self.line, self.key.as_deref(), self.column.as_deref())?;
        f.write_str(match self.kind {
            ConflictKind::Edited => "kept a person's edit",
            ConflictKind::Formula => "kept a formula",
            ConflictKind::AddedTo => "kept a row that someone has changed or added to",
            ConflictKind::NotFound => "the row is gone, has moved, or is there twice",
        })?;
        self.live.iter().try_for_each(|live| write!(f, " ({live:?})"))?;
        self.wanted.iter().try_for_each(|wanted| write!(f, " in place of {wanted:?}"))
    }
}

/// What became of one row in the row log.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum RowStatus {
    /// Added.
    Created,
    /// Changed.
    Updated,
    /// Marked as removed.
    Marked,
    /// Deleted.
    Deleted,
    /// Not written.
    Skipped,
    /// Refused.
    Rejected,
}

impl fmt::Display for RowStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// One entry of the row log.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RowResult {
    /// The row's line in the source. A removal has none.
    pub line: Option<u64>,
    /// Its key, if it has one.
    pub key: Option<String>,
    /// What became of it.
    pub status: RowStatus,
    /// Where it is in the target, or why it was not written.
    pub result: String,
}

/// What planning and writing found out about the rows.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Findings {
    /// The rows, by what became of them.
    pub rows: Counts,
    /// The first 1,000 rejects of each cause.
    pub rejects: Vec<Reject>,
    /// Every cause of a reject.
    pub causes: Vec<Cause>,
    /// The first 1,000 conflicts.
    pub conflicts: Vec<Conflict>,
    /// How many conflicts there are.
    pub conflict_count: u64,
    /// Removals that are held back, because a rejected row may be one of those rows.
    pub held_back: u64,
    /// Every row that was not unchanged, if [`Spec::log_rows`](crate::Spec::log_rows) is set.
    pub log: Option<Vec<RowResult>>,
    cause_positions: HashMap<(String, Option<String>), usize>,
}

impl Findings {
    pub(crate) fn new(log_rows: bool) -> Self {
        Self { log: log_rows.then(Vec::new), ..Self::default() }
    }

    /// A reject without a line is a removal's, and is not among the rows read.
    pub(crate) fn reject(&mut self, line: Option<u64>, key: Option<String>, problem: &Problem) {
        self.rows.rejected += u64::from(line.is_some());
        let reject = Reject::new(line, key, problem);
        let at = *self.cause_positions.entry((reject.code.clone(), reject.column.clone())).or_insert_with(|| {
            self.causes.push(Cause { code: reject.code.clone(), column: reject.column.clone(), rows: 0 });
            self.causes.len() - 1
        });
        self.causes[at].rows += 1;
        self.log(line, RowStatus::Rejected, || {
            (reject.key.clone(), Reject { line: None, key: None, ..reject.clone() }.to_string())
        });
        if self.causes[at].rows <= LISTED {
            self.rejects.push(reject);
        }
    }

    pub(crate) fn conflict(&mut self, conflict: impl FnOnce() -> Conflict) {
        self.conflict_count += 1;
        if self.conflict_count <= LISTED {
            self.conflicts.push(conflict());
        }
    }

    pub(crate) fn log(
        &mut self,
        line: Option<u64>,
        status: RowStatus,
        key_and_result: impl FnOnce() -> (Option<String>, String),
    ) {
        if let Some(log) = &mut self.log {
            let (key, result) = key_and_result();
            log.push(RowResult { line, key, status, result });
        }
    }

    /// Counts the rows that nothing happened to, and puts the lists in the source's order.
    pub(crate) fn tidy(&mut self) {
        let rows = &mut self.rows;
        rows.unchanged = rows.read.saturating_sub(rows.created + rows.updated + rows.skipped + rows.rejected);
        self.rejects.sort_by_key(|reject| reject.line.unwrap_or(u64::MAX));
        self.conflicts.sort_by_key(|conflict| conflict.line.unwrap_or(u64::MAX));
        self.log.iter_mut().for_each(|log| log.sort_by_key(|row| row.line.unwrap_or(u64::MAX)));
    }
}

/// A key as the source spells it, for people.
pub(crate) fn spelled_key<'v>(key: &[usize], value: impl Fn(usize) -> Value<'v>) -> Option<String> {
    let parts: Vec<String> = key.iter().map(|&at| value(at).trimmed().to_string()).collect();
    parts.iter().any(|part| !part.is_empty()).then(|| parts.join(", "))
}
