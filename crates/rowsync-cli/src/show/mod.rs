//! Results as people read them.

pub mod diff;
pub mod report;
pub mod standing;

use anstyle::Style;
use comfy_table::Table;
use comfy_table::presets::NOTHING;
use indicatif::HumanCount;
use rowsync::{Instant, Status};

use crate::screen::{GREEN, PLAIN, RED, YELLOW, harmless};

/// The most characters of a cell that are shown.
const WIDEST: usize = 60;

pub fn colour(status: Status) -> Style {
    match status {
        Status::Synced => GREEN,
        Status::Unchanged => PLAIN,
        Status::Partial | Status::Blocked => YELLOW,
        Status::Failed => RED,
    }
}

/// Such as `1 row` or `1,200 rows`.
pub fn counted(count: u64, thing: &str) -> String {
    format!("{} {thing}{}", HumanCount(count), if count == 1 { "" } else { "s" })
}

/// Such as `2026-03-09 14:05:00 UTC`.
pub fn moment(at: Instant) -> String {
    format!("{} UTC", at.to_string().chars().take(19).collect::<String>().replace('T', " "))
}

pub fn clipped(text: &str) -> String {
    match text.char_indices().nth(WIDEST) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// The lines of a table whose columns are aligned.
pub fn aligned(rows: impl IntoIterator<Item = Vec<String>>) -> Vec<String> {
    let mut table = Table::new();
    table.load_style(NOTHING).add_rows(rows.into_iter().map(|row| row.into_iter().map(|cell| harmless(&cell))));
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    table.lines().map(|line| line.trim_end().to_owned()).collect()
}
