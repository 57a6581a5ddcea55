//! Finds everything that is wrong with a job, without reading its rows or writing anything.

use rowsync_core::sink::{Action, Description, Field};
use rowsync_core::source::ReadRequest;
use rowsync_core::{Context, Error, MappedColumn, Result, Schema};
use rowsync_expr::{Diagnostic, Mapping, Unmatched};
use rowsync_plan::History;

use crate::keeper::Keeper;
use crate::{Pipeline, RunOptions};

/// What [`Pipeline::check`] found. Each part is there if it could be reached.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Check {
    /// What is wrong with the settings, the state, the sources and the target.
    pub errors: Vec<Error>,
    /// What is wrong with the expressions.
    pub diagnostics: Vec<Diagnostic>,
    /// The source's columns.
    pub source: Option<Schema>,
    /// Each join's name and columns.
    pub joins: Vec<(String, Schema)>,
    /// The target's columns.
    pub target: Option<Description>,
    /// The mapping, with the automapped columns.
    pub mapping: Mapping,
    /// The target's field for each entry of the mapping.
    pub fields: Vec<Field>,
    /// The source columns that automap found no target for.
    pub unmapped: Vec<Unmatched>,
}

impl Check {
    /// Whether nothing is wrong.
    pub fn is_ok(&self) -> bool {
        self.errors.is_empty() && self.diagnostics.is_empty()
    }

    fn note<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.errors.push(error)).ok()
    }
}

impl Pipeline {
    /// Checks the settings, the state, the expressions, access to every source and the target, and the target's columns.
    /// It lists every problem, and changes nothing.
    pub async fn check(&self) -> Check {
        let (mut check, context) = (Check::default(), self.context());
        let state = check.note(Keeper::new(self).load().await).unwrap_or_default();
        let action = check.note(self.action());
        let opened = self.open_sink(self.action.unwrap_or(Action::Upsert), state.history(), &context).await;
        let target = check.note(opened);
        check.target = target.as_ref().map(|target| target.describe().clone());

        let binding = state.history().binding.as_ref();
        let is_known =
            check.target.as_ref().is_none_or(|found| binding.is_some_and(|known| known.instance == found.instance));
        let decided = state.history().automap.clone().filter(|_| is_known && self.automaps());
        self.check_sources(&mut check, self.wanted(decided.as_deref()), &context).await;

        let mut pairs = if self.automaps() { decided } else { Some(Vec::new()) };
        if let (Some(source), Some(target), true) = (&check.source, &check.target, self.automaps()) {
            let found = self.pair_columns(source, target);
            pairs.get_or_insert(found.matched);
            check.unmapped = found.unmatched;
        }
        let whole = check.source.as_ref().zip(pairs).map(|(source, pairs)| self.transform_with(&pairs, source));
        let whole = whole.and_then(|whole| check.note(whole));
        let is_whole = whole.is_some() || !self.automaps();
        let transform = whole.unwrap_or_else(|| self.transform.clone());
        // A secret that cannot be read is one problem, and not one more in each expression.
        let env = check.note(self.env_with_secret(context.now()).await);
        let env = env.unwrap_or_else(|| self.env_at(context.now()).with_secret("stand-in"));
        check.mapping = transform.mapping.clone();

        let lookups: Vec<Schema> = check.joins.iter().map(|(_, schema)| schema.clone()).collect();
        let source = check.source.clone().filter(|_| lookups.len() == transform.joins.len());
        let checked = match &source {
            Some(source) => transform.check_schemas(source, &lookups, &env),
            None => transform.check_env(&env),
        };
        check.diagnostics.extend(checked.err().into_iter().flatten());

        let tables = lookups.into_iter().map(|schema| (schema, Vec::new())).collect();
        let columns = match source.and_then(|source| transform.compile(&source, tables, &env).ok()) {
            Some(program) => program.columns().to_vec(),
            None => transform.mapping.targets().map(MappedColumn::new).collect(),
        };
        let spec =
            action.filter(|_| is_whole).map(|_| self.spec(&columns, state.history(), &RunOptions::default(), env.now));
        if let (Some(spec), Some(mut target)) = (spec.and_then(|spec| check.note(spec)), target) {
            let bound = self.bind(&mut *target, &spec).await;
            check.fields = check.note(bound).into_iter().flat_map(|(fields, _)| fields).take(columns.len()).collect();
        }
        check
    }

    /// Finds what is wrong with the action, the key and the other settings, as far as that shows without any I/O.
    pub fn check_settings(&self) -> Result<()> {
        self.action()?;
        if self.automaps() {
            return Ok(());
        }
        let columns = self.transform.mapping.iter().map(|(target, rule)| {
            let mut column = MappedColumn::new(target);
            (column.write, column.blank) = (rule.write, rule.blank);
            column
        });
        self.spec(&columns.collect::<Vec<_>>(), &History::default(), &RunOptions::default(), self.env.now).map(drop)
    }

    async fn check_sources(&self, check: &mut Check, wanted: Vec<String>, context: &Context) {
        for join in &self.transform.joins {
            let opened = check.note(self.open_lookup(&join.name, context).await);
            check.joins.extend(opened.map(|(reading, _)| (join.name.clone(), reading.schema)));
        }
        let mut request = ReadRequest::new(context.clone());
        request.wanted = wanted;
        if let Some(reading) = check.note(self.input.open(&request).await) {
            check.note(self.input.age("the source".into(), &reading.delivery, context.now()));
            check.source = Some(reading.schema);
        }
    }
}
