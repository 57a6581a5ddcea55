//! Requests, their size, and the quota.

use std::time::Duration;

use rowsync_core::Compare;
use rowsync_engine::Status;
use rowsync_google::Google;
use rowsync_http::{Http, Limiters, Retry};

use crate::rig::{Rig, numbered};

const HEADER: &str = "id,b,c,d,e,f,g,h,i,j,k,l";

fn wide(changed: impl Fn(usize) -> bool) -> String {
    numbered(10_000, |row| {
        let cell = |column| format!("{} {row}-{column}", if column == 5 && changed(row) { "fresh" } else { "value" });
        (0..12).map(cell).collect::<Vec<_>>().join(",")
    })
}

#[tokio::test]
async fn ten_thousand_rows_of_twelve_columns() {
    let rig = Rig::new(HEADER, HEADER).await;
    let job = rig.job().upsert_by("id");
    let counts = || (rig.emulator.request_count(), rig.emulator.write_count());
    assert_eq!(rig.sync(&job, &wide(|_| false)).await.rows.created, 10_000);
    assert_eq!(counts(), (4, 1));

    let changed = wide(|row| row % 100 == 0);
    assert_eq!(rig.sync(&job, &changed).await.requests, 4);
    assert_eq!(counts(), (4, 1));
    assert_eq!(rig.tab.written(), (0..100).map(|n| format!("F{}", n * 100 + 2)).collect::<Vec<_>>());
    assert_eq!(rig.shown(), format!("{HEADER} / {changed}"));

    assert_eq!(rig.sync(&job, &changed).await.status, Status::Unchanged);
    assert_eq!(counts(), (2, 0));
}

#[tokio::test]
async fn a_plan_knows_what_its_write_will_take() {
    let rig = Rig::new("id,name", "").await;
    for (export, requests) in [("a,1 / b,2", 1), ("a,1 / b,2 / c,3", 2), ("a,9 / b,2 / c,3", 2), ("a,9 / b,2", 3)] {
        rig.export(export);
        assert_eq!(rig.mirror().plan().await.unwrap().write_requests, Some(requests), "{export}");
        assert_eq!(rig.sync(&rig.mirror(), export).await.requests, 2 + requests, "{export}");
    }
}

#[tokio::test]
async fn trusting_the_last_run_costs_nothing_when_nothing_changed() {
    let rig = Rig::new("id,name", "").await;
    let job = rig.mirror().compare(Compare::LastRun);
    rig.sync(&job, "a,Ann").await;
    rig.sync(&job, "a,Ann").await;
    assert_eq!(rig.emulator.requests().len(), 0);
}

#[tokio::test]
async fn no_request_is_much_larger_than_its_limit() {
    let rig = Rig::new("id,name", "").await;
    let job = rig.job_to(rig.sink().request_bytes(20_000)).upsert_by("id");
    for name in ["\"\"\"\"\"\"\"\"\"\"\"\"\"\"\"\"\"\"\"\"\"\"\"\"", "é\u{1}\u{1}\u{1}\u{1}\u{1}\u{1}\u{1}"] {
        let rows = numbered(600, |n| format!("k{n},{name}"));
        rig.sync(&job, &rows).await;
        assert_eq!(rig.shown(), format!("id,name / {rows}"));
        let largest = rig.emulator.requests().iter().map(|request| request.body_size).max().unwrap();
        assert!((15_000..20_500).contains(&largest), "{largest}");
    }
}

#[tokio::test]
async fn jobs_that_share_limiters_stay_within_the_quota() {
    let rig = Rig::with_quota("id,name", "", true).await;
    let (limiters, http) = (Limiters::new(), Http::new().retry(Retry::never()));
    rig.export(&numbered(45, |n| format!("k{n},x")));
    for tab in ["One", "Two"] {
        let google = Google::emulator(rig.emulator.url()).unwrap().limiters(limiters.clone()).http(http.clone());
        let sink = rowsync_google::SheetSink::new(google, rig.book.id()).tab(tab).request_bytes(1);
        assert_eq!(rig.job_to(sink).append().run().await.unwrap().rows.created, 45);
    }
    assert_eq!(rig.emulator.write_count(), 90);
    assert!(rig.clock.elapsed() > Duration::from_secs(30));
}
