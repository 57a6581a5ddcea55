//! Real replies of Sheets, from gspread's recordings.

use std::path::PathBuf;

use rowsync_emulator::{Fault, When};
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
