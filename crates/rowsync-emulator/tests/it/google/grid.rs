//! `spreadsheets.create` and `get`, with masks and grid data.

use reqwest::Method;
use rowsync_emulator::google::{Cell, CellError};
use rowsync_emulator::row;
use serde_json::json;

use super::{Answer, Fixture};

#[tokio::test]
async fn a_client_creates_a_spreadsheet() {
    let f = Fixture::new().await;
    let body = json!({"sheets": [{"properties": {"title": "A", "gridProperties": {"rowCount": 5}}}, {}]});
    let made = Answer::to(f.request(Method::POST, "/v4/spreadsheets").json(&body)).await.ok();
    let book = f.emulator.google().spreadsheet(made["spreadsheetId"].as_str().unwrap());
    assert_eq!(book.tab_titles(), ["A", "Sheet2"]);
    assert_eq!(book.tab("A").size(), (5, 26));
}

#[tokio::test]
async fn grid_data_tells_every_kind_of_cell_apart() {
    let f = Fixture::new().await;
    f.tab
        .set_rows("B3", [row!["=1", "", Cell::date(1970, 1, 1), CellError::NotAvailable]])
        .set_note("B3", "hi")
        .add_checkboxes("F3");
    let format = json!({"numberFormat": {"type": "DATE", "pattern": "yyyy-mm-dd"}});
    let fields = "sheets.data(startRow,rowData/values(userEnteredValue.formulaValue,effectiveValue(stringValue,\
                  numberValue,boolValue,errorValue.type),formattedValue,effectiveFormat.numberFormat,note,dataValidation))";
    let cells = json!([
        {"effectiveValue": {"stringValue": "=1"}, "formattedValue": "=1", "note": "hi"},
        {},
        {"effectiveValue": {"numberValue": 25569}, "formattedValue": "1970-01-01", "effectiveFormat": format},
        {"userEnteredValue": {"formulaValue": "=#N/A"}, "effectiveValue": {"errorValue": {"type": "N_A"}}, "formattedValue": "#N/A"},
        {"effectiveValue": {"boolValue": false}, "formattedValue": "FALSE", "dataValidation": {"condition": {"type": "BOOLEAN"}}},
    ]);
    assert_eq!(
        f.get(&format!("?ranges=Sheet1!B2:Z&fields={fields}")).await.ok(),
        json!({"sheets": [{"data": [{"startRow": 1, "rowData": [{}, {"values": cells}]}]}]})
    );
    f.get("?fields=sheets.propertes").await.refused(400, "Cannot find matching fields");
}

#[tokio::test]
async fn a_data_filter_finds_a_tab_by_its_id() {
    let f = Fixture::new().await;
    let tab = f.book.add_tab("Old", [["state"], ["done"], ["open"]]);
    tab.rename("New").filter("A", &["done"]);
    let filters = json!({"dataFilters": [{"gridRange": {"sheetId": tab.id(), "endRowIndex": 3}}]});
    assert_eq!(
        f.post(":getByDataFilter?fields=sheets(properties.title,data.rowMetadata.hiddenByFilter)", filters).await.ok(),
        json!({"sheets": [{"properties": {"title": "New"}, "data": [{"rowMetadata": [{}, {"hiddenByFilter": true}, {}]}]}]})
    );
}
