//! Real replies of Sheets, from gspread's recordings, and gspread itself as a reader.

use std::path::PathBuf;
use std::process::Command;

use rowsync_emulator::{Fault, When};
use rowsync_expr::Mapping;
use serde_json::Value;

use crate::rig::Rig;

fn recorded(file: &str, step: usize) -> (u16, Value) {
    let folder = PathBuf::from(std::env::var_os("ROWSYNC_OUTSIDE_DATA").unwrap()).join("api/recorded/sheets");
    let recording: Value = serde_json::from_slice(&std::fs::read(folder.join(file)).unwrap()).unwrap();
    let reply = &recording["steps"][step]["response"];
    (reply["status"].as_u64().unwrap() as u16, reply["body"].clone())
}

#[tokio::test]
#[ignore = "needs ROWSYNC_OUTSIDE_DATA"]
async fn a_recorded_spreadsheet_is_listed() {
    let rig = Rig::new("", "").await;
    let [(_, mut body), (_, names)] = [0, 2].map(|step| recorded("01-get-metadata-and-named-range.json", step));
    body["namedRanges"] = names["namedRanges"].clone();
    rig.emulator.inject(When::read(), Fault::json(200, &body));
    let listed = rig.google.spreadsheet("any", &rig.context()).await.unwrap();
    let (tab, named) = (&listed.tabs[0], &listed.named_ranges[0]);
    assert_eq!((tab.id, tab.rows, tab.columns), (0, 1000, 26));
    assert_eq!([&named.name, &named.tab, &named.cells], ["TestDefineNamedRange", "Sheet1", "A1:B2"]);
}

#[tokio::test]
#[ignore = "needs ROWSYNC_OUTSIDE_DATA"]
async fn recorded_errors_are_understood() {
    for (step, code) in
        ["NO_SPREADSHEET", "NOT_SHARED", "HTTP_400", "HTTP_400", "RATE_LIMITED", "RATE_LIMITED"].iter().enumerate()
    {
        let (rig, (status, body)) = (Rig::new("id", "id").await, recorded("14-errors.json", step));
        let when = if [0, 1, 4].contains(&step) { When::read() } else { When::write() };
        rig.emulator.inject(when.always(), Fault::json(status, &body));
        assert_eq!(rig.fail(&rig.mirror(), "a").await.code(), *code);
    }
}

#[tokio::test]
#[ignore = "needs ROWSYNC_PYTHON, a Python that has gspread"]
async fn gspread_reads_back_what_rowsync_wrote() {
    let rig = Rig::new("id,name,qty,due", "").await;
    let mapping = Mapping::new().field("qty", "number([qty])").field("due", "date([due])");
    let job = rig.mirror().mapping(mapping.field("id", "[id]").field("name", "[name]"));
    rig.sync(&job, "007,Ann,1,_ / gone,Bob,2,_").await;
    rig.sync(&job, "007,=1+1,1.50,31 Jan 2026 / c,Cy,_,_").await;

    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/clients/gspread_client.py");
    let mut python = Command::new(std::env::var_os("ROWSYNC_PYTHON").unwrap());
    let output = python.args([script, rig.emulator.url(), rig.book.id()]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let rows: Vec<Vec<String>> = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(rows, [["qty", "due", "id", "name"], ["1.5", "2026-01-31", "007", "=1+1"], ["", "", "c", "Cy"]]);
}
