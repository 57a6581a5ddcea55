//! Uses a sink as a run does.

use super::Suite;
use super::journal::Recorder;
use super::plan::{Plan, Step, steps};
use crate::conformance::sample::{self, Row};
use crate::conformance::verdict::{Checked, Stop};
use crate::sink::{Action, Layout, LiveRows, Op, Profile, Select, Target, WriteSpec};
use crate::{Key, Sink};

/// Which live rows a run reads, from a sink that can read.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Look {
    All,
    ByKey,
    /// As few as the profile allows, as when the source is compared with the last run.
    Least,
}

pub(super) struct Job<'a> {
    suite: Suite<'a>,
    sink: Box<dyn Sink>,
    pub profile: Profile,
    pub spec: WriteSpec,
    pub look: Look,
    /// Which of the suite's columns it maps.
    pub mapped: &'static [usize],
}

impl<'a> Suite<'a> {
    /// A job on a table of these rows, with the first of the actions that the sink has.
    pub(super) async fn job(self, actions: &[Action], rows: &[Row]) -> Checked<Job<'a>> {
        let sink = self.fixture.empty().await?;
        let profile = sink.profile();
        let first = |actions: &[Action]| actions.iter().copied().find(|action| profile.actions.contains(action));
        let action = first(actions).ok_or(Stop::Skip)?;
        let adding = first(&[Action::Upsert, Action::AppendNew, Action::AppendAll, Action::Replace]);
        let spec = WriteSpec::new("conformance", action, self.context.clone());
        let mut job = Job { suite: self, sink, profile, spec, look: Look::All, mapped: &[0, 1, 2] };
        if action == Action::Update {
            job.spec.action = adding.ok_or(Stop::Skip)?;
        }
        if !rows.is_empty() {
            job.sync(rows).await.map_err(|stop| stop.during("filling the table"))?;
        }
        job.spec.action = action;
        Ok(job)
    }

    pub(super) async fn table(self) -> Checked<Vec<Row>> {
        let rows = self.fixture.rows().await?.into_iter();
        Ok(rows.map(|row| [0, 1, 2].map(|at| sample::tidy(row.get(at).cloned().unwrap_or_default()))).collect())
    }
}

impl Job<'_> {
    /// Makes the table hold these rows in one run, and checks all that the sink said and did.
    pub async fn sync(&mut self, rows: &[Row]) -> Checked {
        self.sync_to(rows, Recorder::default()).await
    }

    pub async fn sync_to(&mut self, rows: &[Row], mut journal: Recorder<'_>) -> Checked {
        let mut target = self.open().await?;
        let mut plan = self.plan(&mut *target, rows).await?;
        if !plan.steps.is_empty() {
            target.write(&mut plan, &mut journal).await?;
            self.spec.established = true;
        }
        drop(target);
        journal.flaw.map_or(Ok(()), Err)?;
        self.expect(rows).await?;
        let done = plan.done(&journal.outcomes)?;
        let silent = plan.steps.len() - done.len();
        ensure!(silent == 0, "{silent} of {} changes have no outcome", plan.steps.len());
        Ok(())
    }

    pub async fn expect(&self, rows: &[Row]) -> Checked {
        self.compare(&self.suite.table().await?, rows)
    }

    fn compare(&self, found: &[Row], rows: &[Row]) -> Checked {
        if self.spec.action.is_keyed() { sample::same_in_any_order(found, rows) } else { sample::same(found, rows) }
    }

    pub async fn open(&mut self) -> Checked<Box<dyn Target>> {
        let target = self.sink.open(&self.spec).await?;
        let instance = &target.describe().instance;
        let known = self.spec.instance.replace(instance.clone()).filter(|_| self.spec.established);
        ensure!(known.as_ref().is_none_or(|known| known == instance), "the instance {known:?} became {instance:?}");
        Ok(target)
    }

    pub fn layout(&self) -> Layout {
        let key = self.mapped.iter().position(|&column| column == 0).filter(|_| self.spec.action.is_keyed());
        Layout::new(self.spec.action, self.mapped.iter().map(|&at| self.suite.columns[at]), Vec::from_iter(key))
    }

    /// Binds, reads if need be, and finds the changes that make the table hold these rows.
    pub async fn plan(&self, target: &mut dyn Target, rows: &[Row]) -> Checked<Plan> {
        let (layout, table) = (self.layout(), self.suite.table().await?);
        let fields = target.bind(&layout).await?;
        let in_order = layout.columns.iter().zip(&fields).all(|(name, field)| name.eq_ignore_ascii_case(&field.name));
        ensure!(in_order && fields.len() >= layout.columns.len(), "binding {:?} gave {fields:?}", layout.columns);

        let swaps = layout.action == Action::Replace && !self.profile.reads;
        let mut steps = steps(layout.action, if swaps { &[] } else { &table }, rows);
        if let Some(field) = layout.key.first().map(|&at| &fields[at]) {
            for step in &mut steps {
                step.key = Some(Key::new([(field.key_rule, step.row[0].borrowed())])?);
            }
        }
        let may_upsert = layout.action == Action::Upsert && self.profile.upserts;
        let blind = self.look == Look::Least && may_upsert && steps.iter().all(|step| step.op != Op::Delete);
        if self.profile.reads && !blind {
            self.address(target, &table, &mut steps).await?;
        } else if may_upsert {
            steps.iter_mut().filter(|step| step.op != Op::Delete).for_each(|step| step.op = Op::Upsert);
        }
        Plan::new(layout, &fields, self.mapped, steps)
    }

    /// Reads live rows, holds them against the table, and gives each step its row's address.
    async fn address(&self, target: &mut dyn Target, table: &[Row], steps: &mut [Step]) -> Checked {
        let keys: Vec<Key> = steps.iter().filter_map(|step| step.key.clone()).collect();
        let all = self.look == Look::All || keys.is_empty();
        let live = target.read(if all { Select::All } else { Select::Keys(&keys) }).await?;
        let read = self.mapped_cells(&live);
        let mapped = |row: &Row| [0, 1, 2].map(|at| self.mapped.contains(&at).then(|| row[at].clone()).into());
        let table: Vec<Row> = table.iter().map(mapped).collect();
        if all {
            self.compare(&read, &table).map_err(|stop| stop.during("reading all rows"))?;
        }
        let stray = read.iter().find(|row| !table.contains(row));
        ensure!(stray.is_none(), "{stray:?} was read, and is not in the table");
        for step in steps {
            let Some(before) = &step.before else { continue };
            let found = read.iter().position(|row| row[0] == before[0]).and_then(|at| live.row(at));
            ensure!(found.is_some(), "the row with the key {:?} was not read", before[0]);
            step.address = found.map(|row| row.address().clone());
        }
        Ok(())
    }

    fn mapped_cells(&self, live: &LiveRows) -> Vec<Row> {
        let places = [0, 1, 2].map(|column| self.mapped.iter().position(|&mapped| mapped == column));
        live.rows().map(|row| places.map(|at| sample::tidy(at.map(|at| row.get(at)).into()))).collect()
    }
}
