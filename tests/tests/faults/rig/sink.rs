//! A sink that makes no requests, with each call to it and each of its reports as a step of the plot.

use std::collections::VecDeque;

use rowsync::sink::{
    Change, Changes, Description, Field, Journal, Layout, LiveRows, Outcomes, Profile, Select, Target, Totals,
    WriteSpec,
};
use rowsync::{Result, Sink, async_trait};

use super::{Place, Plot};

/// So few that a small plan takes several writes.
const CHANGES_AT_ONCE: usize = 2;

pub struct Plotted<T>(pub T, pub Plot);

#[async_trait]
impl Sink for Plotted<Box<dyn Sink>> {
    fn profile(&self) -> Profile {
        self.0.profile()
    }

    async fn open(&self, spec: &WriteSpec) -> Result<Box<dyn Target>> {
        let target = self.1.call((Place::Sink, "open", false), self.0.open(spec)).await?;
        Ok(Box::new(Plotted(target, self.1.clone())))
    }
}

#[async_trait]
impl Target for Plotted<Box<dyn Target>> {
    fn describe(&self) -> &Description {
        self.0.describe()
    }

    async fn recover(&mut self, note: &[u8], journal: &mut dyn Journal) -> Result<()> {
        self.1.call((Place::Sink, "recover", true), self.0.recover(note, journal)).await
    }

    async fn bind(&mut self, layout: &Layout) -> Result<Vec<Field>> {
        self.1.call((Place::Sink, "bind", false), self.0.bind(layout)).await
    }

    async fn read(&mut self, select: Select<'_>) -> Result<LiveRows> {
        self.1.call((Place::Sink, "read", false), self.0.read(select)).await
    }

    async fn write(&mut self, plan: &mut dyn Changes, journal: &mut dyn Journal) -> Result<()> {
        let (mut plan, mut journal) = (Trickle { plan, waiting: VecDeque::new() }, Plotted(journal, self.1.clone()));
        self.1.call((Place::Sink, "write", true), self.0.write(&mut plan, &mut journal)).await
    }
}

#[async_trait]
impl Journal for Plotted<&mut dyn Journal> {
    async fn check(&mut self) -> Result<()> {
        self.0.check().await
    }

    async fn intend(&mut self, note: &[u8]) -> Result<()> {
        self.0.intend(note).await
    }

    /// To refuse this is to lose the reply to a write.
    async fn settle(&mut self, outcomes: Outcomes) -> Result<()> {
        self.1.call((Place::Sink, "report", true), self.0.settle(outcomes)).await
    }
}

struct Trickle<'a> {
    plan: &'a mut dyn Changes,
    waiting: VecDeque<Change>,
}

#[async_trait]
impl Changes for Trickle<'_> {
    fn layout(&self) -> &Layout {
        self.plan.layout()
    }

    fn totals(&self) -> Totals {
        self.plan.totals()
    }

    async fn next(&mut self) -> Result<Option<Vec<Change>>> {
        if self.waiting.is_empty() {
            self.waiting.extend(self.plan.next().await?.unwrap_or_default());
        }
        let changes: Vec<_> = self.waiting.drain(..CHANGES_AT_ONCE.min(self.waiting.len())).collect();
        Ok((!changes.is_empty()).then_some(changes))
    }
}
