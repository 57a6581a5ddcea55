//! One read of a query.
//!
//! sqlx asks for binary values whenever a statement has parameters, and those need a decoder for each type. So the
//! parameters go to `DECLARE`, and the rows come from a plain `FETCH`, as the text that every type can print.

use futures_util::TryStreamExt;
use rowsync_core::{Batch, Column, Schema, TimeZone, Value};
use sqlx::pool::PoolConnection;
use sqlx::postgres::PgArguments;
use sqlx::{AssertSqlSafe, Column as _, Executor, PgPool, Postgres, Row, SqlStr, Statement, ValueRef};

use super::cells::Reader;
use super::session;

const FIRST_BATCH_ROWS: usize = 64;
const BATCH_ROWS: usize = 4096;
const BATCH_BYTES: usize = 2 << 20;

pub(super) struct Cursor {
    connection: PoolConnection<Postgres>,
    readers: Vec<Reader>,
    rows_read: u64,
    batch_rows: usize,
}

impl Cursor {
    pub(super) async fn declare(
        pool: &PgPool,
        query: &str,
        arguments: PgArguments,
        zone: Option<&TimeZone>,
    ) -> sqlx::Result<(Schema, Self)> {
        let mut connection = pool.acquire().await?;
        // That ends the transaction however the read ends. It also drops the description below from sqlx's cache, where
        // it would be taken for the next query's.
        connection.close_on_drop();
        session::begin(&mut connection, zone).await?;
        let declare = AssertSqlSafe(format!("DECLARE rowsync NO SCROLL CURSOR FOR {query}"));
        sqlx::query_with(declare, arguments).persistent(false).execute(&mut *connection).await?;
        let description = connection.prepare(SqlStr::from_static("FETCH rowsync")).await?;
        let (columns, readers): (Vec<_>, _) = (description.columns().iter())
            .map(|column| (column.name(), Reader::of(column.type_info())))
            .map(|(name, reader)| (Column::new(name, reader.kind), reader))
            .unzip();
        Ok((Schema::new(columns), Self { connection, readers, rows_read: 0, batch_rows: FIRST_BATCH_ROWS }))
    }

    /// The next rows, and the cursor if there may be more.
    pub(super) async fn fetch(mut self) -> sqlx::Result<(Batch, Option<Self>)> {
        let mut batch = Batch::with_buffer(self.readers.len(), self.batch_rows, String::new());
        let mut rows = self.connection.fetch(AssertSqlSafe(format!("FETCH {} FROM rowsync", self.batch_rows)));
        while let Some(row) = rows.try_next().await? {
            for (column, reader) in self.readers.iter().enumerate() {
                let cell = row.try_get_raw(column)?;
                let text = if cell.is_null() { None } else { Some(cell.as_str().map_err(sqlx::Error::Decode)?) };
                batch.push(&text.map_or(Value::Blank, |text| reader.read(text)));
            }
            self.rows_read += 1;
            batch.end_row(self.rows_read);
        }
        drop(rows);
        if batch.len() < self.batch_rows {
            return Ok((batch, None));
        }
        let row_bytes = batch.buffer().len() / batch.len() + 16 * batch.width() + 1;
        self.batch_rows = (BATCH_BYTES / row_bytes).clamp(1, BATCH_ROWS);
        Ok((batch, Some(self)))
    }
}
