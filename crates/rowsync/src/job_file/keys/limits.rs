//! `[limits]`.

use schemars::JsonSchema;
use serde::Deserialize;

/// The sizes beyond which a job refuses its input.
#[derive(Default, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields, rename = "JobLimits")]
pub(in crate::job_file) struct Limits {
    /// The most rows in a source: 50 million.
    pub rows: Option<u64>,
    /// The most columns in a file: 16,384.
    columns: Option<usize>,
    /// The most bytes in one record of a CSV file: 16 MiB.
    record_bytes: Option<usize>,
    /// The most bytes that an xlsx file may unpack to: 1 GiB.
    unpacked_bytes: Option<u64>,
    /// The longest expression: 64 KiB.
    expression_bytes: Option<usize>,
    /// The deepest nesting in an expression: 64. It can be raised to 128.
    depth: Option<usize>,
    /// The most regular expressions in one expression: 64.
    patterns: Option<usize>,
    /// The longest computed text: 1 MiB.
    value_bytes: Option<usize>,
    /// The most text computed for one row: 64 MiB.
    row_bytes: Option<usize>,
}

impl Limits {
    /// Any deeper, and an expression could overflow a thread's stack.
    const DEEPEST: usize = 128;

    /// Sets the limits that a file's own `limits` leaves at their defaults.
    pub fn apply_to_files(&self, own: &mut rowsync_files::Limits) {
        fn set<T: PartialEq>(own: &mut T, usual: T, ours: Option<T>) {
            if let Some(ours) = ours.filter(|_| *own == usual) {
                *own = ours;
            }
        }
        let usual = rowsync_files::Limits::default();
        set(&mut own.rows, usual.rows, self.rows);
        set(&mut own.columns, usual.columns, self.columns);
        set(&mut own.record_bytes, usual.record_bytes, self.record_bytes);
        set(&mut own.unpacked_bytes, usual.unpacked_bytes, self.unpacked_bytes);
    }

    pub fn of_expressions(&self) -> rowsync_expr::Limits {
        let mut limits = rowsync_expr::Limits::default();
        limits.expression_bytes = self.expression_bytes.unwrap_or(limits.expression_bytes);
        limits.depth = self.depth.unwrap_or(limits.depth).min(Self::DEEPEST);
        limits.patterns = self.patterns.unwrap_or(limits.patterns);
        limits.value_bytes = self.value_bytes.unwrap_or(limits.value_bytes);
        limits.row_bytes = self.row_bytes.unwrap_or(limits.row_bytes);
        limits
    }
}
