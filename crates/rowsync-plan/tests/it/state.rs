//! The stored state: what it costs, and what is refused.

use rowsync_core::sink::{Action, Outcome};
use rowsync_core::{Batch, Compare, Problem};
use rowsync_plan::{Planner, State};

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

#[test]
fn a_row_is_recalled_by_its_fingerprint_once_the_target_has_taken_it() {
    let (spec, mut state) = (spec(Action::Upsert, Compare::LastRun), State::default());
    let mut sync = |fingerprints: [u128; 2], refused: Option<u32>| {
        let mut planner = Planner::new(spec.clone(), std::mem::take(&mut state));
        let (digester, mut batch) = (planner.digester(), Batch::new(3));
        let mut recall = digester.recall().unwrap();
        let known = [0, 1].map(|row| recall.knows(row as u64, Some(fingerprints[row])));
        (0..2).filter(|&row| !known[row as usize]).for_each(|row| batch.push_row(row, [row]));
        planner.add(&recall.digest(batch)).unwrap();

        let mut plan = planner.finish().unwrap().resolve(&spec.untyped_fields(), None).unwrap();
        plan.begin();
        for id in 0..plan.totals().changes() as u32 {
            let refusal = (refused == Some(id)).then(|| Outcome::Rejected(Problem::new("NO", "no")));
            plan.settle(id.into(), refusal.unwrap_or(Outcome::Created(None)));
        }
        plan.finish();
        let changes = plan.totals().changes();
        state = plan.into_state();
        (known, changes)
    };
    assert_eq!(sync([10, 11], Some(1)), ([false, false], 2));
    assert_eq!(sync([10, 11], None), ([true, false], 1));
    assert_eq!(sync([10, 12], None), ([true, false], 0));
    assert_eq!(sync([10, 12], None), ([true, true], 0));
}
