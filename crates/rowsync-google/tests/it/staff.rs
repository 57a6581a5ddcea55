//! Tabs that people work in between runs.

use rowsync_emulator::google::{Cell, FormatType, Order};
use rowsync_emulator::row;
use rowsync_engine::ConflictKind;

use crate::rig::Rig;

#[tokio::test]
async fn only_the_cell_that_differs_is_written() {
    let rig = Rig::new("id,qty", "id,qty,total").await;
    rig.tab.set_rows("A2", [row![1, 2, Cell::formula("=B2*10")]]);
    rig.tab.set_note("B2", "counted").add_dropdown("B2", &["2", "3"]).set_format("B2", FormatType::Currency);
    rig.sync(&rig.mirror(), "1,3").await;
    assert_eq!(rig.tab.written(), ["B2"]);
    assert_eq!(rig.tab.entered()[1], row![1, 3, Cell::formula("=B2*10")]);
    assert_eq!((rig.tab.note("B2").as_deref(), rig.tab.shown("B2").as_str()), (Some("counted"), "$3.00"));
    assert_eq!(rig.tab.validation("B2").as_deref(), Some("ONE_OF_LIST"));
}

#[tokio::test]
async fn a_formula_in_a_mapped_cell_is_kept_and_reported() {
    let rig = Rig::new("id,qty", "id,qty / a").await;
    rig.tab.type_in("B2", "=1+1");
    let report = rig.sync(&rig.mirror(), "a,3").await;
    assert_eq!((report.conflicts[0].kind, rig.tab.formula("B2").as_deref()), (ConflictKind::Formula, Some("=1+1")));
}

#[tokio::test]
async fn values_find_their_rows_and_columns_after_any_rearranging() {
    let rig = Rig::new("id,name,city", "").await;
    rig.sync(&rig.mirror(), "a,Ann,Oslo / b,Bob,Rome").await;
    rig.tab.insert_column("A", ["note", "call"]).move_column("D", "B").sort_by("C", Order::Descending).rename("Staff");
    rig.tab.set("D1", " NAME ");
    rig.sync(&rig.mirror(), "a,Amy,Oslo / b,Bob,Bern / c,Cy,Lima").await;
    assert_eq!(rig.shown(), "note,city,id, NAME  / _,Bern,b,Bob / call,Oslo,a,Amy / _,Lima,c,Cy");
    assert_eq!(rig.book.tab_titles(), ["Staff"]);
}

#[tokio::test]
async fn a_filter_changes_nothing_and_stays() {
    let mut results = Vec::new();
    for filtered in [false, true] {
        let rig = Rig::new("id,team,due", "id,team,due,twice / a,red / b,red / c,red / d,blue").await;
        rig.tab.type_in("D2", "=A2&A2").fill_down("D2:D5");
        let mapping =
            rowsync_expr::Mapping::new().field("id", "[id]").field("team", "[team]").field("due", "date([due])");
        let job = rig.mirror().mapping(mapping);
        rig.sync(&job, "a,red,_ / b,red,_ / c,red,_ / d,blue,_").await;
        if filtered {
            rig.tab.filter("B", &["red", ""]);
        }
        rig.sync(&job, "a,red,2026-01-31 / b,_,_ / d,blue,_ / e,red,2026-02-01 / f,red,2026-02-02").await;
        assert_eq!(rig.tab.has_filter(), filtered);
        results.push(rig.shown());
    }
    let after =
        "id,team,due,twice / a,red,2026-01-31,aa / b,_,_,bb / d,blue,_,dd / e,red,2026-02-01,ee / f,red,2026-02-02,ff";
    assert_eq!(results, [after, after]);
}

#[tokio::test]
async fn new_rows_go_right_below_the_last_real_one_and_take_after_it() {
    let rig = Rig::new("id,qty", "id,qty,done,total").await;
    rig.tab.resize(4, 4).set_rows("A2", [row!["a", 2]]).add_checkboxes("C2:C4").set_format("B2", FormatType::Currency);
    rig.tab.type_in("D2", "=B2*10").fill_down("D2:D4");
    rig.sync(&rig.job_to(rig.sink().request_bytes(1)).upsert_by("id"), "a,2 / b,3 / c,4").await;
    let rows = "a,$2.00,FALSE,20 / b,$3.00,FALSE,30 / c,$4.00,FALSE,40 / _,_,FALSE,0 / _,_,FALSE,0";
    assert_eq!(rig.shown(), format!("id,qty,done,total / {rows}"));
    assert_eq!(rig.tab.formula("D4").as_deref(), Some("=B4*10"));
    rig.assert_settled(&rig.mirror()).await;
}

#[tokio::test]
async fn a_full_grid_grows() {
    let rig = Rig::new("id,name", "id,name / a,Ann").await;
    rig.tab.resize(2, 2);
    rig.sync(&rig.mirror(), "a,Ann / b,Bob").await;
    assert_eq!((rig.shown().as_str(), rig.tab.size()), ("id,name / a,Ann / b,Bob", (3, 2)));
}

#[tokio::test]
async fn the_first_rows_take_after_a_prepared_row_and_not_after_the_header() {
    let rig = Rig::new("id,qty", "id,qty,total").await;
    rig.tab.set_format("B1", FormatType::Text).set_format("B2:B9", FormatType::Currency).type_in("C2", "=B2*10");
    rig.sync(&rig.mirror(), "a,2 / b,3").await;
    assert_eq!(rig.shown(), "id,qty,total / a,$2.00,20 / b,$3.00,30 / _,_,0");
}

#[tokio::test]
async fn a_single_formula_is_not_filled_down() {
    let rig = Rig::new("id", "id,note / a / b / c").await;
    rig.tab.type_in("B4", "=1+1");
    rig.sync(&rig.mirror(), "a / b / c / d").await;
    assert_eq!(rig.shown(), "id,note / a / b / c,2 / d");
}
