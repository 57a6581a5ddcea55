//! What stops a run before it writes, and what it then says.

use rowsync_core::Remedy;
use rowsync_emulator::google::{Access, SERVICE_ACCOUNT};
use rowsync_engine::Status;
use rowsync_google::{Google, SheetSink};

use crate::rig::{Rig, numbered};

#[tokio::test]
async fn a_file_that_cannot_be_opened_says_what_to_do() {
    let rig = Rig::new("id", "id").await;
    let key = rig.emulator.google().service_account_json(rig.emulator.url());
    let google = Google::credentials(key).at_emulator(rig.emulator.url()).unwrap();
    let job = |spreadsheet: &str| rig.job_to(SheetSink::new(google.clone(), spreadsheet)).upsert_by("id");
    for (access, code, advice) in [
        (Access::NotShared, "NOT_SHARED", SERVICE_ACCOUNT),
        (Access::UploadedXlsx, "NOT_A_GOOGLE_SHEET", "Save as Google Sheets"),
        (Access::Viewer, "NOT_SHARED", "as an editor"),
    ] {
        rig.book.set_access(access);
        let error = rig.fail(&job(rig.book.id()), "a").await;
        assert!(error.code() == code && error.to_string().contains(advice), "{error:?}");
    }
    assert_eq!(rig.fail(&job("nothing"), "a").await.code(), "NO_SPREADSHEET");
    let error = rig.fail(&job("https://docs.google.com/spreadsheets/d/e/2PACX-1vQ/pubhtml"), "a").await;
    assert_eq!((error.code(), error.remedy()), ("PUBLISHED_LINK", Remedy::FixJob));
}

#[tokio::test]
async fn a_header_that_has_gone_is_an_error_that_suggests_its_new_name() {
    let rig = Rig::new("id,amount", "id,amount,note").await;
    rig.sync(&rig.mirror(), "a,1").await;
    rig.tab.set("B1", "Amount (USD)");
    let error = rig.fail(&rig.mirror(), "a,2").await.to_string();
    assert!(error.contains(r#"no column "amount". Was it renamed to "Amount (USD)"?"#), "{error}");
    rig.tab.set("B1", "amount").set("C1", "amount");
    assert!(rig.fail(&rig.mirror(), "a,2").await.to_string().contains("twice, in columns B and C"));
    rig.tab.type_in("A1:C2", "");
    assert_eq!(rig.fail(&rig.mirror(), "a,2").await.code(), "NO_HEADER");
}

#[tokio::test]
async fn one_key_on_two_rows_is_rejected_with_both() {
    let rig = Rig::new("id,name", "id,name / a,One / b,Bob / a,Two").await;
    let report = rig.sync(&rig.mirror(), "a,Ann / b,Bo").await;
    assert!(report.rejects[0].message.contains("2 and 4"), "{:?}", report.rejects);
    assert_eq!((report.status, rig.shown().as_str()), (Status::Partial, "id,name / a,One / b,Bo / a,Two"));
}

#[tokio::test]
async fn a_protected_range_stops_the_whole_plan_before_its_first_request() {
    for (range, export, what) in [
        ("B3", "a,Amy / b,Bo", Some("writing cell B3")),
        ("C3", "a,Amy", Some("deleting row 3")),
        ("C:C", "a,Amy / b,Bob / c,Cy", Some("adding rows below row 3")),
        ("C:C", "a,Amy / b,Bo", None),
        ("1:1", "b,Bo / c,Cy", None),
    ] {
        let rig = Rig::new("id,name", "id,name,note / a,Ann / b,Bob").await;
        let job = rig.job_to(rig.sink().request_bytes(1)).upsert_by("id").on_removed(rowsync_engine::OnRemoved::Delete);
        rig.sync(&job, "a,Ann / b,Bob").await;
        rig.tab.protect(range).protect_with_warning("A:C");
        let Some(what) = what else {
            rig.sync(&job, export).await;
            assert_eq!(rig.shown(), format!("id,name,note / {export}"));
            continue;
        };
        let error = rig.fail(&job, export).await;
        assert!(error.code() == "PROTECTED_RANGE" && error.to_string().contains(what), "{error}");
        assert_eq!(rig.emulator.write_count(), 0);
    }
}

#[tokio::test]
async fn the_open_part_of_a_protected_tab_is_written() {
    let rig = Rig::new("id,name", "id,name / a,Ann").await;
    rig.tab.protect_all_except(&["B2:B9"]);
    rig.sync(&rig.mirror(), "a,Amy").await;
    assert_eq!(rig.shown(), "id,name / a,Amy");
}

#[tokio::test]
async fn a_plan_past_the_cell_limit_is_refused_whole() {
    let rig = Rig::new("id", "id").await;
    rig.book.set_cell_limit(27_300);
    let (job, rows) = (rig.job_to(rig.sink().cell_limit(27_300).request_bytes(500)).append(), |n| format!("k{n}"));
    assert_eq!(rig.fail(&job, &numbered(51, rows)).await.code(), "CELL_LIMIT");
    assert_eq!(rig.emulator.write_count(), 0);
    assert_eq!(rig.sync(&job, &numbered(50, rows)).await.rows.created, 50);
    assert_eq!(rig.fail(&rig.job().append(), "more").await.code(), "CELL_LIMIT");
}

#[tokio::test]
async fn a_cell_that_a_merge_covers_rejects_its_row() {
    let rig = Rig::new("id,name", "id,name / a,Ann / b").await;
    rig.tab.merge("B2:B3");
    let report = rig.sync(&rig.mirror(), "a,Amy / b,Bob").await;
    assert_eq!((report.rejects[0].code.as_str(), rig.shown().as_str()), ("MERGED_CELL", "id,name / a,Amy / b"));
}

#[tokio::test]
async fn a_cell_that_a_merge_covers_stops_a_whole_replace() {
    let rig = Rig::new("id,x,y", "id,x,y / a,1 / b,2,y / c,3,z").await;
    rig.tab.merge("B2:C2");
    let error = rig.fail(&rig.job().replace(), "b,2,y / a,1,_ / c,3,z").await;
    assert!(error.code() == "MERGED_CELL" && error.to_string().contains("cell C2"), "{error}");
    assert_eq!(rig.emulator.write_count(), 0);
}

#[tokio::test]
async fn the_first_rows_are_refused_by_a_range_that_starts_below_the_header() {
    let rig = Rig::new("id", "id,total").await;
    rig.tab.protect("B2:B");
    assert_eq!((rig.fail(&rig.mirror(), "a").await.code(), rig.emulator.write_count()), ("PROTECTED_RANGE", 0));
}
