//! `values.*`, typing, display and formulas.

use rowsync_emulator::google::{Cell, CellError, FormatType, NumberFormat};
use rowsync_emulator::row;
use serde_json::json;

use super::Fixture;

#[tokio::test]
async fn typed_text_is_parsed_and_raw_text_is_not() {
    let f = Fixture::new().await;
    let texts = json!([[
        "0042",
        "2,000.01",
        "12%",
        "-$5",
        "true",
        "1/31/2026",
        "2026-01-31 18:00:00",
        "'=1",
        "+1 555 0100",
        "1,2"
    ]]);
    f.put("A1", "USER_ENTERED", texts.clone()).await.ok();
    f.put("A2", "RAW", texts.clone()).await.ok();
    let (day, evening) = (Cell::date(2026, 1, 31), Cell::date_time(2026, 1, 31, 18, 0, 0));
    assert_eq!(f.tab.values()[0], row![42, 2000.01, 0.12, -5, true, day, evening, "=1", CellError::Parse, "1,2"]);
    assert_eq!(f.tab.text()[0][..7], ["42", "2,000.01", "12%", "-$5", "TRUE", "1/31/2026", "2026-01-31 18:00:00"]);
    assert_eq!(f.get("/values/2:2?valueRenderOption=UNFORMATTED_VALUE").await.ok()["values"], texts);
    assert_eq!(f.tab.set_format("A3", FormatType::Text).type_in("A3", "007").value("A3"), "007".into());
}

#[tokio::test]
async fn numbers_show_by_their_format() {
    let tab = Fixture::new().await.tab;
    for (number, kind, pattern, shown) in [
        (1_234_567_890_123_456_789.0, FormatType::Text, "", "1.23457E+18"),
        (1_234_567.125, FormatType::Currency, "", "$1,234,567.13"),
        (-5.0, FormatType::Number, "0.0;(0.0)", "(5.0)"),
        (42.0, FormatType::Number, "00000", "00042"),
        (0.5, FormatType::Number, "[$€-407]0.##", "€0.5"),
        (33.625, FormatType::DateTime, "ddd d mmm yyyy h:mm am/pm", "Thu 1 Feb 1900 3:00 PM"),
        (25_569.0, FormatType::Date, "dd.mm.yy", "01.01.70"),
    ] {
        assert_eq!(tab.set("A1", number).set_format("A1", NumberFormat::new(kind, pattern)).shown("A1"), shown);
    }
}

#[tokio::test]
async fn formulas_are_worked_out() {
    let f = Fixture::new().await;
    f.book.add_tab("It's", [row![2, 3, "x"]]);
    for (formula, value) in [
        ("=1+2*-3", Cell::from(-5)),
        ("=SUM('It''s'!A1:C1, 4)/2", 4.5.into()),
        ("=IF('It''s'!$A$1>=2, \"a\"\"\"&1, 1/0)", "a\"1".into()),
        ("=1/B1", CellError::DivideByZero.into()),
        ("='It''s'!C1+1", CellError::Value.into()),
        ("=A1", CellError::Reference.into()),
        ("=NOPE(1)", CellError::Name.into()),
        ("=(1", CellError::Parse.into()),
    ] {
        assert_eq!(f.tab.type_in("A1", formula).value("A1"), value, "{formula}");
        assert_eq!(f.tab.formula("A1").unwrap(), formula);
    }
    f.tab.resize(10_000, 1).set("A1", 1).type_in("A2", "=A1+1").fill_down("A2:A");
    assert_eq!(f.get("/values/A10000").await.ok()["values"], json!([["10000"]]));
}

#[tokio::test]
async fn ranges_are_held_to_the_grid() {
    let f = Fixture::new().await;
    f.tab.resize(2, 2);
    f.get("/values/A3:B").await.refused(400, "Range (Sheet1!A3:B) exceeds grid limits. Max rows: 2, max columns: 2");
    f.get("/values/Gone!A1").await.refused(400, "Unable to parse range: Gone!A1");
    f.get("/values/A1?valueRender=FORMULA").await.refused(400, "Cannot bind query parameter");
    f.put("A1:B1", "RAW", json!([[1, 2, 3]])).await.refused(400, "tried writing to column [C]");
    f.put("A3", "RAW", json!([[1]])).await.refused(400, "exceeds grid limits");
    f.put("B2", "RAW", json!([[1, 2], [3]])).await.ok();
    assert_eq!(f.tab.size(), (3, 3));
    assert_eq!(
        f.get("/values/Sheet1?majorDimension=COLUMNS").await.ok()["values"],
        json!([[], ["", "1", "3"], ["", "2"]])
    );
}

#[tokio::test]
async fn an_append_lands_below_unticked_checkboxes() {
    let f = Fixture::new().await;
    f.tab.set_rows("A1", [["id", "done"]]).add_checkboxes("B2:B4");
    let route = "/values/A1:append?valueInputOption=RAW&insertDataOption=INSERT_ROWS";
    assert_eq!(f.post(route, json!({"values": [[1]]})).await.ok()["updates"]["updatedRange"], "Sheet1!A5");
    assert_eq!(f.tab.size(), (1001, 26));
}
