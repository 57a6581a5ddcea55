//! `rowsync init`.

use insta::assert_snapshot;

use crate::desk::Desk;

const VENDORS: &str = "\
Name,Record ID,Zip,Phone,Amount,Signup,Active,Status,Qty,\"A \"\"b\"\" [c]\"
Ada,7,10001,15550100,\"1,250.50\",3/14/2026,true,new,3,007
Ada,8,94105,15550101,80,12/1/2025,FALSE,1E5,,1
";

async fn desk(export: &str) -> Desk {
    let desk = Desk::new("").await;
    desk.write("export.csv", export);
    desk
}

#[tokio::test]
async fn for_a_sheet() {
    let desk = desk(VENDORS).await;
    desk.run("init export.csv --sheet book").ends(2);
    desk.run("init export.csv --sheet book -o new.toml").ends(0);
    assert_eq!(desk.emulator.write_count(), 0);
    desk.run("preview new.toml --json").ends(0);
    desk.run("run new.toml").ends(0);
    assert_snapshot!(desk.transcript_with("new.toml"));
}

#[tokio::test]
async fn for_salesforce() {
    let desk = desk(VENDORS).await;
    desk.run("init export.csv --salesforce acme.my.salesforce.com --object Vendor_Record__c -o new.toml").ends(0);
    desk.run("run new.toml").ends(0);
    assert_snapshot!(desk.transcript_with("new.toml"));
}

#[tokio::test]
async fn what_the_data_does_not_settle_is_asked() {
    let desk = desk("Item;Price;Due\nbolt;1,250;3/4/2026\nbolt;2,500;5/6/2026\n").await;
    desk.run("init export.csv -o new.toml").ends(0);
    desk.run("init export.csv --salesforce acme.my.salesforce.com --object Contact -o contact.toml").ends(0);
    desk.run("init export.csv --key Nope -o other.toml").ends(1);
    assert_snapshot!(desk.transcript_with("new.toml"));
}

#[tokio::test]
async fn european_spellings_and_another_folder() {
    let desk = desk("Nr;Preis;Datum\n1;1.234,5;31.01.2024\n2;12,5;01.02.2024\n").await;
    desk.write("jobs/.keep", "").run("init export.csv --csv copy.csv -o jobs/new.toml").ends(0);
    desk.run("run jobs/new.toml").ends(0);
    assert!(desk.read("copy.csv").ends_with("1,1234.5,2024-01-31\r\n2,12.5,2024-02-01\r\n"));
}

#[tokio::test]
async fn names_tell_amounts_from_codes() {
    let header = "Phone Number,Account Balance,Number of seats,Salary,Area,OrderNo,CustomerId\n";
    let row = |n: usize| format!("{},{n}.5,{n},{},{},{n},{n}\n", 5550100 + n, 50000 + n, 10000 + n);
    let desk = desk(&(header.to_owned() + &(1..=12).map(row).collect::<String>())).await;
    assert_eq!(desk.json("init export.csv --changes feed -o new.toml", 0)["key"], "CustomerId");
    let job = desk.read("new.toml");
    let numbers: Vec<_> = job.split("number([").skip(1).filter_map(|rest| rest.split(']').next()).collect();
    assert_eq!(numbers, ["Account Balance", "Number of seats", "Salary"]);
}

#[tokio::test]
async fn jobs_that_are_named_alike_keep_their_own_state() {
    let desk = desk("").await;
    for folder in ["north", "south"] {
        desk.write(&format!("{folder}/export.csv"), format!("ID\n{folder}\n"));
        desk.run(&format!("init {folder}/export.csv --sheet book -o {folder}/job.toml --state shared")).ends(0);
        desk.edit(&format!("{folder}/job.toml"), "\"upsert\"", "'append'");
        desk.edit(&format!("{folder}/job.toml"), "\nkey =", "\n# key =");
    }
    for folder in ["north", "south", "north", "south"] {
        desk.run(&format!("run {folder}/job.toml --state shared")).ends(0);
    }
    assert_eq!(desk.rows("Sheet1"), ["ID", "north", "south"]);
}

#[tokio::test]
async fn a_flawed_id_is_asked_about_and_no_other_column_is_taken() {
    let desk = desk("Name,Student ID,Email\nAda,1,a@x\nGrace,1,g@x\nAlan,,t@x\nEdsger,,e@x\n").await;
    let drafted = desk.json("init export.csv --sheet book -o new.toml", 0);
    assert!(drafted["key"].is_null());
    let why = "is named like one, but it is blank in 2 rows and repeats an earlier value in 1 row";
    assert_eq!(drafted["questions"][0], format!("set `key`. \"Student ID\" {why}"));
    desk.run("run new.toml").ends(2).says("needs a `key`");
}

#[tokio::test]
async fn the_tabs_that_were_found_are_named() {
    let desk = desk("ID,filter\n1,fine\n").await;
    desk.run("init export.csv --sheet book -o new.toml").ends(0);
    desk.write("new.toml", desk.read("new.toml") + "[log]\ntab = 'Sync Log'").run("plan new.toml").ends(0);
    desk.tab("Sheet1").set_rows("A1", [["ID", "filter"], ["2", "coarse"]]);
    desk.run("init https://docs.google.com/spreadsheets/d/book/edit --csv copy.csv -o copy.toml").ends(0);
    for words in ["run new.toml", "forget new.toml --yes", "run new.toml", "run copy.toml"] {
        desk.run(words).ends(0);
    }
}

#[tokio::test]
async fn errors_name_flags() {
    let desk = desk(VENDORS).await;
    desk.write("latin.csv", b"Name\nZo\xeb\n").emulator.google().spreadsheet("book").add_tab("Other", [["Name"]]);
    desk.run("init latin.csv -o new.toml").ends(1).says("--encoding");
    desk.run("init latin.csv --encoding nope -o new.toml").ends(1).says("--encoding");
    desk.run("init https://docs.google.com/spreadsheets/d/book/edit -o new.toml").ends(1).says("--source-tab");
    desk.run("init export.csv --source-tab Other -o new.toml").ends(1).says("--source-tab");
    desk.run("init export.csv --sheet book -o new.toml").ends(1).says("Set --tab");
    desk.run("init export.csv -o sub/new.toml").ends(2).says("no folder sub");
    assert_snapshot!(desk.transcript());
}
