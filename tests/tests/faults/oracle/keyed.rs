//! The actions with a key, key by key.

use std::collections::{BTreeMap, BTreeSet};

use rowsync::Instant;
use rowsync::sink::Action;

use super::Oracle;
use crate::Verdict;
use crate::job::{Job, LEFT, Removed};
use crate::row::{Column, Edit, Row, TYPED};

/// Whether the job may remove a key's row.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Owned {
    No,
    Perhaps,
    Yes,
}

#[derive(Debug, Clone)]
struct Entry {
    /// What the key's row may be. `None` is no row.
    versions: BTreeSet<Option<Row>>,
    owned: Owned,
}

impl Default for Entry {
    fn default() -> Self {
        Self { versions: [None].into(), owned: Owned::No }
    }
}

struct Past {
    at: Instant,
    export: Vec<Row>,
    before: BTreeMap<String, Entry>,
    /// How many edits had been made by then.
    edits: usize,
}

pub struct Keyed {
    job: Job,
    restores_unmapped: bool,
    entries: BTreeMap<String, Entry>,
    runs: Vec<Past>,
    edits: usize,
}

impl Keyed {
    pub fn new(job: Job, restores_unmapped: bool) -> Self {
        Self { job, restores_unmapped, entries: BTreeMap::new(), runs: Vec::new(), edits: 0 }
    }

    fn know(&mut self, rows: &[Row]) {
        rows.iter().for_each(|row| _ = self.entries.entry(row.key().to_owned()).or_default());
    }
}

/// What a run may make of one version of a row.
fn synced(job: Job, held: &Option<Row>, wanted: Option<&Row>, owned: Owned) -> Vec<Option<Row>> {
    let Some(held) = held.clone() else { return vec![wanted.filter(|_| job.action != Action::Update).cloned()] };
    let Some(wanted) = wanted else {
        let removed = match job.removed {
            Removed::Keep => Some(held.clone()),
            Removed::Mark => Some(held.clone().with(Column::Mark, LEFT)),
            Removed::Delete => None,
        };
        return match owned {
            Owned::No => vec![Some(held)],
            Owned::Perhaps => vec![Some(held), removed],
            Owned::Yes => vec![removed],
        };
    };
    let mut row = held.with(Column::Mark, "");
    for column in Column::MAPPED.into_iter().filter(|_| job.action != Action::AppendNew) {
        if !(job.keeps_edits && column == Column::Status && row[column].starts_with(TYPED)) {
            row[column] = wanted[column].clone();
        }
    }
    vec![Some(row)]
}

/// What undo makes of a row that a run changed from `before` to `after`.
fn undone(before: &Option<Row>, after: &Option<Row>, now: &Option<Row>) -> Option<Row> {
    match (before, after, now) {
        _ if now == after => before.clone(),
        (Some(before), Some(after), Some(now)) => {
            Some(Row::of(Column::ALL.map(|at| if now[at] == after[at] { &before[at] } else { &now[at] })))
        }
        _ => now.clone(),
    }
}

fn find<'r>(rows: &'r [Row], key: &str) -> Option<&'r Row> {
    rows.iter().find(|row| row.key() == key)
}

impl Oracle for Keyed {
    fn blocks(&self, _: &[Row]) -> bool {
        false
    }

    fn remember(&mut self, at: Instant, export: &[Row]) {
        self.know(export);
        self.runs.push(Past { at, export: export.to_vec(), before: self.entries.clone(), edits: self.edits });
    }

    fn run(&mut self, export: &[Row], in_full: bool) {
        for (key, entry) in &mut self.entries {
            let wanted = find(export, key);
            let after = entry.versions.iter().flat_map(|held| synced(self.job, held, wanted, entry.owned));
            let after: BTreeSet<_> = after.collect();
            // Where there was no row, any that there is now is the job's.
            let is_sure = in_full || entry.owned == Owned::Yes || entry.versions == [None].into();
            if wanted.is_some() {
                entry.owned = if is_sure { Owned::Yes } else { Owned::Perhaps };
            }
            entry.versions.retain(|_| !in_full);
            entry.versions.extend(after);
        }
    }

    /// A row is added by an upsert, so it can land on one that a later run has added. Neither is wrong for an append.
    fn land_late(&mut self, export: &[Row]) {
        let action = self.job.action;
        self.job.action = if action == Action::AppendNew { Action::Upsert } else { action };
        self.run(export, false);
        self.job.action = action;
    }

    /// A run that was resumed is undone with the run that resumed it, which an edit between them confuses.
    fn can_undo(&self, at: Instant) -> bool {
        let mut since = self.runs.iter().skip_while(|run| run.at != at);
        let Some(first) = since.next() else { return false };
        since.all(|run| run.export != first.export || run.edits == first.edits)
    }

    fn undo(&mut self, at: Instant, in_full: bool) {
        let run = self.runs.iter().find(|run| run.at == at).unwrap();
        for (key, then) in &run.before {
            let entry = self.entries.get_mut(key).unwrap();
            let mut versions = if in_full { BTreeSet::new() } else { entry.versions.clone() };
            for before in &then.versions {
                for after in synced(self.job, before, find(&run.export, key), then.owned) {
                    let is_bare = after.is_none() && !self.restores_unmapped;
                    let before = &before.clone().map(|row| if is_bare { row.with(Column::Note, "") } else { row });
                    versions.extend(entry.versions.iter().map(|now| undone(before, &after, now)));
                    // A row that the run added and that someone has worked on is theirs from now on.
                    if before.is_none() && entry.versions.iter().any(|now| undone(before, &after, now).is_some()) {
                        entry.owned = Owned::Perhaps;
                    }
                }
            }
            entry.versions = versions;
        }
    }

    fn edit(&mut self, edit: &Edit, _: &[Row]) {
        let key = match edit {
            Edit::Type { key, .. } | Edit::DeleteRow { key } => key,
            Edit::InsertRow { row, .. } => row.key(),
            Edit::Sort { .. } | Edit::InsertColumn { .. } => return,
        };
        let edited = |version: &Option<Row>| {
            let mut rows = Vec::from_iter(version.clone());
            edit.apply(&mut rows);
            rows.pop()
        };
        let entry = self.entries.entry(key.to_owned()).or_default();
        entry.versions = entry.versions.iter().map(edited).collect();
        self.edits += 1;
    }

    fn admit(&mut self, rows: &[Row], at_rest: bool) -> Verdict {
        self.know(rows);
        let mut held = BTreeMap::new();
        if let Some(twin) = rows.iter().find_map(|row| held.insert(row.key(), row)) {
            return Err(format!("the row {twin:?} is doubled"));
        }
        for (key, entry) in &mut self.entries {
            let row = held.remove(&**key).cloned();
            if !entry.versions.contains(&row) {
                let fault = if row.is_some() { "wrong" } else { "lost" };
                return Err(format!("the row {key} is {fault}: it is {row:?}, and not one of {:?}", entry.versions));
            }
            entry.versions.retain(|version| !at_rest || *version == row);
        }
        Ok(())
    }
}
