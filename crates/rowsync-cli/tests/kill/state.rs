//! State that is damaged, or that cannot be written.

use std::fs;

use serde_json::Value;

use crate::site::{Site, Target, finish};

/// What is left of a file when it is emptied, cut short, altered or lost.
fn damaged(whole: &[u8]) -> [Option<Vec<u8>>; 4] {
    let mut altered = whole.to_vec();
    altered[whole.len() * 2 / 3] ^= 1;
    [Some(Vec::new()), Some(whole[..whole.len() - 1].to_vec()), Some(altered), None]
}

/// Gives the number of files that were damaged.
async fn refuses_damage(target: Target, size: usize) -> usize {
    let mut site = Site::new(target, size).await;
    site.next_export();
    site.sync();
    let rows = site.rows();
    site.next_export();
    let mut files = site.state_files();
    files.retain(|path| path.ends_with("manifest") || path.extension().is_some_and(|ending| ending == "blob"));
    for path in &files {
        let whole = fs::read(path).unwrap();
        for left in damaged(&whole) {
            left.map_or_else(|| fs::remove_file(path), |bytes| fs::write(path, bytes)).unwrap();
            let (code, report) = finish(site.command().spawn().unwrap());
            let message = report["message"].as_str().unwrap();
            assert!(code == 1 && message.contains("state") && message.contains("from a backup"), "{path:?}: {report}");
            assert!(site.rows() == rows);
        }
        fs::write(path, whole).unwrap();
    }
    site.sync();
    site.assert_at_rest();
    files.len()
}

#[tokio::test]
async fn damaged_state_is_refused_and_never_read_as_empty() {
    assert_eq!(refuses_damage(Target::Log, 10).await, 1);
    // So many keys take a file of their own.
    assert_eq!(refuses_damage(Target::Feed, 2000).await, 2);
}

#[track_caller]
fn assert_disk_full((code, report): (i32, Value)) {
    assert!(code == 1 && report["message"].as_str().unwrap().contains("Free some space"), "{report}");
}

#[tokio::test]
async fn a_disk_with_too_little_room_is_named_and_loses_nothing() {
    for target in [Target::Log, Target::Tab, Target::Object, Target::Feed] {
        let mut site = Site::new(target, 20).await;
        site.next_export();
        // The same export meets more and more room, so each run is cut off further on, in the middle of a file.
        let ends = (0..100).step_by(2).map(|blocks| finish(site.command_with_room(blocks).spawn().unwrap()));
        let failures = ends.take_while(|(code, _)| *code != 0).map(assert_disk_full).count();
        assert!((1..50).contains(&failures), "{target:?}: {failures}");
        site.assert_at_rest();
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_disk_that_fills_between_a_write_and_its_checkpoint_loses_nothing() {
    for target in [Target::Log, Target::Tab, Target::Object] {
        let mut site = Site::new(target, 20).await;
        site.next_export();
        site.sync();
        site.next_export();
        let (rows, next_manifest) = (site.rows(), site.state_files()[0].with_file_name("manifest.new"));
        let fill = move |_: &_| std::os::unix::fs::symlink("/dev/full", &next_manifest).unwrap();
        site.emulator.after(rowsync_emulator::When::write(), fill);
        assert_disk_full(finish(site.command().spawn().unwrap()));
        assert_ne!(site.rows(), rows);
        site.sync();
        site.assert_at_rest();
    }
}
