//! A run from start to end.

use rowsync_core::sink::{Action, Field, Target};
use rowsync_core::source::{Delivery, ReadRequest};
use rowsync_core::{Error, Result, Schema};
use rowsync_expr::Transform;
use rowsync_plan::{Age, Binding, Draft, Held, History, Plan, Spec, State, Status};
use tracing::Instrument;

use crate::automapping::nothing_in_common;
use crate::offload::offload;
use crate::session::Session;
use crate::{Event, Failure, OnBadRow, Pipeline, Report, RunOptions};

/// How many runs try the rows of one delivery that the target refuses, before later deliveries go ahead.
const DELIVERY_TRIES: u32 = 3;

impl Pipeline {
    /// Brings the target in step with the source.
    ///
    /// A run that a guard blocks, or that rejects some rows, is `Ok`: see [`Report::status`]. Dropping the future at any
    /// point is safe.
    pub async fn run(&self) -> Result<Report, Failure> {
        self.run_with(&RunOptions::default()).await
    }

    /// Runs once with these options.
    pub async fn run_with(&self, options: &RunOptions) -> Result<Report, Failure> {
        self.sync(options, false).instrument(tracing::info_span!("run", job = %self.job)).await
    }

    /// Reports what [`Self::run`] would do, and writes nothing, not even state.
    pub async fn plan(&self) -> Result<Report, Failure> {
        self.plan_with(&RunOptions::default()).await
    }

    /// Reports what [`Self::run_with`] would do.
    pub async fn plan_with(&self, options: &RunOptions) -> Result<Report, Failure> {
        self.sync(options, true).instrument(tracing::info_span!("plan", job = %self.job)).await
    }

    /// Whether a later delivery does not make up for an earlier one.
    fn takes_every_delivery(&self, action: Action) -> bool {
        self.input.partial || matches!(action, Action::AppendAll | Action::AppendNew)
    }

    async fn sync(&self, options: &RunOptions, dry_run: bool) -> Result<Report, Failure> {
        let mut session = Session::new(self, dry_run);
        let result = Box::pin(session.sync(options)).await;
        session.end(result).await
    }
}

/// A snapshot that has been read and compared with the state.
struct Snapshot {
    draft: Draft,
    spec: Spec,
    binding: Binding,
    delivery: Delivery,
    ages: Vec<Age>,
    /// The target and its fields, if it has been opened.
    bound: Option<(Box<dyn Target>, Vec<Field>)>,
}

impl Session<'_> {
    async fn sync(&mut self, options: &RunOptions) -> Result<()> {
        self.take_lease().await?;
        let action = self.pipeline.action()?;
        self.pipeline.transform.check_env(&self.pipeline.env_with_secret(self.report.started).await?)?;
        loop {
            let snapshot = self.read_for_target(action, options).await?;
            let Delivery { more, cursor, .. } = snapshot.delivery.clone();
            let is_done = self.apply(snapshot).await?;
            if self.report.status == Status::Partial && cursor.is_some() && self.pipeline.takes_every_delivery(action) {
                let fate = if is_done {
                    "a rejected row is not tried again once a later delivery has been read".to_owned()
                } else {
                    format!(
                        "later deliveries wait while the target's refusals are tried again, in up to {DELIVERY_TRIES} runs"
                    )
                };
                self.context.note("deliveries", fate);
            }
            if more && self.report.dry_run {
                self.context.note("deliveries", "later deliveries are waiting, and this is the plan of the oldest");
            }
            if !more || !is_done {
                return Ok(());
            }
            self.next_delivery();
        }
    }

    /// Reads the source, and opens the target if there is anything to compare or write.
    async fn read_for_target(&mut self, action: Action, options: &RunOptions) -> Result<Snapshot> {
        let state = self.load().await?;
        let mut snapshot = self.read(action, state, options).await?;
        if snapshot.bound.is_some() || !snapshot.draft.needs_target() {
            return Ok(snapshot);
        }
        let mut target = self.pipeline.open_sink(action, snapshot.draft.history(), &self.context).await?;
        let (fields, binding) = self.pipeline.bind(&mut *target, &snapshot.spec).await?;
        if binding == snapshot.binding {
            snapshot.bound = Some((target, fields));
            return Ok(snapshot);
        }

        // The state describes another table, so the source has been compared with the wrong rows. Without its identity,
        // the target is opened first, now and by the next run should a source be one that can be read only once.
        drop((snapshot, target));
        let doubt = |state: &mut State| state.history_mut().binding.iter_mut().for_each(|known| known.identity.clear());
        if !self.report.dry_run {
            self.keeper.amend(doubt).await?;
        }
        let mut state = self.load().await?;
        doubt(&mut state);
        self.read(action, state, options).await
    }

    /// Reads the source. The target is opened first only if the state cannot speak for it.
    async fn read(&mut self, action: Action, mut state: State, options: &RunOptions) -> Result<Snapshot> {
        let (pipeline, now) = (self.pipeline, self.report.started);
        let mut target = None;
        if state.note_part().is_some() || state.history().binding.as_ref().is_some_and(|known| !pipeline.fits(known)) {
            target = Some(self.open_target(action, &mut state).await?);
        }

        let mut lookups = pipeline.read_lookups(&self.context).await?;
        let mut request = ReadRequest::new(self.context.clone());
        request.wanted = pipeline.wanted(state.history().automap.as_deref().filter(|_| !options.remap));
        request.cursor = state.history().cursor.clone();
        request.every_delivery = pipeline.takes_every_delivery(action);
        let reading = pipeline.input.open(&request).await?;
        let age = pipeline.input.age("the source".into(), &reading.delivery, now)?;
        // A delivery that grows old while it is tried again was fresh when it came.
        lookups.ages.extend(age.filter(|_| tries(state.history(), &reading.delivery) == 0));

        let pairs_anew = state.history().automap.is_none() || options.remap || self.report.dry_run;
        if target.is_none() && pipeline.automaps() && pairs_anew {
            target = Some(self.open_target(action, &mut state).await?);
        }
        let transform = self.automap(&reading.schema, target.as_deref(), &mut state, options.remap)?;
        let (schema, env) = (reading.schema, pipeline.env_with_secret(now).await?);
        let program = offload(move || transform.compile(&schema, lookups.tables, &env)).await?;
        let mut spec = pipeline.spec(program.columns(), state.history(), options, now)?;

        let (binding, bound) = match (state.history().binding.clone(), target) {
            (Some(known), None) => (known, None),
            (_, target) => {
                let mut target = match target {
                    Some(target) => target,
                    None => self.open_target(action, &mut state).await?,
                };
                let (fields, binding) = pipeline.bind(&mut *target, &spec).await?;
                state.bind(binding.clone());
                (binding, Some((target, fields)))
            }
        };
        (spec.instance, spec.key_rules) = (binding.instance.clone(), binding.effective_rules());
        options.approve.iter().for_each(|plan| state.approve(plan.clone()));

        let scan = pipeline.scan(reading.batches, program, (spec.clone(), state), &self.context);
        let (draft, joins) = scan.instrument(tracing::debug_span!("read")).await?;
        self.report.joins = joins;
        Ok(Snapshot { draft, spec, binding, delivery: reading.delivery, ages: lookups.ages, bound })
    }

    /// The transform with the automapped columns, which are decided now if they have not been.
    fn automap(
        &mut self,
        source: &Schema,
        target: Option<&dyn Target>,
        state: &mut State,
        remap: bool,
    ) -> Result<Transform> {
        let decided = &mut state.history_mut().automap;
        decided.take_if(|_| remap || !self.pipeline.automaps());
        if let Some(target) = target.filter(|_| self.pipeline.automaps()) {
            let mut found = self.pipeline.pair_columns(source, target.describe());
            if decided.is_none() && found.matched.is_empty() && self.pipeline.transform.mapping.is_empty() {
                return Err(nothing_in_common(target.describe()));
            }
            let decided = decided.get_or_insert_with(|| found.matched.clone());
            found.matched.retain(|(column, _)| decided.iter().all(|(known, _)| known != column));
            found.unmatched.retain(|left| decided.iter().all(|(known, _)| *known != left.column));
            (self.report.new_columns, self.report.unmapped) = (found.matched, found.unmatched);
        }
        self.pipeline.transform_with(decided.as_deref().unwrap_or_default(), source)
    }

    /// Makes the plan, puts it to the guards, and carries it out. Says whether the job is done with this delivery.
    async fn apply(&mut self, snapshot: Snapshot) -> Result<bool> {
        let Snapshot { draft, spec, delivery, ages, bound, .. } = snapshot;
        let (action, tries) = (spec.layout().action, tries(draft.history(), &delivery) + 1);
        let (mut target, fields) = bound.unzip();
        let fields = fields.unwrap_or_else(|| spec.untyped_fields());
        let mut plan = self.resolve(draft, target.as_mut(), fields).instrument(tracing::debug_span!("compare")).await?;
        self.pipeline.emit(Event::Planned(plan.totals()));

        let verdict = plan.judge(&self.pipeline.guards, &self.report.joins, &ages);
        (self.report.plan, self.report.guards) = (Some(verdict.id), verdict.trips);
        (self.report.signature, self.report.totals) = (Some(plan.signature().clone()), plan.totals());
        let stops = self.pipeline.on_bad_row == OnBadRow::Stop || !action.is_keyed();
        let is_spoiled = stops && !plan.expected().causes.is_empty();
        if verdict.blocked || is_spoiled || self.report.dry_run {
            self.report.take(plan.expected().clone());
            self.report.withhold();
        }

        if verdict.blocked {
            self.report.conclude(Status::Blocked);
        } else if is_spoiled {
            let why = if action.is_keyed() { "`on_bad_row` is \"stop\"" } else { "the action has no key" };
            let mut message =
                format!("nothing was written, since {why} and rows were rejected: {}", self.report.named_causes());
            if delivery.cursor.is_some() && self.pipeline.takes_every_delivery(action) {
                message += ". Later deliveries wait behind this one: delete it, or leave it out of the source's query";
            }
            return Err(Error::fix_data("BAD_ROWS", message));
        }
        if self.report.dry_run {
            return self.show(plan, target).await.map(|()| false);
        }
        if verdict.blocked {
            return Ok(false);
        }

        // A refusal may pass, and no later delivery would bring the row again.
        let waits = action.is_keyed() && self.pipeline.takes_every_delivery(action) && tries < DELIVERY_TRIES;
        let remember = move |plan: &mut Plan| {
            let (is_done, signature) = (!waits || plan.has_landed(), plan.signature().clone());
            let history = plan.state_mut().history_mut();
            if is_done {
                (history.cursor, history.held) = (delivery.cursor, None);
            } else {
                history.held = delivery.cursor.map(|cursor| Held { cursor, tries, signature });
            }
            is_done
        };
        self.carry_out(plan, target, remember).await
    }

    async fn resolve(&self, draft: Draft, target: Option<&mut Box<dyn Target>>, fields: Vec<Field>) -> Result<Plan> {
        let (wanted, draft) = offload(move || Ok((draft.wanted(), draft))).await?;
        let live = match (&wanted, target) {
            (Some(wanted), Some(target)) => {
                self.pipeline.emit(Event::Comparing);
                Some(target.read(wanted.select()).await?)
            }
            _ => None,
        };
        offload(move || {
            drop(wanted);
            draft.resolve(&fields, live.as_ref())
        })
        .await
    }
}

/// How many runs have ended with rows of this delivery refused.
fn tries(history: &History, delivery: &Delivery) -> u32 {
    history.held.as_ref().filter(|held| delivery.cursor.as_ref() == Some(&held.cursor)).map_or(0, |held| held.tries)
}
