//! The main job, as a new user writes it. `packages` builds it outside the checkout.

use rowsync::files::{CsvSource, FileStore};
use rowsync::google::{Google, SheetSink};
use rowsync::salesforce::{Org, SalesforceSink};
use rowsync::{Mapping, Pipeline, Status};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let emulator = rowsync_emulator::Emulator::start().await;
    let book = emulator.google().create_spreadsheet("Vendors");
    std::fs::write("export.csv", "Record ID,Company\nV-1,Acme\nV-2,Globex\n")?;

    let tab = SheetSink::new(Google::emulator(emulator.url())?, book.id()).tab("Vendors");
    let object = SalesforceSink::new(Org::emulator(emulator.url())?, "Vendor_Record__c");
    let export = || CsvSource::new("export.csv");
    for (pipeline, job) in [(Pipeline::new(export(), tab), "sheet"), (Pipeline::new(export(), object), "salesforce")] {
        let pipeline = pipeline
            .mapping(Mapping::new().field("Source_ID__c", "[Record ID]").field("Name", "[Company]"))
            .upsert_by("Source_ID__c")
            .state(FileStore::new(".rowsync"), job);
        println!("{}", pipeline.run().await?);
        assert_eq!(pipeline.run().await?.status, Status::Unchanged);
    }
    assert_eq!((book.tab("Vendors").text().len(), emulator.salesforce().count("Vendor_Record__c")), (3, 2));
    Ok(())
}
