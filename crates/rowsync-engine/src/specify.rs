//! Fills in a pipeline's defaults from its sink and its state, for the planner.

use rowsync_core::sink::{Action, Field, Target};
use rowsync_core::{Compare, Error, Instant, MappedColumn, Result, fold_name};
use rowsync_plan::{Binding, History, Spec};

use crate::{KeyCase, Pipeline, RunOptions};

impl Pipeline {
    /// The action, if there is one and the sink can carry it out.
    pub(crate) fn action(&self) -> Result<Action> {
        let refuse = |message: String| Err(Error::fix_job("BAD_SETTING", message));
        let profile = self.sink.profile();
        match self.action {
            None => refuse("the job has no action. Choose upsert, update, append or replace".into()),
            Some(Action::Replace) if !profile.actions.contains(&Action::Replace) => refuse(format!(
                "{} cannot be replaced whole. Upsert by a key, and set `on_removed` to mark or delete rows that leave",
                profile.identity
            )),
            Some(action) if !profile.actions.contains(&action) => {
                let actions: Vec<_> = profile.actions.iter().map(Action::to_string).collect();
                refuse(format!("{} does not take {action}, only: {}", profile.identity, actions.join(", ")))
            }
            Some(Action::AppendAll) if !self.has_own_store && !self.repeat => refuse(
                "append without a key would add the export again after a restart. Give the job a state store".into(),
            ),
            Some(action) => Ok(action),
        }
    }

    /// The planner's settings, but for the target's instance and key rules.
    pub(crate) fn spec(
        &self,
        columns: &[MappedColumn],
        history: &History,
        options: &RunOptions,
        now: Instant,
    ) -> Result<Spec> {
        let mut spec = Spec::new(self.action()?, columns.iter().cloned(), &self.key)?;
        let mut profile = self.sink.profile();
        let is_due = |every| !profile.reads || history.last_reconciled.is_some_and(|last| now.since(last) >= every);
        let reconciles = self.reconcile_every.is_some_and(is_due);
        profile.compare = if reconciles { Compare::Live } else { self.compare.unwrap_or(profile.compare) };
        profile.blank = self.blank.unwrap_or(profile.blank);
        profile.undo = self.undo.unwrap_or(profile.undo);
        spec.profile = profile;
        spec.removal = self.on_removed.evaluate(&self.env_at(now))?;
        spec.take_source = options.take_source.iter().map(|name| spec.column(name)).collect::<Result<_>>()?;
        (spec.partial, spec.repeat, spec.force) = (self.input.partial, self.repeat, options.force);
        (spec.log_rows, spec.max_rows, spec.now) = (self.log_rows, self.max_rows, now);
        spec.check().map(|()| spec)
    }

    /// Whether the binding is that of this job's target and key, as far as can be told without asking the target.
    pub(crate) fn fits(&self, binding: &Binding) -> bool {
        let Binding { identity, key, ignore_case, .. } = self.binding("");
        binding.identity == identity && binding.key == key && binding.ignore_case == ignore_case
    }

    /// Binds the job's columns to the target's.
    pub(crate) async fn bind(&self, target: &mut dyn Target, spec: &Spec) -> Result<(Vec<Field>, Binding)> {
        let layout = spec.layout();
        let fields = target.bind(&layout).await?;
        spec.check_fields(&fields)?;
        let mut binding = self.binding(&target.describe().instance);
        binding.key_rules = layout.key.iter().map(|&at| fields[at].key_rule).collect();
        Ok((fields, binding))
    }

    fn binding(&self, instance: &str) -> Binding {
        let mut binding = Binding::new(self.target(), instance);
        binding.key = self.key.iter().map(|name| fold_name(name)).collect();
        binding.ignore_case = self.key_case == KeyCase::Insensitive;
        binding
    }
}
