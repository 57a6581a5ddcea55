//! Google Sheets. Rows and columns count from 0 here, and from 1 in all that people see.

mod book;
mod cell;
mod formula;
mod link;
mod listing;
mod sink;
mod source;
mod windows;

pub use listing::{NamedRange, Spreadsheet, Tab};
use rowsync_core::Error;
pub use sink::SheetSink;
pub use source::{ColumnChange, Dates, Header, SheetColumn, SheetSource, Values};

/// The key of the developer metadata on a tab whose rows are partly old and partly new.
const HALF_REPLACED: &str = "rowsync.replacing";

fn half_replaced(title: &str) -> Error {
    let message = format!(
        "another job has replaced only part of tab {title:?}. Run that job again, with `--force` if it finds \
         nothing to do"
    );
    Error::retry("HALF_REPLACED", message)
}

/// A column's letters, as in `AB`.
fn letters(column: usize) -> String {
    let letter = char::from(b'A' + (column % 26) as u8);
    match column / 26 {
        0 => letter.to_string(),
        higher => format!("{}{letter}", letters(higher - 1)),
    }
}

/// A tab's title as a range spells it. Unquoted, it could be taken for a cell or a named range.
fn quoted(title: &str) -> String {
    format!("'{}'", title.replace('\'', "''"))
}
