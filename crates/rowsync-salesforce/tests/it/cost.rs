//! What a default upsert costs, tokens aside.

use std::time::Duration;

use rowsync_salesforce::Transport;

use crate::rig::{Rig, VENDOR};

#[tokio::test]
async fn eighty_thousand_rows_take_one_job_then_nothing_then_two_requests() {
    let rig = Rig::new("Source_ID__c,Name").await;
    let job = rig.job();
    rig.export_numbered(80_000);
    assert_eq!(rig.run(&job).await.rows.created, 80_000);
    assert_eq!((rig.sf().bulk_jobs().len(), rig.sf().count(VENDOR)), (1, 80_000));
    // The description, then creating, uploading, closing, three polls and the results.
    assert_eq!(rig.emulator.request_count(), 8);
    assert_eq!(rig.clock.elapsed(), Duration::from_millis(1_750));

    rig.run(&job).await;
    assert_eq!(rig.emulator.requests(), []);

    let name = |number| if number % 100 == 0 { "Renamed" } else { "Name" };
    rig.export_rows((0..80_000).map(|number| format!("K{number},{} {number}", name(number))));
    assert_eq!(rig.run(&job).await.rows.updated, 800);
    assert_eq!((rig.emulator.request_count(), rig.sf().rows_received()), (2, 80_800));
    assert_eq!(rig.clock.elapsed(), Duration::from_millis(1_750));
}

#[tokio::test]
async fn a_first_load_of_nine_thousand_takes_ten_compressed_requests() {
    let rig = Rig::new("Source_ID__c,Name").await;
    rig.export_numbered(9_000);
    let report = rig.run(&rig.job()).await;
    assert_eq!((report.rows.created, rig.emulator.request_count()), (9_000, 10));
    assert_eq!(report.notes["api_usage"], "10/100000");
    // Uncompressed, a row takes over 70 bytes.
    assert!(rig.emulator.requests().iter().map(|request| request.body_size).sum::<usize>() < 9_000 * 10);
}

#[tokio::test]
async fn a_first_load_of_ten_thousand_takes_one_more_request_if_its_keys_are_digits() {
    for (prefix, requests) in [("K", 8), ("", 9)] {
        let rig = Rig::new("Source_ID__c,Name").await;
        rig.export_rows((0..10_000).map(|number| format!("{prefix}{number},Name")));
        let report = rig.run(&rig.job()).await;
        assert_eq!((report.rows.created, rig.emulator.request_count()), (10_000, requests));
    }
}

#[tokio::test]
async fn one_query_shows_a_first_run_that_its_keys_have_lost_their_zeros() {
    for (stored, exported) in [(8, 1), (1, 8)] {
        let rig = Rig::new("Source_ID__c,Name").await;
        let export = |width: usize| rig.export_rows((1..=500).map(|number| format!("{number:0width$},Name")));
        export(stored);
        rig.run(&rig.job()).await;
        rig.job().forget().await.unwrap();
        export(exported);
        let report = rig.run(&rig.job()).await;
        assert!(report.message.starts_with("Key churn guard: 55 of 55 (100%) sampled rows"), "{report}");
        assert_eq!((report.requests, rig.sf().records("Vendor_Record__c").len()), (2, 500));
    }
}

#[tokio::test]
async fn a_plan_foretells_each_transports_writes() {
    for (transport, requests) in [(Transport::Collections, 6), (Transport::Composite, 2), (Transport::Bulk, 7)] {
        let rig = Rig::of(VENDOR, "Source_ID__c,Name", transport).await;
        rig.export_numbered(1_200);
        let plan = rig.job().plan().await.unwrap();
        assert_eq!((plan.write_requests, rig.emulator.write_count()), (Some(requests), 0));
        assert_eq!(rig.run(&rig.job()).await.requests, 1 + requests);
    }
}

#[tokio::test]
async fn keys_that_need_a_scan_take_one_however_many_windows_they_fill() {
    let rig = Rig::of("Vendor_Record__c", "Code__c,Name", Transport::Composite).await;
    rig.sf().add_field("Vendor_Record__c", rowsync_emulator::salesforce::Field::text("Code__c", 9).external_id());
    rig.export_rows((0..19_000).map(|number| format!("é{number},Name")));
    let report = rig.run(&rig.job()).await;
    assert_eq!((report.rows.created, report.requests), (19_000, 2 + 19));
}
