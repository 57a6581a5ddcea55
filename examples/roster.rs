//! A school's nightly roster, joined with a transport file, goes into a Sheet that staff sort and annotate.

use std::fs;

use rowsync::files::{CsvSource, FileStore};
use rowsync::google::{Google, SheetSink};
use rowsync::{Join, Mapping, OnRemoved, Pipeline, Rule, WritePolicy};
use rowsync_emulator::Emulator;
use rowsync_emulator::google::Order;
use rowsync_examples::print_table;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (emulator, folder) = (Emulator::start().await, tempfile::tempdir()?);
    let book = emulator.google().create_spreadsheet("School office");
    let tab =
        book.add_tab("Roster", [["Student ID", "Grade", "Homeroom", "Enrolled", "Bus", "Status", "Office notes"]]);
    let roster = folder.path().join("roster.csv");
    fs::write(&roster, include_str!("data/roster.csv"))?;

    let mapping = Mapping::new()
        .field("Student ID", "[Student ID]")
        .field("Grade", "number([Grade])")
        .field_with("Homeroom", Rule::new("[Homeroom]").write(WritePolicy::KeepEdits))
        .field("Enrolled", "date([Enrolled], '%m/%d/%Y')")
        .field("Bus", "coalesce(join(', ', bus.[Route], bus.[Stop]), 'Walks')");
    let transport = CsvSource::from_bytes(include_str!("data/transport.csv"));
    let sheet = SheetSink::new(Google::emulator(emulator.url())?, book.id()).tab("Roster");
    let nightly = Pipeline::new(CsvSource::new(&roster), sheet)
        .join(Join::new("bus", [("[Student ID]", "Student")]), transport)
        .mapping(mapping)
        .upsert_by("Student ID")
        .on_removed(OnRemoved::mark([("Status", "'Left'")]))
        .state(FileStore::new(folder.path().join(".rowsync")), "roster");
    println!("{}", nightly.run().await?);

    // By day, staff add a note, correct a homeroom, and sort the tab.
    tab.set("G2", "Needs a locker").set("C4", "Room 9").sort_by("A", Order::Descending);
    // By night, one student has left, one has joined, and the export has its own idea of that homeroom.
    let export = fs::read_to_string(&roster)?.replace("00418,5,Room 7,8/24", "00560,4,Room 3,10/5");
    fs::write(&roster, export.replace("00552,3,Room 12", "00552,4,Room 3"))?;

    let report = nightly.run().await?;
    println!("{report}");
    report.conflicts.iter().for_each(|conflict| println!("  {conflict}"));
    print_table("The Sheet", &tab.text());
    assert_eq!(
        tab.text()[1..],
        [
            ["00552", "4", "Room 9", "2026-09-08", "South 1, Library", "", ""],
            ["00418", "5", "Room 7", "2026-08-24", "Walks", "Left", ""],
            ["00417", "3", "Room 12", "2026-08-24", "North 2, Mill Lane", "", "Needs a locker"],
            ["00560", "4", "Room 3", "2026-10-05", "North 2, Mill Lane", "", ""],
        ]
    );
    Ok(())
}
