//! A source with what the job expects of it.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use futures_util::TryStreamExt;
use rowsync_core::source::{Delivery, ReadRequest, Reading};
use rowsync_core::{Batch, Context, Error, Instant, Result, Schema, Source};
use rowsync_plan::Age;

/// A source with what the job expects of it. Any [`Source`] converts into one.
#[derive(Clone)]
pub struct Input {
    source: Arc<dyn Source>,
    max_age: Option<Duration>,
    pub(crate) partial: bool,
}

impl Input {
    /// A source of which each export holds every row, however old it is.
    pub fn new(source: impl Source + 'static) -> Self {
        Self { source: Arc::new(source), max_age: None, partial: false }
    }

    /// Blocks a run when the export is older than this.
    #[must_use]
    pub fn max_age(self, most: Duration) -> Self {
        Self { max_age: Some(most), ..self }
    }

    /// Says that each export holds only some rows. No row is then taken to have left, and an export may be empty.
    #[must_use]
    pub fn partial(self, partial: bool) -> Self {
        Self { partial, ..self }
    }

    /// Starts to read the source, unless the request is cancelled first.
    pub async fn open(&self, request: &ReadRequest) -> Result<Reading> {
        request.context.unless_cancelled(self.source.open(request)).await?
    }

    /// What the Stale guard is to judge. Of several waiting deliveries, only the last counts.
    pub(crate) fn age(&self, name: String, delivery: &Delivery, now: Instant) -> Result<Option<Age>> {
        match (self.max_age.filter(|_| !delivery.more), delivery.at) {
            (None, _) => Ok(None),
            (Some(most), Some(at)) => Ok(Some(Age { name, age: now.since(at), most })),
            (Some(_), None) => {
                Err(Error::fix_job("BAD_SETTING", format!("{name} cannot tell how old it is. Remove its `max_age`")))
            }
        }
    }
}

impl<S: Source + 'static> From<S> for Input {
    fn from(source: S) -> Self {
        Self::new(source)
    }
}

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Input").field("max_age", &self.max_age).field("partial", &self.partial).finish_non_exhaustive()
    }
}

/// The joined tables of one run, in the order of the joins.
#[derive(Default)]
pub(crate) struct Lookups {
    pub tables: Vec<(Schema, Vec<Batch>)>,
    pub ages: Vec<Age>,
}

impl crate::Pipeline {
    /// Starts to read the table of the join of that name.
    pub(crate) async fn open_lookup(&self, name: &str, context: &Context) -> Result<(Reading, Option<Age>)> {
        let place = format!("the join {name:?}");
        let Some((_, input)) = self.lookups.iter().find(|(own, _)| own == name) else {
            return Err(Error::fix_job(
                "BAD_JOIN",
                format!("{place} has no table. Give it one with `Pipeline::lookup`"),
            ));
        };
        let mut request = ReadRequest::new(context.clone());
        request.wanted = self.transform.wanted(Some(name));
        let reading = input.open(&request).await.map_err(|error| error.within(&place))?;
        let age = input.age(format!("the table of {place}"), &reading.delivery, context.now())?;
        Ok((reading, age))
    }

    /// Reads each joined table to its end before the next is opened, so that sources can share one connection.
    pub(crate) async fn read_lookups(&self, context: &Context) -> Result<Lookups> {
        let mut lookups = Lookups::default();
        for join in &self.transform.joins {
            let (mut reading, age) = self.open_lookup(&join.name, context).await?;
            let within = |error: Error| error.within(format_args!("the join {:?}", join.name));
            let (mut batches, mut rows) = (Vec::new(), 0);
            while let Some(batch) = context.unless_cancelled(reading.batches.try_next()).await?.map_err(within)? {
                rows += batch.len() as u64;
                if rows > self.max_rows {
                    let message = format!(
                        "its table has more than {} rows, which is the job's limit (`[limits] rows`)",
                        self.max_rows
                    );
                    return Err(within(Error::fix_data("TOO_MANY_ROWS", message)));
                }
                batches.push(batch);
            }
            lookups.tables.push((reading.schema, batches));
            lookups.ages.extend(age);
        }
        Ok(lookups)
    }
}
