//! A source of your own: a service that gives its tickets a page at a time.
//!
//! For rows that are `Serialize` already, `SerdeSource` is shorter still.

use futures_util::stream;
use rowsync::google::{Google, SheetSink};
use rowsync::source::{ReadRequest, Reading};
use rowsync::{Batch, Column, Error, Kind, OnRemoved, Pipeline, Remedy, Result, Schema, Source, Value, async_trait};
use rowsync_emulator::Emulator;

#[derive(Clone, Copy)]
struct Helpdesk {
    broken_page: Option<u64>,
}

impl Helpdesk {
    /// Stands in for a request. There are three pages of ten.
    async fn page(self, page: u64) -> Result<Vec<(u64, String)>> {
        if self.broken_page == Some(page) {
            return Err(Error::retry("HELPDESK_DOWN", "the helpdesk did not answer. Run again later"));
        }
        Ok((page * 10 + 1..=30).take(10).map(|number| (number, format!("Printer {number} is jammed"))).collect())
    }
}

#[async_trait]
impl Source for Helpdesk {
    async fn open(&self, _: &ReadRequest) -> Result<Reading> {
        let helpdesk = *self;
        let batches = stream::try_unfold(0, move |page| async move {
            let mut batch = Batch::new(2);
            // An error must be passed on. Ending the stream would say that the other tickets are gone.
            for (number, subject) in helpdesk.page(page).await? {
                // The first argument is the line that a reject would name.
                batch.push_row(number, [Value::from(number), subject.into()]);
            }
            Ok((!batch.is_empty()).then_some((batch, page + 1)))
        });
        let columns = [Column::new("Ticket", Some(Kind::Number)), Column::new("Subject", Some(Kind::Text))];
        Ok(Reading::new(Schema::new(columns), batches))
    }
}

#[tokio::main]
async fn main() -> Result<()> {
    let emulator = Emulator::start().await;
    let book = emulator.google().create_spreadsheet("Support");
    let sheet = SheetSink::new(Google::emulator(emulator.url())?, book.id()).tab("Tickets");
    let store = std::sync::Arc::new(rowsync::MemoryStore::new());
    let sync = |helpdesk: Helpdesk| {
        let pipeline = Pipeline::new(helpdesk, sheet.clone()).upsert_by("Ticket").on_removed(OnRemoved::Delete);
        pipeline.state(store.clone(), "tickets")
    };

    println!("{}", sync(Helpdesk { broken_page: None }).run().await?);
    assert_eq!(book.tab("Tickets").text()[30], ["30", "Printer 30 is jammed"]);

    let failure = sync(Helpdesk { broken_page: Some(2) }).run().await.expect_err("the last page is missing");
    println!("{failure}");
    assert_eq!((failure.error().remedy(), book.tab("Tickets").text().len()), (Remedy::Retry, 31));
    Ok(())
}
