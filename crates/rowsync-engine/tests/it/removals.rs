//! Rows that leave the source.

use rowsync_core::source::{ReadRequest, Reading};
use rowsync_core::{Batch, Compare, Error, Problem, Result, Schema, Source, WritePolicy, async_trait};
use rowsync_engine::Status::{Failed, Partial, Synced, Unchanged};
use rowsync_engine::{Input, OnRemoved};
use rowsync_expr::{Mapping, Rule};

use crate::world::{World, run};

#[tokio::test]
async fn they_are_kept_by_default_and_counted_once() {
    let world = World::new("Id");
    let pipeline = world.pipeline().upsert_by("Id");
    world.sync(&pipeline, "Id / 1 / 2", Synced).await;
    assert_eq!(world.sync(&pipeline, "Id / 1", Unchanged).await.rows.removed, 1);
    assert_eq!(run(&pipeline, Unchanged).await.rows.removed, 0);
    world.holds("1 / 2");
}

#[tokio::test]
async fn only_rows_that_the_job_wrote_or_matched_are_deleted() {
    let world = World::new("Id / theirs / matched");
    let pipeline = world.pipeline().upsert_by("Id").on_removed(OnRemoved::Delete);
    world.sync(&pipeline, "Id / matched / written / stays", Synced).await;
    assert_eq!(world.sync(&pipeline, "Id / stays", Synced).await.rows.removed, 2);
    world.holds("theirs / stays");
}

#[tokio::test]
async fn a_row_is_marked_once_and_unmarked_when_it_returns() {
    for compare in [Compare::LastRun, Compare::Live] {
        let world = World::new("Id,Status,Left");
        let mapping =
            Mapping::new().field("Id", "[Id]").field_with("Status", Rule::new("'In'").write(WritePolicy::OnCreate));
        let marks = OnRemoved::mark([("Status", "'Out'"), ("Left", "today()")]);
        let pipeline = world.pipeline().mapping(mapping).upsert_by("Id").on_removed(marks).compare(compare);
        world.sync(&pipeline, "Id / 1 / 2", Synced).await;
        world.sync(&pipeline, "Id / 1", Synced).await;
        world.holds("1,In,_ / 2,Out,2026-02-25");

        world.set(1, 1, "Asked");
        run(&pipeline, Unchanged).await;
        world.sync(&pipeline, "Id / 1 / 2", Synced).await;
        world.holds("1,In,_ / 2,In,_");
    }
}

#[tokio::test]
async fn marking_never_recreates_a_deleted_row() {
    let world = World::new("Id,Active");
    let pipeline = world.pipeline().upsert_by("Id").on_removed(OnRemoved::mark([("Active", "false")]));
    world.sync(&pipeline, "Id / 1 / 2", Synced).await;
    world.sink.edit(|rows| rows.truncate(1));
    world.sync(&pipeline, "Id / 1", Unchanged).await;
    world.holds("1,_");
}

#[tokio::test]
async fn they_are_held_back_while_a_key_is_blank_and_stay_owed() {
    let world = World::new("Id,Name");
    let pipeline = world.pipeline().upsert_by("Id").on_removed(OnRemoved::Delete).compare(Compare::LastRun);
    world.sync(&pipeline, "Id,Name / 1,a / 2,b / 3,c", Synced).await;
    let report = world.sync(&pipeline, "Id,Name / 1,a / _,b", Partial).await;
    assert!(report.held_back == 2 && report.message.contains("2 removals are held back"), "{report}");
    world.holds("1,a / 2,b / 3,c");
    world.sync(&pipeline, "Id,Name / 1,a / 2,b", Synced).await;
    world.holds("1,a / 2,b");
}

#[tokio::test]
async fn a_rejected_row_has_not_left() {
    let world = World::new("Id,N");
    let mapping = Mapping::new().field("Id", "[Id]").field("N", "number([N])");
    let pipeline = world.pipeline().mapping(mapping).upsert_by("Id").on_removed(OnRemoved::Delete);
    world.sync(&pipeline, "Id,N / 1,1 / 2,2 / 3,3", Synced).await;
    assert_eq!(world.sync(&pipeline, "Id,N / 1,1 / 2,two", Partial).await.rows.removed, 1);
    world.holds("1,1 / 2,2");
}

#[tokio::test]
async fn a_partial_source_has_none_and_may_be_empty() {
    let world = World::new("Id");
    let pipeline =
        world.pipeline_from(Input::new(world.clone()).partial(true)).upsert_by("Id").on_removed(OnRemoved::Delete);
    world.sync(&pipeline, "Id / 1", Synced).await;
    world.sync(&pipeline, "Id / 2", Synced).await;
    world.sync(&pipeline, "Id", Unchanged).await;
    world.holds("1 / 2");
}

/// Gives 85 whole rows, and then a malformed one or an error.
struct Cut(Option<Error>);

#[async_trait]
impl Source for Cut {
    async fn open(&self, _: &ReadRequest) -> Result<Reading> {
        let (mut whole, mut last) = (Batch::new(1), Batch::new(1));
        (1..=85).for_each(|id| whole.push_row(id + 1, [id.to_string()]));
        last.end_rejected_row(87, Problem::new("ROW_CUT_SHORT", "the file ends here"));
        let batches = [Ok(whole), self.0.clone().map_or(Ok(last), Err)];
        Ok(Reading::new(Schema::untyped(["Id"]), futures_util::stream::iter(batches)))
    }
}

#[tokio::test]
async fn a_source_that_is_cut_short_or_fails_removes_nothing() {
    let world = World::new("Id");
    let deleting = |input: Input| world.pipeline_from(input).upsert_by("Id").on_removed(OnRemoved::Delete);
    let export = (1..=100).fold("Id".to_owned(), |text, id| text + &format!(" / {id}"));
    world.sync(&deleting(world.clone().into()), &export, Synced).await;
    run(&deleting(Cut(None).into()), Partial).await;
    run(&deleting(Cut(Some(Error::retry("GONE", "gone"))).into()), Failed).await;
    run(&deleting(world.clone().into()), Unchanged).await;
    assert_eq!((world.sink.rows().len(), world.sink.changes()), (100, 100));
}
