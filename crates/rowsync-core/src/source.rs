//! Where rows come from.

use std::sync::Arc;

use async_trait::async_trait;
use futures_util::stream::{self, BoxStream};
use futures_util::{Stream, StreamExt, TryStreamExt};

use crate::{Batch, Context, Instant, Result, Schema};

/// A table that can be read from its start.
///
/// A read that fails, ends early, or sees the table change must end in an error, never in fewer rows.
#[async_trait]
pub trait Source: Send + Sync {
    /// Starts a read. Each call starts a new one.
    async fn open(&self, request: &ReadRequest) -> Result<Reading>;
}

#[async_trait]
impl<S: Source + ?Sized> Source for Arc<S> {
    async fn open(&self, request: &ReadRequest) -> Result<Reading> {
        (**self).open(request).await
    }
}

#[async_trait]
impl<S: Source + ?Sized> Source for Box<S> {
    async fn open(&self, request: &ReadRequest) -> Result<Reading> {
        (**self).open(request).await
    }
}

/// What a run asks of a [`Source`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ReadRequest {
    /// The columns that the job is known to use. They help to find a header below a title. The source gives all of its
    /// columns all the same, and leaves it to the caller to report a missing one.
    pub wanted: Vec<String>,
    /// The [`Delivery::cursor`] of the last delivery that was synced.
    pub cursor: Option<String>,
    /// Whether every delivery matters. The source then gives the oldest one after `cursor`, and otherwise the newest.
    /// With none after `cursor`, it gives that one again.
    pub every_delivery: bool,
    /// The run's clock and tally.
    pub context: Context,
}

impl ReadRequest {
    /// Asks for the newest delivery.
    pub fn new(context: Context) -> Self {
        Self { wanted: Vec::new(), cursor: None, every_delivery: false, context }
    }
}

/// Which version of a source is being read.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Delivery {
    /// When it was written or received, if the source can tell.
    pub at: Option<Instant>,
    /// The source's own name for it, handed back in the next [`ReadRequest`].
    pub cursor: Option<String>,
    /// Whether a later delivery is waiting.
    pub more: bool,
}

/// A read in progress.
#[non_exhaustive]
pub struct Reading {
    /// The columns. Every batch is this wide.
    pub schema: Schema,
    /// Which version of the source this is.
    pub delivery: Delivery,
    /// The rows, in order, in batches of some thousand.
    pub batches: BoxStream<'static, Result<Batch>>,
}

impl Reading {
    /// A read of a stream of batches.
    pub fn new(schema: Schema, batches: impl Stream<Item = Result<Batch>> + Send + 'static) -> Self {
        Self { schema, delivery: Delivery::default(), batches: batches.boxed() }
    }

    /// A read of rows that are already in memory.
    pub fn of(schema: Schema, batches: Vec<Batch>) -> Self {
        Self::new(schema, stream::iter(batches).map(Ok))
    }

    /// Reads all that is left.
    pub async fn collect(self) -> Result<(Schema, Vec<Batch>)> {
        Ok((self.schema, self.batches.try_collect().await?))
    }
}
