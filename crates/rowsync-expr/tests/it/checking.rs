//! What is found before any row runs.

use rowsync_core::{Column, Kind, Remedy, Schema};
use rowsync_expr::{Functions, Join, Mapping, Place, Transform, constant};

use crate::sample::{env, mistakes, only};

/// Each expression has one mistake: the part underlined, and words of the message or its help.
#[track_caller]
fn assert_found(cases: &[(&str, &str, &str)]) {
    for (expression, underlined, words) in cases {
        let found = mistakes(expression);
        assert_eq!(found.len(), 1, "{found}");
        assert_eq!(&expression[found[0].span.clone()], *underlined, "{found}");
        assert!(found.to_string().contains(words), "{found}");
    }
}

#[test]
fn a_mistake_is_underlined_with_a_suggestion() {
    let shown = mistakes("'Zoë ' & trim([Frist Name])").to_string();
    let lines: Vec<&str> = shown.lines().collect();
    assert_eq!(lines[0], "in the mapping of \"Out\": the source has no column \"Frist Name\"");
    let at = lines.iter().position(|line| line.contains("trim(")).unwrap();
    let column = |line: &str, mark| line.chars().position(|c| c == mark);
    assert_eq!(column(lines[at + 1], '^'), column(lines[at], '['), "{shown}");
    assert_eq!(lines[at + 1].matches('^').count(), "[Frist Name]".len());
    assert!(shown.ends_with("help: did you mean [First Name]?"), "{shown}");
}

#[test]
fn syntax() {
    assert_found(&[
        ("", "", "expected a value, but the expression ends"),
        ("[A] &", "", "expected a value"),
        ("trim([A]", "", "a comma or )"),
        ("[A] [B]", "[B]", "& to join text"),
        ("[A] & 'open", "'open", "never closed"),
        ("Active", "Active", "write [Active] for a column, 'Active' for text"),
        ("region.Name", "region.Name", "write region.[Name]"),
        ("[A] == 1", "==", "write = to compare"),
        ("[A] != 1", "!=", "write <>"),
        ("left([A]; 2)", ";", "commas"),
        ("“x”", "“", "straight quotes"),
        ("1 < [A] < 3", "<", "join two comparisons"),
        ("and([A], [B])", "and", "between two conditions"),
        ("1.2.3", "1.2.3", "not a number"),
    ]);
}

#[test]
fn functions_and_their_arguments() {
    assert_found(&[
        ("uper([A])", "uper", "did you mean upper(text)?"),
        ("SUBSTITUTE([A], 'a', 'b')", "SUBSTITUTE", "did you mean replace("),
        ("left([A])", "left([A])", "left takes 2 arguments, not 1"),
        ("round([A], 1, 2)", "round([A], 1, 2)", "1 to 2 arguments"),
        ("coalesce()", "coalesce()", "at least 1 argument,"),
        ("left([A], -1)", "left([A], -1)", "0 or more"),
        ("'x' & mid([A], 0, [B])", "mid([A], 0, [B])", "1 or more"),
        ("round([A], 1.5)", "round([A], 1.5)", "not a whole number"),
        ("split([A], ',', 0)", "split([A], ',', 0)", "counts from 1"),
        ("pseudonym([A], 4)", "pseudonym([A], 4)", "from 8 to 64"),
        ("regex_extract([A], '(a)', 2)", "regex_extract([A], '(a)', 2)", "from 0 to 1"),
        ("[A] & 1 / 0", "1 / 0", "divide by 0"),
    ]);
}

#[test]
fn types() {
    assert_found(&[
        ("today() + 1", "today()", "use add_days()"),
        ("[A] + ' '  & [B] + 'x'", "'x'", "join text with &"),
        ("year(len([A]))", "len([A])", "from_serial()"),
        ("is_blank([A]) * 2", "is_blank([A])", "if(condition, 1, 0)"),
        ("date([A]) > 5", "5", "where a date is needed"),
        ("date([A]) > '3/4/2026'", "'3/4/2026'", "write dates as"),
        ("if(today(), 1, 2)", "today()", "true or false"),
    ]);
    let typed = Schema::new([Column::new("Born", Some(Kind::Date))]);
    assert!(only("[Born] * 2").check_schemas(&typed, &[], &env()).is_err());
    assert!(only("year([Born]) * 2").check_schemas(&typed, &[], &env()).is_ok());
}

#[test]
fn formats_patterns_and_zones() {
    assert_found(&[
        ("date([A], 'MM/DD/YYYY')", "'MM/DD/YYYY'", "strftime"),
        ("date([A], '%m/%d')", "'%m/%d'", "needs a year"),
        ("time([A], '%I:%M')", "'%I:%M'", "%p"),
        ("date([A], [B])", "[B]", "text in quotes"),
        ("text([A], 'yyyy')", "'yyyy'", "not a format"),
        ("regex_match([A], '(a')", "'(a'", "unclosed group"),
        ("regex_replace([A], '(a)', '$2')", "'$2'", "no group 2"),
        ("to_zone([A], 'Mars/Olympus')", "'Mars/Olympus'", "time zone"),
    ]);
}

#[test]
fn every_mistake_is_reported_at_once() {
    let mapping = Mapping::from_iter([("Ext__c", "uper([Nme]) & left([Id])"), ("Fine", "[Id]"), ("ext__c ", "[Id] +")]);
    let transform = Transform::from(mapping).filter("today()").join(Join::new("school", "Code").filter("[Opn]"));
    let (main, school) = (Schema::untyped(["Id", "Name", "Code"]), Schema::untyped(["School Code", "Open"]));
    let found = transform.check_schemas(&main, &[school], &env()).unwrap_err();
    let mapping = |target: &str| Place::Mapping(target.into());
    assert_eq!(
        found.iter().map(|one| (one.place.clone(), one.code)).collect::<Vec<_>>(),
        [
            (mapping("ext__c "), "DUPLICATE_TARGET"),
            (Place::Join("school".into()), "MISSING_COLUMN"),
            (Place::JoinFilter("school".into()), "MISSING_COLUMN"),
            (Place::Filter, "BAD_EXPRESSION"),
            (mapping("Ext__c"), "MISSING_COLUMN"),
            (mapping("Ext__c"), "BAD_EXPRESSION"),
            (mapping("Ext__c"), "BAD_EXPRESSION"),
            (mapping("ext__c "), "BAD_EXPRESSION"),
        ]
    );
    assert_eq!(rowsync_core::Error::from(found).remedy(), Remedy::FixJob);
}

#[test]
fn a_repeated_header_matters_only_if_it_is_used() {
    let schema = Schema::untyped(["id", "name", "id"]);
    assert!(only("[name]").check_schemas(&schema, &[], &env()).is_ok());
    let found = only("[id]").check_schemas(&schema, &[], &env()).unwrap_err();
    assert!(found[0].message.contains("columns 1 and 3"), "{found}");
}

#[test]
fn a_transform_can_be_checked_before_its_source_and_secret_are_known() {
    assert!(only("pseudonym([Anything])").check(&Functions::default()).is_ok());
    assert!(only("pseudonim([Anything])").check(&Functions::default()).is_err());
    assert!(constant("[A]", &env()).unwrap_err().to_string().contains("cannot read a column"));
}
