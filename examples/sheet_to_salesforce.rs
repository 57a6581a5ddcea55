//! A Sheet that people fill in is kept in step with a Salesforce object. A row with a mistake waits until it is fixed.

use rowsync::google::{Google, SheetSource};
use rowsync::salesforce::{Org, SalesforceSink};
use rowsync::{Mapping, MemoryStore, Pipeline, Result, Status};
use rowsync_emulator::Emulator;
use rowsync_examples::print_records;

#[tokio::main]
async fn main() -> Result<()> {
    let emulator = Emulator::start().await;
    let book = emulator.google().create_spreadsheet("Purchasing");
    let rows = [["Vendor", "Name", "Budget"], ["V-1", "Acme", "1200"], ["V-2", "Globex", "ask finance"]];
    let tab = book.add_tab("Vendors", rows);

    let sheet = SheetSource::new(Google::emulator(emulator.url())?, book.url()).tab("Vendors");
    let pipeline = Pipeline::new(sheet, SalesforceSink::new(Org::emulator(emulator.url())?, "Vendor_Record__c"))
        .automap(true)
        .mapping(Mapping::new().field("Source_ID__c", "[Vendor]").field("Amount__c", "[Budget]"))
        .upsert_by("Source_ID__c")
        .state(MemoryStore::new(), "vendors");

    let report = pipeline.run().await?;
    println!("{report}\n  {}", report.rejects[0]);
    assert_eq!((report.status, report.rejects[0].line), (Status::Partial, Some(3)));

    tab.set("C3", "300");
    let report = pipeline.run().await?;
    println!("{report}");
    assert_eq!((report.rows.created, report.rows.unchanged), (1, 1));

    let records = emulator.salesforce().records("Vendor_Record__c");
    print_records("Salesforce", &records, &["Source_ID__c", "Name", "Amount__c"]);
    Ok(())
}
