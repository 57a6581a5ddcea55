//! One before-image and the row as it is now, turned into the change that takes it back.

use std::collections::{HashMap, HashSet};

use rowsync_core::Value;
use rowsync_core::sink::{Action, Field, Layout, LiveRow, LiveRows, Op};

use crate::digest::Digest;
use crate::resolve::live::content;
use crate::resolve::{is_vacant, same};
use crate::steps::Step;
use crate::{Conflict, ConflictKind, Findings, Undoable};

/// Turns images into the steps that take them back.
pub(super) struct Inverter<'a> {
    layout: &'a Layout,
    fields: &'a [Field],
    live: &'a LiveRows,
    /// Where each of the run's fields is now. People may have moved or removed unmapped columns.
    moved_to: Vec<Option<usize>>,
    /// For an append: the live rows that hold the same, in order.
    twins: HashMap<Digest, Vec<usize>>,
    pub findings: Findings,
}

impl<'a> Inverter<'a> {
    pub fn new(run: &'a Undoable, fields: &'a [Field], live: &'a LiveRows) -> Self {
        let mapped = run.layout.columns.len();
        let mut taken = HashSet::new();
        let moved_to = run.fields.iter().enumerate().map(|(at, name)| {
            if at < mapped {
                Some(at)
            } else {
                (mapped..fields.len()).find(|&now| fields[now].name == *name && taken.insert(now))
            }
        });
        let mut twins: HashMap<Digest, Vec<usize>> = HashMap::new();
        for (at, row) in live.rows().enumerate().filter(|_| run.layout.action == Action::AppendAll) {
            twins.entry(content(&fields[..mapped], |at| row.get(at))).or_default().push(at);
        }
        Self { layout: &run.layout, fields, live, moved_to: moved_to.collect(), twins, findings: Findings::new(false) }
    }

    /// The row that an image without a key is about: `None` if it is not there, and an error if that cannot be told.
    pub fn find_keyless(&mut self, image: &Step<'_>) -> Result<Option<LiveRow<'a>>, ()> {
        let mapped = self.layout.columns.len();
        if self.layout.action == Action::AppendAll {
            let twins =
                self.twins.get_mut(&content(&self.fields[..mapped], |at| image.cells[at].value.borrowed())).ok_or(())?;
            // As many equal rows as there were before the run must stay.
            return Ok((twins.len() as u64 > image.place)
                .then(|| twins.pop())
                .flatten()
                .and_then(|at| self.live.row(at)));
        }
        let Some(row) = self.live.row(image.place as usize) else { return Ok(None) };
        let holds = |at: usize, value: &Value<'_>| row.is_formula(at) || same(&self.fields[at], value, &row.get(at));
        let is_after = image.op != Op::Delete && (0..mapped).all(|at| holds(at, &image.cells[at].value));
        let is_before =
            (0..mapped).all(|at| holds(at, image.cells[at].before.as_ref().unwrap_or(&image.cells[at].value)));
        match image.op {
            _ if is_after || is_before => Ok(Some(row)),
            Op::Delete => Ok(None),
            _ => Err(()),
        }
    }

    pub fn invert<'r>(&mut self, image: &Step<'r>, found: Result<Option<LiveRow<'r>>, ()>) -> Option<Step<'r>> {
        let conflicts = self.findings.conflict_count;
        let conflict = |kind| Conflict::of_row(image.line, image.key(&self.layout.key), kind);
        let mut step = Step::new(self.fields.len());
        self.layout.key.iter().for_each(|&at| step.cells[at].value = image.cells[at].value.clone());
        let lost =
            image.cells.iter().zip(&self.moved_to).filter_map(|(cell, at)| Some((cell, cell.before.as_ref()?, (*at)?)));
        match (image.op, found) {
            (Op::Create, Ok(None)) | (Op::Delete, Ok(Some(_))) => {}
            (Op::Create, Ok(Some(row))) if self.is_as_written(image, row) => step.delete(row),
            (Op::Create, Ok(Some(_))) => self.findings.conflict(|| conflict(ConflictKind::AddedTo)),
            (Op::Delete, Ok(None)) => {
                (step.op, step.is_new) = (Op::Create, true);
                lost.for_each(|(_, before, at)| {
                    (step.cells[at].value, step.cells[at].written) = (before.clone(), !before.is_blank())
                });
            }
            (_, Ok(Some(row))) => {
                step.address = row.address().as_str();
                for (cell, before, at) in lost {
                    let (field, held) = (&self.fields[at], row.get(at));
                    if same(field, before, &held) {
                        continue;
                    }
                    if row.is_formula(at) || !same(field, &cell.value, &held) {
                        self.findings
                            .conflict(|| conflict(ConflictKind::Edited).in_cell(&field.name, before, Some(&held)));
                    } else {
                        (step.cells[at].value, step.cells[at].written, step.cells[at].before) =
                            (before.clone(), true, Some(held));
                    }
                }
            }
            (_, Ok(None) | Err(())) => self.findings.conflict(|| conflict(ConflictKind::NotFound)),
        }
        let changes = step.op != Op::Update || step.writes();
        // Counting treats a step with a line as a row's own, and one without as a removal.
        step.line = (step.op != Op::Delete).then(|| image.line.unwrap_or(0));
        self.findings.rows.read += 1;
        self.findings.rows.skipped += u64::from(!changes && self.findings.conflict_count > conflicts);
        changes.then_some(step)
    }

    /// Whether a row that the run added holds what the run wrote, and nothing more.
    fn is_as_written(&self, image: &Step<'_>, row: LiveRow<'_>) -> bool {
        let mapped = self.layout.columns.len();
        let untouched = |at: usize| match image.cells.get(at).filter(|cell| at < mapped && cell.written) {
            Some(cell) => same(&self.fields[at], &cell.value, &row.get(at)),
            None => row.is_formula(at) || is_vacant(&row.get(at)),
        };
        !row.is_touched() && (0..self.fields.len()).all(untouched)
    }
}
