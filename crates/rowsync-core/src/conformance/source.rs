//! The suite for sources.

use async_trait::async_trait;
use futures_util::{StreamExt, TryStreamExt, stream};

use super::sample::{self, Row, plain, same};
use super::verdict::{Checked, Stop, Verdict};
use crate::source::{Delivery, ReadRequest, Reading};
use crate::{Context, Found, Result, Source, Value};

/// Enough for several batches, pages or windows.
const MANY: usize = 9000;

/// The table behind a source under test.
#[async_trait]
pub trait SourceFixture: Send + Sync {
    /// Makes the table hold these rows and no others, as its next delivery. Each cell is text or blank, and the first
    /// cells are unique and ascend.
    async fn fill(&self, rows: &[[Value<'static>; 3]]) -> Result<()>;

    /// A source that reads the table, in that order.
    async fn source(&self) -> Result<Box<dyn Source>>;

    /// Makes a read in progress fail from now on, and says whether it could. It is the last call that the suite makes.
    async fn cut_off(&self) -> Result<bool> {
        Ok(false)
    }
}

/// Checks a source whose table has three text columns of these names, and perhaps others.
pub async fn check_source(fixture: &dyn SourceFixture, columns: [&str; 3], context: &Context) -> Verdict {
    let suite = Suite { fixture, columns, context };
    let mut verdict = Verdict::default();
    verdict.record("has columns without rows", suite.gives(&[]).await);
    verdict.record("keeps text as text", suite.gives(&sample::awkward(0)).await);
    verdict.record("keeps blanks in their places", suite.gives(&sample::gappy(0)).await);
    verdict.record("gives many rows in order", suite.gives(&plain(0..MANY, "old")).await);
    verdict.record("starts each read anew", suite.starts_anew().await);
    verdict.record("gives columns that were not wanted", suite.gives_all_columns().await);
    verdict.record("follows its cursor", suite.follows_its_cursor().await);
    verdict.record("never mixes two versions", suite.never_mixes_versions().await);
    verdict.record("fails when cut off", suite.fails_when_cut_off().await);
    verdict
}

struct Suite<'a> {
    fixture: &'a dyn SourceFixture,
    columns: [&'a str; 3],
    context: &'a Context,
}

impl Suite<'_> {
    fn request(&self) -> ReadRequest {
        ReadRequest::new(self.context.clone())
    }

    async fn holding(&self, rows: &[Row]) -> Result<Box<dyn Source>> {
        self.fixture.fill(rows).await?;
        self.fixture.source().await
    }

    /// The outer error is a broken promise about the batches, and the inner one is the source's own.
    async fn rows(&self, reading: Reading) -> Checked<Result<Vec<Row>>> {
        let (schema, batches) = match reading.collect().await {
            Ok(read) => read,
            Err(error) => return Ok(Err(error)),
        };
        let mut places = [0; 3];
        for (place, name) in places.iter_mut().zip(self.columns) {
            let Found::One(at) = schema.find(name) else {
                return Err(Stop::Flaw(format!("the schema does not have the column {name:?} once")));
            };
            *place = at;
        }
        let (mut rows, mut line, width) = (Vec::new(), 0, schema.columns().len());
        for batch in &batches {
            ensure!(batch.width() == width, "a batch is {} cells wide, and the schema {width}", batch.width());
            for row in batch.rows() {
                ensure!(row.line() > line, "line {} follows line {line}", row.line());
                line = row.line();
                row.problem().cloned().map_or(Ok(()), Err)?;
                for (column, value) in schema.columns().iter().zip(row.values()) {
                    let fits = column.kind.zip(value.kind()).is_none_or(|(declared, kind)| declared == kind);
                    ensure!(fits, "{value:?} is not of the kind that the column {:?} declares", column.name);
                }
                rows.push(places.map(|at| sample::tidy(row.get(at))));
            }
        }
        Ok(Ok(rows))
    }

    async fn reads(&self, source: &dyn Source, request: &ReadRequest, rows: &[Row]) -> Checked<Delivery> {
        let reading = source.open(request).await?;
        let delivery = reading.delivery.clone();
        same(&self.rows(reading).await??, rows)?;
        Ok(delivery)
    }

    async fn gives(&self, rows: &[Row]) -> Checked {
        self.reads(&*self.holding(rows).await?, &self.request(), rows).await.map(drop)
    }

    async fn starts_anew(&self) -> Checked {
        let (old, new) = (plain(0..5, "old"), plain(1..7, "new"));
        let source = self.holding(&old).await?;
        drop(under_way(&*source, &self.request()).await?);
        let unfinished = under_way(&*source, &self.request()).await?;
        self.reads(&*source, &self.request(), &old).await?;
        same(&self.rows(unfinished).await??, &old)?;
        self.fixture.fill(&new).await?;
        self.reads(&*source, &self.request(), &new).await.map(drop)
    }

    async fn gives_all_columns(&self) -> Checked {
        let rows = plain(0..3, "old");
        let request = ReadRequest { wanted: vec![self.columns[1].into(), "No_Such_Column".into()], ..self.request() };
        self.reads(&*self.holding(&rows).await?, &request, &rows).await.map(drop)
    }

    async fn follows_its_cursor(&self) -> Checked {
        let [first, second, third] = ["first", "second", "third"].map(|edition| plain(0..2, edition));
        let source = self.holding(&first).await?;
        let mut cursor = self.reads(&*source, &self.request(), &first).await?.cursor;
        Stop::skip_unless(cursor.is_some())?;
        self.fixture.fill(&second).await?;
        self.fixture.fill(&third).await?;
        self.reads(&*source, &ReadRequest { cursor: cursor.clone(), ..self.request() }, &third).await?;
        for (rows, more) in [(&second, true), (&third, false), (&third, false)] {
            let request = ReadRequest { cursor, every_delivery: true, ..self.request() };
            let delivery = self.reads(&*source, &request, rows).await?;
            ensure!(delivery.more == more, "`more` is {} where it should be {more}", delivery.more);
            cursor = delivery.cursor;
        }
        Ok(())
    }

    async fn never_mixes_versions(&self) -> Checked {
        let (old, new) = (plain(0..MANY, "old"), plain(MANY / 4..MANY * 3 / 4, "new"));
        let reading = under_way(&*self.holding(&old).await?, &self.request()).await?;
        self.fixture.fill(&new).await?;
        self.rows(reading).await?.map_or(Ok(()), |rows| if rows == new { Ok(()) } else { same(&rows, &old) })
    }

    async fn fails_when_cut_off(&self) -> Checked {
        let all = plain(0..MANY, "old");
        let reading = under_way(&*self.holding(&all).await?, &self.request()).await?;
        Stop::skip_unless(self.fixture.cut_off().await?)?;
        self.rows(reading).await?.map_or(Ok(()), |rows| same(&rows, &all))
    }
}

/// A whole read whose first batch has been fetched already.
async fn under_way(source: &dyn Source, request: &ReadRequest) -> Result<Reading> {
    let mut reading = source.open(request).await?;
    let Some(first) = reading.batches.try_next().await? else { return Ok(Reading::of(reading.schema, Vec::new())) };
    Ok(Reading::new(reading.schema, stream::iter([Ok(first)]).chain(reading.batches)))
}
