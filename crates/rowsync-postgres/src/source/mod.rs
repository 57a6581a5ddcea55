//! A query as a source.

mod cells;
mod cursor;
mod session;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use futures_util::stream;
use rowsync_core::source::{ReadRequest, Reading};
use rowsync_core::{Locale, Result, Source};
use sqlx::error::BoxDynError;
use sqlx::postgres::PgArguments;
use sqlx::{Arguments, Encode, Postgres, Type};

use self::cursor::Cursor;
use crate::Database;
use crate::error::Step;

type Parameter = Arc<dyn Fn(&mut PgArguments) -> Result<(), BoxDynError> + Send + Sync>;

/// Streams the rows of one query from one read-only snapshot. A row's line is its place in the result, from 1.
#[derive(Clone)]
pub struct PostgresSource {
    database: Database,
    query: String,
    parameters: Vec<Parameter>,
    locale: Locale,
    timeout: Duration,
}

impl PostgresSource {
    /// A source on a [`PgPool`](sqlx::PgPool) or a [`Database`]. Put values in `query` as `$1`, `$2` and so on, and
    /// [`bind`](Self::bind) them.
    pub fn new(database: impl Into<Database>, query: impl Into<String>) -> Self {
        Self {
            database: database.into(),
            query: query.into(),
            parameters: Vec::new(),
            locale: Locale::default(),
            timeout: Duration::from_mins(30),
        }
    }

    /// Gives the next parameter any value that sqlx can send. Text is sent as `text`, so to compare it with another
    /// type, cast it in the query: `$1::uuid`.
    #[must_use]
    pub fn bind<T>(mut self, value: T) -> Self
    where
        T: for<'q> Encode<'q, Postgres> + Type<Postgres> + Send + Sync + 'static,
    {
        self.parameters.push(Arc::new(move |arguments| arguments.add(&value)));
        self
    }

    /// How text columns spell numbers and dates, and the zone of `timestamp` columns. The query runs in that zone too.
    #[must_use]
    pub fn locale(self, locale: Locale) -> Self {
        Self { locale, ..self }
    }

    /// How long to wait for each batch of rows: 30 minutes by default.
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }
}

#[async_trait]
impl Source for PostgresSource {
    async fn open(&self, request: &ReadRequest) -> Result<Reading> {
        let (context, timeout) = (request.context.clone(), self.timeout);
        let pool = self.database.pool().await?;
        let declare = async {
            let mut arguments = PgArguments::default();
            self.parameters.iter().try_for_each(|add| add(&mut arguments)).map_err(sqlx::Error::Encode)?;
            Cursor::declare(pool, &self.query, arguments, self.locale.time_zone.as_ref()).await
        };
        let (schema, cursor) = context.unless_cancelled(Step::Query.within(timeout, declare)).await??;
        let batches = stream::try_unfold(Some(cursor), move |cursor| {
            let context = context.clone();
            async move {
                let Some(cursor) = cursor else { return Ok(None) };
                let (batch, rest) = context.unless_cancelled(Step::Rows.within(timeout, cursor.fetch())).await??;
                Ok((!batch.is_empty()).then_some((batch, rest)))
            }
        });
        Ok(Reading::new(schema.with_locale(&self.locale), batches))
    }
}

/// Shows neither the query nor its parameters, which may hold keys.
impl fmt::Debug for PostgresSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PostgresSource")
            .field("locale", &self.locale)
            .field("timeout", &self.timeout)
            .finish_non_exhaustive()
    }
}
