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
    assert_snapshot!(desk.transcript() + &desk.read("new.toml"));
}

#[tokio::test]
async fn for_salesforce() {
    let desk = desk(VENDORS).await;
    desk.run("init export.csv --salesforce acme.my.salesforce.com --object Vendor_Record__c -o new.toml").ends(0);
    desk.run("run new.toml").ends(0);
    assert_snapshot!(desk.transcript() + &desk.read("new.toml"));
}

#[tokio::test]
async fn what_the_data_does_not_settle_is_asked() {
    let desk = desk("Item;Price;Due\nbolt;1,250;3/4/2026\nbolt;2,500;5/6/2026\n").await;
    desk.run("init export.csv -o new.toml").ends(0);
    desk.run("init export.csv --salesforce acme.my.salesforce.com --object Contact -o contact.toml").ends(0);
    desk.run("init export.csv --key Nope -o other.toml").ends(1);
    assert_snapshot!(desk.transcript() + &desk.read("new.toml"));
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
