//! Checking a job, and previewing its rows.

use futures_util::TryStreamExt;
use rowsync_core::Batch;
use rowsync_engine::OnRemoved;
use rowsync_engine::Status::Failed;
use rowsync_expr::Mapping;

use crate::world::{World, run};

#[tokio::test]
async fn check_lists_every_problem_and_changes_nothing() {
    let world = World::new("Id,Name");
    world.export("Id,Title / 1,a");
    let mapping = Mapping::new().field("Id", "trimm([Id])").field("Nmae", "[Titel]");
    let check = world.pipeline().mapping(mapping).upsert_by("Id").check().await;
    let helps: Vec<_> = check.diagnostics.iter().filter_map(|diagnostic| diagnostic.help.as_deref()).collect();
    assert!(helps.len() == 2 && helps[0].contains("trim") && helps[1].contains("Title"), "{helps:?}");
    assert_eq!(check.errors[0].to_string(), r#"the target has no column "Nmae". Did you mean "Name"?"#);

    let sound = world.pipeline().upsert_by("Id").check().await;
    assert!(sound.is_ok() && sound.mapping.len() == 1 && sound.unmapped.len() == 1 && world.sink.changes() == 0);
}

#[tokio::test]
async fn settings_that_cannot_work_stop_the_run_and_say_why() {
    let world = World::new("Id,Name");
    let base = world.export("Id,Name / 1,a").pipeline();
    for (pipeline, expected) in [
        (base.clone(), "has no action"),
        (base.clone().upsert_by("Key"), "\"Key\" is not a mapped target column"),
        (base.clone().replace().on_removed(OnRemoved::Delete), "`on_removed` needs a key"),
        (base.clone().upsert_by("Id").on_removed(OnRemoved::mark([("Id", "'x'")])), "cannot mark a key"),
        (base.clone().mapping(Mapping::new().field("Id", "now()")).upsert_by("Id"), "reads the clock"),
        (base.clone().mapping(Mapping::new().field("Id", "pseudonym([Id])")).upsert_by("Id"), "secret"),
        (base.clone().mapping(Mapping::new().field("Id", "[Id] & today()")).append(), "mixes the clock"),
        (base.exclude(["Id", "Name"]).replace(), "no column is mapped"),
    ] {
        let report = run(&pipeline, Failed).await;
        assert!(report.message.contains(expected), "{report}");
    }
    assert_eq!(world.sink.changes(), 0);
}

#[tokio::test]
async fn a_preview_needs_no_action_and_opens_no_target() {
    let world = World::new("Other");
    let pipeline =
        world.export("Id,N / 1,2 / 2,x").pipeline().automap(true).mapping(Mapping::new().field("N", "[N] * 2"));
    let preview = pipeline.preview().await.unwrap();
    assert_eq!(preview.columns, ["Id", "N"]);
    let batches: Vec<Batch> = preview.batches.try_collect().await.unwrap();
    let rows = batches.iter().flat_map(Batch::rows).map(|row| (row.get(1).to_string(), row.problem().is_some()));
    assert_eq!(rows.collect::<Vec<_>>(), [("4".to_owned(), false), (String::new(), true)]);
    assert_eq!(world.opens.load(std::sync::atomic::Ordering::SeqCst), 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn every_call_can_be_spawned() {
    let world = World::new("Id");
    let pipeline = world.export("Id / 1").pipeline().upsert_by("Id");
    let calls = tokio::spawn(async move {
        assert!(pipeline.check().await.is_ok());
        pipeline.preview().await?;
        assert!(!pipeline.approve(&pipeline.plan().await?.plan.unwrap()).await?);
        pipeline.run().await?;
        pipeline.undo_last().await?;
        assert_eq!(pipeline.status().await?.runs.len(), 2);
        pipeline.forget().await
    });
    calls.await.unwrap().unwrap();
}
