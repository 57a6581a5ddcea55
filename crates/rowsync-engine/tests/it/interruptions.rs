//! Runs that die, are cancelled, or meet another run or damaged state.

use rowsync_core::{Compare, Remedy, StateStore, WritePolicy};
use rowsync_engine::Status::{Blocked, Failed, Synced, Unchanged};
use rowsync_engine::{CancellationToken, Event, Guard, OnRemoved};

use crate::policies::writing;
use crate::world::{World, many, run};

/// Rows long enough for a plan of them to take several writes.
fn long(tag: &str) -> String {
    many(60, |id| format!("{id},{}", tag.repeat(10_000)))
}

#[tokio::test]
async fn a_create_that_landed_is_removed_like_any_other() {
    let world = World::new("Id");
    let pipeline = world.pipeline().upsert_by("Id").on_removed(OnRemoved::Delete).compare(Compare::LastRun);
    world.sync(&pipeline, "Id / 1", Synced).await;
    world.sync_and_die(&pipeline, "Id / 1 / 2").await;
    assert!(pipeline.status().await.unwrap().in_flight);
    world.sync(&pipeline, "Id / 1", Synced).await;
    world.holds("1");
}

#[tokio::test]
async fn an_update_that_landed_is_corrected_when_the_source_changes_back() {
    let world = World::new("Id,Name");
    let pipeline = world.pipeline().upsert_by("Id").compare(Compare::LastRun);
    world.sync(&pipeline, "Id,Name / 1,a", Synced).await;
    world.sync_and_die(&pipeline, "Id,Name / 1,b").await;
    world.sync(&pipeline, "Id,Name / 1,a", Synced).await;
    world.holds("1,a");
}

#[tokio::test]
async fn a_keep_edits_write_that_landed_is_not_taken_for_an_edit() {
    let world = World::new("Id,Name");
    let pipeline = writing(&world, WritePolicy::KeepEdits);
    world.sync(&pipeline, "Id,Name / 1,a", Synced).await;
    world.sync_and_die(&pipeline, "Id,Name / 1,b").await;
    assert_eq!(world.sync(&pipeline, "Id,Name / 1,c", Synced).await.conflict_count, 0);
    world.holds("1,c");
}

#[tokio::test]
async fn an_append_resumes_on_the_same_export_and_blocks_on_another() {
    let world = World::new("Id,Name");
    let pipeline = world.pipeline().append();
    world.sync_and_die(&pipeline, &long("a")).await;
    let landed = world.sink.rows().len();
    let report = world.sync(&pipeline, &long("b"), Blocked).await;
    assert_eq!(report.guards[0].guard, Guard::Interrupted);
    assert!(report.message.contains(&format!("rows 1 to {landed} of another export's 60")), "{report}");
    world.sync(&pipeline, &long("a"), Synced).await;
    world.holds(long("a").split_once(" / ").unwrap().1);
}

#[tokio::test]
async fn cancelling_ends_at_a_checkpoint() {
    let (world, token) = (World::new("Id,Name"), CancellationToken::new());
    let pipeline = world.pipeline().upsert_by("Id");
    let cancelling = pipeline.clone().cancel_on(token.clone()).on_event(move |event| {
        if matches!(event, Event::Writing { done: 1.., .. }) {
            token.cancel();
        }
    });
    let first = world.sync(&cancelling, &long("a"), Failed).await;
    assert_eq!((first.error.unwrap().code(), first.rows.created), ("CANCELLED", world.sink.changes()));
    assert_eq!(pipeline.status().await.unwrap().owed, first.rows.skipped);
    assert_eq!(run(&pipeline, Synced).await.rows.created, 60 - first.rows.created);
}

#[tokio::test]
async fn a_second_run_is_refused_while_a_plan_and_a_status_are_not() {
    let world = World::new("Id");
    let pipeline = world.pipeline().upsert_by("Id");
    let _held = world.store.lease(pipeline.job()).await.unwrap();
    let error = world.sync(&pipeline, "Id / 1", Failed).await.error.unwrap();
    assert_eq!((error.code(), error.remedy()), ("BUSY", Remedy::Retry));
    assert!(pipeline.plan().await.is_ok() && pipeline.status().await.is_ok() && pipeline.forget().await.is_err());
}

#[tokio::test]
async fn a_run_that_lost_its_lease_writes_nothing() {
    let world = World::new("Id");
    let store = world.store.clone();
    let pipeline = world.pipeline().upsert_by("Id").on_event(move |_| store.expire_lease(&"test".into()));
    assert_eq!(world.sync(&pipeline, "Id / 1", Failed).await.error.unwrap().code(), "LEASE_LOST");
    assert_eq!(world.sink.changes(), 0);
}

#[tokio::test]
async fn a_lost_head_is_never_read_as_no_state_and_forget_clears_it() {
    let world = World::new("Id");
    let pipeline = world.pipeline().upsert_by("Id");
    world.sync(&pipeline, "Id / 1", Synced).await;
    world.store.lease(pipeline.job()).await.unwrap().commit(Vec::new(), &["head".into()]).await.unwrap();
    for _ in 0..2 {
        assert_eq!(run(&pipeline, Failed).await.error.unwrap().code(), "DAMAGED_STATE");
    }
    pipeline.forget().await.unwrap();
    run(&pipeline, Unchanged).await;
}
