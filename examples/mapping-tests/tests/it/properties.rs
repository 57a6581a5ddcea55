//! What must be true of every export.

use rowsync_core::{KeyRule, Problem};
use rowsync_expr::testing::Failure;
use rowsync_mapping_tests::{KEY, roster, target};

use crate::{exports, trial};

#[test]
fn one_student() -> Result<(), Problem> {
    let row = trial(roster()).row([("First Name", "ADA"), ("Last Name", "King"), ("Grade", "K"), ("School", "n")])?;
    assert_eq!(row["Name"], "Ada K".into());
    assert_eq!(row["Grade__c"], 0.into());
    assert_eq!(row["School__c"], "North Elementary".into());
    Ok(())
}

#[test]
fn no_student_is_rejected() -> Result<(), Failure> {
    trial(roster()).never_rejects(exports())
}

#[test]
fn no_two_students_become_one() -> Result<(), Failure> {
    trial(roster()).keeps_keys_unique(exports(), &[KEY], KeyRule::IgnoreCase)
}

#[test]
fn the_target_takes_every_value() -> Result<(), Failure> {
    trial(roster()).fits(exports(), &target())
}

#[test]
fn private_columns_stay_private() -> Result<(), Failure> {
    let private = ["Student ID", "Birth Date", "Guardian Email"];
    private.into_iter().try_for_each(|column| trial(roster()).does_not_leak(exports(), column))
}
