use rowsync_core::conformance::{SinkFixture, Verdict, check_sink};
use rowsync_core::sink::{
    Change, ChangeBatch, ChangeHead, Changes, Description, Field, Journal, Layout, LiveRows, Op, Outcome, Outcomes,
    Profile, Select, Target, Totals, WriteSpec,
};
use rowsync_core::{MemorySink, Result, Sink, Value, async_trait};

use super::{COLUMNS, assert_caught, context, run};

#[derive(Debug, Clone, Copy, PartialEq)]
enum Bug {
    None,
    UndoesWithoutReading,
    EmptiesOnOpen,
    NamesOneMissingColumn,
    NeverDeletes,
    ReversesRows,
    ReportsOnlySomeRows,
    WritesWholeRows,
    GuessesNumbers,
    SkipsBlanks,
    FindsNoKeys,
    CallsMissingUpdated,
    AsksOnlyOnce,
    EndsQuietlyOnABadPlan,
    IgnoresTheJournal,
    NeverRecovers,
    RecoversWhatNeverLanded,
    RecoversByWritingAgain,
}

/// A [`MemorySink`], or a thing that passes between it and its run, with a bug.
#[derive(Clone)]
struct Buggy<T>(T, Bug);

#[async_trait]
impl SinkFixture for Buggy<MemorySink> {
    async fn empty(&self) -> Result<Box<dyn Sink>> {
        self.0.edit(Vec::clear);
        Ok(Box::new(self.clone()))
    }

    async fn rows(&self) -> Result<Vec<Vec<Value<'static>>>> {
        Ok(self.0.rows())
    }
}

#[async_trait]
impl Sink for Buggy<MemorySink> {
    fn profile(&self) -> Profile {
        let mut profile = self.0.profile();
        profile.reads = self.1 != Bug::UndoesWithoutReading;
        profile
    }

    async fn open(&self, spec: &WriteSpec) -> Result<Box<dyn Target>> {
        if self.1 == Bug::EmptiesOnOpen && !spec.action.is_keyed() {
            self.0.edit(Vec::clear);
        }
        Ok(Box::new(BuggyTarget { inner: self.0.open(spec).await?, table: self.0.clone(), bug: self.1 }))
    }
}

struct BuggyTarget {
    inner: Box<dyn Target>,
    table: MemorySink,
    bug: Bug,
}

#[async_trait]
impl Target for BuggyTarget {
    fn describe(&self) -> &Description {
        self.inner.describe()
    }

    async fn recover(&mut self, note: &[u8], journal: &mut dyn Journal) -> Result<()> {
        match self.bug {
            Bug::NeverRecovers => return Ok(()),
            Bug::RecoversWhatNeverLanded => journal.settle(vec![(0.into(), Outcome::Updated(None))]).await?,
            Bug::RecoversByWritingAgain => self.table.edit(|rows| rows.extend(rows.last().cloned())),
            _ => {}
        }
        self.inner.recover(note, journal).await
    }

    async fn bind(&mut self, layout: &Layout) -> Result<Vec<Field>> {
        for name in layout.columns.chunks(1).filter(|_| self.bug == Bug::NamesOneMissingColumn) {
            self.describe().find_all(name)?;
        }
        self.inner.bind(layout).await
    }

    async fn read(&mut self, select: Select<'_>) -> Result<LiveRows> {
        match select {
            Select::Keys(_) if self.bug == Bug::FindsNoKeys => Ok(LiveRows::new(3)),
            select => self.inner.read(select).await,
        }
    }

    async fn write(&mut self, plan: &mut dyn Changes, journal: &mut dyn Journal) -> Result<()> {
        self.inner.write(&mut Buggy(plan, self.bug), &mut Buggy((journal, 0), self.bug)).await
    }
}

#[async_trait]
impl Changes for Buggy<&mut dyn Changes> {
    fn layout(&self) -> &Layout {
        self.0.layout()
    }

    fn totals(&self) -> Totals {
        self.0.totals()
    }

    async fn next(&mut self) -> Result<Option<Vec<Change>>> {
        let next = self.0.next().await;
        let Some(mut changes) = (if self.1 == Bug::EndsQuietlyOnABadPlan { next.unwrap_or(None) } else { next? })
        else {
            return Ok(None);
        };
        if self.1 == Bug::ReversesRows {
            changes.reverse();
        }
        let mut batch = ChangeBatch::new(3);
        for change in changes.iter().filter(|change| change.op() != Op::Delete || self.1 != Bug::NeverDeletes) {
            for (value, written) in (0..3).map(|at| (change.value(at), change.writes(at))) {
                match (self.1, value.to_string().parse::<i64>()) {
                    (Bug::WritesWholeRows, _) => batch.push(&value, true),
                    (Bug::SkipsBlanks, _) => batch.push(&value, written && !value.is_blank()),
                    (Bug::GuessesNumbers, Ok(number)) => batch.push(&number.into(), written),
                    _ => batch.push(&value, written),
                }
            }
            let mut head = ChangeHead::new(change.id(), change.op());
            head.address = change.address().cloned();
            batch.end_change(head);
        }
        Ok(Some(batch.finish()))
    }
}

/// The number counts the notes.
#[async_trait]
impl Journal for Buggy<(&mut dyn Journal, usize)> {
    async fn check(&mut self) -> Result<()> {
        self.0.0.check().await
    }

    async fn intend(&mut self, note: &[u8]) -> Result<()> {
        let Self((journal, notes), bug) = self;
        *notes += 1;
        match bug {
            Bug::AsksOnlyOnce if *notes > 1 => Ok(()),
            Bug::IgnoresTheJournal => journal.intend(note).await.or(Ok(())),
            _ => journal.intend(note).await,
        }
    }

    async fn settle(&mut self, mut outcomes: Outcomes) -> Result<()> {
        if self.1 == Bug::ReportsOnlySomeRows {
            outcomes.truncate(100);
        }
        for (_, outcome) in &mut outcomes {
            if self.1 == Bug::CallsMissingUpdated && *outcome == Outcome::Missing {
                *outcome = Outcome::Updated(None);
            }
        }
        self.0.0.settle(outcomes).await
    }
}

fn check(bug: Bug) -> Verdict {
    run(check_sink(&Buggy(MemorySink::new(COLUMNS), bug), COLUMNS, &context()))
}

#[test]
fn the_memory_sink_conforms() {
    let verdict = check(Bug::None);
    verdict.assert_passed();
    assert!(verdict.skipped().is_empty());
}

#[test]
fn each_broken_sink_fails_its_check() {
    for (bug, name) in [
        (Bug::UndoesWithoutReading, "has a consistent profile"),
        (Bug::EmptiesOnOpen, "changes nothing by looking"),
        (Bug::NamesOneMissingColumn, "names every missing column"),
        (Bug::NeverDeletes, "carries out upsert"),
        (Bug::NeverDeletes, "carries out update"),
        (Bug::NeverDeletes, "carries out append with a key"),
        (Bug::NeverDeletes, "carries out replace"),
        (Bug::ReversesRows, "carries out append without a key"),
        (Bug::ReportsOnlySomeRows, "reports on a long plan"),
        (Bug::WritesWholeRows, "writes only the asked cells"),
        (Bug::GuessesNumbers, "keeps text as text"),
        (Bug::SkipsBlanks, "writes blanks"),
        (Bug::FindsNoKeys, "reads by key"),
        (Bug::CallsMissingUpdated, "never revives a row by an update"),
        (Bug::AsksOnlyOnce, "asks before each write"),
        (Bug::EndsQuietlyOnABadPlan, "stops when the plan fails"),
        (Bug::IgnoresTheJournal, "stops and recovers with a key"),
        (Bug::RecoversWhatNeverLanded, "stops and recovers with a key"),
        (Bug::RecoversByWritingAgain, "stops and recovers in a replace"),
        (Bug::NeverRecovers, "adds keyless rows exactly once"),
    ] {
        assert_caught(bug, &check(bug), name);
    }
}
