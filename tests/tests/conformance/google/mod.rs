//! Google Sheets, emulated or a real spreadsheet, and Gmail.

macro_rules! on_both_books {
    ($($test:ident),+ $(,)?) => {
        on_both!(Book, on_real_spreadsheet, "needs a real spreadsheet": $($test),+);
    };
}

mod book;
mod facts;
mod sources;

use book::{Book, TAB};
use rowsync::conformance::{SinkFixture, check_sink};
use rowsync::google::{Google, SheetSink};
use rowsync::{MemorySource, Pipeline, Result, Sink, Value, async_trait};
use rowsync_emulator::{Fault, When};

use crate::account::{self, items};
use crate::{COLUMNS, assert_conforms, cell};

struct Tab<'a> {
    book: &'a Book,
    sink: SheetSink,
    /// Whether the tab and its header are there before the first run.
    prepared: bool,
}

#[async_trait]
impl SinkFixture for Tab<'_> {
    async fn empty(&self) -> Result<Box<dyn Sink>> {
        if self.prepared {
            self.book.reset(&[&COLUMNS]).await
        } else {
            self.book.clear().await
        }
        Ok(Box::new(self.sink.clone()))
    }

    async fn rows(&self) -> Result<Vec<Vec<Value<'static>>>> {
        Ok(items(&self.book.values().await).iter().skip(1).map(|row| items(row).iter().map(cell).collect()).collect())
    }
}

impl<'a> Tab<'a> {
    fn new(book: &'a Book, prepared: bool) -> Self {
        Self { book, sink: SheetSink::new(book.google.clone(), &book.id).tab(TAB), prepared }
    }

    async fn conforms(self) {
        let verdict = check_sink(&self, COLUMNS, &self.book.wire.context).await;
        self.book.clear().await;
        assert_conforms(&verdict, &[]);
    }
}

async fn sink(book: &Book) {
    Tab::new(book, true).conforms().await;
}

on_both_books!(sink);

#[tokio::test]
async fn sink_that_creates_its_tab_and_writes_in_small_batches() {
    let book = Book::emulated().await;
    let tab = Tab::new(&book, false);
    Tab { sink: tab.sink.request_bytes(900).window_cells(900), ..tab }.conforms().await;
}

/// No probe can show that a 429 is never applied, so the sink must not count on it.
#[tokio::test]
async fn a_batch_that_lands_and_is_answered_with_429_lands_once() {
    let (emulator, clock) = account::emulator_on_a_clock().await;
    let tab = emulator.google().create_spreadsheet("School").add_tab("Roster", [["id"]]);
    let sink = SheetSink::new(Google::emulator(emulator.url()).unwrap(), tab.url());
    emulator.inject(When::write(), Fault::ApplyThenThrottle);
    Pipeline::new(MemorySource::new(["id"], [["a"]]), sink).upsert_by("id").clock(clock).run().await.unwrap();
    assert_eq!(emulator.clear_script(), 0);
    assert_eq!(tab.text(), [["id"], ["a"]]);
}
