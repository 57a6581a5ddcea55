//! What reads records back: `compare = "live"`, column policies and undo.

use rowsync_core::{Compare, WritePolicy};
use rowsync_emulator::salesforce::Field;
use rowsync_engine::{OnRemoved, Status};
use rowsync_expr::{Mapping, Rule};
use rowsync_salesforce::Transport;
use serde_json::json;

use crate::rig::{Rig, VENDOR};

#[tokio::test]
async fn a_live_run_repairs_edits_and_deletions() {
    for rig in Rig::each(VENDOR, "Source_ID__c,Name,Amount__c").await {
        let job = rig.job().compare(Compare::Live);
        rig.sync(&job, "A,Ann,1 / B,Bob,2 / C,Cy,3").await;
        rig.sf().update(&rig.id("A"), json!({"Amount__c": 9, "Status__c": "staff"})).unwrap();
        rig.sf().delete(&rig.id("B")).unwrap();

        let rows = rig.run(&job).await.rows;
        assert_eq!((rows.created, rows.updated, rows.unchanged), (1, 1, 1));
        assert_eq!(rig.select("Source_ID__c,Amount__c,Status__c"), "A,1,staff / B,2,_ / C,3,_");
        assert_eq!(rig.run(&job).await.status, Status::Unchanged);
        assert_eq!((rig.emulator.request_count(), rig.emulator.write_count()), (2, 0));
    }
}

#[tokio::test]
async fn a_key_stays_text_in_a_query() {
    let rig = Rig::new("Source_ID__c,Name").await;
    let keys =
        ["O'Neil", "a\\", "') OR Name != ('", "50%_+&#?", "a,b", "@{x.y}", "a\nb", "Zoe\u{308}", "ÉCOLE", "x.json"];
    rig.source.set_rows(keys.map(|key| [key, "x"]));
    let job = rig.job().compare(Compare::Live);
    assert_eq!(rig.run(&job).await.rows.created, 10);
    assert_eq!(rig.run(&job).await.rows.unchanged, 10);
}

#[tokio::test]
async fn each_column_keeps_its_policy() {
    for rig in Rig::each(VENDOR, "Source_ID__c,Once__c,Name,Status__c").await {
        rig.sf().add_field(VENDOR, Field::text("Once__c", 9).create_only());
        let policies = [
            ("Once__c", WritePolicy::OnCreate),
            ("Name", WritePolicy::FillEmpty),
            ("Status__c", WritePolicy::KeepEdits),
        ];
        let key = Mapping::new().field("Source_ID__c", "[Source_ID__c]");
        let mapping = policies.into_iter().fold(key, |mapping, (name, policy)| {
            mapping.field_with(name, Rule::new(format!("[{name}]")).write(policy))
        });
        let job = rig.job().mapping(mapping);
        rig.sync(&job, "A,1,Ann,new / B,1,_,new").await;
        rig.sf().update(&rig.id("A"), json!({"Status__c": "mine"})).unwrap();

        let report = rig.sync(&job, "A,2,Anna,open / B,2,Bob,open / C,2,Cy,open").await;
        assert_eq!(rig.table(), "A,1,Ann,mine / B,1,Bob,open / C,2,Cy,open");
        assert!(report.conflicts.iter().map(|conflict| conflict.key.as_deref()).eq([Some("A")]));
    }
}

#[tokio::test]
async fn undo_takes_back_creates_updates_and_deletes_but_not_edits() {
    for rig in Rig::each(VENDOR, "Source_ID__c,Name,Amount__c,Signup__c").await {
        let job = rig.job().undo(true).on_removed(OnRemoved::Delete);
        rig.sync(&job, "A,Ann,1.5,_ / B,Bob,2,2024-01-31 / C,Cy,3,_").await;
        rig.sync(&job, "A,Anna,9,2025-05-05 / C,Cyd,3,_ / D,Di,4,_").await;
        rig.sf().update(&rig.id("C"), json!({"Name": "mine"})).unwrap();

        let report = job.undo_last().await.unwrap();
        assert_eq!(rig.table(), "A,Ann,1.5,_ / B,Bob,2,2024-01-31 / C,mine,3,_");
        assert_eq!(report.conflicts.len(), 1);
        assert_eq!(rig.run(&job).await.status, Status::Blocked);
    }
}

#[tokio::test]
async fn undo_keeps_a_record_that_another_user_has_worked_on() {
    let rig = Rig::new("Source_ID__c,Name").await;
    let ours = rig.sf().records("User")[0]["Id"].clone();
    rig.sf().add_field(VENDOR, Field::lookup("LastModifiedById", "User").read_only().default_value(ours));
    let job = rig.job().undo(true);
    rig.sync(&job, "A,Ann / B,Bob").await;
    let theirs = rig.sf().insert("User", json!({"Username": "staff@example.com"})).unwrap();
    rig.sf().update(&rig.id("B"), json!({"Status__c": "called", "LastModifiedById": theirs})).unwrap();
    job.undo_last().await.unwrap();
    assert_eq!(rig.table(), "B,Bob");
}

#[tokio::test]
async fn many_keys_are_read_by_lists_or_by_a_scan_whichever_is_cheaper() {
    // About 50 of these keys fill one query, so 3,000 take 12 requests, and a scan of them 2.
    let row = |number| format!("{number:0>200},x");
    for (strangers, most_requests) in [(0, 4), (30_000, 14)] {
        let rig = Rig::of(VENDOR, "Source_ID__c,Name", Transport::Composite).await;
        for number in 0..strangers {
            rig.sf().insert(VENDOR, json!({"Source_ID__c": format!("S{number}")})).unwrap();
        }
        rig.export_rows((0..3_000).map(row));
        rig.run(&rig.job()).await;
        let report = rig.run(&rig.job().compare(Compare::Live)).await;
        assert_eq!(report.rows.unchanged, 3_000);
        assert!(report.requests <= most_requests, "{} requests beside {strangers} records", report.requests);
    }
}

#[tokio::test]
async fn a_stored_percentage_under_one_is_compared_kept_and_put_back() {
    for rig in Rig::each(VENDOR, "Source_ID__c,Rate__c").await {
        rig.sf().add_field(VENDOR, Field::percent("Rate__c", 5, 2));
        let rate = Rule::new("[Rate__c]").write(WritePolicy::KeepEdits);
        let mapping = Mapping::new().field("Source_ID__c", "[Source_ID__c]").field_with("Rate__c", rate);
        let job = rig.job().mapping(mapping).compare(Compare::Live).undo(true).on_removed(OnRemoved::Delete);
        rig.sync(&job, "A,0.5% / B,0.5% / C,0.5%").await;
        assert_eq!(rig.run(&job).await.status, Status::Unchanged);
        rig.sf().update(&rig.id("B"), json!({"Rate__c": 0.25})).unwrap();
        rig.sync(&job, "A,7% / B,7%").await;
        assert_eq!(rig.table(), "A,7 / B,0.25");
        job.undo_last().await.unwrap();
        assert_eq!(rig.table(), "A,0.5 / B,0.25 / C,0.5");
    }
}

#[tokio::test]
async fn a_key_is_found_however_its_letters_fold() {
    for key in ["ΑΣ", "İZ", "STRAẞE"] {
        for field in [Field::text("Code__c", 9).external_id(), Field::text("Code__c", 9).external_id().unique()] {
            let rig = Rig::new("Code__c,Name").await;
            rig.sf().add_field(VENDOR, field);
            let job = rig.job().on_removed(OnRemoved::Delete);
            rig.sync(&job, &format!("a,1 / {key},1")).await;
            rig.sync(&job, &format!("a,1 / {key},2")).await;
            assert_eq!(rig.run(&job.clone().compare(Compare::Live)).await.rows.unchanged, 2, "{key}");
            rig.sync(&job, "a,1").await;
            assert_eq!(rig.table(), "a,1", "{key}");
        }
    }
}
