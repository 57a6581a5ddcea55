//! Settings as a job file spells them.

use rowsync_salesforce::{ApiVersion, AssignmentRules, DuplicateRules, Reserve, Transport};
use serde_json::{from_value, json};

#[test]
fn settings_are_read_with_or_without_quotes() {
    for spelling in [json!(62), json!(62.0), json!("62.0"), json!("v62.0")] {
        assert_eq!(from_value::<ApiVersion>(spelling).unwrap().to_string(), "62.0");
    }
    assert_eq!(from_value::<Reserve>(json!(500)).unwrap(), Reserve::Requests(500));
    assert_eq!(from_value::<Reserve>(json!("10%")).unwrap(), Reserve::Percent(10));
    assert_eq!(from_value::<AssignmentRules>(json!(true)).unwrap(), AssignmentRules::Active);
    assert_eq!(
        from_value::<AssignmentRules>(json!("01Q000000000001")).unwrap(),
        AssignmentRules::Rule("01Q000000000001EAA".into())
    );
    assert_eq!(from_value::<Transport>(json!("bulk")).unwrap(), Transport::Bulk);
    assert_eq!(from_value::<DuplicateRules>(json!("allow")).unwrap(), DuplicateRules::Allow);
}

#[test]
fn a_bad_setting_says_what_is_expected() {
    assert!(from_value::<ApiVersion>(json!("40.0")).unwrap_err().to_string().contains("from \"52.0\" on"));
    assert!(from_value::<Reserve>(json!("100%")).unwrap_err().to_string().contains("such as \"10%\""));
    assert!(from_value::<AssignmentRules>(json!("Leads")).unwrap_err().to_string().contains("rule's id"));
}
