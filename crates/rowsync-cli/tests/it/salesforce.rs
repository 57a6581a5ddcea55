//! The main job, into Salesforce.

use rowsync_emulator::{Fault, When};
use serde_json::json;

use crate::desk::{Desk, Ran, TO_SALESFORCE, export};

const OBJECT: &str = "Vendor_Record__c";

#[tokio::test]
async fn only_what_changed_is_sent() {
    let desk = Desk::new(TO_SALESFORCE).await;
    let org = desk.emulator.salesforce();
    assert_eq!(desk.json("run job.toml", 0)["rows"]["created"], 2);
    assert_eq!((org.count(OBJECT), org.rows_received()), (2, 2));

    desk.edit("export.csv", "20.5", "21");
    let report = desk.json("run job.toml", 0);
    let rows =
        json!({"read": 2, "created": 0, "updated": 1, "unchanged": 1, "skipped": 0, "rejected": 0, "removed": 0});
    assert_eq!((&report["status"], &report["rows"]), (&json!("synced"), &rows));
    assert_eq!((org.count(OBJECT), org.rows_received()), (2, 3));
    assert_eq!(org.find(OBJECT, "Source_ID__c", "V-2").unwrap()["Amount__c"].as_f64(), Some(21.0));

    desk.emulator.reset_requests();
    assert_eq!(desk.json("run job.toml", 0)["status"], "unchanged");
    desk.write("export.csv", "Amount,Record ID,Name\n21,V-2,Grace\n10,V-1,Ada\n");
    let reordered = desk.json("run job.toml", 0);
    assert_eq!((&reordered["status"], &reordered["requests"]), (&json!("unchanged"), &json!(0)));
    assert_eq!(reordered["signature"], report["signature"]);
    assert!(desk.emulator.requests().is_empty());
}

#[tokio::test]
async fn a_refused_row_is_the_only_one_sent_again() {
    let desk = Desk::new(TO_SALESFORCE).await;
    let org = desk.emulator.salesforce();
    org.add_validation_rule(OBJECT, "Not today", |record| record["Name"] == "Grace");
    let report = desk.json("run job.toml", 3);
    assert_eq!(report["status"], "partial");
    assert_eq!((&report["rejects"][0]["line"], &report["rejects"][0]["key"]), (&json!(3), &json!("V-2")));
    let standing = desk.json("status job.toml", 0);
    assert_eq!((&standing["signature"], &standing["owed"]), (&json!(null), &json!(1)));

    org.clear_automation();
    let before = org.rows_received();
    let report = desk.json("run job.toml", 0);
    assert_eq!((org.rows_received() - before, org.count(OBJECT)), (1, 2));
    assert_eq!(desk.json("status job.toml", 0)["signature"], report["signature"]);
}

#[tokio::test]
async fn five_thousand_rows_arrive() {
    let desk = Desk::new(TO_SALESFORCE).await;
    desk.write("export.csv", export(1..=5000));
    let report = desk.json("run job.toml", 0);
    let org = desk.emulator.salesforce();
    assert_eq!(org.count(OBJECT), 5000);
    assert_eq!(org.find(OBJECT, "Source_ID__c", "04999").unwrap()["Amount__c"].as_f64(), Some(4999.5));
    assert_eq!(report["requests"], desk.emulator.request_count());
}

#[tokio::test]
async fn bad_input_stops_the_run_with_a_clear_error() {
    let desk = Desk::new(TO_SALESFORCE).await;
    desk.write("export.csv", "Record ID,Name,Amonut\nV-1,Ada,1\n").run("run job.toml").ends(1);
    desk.write("export.csv", "").run("run job.toml").ends(1);
    desk.write("export.csv", export(1..3));
    desk.emulator.inject(When::token(), Fault::json(400, &json!({"error": "invalid_client"})));
    desk.run("run job.toml").ends(1);
    desk.edit("job.toml", "\"[Name]\"", "\"trim([Name]\"").run("run job.toml").ends(2);
    assert_eq!(desk.emulator.write_count(), 0);
    insta::assert_snapshot!(desk.transcript());
}

#[tokio::test]
async fn blank_and_repeated_keys_reject_their_rows() {
    let desk = Desk::new(TO_SALESFORCE).await;
    desk.write("export.csv", "Record ID,Name,Amount\nV-1,Ada,1\n,Nobody,2\nV-2,Grace,3\nV-2,Again,4\n");
    let report = desk.json("run job.toml", 3);
    let mut lines: Vec<_> =
        report["rejects"].as_array().unwrap().iter().map(|reject| reject["line"].as_u64()).collect();
    lines.sort();
    assert_eq!(lines, [Some(3), Some(4), Some(5)]);
    assert_eq!(desk.emulator.salesforce().count(OBJECT), 1);
}

#[tokio::test]
async fn a_secret_is_read_only_when_it_is_needed() {
    let desk = Desk::new(TO_SALESFORCE).await;
    Ran::of(&mut desk.bare("preview job.toml")).ends(0).says("Grace");
    Ran::of(&mut desk.bare("status job.toml")).ends(0).says("has never run");
    Ran::of(&mut desk.bare("run job.toml")).ends(1).says("SF_CLIENT_ID is not set");
}

#[tokio::test]
async fn the_emulator_has_state_of_its_own_and_must_be_on_loopback() {
    let desk = Desk::new(TO_SALESFORCE).await;
    desk.run("run job.toml").ends(0);
    Ran::of(&mut desk.bare("status job.toml")).ends(0).says("has never run");
    let refused = Ran::of(&mut desk.bare("status job.toml --json --emulator http://emulator.invalid")).ends(2);
    assert_eq!(refused.says("on this machine").lines()[0]["status"], "failed");
    desk.edit("job.toml", "https://acme.my.salesforce.com", desk.emulator.url());
    desk.run("run job.toml").ends(2).says("is not an org's My Domain");
}

#[tokio::test]
async fn automap_does_not_take_a_sources_id_for_the_records() {
    let job = TO_SALESFORCE.replace("[map]", "automap = true\n[map]").replace("Name = \"[Name]\"", "");
    let desk = Desk::new(&job).await;
    desk.write("export.csv", "Record ID,id,Name,Amount\nV-1,7,Ada,1\n").run("run job.toml").ends(0);
    assert_eq!(desk.emulator.salesforce().records(OBJECT)[0]["Name"], "Ada");
}
