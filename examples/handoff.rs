//! Each morning, an e-mailed CSV goes to a Sheet and the Sheet to Salesforce, with a log tab and a notice.
//!
//! Google and Salesforce are emulated, and the clock skips ahead, so two days take a moment.

use std::sync::Arc;

use rowsync::google::{GmailSource, Google, SheetSink, SheetSource};
use rowsync::notify::{Notice, Notifier, When};
use rowsync::salesforce::{Org, SalesforceSink};
use rowsync::{
    CancellationToken, Clock, Context, Job, ManualClock, Mapping, MemoryStore, Pipeline, Result, RowLog, Schedule,
    Status, async_trait, serve,
};
use rowsync_emulator::Emulator;
use rowsync_emulator::google::Mail;

const SENDER: &str = "reports@vendor.example";

/// Stands in for `notify::Mail` or `notify::Webhook`.
struct Console;

#[async_trait]
impl Notifier for Console {
    async fn notify(&self, notice: &Notice, _: &Context) -> Result<()> {
        println!("{}\n{}\n", notice.subject(), notice.body());
        Ok(())
    }
}

#[tokio::main]
async fn main() -> Result<()> {
    let clock = ManualClock::new(std::time::SystemTime::now().into());
    let now = clock.clone();
    let emulator = Emulator::builder().now(move || now.now().into()).start().await.expect("a loopback port");
    let (google, org) = (Google::emulator(emulator.url())?, Org::emulator(emulator.url())?);
    let book = emulator.google().create_spreadsheet("Vendors");
    let tab = |title| SheetSink::new(google.clone(), book.id()).tab(title);
    let send = |csv: &str| emulator.google().deliver(Mail::new(SENDER, "Daily export").attach("export.csv", csv));
    let store = Arc::new(MemoryStore::new());

    let import = Pipeline::new(GmailSource::new(google.clone(), SENDER), tab("Vendors"))
        .upsert_by("Record ID")
        .state(store.clone(), "import");
    let mapping = Mapping::new()
        .field("Source_ID__c", "[Record ID]")
        .field("Name", "proper(trim([Company]))")
        .field("Amount__c", "[Amount]");
    let sheet = SheetSource::new(google.clone(), book.id()).tab("Vendors");
    let push = Pipeline::new(sheet, SalesforceSink::new(org, "Vendor_Record__c"))
        .mapping(mapping)
        .upsert_by("Source_ID__c")
        .state(store, "push");
    let job = Job::new(push)
        .needs(import)
        .schedule(Schedule::daily("06:30")?.in_zone("America/Chicago".parse()?))
        .row_log(RowLog::new(tab("Sync Log")))
        .notify(Console, When::Failure)
        .map_pipelines(&|pipeline| pipeline.clock(Arc::new(clock.clone())));

    send("Record ID,Company,Amount\nV-1,acme,1200.50\nV-2,globex,call me\n");
    let stop = CancellationToken::new();
    serve([job], stop.clone(), |report| match (report.job.as_str(), report.status) {
        ("import", Status::Synced) => {}
        ("push", Status::Partial) => {
            assert_eq!(book.tab("Sync Log").text()[2][..3], ["3", "V-2", "rejected"]);
            send("Record ID,Company,Amount\nV-1,acme,1200.50\nV-2,globex,80\n");
        }
        ("push", Status::Synced) => stop.cancel(),
        _ => panic!("{report}"),
    })
    .await?;

    let records = emulator.salesforce().records("Vendor_Record__c");
    assert!(records.iter().map(|record| &record["Name"]).eq(["Acme", "Globex"]));
    assert_eq!(book.tab("Sync Log").text()[1][..3], ["3", "V-2", "created"]);
    Ok(())
}
