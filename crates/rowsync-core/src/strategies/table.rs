//! A small table that is easy to write and to read in a test.

use std::fmt;

use crate::{Batch, Schema, Value};

/// Rows with their columns. Its `Debug` form has a line for each row, without the blank cells.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Table {
    /// The columns.
    pub schema: Schema,
    /// Each row's cells, in the columns' order.
    pub rows: Vec<Vec<Value<'static>>>,
}

impl Table {
    /// A table with these untyped columns and these rows.
    pub fn new<'v>(
        columns: impl IntoIterator<Item = impl Into<String>>,
        rows: impl IntoIterator<Item = impl IntoIterator<Item = impl Into<Value<'v>>>>,
    ) -> Self {
        let rows = rows.into_iter().map(|row| row.into_iter().map(|cell| cell.into().into_owned()).collect());
        Self { schema: Schema::untyped(columns), rows: rows.collect() }
    }

    /// The rows as a batch. The first counts as line 2, below a header.
    pub fn batch(&self) -> Batch {
        let mut batch = Batch::new(self.schema.columns().len());
        (2..).zip(&self.rows).for_each(|(line, row)| batch.push_row(line, row.iter().map(Value::borrowed)));
        batch
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.rows.is_empty() {
            return f.write_str("no rows");
        }
        for (line, row) in (2..).zip(&self.rows) {
            let filled = self.schema.names().zip(row).filter(|(_, value)| !value.is_blank());
            let cells: Vec<_> = filled
                .map(|(name, value)| match value {
                    Value::Text(text) => format!("{name} = {text:?}"),
                    typed => format!("{name} = {typed}"),
                })
                .collect();
            let cells = if cells.is_empty() { "all blank".to_owned() } else { cells.join(", ") };
            write!(f, "\n  line {line}: {cells}")?;
        }
        Ok(())
    }
}
