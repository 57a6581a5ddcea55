//! `[target]` and `[sync]`.

use std::path::PathBuf;
use std::sync::Arc;

use rowsync_core::{BlankPolicy, Compare, Sink};
use rowsync_engine::{KeyCase, KeyColumns, OnBadRow, OnRemoved, Pipeline};
use rowsync_files::{ChangeFeed, CsvSink};
use schemars::JsonSchema;
use serde::Deserialize;

use super::google::SheetTarget;
use super::salesforce::SalesforceTarget;
use super::{Built, SetIf, Site};
use crate::Period;

/// What is kept in step: one of `sheet`, `salesforce`, `csv` and `changes`.
#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub(in crate::job_file) struct Target {
    pub sheet: Option<SheetTarget>,
    salesforce: Option<SalesforceTarget>,
    csv: Option<CsvTarget>,
    changes: Option<ChangesTarget>,
}

/// A CSV file, which is swapped in whole. It takes only `replace`.
#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
struct CsvTarget {
    /// The file.
    path: PathBuf,
    /// Whether the file starts with a byte-order mark, by which Excel knows UTF-8.
    byte_order_mark: Option<bool>,
}

/// A file that grows by one line of JSON for each change.
#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
struct ChangesTarget {
    /// The file.
    path: PathBuf,
}

impl Target {
    /// The file that is written, if it is one.
    pub fn file(&self) -> Option<&PathBuf> {
        self.csv.as_ref().map(|csv| &csv.path).or(self.changes.as_ref().map(|changes| &changes.path))
    }

    pub fn sink(&self, site: &Site<'_>) -> Built<Arc<dyn Sink>> {
        let folder = site.file.folder();
        Ok(match (&self.sheet, &self.salesforce, &self.csv, &self.changes) {
            (Some(sheet), None, None, None) => Arc::new(sheet.sink(&site.under("sheet"))?),
            (None, Some(object), None, None) => Arc::new(object.sink(&site.under("salesforce"))?),
            (None, None, Some(CsvTarget { path, byte_order_mark }), None) => {
                Arc::new(CsvSink::new(path).relative_to(folder).set_if(*byte_order_mark, CsvSink::byte_order_mark))
            }
            (None, None, None, Some(ChangesTarget { path })) => Arc::new(ChangeFeed::new(path).relative_to(folder)),
            _ => {
                let tables = "[target.sheet], [target.salesforce], [target.csv] and [target.changes]";
                return Err(site.wrong(format!("a job has one target. Give exactly one of {tables}")));
            }
        })
    }
}

/// What is done to the target.
#[derive(Default, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub(in crate::job_file) struct SyncKeys {
    /// What is done with the source's rows. The default, where there is a `key`, is "upsert".
    action: Option<Action>,
    /// The target column that tells rows apart, or a list of them.
    key: Option<KeyColumns>,
    /// Whether source columns go to the target columns of the same name. The default is true when there is no `map`.
    automap: Option<bool>,
    /// Columns, of either side, that are never automapped.
    #[serde(default)]
    exclude: Vec<String>,
    /// What becomes of a row that has left the source.
    on_removed: Option<OnRemoved>,
    /// What a blank does. The default is "clear" for a sheet, and "leave" for Salesforce.
    blank: Option<BlankPolicy>,
    /// What the source is compared with. The default is "live" for a sheet, and "last-run" for Salesforce.
    compare: Option<Compare>,
    /// Makes a run compare with live rows when none has for this long, such as "7d".
    reconcile_every: Option<Period>,
    /// Whether keys that differ only in case are the same key.
    key_case: Option<KeyCase>,
    /// Whether a rejected row stops the others.
    on_bad_row: Option<OnBadRow>,
    /// Whether "append" without a key adds the same export again on every run.
    repeat: Option<bool>,
    /// Whether a run can be taken back. The default is true for a sheet, and false for Salesforce.
    undo: Option<bool>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    /// Updates the rows whose key matches, and adds the rest.
    Upsert,
    /// Updates the rows whose key matches, and adds none.
    Update,
    /// Adds the rows whose key is not there or, without a key, every row.
    Append,
    /// Makes the target's rows equal to the source's. It uses no key.
    Replace,
}

impl SyncKeys {
    /// Whether it says what to do.
    pub fn has_action(&self) -> bool {
        self.action.is_some() || self.key.is_some()
    }

    pub fn apply(&self, pipeline: Pipeline, site: &Site<'_>) -> Built<Pipeline> {
        let pipeline = match (self.action, self.key.clone()) {
            (None, None) => pipeline,
            (None | Some(Action::Upsert), Some(key)) => pipeline.upsert_by(key),
            (Some(Action::Update), Some(key)) => pipeline.update_by(key),
            (Some(Action::Append), Some(key)) => pipeline.append_by(key),
            (Some(Action::Append), None) => pipeline.append(),
            (Some(Action::Replace), _) => pipeline.replace(),
            (Some(Action::Upsert | Action::Update), None) => {
                return Err(site
                    .under("action")
                    .wrong("this action needs a `key`: the target column that tells rows apart"));
            }
        };
        Ok(pipeline
            .exclude(&self.exclude)
            .set_if(self.automap, Pipeline::automap)
            .set_if(self.on_removed.clone(), Pipeline::on_removed)
            .set_if(self.blank, Pipeline::blank)
            .set_if(self.compare, Pipeline::compare)
            .set_if(self.reconcile_every.map(Into::into), Pipeline::reconcile_every)
            .set_if(self.key_case, Pipeline::key_case)
            .set_if(self.on_bad_row, Pipeline::on_bad_row)
            .set_if(self.repeat, Pipeline::repeat)
            .set_if(self.undo, Pipeline::undo))
    }
}
