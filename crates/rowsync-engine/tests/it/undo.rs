//! Taking runs back.

use rowsync_core::{Compare, StateStore, WritePolicy};
use rowsync_engine::Status::{Blocked, Failed, Synced, Unchanged};
use rowsync_engine::{ConflictKind, Guard, OnRemoved, RunOptions};

use crate::policies::writing;
use crate::world::{Refusal, World, run};

#[tokio::test]
async fn it_restores_updates_creates_and_deletes_and_blocks_that_export() {
    for compare in [Compare::LastRun, Compare::Live] {
        let world = World::new("Id,Name,Notes");
        let pipeline = world.pipeline().upsert_by("Id").on_removed(OnRemoved::Delete).compare(compare);
        world.sync(&pipeline, "Id,Name / 1,a / 2,b", Synced).await;
        world.set(1, 2, "note");
        world.sync(&pipeline, "Id,Name / 1,A / 3,c", Synced).await;

        let shown = pipeline.plan_undo().await.unwrap();
        assert_eq!(shown.changes.len(), 3);
        world.holds("1,A,_ / 3,c,_");
        assert_eq!(pipeline.undo_run(&shown.signature.unwrap()).await.unwrap().status, Synced);
        world.holds("1,a,_ / 2,b,note");

        let blocked = run(&pipeline, Blocked).await;
        assert_eq!(blocked.guards[0].guard, Guard::Undone);
        pipeline.run_with(&RunOptions::default().approve(blocked.plan.unwrap())).await.unwrap();
        world.holds("1,A,_ / 3,c,_");
        run(&pipeline, Unchanged).await;
    }
}

#[tokio::test]
async fn it_leaves_and_lists_what_people_have_touched() {
    let world = World::new("Id,Name,Notes / 1,a,_ / 2,b,_");
    let pipeline = world.pipeline().upsert_by("Id");
    world.sync(&pipeline, "Id,Name / 1,A / 2,B / 3,c / 4,d", Synced).await;
    world.set(0, 1, "mine");
    world.set(2, 2, "note");
    let report = pipeline.undo_last().await.unwrap();
    world.holds("1,mine,_ / 2,b,_ / 3,c,note");
    let kinds: Vec<_> = report.conflicts.iter().map(|conflict| conflict.kind).collect();
    assert_eq!(kinds, [ConflictKind::Edited, ConflictKind::AddedTo]);
}

#[tokio::test]
async fn it_takes_back_a_replace_and_an_append() {
    let world = World::new("Id,Name,Notes / 1,a,x / 2,b,y / 3,c,_");
    for pipeline in [world.pipeline().replace(), world.pipeline().append()] {
        world.sync(&pipeline, "Id,Name / 3,c / 9,z", Synced).await;
        pipeline.undo_last().await.unwrap();
        world.holds("1,a,x / 2,b,y / 3,c,_");
    }
}

#[tokio::test]
async fn the_last_five_writing_runs_can_be_undone() {
    let world = World::new("Id,Name");
    let pipeline = world.pipeline().upsert_by("Id");
    for day in 1..=7 {
        world.sync(&pipeline, &format!("Id,Name / 1,{day}"), Synced).await;
        run(&pipeline, Unchanged).await;
    }
    for day in (2..=6).rev() {
        pipeline.undo_last().await.unwrap();
        world.holds(&format!("1,{day}"));
    }
    assert_eq!(pipeline.undo_last().await.unwrap_err().error().code(), "NOTHING_TO_UNDO");
}

#[tokio::test]
async fn it_refuses_when_another_run_has_written_since_it_was_shown() {
    let world = World::new("Id,Name");
    let pipeline = world.pipeline().upsert_by("Id");
    world.sync(&pipeline, "Id,Name / 1,a", Synced).await;
    let shown = pipeline.plan_undo().await.unwrap().signature.unwrap();
    world.sync(&pipeline, "Id,Name / 1,b", Synced).await;
    assert_eq!(pipeline.undo_run(&shown).await.unwrap_err().error().code(), "NEWER_RUN");
}

#[tokio::test]
async fn a_restored_value_is_not_taken_for_an_edit() {
    let world = World::new("Id,Name");
    let pipeline = writing(&world, WritePolicy::KeepEdits);
    world.sync(&pipeline, "Id,Name / 1,a", Synced).await;
    world.sync(&pipeline, "Id,Name / 1,wrong", Synced).await;
    pipeline.undo_last().await.unwrap();
    world.sync(&pipeline, "Id,Name / 1,right", Synced).await;
    world.holds("1,right");
}

#[tokio::test]
async fn runs_that_fail_cost_no_undo_and_do_not_pile_up() {
    let world = World::new("Id,Name");
    let pipeline = world.pipeline().upsert_by("Id");
    for day in 1..=5 {
        world.sync(&pipeline, &format!("Id,Name / 1,{day}"), Synced).await;
    }
    *world.refusal.lock().unwrap() = Some(Refusal::Request);
    let mut blobs = Vec::new();
    for day in 6..=40 {
        world.sync(&pipeline, &format!("Id,Name / 1,{}", day.min(20)), Failed).await;
        blobs.push(world.store.list(&"test".into()).await.unwrap().len());
    }
    assert_eq!(blobs[20], blobs[34], "{blobs:?}");

    *world.refusal.lock().unwrap() = None;
    for _ in 0..5 {
        assert!(pipeline.undo_last().await.unwrap().notes["undoes"].starts_with("the failed run"));
        world.holds("1,5");
    }
    for day in (1..=4).rev() {
        pipeline.undo_last().await.unwrap();
        world.holds(&format!("1,{day}"));
    }
}

#[tokio::test]
async fn what_a_mark_replaced_stays_when_the_row_returns_after_undo() {
    let world = World::new("Id,Name,Status");
    let marks = OnRemoved::mark([("Name", "'Gone'"), ("Status", "'Out'")]);
    let pipeline = writing(&world, WritePolicy::KeepEdits).on_removed(marks);
    world.sync(&pipeline, "Id,Name / 1,a / 2,b / 3,c", Synced).await;
    world.set(1, 1, "mine");
    world.set(1, 2, "On leave");
    world.sync(&pipeline, "Id,Name / 1,a", Synced).await;
    world.holds("1,a,_ / 2,Gone,Out / 3,Gone,Out");
    pipeline.undo_last().await.unwrap();
    world.sync(&pipeline, "Id,Name / 1,a / 2,b / 3,c", Unchanged).await;
    world.sync(&pipeline, "Id,Name / 1,a / 2,B / 3,C", Synced).await;
    world.holds("1,a,_ / 2,mine,On leave / 3,C,_");
}

#[tokio::test]
async fn having_nothing_to_undo_is_not_a_run() {
    let world = World::new("Id");
    let pipeline = world.pipeline().upsert_by("Id").undo(false);
    world.sync(&pipeline, "Id / 1", Synced).await;
    assert!(pipeline.undo_last().await.unwrap_err().to_string().contains("`undo = true`"));
    assert_eq!(pipeline.status().await.unwrap().runs.len(), 1);
}
