//! What the Sheets sink and source take for granted.

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::book::{Book, TAB, TAB_ID, delete_metadata, put, put_fields, text};
use crate::account::items;

on_both_books!(
    a_used_marker_refuses_the_whole_batch,
    one_of_several_racing_batches_lands,
    deleting_a_marker_that_is_gone_succeeds,
    an_empty_cell_clears_only_the_value,
    hidden_rows_are_read_and_written,
    validation_stops_no_write,
    rows_added_at_the_end_inherit_formats,
    a_changed_tab_is_refused_in_known_words,
    each_range_is_a_block_in_its_place,
    grid_data_tells_formulas_and_errors_from_text,
    the_longest_cells_and_eight_megabytes_are_taken,
);

fn marker(id: u32) -> Value {
    json!({"createDeveloperMetadata": {"developerMetadata": {
        "metadataId": id,
        "metadataKey": "rowsync",
        "metadataValue": "probe",
        "visibility": "DOCUMENT",
        "location": {"spreadsheet": true},
    }}})
}

fn rows(start: usize, end: usize) -> Value {
    json!({"sheetId": TAB_ID, "dimension": "ROWS", "startIndex": start, "endIndex": end})
}

fn insert(start: usize, end: usize) -> Value {
    json!({"insertDimension": {"range": rows(start, end), "inheritFromBefore": true}})
}

/// One field of the first cell of each of a block's rows.
fn first_cells(block: &Value, pointer: &str) -> Value {
    items(&block["rowData"]).iter().map(|row| row["values"][0].pointer(pointer).cloned()).collect()
}

async fn a_used_marker_refuses_the_whole_batch(book: &Book) {
    book.reset(&[]).await;
    book.apply(json!([marker(41), put(0, json!([text("first")]))])).await;
    let (status, body) = book.wire.ask(book.batch(json!([put(0, json!([text("second")])), marker(41)]))).await;
    assert_eq!((status, book.values().await), (400, json!([["first"]])), "{body}");
    assert_eq!(book.wire.fetch(book.get("developerMetadata")).await["developerMetadata"][0]["metadataId"], 41);
}

async fn one_of_several_racing_batches_lands(book: &Book) {
    for id in 1..=5 {
        book.reset(&[&["header"]]).await;
        let batch = || book.batch(json!([marker(id), insert(1, 2), put(1, json!([text("row")]))]));
        let replies = join_all((0..4).map(|_| book.wire.ask(batch()))).await;
        assert_eq!(book.values().await, json!([["header"], ["row"]]), "{replies:?}");
    }
}

async fn deleting_a_marker_that_is_gone_succeeds(book: &Book) {
    book.reset(&[]).await;
    book.apply(json!([delete_metadata(json!({"metadataId": 40})), marker(41), put(0, json!([text("a")]))])).await;
    assert_eq!(book.values().await, json!([["a"]]));
}

async fn an_empty_cell_clears_only_the_value(book: &Book) {
    book.reset(&[&["a", "b"]]).await;
    book.apply(json!([put_fields(0, "note", json!([{"note": "kept"}])), put(0, json!([{}]))])).await;
    assert_eq!(book.values().await, json!([["", "b"]]));
    let cell = &book.grid(&["1:1"]).await[0]["rowData"][0]["values"][0];
    assert!(cell["userEnteredValue"].is_null() && cell["note"] == "kept", "{cell}");
}

async fn hidden_rows_are_read_and_written(book: &Book) {
    book.reset(&[&["kind", "name"], &["hide", "a"], &["hide", "b"], &["show", "c"], &["hide", "d"]]).await;
    let specs = json!([{"columnIndex": 0, "filterCriteria": {"hiddenValues": ["hide"]}}]);
    book.apply(json!([{"setBasicFilter": {"filter": {"range": {"sheetId": TAB_ID}, "filterSpecs": specs}}}])).await;
    let (update, add) = (put(1, json!([text("hide"), text("A")])), put(5, json!([text("hide"), text("e")])));
    book.apply(json!([update, insert(5, 6), add, {"deleteDimension": {"range": rows(2, 4)}}])).await;
    assert_eq!(book.values().await, json!([["kind", "name"], ["hide", "A"], ["hide", "d"], ["hide", "e"]]));
    let read = first_cells(&book.grid(&["1:4"]).await[0], "/userEnteredValue/stringValue");
    assert_eq!(read, json!(["kind", "hide", "hide", "hide"]));
}

async fn validation_stops_no_write(book: &Book) {
    book.reset(&[]).await;
    let rule = json!({"strict": true, "condition": {"type": "ONE_OF_LIST", "values": [{"userEnteredValue": "a"}]}});
    book.apply(json!([{"setDataValidation": {"range": {"sheetId": TAB_ID}, "rule": rule}}])).await;
    book.apply(json!([put(0, json!([text("b")]))])).await;
    assert_eq!(book.values().await, json!([["b"]]));
}

async fn rows_added_at_the_end_inherit_formats(book: &Book) {
    book.reset(&[]).await;
    let date = json!([{"userEnteredFormat": {"numberFormat": {"type": "DATE", "pattern": "yyyy-mm-dd"}}}]);
    let (format, day) =
        (put_fields(5, "userEnteredFormat.numberFormat", date), json!([{"userEnteredValue": {"numberValue": 46053}}]));
    book.apply(json!([insert(5, 6), format, insert(6, 7), put(5, day.clone()), put(6, day)])).await;
    assert_eq!(
        first_cells(&book.grid(&["6:7"]).await[0], "/effectiveFormat/numberFormat/type"),
        json!(["DATE", "DATE"])
    );
}

/// By these words the sink knows to read the tab again, and not to give up.
async fn a_changed_tab_is_refused_in_known_words(book: &Book) {
    book.reset(&[]).await;
    let read = |range: String| book.get("sheets.properties").query("ranges", range);
    let batch = |request: Value| book.batch(json!([request]));
    for (request, words) in [
        (read("'Renamed'!1:2".into()), "Unable to parse range"),
        (read(format!("'{TAB}'!9:10")), "grid limits"),
        (batch(json!({"appendDimension": {"sheetId": 8, "dimension": "ROWS", "length": 1}})), "No grid with id"),
        (batch(json!({"addSheet": {"properties": {"title": TAB}}})), "already exists"),
        (batch(put(9, json!([text("a")]))), "in grid"),
        (batch(put(0, json!([{}, {}, {}, text("a")]))), "beyond the last requested"),
        (batch(insert(9, 10)), "grid size"),
        (batch(json!({"deleteDimension": {"range": rows(9, 10)}})), "doesn't exist"),
        (batch(json!({"deleteDimension": {"range": rows(0, 5)}})), "delete all"),
    ] {
        let (status, body) = book.wire.ask(request).await;
        let known = body["error"]["message"].as_str().is_some_and(|message| message.contains(words));
        assert!(status == 400 && known, "expected {words:?} in {status} {body}");
    }
}

/// The second block starts with an empty row, and ends past the grid.
async fn each_range_is_a_block_in_its_place(book: &Book) {
    book.reset(&[&["a"], &["b"]]).await;
    book.apply(json!([put(4, json!([text("e")]))])).await;
    let blocks = book.grid(&["1:1", "4:99"]).await;
    let read =
        |block: &Value| (block["startRow"].as_u64().unwrap_or(0), first_cells(block, "/userEnteredValue/stringValue"));
    let mut read: Vec<_> = items(&blocks).iter().map(read).collect();
    read.sort_by_key(|(start, _)| *start);
    assert_eq!(read, [(0, json!(["a"])), (3, json!([null, "e"]))]);
}

async fn grid_data_tells_formulas_and_errors_from_text(book: &Book) {
    book.reset(&[&["#DIV/0!"], &["=1/0"]]).await;
    book.apply(json!([put(2, json!([{"userEnteredValue": {"formulaValue": "=1/0"}}]))])).await;
    let block = &book.grid(&["1:3"]).await[0];
    assert_eq!(first_cells(block, "/userEnteredValue/formulaValue"), json!([null, null, "=1/0"]));
    assert_eq!(first_cells(block, "/effectiveValue/errorValue/type"), json!([null, null, "DIVIDE_BY_ZERO"]));
}

async fn the_longest_cells_and_eight_megabytes_are_taken(book: &Book) {
    book.reset(&[]).await;
    // Each has 50,000 UTF-16 units.
    let (plain, astral) = ("x".repeat(50_000), "🙂".repeat(25_000));
    let writes = (0..53).map(|row| put(row, json!([text(&plain), text(&astral)])));
    book.apply([insert(5, 53)].into_iter().chain(writes).collect()).await;
    let last = &book.grid(&["53:53"]).await[0]["rowData"][0]["values"];
    let stored = |at: usize| &last[at]["userEnteredValue"]["stringValue"];
    assert!(*stored(0) == plain && *stored(1) == astral);
    book.clear().await;
}
