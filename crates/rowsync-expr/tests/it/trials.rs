//! Each ready-made property passes a sound mapping, and catches a faulty one in few rows.

use rowsync_core::sink::Field;
use rowsync_core::{KeyRule, Kind};
use rowsync_expr::testing::{Tables, Trial, messy_text, name, one_of, or_blank, written_date};

use crate::sample::{env, only};

fn trial(expression: &str) -> Trial {
    Trial::new(only(expression)).env(env()).cases(64)
}

#[test]
fn one_row_is_mapped_rejected_or_left_out() {
    let trial = Trial::new(only("[A] * 2 & [Not given]").filter("[A] <> '0'"));
    assert_eq!(trial.row([("a", "4")]).unwrap()["Out"], "8".into());
    assert_eq!(trial.row([("A", "x")]).unwrap_err().code(), "NOT_A_NUMBER");
    assert_eq!(trial.row([("A", "0")]).unwrap_err().code(), "LEFT_OUT");
}

#[test]
fn never_rejects() {
    let tables = Tables::new().column("Note", messy_text()).column("Grade", one_of(["1", "2", "K"]));
    trial("if_error([Grade] + 1, 1)").never_rejects(&tables).unwrap();
    assert_eq!(
        trial("[Grade] + 1").never_rejects(&tables).unwrap_err().to_string(),
        "line 2 is rejected in \"Out\": [Grade]: \"K\" is not a number\nin this source:\n  line 2: Grade = \"K\""
    );
}

#[test]
fn keeps_keys_unique() {
    let tables = Tables::new().column("A", "[aA]{1,2}").column("B", "[aA]{1,2}").key(["A", "B"]);
    let check = |expression, rule| trial(expression).keeps_keys_unique(&tables, &["Out"], rule);
    check("[A] & '-' & [B]", KeyRule::Exact).unwrap();
    for (expression, rule) in [("[A] & [B]", KeyRule::Exact), ("[A] & '-' & [B]", KeyRule::IgnoreCase)] {
        let failure = check(expression, rule).unwrap_err();
        assert!(
            failure.reason.starts_with("lines 2 and 3 both have the key") && failure.table.rows.len() == 2,
            "{failure}"
        );
    }
    assert!(check("mid([A], 2)", KeyRule::Exact).unwrap_err().reason.contains("key"));
}

#[test]
fn fits() {
    let tables = Tables::new().column("Name", or_blank(name()));
    let mut field = Field::new("Out", Some(Kind::Text));
    (field.length, field.required) = (Some(20), true);
    let reason = |expression, fields: &[Field]| trial(expression).fits(&tables, fields).unwrap_err().reason;
    let fields = [field];
    trial("left(coalesce([Name], '?'), 20)").fits(&tables, &fields).unwrap();
    assert!(reason("coalesce([Name], '?')", &fields).contains("the column takes 20"));
    assert!(reason("left([Name], 20)", &fields).contains("required"));
    assert!(reason("[Name]", &[Field::new("Out", Some(Kind::Date))]).contains("not a date"));
    assert!(reason("[Name]", &[Field::new("Outs", None)]).contains("no column \"Out\""));
    let mut other = Field::new("Other", None);
    other.required = true;
    assert!(reason("1", &[Field::new("Out", None), other]).contains("not mapped"));
}

#[test]
fn does_not_leak() {
    let tables = Tables::new()
        .column("SSN", "[0-9]{3}-[0-9]{2}-[0-9]{4}")
        .column("Name", name())
        .column("Teacher", name())
        .column("Born", written_date());
    let cases = [
        ("SSN", "mask([SSN], 4) & pseudonym([SSN])", "'S' & digits([SSN])"),
        ("Name", "[Teacher] & ' ' & initials([Name])", "'Dear ' & upper(strip_accents([Name]))"),
        ("Born", "shift_date([Born], [SSN])", "if([Teacher] = 'Li', date([Born]))"),
    ];
    for (column, sound, faulty) in cases {
        trial(sound).does_not_leak(&tables, column).unwrap();
        let failure = trial(faulty).does_not_leak(&tables, column).unwrap_err();
        assert!(failure.reason.contains("\"Out\" shows") && failure.table.rows.len() == 1, "{failure}");
    }
}

#[test]
fn a_property_of_ones_own() {
    let tables = Tables::new().column("N", 0..1000);
    let failure = trial("min([N], 500)").each_row(&tables, |source, mapped| source["N"] == mapped["Out"]).unwrap_err();
    assert_eq!(failure.to_string(), "line 2 maps to Out = \"500\"\nin this source:\n  line 2: N = 501");
}

#[test]
fn a_test_of_nothing_does_not_pass() {
    let tables = Tables::new().column("A", "[a-z]");
    let reason = |trial: Trial, column| trial.does_not_leak(&tables, column).unwrap_err().reason;
    assert!(reason(Trial::new(only("[A]").filter("[A] = '?'")), "A").contains("nothing was tested"));
    assert!(reason(trial("[A] + 1"), "A").contains("nothing was tested"));
    assert!(reason(trial("[B]"), "A").contains("no column \"B\""));
    assert!(reason(trial("[A]"), "B").contains("not one column of the source"));
}
