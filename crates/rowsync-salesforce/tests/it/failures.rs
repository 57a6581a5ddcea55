//! Keeping failures small: bad values, locks, limits, rules and lost replies.

use std::time::Duration;

use rowsync_core::source::ReadRequest;
use rowsync_core::{Remedy, Source};
use rowsync_emulator::salesforce::{DuplicateAction, Field, RowError};
use rowsync_emulator::{Fault, When};
use rowsync_engine::{OnRemoved, Status};
use rowsync_salesforce::{AssignmentRules, DuplicateRules, Reserve, SalesforceSource, Transport};
use serde_json::json;

use crate::rig::{Rig, VENDOR, rejects};

const HEADER: &str = "Source_ID__c,Name";

/// Someone changes the field between the run's check and its first write.
fn redefine_before_writing(rig: &Rig, field: Field) {
    rig.emulator.before(When::write(), move |services| services.salesforce().add_field(VENDOR, field.clone()));
}

#[tokio::test]
async fn a_request_that_one_value_sank_is_split() {
    for rig in Rig::each(VENDOR, "Source_ID__c,Status__c").await {
        let day = |number| if number == 333 { "soon" } else { "2026-03-09" };
        rig.export_rows((0..600).map(|number| format!("K{number},{}", day(number))));
        redefine_before_writing(&rig, Field::date("Status__c"));
        let report = rig.run(&rig.job()).await;
        assert_eq!((report.rows.created, report.rejects[0].line, rig.sf().count(VENDOR)), (599, Some(335), 599));
        assert!(report.requests <= 20, "{}", report.requests);
    }
}

#[tokio::test]
async fn a_cause_that_every_row_shares_stops_the_run_early() {
    let rig = Rig::new(HEADER).await;
    rig.export_numbered(5_000);
    rig.emulator.before(When::write(), |services| services.salesforce().hide_field(VENDOR, "Name"));
    let error = rig.fail(&rig.job()).await;
    assert!(error.to_string().contains("because of the field Name"), "{error}");
    assert_eq!(rig.emulator.write_count(), 1);

    let rig = Rig::new(HEADER).await;
    rig.export_numbered(5_000);
    rig.sf().limit_chunk_rows(0);
    assert_eq!(rig.fail(&rig.job()).await.code(), "EVERY_ROW_FAILS");
    assert!(rig.emulator.write_count() < 100, "{}", rig.emulator.write_count());
}

#[tokio::test]
async fn a_few_rows_that_always_meet_a_limit_do_not_hold_up_the_rest() {
    let rig = Rig::new(HEADER).await;
    let limit = RowError::new("CANNOT_INSERT_UPDATE_ACTIVATE_ENTITY", "System.LimitException: Too many SOQL queries");
    rig.sf().add_trigger(VENDOR, move |record| if record["Name"] == "heavy" { Err(limit.clone()) } else { Ok(()) });
    rig.export_rows((0..41).map(|number| format!("K{number},{}", if number < 40 { "heavy" } else { "light" })));
    let job = rig.job();
    for _ in 0..2 {
        assert_eq!((rig.run(&job).await.rows.rejected, &*rig.table()), (40, "K40,light"));
    }
}

#[tokio::test]
async fn many_rows_that_always_meet_a_limit_do_not_hold_up_those_behind_them() {
    for rig in Rig::each(VENDOR, HEADER).await {
        let limit = RowError::new("CANNOT_INSERT_UPDATE_ACTIVATE_ENTITY", "System.LimitException: Too many queries");
        rig.sf().add_trigger(VENDOR, move |record| if record["Name"] == "heavy" { Err(limit.clone()) } else { Ok(()) });
        let heavy = if rig.transport == Transport::Composite { 1_000 } else { 300 };
        rig.export_rows((0..heavy + 3).map(|at| format!("K{at},{}", if at < heavy { "heavy" } else { "light" })));
        let rows = rig.run(&rig.job()).await.rows;
        assert_eq!((rows.rejected, rows.created), (heavy, 3), "{:?}", rig.transport);
    }
}

#[tokio::test]
async fn a_subrequest_that_meets_a_passing_fault_is_sent_again() {
    for (status, code, message) in [
        (503, "SERVER_UNAVAILABLE", "later"),
        (403, "REQUEST_LIMIT_EXCEEDED", "ConcurrentPerOrgLongTxn Limit exceeded"),
    ] {
        let errors = json!([{"errorCode": code, "message": message}]);
        let part = json!({"httpStatusCode": status, "body": errors});
        let refusal = || Fault::json(200, &json!({"compositeResponse": [part, part]}));
        let composite = || When::matching(|request| request.path.ends_with("/composite"));
        let rig = Rig::new(HEADER).await;
        rig.export_numbered(400);
        rig.emulator.inject(composite(), refusal());
        assert_eq!((rig.run(&rig.job()).await.rows.created, rig.emulator.write_count()), (400, 3));

        rig.emulator.inject(composite(), refusal());
        let source = SalesforceSource::new(rig.org.clone(), format!("SELECT Name FROM {VENDOR}"));
        let (_, batches) = source.open(&ReadRequest::new(rig.context())).await.unwrap().collect().await.unwrap();
        assert_eq!(batches[0].len(), 400);
    }
}

#[tokio::test]
async fn an_upsert_by_a_key_that_is_not_unique_is_not_sent_again_while_it_may_land() {
    let rig = Rig::of("Contact", "Email,LastName", Transport::Auto).await;
    rig.export("ann@example.com,Ash");
    rig.emulator.inject(When::write(), Fault::Hold);
    assert_eq!((rig.fail(&rig.job()).await.remedy(), rig.emulator.write_count()), (Remedy::Retry, 1));
    rig.emulator.apply_held();
    rig.run(&rig.job()).await;
    assert_eq!(rig.table(), "ann@example.com,Ash");
}

#[tokio::test]
async fn governor_limits_make_requests_smaller() {
    for rig in Rig::each(VENDOR, HEADER).await {
        rig.sf().limit_chunk_rows(60);
        rig.export_numbered(3_000);
        let report = rig.run(&rig.job()).await;
        assert_eq!((report.status, rig.sf().count(VENDOR)), (Status::Synced, 3_000));
        assert!(report.requests <= 100, "{:?} took {}", rig.transport, report.requests);
    }

    let rig = Rig::new(HEADER).await;
    rig.sf().limit_transaction_rows(450);
    rig.export_numbered(3_000);
    let report = rig.run(&rig.job()).await;
    // One composite is undone, and each collection then goes alone.
    assert_eq!((report.rows.created, rig.sf().count(VENDOR), rig.emulator.write_count()), (3_000, 3_000, 1 + 15));
}

#[tokio::test]
async fn locked_rows_are_tried_again_until_patience_ends() {
    for rig in Rig::each(VENDOR, "Source_ID__c,Account__r.Vendor_ID__c").await {
        rig.add_account("free");
        rig.sf().lock_record(&rig.add_account("busy"), 3);
        rig.sf().lock_record(&rig.add_account("stuck"), 99);
        let report = rig.sync(&rig.job(), "A,busy / B,free / C,stuck / D,busy").await;
        assert_eq!(rejects(&report), ["4 UNABLE_TO_LOCK_ROW _"]);
        assert_eq!(rig.table(), "A,busy / B,free / D,busy");
        assert!(rig.clock.elapsed() >= Duration::from_secs(31));
    }
}

#[tokio::test]
async fn the_children_of_one_parent_travel_together() {
    for rig in Rig::each(VENDOR, "Source_ID__c,Account__r.Vendor_ID__c").await {
        for parent in ["P0", "P1"] {
            rig.add_account(parent);
        }
        rig.export_rows((0..400).map(|number| format!("K{number},P{}", number % 2)));
        rig.run(&rig.job()).await;
        let records = rig.sf().records(VENDOR);
        assert!(records.chunk_by(|a, b| a["Account__c"] == b["Account__c"]).map(<[_]>::len).eq([200, 200]));
    }
}

#[tokio::test]
async fn a_request_whose_outcome_is_unknown_doubles_nothing() {
    for fault in [Fault::LoseReply, Fault::ApplyThenFail, Fault::Refuse, Fault::Throttle] {
        for nth in 1..=3 {
            for rig in Rig::each(VENDOR, HEADER).await {
                let job = rig.job().on_removed(OnRemoved::Delete);
                rig.sync(&job, "A,Ann / B,Bob").await;
                rig.emulator.inject(When::write().nth(nth), fault.clone());
                assert_eq!(rig.sync(&job, "A,Anna / C,Cy").await.status, Status::Synced);
                assert_eq!(rig.table(), "A,Anna / C,Cy", "{fault:?} at write {nth} by {:?}", rig.transport);
            }
        }
    }
}

#[tokio::test]
async fn a_request_that_lands_after_a_later_run_is_put_right() {
    let rig = Rig::new(HEADER).await;
    let job = rig.job().on_removed(OnRemoved::Delete);
    rig.emulator.inject(When::write(), Fault::Hold);
    assert_eq!(rig.sync(&job, "A,old / B,old / C,old").await.status, Status::Synced);
    rig.sync(&job, "A,new / C,old").await;
    rig.emulator.apply_held();
    assert_eq!(rig.table(), "A,old / B,old / C,old");

    rig.clock.advance(Duration::from_secs(3600));
    assert_eq!((rig.run(&job).await.rows.updated, &*rig.table()), (1, "A,new / C,old"));

    // By now nothing can land late, so a change is sent only once.
    rig.sync(&job, "A,new / C,new").await;
    rig.clock.advance(Duration::from_secs(3600));
    assert_eq!(rig.run(&job).await.requests, 0);
}

#[tokio::test]
async fn the_daily_limit_stops_a_run_at_once_and_the_next_goes_on() {
    let rig = Rig::of(VENDOR, HEADER, Transport::Collections).await;
    rig.sf().set_api_usage(97, 100);
    rig.export_numbered(1_000);
    let job = rig.job_into(rig.sink().concurrency(1));
    let error = rig.fail(&job).await;
    assert_eq!((error.code(), error.remedy()), ("DAILY_API_LIMIT", Remedy::Retry));
    assert_eq!((rig.sf().count(VENDOR), rig.emulator.write_count()), (400, 3));

    rig.clock.advance(Duration::from_secs(25 * 3600));
    assert_eq!(rig.run(&job).await.rows.created, 600);
    assert_eq!((rig.sf().count(VENDOR), rig.sf().rows_received()), (1_000, 1_000));
}

#[tokio::test]
async fn a_run_leaves_the_reserve_whole() {
    let mut rig = Rig::of(VENDOR, HEADER, Transport::Collections).await;
    rig.org = rig.org.reserve(Reserve::Percent(10));
    rig.sf().set_api_usage(86, 100);
    rig.export_numbered(2_000);
    assert_eq!(rig.fail(&rig.job()).await.code(), "API_RESERVE");
    assert_eq!((rig.sf().api_usage(), rig.sf().count(VENDOR)), (90, 600));
}

#[tokio::test]
async fn a_count_that_jumps_back_does_not_open_the_reserve() {
    let mut rig = Rig::of(VENDOR, HEADER, Transport::Collections).await;
    rig.org = rig.org.reserve(Reserve::Percent(10));
    rig.sf().set_api_usage(87, 100);
    rig.sf().set_api_usage_lag(50);
    rig.export_numbered(2_000);
    assert_eq!(rig.fail(&rig.job()).await.code(), "API_RESERVE");
    // The reply that lags hides its own request, and no more.
    assert_eq!(rig.sf().api_usage(), 91);
}

#[tokio::test]
async fn full_storage_stops_the_run() {
    for rig in Rig::each(VENDOR, HEADER).await {
        rig.sf().add_trigger(VENDOR, |_| Err(RowError::new("STORAGE_LIMIT_EXCEEDED", "storage limit exceeded")));
        rig.export_numbered(2_000);
        assert_eq!(rig.fail(&rig.job()).await.code(), "STORAGE_LIMIT_EXCEEDED");
    }
}

#[tokio::test]
async fn assignment_rules_run_only_when_asked_for() {
    for rig in Rig::each("Account", "Vendor_ID__c,Name").await {
        rig.add_account("K0");
        let assignee = rig.sf().add_assignment_rule("Account");
        let assigned = || rig.sf().records("Account").iter().filter(|record| record["OwnerId"] == *assignee).count();
        rig.export_numbered(300);
        rig.run(&rig.job()).await;
        assert_eq!(assigned(), 0);

        let rule = AssignmentRules::Rule("01Q000000000001EAA".into());
        rig.export_rows((0..300).map(|number| format!("K{number},new")));
        rig.run(&rig.job_into(rig.sink().assignment_rules(rule))).await;
        assert_eq!(assigned(), 300);
    }
}

#[tokio::test]
async fn a_duplicate_alert_rejects_a_row_unless_it_is_allowed() {
    let rig = Rig::new(HEADER).await;
    rig.sf().insert(VENDOR, json!({"Name": "Name 0"})).unwrap();
    rig.sf().add_duplicate_rule(VENDOR, "Name", DuplicateAction::Alert);
    assert_eq!(rejects(&rig.sync(&rig.job(), "K0,Name 0").await), ["2 DUPLICATES_DETECTED _"]);

    // So many rows would otherwise go by Bulk, which cannot allow it.
    rig.export_numbered(10_001);
    let report = rig.run(&rig.job_into(rig.sink().duplicate_rules(DuplicateRules::Allow))).await;
    assert_eq!((report.rows.created, rig.sf().bulk_jobs().len()), (10_001, 0));
}
