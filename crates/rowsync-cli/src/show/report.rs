//! What came of a run, or would.

use std::fmt::Display;

use indicatif::HumanCount;
use rowsync::{ConflictKind, Report, Status};

use super::{colour, counted, diff::diff};
use crate::screen::{BOLD, DIM, PLAIN, Page, YELLOW};

/// How many rejects, and how many conflicts, are listed.
const LISTED: usize = 10;

/// `again` gives the words that run a command on this job, such as `rowsync approve job.toml`.
pub fn report(page: &mut Page, report: &Report, again: &dyn Fn(&str) -> String) {
    if report.dry_run {
        diff(page, report);
    }
    headline(page, report);
    list(page, "rejected", &report.rejects, report.rows.rejected);
    list(page, "conflict", &report.conflicts, report.conflict_count);

    let mut note = |text: String| _ = page.line(DIM, format_args!("  {text}"));
    if report.status != Status::Blocked {
        report.guards.iter().for_each(|trip| note(format!("Approved: {trip}")));
    }
    for join in report.joins.iter().filter(|join| join.matched < join.looked_up) {
        note(format!(
            "The join {:?} matched {} of {}.",
            join.name,
            HumanCount(join.matched),
            counted(join.looked_up, "row")
        ));
    }
    if !report.unmapped.is_empty() {
        let names: Vec<_> = report.unmapped.iter().map(|left| format!("{:?}", left.column)).collect();
        note(format!("Not synced, as no target column has the name: {}.", names.join(", ")));
    }
    for (column, target) in &report.new_columns {
        note(format!("{column:?} now matches {target:?}. --remap adopts it."));
    }
    report.notes.iter().for_each(|(name, text)| note(format!("{}: {text}", name.replace('_', " "))));
    if !report.undo && report.conflicts.iter().any(|conflict| conflict.kind == ConflictKind::Edited) {
        note(format!("To overwrite a column's edits: {} --take-source COLUMN", again("run")));
    }

    for warning in &report.warnings {
        page.add(YELLOW, "  warning: ").line(PLAIN, warning);
    }
    if let (Status::Blocked, Some(plan)) = (report.status, &report.plan) {
        if !report.dry_run {
            page.add(PLAIN, "  To see the plan:  ").line(BOLD, again("plan"));
        }
        page.add(PLAIN, "  To let it through:  ").line(BOLD, format_args!("{} --approve {plan}", again("run")));
    }
}

fn headline(page: &mut Page, report: &Report) {
    let status = match report.status {
        Status::Synced | Status::Partial if report.dry_run => {
            format!("would {}", changes(report, ["add", "change", "delete"], ", "))
        }
        Status::Unchanged if report.dry_run => "nothing to change".into(),
        Status::Blocked if report.dry_run => "would be blocked".into(),
        Status::Synced if report.undo => "undone".into(),
        status => status.to_string(),
    };
    page.add(BOLD, format_args!("{}: ", report.job)).add(colour(report.status).bold(), status);
    let facts = match (report.dry_run, &report.plan, report.write_requests) {
        (true, Some(plan), Some(requests @ 1..)) => {
            format!(" (plan {plan}, about {} to write)", counted(requests, "request"))
        }
        (true, Some(plan), _) => format!(" (plan {plan})"),
        (false, ..) if report.requests > 0 => format!(" ({})", counted(report.requests, "request")),
        _ => String::new(),
    };
    page.line(DIM, facts);
    match report.status {
        Status::Failed if !report.dry_run && report.rows.created + report.rows.updated > 0 => {
            page.lines("  ", &report.message).lines("  ", format_args!("By then: {}.", report.rows))
        }
        Status::Blocked | Status::Failed => page.lines("  ", &report.message),
        _ if report.dry_run && report.undo => page,
        _ if report.dry_run => page.lines("  ", foreseen(report)),
        Status::Synced if report.undo => page.lines("  ", changes(report, ["Added", "Changed", "Deleted"], ". ") + "."),
        _ => page.lines("  ", &report.message),
    };
}

/// Such as `add 2 rows, change 1 row`, given the verbs for creates, updates and deletes.
fn changes(report: &Report, verbs: [&str; 3], between: &str) -> String {
    let counts = [report.totals.creates, report.totals.updates, report.totals.deletes];
    let some = verbs.into_iter().zip(counts).filter(|(_, rows)| *rows > 0);
    let parts: Vec<_> = some.map(|(verb, rows)| format!("{verb} {}", counted(rows, "row"))).collect();
    if parts.is_empty() { format!("{} no row", verbs[1]) } else { parts.join(between) }
}

/// What a plan makes of the source's rows, in words that do not claim that it has happened.
fn foreseen(report: &Report) -> String {
    let rows = report.rows;
    let kinds = [
        (rows.unchanged, "unchanged"),
        (rows.skipped, "skipped"),
        (rows.rejected, "rejected"),
        (rows.removed, "gone from the source"),
        (report.held_back, "of those held back until no row is rejected"),
    ];
    let some = kinds.into_iter().filter(|(count, _)| *count > 0);
    some.fold(format!("{} read", rows.read), |text, (count, what)| format!("{text}, {count} {what}")) + "."
}

fn list(page: &mut Page, label: &str, items: &[impl Display], total: u64) {
    for item in items.iter().take(LISTED) {
        page.add(YELLOW, format_args!("  {label}: ")).line(PLAIN, item);
    }
    let hidden = total.max(items.len() as u64).saturating_sub(LISTED as u64);
    if hidden > 0 && !items.is_empty() {
        page.line(DIM, format_args!("  ... and {} more (--json lists them)", HumanCount(hidden)));
    }
}
