//! Columns that are matched by name, once.

use rowsync_engine::RunOptions;
use rowsync_engine::Status::{Failed, Synced, Unchanged};
use rowsync_expr::{Join, Mapping};

use crate::world::{World, run, source};

#[tokio::test]
async fn a_column_that_matches_later_is_shown_and_adopted_only_by_remap() {
    let world = World::new("Id,First_Name__c,Notes");
    let pipeline = world.pipeline().upsert_by("Id");
    let first = world.sync(&pipeline, "ID,first name,Nodes / 1,a,x", Synced).await;
    assert_eq!((&*first.unmapped[0].column, &*first.unmapped[0].suggestions), ("Nodes", &["Notes".to_owned()][..]));

    world.sync(&pipeline, "ID,first name,Notes / 1,a,x", Unchanged).await;
    assert_eq!(pipeline.plan().await.unwrap().new_columns, [("Notes".to_owned(), "Notes".to_owned())]);
    pipeline.run_with(&RunOptions::default().remap()).await.unwrap();
    world.holds("1,a,x");
}

#[tokio::test]
async fn a_renamed_source_column_is_an_error() {
    let world = World::new("Id,Name");
    let pipeline = world.pipeline().upsert_by("Id");
    world.sync(&pipeline, "Id,Name / 1,a", Synced).await;
    let report = world.sync(&pipeline, "Id,Title / 1,b", Failed).await;
    assert!(report.message.contains("no longer has the column \"Name\""), "{report}");

    run(&pipeline.automap(true).mapping(Mapping::new().field("Name", "[Title]")), Synced).await;
    world.holds("1,b");
}

#[tokio::test]
async fn excluded_and_joined_columns_are_never_mapped() {
    let world = World::new("Id,Name,Salary,Title");
    let pipeline = world.pipeline().join(Join::new("post", "Id"), source("Id,Title / 1,Head")).upsert_by("Id");
    world.sync(&pipeline.clone().exclude(["salary"]), "Id,Name,Salary / 1,a,9", Synced).await;
    world.sync(&pipeline.exclude(["salary", "name"]), "Id,Name,Salary / 1,b,9", Unchanged).await;
    world.holds("1,a,_,_");
}
