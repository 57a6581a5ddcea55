//! Bulk jobs: their size, their failures, and runs that end while one is going.

use std::time::Duration;

use rowsync_emulator::{Fault, When};
use rowsync_engine::{OnRemoved, Status};
use rowsync_salesforce::{AssignmentRules, Transport};
use serde_json::json;

use crate::rig::{Rig, VENDOR};

async fn rig() -> Rig {
    Rig::of(VENDOR, "Source_ID__c,Name", Transport::Bulk).await
}

/// Ends a run at the first request that `when` picks, with no time for its job to finish.
async fn interrupt(rig: &Rig, job: &rowsync_engine::Pipeline, when: When) {
    let limit = json!([{"errorCode": "REQUEST_LIMIT_EXCEEDED", "message": "TotalRequests Limit exceeded."}]);
    rig.emulator.inject(when, Fault::json(403, &limit));
    assert_eq!(rig.fail(job).await.code(), "DAILY_API_LIMIT");
}

fn polls() -> When {
    When::matching(|request| request.method == "GET" && request.path.contains("/jobs/ingest/"))
}

fn states(rig: &Rig) -> Vec<String> {
    rig.sf().bulk_jobs().iter().map(|job| job["state"].as_str().unwrap().to_owned()).collect()
}

#[tokio::test]
async fn a_restarted_run_takes_up_the_job_and_sends_only_its_failures() {
    let rig = rig().await;
    rig.forbid_name("Name 7");
    rig.export_numbered(1_000);
    interrupt(&rig, &rig.job(), polls().nth(2)).await;
    assert_eq!(states(&rig), ["InProgress"]);

    let report = rig.run(&rig.job()).await;
    assert_eq!((report.rows.rejected, rig.sf().count(VENDOR), rig.sf().rows_received()), (1, 999, 1_001));
}

#[tokio::test]
async fn the_old_job_ends_before_a_changed_export_is_written() {
    let rig = rig().await;
    let job = rig.job().on_removed(OnRemoved::Delete);
    rig.sync(&job, "A,first").await;
    rig.export("A,second / B,second");
    interrupt(&rig, &job, polls()).await;

    rig.sync(&job, "A,first").await;
    rig.sf().finish_bulk_jobs();
    assert_eq!(rig.table(), "A,first");
    assert_eq!(rig.run(&job).await.requests, 0);
}

#[tokio::test]
async fn jobs_by_id_are_taken_up_too() {
    let rig = rig().await;
    let job = rig.job().on_removed(OnRemoved::Delete);
    rig.sync(&job, "A,Ann / B,Bob").await;
    rig.export("A,Ann");
    interrupt(&rig, &job, polls()).await;
    rig.run(&job).await;
    assert_eq!((&*rig.table(), rig.emulator.write_count()), ("A,Ann", 0));

    let update = rig.job().update_by("Source_ID__c");
    rig.export("A,Anna");
    interrupt(&rig, &update, polls()).await;
    rig.run(&update).await;
    assert_eq!((&*rig.table(), rig.emulator.write_count()), ("A,Anna", 0));
}

#[tokio::test]
async fn a_job_that_was_never_closed_is_aborted() {
    let rig = rig().await;
    rig.export("A,old");
    interrupt(&rig, &rig.job(), When::write().nth(3)).await;
    rig.sync(&rig.job(), "A,new").await;
    assert_eq!((states(&rig), &*rig.table()), (vec!["Aborted".to_owned(), "JobComplete".to_owned()], "A,new"));
}

#[tokio::test]
async fn a_job_that_the_org_has_forgotten_is_planned_again() {
    let rig = rig().await;
    rig.export("A,Ann");
    interrupt(&rig, &rig.job(), polls()).await;
    rig.emulator.inject(polls(), Fault::json(404, &json!([{"errorCode": "NOT_FOUND", "message": "no such job"}])));
    assert_eq!(rig.run(&rig.job()).await.status, Status::Synced);
    assert_eq!(rig.table(), "A,Ann");
}

#[tokio::test]
async fn a_slow_job_is_polled_twice_a_minute() {
    let rig = rig().await;
    rig.sf().set_bulk_polls(27);
    assert_eq!(rig.sync(&rig.job(), "A,Ann").await.status, Status::Synced);
    assert_eq!(rig.clock.elapsed(), Duration::from_millis(31_750 + 20 * 30_000));
}

#[tokio::test]
async fn a_job_that_never_ends_is_left_to_the_next_run_which_aborts_it() {
    let rig = rig().await;
    rig.sf().set_bulk_polls(100_000);
    rig.export("A,Ann");
    assert_eq!(rig.fail(&rig.job()).await.code(), "BULK_JOB_SLOW");
    rig.sf().set_bulk_polls(1);
    assert!(rig.run(&rig.job()).await.status.is_success());
    assert_eq!((&*states(&rig)[0], &*rig.table()), ("Aborted", "A,Ann"));
}

#[tokio::test]
async fn the_size_limit_cuts_between_records_by_bytes() {
    let rig = Rig::of("Account", "Vendor_ID__c,Name,Description", Transport::Bulk).await;
    let text = "üüüüüüüüüü\n\"ü\", ü";
    rig.source.set_rows((0..10).map(|number| [format!("K{number}"), "n".into(), text.into()]));
    rig.sf().set_bulk_size_limit(150);
    assert_eq!(rig.run(&rig.job_into(rig.sink().bulk_job_bytes(150))).await.rows.created, 10);
    assert_eq!(rig.sf().bulk_jobs().len(), 4);
    assert!(rig.sf().records("Account").iter().all(|record| record["Description"] == text));
}

#[tokio::test]
async fn rows_that_no_result_names_are_sent_again() {
    let rig = rig().await;
    rig.sf().lose_next_bulk_results(2);
    assert_eq!(rig.sync(&rig.job(), "A,a / B,b / C,c").await.status, Status::Synced);
    assert_eq!((&*rig.table(), rig.sf().rows_received()), ("A,a / B,b / C,c", 5));
}

#[tokio::test]
async fn a_failed_job_keeps_what_it_saved() {
    let rig = rig().await;
    rig.export_numbered(500);
    rig.sf().fail_next_bulk_job(200, "InternalServerError : at Name 200");
    let message = rig.fail(&rig.job()).await.to_string();
    assert!(message.contains("failed (InternalServerError)") && !message.contains("Name 200"), "{message}");
    assert_eq!((rig.run(&rig.job()).await.rows.created, rig.sf().rows_received()), (300, 500));
}

#[tokio::test]
async fn auto_does_without_bulk_when_the_org_refuses_or_fails_a_job() {
    for refuses in [true, false] {
        let rig = Rig::new("Source_ID__c,Name").await;
        if refuses {
            let refusal = json!([{"errorCode": "FEATURE_NOT_ENABLED", "message": "Async API not enabled"}]);
            rig.emulator.inject(When::path("/jobs/ingest"), Fault::json(400, &refusal));
        }
        rig.sf().fail_next_bulk_job(4_000, "InternalServerError : try later");
        rig.export_numbered(10_001);
        assert_eq!(rig.run(&rig.job()).await.rows.created, 10_001);
        assert_eq!((rig.sf().bulk_jobs().is_empty(), rig.sf().rows_received()), (refuses, 10_001));
    }
}

#[tokio::test]
async fn an_org_that_takes_no_compressed_upload_gets_its_rows() {
    let rig = rig().await;
    rig.sf().set_bulk_gzip(false);
    rig.export_numbered(1_000);
    assert_eq!((rig.run(&rig.job()).await.rows.created, states(&rig)), (1_000, vec!["JobComplete".to_owned()]));
}

#[tokio::test]
async fn auto_keeps_from_bulk_an_object_whose_assignment_rules_must_not_run() {
    let rule = AssignmentRules::Rule("01Q000000000001EAA".into());
    for (rules, jobs) in [(AssignmentRules::Off, 0), (rule, 1)] {
        let rig = Rig::of("account", "Vendor_ID__c,Name", Transport::Auto).await;
        rig.export_numbered(10_001);
        let report = rig.run(&rig.job_into(rig.sink().assignment_rules(rules))).await;
        assert_eq!((report.rows.created, rig.sf().bulk_jobs().len()), (10_001, jobs));
    }
}
