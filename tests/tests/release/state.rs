//! `tests/state/v1` is a file store as release 0.1.0 wrote it. It is never written again.
//!
//! Both of its jobs synced [`export`] for day 0 and then for day 1. In between, someone changed row 1's name to "mine".

use std::fs;
use std::path::Path;

use rowsync::files::{ChangeFeed, FileStore};
use rowsync::{Compare, Mapping, MemorySink, MemorySource, OnRemoved, Pipeline, Rule, StateStore, Status, WritePolicy};
use tempfile::TempDir;

/// On day 1, rows 1 and 2 change, row 60 leaves, and row 61 is new.
fn export(day: u32) -> Vec<[String; 2]> {
    let row = |id: u32| [id.to_string(), format!("Name {id}{}", if day == 1 && id < 3 { ", again" } else { "" })];
    (1..60).chain([60 + day]).map(row).collect()
}

fn table_job(folder: &Path, day: u32, table: &MemorySink) -> Pipeline {
    let name = Rule::new("[Name]").write(WritePolicy::KeepEdits);
    Pipeline::new(MemorySource::new(["Id", "Name"], export(day)), table.clone())
        .mapping(Mapping::new().field("Id", "[Id]").field_with("Name", name))
        .upsert_by("Id")
        .compare(Compare::LastRun)
        .on_removed(OnRemoved::Delete)
        .state(FileStore::new(folder), "table")
}

fn feed_job(folder: &Path, day: u32) -> Pipeline {
    Pipeline::new(MemorySource::new(["Id", "Name"], export(day)), ChangeFeed::new("changes.jsonl").relative_to(folder))
        .upsert_by("Id")
        .state(FileStore::new(folder), "feed")
}

fn copy_of_version_1() -> TempDir {
    let copy = tempfile::tempdir().unwrap();
    for job in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/state/v1")).unwrap().map(Result::unwrap) {
        fs::create_dir(copy.path().join(job.file_name())).unwrap();
        for file in fs::read_dir(job.path()).unwrap().map(Result::unwrap) {
            fs::copy(file.path(), copy.path().join(job.file_name()).join(file.file_name())).unwrap();
        }
    }
    copy
}

#[tokio::test]
async fn version_1_opens_and_has_nothing_to_send() {
    let (state, table) = (copy_of_version_1(), MemorySink::new(["Id", "Name"]));
    let blobs = FileStore::new(state.path()).list(&"table".into()).await.unwrap();
    assert!(["base", "checkpoint", "images"].iter().all(|kind| blobs.iter().any(|name| name.starts_with(kind))));

    for (pipeline, conflicts) in [(table_job(state.path(), 1, &table), 1), (feed_job(state.path(), 1), 0)] {
        let before = pipeline.status().await.unwrap();
        let report = pipeline.run().await.unwrap();
        assert_eq!((report.status, report.rows.unchanged, report.conflict_count), (Status::Unchanged, 60, conflicts));
        assert_eq!((report.signature, before.runs.len()), (before.signature, 2));
    }
    assert!(table.changes() == 0 && !state.path().join("changes.jsonl").exists());
}

#[tokio::test]
async fn version_1_can_be_undone() {
    let (state, table) = (copy_of_version_1(), MemorySink::new(["Id", "Name"]));
    let edited = |day| {
        let mut rows = export(day);
        rows[0][1] = "mine".into();
        rows
    };
    table.edit(|rows| rows.extend(edited(1).into_iter().map(|row| row.map(Into::into).into())));
    table_job(state.path(), 1, &table).undo_last().await.unwrap();
    assert_eq!(table.text(), edited(0));
}
