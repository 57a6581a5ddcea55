//! Working out a tab's columns from its cells.

use rowsync_core::source::ReadRequest;
use rowsync_core::{Batch, Context, Found, Kind, Result, Schema, Source, Value, blocking};

use super::{ColumnChange, SheetColumn, SheetSource};

impl SheetSource {
    /// Reads every row, and lists the named columns, each with its values' type if they share one.
    ///
    /// The list can be edited and given to [`Self::columns`].
    pub async fn detect_columns(&self, context: &Context) -> Result<Vec<SheetColumn>> {
        let (schema, batches) = self.read_all_columns(context).await?;
        blocking(move || named(&schema).map(|at| detect(&schema, &batches, at)).collect()).await
    }

    /// Reads every row, and reports how the tab differs from the list that was given to [`Self::columns`].
    pub async fn refresh(&self, context: &Context) -> Result<Vec<ColumnChange>> {
        let (schema, batches) = self.read_all_columns(context).await?;
        let listed = self.columns.clone();
        blocking(move || {
            let mut unlisted: Vec<_> = named(&schema).collect();
            let mut changes = Vec::new();
            for was in listed {
                let (Found::One(at) | Found::Many(at, _)) = schema.find(&was.name) else {
                    changes.push(ColumnChange::Removed(was));
                    continue;
                };
                unlisted.retain(|other| *other != at);
                let (field, locale) = (was.field(), &schema.columns()[at].locale);
                if values(&batches, at).any(|value| field.fit(value, locale).is_err()) {
                    let now = SheetColumn { rename: was.rename.clone(), ..detect(&schema, &batches, at) };
                    changes.push(ColumnChange::Changed { was, now });
                }
            }
            changes.extend(unlisted.into_iter().map(|at| ColumnChange::Added(detect(&schema, &batches, at))));
            changes
        })
        .await
    }

    async fn read_all_columns(&self, context: &Context) -> Result<(Schema, Vec<Batch>)> {
        self.clone().columns([]).open(&ReadRequest::new(context.clone())).await?.collect().await
    }
}

fn named(schema: &Schema) -> impl Iterator<Item = usize> {
    schema.names().enumerate().filter(|(_, name)| !name.trim().is_empty()).map(|(at, _)| at)
}

fn values(batches: &[Batch], column: usize) -> impl Iterator<Item = Value<'_>> {
    batches.iter().flat_map(Batch::rows).map(move |row| row.get(column))
}

fn detect(schema: &Schema, batches: &[Batch], at: usize) -> SheetColumn {
    let kinds = values(batches, at).filter_map(|value| value.kind()).map(Some);
    let shared = kinds.reduce(|so_far, kind| match (so_far?, kind?) {
        (a, b) if a == b => Some(a),
        (Kind::Date | Kind::DateTime, Kind::Date | Kind::DateTime) => Some(Kind::DateTime),
        _ => None,
    });
    SheetColumn { kind: shared.flatten(), ..SheetColumn::new(&schema.columns()[at].name) }
}
