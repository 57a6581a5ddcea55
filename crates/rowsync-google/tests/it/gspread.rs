//! Python's gspread as a reader of what the sink wrote.

use std::process::Command;

use rowsync_expr::Mapping;

use crate::rig::Rig;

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
