//! The settings that cases differ in.

use rowsync::sink::Action;
use rowsync::{
    BlankPolicy, Compare, Guards, Limit, Mapping, MemorySource, OnRemoved, Pipeline, Rule, Sink, WritePolicy,
};

use crate::row::{Column, Row};
use crate::tables::Table;

/// What a removed row is marked with.
pub const LEFT: &str = "left";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Removed {
    Keep,
    Mark,
    Delete,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Job {
    pub action: Action,
    pub removed: Removed,
    pub keeps_edits: bool,
    pub live: bool,
    pub undo: bool,
}

impl Job {
    pub fn pipeline(&self, export: &[Row], table: &dyn Table, sink: impl Sink + 'static) -> Pipeline {
        let cells = export.iter().map(|row| Column::MAPPED.map(|column| row[column].clone()));
        let source = MemorySource::new(Column::MAPPED.map(Column::name), cells);
        let mapping = Column::MAPPED.into_iter().fold(Mapping::new(), |mapping, column| {
            let keeps_edits = self.keeps_edits && column == Column::Status;
            let write = if keeps_edits { WritePolicy::KeepEdits } else { WritePolicy::Always };
            mapping.field_with(table.field(column), Rule::new(format!("[{}]", column.name())).write(write))
        });
        let mut guards = Guards::default();
        (guards.max_removed, guards.max_blanked) = (Limit::Percent(100.0), Limit::Percent(100.0));
        guards.allow_empty = true;

        let pipeline = Pipeline::new(source, sink)
            .mapping(mapping)
            .guards(guards)
            .blank(BlankPolicy::Clear)
            .compare(if self.live { Compare::Live } else { Compare::LastRun })
            .undo(self.undo)
            .on_removed(match self.removed {
                Removed::Keep => OnRemoved::Keep,
                Removed::Mark => OnRemoved::mark([(table.field(Column::Mark), format!("'{LEFT}'"))]),
                Removed::Delete => OnRemoved::Delete,
            });
        let key = table.field(Column::Key);
        match self.action {
            Action::Upsert => pipeline.upsert_by(key),
            Action::Update => pipeline.update_by(key),
            Action::AppendNew => pipeline.append_by(key),
            Action::AppendAll => pipeline.append(),
            Action::Replace => pipeline.replace(),
        }
    }
}
