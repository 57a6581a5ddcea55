//! The four actions, a job's first run, and undo.

use rowsync_emulator::google::Cell;
use rowsync_engine::{OnRemoved, Status};
use rowsync_google::SheetSink;

use crate::rig::{Rig, numbered, spelled};

const TAB: &str = "id,name,note / a,Ann,call / b,Bob";

#[tokio::test]
async fn each_action_leaves_the_right_cells() {
    for (action, after) in [
        ("upsert", "id,name,note / a,Amy,call / b,Bob / c,Cy"),
        ("update", "id,name,note / a,Amy,call / b,Bob"),
        ("append new", "id,name,note / a,Ann,call / b,Bob / c,Cy"),
        ("append", "id,name,note / a,Ann,call / b,Bob / c,Cy / a,Amy"),
        ("replace", "id,name,note / c,Cy / a,Amy"),
    ] {
        let rig = Rig::new("id,name", TAB).await;
        let job = match action {
            "upsert" => rig.job().upsert_by("id"),
            "update" => rig.job().update_by("id"),
            "append new" => rig.job().append_by("id"),
            "append" => rig.job().append(),
            _ => rig.job().replace(),
        };
        assert_eq!(rig.sync(&job, "c,Cy / a,Amy").await.status, Status::Synced, "{action}");
        assert_eq!((rig.shown().as_str(), rig.emulator.write_count()), (after, 1), "{action}");
        rig.assert_settled(&job).await;
        job.undo_last().await.unwrap();
        assert_eq!(rig.shown(), TAB, "undoing {action}");
    }
}

#[tokio::test]
async fn five_thousand_rows_go_through_every_action() {
    let rig = Rig::new("id,name", "").await;
    let rows = |count, name: &str| numbered(count, |n| format!("k{n},{name} {n}"));
    let with_header = |rows: String| format!("id,name / {rows}");
    assert_eq!(rig.sync(&rig.job().upsert_by("id"), &rows(5000, "old")).await.rows.created, 5000);
    assert_eq!(rig.shown(), with_header(rows(5000, "old")));
    assert_eq!(rig.sync(&rig.job().update_by("id"), &rows(5100, "new")).await.rows.updated, 5000);
    assert_eq!(rig.shown(), with_header(rows(5000, "new")));
    assert_eq!(rig.sync(&rig.job().append_by("id"), &rows(5200, "new")).await.rows.created, 200);
    assert_eq!(rig.shown(), with_header(rows(5200, "new")));
    rig.sync(&rig.job().replace(), &rows(5000, "last")).await;
    assert_eq!(rig.shown(), with_header(rows(5000, "last")));
}

#[tokio::test]
async fn rows_that_left_are_deleted_or_marked_and_staff_rows_are_not() {
    let rig = Rig::new("id,name", "id,name,gone / s,Staff").await;
    rig.sync(&rig.mirror(), "a,Ann / b,Bob / c,Cy / d,Di").await;
    rig.sync(&rig.mirror(), "b,Bo / d,Di / e,Ed").await;
    assert_eq!(rig.shown(), "id,name,gone / s,Staff / b,Bo / d,Di / e,Ed");
    rig.sync(&rig.mirror().on_removed(OnRemoved::mark([("gone", "true")])), "b,Bo / e,Ed").await;
    assert_eq!(rig.shown(), "id,name,gone / s,Staff / b,Bo / d,Di,TRUE / e,Ed");
}

#[tokio::test]
async fn appended_rows_with_gaps_start_in_column_a() {
    let rig = Rig::new("x,y,z", "x,y,z").await;
    for _ in 0..3 {
        rig.sync(&rig.job().append().repeat(true), "a,_,c").await;
    }
    assert_eq!(rig.shown(), "x,y,z / a,_,c / a,_,c / a,_,c");
}

#[tokio::test]
async fn a_replace_in_several_requests_keeps_all_rows_and_repeating_it_grows_nothing() {
    let rig = Rig::new("id,name", "id,name / x,1 / _ / y,2").await;
    let job = rig.job_to(rig.sink().request_bytes(1)).replace();
    let rows = numbered(5, |n| format!("k{n},Name {n}"));
    rig.sync(&job, &rows).await;
    assert_eq!((rig.shown(), rig.emulator.write_count()), (format!("id,name / {rows}"), 5));
    let size = rig.tab.size();
    for _ in 0..10 {
        rig.assert_settled(&job).await;
    }
    rig.sync(&job, "only,one").await;
    assert_eq!(rig.shown(), "id,name / only,one");
    rig.sync(&job, &rows).await;
    assert_eq!((rig.tab.size(), rig.tab.markers().len(), rig.book.markers().len()), (size, 0, 1));
}

#[tokio::test]
async fn a_first_run_adds_the_tab_and_a_plan_does_not() {
    let rig = Rig::new("id,name", "").await;
    let job = rig.job_to(rig.sink().tab("It's: 1/2")).upsert_by("id").on_removed(OnRemoved::Delete);
    rig.export("a,Ann");
    let plan = job.plan().await.unwrap();
    assert_eq!(rig.book.tab_titles(), ["Sheet1"]);
    assert_eq!(job.run().await.unwrap().signature, plan.signature);
    assert_eq!(spelled(rig.book.tab("It's: 1/2").text()), "id,name / a,Ann");
    rig.sync(&job, "b,Bob").await;
    assert_eq!(spelled(rig.book.tab("It's: 1/2").text()), "id,name / b,Bob");

    rig.book.tab("It's: 1/2").delete();
    assert_eq!(rig.fail(&job, "b,Bob").await.code(), "NO_TAB");
}

#[tokio::test]
async fn the_header_goes_below_a_title_in_a_grid_too_small_for_it() {
    let rig = Rig::new("id,name", "Roster").await;
    rig.tab.resize(1, 1);
    let job = rig.job_to(SheetSink::new(rig.google.clone(), rig.tab.url()).header_row(3)).upsert_by("id");
    rig.sync(&job, "a,Ann").await;
    rig.sync(&job, "a,Amy / b,Bob").await;
    assert_eq!(rig.shown(), "Roster / _ / id,name / a,Amy / b,Bob");
}

#[tokio::test]
async fn the_last_rows_below_a_frozen_header_can_be_deleted() {
    let rig = Rig::new("id,name", "id,name").await;
    rig.tab.resize(1, 2);
    rig.sync(&rig.mirror(), "a,Ann / b,Bob").await;
    rig.tab.freeze_rows(1);
    rig.mirror().undo_last().await.unwrap();
    assert_eq!((rig.shown().as_str(), rig.tab.size()), ("id,name", (2, 2)));
}

#[tokio::test]
async fn undo_restores_a_deleted_row_and_spares_one_with_a_note() {
    let rig = Rig::new("id,name", "id,name,due / a,Ann / b,Bob").await;
    rig.tab.set("C2", Cell::date(2026, 1, 31)).set("E2", "aside");
    rig.sync(&rig.mirror(), "a,Ann / b,Bob").await;
    rig.sync(&rig.mirror(), "b,Bob / c,Cy / d,Di").await;
    rig.tab.set_note("B3", "met her");
    rig.mirror().undo_last().await.unwrap();
    assert_eq!(rig.shown(), "id,name,due / b,Bob / c,Cy / a,Ann,2026-01-31,_,aside");
}

#[tokio::test]
async fn a_run_that_adds_a_tab_says_so() {
    let rig = Rig::new("id", "id").await;
    rig.tab.rename("north");
    let job = rig.job_to(rig.sink().tab("norht")).upsert_by("id");
    rig.export("a");
    for report in [job.plan().await.unwrap(), job.run().await.unwrap()] {
        assert_eq!(report.notes["new_tab"], r#"adds the tab "norht"; did you mean "north"?"#);
    }
    assert!(rig.sync(&job, "b").await.notes.is_empty());
}
