//! Joins, a filter and a mapping, checked and compiled together.

use std::collections::{HashMap, HashSet};

use rowsync_core::{Batch, Kind, MappedColumn, Result, Schema, Value};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::check::{Checked, Checker, Scope, Table, evaluate};
use crate::diagnostic::Mistake;
use crate::eval::{Run, Scratch, folded};
use crate::fingerprint::Inputs;
use crate::lookup::{CheckedJoin, Lookup};
use crate::syntax::{is_name, references};
use crate::{Diagnostics, Env, Functions, Join, Mapping, Place, Program, column_ref};

/// Everything that turns source rows into target rows. It holds no path and no secret, so it can be stored and shared.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Transform {
    /// Lookups, each of which may use those before it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub joins: Vec<Join>,
    /// A condition. A row that does not meet it counts as absent from the source.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub filter: Option<String>,
    /// The target columns.
    pub mapping: Mapping,
}

impl From<Mapping> for Transform {
    fn from(mapping: Mapping) -> Self {
        Self { mapping, ..Self::default() }
    }
}

/// A transform with no mistakes.
struct Sound {
    run: Run,
    joins: Vec<CheckedJoin>,
    filter: Option<Checked>,
    cells: Vec<Checked>,
}

impl Transform {
    /// Adds a join.
    #[must_use]
    pub fn join(mut self, join: Join) -> Self {
        self.joins.push(join);
        self
    }

    /// Sets the filter.
    #[must_use]
    pub fn filter(self, condition: impl Into<String>) -> Self {
        Self { filter: Some(condition.into()), ..self }
    }

    /// Finds every mistake that shows without the sources' columns or the secret, under the default limits.
    pub fn check(&self, functions: &Functions) -> Result<(), Diagnostics> {
        self.checked(None, &[], &Env::default().with_functions(functions.clone()), true).map(drop)
    }

    /// Finds every mistake that shows without the sources' columns, a missing secret included.
    pub fn check_env(&self, env: &Env) -> Result<(), Diagnostics> {
        self.checked(None, &[], env, false).map(drop)
    }

    /// Finds every mistake that shows without a row. `lookups` has one schema for each join, in order.
    pub fn check_schemas(&self, main: &Schema, lookups: &[Schema], env: &Env) -> Result<(), Diagnostics> {
        self.checked(Some(main), lookups, env, false).map(drop)
    }

    /// The names of the columns read from the main source, or from the table of the named join.
    pub fn wanted(&self, join: Option<&str>) -> Vec<String> {
        let is_asked = |name: Option<&str>| name.map(caseless) == join.map(caseless);
        let keys = self.joins.iter().flat_map(|join| join.on.iter().map(|(expression, _)| expression));
        let expressions = keys.chain(self.filter.as_deref()).chain(self.mapping.iter().map(|(_, rule)| &*rule.value));
        let mut names = Vec::new();
        for own in self.joins.iter().filter(|own| is_asked(Some(&own.name))) {
            names.extend(own.on.iter().map(|(_, column)| column.to_owned()));
            names.extend(own.filter.iter().flat_map(|filter| references(filter)).map(|column| column.name));
        }
        names.extend(
            expressions.flat_map(references).filter(|read| is_asked(read.join.as_deref())).map(|read| read.name),
        );
        let mut seen = HashSet::new();
        names.retain(|name| seen.insert(caseless(name)));
        names
    }

    /// Checks the transform and indexes its lookup tables, of which `lookups` has one for each join, in order.
    pub fn compile(&self, main: &Schema, lookups: Vec<(Schema, Vec<Batch>)>, env: &Env) -> Result<Program> {
        let (schemas, tables): (Vec<_>, Vec<_>) = lookups.into_iter().unzip();
        let Sound { run, joins, filter, cells } = self.checked(Some(main), &schemas, env, false)?;
        let lookups = self.joins.iter().zip(joins).zip(tables);
        let lookups =
            lookups.map(|((join, checked), table)| Lookup::new(join, checked, table, &run)).collect::<Result<_>>()?;
        let columns = self.mapping.iter().zip(&cells).map(|((target, rule), cell)| {
            let mut column = MappedColumn::new(target);
            column.locale = cell.node.origin.locale.clone();
            (column.write, column.blank) = (rule.write, rule.blank);
            (column.reads_clock, column.reads_data) = (cell.reads.clock, cell.reads.data);
            column
        });
        Ok(Program {
            inputs: Inputs::of(self, &cells, (main, &schemas), env),
            run,
            lookups,
            filter,
            columns: columns.collect(),
            cells: cells.into_iter().map(|cell| cell.node).collect(),
        })
    }

    fn checked(
        &self,
        main: Option<&Schema>,
        lookups: &[Schema],
        env: &Env,
        secret_pending: bool,
    ) -> Result<Sound, Diagnostics> {
        let tables = self.joins.iter().enumerate().map(|(at, join)| Table::new(Some(&join.name), lookups.get(at)));
        let mut checker = Checker::new(env, secret_pending, Table::new(None, main), tables.collect());
        self.check_names(&mut checker);
        for join in self.joins.iter().skip(lookups.len()).filter(|_| main.is_some()) {
            checker.report(Place::Join(join.name.clone()), bad_join("no table was given for it"));
        }
        let mut joins: Vec<_> =
            self.joins.iter().enumerate().map(|(at, join)| check_join(join, at, &mut checker)).collect();
        let all = Scope::Main(joins.len());
        let filter = self.filter.as_ref().map(|text| checker.expression(Place::Filter, text, all, Some(Kind::Bool)));
        let cells = self.mapping.iter();
        let cells =
            cells.map(|(target, rule)| checker.expression(Place::Mapping(target.to_owned()), &rule.value, all, None));
        let cells = cells.collect();
        checker.verdict()?;
        joins.iter_mut().zip(checker.joins).for_each(|(join, table)| join.kept = table.kept);
        Ok(Sound { run: checker.run, joins, filter, cells })
    }

    fn check_names(&self, checker: &mut Checker<'_>) {
        let mut joins = HashSet::new();
        for join in self.joins.iter().filter(|join| !joins.insert(caseless(&join.name))) {
            checker.report(Place::Join(join.name.clone()), bad_join("another join has this name").help("rename one"));
        }
        let mut targets = HashMap::new();
        for target in self.mapping.targets() {
            let mistake = match targets.insert(caseless(target), target) {
                _ if target.trim().is_empty() => Mistake::new(0..0, "a target column needs a name"),
                Some(first) => Mistake::new(0..0, format!("{first:?} is mapped twice"))
                    .help("keep one mapping. Names that differ only in case or outer spaces are one column")
                    .code("DUPLICATE_TARGET"),
                None => continue,
            };
            checker.report(Place::Mapping(target.to_owned()), mistake);
        }
    }
}

fn check_join(join: &Join, at: usize, checker: &mut Checker<'_>) -> CheckedJoin {
    let place = || Place::Join(join.name.clone());
    let faults = [
        (is_name(&join.name), "a join's name must be letters, digits and _, and not start with a digit"),
        (join.on.iter().len() > 0, "`on` names no column"),
        (join.min_match().is_none_or(|share| (0.0..=1.0).contains(&share)), "`min_match` must be from 0 to 1"),
    ];
    faults.into_iter().filter(|(fine, _)| !fine).for_each(|(_, fault)| checker.report(place(), bad_join(fault)));
    let (mut left, mut right) = (Vec::new(), Vec::new());
    for (expression, column) in join.on.iter() {
        left.push(checker.expression(place(), expression, Scope::Main(at), None).node);
        right.push(checker.expression(place(), &column_ref(column), Scope::Lookup(at), None).node);
    }
    let filter = join.filter.as_ref().map(|text| {
        checker.expression(Place::JoinFilter(join.name.clone()), text, Scope::Lookup(at), Some(Kind::Bool)).node
    });
    CheckedJoin { left, right, filter, kept: Vec::new() }
}

fn bad_join(message: &str) -> Mistake {
    Mistake::new(0..0, message).code("BAD_JOIN")
}

/// A name in the form in which two spellings of it are equal.
pub(crate) fn caseless(name: &str) -> String {
    folded(name.trim()).collect()
}

/// The value of an expression that reads no column, such as `false` or `today()`.
pub fn constant(expression: &str, env: &Env) -> Result<Value<'static>> {
    Ok(check_constant(expression, env)?)
}

/// Like [`constant`], with each mistake's place in the expression.
pub fn check_constant(expression: &str, env: &Env) -> Result<Value<'static>, Diagnostics> {
    let mut checker = Checker::new(env, false, Table::new(None, None), Vec::new());
    let node = checker.expression(Place::Constant, expression, Scope::Constant, None).node;
    checker.verdict()?;
    evaluate(&node, &checker.run, &Scratch::default()).map_err(|problem| {
        let mistake = Mistake::new(0..expression.len(), problem.message());
        Diagnostics(vec![mistake.at(Place::Constant, expression)])
    })
}
