//! Python's gspread against the emulator.

use std::process::Command;

use rowsync_emulator::google::Cell;
use rowsync_emulator::row;

use super::Fixture;

fn gspread(arguments: &[&str]) -> String {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/clients/gspread_client.py");
    let output =
        Command::new(std::env::var_os("ROWSYNC_PYTHON").unwrap()).arg(script).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().into()
}

#[tokio::test]
#[ignore = "needs ROWSYNC_PYTHON, a Python that has gspread"]
async fn gspread_writes_and_reads() {
    let fixture = Fixture::new().await;
    let url = fixture.emulator.url();
    assert_eq!(gspread(&[url]), "ok");
    fixture.book.add_tab("Due", [row!["007", Cell::date(2026, 1, 31)]]);
    assert_eq!(gspread(&[url, fixture.book.id(), "Due"]), r#"[["007", "2026-01-31"]]"#);
}
