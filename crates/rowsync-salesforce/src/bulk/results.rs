//! A Bulk job's result files.

use std::collections::HashMap;

use rowsync_core::{DecimalMark, Key, Locale, Result};

use super::Naming;
use crate::api::unexpected;
use crate::write::{RowError, RowResult};

/// Reads the successes or the failures, by the column that names each row.
pub(crate) fn parse(csv: &[u8], naming: &Naming) -> Result<HashMap<Key, RowResult>> {
    let unreadable = || unexpected("a Bulk job's results that cannot be read");
    let mut reader = csv::ReaderBuilder::new().flexible(true).from_reader(csv);
    let header = reader.headers().map_err(|_| unreadable())?.clone();
    let position = |name: &str| header.iter().position(|column| column.eq_ignore_ascii_case(name));
    let (id, created, error) = (position("sf__Id"), position("sf__Created"), position("sf__Error"));
    // The results of a job that never ran have no rows, and lack the upload's columns.
    let name = position(&naming.column).filter(|_| id.is_some());
    let locale = Locale::default().with_decimal(DecimalMark::Point);
    let (mut results, mut record) = (HashMap::new(), csv::StringRecord::new());
    while reader.read_record(&mut record).map_err(|_| unreadable())? {
        let cell = |at: Option<usize>| record.get(at?).filter(|cell| !cell.is_empty());
        let mut key = String::new();
        if naming.rule.write(cell(Some(name.ok_or_else(unreadable)?)).into(), &locale, &mut key, 0).is_err() {
            continue;
        }
        let result = match error {
            Some(_) => RowResult::failure(row_error(cell(error).unwrap_or_default())),
            None => {
                let created = cell(created).map(|created| created == "true");
                RowResult { id: cell(id).map(str::to_owned), success: true, created, errors: None }
            }
        };
        results.insert(Key::from_encoded(key), result);
    }
    Ok(results)
}

/// Reads `CODE:message:Field1 Field2 --`. The message can hold colons.
fn row_error(text: &str) -> RowError {
    let (code, rest) = text.split_once(':').unwrap_or(("", text));
    let (message, fields) = rest.strip_suffix("--").and_then(|rest| rest.rsplit_once(':')).unwrap_or((rest, ""));
    let fields = Some(fields.split_whitespace().map(str::to_owned).collect());
    RowError { status_code: code.to_owned(), message: message.to_owned(), fields }
}
