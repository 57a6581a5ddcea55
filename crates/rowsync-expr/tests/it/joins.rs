//! Lookups and row filters.

use rowsync_core::{Batch, Problem, Remedy, Result, Schema, Value};
use rowsync_expr::testing::{Table, Trial};
use rowsync_expr::{Duplicates, Join, Mapped, Mapping, Missing, Transform};

use crate::sample::{env, line, only};

fn students() -> Table {
    Table::new(["Id", "Code"], [["1", "N"], ["2", " s "], ["3", "W"], ["4", ""]])
}

fn schools() -> Table {
    Table::new(["Code", "Name"], [["N", "North"], ["S", "South"], ["", "No code"], ["", "None either"]])
}

fn school() -> Join {
    Join::new("school", "Code")
}

fn with(join: Join) -> Transform {
    Transform::from(Mapping::from_iter([("Id", "[Id]"), ("School", "School.[name]")])).join(join)
}

fn run(transform: Transform, main: &Table, lookups: &[Table]) -> Result<Mapped> {
    let trial = lookups.iter().cloned().fold(Trial::new(transform), Trial::lookup);
    Ok(trial.compile(&main.schema)?.apply(&main.batch()))
}

fn lines(mapped: &Mapped) -> Vec<String> {
    mapped.batch.rows().map(line).collect()
}

fn rates(mapped: &Mapped) -> Vec<(u64, u64)> {
    mapped.matches.iter().map(|count| (count.matched, count.looked_up)).collect()
}

fn message(mapped: &Mapped, row: usize) -> &str {
    mapped.batch.row(row).unwrap().problem().unwrap().message()
}

#[test]
fn a_row_without_a_match_is_blank_rejected_or_dropped() {
    let rests: [(_, &[&str]); 3] = [
        (Missing::Blank, &["4: 3|", "5: 4|"]),
        (Missing::Reject, &["4: 3| !NO_MATCH", "5: 4| !NO_MATCH"]),
        (Missing::Drop, &[]),
    ];
    for (missing, rest) in rests {
        let mapped = run(with(school().missing(missing)), &students(), &[schools()]).unwrap();
        assert_eq!(lines(&mapped), [&["2: 1|North", "3: 2|South"], rest].concat());
        assert_eq!(rates(&mapped), [(2, 4)]);
    }
    let mapped = run(with(school().missing(Missing::Reject)), &students(), &[schools()]).unwrap();
    assert_eq!(message(&mapped, 2), "the join \"school\" has no match for [Code]: \"W\"");
}

#[test]
fn keys_are_compared_as_text() {
    let main = Table::new(
        ["Id", "Code"],
        [Value::from(42), "007".into(), "Zoe\u{308}".into(), "ab".into()].map(|code| [Value::Blank, code]),
    );
    let table = Table::new(["Code", "Name"], [["42", "number"], ["7", "seven"], ["Zoë", "accent"], ["AB", "case"]]);
    let found = |join| lines(&run(with(join), &main, std::slice::from_ref(&table)).unwrap());
    assert_eq!(found(school()), ["2: |number", "3: |", "4: |accent", "5: |case"]);
    assert_eq!(found(school().match_case())[3], "5: |");
}

#[test]
fn several_columns_must_all_match() {
    let main = Table::new(["Id", "A", "B"], [["1", "1", "11"], ["2", "11", "1"], ["3", "1", "1"], ["4", "111", ""]]);
    let table = Table::new(["A", "B", "Name"], [["1", "11", "first"], ["11", "1", "second"], ["111", "", "partial"]]);
    let mapped = run(with(Join::new("school", ["A", "B"])), &main, &[table]).unwrap();
    assert_eq!(lines(&mapped), ["2: 1|first", "3: 2|second", "4: 3|", "5: 4|"]);
}

#[test]
fn joins_chain_and_each_has_its_match_rate() {
    let transform = Transform::from(Mapping::new().field("Where", "join(' at ', section.[Course], school.[Name])"))
        .join(Join::new("enrolment", [("pad_left([Id], 3, '0')", "Student")]))
        .join(Join::new("section", [("enrolment.[Section]", "Id")]))
        .join(Join::new("school", [("section.[School]", "Code")]));
    assert_eq!(transform.wanted(None), ["Id"]);
    assert_eq!(transform.wanted(Some("section")), ["Id", "School", "Course"]);
    let enrolments = Table::new(["Student", "Section"], [["001", "a"], ["002", "b"], ["003", "gone"]]);
    let sections = Table::new(["Id", "Course", "School"], [["a", "Art", "N"], ["b", "Biology", "?"]]);
    let mapped = run(transform, &students(), &[enrolments, sections, schools()]).unwrap();
    assert_eq!(lines(&mapped), ["2: Art at North", "3: Biology", "4: ", "5: "]);
    assert_eq!(rates(&mapped), [(3, 4), (2, 4), (1, 4)]);
}

fn repeated() -> Table {
    Table::new(["Code", "Name", "Open"], [["N", "Old North", "no"], ["S", "South", "yes"], ["n ", "North", "yes"]])
}

#[test]
fn a_repeated_key_names_both_lines() {
    let error = run(with(school()), &students(), &[repeated()]).unwrap_err();
    assert_eq!((error.code(), error.remedy()), ("DUPLICATE_LOOKUP_KEY", Remedy::FixData));
    assert!(error.to_string().starts_with("the table of the join \"school\" has the same key on lines 2 and 4."));

    let mapped = run(with(school().duplicates(Duplicates::Reject)), &students(), &[repeated()]).unwrap();
    assert_eq!(lines(&mapped)[..2], ["2: 1| !DUPLICATE_LOOKUP_KEY", "3: 2|South"]);
    assert!(message(&mapped, 0).ends_with("lines 2 and 4"));
}

#[test]
fn the_first_row_or_a_filter_settles_a_repeated_key() {
    let first = |join| lines(&run(with(join), &students(), &[repeated()]).unwrap()).remove(0);
    assert_eq!(first(school().duplicates(Duplicates::First)), "2: 1|Old North");
    assert_eq!(first(school().filter("[Open]")), "2: 1|North");
}

#[test]
fn a_lookup_row_that_cannot_be_read_is_never_taken_for_a_miss() {
    let mut damaged = Batch::new(2);
    damaged.end_rejected_row(9, Problem::new("SHORT_ROW", "the row is cut short"));
    let lookups = vec![(schools().schema, vec![schools().batch(), damaged])];
    let program = with(school().missing(Missing::Drop)).compile(&students().schema, lookups, &env()).unwrap();
    let mapped = program.apply(&students().batch());
    assert_eq!(lines(&mapped), ["2: 1|North", "3: 2|South", "4: 3| !BAD_LOOKUP_ROW"]);
    assert!(message(&mapped, 2).contains("line 9"));

    let mapped = run(with(school().filter("[Name] = 'North' or [Name] > 1")), &students(), &[schools()]).unwrap();
    assert_eq!(lines(&mapped)[..2], ["2: 1|North", "3: 2| !BAD_LOOKUP_ROW"]);
}

#[test]
fn a_filter_runs_before_the_joins_unless_it_reads_one() {
    let before = run(with(school().missing(Missing::Reject)).filter("[Id] < 3"), &students(), &[schools()]).unwrap();
    assert_eq!((lines(&before), rates(&before)), (vec!["2: 1|North".into(), "3: 2|South".into()], vec![(2, 2)]));
    let after = run(with(school()).filter("school.[Name] = 'south'"), &students(), &[schools()]).unwrap();
    assert_eq!((lines(&after), rates(&after)), (vec!["3: 2|South".into()], vec![(2, 4)]));
}

#[test]
fn an_error_in_the_filter_rejects_the_row_and_keeps_its_key() {
    let main = Table::new(["Id", "Grade"], [["1", "9"], ["2", "K"], ["3", "2"], ["4", ""]]);
    let mapped = run(only("[Id]").filter("[Grade] > 5"), &main, &[]).unwrap();
    assert_eq!(lines(&mapped), ["2: 1", "3: 2 !NOT_A_NUMBER"]);
    assert_eq!(message(&mapped, 1), "in the filter: [Grade]: \"K\" is not a number");
}

#[test]
fn joins_are_checked() {
    let cases = [
        (only("[Name]").join(school()), "did you mean school.[Name]?"),
        (only("shcool.[Name]").join(school()), "did you mean school?"),
        (only("1").join(Join::new("school", [("school.[Code]", "Code")])), "the joins before it"),
        (only("1").join(Join::new("my school", "Code")), "letters, digits and _"),
        (only("1").join(school().with_min_match(95.0)), "from 0 to 1"),
        (only("1").join(school().filter("[Id] = 1")), "the table of the join \"school\" has no column \"Id\""),
        (only("1").join(school()).join(school()), "another join has this name"),
        (only("1").join(school()).join(Join::new("other", "Code")), "no table was given"),
    ];
    for (transform, words) in cases {
        let found = transform.check_schemas(&Schema::untyped(["Id", "Code"]), &[schools().schema], &env()).unwrap_err();
        assert!(found.to_string().contains(words), "{found}");
    }
}
