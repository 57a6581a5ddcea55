use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use futures_util::FutureExt;
use rowsync_core::store::Blob;
use rowsync_core::{JobId, StateStore};
use rowsync_files::FileStore;
use tempfile::TempDir;

use crate::reading::refused;

const LARGE: usize = 100_000;

fn fresh() -> (TempDir, FileStore, JobId) {
    let root = tempfile::tempdir().unwrap();
    let store = FileStore::new(root.path().join("state"));
    (root, store, "job".into())
}

/// One blob that lives in the manifest and one that has a file.
fn pair(fill: u8) -> Vec<Blob> {
    vec![Blob::new("small", vec![fill; 40]), Blob::new("large", vec![fill; LARGE])]
}

fn files(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

/// The fill that both blobs of [`pair`] have.
async fn fill(store: &FileStore, job: &JobId) -> u8 {
    let small = store.get(job, "small").await.unwrap().unwrap();
    assert!(store.get(job, "large").await.unwrap().unwrap() == vec![small[0]; LARGE]);
    small[0]
}

#[tokio::test]
async fn blobs_are_kept_replaced_and_really_deleted() {
    let (root, store, job) = fresh();
    assert_eq!((store.get(&job, "small").await, store.list(&job).await), (Ok(None), Ok(vec![])));
    assert!(files(root.path()).is_empty());
    let lease = store.lease(&job).await.unwrap();
    lease.commit(pair(1), &[]).await.unwrap();
    lease.commit(pair(2), &["never-there".into()]).await.unwrap();
    assert_eq!(fill(&store, &job).await, 2);
    assert_eq!(store.list(&job).await.unwrap(), ["large", "small"]);
    lease.commit(vec![], &["small".into(), "large".into()]).await.unwrap();
    assert_eq!(store.get(&job, "large").await, Ok(None));
    for file in files(&store.folder(&job)) {
        assert!(!fs::read(file).unwrap().windows(8).any(|run| run == [1; 8] || run == [2; 8]));
    }
}

#[tokio::test]
async fn one_run_holds_the_lease_until_it_lets_go_or_its_folder_is_deleted() {
    let (_root, store, job) = fresh();
    let first = store.lease(&job).await.unwrap();
    refused(store.lease(&job).await.map(drop), "BUSY", &[]);
    drop(first);
    let second = store.lease(&job).await.unwrap();
    fs::remove_dir_all(store.folder(&job)).unwrap();
    let third = store.lease(&job).await.unwrap();
    refused(second.commit(pair(1), &[]).await, "LEASE_LOST", &[]);
    third.check().await.unwrap();
}

#[tokio::test]
async fn a_dropped_commit_never_lands_after_the_next_lease_is_taken() {
    let (_root, store, job) = fresh();
    for round in 0..10 {
        let lease = store.lease(&job).await.unwrap();
        lease.commit(pair(round), &[]).await.unwrap();
        assert_eq!(fill(&store, &job).await, round);
        lease.commit(pair(99), &[]).now_or_never();
    }
}

#[test]
fn any_job_name_gets_a_folder_of_its_own() {
    let (long, store) = ("x".repeat(999), FileStore::new("state"));
    let names = ["", ".", "..", "../up", "/etc", "a/b", "a_b", "Job", "job", "CON", "é", "e\u{301}", "a\0", &long];
    let folders: HashSet<_> = names.iter().map(|&name| store.folder(&name.into())).collect();
    assert_eq!(folders.len(), names.len());
    for folder in folders {
        let name = folder.strip_prefix("state").unwrap().to_str().unwrap();
        assert!(name.len() < 99 && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'-')));
    }
}

#[tokio::test]
async fn a_damaged_or_missing_file_is_named() {
    let (_root, store, job) = fresh();
    store.lease(&job).await.unwrap().commit(pair(1), &[]).await.unwrap();
    for name in ["manifest", "1-large.blob"] {
        let path = store.folder(&job).join(name);
        let whole = fs::read(&path).unwrap();
        let mut harmed = vec![vec![], whole[..whole.len() - 1].to_vec(), [&whole[..], b"x"].concat()];
        if name == "manifest" {
            harmed.extend((0..whole.len()).map(|at| [&whole[..at], &[!whole[at]], &whole[at + 1..]].concat()));
        }
        for bytes in harmed {
            fs::write(&path, bytes).unwrap();
            refused(store.get(&job, "large").await, "DAMAGED_STATE", &[path.to_str().unwrap()]);
        }
        fs::remove_file(&path).unwrap();
        refused(store.get(&job, "large").await, "DAMAGED_STATE", &[path.to_str().unwrap(), "missing"]);
        drop(store.lease(&job).await);
        fs::write(&path, whole).unwrap();
        assert_eq!(fill(&store, &job).await, 1);
    }
}

#[tokio::test]
async fn a_newer_layout_is_refused() {
    let (_root, store, job) = fresh();
    drop(store.lease(&job).await.unwrap());
    let body = b"rowsync state\n\x02\0\0\0";
    fs::write(store.folder(&job).join("manifest"), [&body[..], &crc32fast::hash(body).to_le_bytes()].concat()).unwrap();
    refused(store.list(&job).await, "NEWER_STATE", &["format 2"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_reader_always_finds_a_blob_that_is_being_replaced() {
    let (_root, store, job) = fresh();
    let lease = store.lease(&job).await.unwrap();
    lease.commit(pair(0), &[]).await.unwrap();
    let writer = tokio::spawn(async move {
        for round in 1..40 {
            lease.commit(pair(round), &[]).await.unwrap();
        }
    });
    while !writer.is_finished() {
        assert_eq!(store.get(&job, "large").await.unwrap().unwrap().len(), LARGE);
    }
    writer.await.unwrap();
}

#[cfg(unix)]
#[tokio::test]
async fn only_the_owner_can_read_state() {
    use std::os::unix::fs::PermissionsExt;
    let (root, store, job) = fresh();
    store.lease(&job).await.unwrap().commit(pair(1), &[]).await.unwrap();
    for path in files(&store.folder(&job)).into_iter().chain([store.folder(&job), root.path().join("state")]) {
        assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_full_disk_loses_nothing() {
    let (_root, store, job) = fresh();
    let lease = store.lease(&job).await.unwrap();
    lease.commit(pair(1), &[]).await.unwrap();
    let before = files(&store.folder(&job)).len();
    for name in ["2-large.blob", "manifest.new"] {
        std::os::unix::fs::symlink("/dev/full", store.folder(&job).join(name)).unwrap();
        refused(lease.commit(pair(2), &[]).await, "DISK_FULL", &[name, "Free some space"]);
        assert_eq!((fill(&store, &job).await, files(&store.folder(&job)).len()), (1, before));
    }
    lease.commit(pair(3), &[]).await.unwrap();
    assert_eq!(fill(&store, &job).await, 3);
}

/// The test runs itself in a child process, which commits until it is killed.
#[tokio::test]
async fn a_killed_process_leaves_a_whole_commit() {
    use std::io::{BufRead, BufReader};
    use std::process::{Command, Stdio};
    const CHILD: &str = "ROWSYNC_TEST_COMMIT_IN";
    let job = JobId::from("job");
    if let Some(folder) = std::env::var_os(CHILD) {
        let lease = FileStore::new(folder).lease(&job).await.unwrap();
        for round in 0..=u8::MAX {
            lease.commit(pair(round), &[]).await.unwrap();
            eprintln!("{round}");
        }
        return;
    }
    let root = tempfile::tempdir().unwrap();
    let store = FileStore::new(root.path());
    for round in 0..12 {
        let mut child = Command::new(std::env::current_exe().unwrap());
        child.args(["a_killed_process_leaves_a_whole_commit", "--nocapture"]).env(CHILD, root.path());
        let mut child = child.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut committed =
            BufReader::new(child.stderr.take().unwrap()).lines().map(|line| line.unwrap().parse::<u8>());
        let first = committed.next().unwrap().unwrap();
        std::thread::sleep(std::time::Duration::from_micros(370 * round));
        child.kill().unwrap();
        child.wait().unwrap();
        let last = committed.flatten().last().unwrap_or(first);
        let _lease = store.lease(&job).await.unwrap();
        assert!((last..=last.saturating_add(1)).contains(&fill(&store, &job).await));
        assert_eq!(files(&store.folder(&job)).len(), 4);
    }
}
