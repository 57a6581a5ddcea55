use std::sync::{Arc, Mutex};

use futures_util::stream;
use rowsync_core::conformance::{SourceFixture, Verdict, check_source};
use rowsync_core::source::{ReadRequest, Reading};
use rowsync_core::{Batch, Error, MemorySource, Result, Schema, Source, Value, async_trait};

use super::{COLUMNS, assert_caught, context, run};

type Rows = Vec<[Value<'static>; 3]>;

struct Memory(MemorySource);

#[async_trait]
impl SourceFixture for Memory {
    async fn fill(&self, rows: &[[Value<'static>; 3]]) -> Result<()> {
        self.0.set_rows(rows.to_vec());
        Ok(())
    }

    async fn source(&self) -> Result<Box<dyn Source>> {
        Ok(Box::new(self.0.clone()))
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Bug {
    None,
    InfersColumnsFromRows,
    GuessesNumbers,
    ClosesUpBlanks,
    ReadsOnePage,
    ReadsTheFirstDelivery,
    DropsUnwantedColumns,
    SkipsDeliveries,
    PagesThroughTheNewest,
    SwallowsErrors,
}

/// Keeps every delivery, and reads one a page at a time.
#[derive(Clone)]
struct Inbox {
    bug: Bug,
    /// `None` once it is cut off.
    deliveries: Arc<Mutex<Option<Vec<Rows>>>>,
}

impl Inbox {
    fn page(&self, delivery: usize, page: usize) -> Option<Result<Batch>> {
        let deliveries = self.deliveries.lock().unwrap();
        let Some(deliveries) = &*deliveries else {
            return (self.bug != Bug::SwallowsErrors).then(|| Err(Error::retry("GONE", "the inbox is gone")));
        };
        let rows = if self.bug == Bug::PagesThroughTheNewest { deliveries.last()? } else { &deliveries[delivery] };
        let mut batch = Batch::new(3);
        for (row, line) in rows.chunks(1000).nth(page)?.iter().zip(page as u64 * 1000 + 1..) {
            let cells = row.iter().filter(|cell| self.bug != Bug::ClosesUpBlanks || !cell.is_blank());
            let number =
                |cell: &Value| cell.to_string().parse::<i64>().ok().filter(|_| self.bug == Bug::GuessesNumbers);
            batch.push_row(line, cells.map(|cell| number(cell).map_or(cell.clone(), Value::from)));
        }
        (page == 0 || self.bug != Bug::ReadsOnePage).then_some(Ok(batch))
    }
}

#[async_trait]
impl Source for Inbox {
    async fn open(&self, request: &ReadRequest) -> Result<Reading> {
        let newest = self.deliveries.lock().unwrap().as_ref().unwrap().len() - 1;
        let delivery = match &request.cursor {
            _ if self.bug == Bug::ReadsTheFirstDelivery => 0,
            Some(cursor) if request.every_delivery && self.bug != Bug::SkipsDeliveries => {
                newest.min(cursor.parse::<usize>().unwrap() + 1)
            }
            _ => newest,
        };
        let schema = match self.bug {
            Bug::InfersColumnsFromRows if self.page(delivery, 0).is_none() => Schema::default(),
            Bug::DropsUnwantedColumns if !request.wanted.is_empty() => Schema::untyped(&request.wanted),
            _ => Schema::untyped(COLUMNS),
        };
        let inbox = self.clone();
        let mut reading = Reading::new(schema, stream::iter((0..).map_while(move |page| inbox.page(delivery, page))));
        (reading.delivery.cursor, reading.delivery.more) = (Some(delivery.to_string()), delivery < newest);
        Ok(reading)
    }
}

#[async_trait]
impl SourceFixture for Inbox {
    async fn fill(&self, rows: &[[Value<'static>; 3]]) -> Result<()> {
        self.deliveries.lock().unwrap().get_or_insert_default().push(rows.to_vec());
        Ok(())
    }

    async fn source(&self) -> Result<Box<dyn Source>> {
        Ok(Box::new(self.clone()))
    }

    async fn cut_off(&self) -> Result<bool> {
        Ok(self.deliveries.lock().unwrap().take().is_some())
    }
}

fn check(bug: Bug) -> Verdict {
    run(check_source(&Inbox { bug, deliveries: Arc::default() }, COLUMNS, &context()))
}

#[test]
fn the_memory_source_conforms() {
    let verdict = run(check_source(&Memory(MemorySource::empty(Schema::untyped(COLUMNS))), COLUMNS, &context()));
    verdict.assert_passed();
    assert_eq!(verdict.skipped(), ["follows its cursor", "fails when cut off"]);
}

#[test]
fn each_broken_source_fails_its_check() {
    let sound = check(Bug::None);
    sound.assert_passed();
    assert!(sound.skipped().is_empty());
    for (bug, name) in [
        (Bug::InfersColumnsFromRows, "has columns without rows"),
        (Bug::GuessesNumbers, "keeps text as text"),
        (Bug::ClosesUpBlanks, "keeps blanks in their places"),
        (Bug::ReadsOnePage, "gives many rows in order"),
        (Bug::ReadsTheFirstDelivery, "starts each read anew"),
        (Bug::DropsUnwantedColumns, "gives columns that were not wanted"),
        (Bug::SkipsDeliveries, "follows its cursor"),
        (Bug::PagesThroughTheNewest, "never mixes two versions"),
        (Bug::SwallowsErrors, "fails when cut off"),
    ] {
        assert_caught(bug, &check(bug), name);
    }
}
