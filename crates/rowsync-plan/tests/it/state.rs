//! The stored state: what it costs, and what is refused.

use rowsync_core::Compare;
use rowsync_core::sink::Action;
use rowsync_plan::State;

use crate::model::{Row, World, spec};

fn rows(count: usize) -> Vec<Row> {
    (0..count).map(|id| [format!("K{id}"), format!("secret {id}"), String::new()]).collect()
}

/// A state with a base and checkpoints.
fn synced(count: usize) -> (World, Vec<Row>) {
    let (spec, mut world, mut rows) = (spec(Action::Upsert, Compare::LastRun), World::default(), rows(count));
    world.sync(&spec, &rows);
    rows[3][2] = "changed".into();
    assert_eq!(world.sync(&spec, &rows), 1);
    (world, rows)
}

#[test]
fn a_commit_costs_what_changed() {
    let (small, large) = (synced(100).0, synced(2000).0);
    assert!(large.committed < small.committed + 100, "{} against {}", large.committed, small.committed);
}

#[test]
fn it_holds_no_cell_value() {
    let stored = synced(20).0.blobs.into_values().flatten().collect::<Vec<u8>>();
    let text = String::from_utf8_lossy(&stored);
    assert!(text.contains("K19") && !text.contains("secret"));
}

#[test]
fn checkpoints_are_compacted() {
    let (spec, (mut world, mut rows)) = (spec(Action::Upsert, Compare::LastRun), synced(400));
    let size = |world: &World| world.blobs.values().map(Vec::len).sum::<usize>();
    let first = size(&world);
    for run in 0..200 {
        rows[run * 7 % 400][2] = format!("run {run}");
        assert_eq!(world.sync(&spec, &rows), 1);
        assert!(world.blobs.len() < 32 && size(&world) < first * 2, "run {run}: {} blobs", world.blobs.len());
    }
    assert_eq!(world.table, rows);
}

#[test]
fn any_altered_cut_or_missing_blob_is_refused_by_name() {
    let (world, _) = synced(12);
    let refusal = |name: &str, bytes: Option<Vec<u8>>| {
        let mut damaged = world.clone();
        damaged.blobs.remove(name);
        damaged.blobs.extend(bytes.map(|bytes| (name.to_owned(), bytes)));
        let error = damaged.state().unwrap_err();
        assert!(error.code() == "NEWER_STATE" || error.to_string().contains(&format!("{name:?}")), "{error}");
    };
    assert!(world.blobs.len() > 2);
    for (name, bytes) in &world.blobs {
        for at in 0..bytes.len() {
            let mut altered = bytes.clone();
            altered[at] ^= 0x10;
            refusal(name, Some(altered));
            refusal(name, Some(bytes[..at].to_vec()));
        }
        if name != State::HEAD {
            refusal(name, None);
            refusal(name, Some(world.blobs[State::HEAD].clone()));
        }
    }
}

#[test]
fn a_newer_format_is_refused() {
    let (mut world, _) = synced(12);
    world.blobs.get_mut(State::HEAD).unwrap()[8] = 2;
    let error = world.state().unwrap_err();
    assert_eq!(error.code(), "NEWER_STATE");
    assert!(error.to_string().contains("format version 2"));
}
