//! What the examples print with.

use comfy_table::Table;
use rowsync::Report;
use rowsync_emulator::salesforce::Record;
use serde_json::Value;

/// Prints rows under a title. The first is the header.
pub fn print_table(title: &str, rows: &[Vec<String>]) {
    let mut table = Table::new();
    table.set_header(&rows[0]).add_rows(&rows[1..]);
    println!("\n{title}\n{table}");
}

/// Prints these fields of Salesforce records.
pub fn print_records(title: &str, records: &[Record], fields: &[&str]) {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let mut rows = vec![fields.iter().map(|&name| name.to_owned()).collect()];
    rows.extend(records.iter().map(|record| fields.iter().map(|&name| text(&record[name])).collect()));
    print_table(title, &rows);
}

/// Prints a plan's changes, with old values where the target was read.
pub fn print_plan(plan: &Report) {
    println!("  {}: {}", plan.job, plan.rows);
    for change in &plan.changes {
        let cells = change.cells.iter().map(|cell| match &cell.old {
            Some(old) => format!("{}: {old} -> {}", cell.column, cell.new),
            None => format!("{}: {}", cell.column, cell.new),
        });
        let key = change.key.as_deref().unwrap_or_default();
        println!("    {:?} {key}  {}", change.op, cells.collect::<Vec<_>>().join(", "));
    }
}

/// Has the Rust blocks of these pages compiled and run.
macro_rules! doctest {
    ($($name:ident: $page:literal),* $(,)?) => {$(
        #[cfg(doctest)]
        #[doc = include_str!(concat!("../../", $page))]
        struct $name;
    )*};
}

doctest! {
    Readme: "README.md",
    Embedding: "docs/embedding.md",
    Expressions: "docs/expressions.md",
    Files: "docs/files.md",
    Google: "docs/google.md",
    JobFiles: "docs/job-files.md",
    Postgres: "docs/postgres.md",
    Salesforce: "docs/salesforce.md",
    Unattended: "docs/unattended.md",
}
