//! Exports that must not be synced as they are.

use std::fs::File;
use std::time::{Duration, SystemTime};

use insta::assert_snapshot;

use crate::desk::{Desk, TO_SHEET, export};

#[track_caller]
fn blocked_by(guard: &str, desk: &Desk) -> String {
    desk.emulator.reset_requests();
    let report = desk.json("run job.toml --force", 4);
    assert_eq!((report["status"].as_str(), report["guards"][0]["guard"].as_str()), (Some("blocked"), Some(guard)));
    assert_eq!(desk.emulator.write_count(), 0);
    report["plan"].as_str().unwrap().to_owned()
}

#[tokio::test]
async fn a_half_written_export_is_blocked_until_it_is_approved() {
    let desk = Desk::new(&TO_SHEET.replace("[map]", "on_removed = 'delete'\n[map]")).await;
    desk.write("export.csv", export(1..=100)).run("run job.toml").ends(0);
    let plan = blocked_by("removals", desk.write("export.csv", export(1..=50)));

    desk.run(&format!("approve job.toml {plan}")).ends(0);
    assert_ne!(blocked_by("removals", desk.write("export.csv", export(1..=40))), plan);
    desk.write("export.csv", export(1..=50)).run("run job.toml").ends(0);
    assert_eq!(desk.rows("Sheet1").len(), 51);
}

#[tokio::test]
async fn an_export_without_its_leading_zeros_is_blocked() {
    let desk = Desk::new(TO_SHEET).await;
    desk.write("export.csv", export(10..60)).run("run job.toml").ends(0);
    blocked_by("removals", desk.edit("export.csv", "\n000", "\n"));
    desk.run("forget job.toml --yes").ends(0);
    blocked_by("key-churn", &desk);
}

#[tokio::test]
async fn a_stale_export_is_blocked() {
    let desk = Desk::new(&TO_SHEET.replace("[target", "max_age = '26h'\n[target")).await;
    desk.run("run job.toml").ends(0);
    let file = File::options().write(true).open(desk.path("export.csv")).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(27 * 3600)).unwrap();
    let plan = blocked_by("stale", &desk);
    desk.run(&format!("run job.toml --approve {plan}")).ends(0);
}

#[tokio::test]
async fn a_blocked_run_says_why_and_what_to_do() {
    let desk = Desk::new(&TO_SHEET.replace("[target", "max_age = '26h'\n[target")).await;
    desk.write("export.csv", export(10..60)).run("run job.toml").ends(0);
    desk.write("export.csv", export(10..30)).run("run job.toml").ends(4);

    let file = File::options().write(true).open(desk.write("export.csv", export(10..60)).path("export.csv")).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(27 * 3600)).unwrap();
    desk.run("run job.toml").ends(4);

    desk.run("forget job.toml --yes").ends(0);
    desk.edit("export.csv", "\n000", "\n").run("run job.toml").ends(4);
    assert_snapshot!(desk.transcript());
}
