//! What a sink must do when nothing goes wrong.

use super::Suite;
use super::job::Look;
use super::journal::Recorder;
use crate::Compare;
use crate::conformance::sample::{self, Row, plain};
use crate::conformance::verdict::{Checked, Stop};
use crate::sink::{Action, Outcome};

/// The actions that can both add and change rows.
const REWRITING: &[Action] = &[Action::Upsert, Action::Replace];
/// Those, and then the ones that only add.
pub(super) const ADDING: &[Action] = &[Action::Upsert, Action::Replace, Action::AppendNew, Action::AppendAll];

/// A table of six rows, and what a run with this action makes of it, with every kind of change that the action has.
pub(super) fn before_and_after(action: Action) -> (Vec<Row>, Vec<Row>) {
    let after = match action {
        Action::Upsert => vec![plain(0..1, "old"), plain(2..4, "new"), plain(5..6, "old"), plain(6..8, "new")],
        Action::Update => vec![plain(0..1, "old"), plain(2..4, "new"), plain(5..6, "old")],
        Action::AppendNew => vec![plain(0..1, "old"), plain(2..6, "old"), plain(6..9, "new")],
        Action::AppendAll => vec![plain(0..6, "old"), plain(8..11, "new"), plain(6..9, "new")],
        Action::Replace => vec![plain(0..1, "old"), plain(8..10, "new"), plain(6..7, "new")],
    };
    (plain(0..6, "old"), after.concat())
}

impl Suite<'_> {
    pub(super) async fn has_a_consistent_profile(self) -> Checked {
        let sink = self.fixture.empty().await?;
        let (requests, profile) = (self.context.requests(), sink.profile());
        ensure!(profile == sink.profile() && requests == self.context.requests(), "it changes, or makes a request");
        ensure!(!profile.identity.is_empty() && !profile.actions.is_empty(), "it has no identity or no action");
        let needs_to_read = profile.compare == Compare::Live || profile.undo;
        ensure!(profile.reads || !needs_to_read, "its defaults need live rows, and it cannot read");
        let finds_rows = profile.reads || profile.upserts;
        ensure!(finds_rows || !profile.actions.contains(&Action::Upsert), "it can neither read nor upsert");
        Ok(())
    }

    pub(super) async fn changes_nothing_by_looking(self) -> Checked {
        let rows = plain(0..3, "old");
        let mut job = self.job(ADDING, &rows).await?;
        for &action in job.profile.actions {
            job.spec.action = action;
            let mut target = job.open().await?;
            job.plan(&mut *target, &plain(0..4, "new")).await?;
            drop(target);
            job.expect(&rows).await?;
        }
        Ok(())
    }

    pub(super) async fn names_missing_columns(self) -> Checked {
        const MISSING: [&str; 2] = ["No_Such_Column", "Nor_This_One"];
        let mut job = self.job(ADDING, &plain(0..1, "old")).await?;
        let mut target = job.open().await?;
        Stop::skip_unless(!target.describe().open_ended)?;
        let mut layout = job.layout();
        layout.columns.extend(MISSING.map(String::from));
        let said = target.bind(&layout).await.err().map(|error| error.to_string()).unwrap_or_default();
        ensure!(MISSING.iter().all(|name| said.contains(name)), "binding {MISSING:?} gave the error {said:?}");
        Ok(())
    }

    pub(super) async fn carries_out(self, action: Action) -> Checked {
        let (before, after) = before_and_after(action);
        let mut job = self.job(&[action], &before).await?;
        job.sync(&after).await?;
        if REWRITING.contains(&action) {
            job.look = Look::Least;
            job.sync(&plain(0..12, "newer")).await?;
        }
        Ok(())
    }

    /// Longer than two requests of most services, with deletions that are not side by side.
    pub(super) async fn reports_on_a_long_plan(self) -> Checked {
        let mut job = self.job(ADDING, &plain(0..450, "old")).await?;
        if REWRITING.contains(&job.spec.action) {
            job.sync(&plain(0..460, "new").into_iter().step_by(2).collect::<Vec<_>>()).await?;
        }
        Ok(())
    }

    pub(super) async fn writes_only_asked_cells(self) -> Checked {
        let mut rows = plain(0..3, "old");
        let mut job = self.job(&[Action::Upsert, Action::Update], &rows).await?;
        for look in [Look::All, Look::Least] {
            let text = |cell: &str| format!("{cell} {look:?}").into();
            (job.look, job.mapped) = (look, &[0, 1, 2]);
            (rows[0][1], rows[1][2]) = (text("name"), text("note"));
            job.sync(&rows).await?;
            job.mapped = &[2, 0];
            rows[2][2] = text("note");
            job.sync(&rows).await.map_err(|stop| stop.during("with fewer columns, in another order"))?;
        }
        Ok(())
    }

    pub(super) async fn keeps_text(self) -> Checked {
        self.writes_and_rewrites(sample::awkward).await
    }

    pub(super) async fn writes_blanks(self) -> Checked {
        self.writes_and_rewrites(sample::gappy).await
    }

    async fn writes_and_rewrites(self, rows: fn(usize) -> Vec<Row>) -> Checked {
        let mut job = self.job(ADDING, &rows(0)).await?;
        if REWRITING.contains(&job.spec.action) {
            job.sync(&rows(1)).await?;
            job.look = Look::Least;
            job.sync(&rows(2)).await?;
        }
        Ok(())
    }

    /// The keys are awkward, and some are not there.
    pub(super) async fn reads_by_key(self) -> Checked {
        let mut job = self.job(&[Action::Upsert, Action::Update], &sample::awkward_keys("old")[1..]).await?;
        Stop::skip_unless(job.profile.reads)?;
        job.look = Look::ByKey;
        let rows = sample::awkward_keys("new");
        job.sync(&rows[usize::from(job.spec.action == Action::Update)..]).await?;
        job.sync(&rows[5..]).await
    }

    /// Another job deletes a row between this one's read and its write.
    pub(super) async fn never_revives_a_row(self) -> Checked {
        let mut rows = plain(0..3, "old");
        let mut job = self.job(&[Action::Update, Action::Upsert], &rows).await?;
        Stop::skip_unless(job.profile.reads)?;
        let mut target = job.open().await?;
        rows[1][1] = "too late".into();
        let mut plan = job.plan(&mut *target, &rows).await?;
        rows.remove(1);
        job.sync(&rows).await?;

        // The sink may also give up, and leave it to the next run.
        let mut journal = Recorder::default();
        let gave_up = target.write(&mut plan, &mut journal).await.is_err();
        drop(target);
        if let Some(note) = journal.note.clone().filter(|_| gave_up) {
            job.open().await?.recover(&note, &mut journal).await?;
        }
        job.expect(&rows).await?;
        let claim =
            journal.outcomes.iter().find(|(_, outcome)| matches!(outcome, Outcome::Created(_) | Outcome::Updated(_)));
        ensure!(claim.is_none(), "the update of a row that is gone has the outcome {claim:?}");
        Ok(())
    }
}
