//! Looking at a job's state, approving a plan, and erasing the state.

use rowsync_core::{Error, Instant, JobId, Result};
use rowsync_plan::{Commit, PlanId, RunRecord, Signature, Status};
use serde::Serialize;

use crate::keeper::Keeper;
use crate::session::Session;
use crate::{Failure, Pipeline, Report};

/// Where a job stands. It holds no cell value or key.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Standing {
    /// The job.
    pub job: JobId,
    /// When a run last left the target in step.
    pub last_success: Option<Instant>,
    /// The last snapshot of which every row succeeded, unless something has been written since.
    pub signature: Option<Signature>,
    /// Rows and removals that the next run has to look at again.
    pub owed: u64,
    /// Whether a write has begun and not been seen to its end: a run is in progress, or was interrupted.
    pub in_flight: bool,
    /// Plans that are approved and not yet applied in full.
    pub approvals: Vec<PlanId>,
    /// When each run that can be undone started, oldest first.
    pub undoable: Vec<Instant>,
    /// The last 20 runs, oldest first.
    pub runs: Vec<RunRecord>,
}

impl Pipeline {
    /// The job's recent runs and what it owes. It reads only the state, and can be asked during a run.
    pub async fn status(&self) -> Result<Standing> {
        let state = Keeper::new(self).head().await?;
        let history = state.history();
        Ok(Standing {
            job: self.job.clone(),
            last_success: history.last_success,
            signature: history.signature.clone(),
            owed: history.owed,
            in_flight: state.note_part().is_some(),
            approvals: history.approvals.clone(),
            undoable: history.undoable.iter().map(|run| run.at).collect(),
            runs: history.runs.clone(),
        })
    }

    /// Lets a blocked plan through, for as many runs as it takes to apply it. No other export is let through by it.
    ///
    /// It returns whether a recent run was blocked with this id. One that only [`Self::plan`] has shown is approved too.
    pub async fn approve(&self, plan: &PlanId) -> Result<bool> {
        let mut keeper = Keeper::new(self);
        keeper.take_lease().await?;
        let was_blocked = |run: &RunRecord| run.status == Status::Blocked && run.plan.as_ref() == Some(plan);
        let result = keeper
            .amend(|state| {
                state.approve(plan.clone());
                state.history().runs.iter().any(was_blocked)
            })
            .await;
        keeper.release().await;
        result
    }

    /// Records a run that could not start, and gives its report, whose status is `failed`.
    pub async fn record_failure(&self, error: Error) -> Report {
        let mut session = Session::new(self, false);
        // Without the lease it is only reported.
        let _ = session.take_lease().await;
        session.end(Err(error)).await.unwrap_or_else(Failure::into_report)
    }

    /// Makes the next run [news](Report::is_news) however it ends, for when this run's news reached nobody.
    pub async fn repeat_news(&self) -> Result<()> {
        let mut keeper = Keeper::new(self);
        keeper.take_lease().await?;
        let untell = |run: &mut RunRecord| run.trouble.insert_str(0, "untold ");
        let result = keeper.amend(|state| state.history_mut().runs.last_mut().map(untell)).await;
        keeper.release().await;
        result.map(drop)
    }

    /// Erases the job's state, damaged or not, with its before-images. The next run adopts the target's rows by key.
    pub async fn forget(&self) -> Result<()> {
        let mut keeper = Keeper::new(self);
        keeper.take_lease().await?;
        let result = async {
            let mut commit = Commit::default();
            commit.delete = keeper.names().await?;
            keeper.commit(commit).await
        }
        .await;
        keeper.release().await;
        result
    }
}
