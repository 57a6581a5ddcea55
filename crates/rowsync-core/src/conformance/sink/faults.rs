//! What a sink must do when its run is stopped.

use super::Suite;
use super::job::Job;
use super::journal::{Fault, Recorder, planted_error};
use super::writes::{ADDING, before_and_after};
use crate::Result;
use crate::conformance::sample::{Row, plain};
use crate::conformance::verdict::Checked;
use crate::sink::{Action, Op, Outcomes};

impl<'a> Suite<'a> {
    pub(super) async fn asks_before_each_write(self) -> Checked {
        let (mut job, _, after) = self.midlife(ADDING).await?;
        job.sync_to(&after, Recorder::watching(self, &self.table().await?)).await
    }

    pub(super) async fn stops_when_the_plan_fails(self) -> Checked {
        let (mut job, before, after) = self.midlife(ADDING).await?;
        let mut target = job.open().await?;
        let mut plan = job.plan(&mut *target, &after).await?;
        plan.fail_after_first_part(planted_error());
        passes_the_error_on(target.write(&mut plan, &mut Recorder::default()).await)?;
        drop(target);
        // Half of a plan that is swapped in would be a shorter table.
        if job.spec.action == Action::Replace && !job.profile.reads { job.expect(&before).await } else { Ok(()) }
    }

    /// Stops a run at each of its calls to the journal in turn, in both ways.
    pub(super) async fn recovers(self, actions: &[Action]) -> Checked {
        for fault in [Fault::Failure, Fault::Crash] {
            for calls in 0.. {
                let step = format!("with a {fault:?} in call {} to the journal", calls + 1);
                if !self.recovers_from(actions, fault, calls).await.map_err(|stop| stop.during(step))? {
                    ensure!(calls > 0, "the sink never called the journal");
                    break;
                }
            }
        }
        Ok(())
    }

    /// A job that has run once, the rows that it left, and those that its next run is to leave.
    async fn midlife(self, actions: &[Action]) -> Checked<(Job<'a>, Vec<Row>, Vec<Row>)> {
        let job = self.job(actions, &plain(0..6, "old")).await?;
        let (before, after) = before_and_after(job.spec.action);
        Ok((job, before, after))
    }

    /// Says whether the run made enough calls to meet the fault.
    async fn recovers_from(self, actions: &[Action], fault: Fault, calls: usize) -> Checked<bool> {
        let (mut job, before, after) = self.midlife(actions).await?;
        let mut target = job.open().await?;
        let mut plan = job.plan(&mut *target, &after).await?;
        let mut journal = Recorder::failing(self, fault, calls);
        let result = journal.write(&mut *target, &mut plan).await;
        drop(target);
        journal.flaw.map_or(Ok(()), Err)?;
        let Some(at_fault) = journal.at_fault else { return Ok(result.transpose().map(|_| false)?) };
        result.map_or(Ok(()), passes_the_error_on)?;
        if calls == 0 {
            job.expect(&before).await.map_err(|stop| stop.during("before it was allowed to write"))?;
        } else if job.profile.fenced {
            job.expect(&at_fault).await.map_err(|stop| stop.during("after it was stopped"))?;
        }

        let mut outcomes = journal.outcomes;
        if let Some(note) = journal.note {
            outcomes.extend(self.recover_twice(&mut job, note).await?);
        }
        let (done, table) = (plan.done(&outcomes)?, self.table().await?);
        for step in done.iter().map(|&at| &plan.steps[at]) {
            let landed = table.contains(&step.row) != (step.op == Op::Delete);
            ensure!(landed, "{:?} {:?} was reported as done, and was not", step.op, step.row);
        }
        if job.spec.action == Action::AppendAll {
            // The next run adds whatever was not reported.
            ensure!(done.iter().copied().eq(0..done.len()), "the rows reported as added are not the first: {done:?}");
            let reported = &after[..before.len() + done.len()];
            job.expect(reported).await.map_err(|stop| stop.during("against the rows reported as added"))?;
        }
        job.sync(&after).await.map_err(|stop| stop.during("in the next run"))?;
        Ok(true)
    }

    /// The first recovery's outcomes are lost, as when its run is stopped too.
    async fn recover_twice(self, job: &mut Job<'_>, note: Vec<u8>) -> Checked<Outcomes> {
        let (mut first, mut second) = (Recorder::default(), Recorder::default());
        job.open().await?.recover(&note, &mut first).await?;
        let recovered = self.table().await?;
        job.open().await?.recover(&first.note.unwrap_or(note), &mut second).await?;
        job.expect(&recovered).await.map_err(|stop| stop.during("after a second recovery"))?;
        Ok(second.outcomes)
    }
}

fn passes_the_error_on(result: Result<()>) -> Checked {
    let passed_on = result.as_ref().is_err_and(|error| error.code() == planted_error().code());
    ensure!(passed_on, "`write` returned {result:?} in place of the error that it was given");
    Ok(())
}
