use rowsync_emulator::salesforce::DuplicateAction;

use super::*;

#[tokio::test]
async fn a_validation_rule_sees_the_whole_record() {
    let sf = Session::start().await;
    sf.org().add_validation_rule(VENDOR, "Needs an amount", |record| {
        record["Active__c"] == true && record["Amount__c"].is_null()
    });
    sf.org().insert(VENDOR, json!({"Source_ID__c": "a", "Active__c": true})).unwrap();
    let rows = json!([{"Source_ID__c": "a", "Name": "A"}, {"Source_ID__c": "b"}]);
    assert_eq!(sf.upsert(rows.clone()).await, ["FIELD_CUSTOM_VALIDATION_EXCEPTION", "ok"]);
    sf.org().clear_automation();
    assert_eq!(sf.upsert(rows).await, ["ok", "ok"]);
}

#[tokio::test]
async fn a_locked_parent_fails_its_children_for_a_while() {
    let sf = Session::start().await;
    let parent = sf.org().insert("Account", json!({"Name": "Acme"})).unwrap();
    sf.org().lock_record(&parent, 2);
    let rows = json!([{"Source_ID__c": "a", "Account__c": parent}, {"Source_ID__c": "b", "Account__c": parent}, {"Source_ID__c": "c"}]);
    for verdict in ["UNABLE_TO_LOCK_ROW", "UNABLE_TO_LOCK_ROW", "ok"] {
        assert_eq!(sf.upsert(rows.clone()).await, [verdict, verdict, "ok"]);
    }
}

#[tokio::test]
async fn a_large_chunk_meets_a_governor_limit() {
    let sf = Session::start().await;
    sf.org().limit_chunk_rows(2);
    assert_eq!(sf.upsert(vendors(0..3)).await, ["CANNOT_INSERT_UPDATE_ACTIVATE_ENTITY"; 3]);
    assert_eq!(sf.upsert(vendors(0..2)).await, ["ok"; 2]);
}

#[tokio::test]
async fn only_an_alert_yields_to_allow_save() {
    for (action, allowed) in [(DuplicateAction::Alert, "ok"), (DuplicateAction::Block, "DUPLICATES_DETECTED")] {
        let sf = Session::start().await;
        sf.org().add_duplicate_rule(VENDOR, "Name", action);
        let rows = json!([{"Source_ID__c": "a", "Name": "Jo"}, {"Source_ID__c": "b", "Name": "JO"}]);
        assert_eq!(sf.upsert(rows.clone()).await, ["ok", "DUPLICATES_DETECTED"]);
        let request = sf.request("PATCH", UPSERT).header("Sforce-Duplicate-Rule-Header", "allowSave=true");
        assert_eq!(verdicts(&answer(request.json(&records(VENDOR, rows))).await.1), ["ok", allowed]);
    }
}

#[tokio::test]
async fn assignment_rules_run_unless_turned_off() {
    let sf = Session::start().await;
    let assignee = sf.org().add_assignment_rule(VENDOR);
    let request = sf.request("PATCH", UPSERT).header("Sforce-Auto-Assign", "FALSE");
    answer(request.json(&records(VENDOR, vendors(0..2)))).await;
    sf.upsert(vendors(1..2)).await;
    assert_eq!(sf.column(VENDOR, "OwnerId"), json!([sf.column("User", "Id")[0], assignee]));
}
