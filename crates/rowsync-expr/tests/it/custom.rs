//! An application's own functions.

use rowsync_core::{Kind, Problem, Value};
use rowsync_expr::testing::Trial;
use rowsync_expr::{Env, Function, Functions, Param, constant};

use crate::sample::only;

fn env() -> Env {
    let params = [Param::number("n"), Param::date("day").optional(), Param::any("more").optional().repeated()];
    let kinds = Function::new("kinds", params, Some(Kind::Text), |args| {
        Ok(args
            .iter()
            .map(|arg| arg.kind().map_or("-".into(), |kind| kind.to_string()))
            .collect::<Vec<_>>()
            .join(" ")
            .into())
    });
    let grade = Function::new("grade", [Param::text("code")], Some(Kind::Number), |args| match &*args[0].to_string() {
        "K" => Ok(0.into()),
        _ => Err(Problem::new("BAD_GRADE", format!("{} is not a grade", args[0].quoted()))),
    });
    let flood = Function::new("flood", [], Some(Kind::Text), |_| Ok("x".repeat(2 << 20).into()));
    Env::default().with_functions(Functions::default().with(kinds).with(grade).with(flood))
}

fn run(expression: &str, cell: &str) -> Result<Value<'static>, Problem> {
    Trial::new(only(expression)).env(env()).row([("A", cell)]).map(|row| row["Out"].clone())
}

#[test]
fn arguments_arrive_converted() {
    assert_eq!(run("KINDS([A])", "$5"), Ok("number -".into()));
    assert_eq!(run("kinds([A], '1 Jan 2026', [A], true)", "5"), Ok("number date text boolean".into()));
    assert_eq!(run("kinds([A])", "five").unwrap_err().code(), "NOT_A_NUMBER");
}

#[test]
fn their_problems_reject_the_row_and_can_be_caught() {
    let problem = run("grade([A])", "X").unwrap_err();
    assert_eq!((problem.code(), problem.message()), ("BAD_GRADE", "[A]: \"X\" is not a grade"));
    assert_eq!(run("if_error(grade([A]), -1) + grade('K')", "X"), Ok((-1).into()));
    assert_eq!(run("flood()", "").unwrap_err().code(), "VALUE_TOO_LONG");
}

#[test]
fn they_are_checked_and_listed_like_the_others() {
    let refusal = |expression| only(expression).check(&env().functions).unwrap_err().to_string();
    assert!(refusal("grad([A])").contains("did you mean grade(code)?"));
    assert!(refusal("grade()").contains("takes 1 argument"));
    assert!(refusal("year(grade([A]))").contains("this is a number"));
    assert_eq!(env().functions.get("kinds").unwrap().to_string(), "kinds(n, day?, more...)");
    assert!(only("grade([A])").check(&Functions::default()).is_err());
}

#[test]
fn one_can_replace_a_built_in() {
    let trim = Function::new("TRIM", [Param::text("text")], None, |_| Ok("ours".into()));
    let env = Env::default().with_functions(Functions::default().with(trim));
    assert_eq!(constant("trim(' x ')", &env), Ok("ours".into()));
}
