//! The actions, what they are compared with, and the report.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rowsync_core::{BlankPolicy, Compare, StateStore};
use rowsync_engine::Status::{Failed, Synced, Unchanged};
use rowsync_engine::{Event, KeyCase, Pipeline, RowStatus, RunOptions};
use rowsync_expr::{Join, Mapping};
use serde_json::json;

use crate::world::{World, counts, many, plain, run, source};

#[tokio::test]
async fn upsert_adopts_rows_by_key_and_leaves_other_columns_and_rows() {
    let world = World::new("Id,Name,Notes / 2,old,mine / 9,theirs,_");
    let pipeline = world.pipeline().upsert_by("Id");
    assert_eq!(counts(&world.sync(&pipeline, "Id,Name / 1,a / 2,b", Synced).await), [1, 1, 0, 0, 0, 0]);
    world.holds("2,b,mine / 9,theirs,_ / 1,a,_");
    assert_eq!(counts(&run(&pipeline, Unchanged).await), [0, 0, 2, 0, 0, 0]);
}

#[tokio::test]
async fn update_looks_for_a_skipped_row_again() {
    let world = World::new("Id,Name / 1,old");
    let pipeline = world.pipeline().update_by("Id").compare(Compare::LastRun);
    assert_eq!(counts(&world.sync(&pipeline, "Id,Name / 1,a / 2,b", Synced).await), [0, 1, 0, 1, 0, 0]);
    assert_eq!(pipeline.status().await.unwrap().owed, 1);
    world.sink.edit(|rows| rows.push(vec!["2".into()]));
    run(&pipeline, Synced).await;
    world.holds("1,a / 2,b");
}

#[tokio::test]
async fn append_with_a_key_adds_only_what_is_not_there() {
    let world = World::new("Id,Name / 1,old");
    world.sync(&world.pipeline().append_by("Id"), "Id,Name / 1,a / 2,b", Synced).await;
    world.holds("1,old / 2,b");
}

#[tokio::test]
async fn append_without_a_key_adds_an_export_once_unless_it_repeats() {
    let world = World::new("Id,Name");
    let pipeline = world.pipeline().append();
    world.sync(&pipeline, "Id,Name / 1,a / 1,a", Synced).await;
    run(&pipeline, Unchanged).await;
    run(&pipeline.repeat(true), Synced).await;
    world.holds("1,a / 1,a / 1,a / 1,a");

    let forgetful = Pipeline::new(world.clone(), world.clone()).append();
    assert!(run(&forgetful, Failed).await.message.contains("state store"));
}

#[tokio::test]
async fn replace_empties_unmapped_cells() {
    let world = World::new("Id,Name,Notes / 7,x,note / 8,y,_ / 9,z,_");
    assert_eq!(world.sync(&world.pipeline().replace(), "Id,Name / 1,a / 8,y", Synced).await.rows.removed, 1);
    world.holds("1,a,_ / 8,y,_");
}

#[tokio::test]
async fn keys_are_trimmed_and_composed_and_respect_case_unless_told() {
    let world = World::new("Id,Name / 007,_ / Zoë,_ / abc,_");
    let export = "Id,Name / 7,a / \u{a0}Zoe\u{308} ,b / ABC,c";
    world.export(export);
    assert_eq!(counts(&world.pipeline().upsert_by("Id").plan().await.unwrap())[..2], [2, 1]);
    run(&world.pipeline().upsert_by("Id").key_case(KeyCase::Insensitive), Synced).await;
    world.holds("007,_ / Zoë,b / abc,c / 7,a");
}

#[tokio::test]
async fn a_key_of_several_columns() {
    let world = World::new("A,B,Name");
    let pipeline = world.pipeline().upsert_by(["A", "B"]);
    world.sync(&pipeline, "A,B,Name / 1,23,x / 12,3,y", Synced).await;
    world.sync(&pipeline, "A,B,Name / 1,23,x / 12,3,z", Synced).await;
    world.holds("1,23,x / 12,3,z");
}

#[tokio::test]
async fn last_run_leaves_the_target_unopened_until_it_reconciles() {
    let world = World::new("Id,Name");
    let pipeline = world.pipeline().upsert_by("Id").compare(Compare::LastRun).reconcile_every(Duration::from_secs(60));
    let first = world.sync(&pipeline, "Id,Name / 1,a / 2,b", Synced).await;
    world.set(0, 1, "edited");
    let reordered = world.sync(&pipeline, "name,Extra,ID / b,_,2 / a,x,1", Unchanged).await;
    assert_eq!((world.opens.load(Ordering::SeqCst), reordered.signature), (1, first.signature));

    world.clock.advance(Duration::from_secs(60));
    run(&pipeline, Synced).await;
    run(&pipeline, Unchanged).await;
    world.holds("1,a / 2,b");
    assert_eq!(world.opens.load(Ordering::SeqCst), 2);
    assert_eq!(pipeline.run_with(&RunOptions::default().force()).await.unwrap().rows.updated, 2);
}

#[tokio::test]
async fn rows_are_sent_again_when_a_value_is_remapped_or_blank_changes() {
    let world = World::new("Id,A,B / 2,kept,kept");
    let to = |column: &str| {
        let mapping = Mapping::new().field("Id", "[Id]").field(column, "[Name]");
        world.pipeline().mapping(mapping).upsert_by("Id").compare(Compare::LastRun).blank(BlankPolicy::Leave)
    };
    world.sync(&to("A"), "Id,Name / 1,a / 2,_", Synced).await;
    run(&to("B"), Synced).await;
    world.holds("2,kept,kept / 1,a,a");
    run(&to("B").blank(BlankPolicy::Clear), Synced).await;
    world.holds("2,kept,_ / 1,a,a");
}

#[tokio::test]
async fn a_timestamp_never_makes_a_row_change_but_a_condition_on_the_clock_does() {
    for compare in [Compare::LastRun, Compare::Live] {
        let world = World::new("Id,Synced,Due");
        let due = "if(today() > date([Due]), 'Late', 'OK')";
        let mapping = Mapping::new().field("Id", "[Id]").field("Synced", "today()").field("Due", due);
        let pipeline = world.pipeline().mapping(mapping).upsert_by("Id").compare(compare);
        world.sync(&pipeline, "Id,Due / 1,2026-02-26 / 2,2027-01-01", Synced).await;
        world.clock.advance(Duration::from_secs(86_400));
        run(&pipeline, Unchanged).await;
        world.clock.advance(Duration::from_secs(86_400));
        run(&pipeline, Synced).await;
        world.holds("1,2026-02-27,Late / 2,2026-02-25,OK");
    }
}

#[tokio::test]
async fn a_new_key_column_starts_a_baseline_and_removes_nothing() {
    let world = World::new("Id,Name");
    let deleting = |key: &str| world.pipeline().upsert_by(key).on_removed(rowsync_engine::OnRemoved::Delete);
    world.sync(&deleting("Id"), "Id,Name / 1,a / 2,b", Synced).await;
    world.sync(&deleting("Name"), "Id,Name / 3,a", Synced).await;
    world.holds("3,a / 2,b");
}

#[tokio::test]
async fn a_plan_shows_old_beside_new_and_writes_nothing() {
    let world = World::new("Id,Name / 1,old");
    let pipeline = world.export("Id,Name / 1,a / 2,b").pipeline().upsert_by("Id");
    let plan = pipeline.plan().await.unwrap();
    assert_eq!(
        serde_json::to_value(&plan.changes).unwrap(),
        json!([
            {"op": "update", "line": 2, "key": "1", "cells": [{"column": "Name", "old": "old", "new": "a"}]},
            {"op": "create", "line": 3, "key": "2", "cells": [{"column": "Id", "new": "2"}, {"column": "Name", "new": "b"}]},
        ])
    );
    assert!(world.sink.changes() == 0 && world.store.list(pipeline.job()).await.unwrap().is_empty());
    let report = run(&pipeline, Synced).await;
    assert_eq!((report.plan, report.rows), (plan.plan, plan.rows));
}

#[tokio::test]
async fn joins_and_the_filter_shape_the_rows() {
    let world = World::new("Id,School");
    let pipeline = world
        .pipeline()
        .join(Join::new("school", "Code"), source("Code,Title / N,North"))
        .filter("[Id] <> '3'")
        .mapping(Mapping::new().field("Id", "[Id]").field("School", "school.[Title]"))
        .upsert_by("Id");
    let report = world.sync(&pipeline, "Id,Code / 1,N / 2,S / 3,N", Synced).await;
    world.holds("1,North / 2,_");
    assert_eq!((report.rows.read, report.joins[0].rate()), (2, Some(0.5)));
}

#[tokio::test]
async fn the_row_log_and_events_follow_the_run() {
    let (world, events) = (World::new("Id,Name / 1,old / 2,b"), Arc::new(Mutex::new(Vec::new())));
    let heard = Arc::clone(&events);
    let pipeline =
        world.pipeline().upsert_by("Id").log_rows(true).on_event(move |event| heard.lock().unwrap().push(event));
    let report = world.sync(&pipeline, "Id,Name / 1,a / 2,b / 3,c", Synced).await;

    let log: Vec<_> = report.log.unwrap().iter().map(|row| (row.line, row.status)).collect();
    assert_eq!(log, [(Some(2), RowStatus::Updated), (Some(4), RowStatus::Created)]);
    let expected = [
        Event::Reading { rows: 0 },
        Event::Reading { rows: 3 },
        Event::Comparing,
        Event::Planned(report.totals),
        Event::Writing { done: 0, total: 2 },
        Event::Writing { done: 2, total: 2 },
    ];
    assert_eq!(*events.lock().unwrap(), expected);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_plan_too_large_for_memory_spills_and_can_be_undone() {
    let (world, folder) = (World::new("Id,Name"), tempfile::tempdir().unwrap());
    let export = many(1200, |id| format!("{id},{}", plain(id).replace(',', " ").repeat(2000)));
    let pipeline = world.pipeline().upsert_by("Id");
    let nowhere = pipeline.clone().spill_folder(folder.path().join("missing"));
    assert_eq!(world.sync(&nowhere, &export, Failed).await.error.unwrap().code(), "NO_TEMPORARY_SPACE");

    tokio::spawn(async move {
        run(&pipeline.clone().spill_folder(folder.path()), Synced).await;
        world.holds(export.split_once(" / ").unwrap().1);
        pipeline.undo_last().await.unwrap();
        world.holds("");
    })
    .await
    .unwrap();
}
