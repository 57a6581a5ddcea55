//! Trying a [`Transform`] on one row, or on hundreds of generated tables.
//!
//! ```
//! use rowsync_expr::Mapping;
//! use rowsync_expr::testing::{Tables, Trial, messy_text, written_number};
//!
//! let trial = Trial::new(Mapping::new().field("Total", "[Price] * 2"));
//! assert_eq!(trial.row([("Price", "$1.50")])?["Total"], 3.into());
//!
//! trial.never_rejects(Tables::new().column("Price", written_number()))?;
//! let failure = trial.never_rejects(Tables::new().column("Price", messy_text())).unwrap_err();
//! assert_eq!(failure.table.rows.len(), 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod leak;
mod properties;

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fmt;

use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngSeed, TestCaseError, TestError, TestRunner};
pub use rowsync_core::strategies::*;
use rowsync_core::{Batch, Found, Locale, Problem, Result, Schema, Value};

use crate::{Env, Program, Transform};

/// A row's values by the names of their columns.
pub type Record = BTreeMap<String, Value<'static>>;

/// A transform with what it needs to run: its lookup tables and its [`Env`].
///
/// Its properties are seeded, so that a failure comes back on every run.
#[derive(Debug, Clone)]
pub struct Trial {
    transform: Transform,
    lookups: Vec<Table>,
    env: Env,
    locale: Option<Locale>,
    cases: u32,
    seed: u64,
}

/// A property that does not hold, with the smallest table found that shows it.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Failure {
    /// What went wrong.
    pub reason: String,
    /// The source's rows. There are none if the fault is in the transform or the test itself.
    pub table: Table,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.reason)?;
        if self.table.rows.is_empty() { Ok(()) } else { write!(f, "\nin this source:{:?}", self.table) }
    }
}

impl fmt::Debug for Failure {
    /// The same as `Display`, since this is the form that a failed test prints.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Failure {}

/// One generated table, mapped.
struct Case<'a> {
    table: &'a Table,
    program: &'a Program,
    mapped: &'a Batch,
}

impl Trial {
    /// A trial of 256 tables for each property, with the default [`Env`].
    pub fn new(transform: impl Into<Transform>) -> Self {
        Self {
            transform: transform.into(),
            lookups: Vec::new(),
            env: Env::default(),
            locale: None,
            cases: 256,
            seed: 0,
        }
    }

    /// Gives the next join its table.
    #[must_use]
    pub fn lookup(mut self, table: Table) -> Self {
        self.lookups.push(table);
        self
    }

    /// Sets the secret, the time and the functions.
    #[must_use]
    pub fn env(self, env: Env) -> Self {
        Self { env, ..self }
    }

    /// Sets the main source's `decimal`, `date_order` and `time_zone`.
    #[must_use]
    pub fn locale(self, locale: Locale) -> Self {
        Self { locale: Some(locale), ..self }
    }

    /// Sets how many tables each property tries.
    #[must_use]
    pub fn cases(self, cases: u32) -> Self {
        Self { cases, ..self }
    }

    /// Tries other tables.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The program for a main source with these columns.
    pub fn compile(&self, schema: &Schema) -> Result<Program> {
        let schema = self.locale.iter().fold(schema.clone(), Schema::with_locale);
        let lookups = self.lookups.iter().map(|table| (table.schema.clone(), vec![table.batch()]));
        self.transform.compile(&schema, lookups.collect(), &self.env)
    }

    /// Maps one row, in which the columns that are not given are blank.
    ///
    /// The problem is the row's, or the transform's own, or has the code `LEFT_OUT` if a filter or a join drops the row.
    pub fn row<'a>(&self, cells: impl IntoIterator<Item = (&'a str, impl Into<Value<'a>>)>) -> Result<Record, Problem> {
        let (names, values): (Vec<_>, Vec<_>) = cells.into_iter().unzip();
        let (given, wanted) = (Schema::untyped(names.clone()), self.transform.wanted(None));
        let others = wanted.iter().map(String::as_str).filter(|name| given.find(name) == Found::None);
        let table = Table::new(given.names().chain(others), [values]);
        let program =
            self.compile(&table.schema).map_err(|error| Problem::new(error.code().to_owned(), error.to_string()))?;
        let mapped = program.apply(&table.batch()).batch;
        let row = mapped.row(0).ok_or_else(|| Problem::new("LEFT_OUT", "a filter or a join leaves the row out"))?;
        match row.problem() {
            Some(problem) => Err(problem.clone()),
            None => Ok(record(targets(&program), row.values())),
        }
    }

    /// Looks for a table on which `test` fails, and shrinks it.
    fn search(
        &self,
        tables: impl Strategy<Value = Table>,
        test: impl Fn(&Case<'_>) -> Result<(), String>,
    ) -> Result<(), Failure> {
        let config = Config {
            cases: self.cases,
            rng_seed: RngSeed::Fixed(self.seed),
            failure_persistence: None,
            max_shrink_iters: 100_000,
            ..Config::default()
        };
        let (compiled, any_mapped) = (Cell::new(None::<(Schema, Program)>), Cell::new(false));
        let run = |table: Table| {
            let (schema, program) = match compiled.take().filter(|(schema, _)| *schema == table.schema) {
                Some(same) => same,
                None => (table.schema.clone(), self.compile(&table.schema).map_err(|error| error.to_string())?),
            };
            let mapped = program.apply(&table.batch()).batch;
            any_mapped.set(any_mapped.get() || mapped.rows().any(|row| row.problem().is_none()));
            let verdict = test(&Case { table: &table, program: &program, mapped: &mapped });
            compiled.set(Some((schema, program)));
            verdict
        };
        let (reason, table) = match TestRunner::new(config)
            .run(&tables, |table| run(table).map_err(TestCaseError::fail))
        {
            Ok(()) if any_mapped.get() => return Ok(()),
            Ok(()) => ("every generated row was left out or rejected, so nothing was tested".into(), Table::default()),
            Err(TestError::Fail(reason, table)) => (reason, table),
            Err(TestError::Abort(reason)) => (reason, Table::default()),
        };
        Err(Failure { reason: reason.message().to_owned(), table })
    }
}

fn targets(program: &Program) -> impl Iterator<Item = &str> + Clone {
    program.columns().iter().map(|column| column.name.as_str())
}

fn record<'a>(names: impl Iterator<Item = &'a str>, values: impl Iterator<Item = Value<'a>>) -> Record {
    names.map(str::to_owned).zip(values.map(Value::into_owned)).collect()
}
