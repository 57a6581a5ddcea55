//! A plan and a journal to drive a sink with.

use rowsync_core::sink::{
    Change, ChangeBatch, ChangeHead, Changes, Journal, Layout, Op, Outcomes, Target, Totals, WriteSpec,
};
use rowsync_core::{Error, Result, Sink, Value, async_trait};

use crate::reading::context;

pub struct Plan {
    layout: Layout,
    batches: std::vec::IntoIter<Vec<Change>>,
}

impl Plan {
    /// Every cell is written, but for a delete's.
    pub fn new<'v>(layout: Layout, changes: impl IntoIterator<Item = (Op, Vec<Value<'v>>)>) -> Self {
        let mut batch = ChangeBatch::new(layout.columns.len());
        for (id, (op, values)) in (0..).zip(changes) {
            values.iter().for_each(|value| batch.push(value, op != Op::Delete));
            batch.end_change(ChangeHead::new(id, op));
        }
        Self { layout, batches: batch.finish().chunks(2).map(<[_]>::to_vec).collect::<Vec<_>>().into_iter() }
    }

    pub async fn open(&self, sink: &dyn Sink) -> Result<Box<dyn Target>> {
        sink.open(&WriteSpec::new("job", self.layout.action, context())).await
    }

    pub async fn write(mut self, sink: &dyn Sink, journal: &mut Record) -> Result<()> {
        let mut target = self.open(sink).await?;
        target.bind(&self.layout).await?;
        target.write(&mut self, journal).await
    }
}

#[async_trait]
impl Changes for Plan {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn totals(&self) -> Totals {
        Totals::default()
    }

    async fn next(&mut self) -> Result<Option<Vec<Change>>> {
        Ok(self.batches.next())
    }
}

#[derive(Default)]
pub struct Record {
    pub notes: Vec<Vec<u8>>,
    pub outcomes: Outcomes,
    pub lease_lost: bool,
}

#[async_trait]
impl Journal for Record {
    async fn check(&mut self) -> Result<()> {
        if self.lease_lost { Err(Error::retry("LEASE_LOST", "lost")) } else { Ok(()) }
    }

    async fn intend(&mut self, note: &[u8]) -> Result<()> {
        self.check().await?;
        self.notes.push(note.to_vec());
        Ok(())
    }

    async fn settle(&mut self, outcomes: Outcomes) -> Result<()> {
        self.outcomes.extend(outcomes);
        Ok(())
    }
}
