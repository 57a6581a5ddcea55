//! The real binary, killed, started twice, and left with damaged state or a full disk.

#![cfg(unix)]

mod site;
mod state;

use std::os::unix::process::ExitStatusExt;
use std::sync::mpsc;
use std::thread::sleep;
use std::time::{Duration, Instant};

use fastrand::Rng;
use rowsync_emulator::When;
use site::{Site, Target, finish};

const ROUNDS: usize = 8;

/// Kills a run, and says whether it had begun to change anything and had not ended.
///
/// Most of a short run goes into starting, so two kills in three wait for its first commit.
fn kill_a_run(site: &Site, rng: &mut Rng, usual: Duration) -> bool {
    let (state, mut child) = (site.manifest(), site.command().spawn().unwrap());
    let waits_for_commit = rng.u8(..3) > 0;
    while waits_for_commit && site.manifest() == state && child.try_wait().unwrap().is_none() {
        sleep(Duration::from_micros(200));
    }
    sleep(usual.mul_f64(if waits_for_commit { rng.f64().powi(3) / 2.0 } else { rng.f64() }));
    child.kill().unwrap();
    child.wait().unwrap().signal() == Some(9) && site.manifest() != state
}

async fn converges_after_kills(target: Target) {
    let (mut site, mut rng) = (Site::new(target, 60).await, Rng::with_seed(target as u64));
    let (mut usual, mut kills, mut midway) = (Duration::from_millis(50), 0, 0);
    for _ in 0..ROUNDS {
        site.next_export();
        for _ in 0..rng.usize(1..=2) {
            midway += usize::from(kill_a_run(&site, &mut rng, usual));
            kills += 1;
        }
        // Whether an append that was killed counts is not known from outside, so its export stays.
        if target != Target::Log && rng.bool() {
            site.next_export();
        }
        let started = Instant::now();
        site.sync();
        usual = started.elapsed();
        site.assert_at_rest();
    }
    println!("{target:?}: {kills} kills, {midway} of them between a run's first commit and its end");
    assert!(midway > 0);
}

#[tokio::test]
async fn a_killed_upsert_to_a_tab_converges() {
    converges_after_kills(Target::Tab).await;
}

#[tokio::test]
async fn a_killed_append_to_a_tab_converges() {
    converges_after_kills(Target::Log).await;
}

#[tokio::test]
async fn a_killed_upsert_to_salesforce_converges() {
    converges_after_kills(Target::Object).await;
}

#[tokio::test]
async fn a_killed_change_feed_converges() {
    converges_after_kills(Target::Feed).await;
}

#[tokio::test]
async fn a_killed_csv_copy_converges() {
    converges_after_kills(Target::Csv).await;
}

#[tokio::test]
async fn two_runs_that_start_at_once_write_once() {
    let mut site = Site::new(Target::Log, 20).await;
    for _ in 0..3 {
        site.next_export();
        site.emulator.reset_requests();
        // The run that gets the lease cannot write until the other has ended, so the two always overlap.
        let (ended, has_ended) = mpsc::channel();
        site.emulator.before(When::write(), move |_| _ = has_ended.recv_timeout(Duration::from_secs(60)));
        let runs = [(); 2].map(|()| site.command().spawn().unwrap()).map(|child| {
            let ended = ended.clone();
            std::thread::spawn(move || (finish(child), ended.send(())).0)
        });

        let mut ends = runs.map(|run| run.join().unwrap());
        ends.sort_by_key(|(code, _)| *code);
        let [(0, winner), (1, loser)] = &ends else { panic!("{ends:?}") };
        assert_eq!(winner["status"], "synced");
        assert!(loser["message"].as_str().unwrap().contains("another run of the job"), "{loser}");
        assert_eq!(site.emulator.write_count(), 1);
        site.assert_at_rest();
    }
}
