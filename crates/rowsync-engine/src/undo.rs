//! Takes the last writing run back.

use rowsync_core::{Error, Result};
use rowsync_plan::{Signature, Undo};
use tracing::Instrument;

use crate::offload::offload;
use crate::session::Session;
use crate::spill::Spill;
use crate::{Event, Failure, Pipeline, Report};

impl Pipeline {
    /// Takes back the last run that wrote. Calling it again takes back the one before, up to five.
    ///
    /// Cells that were edited since and rows that someone has added to stay, and are listed as conflicts. The export that
    /// was undone is then blocked until it changes or is approved.
    pub async fn undo_last(&self) -> Result<Report, Failure> {
        self.take_back(None, false).await
    }

    /// Does as [`Self::undo_last`], provided that the last run is still the one that [`Self::plan_undo`] showed.
    pub async fn undo_run(&self, signature: &Signature) -> Result<Report, Failure> {
        self.take_back(Some(signature), false).await
    }

    /// Reports what [`Self::undo_last`] would restore and what it would have to leave, and writes nothing.
    pub async fn plan_undo(&self) -> Result<Report, Failure> {
        self.take_back(None, true).await
    }

    async fn take_back(&self, expected: Option<&Signature>, dry_run: bool) -> Result<Report, Failure> {
        let mut session = Session::new(self, dry_run);
        session.report.undo = true;
        let result = Box::pin(session.undo(expected)).instrument(tracing::info_span!("undo", job = %self.job)).await;
        session.end(result).await
    }
}

impl Session<'_> {
    async fn undo(&mut self, expected: Option<&Signature>) -> Result<()> {
        self.take_lease().await?;
        let mut state = self.load().await?;
        let run = Undo::last(&state)?;
        if expected.is_some_and(|expected| *expected != run.signature) {
            return Err(Error::retry(
                "NEWER_RUN",
                "another run has written since the undo was shown. Look at it again",
            ));
        }
        self.context.note("undoes", format!("the {}run of {}", if run.finished { "" } else { "failed " }, run.at));
        let mut target = self.open_target(run.layout.action, &mut state).await?;
        let mut undo = Undo::new(state).map_err(|_| {
            Error::fix_job("NOTHING_TO_UNDO", "the job's last run wrote to another table than the job now names")
        })?;
        if !self.pipeline.sink.profile().fenced {
            undo.expect_late_writes(self.report.started);
        }
        for name in undo.parts() {
            let blob = self.keeper.blob(&name).await?;
            undo = offload(move || undo.load(&name, blob.as_deref()).map(|()| undo)).await?;
        }

        let fields = target.bind(undo.layout()).await?;
        let (wanted, undo) = offload(move || Ok((undo.wanted()?, undo))).await?;
        self.pipeline.emit(Event::Comparing);
        let live = target.read(wanted.select()).await?;
        let spool = Spill::boxed(self.pipeline.spill_folder.clone());
        let plan = offload(move || undo.resolve(&fields, &live, spool)).await?;

        self.pipeline.emit(Event::Planned(plan.totals()));
        (self.report.signature, self.report.totals) = (Some(plan.signature().clone()), plan.totals());
        if let Some(lost) = target.describe().lost_on_delete.as_ref().filter(|_| plan.totals().creates > 0) {
            self.context.note("not_restored", format!("deleted rows come back without {lost}"));
        }
        if self.report.dry_run {
            self.report.take(plan.expected().clone());
            return self.show(plan, Some(target)).await;
        }
        self.carry_out(plan, Some(target), |_| ()).await
    }
}
