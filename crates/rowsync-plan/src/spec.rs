//! A job's settings, with every default filled in.

use std::collections::HashSet;

use rowsync_core::sink::{Action, Field, Layout, Profile};
use rowsync_core::{
    BlankPolicy, Compare, Error, Found, Instant, KeyRule, MappedColumn, Result, Value, WritePolicy, find_name,
    nearest_name,
};

/// What becomes of a row that has left the source.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Removal {
    /// It stays as it is.
    #[default]
    Keep,
    /// It is deleted.
    Delete,
    /// These values are written to these target columns, once.
    Mark(Vec<(String, Value<'static>)>),
}

/// What the planner needs to know of a job and its target.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Spec {
    pub(crate) action: Action,
    pub(crate) columns: Vec<MappedColumn>,
    pub(crate) key: Vec<usize>,
    /// How each key column is compared.
    pub key_rules: Vec<KeyRule>,
    /// The target's [`instance`](rowsync_core::sink::Description::instance), which the signature covers.
    pub instance: String,
    /// What the target can do. Its `compare`, `blank` and `undo` are the job's.
    pub profile: Profile,
    /// What becomes of rows that have left the source.
    pub removal: Removal,
    /// Whether each export holds only some rows, so that none has left.
    pub partial: bool,
    /// Whether an append without a key adds the same export again.
    pub repeat: bool,
    /// Whether unchanged rows are sent too.
    pub force: bool,
    /// The `keep-edits` columns whose conflicts the source wins, by position.
    pub take_source: Vec<usize>,
    /// Whether to keep a result for every row that was not unchanged.
    pub log_rows: bool,
    /// The most rows that a source may have.
    pub max_rows: u64,
    /// When the run started.
    pub now: Instant,
}

impl Spec {
    /// The default of [`Self::max_rows`].
    pub const MAX_ROWS: u64 = 50_000_000;

    /// The settings of a job that writes these columns to a target that is compared with the last run. `key` names the
    /// key columns of a keyed action.
    pub fn new(
        action: Action,
        columns: impl IntoIterator<Item = MappedColumn>,
        key: &[impl AsRef<str>],
    ) -> Result<Self> {
        let mut spec = Self {
            action,
            columns: columns.into_iter().collect(),
            key: Vec::new(),
            key_rules: vec![KeyRule::Exact; key.len()],
            instance: String::new(),
            profile: Profile::new(""),
            removal: Removal::Keep,
            partial: false,
            repeat: false,
            force: false,
            take_source: Vec::new(),
            log_rows: false,
            max_rows: Self::MAX_ROWS,
            now: Instant::UNIX_EPOCH,
        };
        if spec.columns.is_empty() {
            let advice = "Add a mapping, or give the source and the target a column name in common";
            return Err(bad(format!("no column is mapped. {advice}")));
        }
        if action.is_keyed() == key.is_empty() {
            return Err(bad(format!("{action} takes {}", if key.is_empty() { "a `key`" } else { "no `key`" })));
        }
        spec.key = key
            .iter()
            .map(|name| spec.column(name.as_ref()).map_err(|error| error.within("key")))
            .collect::<Result<_>>()?;
        match spec.key.iter().map(|&at| &spec.columns[at]).find(|column| column.reads_clock) {
            Some(column) => {
                Err(bad(format!("the key column {:?} reads the clock, so no row would be found again", column.name)))
            }
            None => Ok(spec),
        }
    }

    /// The position of the mapped column of that name.
    pub fn column(&self, name: &str) -> Result<usize> {
        let names = self.columns.iter().map(|column| column.name.as_str());
        match (find_name(name, names.clone()), nearest_name(name, names)) {
            (Found::One(at), _) => Ok(at),
            (Found::Many(..), _) => Err(bad(format!("{name:?} fits two mapped columns"))),
            (Found::None, Some(near)) => {
                Err(bad(format!("{name:?} is not a mapped target column. Did you mean {near:?}?")))
            }
            (Found::None, None) => Err(bad(format!("{name:?} is not a mapped target column"))),
        }
    }

    /// The mapped columns.
    pub fn columns(&self) -> &[MappedColumn] {
        &self.columns
    }

    /// Refuses settings that contradict each other or that the target cannot honour.
    pub fn check(&self) -> Result<()> {
        let target = &self.profile.identity;
        let policy = |policies: &[WritePolicy]| self.columns.iter().find(|column| policies.contains(&column.write));
        let reading = policy(&[WritePolicy::FillEmpty, WritePolicy::KeepEdits]);
        let mut problems = Vec::new();
        if self.removal != Removal::Keep && !self.action.is_keyed() {
            problems.push(format!("`on_removed` needs a key, so it does not go with {}", self.action));
        }
        if let (Action::Replace, Some(column)) = (self.action, reading.or(policy(&[WritePolicy::OnCreate]))) {
            problems.push(format!(
                "replace writes every cell, so {:?} cannot have a `write` setting. Use upsert",
                column.name
            ));
        }
        let drifting = self.columns.iter().find(|column| column.reads_clock && column.reads_data);
        if let (Action::AppendAll, false, Some(column)) = (self.action, self.repeat, drifting) {
            problems.push(format!(
                "{:?} mixes the clock with the source's data, so one export would look new later and be appended again. \
                 Give the time a column of its own, or set a `key`, or `repeat = true`",
                column.name
            ));
        }
        if !self.profile.reads {
            let needs = [
                (self.profile.compare == Compare::Live).then(|| "`compare = \"live\"` or `reconcile_every`".to_owned()),
                self.profile.undo.then(|| "`undo`".to_owned()),
                reading.map(|column| format!("the `write` setting of {:?}", column.name)),
            ];
            problems.extend(
                needs
                    .into_iter()
                    .flatten()
                    .map(|what| format!("{what} needs live rows, and {target} cannot be read back")),
            );
        }
        if self.marks().iter().any(|(at, _)| self.key.contains(at)) {
            problems.push("`on_removed` cannot mark a key column".to_owned());
        }
        if self.removal == Removal::Mark(Vec::new()) {
            problems.push("`on_removed` marks no column. Name one, as in { mark = { Active = \"false\" } }".to_owned());
        }
        let keeps_no_edits = self
            .take_source
            .iter()
            .filter_map(|&at| self.columns.get(at))
            .filter(|column| column.write != WritePolicy::KeepEdits);
        problems.extend(
            keeps_no_edits.map(|column| {
                format!("{:?} is not a `keep-edits` column, so it has no conflicts to settle", column.name)
            }),
        );
        if problems.is_empty() { Ok(()) } else { Err(bad(problems.join("\n"))) }
    }

    /// Refuses fields that are too few for [`Self::layout`], or that two of its columns share.
    pub fn check_fields(&self, fields: &[Field]) -> Result<()> {
        let columns = self.layout().columns;
        if fields.len() < columns.len() {
            return Err(bad(format!("the target gave {} fields for {} columns", fields.len(), columns.len())));
        }
        let mut seen = HashSet::new();
        match fields[..columns.len()].iter().find(|field| !seen.insert(&field.name)) {
            Some(field) => Err(bad(format!("two mappings write the target column {:?}. Remove one", field.name))),
            None => Ok(()),
        }
    }

    /// The columns that the target is to bind.
    pub fn layout(&self) -> Layout {
        let marks = self.marks();
        let mut names: Vec<&str> = self.columns.iter().map(|column| column.name.as_str()).collect();
        if let Removal::Mark(named) = &self.removal {
            names.extend(
                named
                    .iter()
                    .zip(&marks)
                    .filter(|(_, (at, _))| *at >= self.columns.len())
                    .map(|((name, _), _)| name.as_str()),
            );
        }
        let mut layout = Layout::new(self.action, names, self.key.clone());
        let never_updated =
            |at: &usize| self.columns[*at].write == WritePolicy::OnCreate || self.action == Action::AppendNew;
        layout.create_only = (0..self.columns.len())
            .filter(never_updated)
            .filter(|at| marks.iter().all(|(marked, _)| marked != at))
            .collect();
        layout
    }

    /// Fields for [`Self::layout`] that take any value, for planning without a target.
    pub fn untyped_fields(&self) -> Vec<Field> {
        self.layout().columns.into_iter().map(|name| Field::new(name, None)).collect()
    }

    /// The marks, each with its position in the layout.
    pub(crate) fn marks(&self) -> Vec<(usize, Value<'static>)> {
        let Removal::Mark(marks) = &self.removal else { return Vec::new() };
        let mut unmapped = self.columns.len()..;
        marks
            .iter()
            .filter_map(|(name, value)| Some((self.column(name).ok().or_else(|| unmapped.next())?, value.clone())))
            .collect()
    }

    pub(crate) fn clears(&self, column: &MappedColumn) -> bool {
        self.action == Action::Replace || column.blank.unwrap_or(self.profile.blank) == BlankPolicy::Clear
    }

    /// Whether changed rows are sent whole, on the state's word, and the target's own rows play no part.
    pub(crate) fn upserts_blindly(&self) -> bool {
        let Profile { upserts, compare, undo, .. } = self.profile;
        let always = self.columns.iter().all(|column| column.write == WritePolicy::Always);
        self.action == Action::Upsert && upserts && compare == Compare::LastRun && !undo && always
    }

    pub(crate) fn keeps_edits(&self) -> bool {
        self.columns.iter().any(|column| column.write == WritePolicy::KeepEdits)
    }
}

fn bad(message: String) -> Error {
    Error::fix_job("BAD_SETTING", message)
}
