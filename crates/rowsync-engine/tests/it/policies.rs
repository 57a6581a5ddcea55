//! When a column is written.

use rowsync_core::{BlankPolicy, Compare, WritePolicy};
use rowsync_engine::Status::{Synced, Unchanged};
use rowsync_engine::{ConflictKind, Pipeline, RunOptions};
use rowsync_expr::{Mapping, Rule};

use crate::world::{World, run};

pub fn with_rule(world: &World, rule: Rule) -> Pipeline {
    world.pipeline().mapping(Mapping::new().field("Id", "[Id]").field_with("Name", rule)).upsert_by("Id")
}

pub fn writing(world: &World, policy: WritePolicy) -> Pipeline {
    with_rule(world, Rule::new("[Name]").write(policy))
}

#[tokio::test]
async fn each_policy_with_no_history() {
    for (policy, rows) in [
        (WritePolicy::Always, "1,a / 2,b / 3,c"),
        (WritePolicy::OnCreate, "1,_ / 2,theirs / 3,c"),
        (WritePolicy::FillEmpty, "1,a / 2,theirs / 3,c"),
        (WritePolicy::KeepEdits, "1,a / 2,theirs / 3,c"),
    ] {
        let world = World::new("Id,Name / 1,_ / 2,theirs");
        world.sync(&writing(&world, policy), "Id,Name / 1,a / 2,b / 3,c", Synced).await;
        world.holds(rows);
    }
}

#[tokio::test]
async fn a_columns_blank_setting_beats_the_jobs() {
    let world = World::new("Id,Name / 1,kept");
    let leaving = with_rule(&world, Rule::new("[Name]").blank(BlankPolicy::Leave)).blank(BlankPolicy::Clear);
    world.sync(&leaving, "Id,Name / 1,_", Unchanged).await;
    run(&writing(&world, WritePolicy::Always), Synced).await;
    world.holds("1,_");
}

#[tokio::test]
async fn an_edit_stays_and_is_a_conflict_once_the_source_changes_too() {
    for compare in [Compare::LastRun, Compare::Live] {
        let world = World::new("Id,Name");
        let pipeline = writing(&world, WritePolicy::KeepEdits).compare(compare);
        world.sync(&pipeline, "Id,Name / 1,a / 2,b / 3,c", Synced).await;
        world.set(0, 1, "mine");
        world.set(2, 1, "mine too");
        assert!(run(&pipeline, Unchanged).await.conflicts.is_empty());

        let report = world.sync(&pipeline, "Id,Name / 1,A / 2,B / 3,c", Synced).await;
        world.holds("1,mine / 2,B / 3,mine too");
        let [conflict] = &report.conflicts[..] else { panic!("{:?}", report.conflicts) };
        assert_eq!(conflict.kind, ConflictKind::Edited);
        assert_eq!(
            conflict.to_string(),
            r#"line 2, key "1", column "Name": kept a person's edit ("mine") in place of "A""#
        );
        assert_eq!(run(&pipeline, Unchanged).await.conflict_count, 1);

        pipeline.run_with(&RunOptions::default().take_source("name")).await.unwrap();
        world.holds("1,A / 2,B / 3,mine too");
        assert_eq!(run(&pipeline, Unchanged).await.conflict_count, 0);
    }
}

#[tokio::test]
async fn a_cell_that_a_person_emptied_stays_empty() {
    let world = World::new("Id,Name");
    let pipeline = writing(&world, WritePolicy::KeepEdits);
    world.sync(&pipeline, "Id,Name / 1,a", Synced).await;
    world.set(0, 1, "");
    run(&pipeline, Unchanged).await;
}

#[tokio::test]
async fn other_settings_do_not_make_an_appended_export_a_new_one() {
    let world = World::new("Id");
    world.sync(&world.pipeline().append(), "Id / 1", Synced).await;
    run(&world.pipeline().append().blank(BlankPolicy::Leave), Unchanged).await;
    world.holds("1");
}
