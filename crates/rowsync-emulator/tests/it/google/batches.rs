//! `spreadsheets.batchUpdate`.

use rowsync_emulator::google::{Cell, FormatType, Order};
use rowsync_emulator::row;
use serde_json::{Value, json};

use super::Fixture;

fn write(row: usize, column: usize, text: &str) -> Value {
    let rows = json!([{"values": [{"userEnteredValue": {"stringValue": text}}]}]);
    json!({"updateCells": {"start": {"rowIndex": row, "columnIndex": column}, "rows": rows, "fields": "userEnteredValue"}})
}

fn rows(start: usize, end: usize) -> Value {
    json!({"dimension": "ROWS", "startIndex": start, "endIndex": end})
}

fn insert(at: usize) -> Value {
    json!({"insertDimension": {"range": rows(at, at + 1), "inheritFromBefore": true}})
}

fn marker(id: u32, value: &str, location: Value) -> Value {
    let entry = json!({"metadataId": id, "metadataKey": "run", "metadataValue": value, "visibility": "DOCUMENT", "location": location});
    json!({"createDeveloperMetadata": {"developerMetadata": entry}})
}

fn paste_down(from: usize, to: usize) -> Value {
    let column_c =
        |row: usize| json!({"startRowIndex": row, "endRowIndex": row + 1, "startColumnIndex": 2, "endColumnIndex": 3});
    json!({"copyPaste": {"source": column_c(from), "destination": column_c(to), "pasteType": "PASTE_FORMULA"}})
}

async fn orders() -> Fixture {
    let f = Fixture::new().await;
    f.tab.set_rows("A1", [row!["id", "qty", "total"], row!["a", 2], row!["b", 3], row!["c", 1]]);
    f.tab.type_in("C2", "=B2*10").fill_down("C2:C4");
    f
}

#[tokio::test]
async fn a_duplicate_marker_takes_its_batch_with_it() {
    let f = orders().await;
    f.batch(json!([write(1, 0, "=1+1"), marker(41, "x", json!({"sheetId": 0}))])).await.ok();
    let again = json!([write(2, 0, "no"), insert(1), marker(41, "y", json!({"spreadsheet": true}))]);
    f.batch(again).await.refused(400, "Invalid requests[2].createDeveloperMetadata: Cannot add");
    assert_eq!(f.tab.values()[1..3], [row!["=1+1", 2, 20], row!["b", 3, 30]]);
    assert_eq!(f.tab.written(), ["A2"]);
    assert_eq!(f.get("/developerMetadata/41").await.ok()["metadataValue"], "x");
}

#[tokio::test]
async fn metadata_follows_its_row_and_has_a_budget() {
    let f = orders().await;
    let by_key = json!({"developerMetadataLookup": {"metadataKey": "run"}});
    f.batch(json!([marker(1, "c", json!({"dimensionRange": rows(3, 4)}))])).await.ok();
    f.tab.sort_by("B", Order::Ascending).insert_row(1, ["title"]);
    let found = f.post("/developerMetadata:search", json!({"dataFilters": [by_key]})).await.ok();
    assert_eq!(found["matchedDeveloperMetadata"][0]["developerMetadata"]["location"]["dimensionRange"], rows(2, 3));
    let long = "x".repeat(29_997);
    f.batch(json!([marker(2, &long, json!({"sheetId": 0}))])).await.refused(400, "storage limit");
    let update =
        json!({"dataFilters": [by_key], "developerMetadata": {"metadataValue": long}, "fields": "metadataValue"});
    f.batch(json!([{"updateDeveloperMetadata": update}, marker(2, &long, json!({"spreadsheet": true}))])).await.ok();
    assert_eq!(f.tab.markers()[0].value, long);
    f.batch(json!([{"deleteDeveloperMetadata": {"dataFilter": by_key}}])).await.ok();
    f.get("/developerMetadata/1").await.refused(404, "NOT_FOUND");
}

#[tokio::test]
async fn an_inserted_row_inherits_formats_but_not_formulas() {
    let f = orders().await;
    f.tab.set_format("B2:B4", FormatType::Currency).add_dropdown("A4", &["c"]).set_note("A4", "mine");
    f.batch(json!([insert(4)])).await.ok();
    assert_eq!(f.tab.format("B5"), Some(FormatType::Currency.into()));
    assert_eq!(f.tab.validation("A5").as_deref(), Some("ONE_OF_LIST"));
    assert_eq!((f.tab.note("A5"), f.tab.formula("C5")), (None, None));
    f.batch(json!([paste_down(3, 4)])).await.ok();
    assert_eq!(f.tab.formula("C5").unwrap(), "=B5*10");
}

#[tokio::test]
async fn references_and_ranges_follow_their_cells() {
    let f = orders().await;
    let sums = f.book.add_tab("Sums", [[Cell::formula("=SUM(Sheet1!$C$2:C4)"), Cell::formula("=Sheet1!B3")]]);
    f.tab.name_range("Body", "A2:C4").merge("D4:E4");
    f.batch(json!([insert(2), insert(1), {"deleteDimension": {"range": rows(4, 5)}}])).await.ok();
    assert_eq!(sums.entered(), [[Cell::formula("=SUM(Sheet1!$C$3:C5)"), Cell::formula("=#REF!")]]);
    assert_eq!(f.get("/values/Body").await.ok()["range"], "Sheet1!A3:C5");
    f.batch(json!([{"moveDimension": {"source": rows(4, 5), "destinationIndex": 1}}])).await.ok();
    assert_eq!(
        f.get("?fields=sheets.merges.startRowIndex").await.ok()["sheets"][0]["merges"],
        json!([{"startRowIndex": 1}])
    );
    f.tab.move_column("A", "C").insert_column("B", ["new"]).rename("All orders");
    assert_eq!(f.tab.entered()[1], row![1, "", Cell::formula("=A2*10"), "c"]);
    assert_eq!(sums.formula("A1").unwrap(), "=SUM('All orders'!$C$4:C5)");
}

#[tokio::test]
async fn a_filter_stops_all_but_plain_writes() {
    let f = orders().await;
    f.tab.filter("A", &["b"]);
    f.batch(json!([paste_down(2, 4)])).await.refused(400, "filtered out row");
    let range = json!({"startRowIndex": 1, "endRowIndex": 4, "startColumnIndex": 1, "endColumnIndex": 2});
    let repeat =
        json!({"range": range, "cell": {"userEnteredValue": {"formulaValue": "=A2"}}, "fields": "userEnteredValue"});
    f.batch(json!([{"repeatCell": repeat}, write(2, 2, "reached")])).await.ok();
    assert_eq!(f.tab.written(), ["B2", "B4", "C3"]);
    assert_eq!(f.tab.formula("B4").unwrap(), "=A4");
    let filter = f.get("").await.ok()["sheets"][0]["basicFilter"].take();
    f.batch(json!([{"clearBasicFilter": {}}, paste_down(2, 4), {"setBasicFilter": {"filter": filter}}, insert(1)]))
        .await
        .ok();
    assert_eq!(f.tab.filtered_rows(), [4]);
}

#[tokio::test]
async fn a_range_is_cleared_where_rows_do_not_cover_it() {
    let f = orders().await;
    f.tab.set_note("A3", "stays");
    let given = json!([{"values": [{"userEnteredValue": {"boolValue": true}}]}]);
    let update = json!({"range": {"startRowIndex": 1}, "rows": given, "fields": "userEnteredValue"});
    f.batch(json!([{"updateCells": update}, {"appendCells": {"rows": given, "fields": "userEnteredValue"}}]))
        .await
        .ok();
    assert_eq!(f.tab.values()[1..], [row![true, "", ""], row![true, "", ""]]);
    assert_eq!(f.tab.note("A3").as_deref(), Some("stays"));
}

#[tokio::test]
async fn protection_stops_clients() {
    let f = orders().await;
    f.tab.protect_with_warning("A").protect("C");
    f.batch(json!([write(1, 0, "fine")])).await.ok();
    for request in [write(1, 2, "no"), insert(2), json!({"deleteDimension": {"range": rows(1, 2)}})] {
        f.batch(json!([request])).await.refused(400, "protected cell");
    }
    f.tab.unprotect().protect("1").protect_all_except(&["A2:B"]);
    f.put("B2", "RAW", json!([[1]])).await.ok();
    f.put("B2", "RAW", json!([[1, 2]])).await.refused(400, "protected cell");
}

#[tokio::test]
async fn limits_and_mistakes_are_refused() {
    let f = orders().await;
    f.tab.freeze_rows(1);
    f.book.set_cell_limit(26_026);
    f.batch(json!([write(0, 0, &"😀".repeat(25_000)), insert(1000)])).await.ok();
    for (request, fragment) in [
        (write(0, 0, &("😀".repeat(25_000) + "x")), "maximum of 50000 characters"),
        (write(0, 0, &"x".repeat(10 << 20)), "payload size exceeds the limit"),
        (write(1001, 0, "x"), "rowIndex[1001] is after last row in grid[1000]"),
        (insert(1), "above the limit of 26026 cells"),
        (json!({"deleteDimension": {"range": rows(1, 1001)}}), "all non-frozen rows"),
        (json!({"deleteSheet": {"sheetId": 7}}), "No grid with id: 7"),
        (json!({"deleteSheet": {"sheet": 0}}), "Unknown name"),
        (json!({"addSheet": {"properties": {"title": "SHEET1"}}}), "already exists"),
        (
            json!({"repeatCell": {"range": {}, "cell": {"userEnteredFormat": {"bold": true}}, "fields": "*"}}),
            "Unknown name",
        ),
        (json!({"updateCells": {"range": {}}}), "At least one field"),
        (json!({"pasteData": {}}), "pasteData"),
    ] {
        f.batch(json!([request])).await.refused(400, fragment);
    }
    f.batch(vec![json!({"clearBasicFilter": {}}); 100_001].into()).await.refused(400, "at most 100000");
}
