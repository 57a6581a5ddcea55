//! The server around the services.
#![cfg(target_os = "linux")]

use std::time::Duration;

use rowsync_emulator::Emulator;
use tokio::task::{JoinSet, coop};

fn resident_mib() -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find(|line| line.starts_with("VmRSS:")).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<usize>().unwrap() / 1024
}

#[tokio::test(flavor = "multi_thread")]
async fn requests_do_not_pile_up_in_memory_and_each_is_answered() {
    static BODY: [u8; 1 << 20] = [b' '; 1 << 20];
    let emulator = Emulator::start().await;
    let (client, before) = (reqwest::Client::builder().no_proxy().build().unwrap(), resident_mib());
    let mut senders = JoinSet::new();
    for _ in 0..8 {
        let (client, url) = (client.clone(), format!("{}/services/data/v66.0/sobjects/Account", emulator.url()));
        senders.spawn(async move {
            for _ in 0..80 {
                assert_eq!(client.post(&url).body(&BODY[..]).send().await.unwrap().status(), 401);
            }
        });
    }
    senders.join_all().await;
    assert_eq!(emulator.request_count(), 640);
    // The margin is for the tests that run beside this one.
    let grown = resident_mib().saturating_sub(before);
    assert!(grown < 320, "640 MiB of requests left {grown} MiB behind");
}

#[test]
fn a_busy_task_can_drop_the_emulator() {
    let (dropped, news) = std::sync::mpsc::channel();
    let task = async move {
        let emulator = Emulator::start().await;
        while coop::has_budget_remaining() {
            coop::consume_budget().await;
        }
        drop(emulator);
        dropped.send(()).unwrap();
    };
    std::thread::spawn(|| tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(task));
    news.recv_timeout(Duration::from_secs(60)).expect("the drop hangs");
}
