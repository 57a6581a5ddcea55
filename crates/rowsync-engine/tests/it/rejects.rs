//! Rows that cannot be synced.

use rowsync_core::sink::Field;
use rowsync_core::{Compare, Kind, MemorySink};
use rowsync_engine::Status::{Failed, Partial, Synced, Unchanged};
use rowsync_engine::{OnBadRow, Report};
use serde_json::json;

use crate::world::{Refusal, World, counts, many, plain, run};

fn amounts() -> World {
    World::with_sink(MemorySink::with_fields(vec![Field::new("Id", None), Field::new("Amount", Some(Kind::Number))]))
}

fn rejects(report: &Report) -> Vec<(u64, &str)> {
    report.rejects.iter().map(|reject| (reject.line.unwrap(), reject.code.as_str())).collect()
}

#[tokio::test]
async fn a_bad_value_rejects_its_row_and_keeps_the_signature_from_being_stored() {
    let world = amounts();
    let pipeline = world.pipeline().upsert_by("Id").compare(Compare::LastRun);
    let report = world.sync(&pipeline, "Id,Amount / 1,5 / V-9,about 12", Partial).await;
    let json = serde_json::to_value(&report).unwrap();
    assert_eq!(
        json["rows"],
        json!({"read": 2, "created": 1, "updated": 0, "unchanged": 0, "skipped": 0, "rejected": 1, "removed": 0})
    );
    let reject = &json["rejects"][0];
    assert_eq!([&reject["line"], &reject["key"], &reject["column"]], [&json!(3), &json!("V-9"), &json!("Amount")]);
    assert!(report.rejects[0].message.contains("about 12"));
    assert_eq!(
        report.message,
        "2 read, 1 created, 1 rejected. Rejected: 1 row for NOT_A_NUMBER in \"Amount\". The next run tries them again."
    );
    let standing = pipeline.status().await.unwrap();
    assert_eq!((standing.signature, standing.owed, standing.last_success), (None, 1, None));

    assert!(report.is_news() && !run(&pipeline, Partial).await.is_news());
    let fixed = world.sync(&pipeline, "Id,Amount / 1,5 / V-9,12", Synced).await;
    assert_eq!((counts(&fixed), world.sink.changes()), ([1, 0, 1, 0, 0, 0], 2));
    assert!(fixed.is_news() && !run(&pipeline, Unchanged).await.is_news());
    assert_eq!(pipeline.status().await.unwrap().signature, fixed.signature);
}

#[tokio::test]
async fn a_blank_or_repeated_key_rejects_all_its_rows() {
    let world = World::new("Id,Name");
    let report = world.sync(&world.pipeline().upsert_by("Id"), "Id,Name / 1,a / _,b / 2,c / 1 ,d / 1,a", Partial).await;
    assert_eq!(rejects(&report), [(2, "DUPLICATE_KEY"), (3, "BLANK_KEY"), (5, "DUPLICATE_KEY"), (6, "DUPLICATE_KEY")]);
    assert_eq!(counts(&report), [1, 0, 0, 0, 4, 0]);
    world.holds("2,c");
}

#[tokio::test]
async fn a_key_on_two_target_rows_changes_neither() {
    let world = World::new("Id,Name / 1,x / 1,y");
    let report = world.sync(&world.pipeline().upsert_by("Id"), "Id,Name / 1,a", Partial).await;
    assert_eq!(rejects(&report), [(2, "DUPLICATE_TARGET_KEY")]);
    world.holds("1,x / 1,y");
}

#[tokio::test]
async fn stop_and_the_keyless_actions_write_nothing() {
    let world = amounts();
    let base = world.pipeline();
    for pipeline in [base.clone().upsert_by("Id").on_bad_row(OnBadRow::Stop), base.clone().replace(), base.append()] {
        let report = world.sync(&pipeline, "Id,Amount / 1,5 / 2,n/a", Failed).await;
        assert_eq!((rejects(&report), counts(&report)), (vec![(3, "NOT_A_NUMBER")], [0, 0, 0, 1, 1, 0]));
        assert_eq!(world.sink.changes(), 0);
    }
}

#[tokio::test]
async fn rows_that_a_partial_run_changed_are_put_back_when_the_export_is() {
    let world = amounts();
    let pipeline = world.pipeline().upsert_by("Id").compare(Compare::LastRun);
    world.sync(&pipeline, "Id,Amount / 1,5 / 2,6", Synced).await;
    world.sync(&pipeline, "Id,Amount / 1,50 / 2,bad", Partial).await;
    world.sync(&pipeline, "Id,Amount / 1,5 / 2,6", Synced).await;
    world.holds("1,5 / 2,6");
}

#[tokio::test]
async fn one_cause_is_reported_once_however_many_rows_have_it() {
    let world = amounts();
    let export = (0..1500).fold("Id,Amount".to_owned(), |text, id| text + &format!(" / {id},x"));
    let report = world.sync(&world.pipeline().upsert_by("Id"), &export, Partial).await;
    assert_eq!((report.causes.len(), report.causes[0].rows, report.rejects.len()), (1, 1500, 1000));
}

#[tokio::test]
async fn too_many_rows_are_refused() {
    let world = World::new("Id");
    let report = world.sync(&world.pipeline().upsert_by("Id").max_rows(2), "Id / 1 / 2 / 3", Failed).await;
    assert_eq!((report.error.unwrap().code(), world.sink.changes()), ("TOO_MANY_ROWS", 0));
}

#[tokio::test]
async fn rows_of_an_append_that_the_target_refuses_are_not_promised_again() {
    let world = World::new("Id");
    *world.refusal.lock().unwrap() = Some(Refusal::EveryRow);
    let report = world.sync(&world.pipeline().append(), "Id / 1", Partial).await;
    assert!(report.message.ends_with("With no key, they are not sent again."), "{report}");
}

#[tokio::test]
async fn a_job_whose_rows_are_all_rejected_goes_on_saying_why() {
    let world = World::new("Id,Name");
    let pipeline = world.pipeline().upsert_by("Id");
    for _ in 0..2 {
        assert_eq!(world.sync(&pipeline, &many(40, |id| plain(id % 20)), Partial).await.rows.rejected, 40);
    }
}
