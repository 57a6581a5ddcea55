//! Formulas in a tab, and formulas that refer to it.

use rowsync_emulator::google::Cell;
use rowsync_emulator::{Fault, When, row};

use crate::rig::Rig;

const ARRAY: &str = "=ARRAYFORMULA(B2:B*2+ROW(B2))";

#[tokio::test]
async fn ranges_that_start_below_the_header_cover_a_first_load() {
    for (filtered, after) in [(false, "id,n / a,1 / b,2 / c,4"), (true, "id,n / _ / a,1 / b,2 / c,4")] {
        let rig = Rig::new("id,n", "id,n").await;
        rig.tab.name_range("amounts", "B2:B100");
        if filtered {
            rig.tab.filter("A", &[""]);
        }
        let sums = rig.book.add_tab("Sums", [["=SUM(Sheet1!B2:B)", "=SUM(amounts)"].map(Cell::formula)]);
        let job = rig.mirror().mapping(rowsync_expr::Mapping::new().field("id", "[id]").field("n", "number([n])"));
        rig.sync(&job, "a,1 / b,2 / c,4").await;
        assert_eq!((rig.shown().as_str(), sums.values()), (after, vec![row![7, 7]]));
        rig.assert_settled(&job).await;
    }
}

#[tokio::test]
async fn a_row_typed_during_a_first_load_is_kept_and_none_is_doubled() {
    for fault in [None, Some(Fault::LoseReply), Some(Fault::Refuse)] {
        let rig = Rig::new("id,n", "id,n,note").await;
        rig.before_write(|tab| tab.set_rows("A2", [["x", "9", "mine"]]).set_note("A2", "ask"));
        fault.into_iter().for_each(|fault| rig.emulator.inject(When::write(), fault));
        rig.sync(&rig.job().append(), "a,_ / b,2").await;
        assert_eq!(rig.shown(), "id,n,note / a / b,2 / x,9,mine");
        assert_eq!((rig.tab.note("A2"), rig.tab.note("A4").as_deref()), (None, Some("ask")));
    }
}

#[tokio::test]
async fn a_prepared_running_total_starts_at_the_first_row() {
    let rig = Rig::new("id,n", "id,n,total").await;
    rig.tab.set_format("B2", rowsync_emulator::google::FormatType::Number).type_in("C2", "=SUM(B$2:B2)");
    rig.sync(&rig.mirror(), "a,1 / b,2").await;
    assert_eq!([rig.tab.shown("C2"), rig.tab.shown("C3")], ["1", "3"]);
}

#[tokio::test]
async fn a_key_that_a_formula_shows_is_matched_and_its_filler_is_not_a_row() {
    for (formula, filler) in [("=Raw!A1", ""), (r#"=IF(Raw!A1="","-",Raw!A1)"#, " / - / -")] {
        let rig = Rig::new("id,n", "id,n").await;
        rig.book.add_tab("Raw", [["a"], ["b"]]);
        rig.tab.type_in("A2", formula).fill_down("A2:A5");
        let report = rig.sync(&rig.mirror(), "a,1 / c,3").await;
        assert_eq!((report.rows.updated, report.rows.created, report.rows.rejected), (1, 1, 0));
        assert_eq!(rig.shown().trim_end_matches(" / _"), format!("id,n / a,1 / b / c,3{filler}"));
        rig.assert_settled(&rig.mirror()).await;
    }
}

#[tokio::test]
async fn a_replace_puts_no_record_beside_a_total() {
    let rig = Rig::new("id,n", "id,n / a,1 / b,20 / Total").await;
    rig.tab.type_in("B4", "=SUM(B2:B3)");
    let error = rig.fail(&rig.job().replace(), "a,1 / b,20 / c,3 / d,4").await;
    assert!(error.code() == "FORMULA_IN_THE_WAY" && error.to_string().contains("cell B4"), "{error}");
    assert_eq!(rig.emulator.write_count(), 0);

    rig.tab.type_in("B2", "=A2&A2").fill_down("B2:B4");
    rig.sync(&rig.job().replace(), "x,_ / y,_ / z,_").await;
    assert_eq!(rig.shown(), "id,n / x,xx / y,yy / z,zz");
}

#[tokio::test]
async fn an_array_formula_outlives_the_first_row() {
    for export in ["c,3", "d,4 / e,5"] {
        let rig = Rig::new("id,n", "id,n,twice / a,1 / b,2 / c,3").await;
        rig.tab.type_in("C2", ARRAY);
        rig.sync(&rig.mirror(), "a,1 / b,2 / c,3").await;
        let report = rig.sync(&rig.mirror(), export).await;
        assert_eq!((rig.tab.formula("C2").as_deref(), rig.tab.formula("C3")), (Some(ARRAY), None));
        assert_eq!((rig.tab.shown("A2").as_str(), report.notes.len()), (&export[..1], 0));
    }
}

#[tokio::test]
async fn values_that_are_left_to_an_array_formula_are_reported() {
    for anchor in ["C1", "C2"] {
        let rig = Rig::new("id,n", "id,x,n / a / b").await;
        rig.tab.type_in(anchor, ARRAY);
        let mapping = rowsync_expr::Mapping::new().field("id", "[id]").field(rig.tab.shown("C1"), "[n]");
        let report = rig.sync(&rig.job().append().mapping(mapping), "c,5 / d,6 / e,_").await;
        assert!(report.notes["array_formula"].contains("2 for"), "{:?}", report.notes);
        assert!(rig.shown().ends_with("b / c / d / e"), "{}", rig.shown());
    }
}

#[tokio::test]
async fn an_array_formula_above_typed_values_fills_nothing() {
    let rig = Rig::new("id,n", "id,n / a / b,2 / c").await;
    rig.tab.type_in("B2", "=ARRAYFORMULA(SUM(1,2))");
    assert!(rig.sync(&rig.job().append(), "d,5 / e,6").await.notes.is_empty());
    assert!(rig.shown().ends_with("b,2 / c / d,5 / e,6"), "{}", rig.shown());
}

#[tokio::test]
async fn a_row_whose_key_is_a_formula_is_updated_beside_a_delete() {
    let rig = Rig::new("id,n", "id,n").await;
    rig.book.add_tab("Raw", [["a"], ["b"]]);
    rig.tab.type_in("A2", "=Raw!A1").fill_down("A2:A3");
    rig.sync(&rig.mirror(), "a,1 / c,3").await;
    rig.sync(&rig.mirror(), "a,1 / b,2").await;
    assert_eq!(rig.shown(), "id,n / a,1 / b,2");
}

#[tokio::test]
async fn rows_whose_keys_are_formulas_are_not_taken_for_each_other() {
    let rig = Rig::new("id,n", "id,n,note").await;
    rig.book.add_tab("Raw", [["a"], ["b"], ["c"]]);
    rig.tab.type_in("A2", "=Raw!A1").fill_down("A2:A4");
    rig.sync(&rig.mirror(), "x,9").await;
    let tab = rig.tab.clone();
    rig.emulator.clear_script();
    rig.emulator.after(When::read().nth(2), move |_| _ = tab.set("C2", "mine"));
    rig.sync(&rig.mirror(), "a,1 / b,2 / c,3").await;
    assert_eq!(rig.shown(), "id,n,note / a,1,mine / b,2 / c,3");
}

#[tokio::test]
async fn a_first_load_leaves_formulas_in_mapped_columns_as_they_are() {
    let rig = Rig::new("id", "id").await;
    rig.book.add_tab("Raw", [["a"], ["b"]]);
    rig.tab.type_in("A2", "=Raw!A1").fill_down("A2:A3");
    rig.sync(&rig.job().append(), "x / y").await;
    assert_eq!(rig.shown(), "id / x / y / a / b");
}
