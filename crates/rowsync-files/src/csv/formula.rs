//! Text that a spreadsheet would run as a formula, and the apostrophe that stops it.
//!
//! Text that already has apostrophes before a formula gets one more, so taking one off always gives the text back.

use crate::table::is_number;

/// Whether text is written with an apostrophe in front.
#[inline]
pub(super) fn needs_defusing(text: &str) -> bool {
    let text = text.trim_start_matches('\'').trim_start();
    match text.strip_prefix('-') {
        // A negative number, or a dash that stands for nothing, is only data.
        Some(rest) => !rest.trim().is_empty() && !is_number(text),
        None => text.starts_with(['=', '+', '@']),
    }
}

/// Whether a cell starts with such an apostrophe.
#[inline]
pub(super) fn is_defused(cell: &str) -> bool {
    cell.strip_prefix('\'').is_some_and(needs_defusing)
}
