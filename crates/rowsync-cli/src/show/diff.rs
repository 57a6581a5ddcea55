//! A plan's changes, as a diff.

use rowsync::sink::Op;
use rowsync::{CellDiff, Report, RowDiff, Value};

use super::{clipped, counted};
use crate::screen::{DIM, GREEN, PLAIN, Page, RED, YELLOW};

pub fn diff(page: &mut Page, report: &Report) {
    report.changes.iter().for_each(|change| row(page, change));
    let hidden = report.totals.changes().saturating_sub(report.changes.len() as u64);
    if hidden > 0 {
        let hint = if report.undo { "" } else { " (--limit 0 shows all)" };
        page.line(DIM, format_args!("... and {}{hint}", counted(hidden, "more change")));
    }
    if !report.changes.is_empty() {
        page.end();
    }
}

fn row(page: &mut Page, change: &RowDiff) {
    let (style, sign) = match change.op {
        Op::Create => (GREEN, '+'),
        Op::Delete => (RED, '-'),
        Op::Update | Op::Upsert => (YELLOW, '~'),
    };
    page.add(style.bold(), format_args!("{sign} {}", change.key.as_deref().map_or("row".into(), clipped)));
    change.line.iter().filter(|line| **line > 0).for_each(|line| _ = page.add(DIM, format_args!("  line {line}")));
    page.end();

    let says_nothing = |cell: &&CellDiff| change.op == Op::Create && cell.new.is_blank();
    let cells: Vec<_> = change.cells.iter().filter(|cell| !says_nothing(cell)).collect();
    let width = cells.iter().map(|cell| clipped(&cell.column).chars().count()).max().unwrap_or(0);
    for CellDiff { column, old, new, .. } in cells {
        page.add(PLAIN, format_args!("    {:width$}  ", clipped(column)));
        match (change.op, old) {
            (Op::Delete, old) => page.add(RED, old.as_ref().map(shown).unwrap_or_default()),
            (Op::Create, _) => page.add(GREEN, shown(new)),
            (_, Some(old)) => page.add(RED, shown(old)).add(DIM, " -> ").add(GREEN, shown(new)),
            (_, None) => page.add(YELLOW, shown(new)),
        }
        .end();
    }
}

/// Text is in quotes, so that `"42"` differs from `42`, and spaces show.
fn shown(value: &Value<'_>) -> String {
    match value {
        Value::Blank => "(blank)".into(),
        Value::Text(text) => format!("\"{}\"", clipped(text)),
        other => other.to_string(),
    }
}
