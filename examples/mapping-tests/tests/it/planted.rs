//! Bugs planted in the transform, each caught and shrunk. Run with `--nocapture` to read the failures.

use rowsync_core::KeyRule;
use rowsync_expr::Rule;
use rowsync_expr::testing::Trial;
use rowsync_mapping_tests::{KEY, roster};

use crate::{exports, trial};

/// The roster with another expression for one column.
fn planted(column: &str, expression: &str) -> Trial {
    let sound = roster();
    let rules = sound.mapping.iter();
    let mapping =
        rules.map(|(target, rule)| (target, if target == column { Rule::new(expression) } else { rule.clone() }));
    let mut planted = sound.clone();
    planted.mapping = mapping.collect();
    trial(planted)
}

#[test]
fn a_forgotten_grade_shrinks_to_one_row() {
    let trial = planted("Grade__c", "switch(trim([Grade]), 'K', 0, number([Grade]))");
    let failure = trial.never_rejects(exports()).unwrap_err();
    println!("{failure}");
    assert_eq!(
        failure.to_string(),
        r#"line 2 is rejected in "Grade__c": [Grade]: "PK" is not a number
in this source:
  line 2: Student ID = "S00000", Last Name = "Ada", Grade = "PK", School = "N""#
    );
}

#[test]
fn a_shortened_id_shrinks_to_two_rows() {
    let trial = planted(KEY, "pseudonym(left([Student ID], 4))");
    let failure = trial.keeps_keys_unique(exports(), &[KEY], KeyRule::IgnoreCase).unwrap_err();
    println!("{failure}");
    assert_eq!(failure.table.rows.len(), 2);
}

#[test]
fn a_fallback_that_leaks_is_found() {
    let trial = planted("Name", "coalesce(trim([First Name]), [Guardian Email])");
    let failure = trial.does_not_leak(exports(), "Guardian Email").unwrap_err();
    println!("{failure}");
    assert_eq!(failure.reason, r#"line 2: "Name" shows the "Guardian Email" "aa@example.org""#);
}
