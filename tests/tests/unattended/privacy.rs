//! What leaves the process while jobs succeed, reject rows, are blocked and fail.

use std::fs;
use std::sync::Arc;

use rowsync::files::CsvSource;
use rowsync::google::{Google, SheetSink};
use rowsync::notify::When;
use rowsync::salesforce::{Org, SalesforceSink};
use rowsync::{Job, Mapping, MemoryStore, Pipeline, RunOptions, Status, run_jobs};
use rowsync_emulator::Emulator;

use crate::{mail, rig, webhook};

const PSEUDONYM_KEY: &str = "the-key-of-the-pseudonyms-0123456789";

#[tokio::test]
async fn no_value_key_or_secret_reaches_tracing_mail_or_a_webhook() {
    let folder = tempfile::tempdir().unwrap();
    let (export, trace) = (folder.path().join("export.csv"), folder.path().join("trace"));
    // A global subscriber also hears the blocking threads.
    let writer = Arc::new(fs::File::create(&trace).unwrap());
    tracing_subscriber::fmt().with_max_level(tracing::Level::TRACE).with_writer(writer).init();

    let (emulator, smtp, (hooks, hook)) =
        (Emulator::start().await, mail::Server::start(), webhook::start(&[404]).await);
    let refuses = |record: &rowsync_emulator::salesforce::Record| record["Source_ID__c"] == "private-3";
    emulator.salesforce().add_validation_rule("Vendor_Record__c", "private-3 is barred", refuses);
    let book = emulator.google().create_spreadsheet("Vendors");
    let sheet = SheetSink::new(Google::emulator(emulator.url()).unwrap(), book.id()).tab("Vendors");
    let object = SalesforceSink::new(Org::emulator(emulator.url()).unwrap(), "Vendor_Record__c");
    let fields = Mapping::new().field("Source_ID__c", "[Id]").field("Amount__c", "[Amount]");
    let jobs = [
        Pipeline::new(CsvSource::new(&export), sheet).mapping(rig::mapping()).upsert_by("Id"),
        Pipeline::new(CsvSource::new(&export), object)
            .mapping(fields.field("Name", "pseudonym([Id])"))
            .secret(PSEUDONYM_KEY)
            .upsert_by("Source_ID__c"),
    ]
    .map(|pipeline| {
        let mail = smtp.mail(mail::PASSWORD, &["ops@example.com"]);
        Job::new(pipeline.state(MemoryStore::new(), "watched"))
            .notify(mail, When::Always)
            .notify(hook.clone(), When::Always)
    });

    let mut reports = Vec::new();
    for (rows, status) in [
        ("private-1,7351.25\n", Status::Synced),
        ("private-1,private-amount\nprivate-2,1\nprivate-2,2\nprivate-3,3\n", Status::Partial),
        ("", Status::Blocked),
        ("private-1,\"private-unclosed\n", Status::Failed),
    ] {
        fs::write(&export, format!("Id,Amount\n{rows}")).unwrap();
        reports.extend(run_jobs(&jobs, &RunOptions::default()).await);
        assert!(reports.iter().rev().take(2).all(|report| report.status == status), "{reports:?}");
    }

    let posts = serde_json::to_string(&webhook::posts(&hooks).await).unwrap();
    let secrets = [mail::PASSWORD, webhook::PATH, PSEUDONYM_KEY];
    // The mock's own log is not ours.
    let traced = fs::read_to_string(trace).unwrap();
    let traced: String = traced.lines().filter(|line| !line.contains("wiremock")).collect();
    for (place, text) in [("tracing", traced), ("mail", smtp.text()), ("webhook", posts)] {
        assert!(text.contains("watched") && text.contains("NOT_A_NUMBER"), "{place} heard nothing");
        for private in ["private-", "7351.25"].iter().chain(&secrets) {
            assert!(!text.contains(private), "{private} is in {place}");
        }
    }
    let shown = format!("{reports:?} {jobs:?}");
    assert!(shown.contains("private-amount") && secrets.iter().all(|secret| !shown.contains(secret)));
}
