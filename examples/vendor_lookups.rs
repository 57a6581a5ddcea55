//! A vendor's export of 80,000 rows goes into Salesforce, and each row finds its Account by an external id.

use std::fs;

use rowsync::files::{CsvSource, FileStore};
use rowsync::salesforce::{Org, SalesforceSink};
use rowsync::{Mapping, OnRemoved, Pipeline, Status};
use rowsync_emulator::Emulator;
use serde_json::json;

const ROWS: u64 = 80_000;

/// The export on a day. On each, another hundredth of the amounts is higher.
fn export(day: u64) -> String {
    let row = |id: u64| format!("R-{id:05},Order {id},{},A-{},Y\n", 100 + u64::from(id % 100 < day), id % 50);
    "Record ID,Title,Amount,Account,Active\n".to_owned() + &(0..ROWS).map(row).collect::<String>()
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (emulator, folder) = (Emulator::start().await, tempfile::tempdir()?);
    let (org, path) = (emulator.salesforce(), folder.path().join("export.csv"));
    let add_account =
        |id| org.insert("Account", json!({"Name": format!("Account {id}"), "Vendor_ID__c": format!("A-{id}")}));
    assert!((0..49).all(|id| add_account(id).is_ok()));

    let mapping = Mapping::new()
        .field("Source_ID__c", "[Record ID]")
        .field("Name", "[Title]")
        .field("Amount__c", "[Amount]")
        .field("Active__c", "[Active]")
        .field("Account__r.Vendor_ID__c", "[Account]");
    let sink = SalesforceSink::new(Org::emulator(emulator.url())?, "Vendor_Record__c");
    let pipeline = Pipeline::new(CsvSource::new(&path), sink)
        .mapping(mapping)
        .upsert_by("Source_ID__c")
        .on_removed(OnRemoved::mark([("Active__c", "false")]))
        .state(FileStore::new(folder.path().join(".rowsync")), "vendors");
    let sync = async |what: &str, day, status| {
        fs::write(&path, export(day))?;
        let report = pipeline.run().await?;
        println!("{what}\n  {report}\n  Requests: {}", report.requests);
        assert_eq!(report.status, status);
        Ok::<_, Box<dyn std::error::Error>>(())
    };

    sync("The first load, while one of the 50 Accounts does not exist", 0, Status::Partial).await?;
    assert!(add_account(49).is_ok());
    sync("The same export, now that it does", 0, Status::Synced).await?;
    sync("The next day", 1, Status::Synced).await?;
    sync("And again", 1, Status::Unchanged).await?;

    let records = org.records("Vendor_Record__c");
    assert!(records.len() as u64 == ROWS && records.iter().all(|record| record["Account__c"].is_string()));
    Ok(())
}
