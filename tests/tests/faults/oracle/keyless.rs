//! Append and replace, table by table.

use rowsync::Instant;
use rowsync::sink::Action;

use super::Oracle;
use crate::Verdict;
use crate::job::Job;
use crate::row::{Edit, Row};

#[derive(Debug, Clone, Default, PartialEq)]
struct World {
    rows: Vec<Row>,
    /// The last export that was appended in full.
    appended: Vec<Row>,
    /// An export that was appended in part, and how many of its rows.
    interrupted: Option<(Vec<Row>, usize)>,
}

impl World {
    fn blocks(&self, export: &[Row]) -> bool {
        self.interrupted.as_ref().is_some_and(|(other, _)| other != export)
    }

    /// The worlds on the way to appending an export, from this one to the last.
    fn appending(&self, export: &[Row]) -> Vec<Self> {
        let landed = match &self.interrupted {
            Some((other, landed)) if other == export => *landed,
            None if self.appended != export => 0,
            _ => export.len(),
        };
        let after = |count: usize| Self {
            rows: [&self.rows, &export[landed..count]].concat(),
            appended: if count == export.len() { export.to_vec() } else { self.appended.clone() },
            interrupted: (count < export.len()).then(|| (export.to_vec(), count)),
        };
        [self.clone()].into_iter().chain((landed + 1..=export.len()).map(after)).collect()
    }
}

pub struct Keyless {
    job: Job,
    worlds: Vec<World>,
    /// What a replace or an undo which has not ended is on its way to.
    bound_for: Vec<World>,
    /// The world before each run since the last edit, if it was known.
    runs: Vec<(Instant, World)>,
}

impl Keyless {
    pub fn new(job: Job) -> Self {
        Self { job, worlds: vec![World::default()], bound_for: Vec::new(), runs: Vec::new() }
    }

    fn head_for(&mut self, world: World, in_full: bool) {
        if in_full {
            (self.worlds, self.bound_for) = (vec![world], Vec::new());
        } else {
            self.bound_for.push(world);
        }
    }

    /// Between two tables, every row is one of theirs, and there are no fewer than the shorter has.
    fn is_on_the_way(&self, rows: &[Row]) -> bool {
        let tables = || self.worlds.iter().chain(&self.bound_for).map(|world| &world.rows);
        tables().any(|table| table.len() <= rows.len())
            && rows.iter().all(|row| tables().any(|table| table.contains(row)))
    }
}

impl Oracle for Keyless {
    fn blocks(&self, export: &[Row]) -> bool {
        self.worlds.iter().all(|world| world.blocks(export))
    }

    fn remember(&mut self, at: Instant, _: &[Row]) {
        if let ([world], []) = (&self.worlds[..], &self.bound_for[..]) {
            self.runs.push((at, world.clone()));
        }
    }

    fn run(&mut self, export: &[Row], in_full: bool) {
        if self.job.action == Action::Replace {
            return self.head_for(World { rows: export.to_vec(), ..World::default() }, in_full);
        }
        let ends = self.worlds.iter().flat_map(|world| {
            let mut way = world.appending(export);
            way.split_off(if in_full { way.len() - 1 } else { 0 })
        });
        self.worlds = ends.collect();
    }

    fn can_undo(&self, at: Instant) -> bool {
        self.runs.iter().any(|(started, _)| *started == at)
    }

    fn undo(&mut self, at: Instant, in_full: bool) {
        let (_, before) = self.runs.iter().find(|(started, _)| *started == at).unwrap().clone();
        self.head_for(before, in_full);
    }

    fn edit(&mut self, _: &Edit, rows: &[Row]) {
        self.worlds.iter_mut().for_each(|world| world.rows = rows.to_vec());
        self.runs.clear();
    }

    fn admit(&mut self, rows: &[Row], _: bool) -> Verdict {
        if !self.bound_for.is_empty() && self.is_on_the_way(rows) {
            if self.job.action == Action::AppendAll {
                // Once an undo has deleted a row, the export no longer counts as appended.
                let before = self.bound_for.remove(0);
                self.worlds.iter_mut().filter(|world| world.rows != rows).for_each(|world| {
                    *world = World { rows: rows.to_vec(), ..before.clone() };
                });
            }
            return Ok(());
        }
        let Some(world) = self.worlds.iter().find(|world| world.rows == rows) else {
            let expected = &self.worlds[self.worlds.len() - 1].rows;
            let fault = ["lost", "wrong", "doubled"][(rows.len().cmp(&expected.len()) as isize + 1) as usize];
            return Err(format!("rows are {fault}: they should be {expected:?}"));
        };
        self.worlds = vec![world.clone()];
        Ok(())
    }
}
