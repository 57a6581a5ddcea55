//! Reading a tab or a named range.

use rowsync_core::source::ReadRequest;
use rowsync_core::{Date, Kind, MemorySink, Result, Source, Value};
use rowsync_emulator::google::{Cell, CellError, FormatType, Order, Tab};
use rowsync_emulator::{When, row};
use rowsync_engine::Pipeline;
use rowsync_expr::Mapping;
use rowsync_google::{ColumnChange, Dates, Header, SheetColumn, SheetSource, Values};

use crate::rig::{Rig, numbered, spelled};

/// The names and the rows, with a cell's problem as its code.
async fn read(rig: &Rig, source: SheetSource) -> Result<String> {
    let (schema, batches) = source.open(&ReadRequest::new(rig.context())).await?.collect().await?;
    let rows = batches.iter().flat_map(|batch| batch.rows()).map(|row| match row.problem() {
        Some(problem) => vec![problem.code().to_owned()],
        None => row.values().map(|value| value.to_string()).collect(),
    });
    Ok(spelled([schema.names().map(str::to_owned).collect()].into_iter().chain(rows).collect()))
}

#[tokio::test]
async fn dates_are_decided_for_each_cell() {
    let rig = Rig::new("", "id,due").await;
    rig.tab.set_rows("A2", [row![1], row![2, Cell::date(2026, 1, 31)], row![3, 46053]]);
    let (_, batches) = rig.reader().open(&ReadRequest::new(rig.context())).await.unwrap().collect().await.unwrap();
    let due: Vec<_> = batches[0].rows().map(|row| (row.line(), row.get(1))).collect();
    assert_eq!(due, [(2, Value::Blank), (3, Date::new(2026, 1, 31).into()), (4, 46053.into())]);
    assert_eq!(rig.emulator.request_count(), 2);
}

#[tokio::test]
async fn values_and_dates_are_read_as_asked() {
    let rig = Rig::new("", "a,b,c").await;
    rig.tab.set_rows("A2", [row![5, Cell::formula("=0.1+0.2"), 46053]]);
    rig.tab.set_format("A2", FormatType::Currency).set_format("C2", FormatType::Date);
    let shown = rig.tab.shown("C2");
    for (source, cells) in [
        (rig.reader(), "5,0.3,2026-01-31".to_owned()),
        (rig.reader().dates(Dates::Serial), "5,0.3,46053".to_owned()),
        (rig.reader().dates(Dates::Formatted), format!("5,0.3,{shown}")),
        (rig.reader().values(Values::Formatted), format!("$5.00,0.3,{shown}")),
        (rig.reader().values(Values::Formula), "5,=0.1+0.2,2026-01-31".to_owned()),
    ] {
        assert_eq!(read(&rig, source).await.unwrap(), format!("a,b,c / {cells}"));
    }
    let both = rig.reader().values(Values::Formatted).dates(Dates::Serial);
    assert_eq!(read(&rig, both).await.unwrap_err().code(), "BAD_SETTING");
}

#[tokio::test]
async fn rows_and_names_come_from_where_they_are_asked_for() {
    let rig = Rig::new("", "a,b,c / 1,2,3 / d,e,f / 4,5,6 / _ / 7,8,9").await;
    rig.tab.name_range("Inner", "B3:C4").name_range("Whole", "A:A");
    let (tab, inner) = (|| rig.reader(), || rig.reader().named_range("inner"));
    for (source, table) in [
        (tab().start_row(4), "a,b,c / 4,5,6 / 7,8,9"),
        (tab().start_row(3).header(Header::StartRow).row_count(1), "d,e,f / 4,5,6"),
        (tab().header(Header::None).row_count(2), "A,B,C / a,b,c / 1,2,3"),
        (tab().start_row(5000), "a,b,c"),
        (inner(), "e,f / 5,6"),
        (inner().header(Header::FirstRow), "b,c / e,f / 5,6"),
        (inner().header(Header::None), "B,C / e,f / 5,6"),
        (tab().named_range("Whole"), "a / 1 / d / 4 / 7"),
    ] {
        assert_eq!(read(&rig, source.clone()).await.unwrap(), table);
        assert_eq!(read(&rig, source.window_cells(26 * 300)).await.unwrap(), table);
    }
    let error = read(&rig, tab().named_range("Iner")).await.unwrap_err();
    assert!(error.to_string().contains(r#"Did you mean "Inner"?"#), "{error}");
}

#[tokio::test]
async fn columns_are_chosen_renamed_and_typed() {
    let rig = Rig::new("", "name,amount,other / Ann,1.005,x / Roberta,2,x / Cy,1000,x / Di,lots,x").await;
    let columns = [SheetColumn::new("Amount").rename("Total").decimal(5, 2), SheetColumn::new("name").text(3)];
    let table = read(&rig, rig.reader().columns(columns)).await.unwrap();
    assert_eq!(table, "Total,name / 1.01,Ann / TEXT_TOO_LONG / NUMBER_TOO_LARGE / NOT_A_NUMBER");
    assert_eq!(read(&rig, rig.reader().columns([SheetColumn::new("nam")])).await.unwrap_err().code(), "MISSING_COLUMN");
}

#[tokio::test]
async fn an_error_in_a_mapped_cell_rejects_its_row_and_is_never_synced() {
    let rig = Rig::new("", "id,x,unused").await;
    let [missing, loading] = [CellError::NotAvailable, CellError::Loading].map(Cell::Error);
    rig.tab.set_rows("A2", [row!["a", missing.clone()], row!["b", loading], row!["c", "fine", missing]]);
    let sink = MemorySink::new(["id", "x"]);
    let job = Pipeline::new(rig.reader(), sink.clone()).mapping(Mapping::new().field("id", "[id]").field("x", "[x]"));
    let report = job.upsert_by("id").state(rig.store.clone(), "job").run().await.unwrap();
    let rejects: Vec<_> = report.rejects.iter().map(|reject| (reject.line, reject.code.as_str())).collect();
    assert_eq!(rejects, [(Some(2), "CELL_ERROR"), (Some(3), "CELL_ERROR")]);
    assert_eq!(sink.text(), [["c", "fine"]]);
}

#[tokio::test]
async fn checkboxes_and_formulas_below_the_data_are_no_rows() {
    let rig = Rig::new("", "id,done,twice / a").await;
    rig.tab.add_checkboxes("B2:B50").type_in("C2", "=A2&\"!\"").fill_down("C2:C50");
    assert_eq!(read(&rig, rig.reader()).await.unwrap(), "id,done,twice / a,false,a!");
}

#[tokio::test]
async fn a_row_of_formulas_is_read_whichever_of_its_cells_are_blank() {
    let rig = Rig::new("", "note,id / x").await;
    rig.book.add_tab("Raw", [["id"], ["a"], ["b"], ["c"]]);
    rig.tab.type_in("B2", "=Raw!A2").fill_down("B2:B4");
    assert_eq!(read(&rig, rig.reader().tab("Sheet1")).await.unwrap(), "note,id / x,a / _,b / _,c");
}

#[tokio::test]
async fn rows_that_move_between_windows_are_an_error() {
    let rows = numbered(30, |n| format!("k{n:02}"));
    let edits: [fn(&Tab) -> &Tab; 4] = [
        |tab| tab.sort_by("A", Order::Descending),
        |tab| tab.delete_row(4),
        |tab| tab.insert_row(4, ["new"]),
        |tab| tab.move_row(25, 4),
    ];
    for edit in edits {
        let rig = Rig::new("", &format!("id / {rows}")).await;
        let (source, tab) = (rig.reader().window_cells(10), rig.tab.resize(31, 1).clone());
        assert_eq!(read(&rig, source.clone()).await.unwrap(), format!("id / {rows}"));
        rig.emulator.before(When::read().nth(3), move |_| _ = edit(&tab));
        assert_eq!(read(&rig, source).await.unwrap_err().code(), "TAB_CHANGED");
    }
}

#[tokio::test]
async fn tabs_named_ranges_and_headers_are_listed() {
    let rig = Rig::new("", "id,name").await;
    rig.book.add_tab("Old", [["x"]]).hide().name_range("Top", "A1:B2");
    let listed = rig.google.spreadsheet(&rig.book.url(), &rig.context()).await.unwrap();
    let tabs: Vec<_> = listed.tabs.iter().map(|tab| (tab.title.as_str(), tab.hidden)).collect();
    assert_eq!((listed.title.as_str(), tabs), ("Roster", vec![("Sheet1", false), ("Old", true)]));
    let top = &listed.named_ranges[0];
    assert_eq!([&top.name, &top.tab, &top.cells], ["Top", "Old", "A1:B2"]);
    assert_eq!(rig.reader().tab("sheet1").headers(&rig.context()).await.unwrap(), ["id", "name"]);
    let error = rig.reader().headers(&rig.context()).await.unwrap_err();
    assert!(error.to_string().contains(r#"Set `tab` to one of "Sheet1", "Old""#), "{error}");
}

#[tokio::test]
async fn a_refresh_reports_columns_added_changed_and_removed() {
    let rig = Rig::new("", "id,qty,due").await;
    rig.tab.set_rows("A2", [row!["a", 1, Cell::date(2026, 1, 31)]]);
    let columns = rig.reader().detect_columns(&rig.context()).await.unwrap();
    let column = |name, kind| SheetColumn::new(name).kind(kind);
    assert_eq!(columns, [column("id", Kind::Text), column("qty", Kind::Number), column("due", Kind::Date)]);
    let source = rig.reader().columns(columns);
    assert_eq!(source.refresh(&rig.context()).await.unwrap(), []);

    rig.tab.set("B2", "lots").delete_column("C").insert_column("A", row!["done", true]);
    let changes = [
        ColumnChange::Changed { was: column("qty", Kind::Number), now: column("qty", Kind::Text) },
        ColumnChange::Removed(column("due", Kind::Date)),
        ColumnChange::Added(column("done", Kind::Bool)),
    ];
    assert_eq!(source.refresh(&rig.context()).await.unwrap(), changes);
}
