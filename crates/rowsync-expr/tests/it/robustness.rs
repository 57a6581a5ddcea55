//! No expression and no cell makes the checker or the evaluator panic or hang.

use std::cell::Cell;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use rowsync_core::{Decimal, Schema, Value};
use rowsync_expr::testing::{Table, any_value, messy_text, one_of, written_date, written_number};
use rowsync_expr::{Env, Function, Functions};

use crate::sample::{env, only};

const SETTINGS: &[&str] = &[
    "'%m/%d/%Y'",
    "'%H:%M'",
    "'%s'",
    "'%+'",
    "'%c %Z'",
    "'#,##0.00%'",
    "'.#'",
    "'(.)(x)?'",
    "''",
    "'$1'",
    "'Asia/Tokyo'",
    "'+14:00'",
];
const OPERATORS: &[&str] = &["+", "-", "*", "/", "&", "=", "<>", "<", "<=", ">", ">=", "and", "or"];
const MARKS: &[&str] =
    &["(", ")", ",", "[", "]", "'", "\"", ".", " ", "\n", "not ", " in ", "1e", "[A]", "j.", "blank"];

pub fn runner(cases: u32) -> TestRunner {
    TestRunner::new(Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })
}

fn cell() -> impl Strategy<Value = Value<'static>> {
    let numbers = [Decimal::MAX, Decimal::MIN, Decimal::new(1, 28), i64::MAX.into(), i64::MIN.into(), 2_958_465.into()];
    let moments = ["0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59.999999999-23:59", "9999-12-31", "23:59:60"];
    let written = prop_oneof![written_number(), written_date()];
    prop_oneof![3 => any_value(), 2 => one_of(numbers), 1 => one_of(moments), 2 => (-30..30).prop_map_into(), 2 => written.prop_map_into()]
}

fn tables(rows: usize) -> impl Strategy<Value = Table> {
    vec(vec(cell(), 3), rows).prop_map(|rows| Table::new(["A", "B", "C"], rows))
}

/// Runs an expression or shows its mistakes, and tells whether it ran.
fn exercise(expression: &str, table: &Table, env: &Env) -> bool {
    let mut env = env.clone();
    env.limits.value_bytes = 4096;
    let transform = only(expression);
    if let Err(found) = transform.check_schemas(&table.schema, &[], &env) {
        assert!(found.iter().all(|one| expression.get(one.span.clone()).is_some()) && !found.to_string().is_empty());
        return false;
    }
    let mapped = transform.compile(&table.schema, Vec::new(), &env).unwrap().apply(&table.batch()).batch;
    assert_eq!(mapped.len(), table.rows.len());
    true
}

fn names() -> Vec<String> {
    Functions::default().iter().map(|function| function.name().to_owned()).collect()
}

#[test]
fn any_text_is_run_or_refused() {
    let word = select([SETTINGS, OPERATORS, MARKS, MARKS].concat()).prop_map(str::to_owned);
    let piece = prop_oneof![6 => word, 1 => select(names()).prop_map(|name| name + "("), 2 => messy_text()];
    let (table, env) = (Table::new(["A"], [["1"]]), env());
    let test = |pieces: Vec<String>| {
        exercise(&pieces.concat(), &table, &env);
        Ok(())
    };
    runner(2000).run(&vec(piece, 0..10), test).unwrap();
}

#[test]
fn any_text_is_a_format_or_a_pattern_or_is_refused() {
    let (env, table) = (env(), Table::new(["A"], [["2026-03-09T14:05:00Z"], ["-1234.5"], ["14:05"], ["é"]]));
    let calls = select(
        &[
            "text([A], ",
            "datetime([A], ",
            "time([A], ",
            "to_zone([A], ",
            "regex_extract([A], ",
            "regex_replace([A], '(.)', ",
        ][..],
    );
    let setting = proptest::string::string_regex("(%[-:.#3]?[a-zA-Z+%]|[-#0,.$(){}*?1 é]){0,5}").unwrap();
    let test = |(call, setting): (&str, String)| {
        exercise(&format!("{call}'{setting}')"), &table, &env);
        Ok(())
    };
    runner(1500).run(&(calls, setting), test).unwrap();
}

/// Calls with each number of arguments, all columns or ending in a setting.
fn calls(function: &Function) -> Vec<String> {
    let mut calls = Vec::new();
    for count in 0..=3 {
        let columns = &["[A]", "[B]", "[C]"][..count];
        calls.push(columns.join(", "));
        if function.params().get(1).is_some_and(|param| ["format", "pattern", "zone"].contains(&param.name()))
            && count > 1
        {
            calls.extend(SETTINGS.iter().map(|setting| columns.join(", ").replace("[B]", setting)));
        }
    }
    calls.iter().map(|args| format!("{}({args})", function.name())).collect()
}

#[test]
fn every_function_and_operator_takes_any_cells() {
    let env = env();
    let test = |table: Table| {
        for function in env.functions.iter() {
            let ran = calls(function).iter().filter(|call| exercise(call, &table, &env)).count();
            prop_assert!(ran > 0, "{function} never ran");
        }
        for operator in OPERATORS {
            let expression = format!("[A] {operator} [B]");
            prop_assert!(exercise(&expression, &table, &env));
        }
        Ok(())
    };
    runner(4).run(&tables(400).no_shrink(), test).unwrap();
}

#[test]
fn well_formed_expressions_run_or_are_refused() {
    let leaf =
        select([&["[A]", "[B]", "[C]"].repeat(8), SETTINGS, &["0", "2", "1e28", "true", "blank", "now()"]].concat());
    let expressions = leaf.prop_map(str::to_owned).prop_recursive(4, 12, 3, |inner| {
        prop_oneof![
            (inner.clone(), select(OPERATORS), inner.clone()).prop_map(|(a, sign, b)| format!("({a} {sign} {b})")),
            (select(names()), vec(inner, 1..=3)).prop_map(|(name, args)| format!("{name}({})", args.join(", "))),
        ]
    });
    let (env, ran) = (env(), Cell::new(0));
    let test = |(expression, table): (String, Table)| {
        ran.set(ran.get() + u32::from(exercise(&expression, &table, &env)));
        only(&expression).filter(&expression).check_schemas(&Schema::default(), &[], &env).ok();
        Ok(())
    };
    runner(800).run(&(expressions, tables(3)), test).unwrap();
    assert!(ran.get() > 200, "only {} expressions ran", ran.get());
}
