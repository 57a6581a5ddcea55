//! A transform through serde.

use rowsync_core::{BlankPolicy, WritePolicy};
use rowsync_expr::{Duplicates, Functions, Join, Mapping, Missing, Rule, Transform};
use serde_json::json;

#[test]
fn every_setting_comes_back_in_order() {
    let status = Rule::new("upper([Status])").write(WritePolicy::KeepEdits).blank(BlankPolicy::Leave);
    let join = Join::new("school", [("trim([Site])", "Code"), ("[Year]", "Year")]);
    let join =
        join.missing(Missing::Drop).duplicates(Duplicates::First).filter("[Open]").with_min_match(0.95).match_case();
    let transform = Transform::from(Mapping::new().field("Z", "pseudonym([Id])").field_with("A", status))
        .join(join)
        .join(Join::new("size", "Size [cm]"))
        .filter("[Status] <> 'test'");
    let text = serde_json::to_string(&transform).unwrap();
    assert_eq!(serde_json::from_str::<Transform>(&text).unwrap(), transform);
    assert!(text.contains(r#""mapping":{"Z":"pseudonym([Id])","A":{"value""#), "{text}");
}

#[test]
fn short_forms_are_read() {
    let read = |join| serde_json::from_value::<Join>(join).unwrap();
    assert_eq!(read(json!({"name": "a", "on": "Code"})), Join::new("a", [("[Code]", "Code")]));
    assert_eq!(read(json!({"name": "a", "on": ["X", "Y"]})), Join::new("a", ["X", "Y"]));
    assert_eq!(read(json!({"name": "a", "on": "X", "min_match": "95%"})).min_match(), Some(0.95));
}

#[test]
fn what_it_cannot_hold_is_refused() {
    let cases = [
        (json!({"secret": "x"}), "unknown field `secret`"),
        (json!({"joins": [{"name": "a", "on": "X", "csv": "a.csv"}]}), "unknown field `csv`"),
        (json!({"joins": [{"name": "a", "on": "X", "min_match": 95}]}), "from 0 to 1"),
        (json!({"mapping": {"A": 1}}), "an expression in quotes"),
        (json!({"mapping": {"A": {"value": "1", "wirte": "always"}}}), "unknown field `wirte`"),
    ];
    for (written, words) in cases {
        let error = serde_json::from_value::<Transform>(written).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn a_repeated_target_is_not_lost_in_reading() {
    let transform: Transform = serde_json::from_str(r#"{"mapping": {"A": "1", "A": "2"}}"#).unwrap();
    assert_eq!(transform.check(&Functions::default()).unwrap_err()[0].code, "DUPLICATE_TARGET");
}
