use std::sync::{Arc, Mutex};

use async_trait::async_trait;

use crate::context::locked;
use crate::source::{ReadRequest, Reading};
use crate::{Batch, Result, Schema, Source, Value};

const BATCH_ROWS: usize = 2048;

/// A table in memory. Its first row counts as line 2, below a header. Clones share the rows.
#[derive(Debug, Clone)]
pub struct MemorySource {
    schema: Schema,
    batches: Arc<Mutex<Vec<Batch>>>,
}

impl MemorySource {
    /// A table with these columns and rows.
    pub fn new<'v>(
        columns: impl IntoIterator<Item = impl Into<String>>,
        rows: impl IntoIterator<Item = impl IntoIterator<Item = impl Into<Value<'v>>>>,
    ) -> Self {
        let source = Self::empty(Schema::untyped(columns));
        source.set_rows(rows);
        source
    }

    /// A table with this schema and no rows yet.
    pub fn empty(schema: Schema) -> Self {
        Self { schema, batches: Arc::default() }
    }

    /// Replaces the rows.
    pub fn set_rows<'v>(&self, rows: impl IntoIterator<Item = impl IntoIterator<Item = impl Into<Value<'v>>>>) {
        let mut batches = Vec::new();
        for (index, row) in rows.into_iter().enumerate() {
            if index % BATCH_ROWS == 0 {
                batches.push(Batch::new(self.schema.columns().len()));
            }
            batches[index / BATCH_ROWS].push_row(index as u64 + 2, row);
        }
        *locked(&self.batches) = batches;
    }
}

#[async_trait]
impl Source for MemorySource {
    async fn open(&self, _: &ReadRequest) -> Result<Reading> {
        Ok(Reading::of(self.schema.clone(), locked(&self.batches).clone()))
    }
}
