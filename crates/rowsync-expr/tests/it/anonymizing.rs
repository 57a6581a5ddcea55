//! What the anonymizing functions promise.

use std::collections::BTreeSet;

use rowsync_core::{Locale, Value};
use rowsync_expr::{Env, constant};

use crate::sample::{assert_all, env, only, value};

#[test]
fn a_pseudonym_is_the_standard_hmac() {
    // RFC 4231, test case 2.
    let hash = constant("pseudonym('what do ya want for nothing?', 64)", &Env::default().with_secret("Jefe"));
    assert_eq!(hash, Ok("5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843".into()));
}

#[test]
fn values_that_are_one_key_have_one_pseudonym() {
    assert_all(&[
        ("pseudonym([A]) = pseudonym([B])", &[" Zoë\u{a0}", "Zoe\u{308}"], "true"),
        ("pseudonym([A]) = pseudonym(42.0)", &["42"], "true"),
        ("pseudonym([A]) = pseudonym([B])", &["007", "7"], "false"),
        ("pseudonym([A]) = pseudonym([B])", &["ab", "AB"], "false"),
        ("pseudonym([A])", &[" "], ""),
    ]);
}

#[test]
fn keyed_results_depend_on_the_secret_and_not_on_the_run() {
    for expression in ["pseudonym('S-1')", "shift_date('2010-06-15', 'S-1')"] {
        let under = |env: Env| constant(expression, &env).unwrap();
        assert_eq!(under(env()), under(Env::default().with_secret("example")));
        assert_ne!(under(env()), under(env().with_secret("another")));
    }
}

#[test]
fn keyed_functions_refuse_to_work_without_a_secret() {
    for expression in ["pseudonym([A])", "if_error(shift_date([A], [B]), [A])"] {
        for env in [Env::default(), Env::default().with_secret(""), Env::default().with_secret(" \n")] {
            assert_eq!(only(expression).check_env(&env).unwrap_err()[0].code, "NO_SECRET");
        }
    }
}

#[test]
fn the_secret_is_never_printed() {
    let env = Env::default().with_secret("hunter2");
    let program = only("pseudonym('x')").compile(&Default::default(), Vec::new(), &env).unwrap();
    assert!(!format!("{env:?} {program:?}").contains("hunter2"));
}

#[test]
fn a_date_always_moves_and_a_subjects_intervals_stay() {
    let env = env();
    let shift =
        |subject| constant(&format!("days_between('2010-06-15', shift_date('2010-06-15', {subject}, 2))"), &env);
    let shifts: BTreeSet<String> = (0..60).map(|subject| shift(subject).unwrap().to_string()).collect();
    assert_eq!(Vec::from_iter(shifts), ["-1", "-2", "1", "2"]);
    assert_all(&[
        ("days_between(shift_date([A], [C]), shift_date([B], [C]))", &["2024-01-31", "2024-03-01", "S-1"], "30"),
        ("shift_date([A], [B])", &["2024-01-31", ""], "!BAD_ARGUMENT"),
        ("shift_date([A], [B])", &["", ""], ""),
    ]);
}

#[test]
fn masks_hide_what_they_do_not_understand() {
    assert_all(&[
        ("mask([A])", &["Zoë"], "***"),
        ("mask([A], 4)", &[" 0100 "], "****"),
        ("mask_email([A])", &["a@example.org"], "***@example.org"),
        ("mask_email([A])", &["ada@example.org, bob@example.org"], "***"),
        ("mask_email([A])", &["ada@example.org (Ada Lovelace)"], "***"),
        ("mask_email([A]) & mask([A]) & initials([A]) & bucket([A], 5)", &[""], ""),
        ("initials([A])", &["e\u{301}va (Evie) King, Jr."], "ÉEKJ"),
        ("bucket([A], 10)", &["-0.5"], "-10"),
    ]);
}

#[test]
fn a_reject_does_not_quote_what_was_to_be_hidden() {
    let expressions = [
        "shift_date([A], 'S-1')",
        "shift_date(date([A], '%Y-%m-%d'), 'S-1')",
        "pseudonym(number([A]))",
        "mask(date([A]))",
        "bucket(years_between([A], today()), 5)",
    ];
    for expression in expressions {
        let problem = value(expression, &[Value::from("3/4/2011")], &Locale::default()).unwrap_err();
        assert!(problem.message().starts_with("[A]: ") && !problem.message().contains("2011"), "{problem}");
    }
}
