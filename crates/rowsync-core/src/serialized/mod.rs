//! A source of the program's own rows.

mod cell;
mod row;

use std::fmt;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use futures_util::stream::{self, BoxStream};
use futures_util::{Stream, StreamExt, TryStreamExt};
use serde::Serialize;

use self::row::Columns;
use crate::context::locked;
use crate::source::{ReadRequest, Reading};
use crate::{Error, Locale, Result, Schema, Source};

const BATCH_ROWS: usize = 1024;

type Open<T> = Box<dyn FnMut() -> Result<BoxStream<'static, Result<T>>> + Send>;

/// Any iterator or stream of [`Serialize`] rows: structs, maps or tuples. The first row counts as line 1.
///
/// The columns are the fields of the first 1,024 rows, unless [`Self::columns`] names them. Numbers and booleans keep
/// their types, `None` is blank, and an enum's variant is its name. A list or a nested struct rejects its row if that
/// column is used.
///
/// ```
/// use rowsync_core::SerdeSource;
///
/// #[derive(Clone, serde::Serialize)]
/// struct Vendor {
///     id: u32,
///     phone: Option<String>,
/// }
///
/// let source = SerdeSource::new(vec![Vendor { id: 7, phone: None }]);
/// ```
pub struct SerdeSource<T> {
    open: Arc<Mutex<Open<T>>>,
    columns: Option<Vec<String>>,
    locale: Locale,
}

impl<T: Serialize + Send + 'static> SerdeSource<T> {
    /// The rows of a collection or an iterator, which each run clones. It must not block.
    pub fn new(rows: impl IntoIterator<Item = T, IntoIter: Send + 'static> + Clone + Send + 'static) -> Self {
        Self::from_fn(move || stream::iter(rows.clone()).map(Ok))
    }

    /// The rows of an iterator, for one run. It must not block.
    pub fn once(rows: impl IntoIterator<Item = T, IntoIter: Send + 'static>) -> Self {
        Self::from_stream(stream::iter(rows))
    }

    /// The rows of a stream, for one run. Its end is taken for the table's, so one that can fail needs
    /// [`Self::from_fn`].
    pub fn from_stream(rows: impl Stream<Item = T> + Send + 'static) -> Self {
        let mut rows = Some(rows.map(Ok).boxed());
        let message = "this source's rows have been read already. Make a new source for each run, or use `from_fn`";
        Self::of(Box::new(move || rows.take().ok_or_else(|| Error::fix_job("SOURCE_SPENT", message))))
    }

    /// The rows of a stream that `open` makes for each run. An error in it stops the run.
    pub fn from_fn<S>(mut open: impl FnMut() -> S + Send + 'static) -> Self
    where
        S: Stream<Item = Result<T>> + Send + 'static,
    {
        Self::of(Box::new(move || Ok(open().boxed())))
    }

    fn of(open: Open<T>) -> Self {
        Self { open: Arc::new(Mutex::new(open)), columns: None, locale: Locale::default() }
    }

    /// Names the columns, and leaves out other fields. A tuple's values take the names in order.
    #[must_use]
    pub fn columns(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { columns: Some(names.into_iter().map(Into::into).collect()), ..self }
    }

    /// Sets how text spells numbers and dates.
    #[must_use]
    pub fn locale(self, locale: Locale) -> Self {
        Self { locale, ..self }
    }
}

#[async_trait]
impl<T: Serialize + Send + 'static> Source for SerdeSource<T> {
    async fn open(&self, request: &ReadRequest) -> Result<Reading> {
        let rows = locked(&self.open)()?;
        let mut chunks = rows.try_chunks(BATCH_ROWS).map_err(|failure| failure.1);
        let first = chunks.try_next().await?.unwrap_or_default();
        let mut columns = match &self.columns {
            Some(names) => Columns::named(names),
            // A table without rows is empty, and lacks no column.
            None if first.is_empty() => Columns::named(&request.wanted),
            None => Columns::learned(&first)?,
        };
        let schema = Schema::untyped(columns.names()).with_locale(&self.locale);
        let chunks = stream::iter((!first.is_empty()).then_some(Ok(first))).chain(chunks);
        Ok(Reading::new(schema, chunks.map_ok(move |rows| columns.batch(&rows))))
    }
}

impl<T> Clone for SerdeSource<T> {
    fn clone(&self) -> Self {
        Self { open: Arc::clone(&self.open), columns: self.columns.clone(), locale: self.locale.clone() }
    }
}

impl<T> fmt::Debug for SerdeSource<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SerdeSource").field("columns", &self.columns).finish_non_exhaustive()
    }
}
