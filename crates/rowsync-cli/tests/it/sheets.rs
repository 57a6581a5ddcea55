//! The main job, into a Google Sheet.

use insta::assert_snapshot;

use crate::desk::{Desk, TO_SHEET, export};

async fn after(sync: &str) -> Vec<String> {
    let desk = Desk::new(&TO_SHEET.replace("action = \"upsert\"\nkey = \"ID\"", sync)).await;
    desk.tab("Sheet1").set_rows("A1", [["ID", "Name", "Amount"], ["V-2", "Old", ""], ["V-9", "Other", ""]]);
    assert_eq!(desk.json("run job.toml", 0)["status"], "synced");
    assert_eq!(desk.json("run job.toml", 0)["status"], "unchanged");
    desk.rows("Sheet1").iter().skip(1).map(|row| row.trim_end_matches(',').to_owned()).collect()
}

#[tokio::test]
async fn each_action_leaves_the_right_cells() {
    assert_eq!(after("action = 'upsert'\nkey = 'ID'").await, ["V-2,Grace,20.5", "V-9,Other", "V-1,Ada,10"]);
    assert_eq!(after("action = 'update'\nkey = ['ID']").await, ["V-2,Grace,20.5", "V-9,Other"]);
    assert_eq!(after("action = 'append'\nkey = 'ID'").await, ["V-2,Old", "V-9,Other", "V-1,Ada,10"]);
    assert_eq!(after("action = 'append'").await, ["V-2,Old", "V-9,Other", "V-1,Ada,10", "V-2,Grace,20.5"]);
    assert_eq!(after("action = 'replace'\nkey = 'Unused'").await, ["V-1,Ada,10", "V-2,Grace,20.5"]);
}

#[tokio::test]
async fn five_thousand_rows_arrive() {
    let desk = Desk::new(TO_SHEET).await;
    desk.write("export.csv", export(1..=5000)).run("run job.toml").ends(0);
    let rows = desk.rows("Sheet1");
    assert_eq!((rows.len(), &*rows[5000]), (5001, "05000,Vendor 5000,5000.5"));
}

#[tokio::test]
async fn an_edit_stays_until_the_source_is_taken() {
    let desk = Desk::new(&TO_SHEET.replace("\"[Name]\"", "{ value = '[Name]', write = 'keep-edits' }")).await;
    desk.run("run job.toml").ends(0);
    desk.tab("Sheet1").set("B2", "Countess");
    desk.edit("export.csv", "Ada", "Ada L").run("run job.toml").says("--take-source");
    assert_eq!(desk.rows("Sheet1")[1], "V-1,Countess,10");
    desk.run("run job.toml --take-source Name").ends(0);
    assert_eq!(desk.rows("Sheet1")[1], "V-1,Ada L,10");
    assert_snapshot!(desk.transcript());
}

#[tokio::test]
async fn a_column_that_starts_to_match_waits_for_remap() {
    let desk =
        Desk::new("[source]\ncsv = 'export.csv'\n[target.sheet]\nspreadsheet = 'book'\n[sync]\nkey = 'Name'").await;
    desk.tab("Sheet1").set_rows("A1", [["Record ID", "Name"]]);
    desk.run("run job.toml").ends(0);
    desk.tab("Sheet1").set("C1", "Amount");
    desk.run("plan job.toml").ends(0).says("--remap");
    desk.run("run job.toml --remap").ends(0);
    assert_eq!(desk.rows("Sheet1")[1], "V-1,Ada,10");
    assert_snapshot!(desk.transcript());
}

#[tokio::test]
async fn the_row_log_goes_to_the_jobs_spreadsheet() {
    let desk = Desk::new(&(TO_SHEET.replace("\"book\"", "'book'\ntab = 'Sheet1'") + "[log]\ntab = 'Sync Log'")).await;
    desk.run("run job.toml").ends(0);
    assert!(desk.rows("Sync Log")[1].starts_with("2,V-1,created"));
}
