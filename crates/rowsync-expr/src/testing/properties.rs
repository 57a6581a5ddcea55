//! What most transforms should be true to.

use std::collections::HashMap;

use proptest::strategy::Strategy;
use rowsync_core::sink::{Description, Field};
use rowsync_core::{Batch, Found, Key, KeyRule, Problem, Row, Value, find_name};

use super::leak::Secret;
use super::{Case, Failure, Record, Table, Trial, record, targets};

/// Only [`Trial::never_rejects`] minds rejected rows. The other properties fail if no row at all gets through.
impl Trial {
    /// No row is rejected by a join, the filter or a mapping.
    pub fn never_rejects(&self, tables: impl Strategy<Value = Table>) -> Result<(), Failure> {
        self.search(tables, |case| {
            case.mapped.rows().try_for_each(|row| row.problem().map_or(Ok(()), |problem| Err(rejected(row, problem))))
        })
    }

    /// These target columns are never blank, and no two rows have the same key under the target's `rule`.
    pub fn keeps_keys_unique(
        &self,
        tables: impl Strategy<Value = Table>,
        key: &[&str],
        rule: KeyRule,
    ) -> Result<(), Failure> {
        self.search(tables, |case| {
            let columns = key.iter().map(|name| position(name, targets(case.program), "the mapping"));
            let (columns, mut lines) = (columns.collect::<Result<Vec<_>, _>>()?, HashMap::new());
            for row in case.accepted() {
                let key = Key::new(columns.iter().map(|&at| (rule, row.get(at))))
                    .map_err(|problem| rejected(row, &problem))?;
                if let Some(first) = lines.insert(key.clone(), row.line()) {
                    return Err(format!("lines {first} and {} both have the key {:?}", row.line(), key.to_string()));
                }
            }
            Ok(())
        })
    }

    /// Every mapped column is one of these fields, every value has its field's type and size, and every required field
    /// is filled.
    pub fn fits(&self, tables: impl Strategy<Value = Table>, fields: &[Field]) -> Result<(), Failure> {
        let target = Description::new("", fields.to_vec());
        self.search(tables, |case| {
            let bound = targets(case.program).map(|name| target.find(name)).collect::<Result<Vec<_>, _>>()?;
            if let Some((_, field)) =
                fields.iter().enumerate().find(|(at, field)| field.required && !bound.contains(at))
            {
                return Err(format!("{:?} is required, and is not mapped", field.name));
            }
            for row in case.accepted() {
                for ((value, column), &at) in row.values().zip(case.program.columns()).zip(&bound) {
                    fit(&fields[at], value, &column.locale).map_err(|problem| rejected(row, &problem))?;
                }
            }
            Ok(())
        })
    }

    /// No mapped cell shows a whole value of this source column, whatever its case, accents and punctuation, nor the
    /// date or number that it spells. Part of a value, such as what `mask` keeps, is not looked for.
    pub fn does_not_leak(&self, tables: impl Strategy<Value = Table>, column: &str) -> Result<(), Failure> {
        self.search(tables, |case| {
            let at = position(column, case.table.schema.names(), "the source")?;
            let locale = self.locale.as_ref().unwrap_or(&case.table.schema.columns()[at].locale);
            for row in case.accepted() {
                let cells = case.source_of(row);
                let Some(value) = cells.get(at) else { continue };
                let secret = Secret::new(value, locale);
                // Another column can hold the same text by chance, and then it shows without this one too.
                let mut without = Batch::new(cells.len());
                without
                    .push_row(0, cells.iter().enumerate().map(|(other, cell)| (other != at).then(|| cell.borrowed())));
                let without = case.program.apply(&without).batch;
                let shows = |row: Row<'_>, target| secret.shows_in(&row.get(target));
                let leaks = |target| shows(row, target) && !without.rows().any(|row| shows(row, target));
                if let Some((_, target)) = targets(case.program).enumerate().find(|(target, _)| leaks(*target)) {
                    return Err(format!("line {}: {target:?} shows the {column:?} {}", row.line(), value.quoted()));
                }
            }
            Ok(())
        })
    }

    /// Your own property, which is given each source row and the row that it maps to.
    pub fn each_row(
        &self,
        tables: impl Strategy<Value = Table>,
        holds: impl Fn(&Record, &Record) -> bool,
    ) -> Result<(), Failure> {
        self.search(tables, |case| {
            case.accepted().try_for_each(|row| {
                let source = record(case.table.schema.names(), case.source_of(row).iter().cloned());
                let mapped = record(targets(case.program), row.values());
                if holds(&source, &mapped) {
                    return Ok(());
                }
                let cells: Vec<_> = mapped.iter().map(|(name, value)| format!("{name} = {}", value.quoted())).collect();
                Err(format!("line {} maps to {}", row.line(), cells.join(", ")))
            })
        })
    }
}

impl Case<'_> {
    fn accepted(&self) -> impl Iterator<Item = Row<'_>> {
        self.mapped.rows().filter(|row| row.problem().is_none())
    }

    fn source_of(&self, row: Row<'_>) -> &[Value<'static>] {
        &self.table.rows[row.line() as usize - 2]
    }
}

fn fit(field: &Field, value: Value<'_>, locale: &rowsync_core::Locale) -> Result<(), Problem> {
    let is_blank = value.is_blank() || field.fit(value, locale)?.is_blank();
    if is_blank && field.required {
        return Err(Problem::new("REQUIRED", "it is required, and is blank").in_column(&field.name));
    }
    Ok(())
}

fn position<'a>(name: &str, names: impl Iterator<Item = &'a str> + Clone, owner: &str) -> Result<usize, String> {
    match find_name(name, names) {
        Found::One(at) => Ok(at),
        _ => Err(format!("{name:?} is not one column of {owner}")),
    }
}

fn rejected(row: Row<'_>, problem: &Problem) -> String {
    let column = problem.column().map_or(String::new(), |column| format!(" in {column:?}"));
    format!("line {} is rejected{column}: {problem}", row.line())
}
