//! Mapped rows, without the target.

use std::sync::Arc;

use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt};
use rowsync_core::sink::Description;
use rowsync_core::source::ReadRequest;
use rowsync_core::{Batch, Result};
use rowsync_expr::{Automap, Unmatched};

use crate::Pipeline;
use crate::offload::offload;

/// The source's rows, joined, filtered and mapped.
#[non_exhaustive]
pub struct Preview {
    /// The target columns.
    pub columns: Vec<String>,
    /// The source columns that automap left out, since they have no name of their own.
    pub unmapped: Vec<Unmatched>,
    /// The rows, in order. One that would be rejected has a [`problem`](rowsync_core::Row::problem).
    pub batches: BoxStream<'static, Result<Batch>>,
}

impl Pipeline {
    /// Maps the newest export, and touches neither the target nor the state. It needs no action.
    ///
    /// Where the job automaps, the source's columns keep their own names.
    pub async fn preview(&self) -> Result<Preview> {
        let context = self.context();
        let env = self.env_with_secret(context.now()).await?;
        self.transform.check_env(&env)?;
        let lookups = self.read_lookups(&context).await?;
        let mut request = ReadRequest::new(context.clone());
        request.wanted = self.wanted(None);
        let reading = self.input.open(&request).await?;

        let Automap { matched, unmatched, .. } = match self.automaps() {
            true => self.pair_columns(&reading.schema, &Description::open_ended("")),
            false => Automap::default(),
        };
        let transform = self.transform_with(&matched, &reading.schema)?;
        let columns = transform.mapping.targets().map(str::to_owned).collect();
        let program = Arc::new(offload(move || transform.compile(&reading.schema, lookups.tables, &env)).await?);
        let batches = reading.batches.and_then(move |batch| {
            let program = Arc::clone(&program);
            offload(move || Ok(program.apply(&batch).batch))
        });
        Ok(Preview { columns, unmapped: unmatched, batches: batches.boxed() })
    }
}
