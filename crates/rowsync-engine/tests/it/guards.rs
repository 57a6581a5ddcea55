//! Plans that are stopped, and approvals.

use std::time::Duration;

use rowsync_core::source::{ReadRequest, Reading};
use rowsync_core::{Clock, Compare, Instant, Result, Source, async_trait};
use rowsync_engine::Status::{Blocked, Failed, Partial, Synced, Unchanged};
use rowsync_engine::{Guard, Guards, Input, Limit, OnRemoved, Pipeline, Report, RunOptions};
use rowsync_expr::{Join, Mapping};

use crate::world::{World, many, plain, run, source};

async fn blocked(world: &World, pipeline: &Pipeline, export: &str, guards: &[Guard]) -> Report {
    let changes = world.sink.changes();
    let report = world.sync(pipeline, export, Blocked).await;
    assert_eq!(report.guards.iter().map(|trip| trip.guard).collect::<Vec<_>>(), guards, "{report}");
    assert_eq!(world.sink.changes(), changes);
    report
}

async fn hundred() -> (World, Pipeline) {
    let world = World::new("Id,Name");
    let pipeline = world.pipeline().upsert_by("Id");
    world.sync(&pipeline, &many(100, plain), Synced).await;
    (world, pipeline)
}

fn guards(change: impl FnOnce(&mut Guards)) -> Guards {
    let mut guards = Guards::default();
    change(&mut guards);
    guards
}

#[tokio::test]
async fn empty() {
    let world = World::new("Id,Name");
    blocked(&world, &world.pipeline().replace(), "Id,Name", &[Guard::Empty]).await;
    run(&world.pipeline().replace().guards(guards(|guards| guards.allow_empty = true)), Unchanged).await;
}

#[tokio::test]
async fn removals_whatever_is_done_about_them() {
    let (world, pipeline) = hundred().await;
    let report = blocked(&world, &pipeline, &many(79, plain), &[Guard::Removals]).await;
    let expected = "Removals guard: 21 of 100 (21%) keys of the last run are gone, and `max_removed` is 20%. \
                    Nothing was written. If this export is right, approve the plan";
    assert_eq!(report.message, format!("{expected} {}.", report.plan.as_ref().unwrap()));
    assert_eq!(pipeline.run_with(&RunOptions::default().force()).await.unwrap().status, Blocked);
    world.sync(&pipeline, &many(80, plain), Unchanged).await;

    let strict = pipeline.guards(guards(|guards| guards.max_removed = Limit::Rows(1)));
    blocked(&world, &strict, &many(78, plain), &[Guard::Removals]).await;
}

#[tokio::test]
async fn shares_count_only_above_ten_rows() {
    let world = World::new("Id,Name");
    let pipeline = world.pipeline().replace();
    world.sync(&pipeline, &many(12, plain), Synced).await;
    blocked(&world, &pipeline, &many(1, plain), &[Guard::Removals]).await;
    world.sync(&pipeline, &many(2, plain), Synced).await;
}

#[tokio::test]
async fn stripped_leading_zeros_with_and_without_state() {
    let world = World::new("Id,Name");
    let pipeline = world.pipeline().upsert_by("Id");
    world.sync(&pipeline, &many(30, |id| format!("{id:05},v")), Synced).await;
    blocked(&world, &pipeline, &many(30, plain), &[Guard::Removals, Guard::KeyChurn]).await;
    pipeline.forget().await.unwrap();
    blocked(&world, &pipeline, &many(30, plain), &[Guard::KeyChurn]).await;
}

#[tokio::test]
async fn blanking_of_mapped_columns_and_of_those_that_replace_empties() {
    let (world, pipeline) = hundred().await;
    let holes = |count| many(100, |id| if id <= count { format!("{id},_") } else { plain(id) });
    blocked(&world, &pipeline, &holes(21), &[Guard::Blanking]).await;
    world.sync(&pipeline, &holes(20), Synced).await;

    let world = World::new(&many(20, plain));
    let only_ids = world.pipeline().mapping(Mapping::new().field("Id", "[Id]")).replace();
    blocked(&world, &only_ids, &many(20, plain), &[Guard::Blanking]).await;
}

#[tokio::test]
async fn updates_once_set() {
    let (world, pipeline) = hundred().await;
    let export = many(100, |id| format!("{id},new"));
    let careful = pipeline.clone().guards(guards(|guards| guards.max_updated = Some(Limit::Percent(50.0))));
    blocked(&world, &careful, &export, &[Guard::Updates]).await;
    run(&pipeline, Synced).await;
}

#[tokio::test]
async fn a_lookup_that_loses_one_of_its_two_schools() {
    let world = World::new("Id,School");
    let joined = |join: Join, table: &str| {
        let mapping = Mapping::new().field("Id", "[Id]").field("School", "coalesce(school.[Title], '?')");
        world.pipeline().join(join, source(table)).mapping(mapping).upsert_by("Id")
    };
    let (join, export) = (Join::new("school", "Name"), many(40, |id| format!("{id},{}", id % 2)));
    blocked(&world, &joined(join.clone(), "Name,Title / 7,Other"), &export, &[Guard::Join]).await;
    run(&joined(join.clone(), "Name,Title / 0,North / 1,South"), Synced).await;
    blocked(&world, &joined(join.clone(), "Name,Title / 0,North"), &export, &[Guard::Join]).await;
    run(&joined(join.with_min_match(0.5), "Name,Title / 0,North"), Synced).await;
}

/// An export that was written at a given time.
struct Dated(World, Instant);

#[async_trait]
impl Source for Dated {
    async fn open(&self, request: &ReadRequest) -> Result<Reading> {
        let mut reading = Source::open(&self.0, request).await?;
        reading.delivery.at = Some(self.1);
        Ok(reading)
    }
}

#[tokio::test]
async fn stale_even_if_nothing_changed() {
    let (world, day) = (World::new("Id,Name"), Duration::from_secs(86_400));
    let input = Input::new(Dated(world.clone(), world.clock.now())).max_age(day);
    let pipeline = world.pipeline_from(input).upsert_by("Id").compare(Compare::LastRun);
    world.sync(&pipeline, &many(3, plain), Synced).await;
    world.clock.advance(day * 2);
    let report = blocked(&world, &pipeline, &many(3, plain), &[Guard::Stale]).await;
    assert!(report.message.contains("the source is 48h old, and its `max_age` is 24h"), "{report}");

    let undated = world.pipeline_from(Input::new(world.clone()).max_age(day)).upsert_by("Id");
    assert!(run(&undated, Failed).await.message.contains("cannot tell how old"));
}

#[tokio::test]
async fn an_approval_lets_through_that_export_and_no_other_and_is_used_up() {
    let (world, pipeline) = hundred().await;
    let pipeline = pipeline.on_removed(OnRemoved::Delete);
    let id = blocked(&world, &pipeline, &many(50, plain), &[Guard::Removals]).await.plan.unwrap();
    assert!(pipeline.approve(&id).await.unwrap());
    blocked(&world, &pipeline, &many(49, plain), &[Guard::Removals]).await;
    world.sync(&pipeline, &many(50, plain), Synced).await;
    assert_eq!(world.sink.rows().len(), 50);

    world.sync(&pipeline, &many(100, plain), Synced).await;
    blocked(&world, &pipeline, &many(50, plain), &[Guard::Removals]).await;
}

#[tokio::test]
async fn an_approved_plan_that_is_interrupted_is_finished_without_a_new_approval() {
    let world = World::new("Id,Name");
    // Rows this long make the plan take several writes.
    let export = |count| many(count, |id| format!("{id},{}", "x".repeat(10_000)));
    let pipeline = world.pipeline().upsert_by("Id").on_removed(OnRemoved::Delete);
    world.sync(&pipeline, &export(100), Synced).await;
    let id = blocked(&world, &pipeline, &export(20), &[Guard::Removals]).await.plan.unwrap();
    pipeline.approve(&id).await.unwrap();
    world.sync_and_die(&pipeline, &export(20)).await;
    assert!((40..100).contains(&world.sink.rows().len()));
    run(&pipeline, Synced).await;
    assert_eq!(world.sink.rows().len(), 20);
}

#[tokio::test]
async fn an_approval_that_was_not_used_ends_with_the_next_run() {
    let (world, pipeline) = hundred().await;
    let empty = [Guard::Empty, Guard::Removals];
    let id = blocked(&world, &pipeline, "Id,Name", &empty).await.plan.unwrap();
    pipeline.approve(&id).await.unwrap();
    world.sync(&pipeline, &many(100, plain), Unchanged).await;
    assert_eq!(blocked(&world, &pipeline, "Id,Name", &empty).await.plan, Some(id));
}

#[tokio::test]
async fn an_export_without_keys_leaves_the_baseline_as_it_was() {
    let (world, pipeline) = hundred().await;
    for _ in 0..2 {
        assert_eq!(world.sync(&pipeline, &many(95, |_| "_,v".into()), Partial).await.rows.rejected, 95);
    }
    let report = blocked(&world, &pipeline, &many(3, |id| plain(id + 200)), &[Guard::Removals]).await;
    assert!(report.message.contains("95 of 95"), "{report}");
}
