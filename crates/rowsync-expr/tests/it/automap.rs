//! Pairing columns by name.

use rowsync_core::Schema;
use rowsync_core::sink::{Description, Field};
use rowsync_expr::testing::Trial;
use rowsync_expr::{Automap, Mapping, automap};

/// Fields written as `name` or `name/label`.
fn target(fields: &[&str]) -> Description {
    let field = |written: &&str| {
        let mut parts = written.split('/');
        let mut field = Field::new(parts.next().unwrap(), None);
        field.label = parts.next().map(str::to_owned);
        field
    };
    Description::new("target", fields.iter().map(field).collect())
}

/// `source>target` for each match, then `source?suggestions` for the rest.
fn outcome(found: &Automap) -> Vec<String> {
    let matched = found.matched.iter().map(|(source, target)| format!("{source}>{target}"));
    matched
        .chain(found.unmatched.iter().map(|left| format!("{}?{}", left.column, left.suggestions.join(","))))
        .collect()
}

fn pair(source: &[&str], fields: &[&str]) -> Vec<String> {
    outcome(&automap(&Schema::untyped(source.to_vec()), &target(fields), &Mapping::new(), &[]))
}

#[test]
fn case_spaces_punctuation_and_the_custom_suffix_are_ignored() {
    assert_eq!(
        pair(
            &[" first name ", "E-mail", "Source ID", "Joined on", "姓 名"],
            &["FirstName", "Email", "Source_ID__c", "Signup__c/Joined On", "姓名"]
        ),
        ["first name>FirstName", "E-mail>Email", "Source ID>Source_ID__c", "Joined on>Signup__c", "姓 名>姓名"]
    );
}

#[test]
fn the_closer_name_wins() {
    assert_eq!(pair(&["status"], &["Status__c", "Status"]), ["status>Status"]);
    assert_eq!(pair(&["E-mail", "Email"], &["Email"]), ["Email>Email", "E-mail?"]);
}

#[test]
fn it_never_guesses_between_equals() {
    assert_eq!(pair(&["Zip Code"], &["Zip_Code__c", "Postal__c/Zip Code"]), ["Zip Code?Zip_Code__c,Postal__c"]);
    assert_eq!(pair(&["Amount $", "Amount %"], &["Amount__c"]), ["Amount $?Amount__c", "Amount %?Amount__c"]);
    assert_eq!(pair(&["#"], &["%"]), ["#?"]);
}

#[test]
fn near_names_are_suggested_and_not_mapped() {
    assert_eq!(pair(&["Adress", "Shoe size", ""], &["Address__c", "Name"]), ["Adress?Address__c", "Shoe size?"]);
}

#[test]
fn the_mapping_and_exclusions_come_first() {
    let source = Schema::untyped(["Name", "First", "Notes", "Phone", "City"]);
    let explicit = Mapping::new().field("name", "upper([First])");
    let found = automap(
        &source,
        &target(&["Name", "Notes", "Phone__c", "City"]),
        &explicit,
        &["notes".into(), "Phone__c".into()],
    );
    assert_eq!(outcome(&found), ["City>City"]);
}

#[test]
fn an_open_target_takes_every_column_under_its_own_name() {
    let found =
        automap(&Schema::untyped(["Id", "Size [cm]", " "]), &Description::open_ended("tab"), &Mapping::new(), &[]);
    let row = Trial::new(found.mapping()).row([("Id", "1"), ("Size [cm]", "7")]).unwrap();
    assert_eq!(Vec::from_iter(row), [("Id".into(), "1".into()), ("Size [cm]".into(), "7".into())]);
}

#[test]
fn an_anonymized_column_is_not_copied_beside_its_disguise() {
    let source = Schema::untyped(["Email", "Born", "Id"]);
    let explicit = Mapping::from_iter([("Person", "PSEUDONYM(lower([email]))"), ("Day", "shift_date([Born], [Id])")]);
    assert_eq!(outcome(&automap(&source, &Description::open_ended("tab"), &explicit, &[])), ["Id>Id"]);
    let fields = target(&["Person", "Day", "Email", "Id"]);
    assert_eq!(outcome(&automap(&source, &fields, &explicit, &[])), ["Id>Id", "Email?Email"]);
}

#[test]
fn a_repeated_source_column_fails_the_check() {
    let source = Schema::untyped(["Id", "Id"]);
    let mapping = automap(&source, &target(&["Id"]), &Mapping::new(), &[]).mapping();
    assert_eq!(Trial::new(mapping).compile(&source).unwrap_err().code(), "AMBIGUOUS_COLUMN");
}
