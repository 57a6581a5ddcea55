//! Running expressions on a few rows.

use rowsync_core::{Instant, Locale, Problem, Row, Schema, Value};
use rowsync_expr::testing::Trial;
use rowsync_expr::{Diagnostics, Env, Mapping, Transform};

/// What the catalogue's examples assume.
pub fn env() -> Env {
    let now = Instant::from_unix(1_773_023_400, 0).unwrap();
    Env::at(now).with_secret("example").with_time_zone("America/Chicago".parse().unwrap())
}

pub fn only(expression: &str) -> Transform {
    Mapping::new().field("Out", expression).into()
}

/// The value of an expression whose columns `[A]`, `[B]` and `[C]` hold these cells.
pub fn value<'a>(expression: &str, cells: &[Value<'a>], locale: &Locale) -> Result<Value<'static>, Problem> {
    let trial = Trial::new(only(expression)).env(env()).locale(locale.clone());
    trial.row(["A", "B", "C"].into_iter().zip(cells.iter().cloned())).map(|row| row["Out"].clone())
}

/// The same for text cells, as text, or `!` and the code of the problem.
pub fn shown(expression: &str, cells: &[&str], locale: &Locale) -> String {
    let cells: Vec<Value> = cells.iter().map(|&cell| cell.into()).collect();
    value(expression, &cells, locale).map_or_else(|problem| format!("!{}", problem.code()), |value| value.to_string())
}

#[track_caller]
pub fn assert_all_in(locale: &Locale, cases: &[(&str, &[&str], &str)]) {
    let results =
        cases.iter().map(|&(expression, cells, wanted)| (expression, cells, wanted, shown(expression, cells, locale)));
    let wrong: Vec<_> = results.filter(|(.., wanted, found)| wanted != found).collect();
    assert!(wrong.is_empty(), "(expression, cells, wanted, found): {wrong:?}");
}

#[track_caller]
pub fn assert_all(cases: &[(&str, &[&str], &str)]) {
    assert_all_in(&Locale::default(), cases);
}

pub fn mistakes(expression: &str) -> Diagnostics {
    let schema = Schema::untyped(["A", "B", "First Name"]);
    only(expression).check_schemas(&schema, &[], &env()).expect_err(expression)
}

/// A row as `line: cell|cell`, followed by the code of its problem.
pub fn line(row: Row<'_>) -> String {
    let cells: Vec<_> = row.values().map(|value| value.to_string()).collect();
    let problem = row.problem().map_or(String::new(), |problem| format!(" !{}", problem.code()));
    format!("{}: {}{problem}", row.line(), cells.join("|"))
}
