//! Upsert, update, append, marking and deleting, by each transport.

use rowsync_core::BlankPolicy;
use rowsync_emulator::salesforce::Field;
use rowsync_engine::{OnRemoved, Status};
use rowsync_expr::Mapping;
use serde_json::json;

use crate::rig::{Rig, VENDOR, rejects};

#[tokio::test]
async fn only_what_changed_is_sent() {
    for rig in Rig::each(VENDOR, "Source_ID__c,Name,Amount__c").await {
        let job = rig.job();
        let first = rig.sync(&job, "A,Ann,1 / B,Bob,2").await;
        assert_eq!((first.status, first.rows.created), (Status::Synced, 2));

        let second = rig.sync(&job, "A,Ann,1 / B,Bob,2.5").await;
        assert_eq!((second.rows.updated, second.rows.unchanged, rig.sf().rows_received()), (1, 1, 3));
        assert_eq!(rig.table(), "A,Ann,1 / B,Bob,2.5");
        assert_eq!(second.requests as usize, rig.emulator.request_count());

        rig.sf().revoke_access_tokens();
        for export in ["A,Ann,1 / B,Bob,2.5", "B,Bob,2.5 / A,Ann,1"] {
            assert_eq!(rig.sync(&job, export).await.status, Status::Unchanged);
            assert_eq!(rig.emulator.requests(), []);
        }
    }
}

#[tokio::test]
async fn a_failed_row_is_reported_with_its_line_and_is_the_only_one_sent_again() {
    for rig in Rig::each(VENDOR, "Source_ID__c,Name,Amount__c").await {
        rig.forbid_name("Bob");
        let job = rig.job();
        let report = rig.sync(&job, "A,Ann,640 / B,Bob,1 / C,Cy,16000000000000").await;
        assert_eq!((report.status, report.rows.created), (Status::Partial, 2));
        assert_eq!(rejects(&report), ["3 FIELD_CUSTOM_VALIDATION_EXCEPTION _"]);
        assert_eq!((report.rejects[0].key.as_deref(), &*report.rejects[0].message), (Some("B"), "No: not that name"));
        assert_eq!(job.status().await.unwrap().signature, None);

        rig.sf().clear_automation();
        let report = rig.run(&job).await;
        assert_eq!((report.status, report.rows.created, rig.sf().rows_received()), (Status::Synced, 1, 4));
        assert_eq!(rig.table(), "A,Ann,640 / B,Bob,1 / C,Cy,16000000000000");
        assert!(job.status().await.unwrap().signature.is_some());
    }
}

#[tokio::test]
async fn five_thousand_rows_arrive() {
    for rig in Rig::each(VENDOR, "Source_ID__c,Name").await {
        rig.export_numbered(5_000);
        assert_eq!(rig.run(&rig.job()).await.rows.created, 5_000);
        let records = rig.sf().records(VENDOR);
        assert_eq!(records.len(), 5_000);
        let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
        assert!(records.iter().all(|record| text(&record["Source_ID__c"])[1..] == text(&record["Name"])[5..]));
    }
}

#[tokio::test]
async fn a_blank_leaves_a_field_alone_unless_it_is_to_clear_it() {
    for rig in Rig::each("Account", "Vendor_ID__c,Name,Phone,AnnualRevenue").await {
        rig.sync(&rig.job(), "A,Acme,555,10 / B,Bolt,556,20").await;
        rig.sync(&rig.job(), "A,Acme 2,_,_ / B,Bolt 2,  ,21").await;
        assert_eq!(rig.table(), "A,Acme 2,555,10 / B,Bolt 2,556,21");

        let report = rig.sync(&rig.job().blank(BlankPolicy::Clear), "A,Acme 2,_,_ / B,_,557,21").await;
        assert_eq!(rejects(&report), ["3 REQUIRED_FIELD_MISSING Name"]);
        assert_eq!(rig.table(), "A,Acme 2,_,_ / B,Bolt 2,556,21");
    }
}

#[tokio::test]
async fn update_adds_nothing_and_looks_again_next_time() {
    for rig in Rig::each(VENDOR, "Source_ID__c,Name").await {
        rig.sf().insert(VENDOR, json!({"Source_ID__c": "A", "Name": "old"})).unwrap();
        let job = rig.job().update_by("Source_ID__c");
        let report = rig.sync(&job, "a,Ann / B,Bob").await;
        assert_eq!((report.rows.updated, report.rows.skipped, &*rig.table()), (1, 1, "A,Ann"));

        rig.sf().insert(VENDOR, json!({"Source_ID__c": "B"})).unwrap();
        rig.run(&job).await;
        assert_eq!(rig.table(), "A,Ann / B,Bob");
    }
}

#[tokio::test]
async fn update_by_id_takes_both_lengths() {
    for rig in Rig::each(VENDOR, "Id,Name").await {
        let [a, b] = ["A", "B"].map(|key| rig.sf().insert(VENDOR, json!({"Source_ID__c": key})).unwrap());
        let account = rig.add_account("X");
        let report = rig.sync(&rig.job().update_by("Id"), &format!("{a:.15},Ann / {b},Bob / {account},X / no,Y")).await;
        assert_eq!(rejects(&report), ["4 MALFORMED_ID Id", "5 MALFORMED_ID Id"]);
        assert_eq!(rig.select("Source_ID__c,Name"), "A,Ann / B,Bob");
    }
}

#[tokio::test]
async fn append_leaves_the_records_that_are_there() {
    for rig in Rig::each(VENDOR, "Source_ID__c,Name").await {
        rig.sf().insert(VENDOR, json!({"Source_ID__c": "A", "Name": "old"})).unwrap();
        let report = rig.sync(&rig.job().append_by("Source_ID__c"), "A,Ann / B,Bob").await;
        assert_eq!((report.rows.created, &*rig.table()), (1, "A,old / B,Bob"));
    }
}

#[tokio::test]
async fn only_the_jobs_own_rows_are_deleted() {
    for rig in Rig::each(VENDOR, "Source_ID__c,Name").await {
        rig.sf().insert(VENDOR, json!({"Source_ID__c": "Z", "Name": "staff"})).unwrap();
        let job = rig.job().on_removed(OnRemoved::Delete);
        rig.sync(&job, "A,Ann / B,Bob / C,Cy").await;
        rig.sf().delete(&rig.id("C")).unwrap();
        let report = rig.sync(&job, "A,Anna / D,Di").await;
        assert_eq!((report.status, report.rows.removed), (Status::Synced, 2));
        assert_eq!(rig.table(), "A,Anna / D,Di / Z,staff");
        assert_eq!(rig.run(&job).await.requests, 0);
    }
}

#[tokio::test]
async fn a_mark_recreates_nothing_and_is_lifted_when_the_row_returns() {
    for rig in Rig::each(VENDOR, "Source_ID__c,Name").await {
        let job = rig.job().on_removed(OnRemoved::mark([("Status__c", "'gone'")]));
        rig.sync(&job, "A,Ann / B,Bob / C,Cy").await;
        rig.sf().delete(&rig.id("C")).unwrap();
        rig.sync(&job, "A,Ann").await;
        assert_eq!(rig.select("Source_ID__c,Status__c"), "A,_ / B,gone");
        rig.sync(&job, "A,Ann / B,Bob").await;
        assert_eq!(rig.select("Source_ID__c,Status__c"), "A,_ / B,_");
    }
}

#[tokio::test]
async fn keys_that_differ_in_case_are_one_key_unless_the_field_says_otherwise() {
    let rig = Rig::new("Source_ID__c,Name").await;
    let report = rig.sync(&rig.job(), "abc1,x / ABC1,y / B,z").await;
    assert_eq!((report.rows.rejected, rig.sf().rows_received(), &*rig.table()), (2, 1, "B,z"));

    for rig in Rig::each(VENDOR, "Code__c,Name").await {
        rig.sf().add_field(VENDOR, Field::text("Code__c", 10).external_id().unique().case_sensitive());
        rig.sync(&rig.job(), "abc1,x / ABC1,y").await;
        assert_eq!(rig.select("Name,Code__c"), "x,abc1 / y,ABC1");
    }
}

#[tokio::test]
async fn a_key_that_is_not_unique_never_makes_a_twin() {
    for rig in Rig::each(VENDOR, "Code__c,Name").await {
        rig.sf().add_field(VENDOR, Field::text("Code__c", 10).external_id());
        for (code, name) in [("ABC", "1"), ("twice", "2"), ("twice", "3")] {
            rig.sf().insert(VENDOR, json!({"Code__c": code, "Name": name})).unwrap();
        }
        let report = rig.sync(&rig.job(), "abc,0 / twice,x / new,4").await;
        assert_eq!(rejects(&report), ["3 DUPLICATE_EXTERNAL_ID Code__c"]);
        assert_eq!(rig.select("Name,Code__c"), "0,ABC / 2,twice / 3,twice / 4,new");
    }
}

#[tokio::test]
async fn an_export_with_labels_is_automapped_onto_contacts_by_email() {
    for rig in Rig::each("Contact", "email,Last Name,Birthdate,Shoe size").await {
        rig.sf().insert("Contact", json!({"Email": "ann@example.com", "LastName": "old"})).unwrap();
        let job = rig.job().mapping(Mapping::new()).upsert_by("Email");
        let rows = rig.sync(&job, "Ann@Example.com,Ash,_,38 / bob@example.com,Bay,1990-02-03,44").await.rows;
        assert_eq!((rows.updated, rows.created), (1, 1));
        assert_eq!(rig.select("Email,LastName,Birthdate"), "ann@example.com,Ash,_ / bob@example.com,Bay,1990-02-03");
    }
}

#[tokio::test]
async fn a_refreshed_sandbox_starts_a_new_baseline() {
    let rig = Rig::new("Source_ID__c,Name").await;
    let job = rig.job();
    rig.sync(&job, "A,Ann / B,Bob").await;
    rig.sf().refresh_sandbox();
    rig.sync(&job, "A,Ann / B,Bobby").await;
    assert_eq!(rig.table(), "A,Ann / B,Bobby");
}
