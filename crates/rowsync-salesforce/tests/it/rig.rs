//! An emulated org, and an export to sync into it.
//!
//! Tables are spelled as `A,Ann,1 / B,_,2`: a slash between rows, and `_` for a blank.

use std::sync::Arc;

use rowsync_core::{Clock, Context, Error, Instant, ManualClock, MemorySource, MemoryStore};
use rowsync_emulator::Emulator;
use rowsync_emulator::salesforce::{Record, Salesforce};
use rowsync_engine::{Pipeline, Report};
use rowsync_expr::Mapping;
use rowsync_salesforce::{Org, SalesforceSink, Transport};
use serde_json::{Value, json};

pub const VENDOR: &str = "Vendor_Record__c";
pub const TRANSPORTS: [Transport; 3] = [Transport::Collections, Transport::Composite, Transport::Bulk];

pub struct Rig {
    pub emulator: Emulator,
    pub org: Org,
    pub clock: ManualClock,
    pub store: MemoryStore,
    pub source: MemorySource,
    pub object: &'static str,
    pub transport: Transport,
    /// The export's columns, named as the fields that they go to. The first is the key.
    columns: Vec<&'static str>,
}

impl Rig {
    pub async fn new(header: &'static str) -> Self {
        Self::of(VENDOR, header, Transport::Auto).await
    }

    pub async fn of(object: &'static str, header: &'static str, transport: Transport) -> Self {
        let clock = ManualClock::new(Instant::from_unix(1_800_000_000, 0).unwrap());
        let time = clock.clone();
        let emulator = Emulator::builder().now(move || time.now().into()).start().await.unwrap();
        let columns: Vec<_> = header.split(',').collect();
        let source = MemorySource::new(columns.clone(), [[""; 0]; 0]);
        let org = Org::emulator(emulator.url()).unwrap();
        Self { emulator, org, clock, store: MemoryStore::new(), source, object, transport, columns }
    }

    /// One rig for each transport.
    pub async fn each(object: &'static str, header: &'static str) -> Vec<Self> {
        futures_util::future::join_all(TRANSPORTS.map(|transport| Self::of(object, header, transport))).await
    }

    pub fn sf(&self) -> &Salesforce {
        self.emulator.salesforce()
    }

    pub fn context(&self) -> Context {
        Context::new(Arc::new(self.clock.clone()))
    }

    pub fn export(&self, table: &str) {
        self.export_rows(table.split(" / ").map(str::to_owned));
    }

    pub fn export_rows(&self, rows: impl IntoIterator<Item = String>) {
        let cells = |row: String| row.split(',').map(|cell| if cell == "_" { "" } else { cell }.to_owned()).collect();
        self.source.set_rows(rows.into_iter().map::<Vec<_>, _>(cells));
    }

    /// Exports `K0,Name 0` and so on.
    pub fn export_numbered(&self, count: usize) {
        self.export_rows((0..count).map(|number| format!("K{number},Name {number}")));
    }

    pub fn sink(&self) -> SalesforceSink {
        SalesforceSink::new(self.org.clone(), self.object).api(self.transport)
    }

    pub fn mapping(&self) -> Mapping {
        self.columns.iter().fold(Mapping::new(), |mapping, name| mapping.field(*name, format!("[{name}]")))
    }

    /// An upsert with default settings.
    pub fn job(&self) -> Pipeline {
        self.job_into(self.sink())
    }

    pub fn job_into(&self, sink: SalesforceSink) -> Pipeline {
        Pipeline::new(self.source.clone(), sink)
            .mapping(self.mapping())
            .upsert_by(self.columns[0])
            .state(self.store.clone(), "job")
            .clock(Arc::new(self.clock.clone()))
    }

    /// Runs a job, with the emulator's log of requests emptied first.
    pub async fn run(&self, job: &Pipeline) -> Report {
        self.emulator.reset_requests();
        job.run().await.unwrap_or_else(|error| panic!("{:?}: {error}", self.transport))
    }

    pub async fn fail(&self, job: &Pipeline) -> Error {
        self.emulator.reset_requests();
        job.run().await.expect_err("the run should fail").into()
    }

    /// Exports the table and runs the job.
    pub async fn sync(&self, job: &Pipeline, table: &str) -> Report {
        self.export(table);
        self.run(job).await
    }

    /// The org's records, in the export's columns.
    pub fn table(&self) -> String {
        self.select(&self.columns.join(","))
    }

    /// These fields of every record, in the order of the first.
    pub fn select(&self, fields: &str) -> String {
        let first = fields.split(',').next().unwrap();
        let records = self.sf().query(&format!("SELECT {fields} FROM {} ORDER BY {first}", self.object)).unwrap();
        let row = |record: Record| {
            let record = Value::Object(record);
            let cells = fields.split(',').map(|path| match path.split('.').fold(&record, |value, name| &value[name]) {
                Value::Null => "_".to_owned(),
                Value::String(text) => text.clone(),
                other => other.to_string().trim_end_matches(".0").to_owned(),
            });
            cells.collect::<Vec<_>>().join(",")
        };
        records.into_iter().map(row).collect::<Vec<_>>().join(" / ")
    }

    /// The id of the record with this key.
    pub fn id(&self, key: &str) -> String {
        self.sf().find(self.object, self.columns[0], key).unwrap()["Id"].as_str().unwrap().to_owned()
    }

    /// Adds an Account with this external id, and gives its id.
    pub fn add_account(&self, key: &str) -> String {
        self.sf().insert("Account", json!({"Name": format!("Account {key}"), "Vendor_ID__c": key})).unwrap()
    }

    /// Makes the org refuse a record with this name.
    pub fn forbid_name(&self, name: &'static str) {
        self.sf().add_validation_rule(self.object, "No: not that name", move |record| record["Name"] == name);
    }
}

/// Each reject, as `line CODE column`.
pub fn rejects(report: &Report) -> Vec<String> {
    let described = report.rejects.iter().map(|reject| {
        format!("{} {} {}", reject.line.unwrap_or(0), reject.code, reject.column.as_deref().unwrap_or("_"))
    });
    described.collect()
}
