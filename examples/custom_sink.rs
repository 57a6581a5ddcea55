//! A sink of your own: a phone book, kept in step with a Sheet.
//!
//! It only carries out changes. Finding them, guards, checkpoints and retrying rejected rows are done for it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use rowsync::google::{Google, SheetSource};
use rowsync::sink::{Change, Changes, Description, Field, Journal, Op, Outcome, Profile, Target, WriteSpec};
use rowsync::{Kind, OnRemoved, Pipeline, Problem, Result, Sink, async_trait};
use rowsync_emulator::Emulator;

/// Each entry's cells, by its key.
#[derive(Clone, Default)]
struct PhoneBook(Arc<Mutex<BTreeMap<String, BTreeMap<String, String>>>>);

impl PhoneBook {
    fn apply(&self, change: &Change, columns: &[String], key: usize) -> Outcome {
        let (mut entries, key) = (self.0.lock().unwrap(), change.value(key).to_string());
        let cells = change.cells().map(|(column, value)| (columns[column].clone(), value.to_string()));
        match (change.op(), entries.get_mut(&key)) {
            (Op::Delete, _) => entries.remove(&key).map_or(Outcome::Missing, |_| Outcome::Deleted),
            _ if key == "root" => Outcome::Rejected(Problem::new("RESERVED", "this login cannot be listed")),
            (_, Some(entry)) => {
                entry.extend(cells);
                Outcome::Updated(None)
            }
            (Op::Update, None) => Outcome::Missing,
            (_, None) => {
                entries.insert(key, cells.collect());
                Outcome::Created(None)
            }
        }
    }
}

#[async_trait]
impl Sink for PhoneBook {
    fn profile(&self) -> Profile {
        Profile::new("the phone book")
    }

    async fn open(&self, _: &WriteSpec) -> Result<Box<dyn Target>> {
        let fields = vec![Field::new("Login", Some(Kind::Text)), Field::new("Extension", Some(Kind::Number))];
        Ok(Box::new(Connection(self.clone(), Description::new("phone-book", fields))))
    }
}

struct Connection(PhoneBook, Description);

#[async_trait]
impl Target for Connection {
    fn describe(&self) -> &Description {
        &self.1
    }

    async fn write(&mut self, plan: &mut dyn Changes, journal: &mut dyn Journal) -> Result<()> {
        let layout = plan.layout().clone();
        while let Some(changes) = plan.next().await? {
            // This fails if the run has been cancelled, or another has taken the job over.
            journal.check().await?;
            let apply = |change: &Change| (change.id().into(), self.0.apply(change, &layout.columns, layout.key[0]));
            journal.settle(changes.iter().map(apply).collect()).await?;
        }
        Ok(())
    }
}

#[tokio::main]
async fn main() -> Result<()> {
    let emulator = Emulator::start().await;
    let rows = [["Login", "Extension"], ["desk", "100"], ["lab", "101"], ["root", "102"], ["shop", "ask"]];
    let tab = emulator.google().create_spreadsheet("Phones").add_tab("Staff", rows);
    let (source, book) = (SheetSource::new(Google::emulator(emulator.url())?, tab.url()), PhoneBook::default());
    let pipeline = Pipeline::new(source, book.clone()).upsert_by("Login").on_removed(OnRemoved::Delete);

    // The sink refuses one row. The other never reaches it, since its extension is not a number.
    let report = pipeline.run().await?;
    println!("{report}");
    assert_eq!((report.rows.created, report.rows.rejected), (2, 2));

    tab.delete_rows(3..=5).set("B2", "200");
    println!("{}", pipeline.run().await?);
    let entries = book.0.lock().unwrap();
    assert_eq!((entries.len(), entries["desk"]["Extension"].as_str()), (1, "200"));
    Ok(())
}
