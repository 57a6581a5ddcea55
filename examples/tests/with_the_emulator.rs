//! How an application tests its own sync: the real pipeline, against the emulator.

use std::sync::Arc;
use std::time::SystemTime;

use rowsync::google::{Google, SheetSink};
use rowsync::{ManualClock, Mapping, MemoryStore, Pipeline, SerdeSource, Status};
use rowsync_emulator::{Emulator, Fault, When};
use serde::Serialize;

#[derive(Clone, Serialize)]
struct Pupil {
    id: &'static str,
    name: &'static str,
}

/// The application's code. In production it is given a real login.
fn roster(pupils: Vec<Pupil>, google: Google, url: &str) -> Pipeline {
    Pipeline::new(SerdeSource::new(pupils), SheetSink::new(google, url))
        .mapping(Mapping::new().field("Id", "[id]").field("Name", "proper([name])"))
        .upsert_by("Id")
}

fn under_test(emulator: &Emulator, url: &str) -> Pipeline {
    let pupils = vec![Pupil { id: "007", name: "first pupil" }, Pupil { id: "008", name: "second pupil" }];
    // On this clock, the waits between retries take no time.
    roster(pupils, Google::emulator(emulator.url()).unwrap(), url)
        .state(MemoryStore::new(), "roster")
        .clock(Arc::new(ManualClock::new(SystemTime::now().into())))
}

#[tokio::test]
async fn what_staff_type_beside_a_row_stays_there() {
    let emulator = Emulator::start().await;
    let rows = [["Id", "Name", "Notes"], ["008", "Misspelt", "Needs a locker"]];
    let tab = emulator.google().create_spreadsheet("School").add_tab("Roster", rows);

    let report = under_test(&emulator, &tab.url()).run().await.unwrap();

    assert_eq!((report.rows.created, report.rows.updated, emulator.write_count()), (1, 1, 1));
    assert_eq!(tab.text()[1], ["008", "Second Pupil", "Needs a locker"]);
    assert_eq!(tab.shown("A3"), "007");
}

#[tokio::test]
async fn a_lost_reply_doubles_no_row() {
    let emulator = Emulator::start().await;
    let tab = emulator.google().create_spreadsheet("School").add_tab("Roster", [["Id", "Name"]]);
    let pipeline = under_test(&emulator, &tab.url());
    emulator.inject(When::write(), Fault::LoseReply);

    assert_eq!(pipeline.run().await.unwrap().status, Status::Synced);

    assert_eq!(tab.text(), [["Id", "Name"], ["007", "First Pupil"], ["008", "Second Pupil"]]);
    assert_eq!(pipeline.run().await.unwrap().status, Status::Unchanged);
}
