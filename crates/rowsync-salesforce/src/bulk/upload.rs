//! A Bulk job's CSV.

use std::borrow::Cow;
use std::collections::HashMap;

use bytes::Bytes;
use rowsync_core::{Error, KeyRule, Result};
use serde_json::value::{RawValue, to_raw_value};

use super::Naming;
use crate::schema::{Binding, Parent, id};
use crate::write::{Operation, Row, spelled};

/// What clears a field. An empty cell leaves it alone.
const NULL: &str = "#N/A";
const FIELD_CHARACTERS: usize = 131_072;
/// Of the 400,000 that a record may have, leaving room for its quotes and its other values.
const RECORD_CHARACTERS: usize = 180_000;
/// The journal's note must have room for each row's id.
const JOB_ROWS: usize = 200_000;

/// What the rows of one job have in common.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Shape {
    operation: Operation,
    /// The columns of parents' keys whose cells are written to the lookup itself. That is how a lookup is cleared, and
    /// one job cannot have it both ways.
    direct: Vec<usize>,
}

impl Shape {
    /// `None` if CSV cannot carry the row faithfully.
    pub fn of(binding: &Binding, row: &Row) -> Option<Self> {
        // `#N/A` has no escape, and a carriage return can be taken for the wrong line ending.
        let is_unsafe =
            |text: &str| text.trim().eq_ignore_ascii_case(NULL) || text.contains('\r') || text.len() > FIELD_CHARACTERS;
        if row.text_bytes() > RECORD_CHARACTERS || row.has_text(binding, is_unsafe) {
            return None;
        }
        let is_direct = |&at: &usize| {
            binding.columns[at].parent.is_some()
                && row.change.writes(at)
                && Parent::direct(&row.change.value(at)).is_some()
        };
        Some(Self { operation: row.operation, direct: (0..binding.columns.len()).filter(is_direct).collect() })
    }
}

pub(super) struct Upload {
    pub operation: Operation,
    pub naming: Naming,
    pub rows: Vec<Row>,
    pub csv: Bytes,
    /// The change to each record id, as the journal's note holds it.
    pub changes: Box<RawValue>,
}

impl Upload {
    /// As many of the rows as fit in `most` bytes, but at least one, and the rows that are left.
    pub fn take(binding: &Binding, shape: &Shape, mut rows: Vec<Row>, most: usize) -> Result<(Self, Vec<Row>)> {
        let naming = match (shape.operation, binding.key_column()) {
            (Operation::Upsert, key) => Naming { column: key.info.name.clone(), rule: key.field.key_rule },
            _ => Naming { column: "Id".to_owned(), rule: KeyRule::Prefix(id::SHORT as u8) },
        };
        // A column that is only in the header still has to be writable, which one that is set on creation is not.
        let is_written = |&at: &usize| at != binding.key && rows.iter().any(|row| row.change.writes(at));
        let columns: Vec<usize> =
            (0..binding.columns.len()).filter(|_| shape.operation != Operation::Delete).filter(is_written).collect();
        let name = |&at: &usize| {
            let column = &binding.columns[at];
            Cow::from(if shape.direct.contains(&at) { &column.info.name } else { &column.field.name })
        };
        let header = [Cow::from(&naming.column)].into_iter().chain(columns.iter().map(name));
        let records = rows.iter().take(JOB_ROWS).map(|row| {
            let cells = columns.iter().map(|at| cell(row, *at, shape.direct.contains(at)));
            [spelled(row.name(binding))].into_iter().chain(cells)
        });
        let unwritable = || Error::retry("BULK_CSV", "a Bulk job's rows cannot be written out");
        let (csv, taken) = fill(header, records, most).map_err(|_| unwritable())?;
        let left = rows.split_off(taken);
        let by_id = rows.iter().filter(|row| !row.id.is_empty());
        let changes: HashMap<_, _> = by_id.map(|row| (id::short(&row.id), row.change.id())).collect();
        let changes = to_raw_value(&changes).map_err(|_| unwritable())?;
        Ok((Self { operation: shape.operation, naming, rows, csv: csv.into(), changes }, left))
    }
}

fn cell(row: &Row, column: usize, direct: bool) -> Cow<'_, str> {
    match row.change.value(column) {
        _ if !row.change.writes(column) => "".into(),
        value if value.is_blank() => NULL.into(),
        value => spelled(if direct { value.trimmed() } else { value }),
    }
}

/// The CSV, cut between records, and how many of them it has.
fn fill<'a>(
    header: impl Iterator<Item = Cow<'a, str>>,
    records: impl Iterator<Item = impl Iterator<Item = Cow<'a, str>>>,
    most: usize,
) -> csv::Result<(Vec<u8>, usize)> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(header.map(bytes))?;
    let (mut end, mut taken) = (0, 0);
    for record in records {
        writer.write_record(record.map(bytes))?;
        writer.flush()?;
        if writer.get_ref().len() > most && taken > 0 {
            break;
        }
        (end, taken) = (writer.get_ref().len(), taken + 1);
    }
    let mut csv = writer.into_inner().map_err(csv::IntoInnerError::into_error)?;
    csv.truncate(end);
    Ok((csv, taken))
}

fn bytes(text: Cow<'_, str>) -> Cow<'_, [u8]> {
    match text {
        Cow::Borrowed(text) => text.as_bytes().into(),
        Cow::Owned(text) => text.into_bytes().into(),
    }
}
