//! Maps and digests the source's batches on every core, and hands them to the planner in order.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt};
use rowsync_core::{Batch, Context, Error, Result};
use rowsync_expr::{JoinCount, Program};
use rowsync_plan::{Digested, Draft, JoinMatch, Planner, Spec, State};

use crate::offload::{Offloaded, offload};
use crate::spill::Spill;
use crate::{Event, Pipeline};

/// One thread reads the source, and more than this many others cannot be kept busy by it.
const MOST_WORKERS: usize = 8;

/// The planner, and the batches that are ready before their turn.
struct Queue {
    planner: Option<Planner>,
    early: BTreeMap<usize, Digested>,
    turn: usize,
}

impl Queue {
    fn add(&mut self, position: usize, rows: Digested) -> Result<()> {
        self.early.insert(position, rows);
        while let (Some(rows), Some(planner)) = (self.early.remove(&self.turn), &mut self.planner) {
            planner.add(&rows)?;
            self.turn += 1;
        }
        Ok(())
    }
}

impl Pipeline {
    /// Reads the source to its end, and compares it with the state.
    pub(crate) async fn scan(
        &self,
        batches: BoxStream<'static, Result<Batch>>,
        program: Program,
        (spec, state): (Spec, State),
        context: &Context,
    ) -> Result<(Draft, Vec<JoinMatch>)> {
        let spool = Spill::boxed(self.spill_folder.clone());
        let planner = offload(move || Ok(Planner::with_spool(spec, state, spool))).await?;
        let tools = Arc::new((program, planner.digester()));
        let queue = Offloaded::new(Queue { planner: Some(planner), early: BTreeMap::new(), turn: 0 });

        let workers = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_WORKERS);
        let shared = queue.clone();
        let work = move |(position, batch): (usize, Result<Batch>)| {
            let (tools, queue) = (Arc::clone(&tools), shared.clone());
            offload(move || {
                let ((program, digester), batch) = (&*tools, batch?);
                let (matches, digested) = match digester.recall() {
                    Some(mut recall) => {
                        let mapped = program.apply_except(&batch, |line, fingerprint| recall.knows(line, fingerprint));
                        (mapped.matches, recall.digest(mapped.batch))
                    }
                    None => {
                        let mapped = program.apply(&batch);
                        (mapped.matches, digester.digest(mapped.batch))
                    }
                };
                queue.here(|queue| queue.add(position, digested)).map(|()| (batch.len() as u64, matches))
            })
        };
        let mut done = batches.enumerate().map(work).buffered(workers + 1);
        let (mut rows, mut counts) = (0, vec![JoinCount::default(); self.transform.joins.len()]);
        self.emit(Event::Reading { rows });
        while let Some((more, matches)) = context.unless_cancelled(done.try_next()).await?? {
            rows += more;
            counts.iter_mut().zip(matches).for_each(|(total, more)| *total += more);
            self.emit(Event::Reading { rows });
        }

        let finish = move |queue: &mut Queue| {
            // The lookup tables are freed here, off the async thread.
            drop(done);
            queue.planner.take().ok_or_else(|| Error::retry("CANCELLED", "the read was given up"))?.finish()
        };
        let joins = self.transform.joins.iter().zip(counts).map(|(join, JoinCount { looked_up, matched })| JoinMatch {
            name: join.name.clone(),
            looked_up,
            matched,
            min_match: join.min_match(),
        });
        let joins = joins.collect();
        Ok((queue.with(finish).await?, joins))
    }
}
