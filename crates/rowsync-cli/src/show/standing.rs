//! Where a job stands.

use indicatif::HumanDuration;
use rowsync::{Instant, RunRecord, Standing, Status};

use super::{aligned, colour, counted, moment};
use crate::screen::{BOLD, PLAIN, Page, YELLOW};

/// How many runs are listed.
const LISTED: usize = 10;

pub fn standing(page: &mut Page, standing: &Standing, next: Option<Instant>, now: Instant) {
    page.add(BOLD, format_args!("{}: ", standing.job));
    let Some(last) = standing.runs.last() else {
        page.line(
            PLAIN,
            if standing.in_flight { "its first run is in progress, or was interrupted" } else { "has never run" },
        );
        return;
    };
    page.line(colour(last.status).bold(), ending(last));
    if !last.status.is_success() {
        page.lines("  ", &last.message);
    }

    let mut fact = |style, name: &str, text: String| _ = page.add(PLAIN, format_args!("  {name:14}")).line(style, text);
    let ago = |at: Instant| format!("{} ({} ago)", moment(at), HumanDuration(now.since(at)));
    fact(PLAIN, "Last success:", standing.last_success.map_or("never".into(), ago));
    match standing.owed {
        0 => fact(PLAIN, "Owed:", "nothing".into()),
        rows => fact(YELLOW, "Owed:", format!("{}, which the next run tries again", counted(rows, "row"))),
    }
    if standing.in_flight {
        fact(YELLOW, "In flight:", "a run is writing, or was interrupted. The next run settles it".into());
    }
    standing.approvals.iter().for_each(|plan| fact(PLAIN, "Approved:", format!("the plan {plan}")));
    standing.undoable.last().into_iter().for_each(|at| fact(PLAIN, "Can undo:", format!("the run of {}", moment(*at))));
    next.into_iter().for_each(|at| fact(PLAIN, "Next due:", if at > now { moment(at) } else { "now".into() }));

    let runs: Vec<_> = standing.runs.iter().rev().take(LISTED).collect();
    let rows = runs.iter().map(|run| {
        let detail = match (&run.error, &run.plan) {
            (Some(error), _) => error.code().to_owned(),
            (None, Some(plan)) if run.status == Status::Blocked => format!("plan {plan}"),
            _ if run.undo => format!("{:#}", run.rows),
            _ => run.rows.to_string(),
        };
        vec![moment(run.at), ending(run), detail]
    });
    page.end();
    for (line, run) in aligned(rows).into_iter().zip(&runs) {
        page.add(PLAIN, "  ").line(colour(run.status), line);
    }
}

fn ending(run: &RunRecord) -> String {
    match (run.undo, run.status) {
        (true, Status::Synced | Status::Unchanged) => "undone".into(),
        (true, status) => format!("undo {status}"),
        (false, status) => status.to_string(),
    }
}
