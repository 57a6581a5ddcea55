//! Syncs an export into a Sheet and into Salesforce, edits it, shows the plan, and syncs again.
//!
//! Both services are emulated in this process, so it needs no account and no server.

use std::fs;

use rowsync::files::{CsvSource, FileStore};
use rowsync::google::{Google, SheetSink};
use rowsync::salesforce::{Org, SalesforceSink};
use rowsync::{Mapping, Pipeline, Status};
use rowsync_emulator::Emulator;
use rowsync_examples::{print_plan, print_records, print_table};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (emulator, folder) = (Emulator::start().await, tempfile::tempdir()?);
    let (export, state) = (folder.path().join("export.csv"), folder.path().join(".rowsync"));
    let book = emulator.google().create_spreadsheet("Vendors");
    fs::write(&export, include_str!("data/vendors.csv"))?;

    // With no mapping, columns are matched by name. A first run adds the tab and its header.
    let tab = SheetSink::new(Google::emulator(emulator.url())?, book.id()).tab("Vendors");
    let to_sheet =
        Pipeline::new(CsvSource::new(&export), tab).upsert_by("Record ID").state(FileStore::new(&state), "sheet");

    let object = SalesforceSink::new(Org::emulator(emulator.url())?, "Vendor_Record__c");
    let mapping = Mapping::new()
        .field("Source_ID__c", "[Record ID]")
        .field("Name", "proper(trim([Company]))")
        .field("Amount__c", "[Amount]")
        .field("Signup__c", "[Signup Date]")
        .field("Active__c", "[Active]");
    let to_salesforce = Pipeline::new(CsvSource::new(&export), object)
        .mapping(mapping)
        .upsert_by("Source_ID__c")
        .state(FileStore::new(&state), "salesforce");

    println!("First sync");
    for pipeline in [&to_sheet, &to_salesforce] {
        let report = pipeline.run().await?;
        println!("  {report} Requests: {}", report.requests);
    }

    println!("\nThe export changes: one amount, and one new row. The plans:");
    fs::write(&export, fs::read_to_string(&export)?.replace(",80,", ",95.25,") + "V-004,hooli,7,2026-04-01,Y\n")?;
    for pipeline in [&to_sheet, &to_salesforce] {
        print_plan(&pipeline.plan().await?);
    }

    for (heading, status) in [("Second sync", Status::Synced), ("Third sync, with nothing new", Status::Unchanged)] {
        println!("\n{heading}");
        for pipeline in [&to_sheet, &to_salesforce] {
            let report = pipeline.run().await?;
            println!("  {report} Requests: {}", report.requests);
            assert_eq!(report.status, status);
        }
    }

    let (rows, records) = (book.tab("Vendors").text(), emulator.salesforce().records("Vendor_Record__c"));
    print_table("The Sheet", &rows);
    print_records("Salesforce", &records, &["Source_ID__c", "Name", "Amount__c", "Signup__c", "Active__c"]);
    assert_eq!((rows.len(), records.len()), (5, 4));
    assert!(rows[2][2] == "95.25" && records[1]["Amount__c"] == 95.25);
    Ok(())
}
