//! Which cells of a row are written: fitting, blanks, marks and the column policies.

use std::mem;

use rowsync_core::sink::{Action, Field, LiveRow, Op};
use rowsync_core::{Error, Locale, Problem, Result, Value, WritePolicy};

use super::{is_vacant, same};
use crate::digest::of_cell;
use crate::state::{Trace, TraceKind};
use crate::steps::{Cell, Step};
use crate::{ConflictKind, Spec};

/// The target's fields, and the job's settings for each.
pub(super) struct Columns<'a> {
    spec: &'a Spec,
    pub fields: &'a [Field],
    /// The fitted mark of each field that has one.
    pub marks: Vec<Option<Value<'static>>>,
    trace_ids: Vec<u32>,
}

/// What deciding a row's cells found besides.
#[derive(Default)]
pub(super) struct Decided {
    /// The history of its `keep-edits` cells from now on.
    pub traces: Vec<Trace>,
    pub conflicts: Vec<(usize, ConflictKind)>,
}

impl<'a> Columns<'a> {
    pub fn new(spec: &'a Spec, fields: &'a [Field]) -> Result<Self> {
        let mut marks = vec![None; fields.len()];
        for (at, mark) in spec.marks() {
            let unfit = |problem| {
                Error::fix_job("BAD_SETTING", format!("`on_removed` cannot mark {:?}: {problem}", fields[at].name))
            };
            marks[at] = Some(fields[at].fit(mark, &Locale::default()).map_err(unfit)?);
        }
        Ok(Self {
            spec,
            fields,
            marks,
            trace_ids: spec.columns.iter().map(|column| Trace::column_id(&column.name)).collect(),
        })
    }

    pub fn is_filled(&self, at: usize, value: &Value<'_>) -> bool {
        !value.borrowed().trimmed().is_blank() && !same(&self.fields[at], &Value::Blank, value)
    }

    /// Fits the mapped values that are not blank. Blanks are fitted only once they are to be written, and in a field that
    /// has a type, spaces alone are a blank.
    pub fn fit(&self, step: &mut Step<'_>) -> Result<(), Problem> {
        for &at in &self.spec.key {
            step.cells[at].value = mem::take(&mut step.cells[at].value).trimmed();
        }
        for ((cell, column), field) in step.cells.iter_mut().zip(&self.spec.columns).zip(self.fields) {
            if field.kind.is_some() && cell.value.borrowed().trimmed().is_blank() {
                cell.value = Value::Blank;
            } else if !cell.value.is_blank() {
                cell.value = field.fit(cell.value.clone(), &column.locale)?;
            }
        }
        Ok(())
    }

    /// Makes the step add a row that is not there.
    pub fn create(&self, step: &mut Step<'_>) -> Result<Decided, Problem> {
        (step.op, step.is_new) = (Op::Create, true);
        let mut decided = Decided::default();
        for (at, (cell, column)) in step.cells.iter_mut().zip(&self.spec.columns).enumerate() {
            cell.written = !cell.value.is_blank();
            if self.fields[at].required && !cell.written {
                return Err(Problem::new("REQUIRED_FIELD_MISSING", "a new row needs a value here")
                    .in_column(&self.fields[at].name));
            }
            if column.write == WritePolicy::KeepEdits {
                decided.traces.push(self.trace(at, TraceKind::Meant, &cell.value));
            }
        }
        Ok(decided)
    }

    /// Makes the step send the whole row, to a target that was not read.
    pub fn send_whole(&self, step: &mut Step<'_>) -> Result<(), Problem> {
        for at in 0..self.fields.len() {
            let (unmarks, cell) = (step.unmarks && self.marks[at].is_some(), &mut step.cells[at]);
            cell.written = match self.spec.columns.get(at) {
                _ if unmarks => true,
                Some(_) if self.spec.key.contains(&at) => step.op != Op::Update,
                Some(column) => self.offers(at, cell) && (step.is_new || column.write != WritePolicy::OnCreate),
                None => false,
            };
            if cell.written {
                self.complete(at, cell)?;
            }
        }
        Ok(())
    }

    /// Makes the step write what differs from a live row, as far as each column's policy lets it.
    pub fn update<'r>(&self, step: &mut Step<'r>, live: LiveRow<'r>, history: &[Trace]) -> Result<Decided, Problem> {
        step.address = live.address().as_str();
        let mut decided = Decided::default();
        let is_timestamp = |at: &usize| self.spec.columns.get(*at).is_some_and(|column| column.is_timestamp());
        let all = 0..self.fields.len();
        let mut changes = false;
        for at in all.clone().filter(|at| !is_timestamp(at)).chain(all.filter(is_timestamp)) {
            let (unmarks, cell, held) = (step.unmarks && self.marks[at].is_some(), &mut step.cells[at], live.get(at));
            let policy = match self.spec.columns.get(at) {
                _ if self.spec.key.contains(&at) || (is_timestamp(&at) && !changes && !unmarks) => continue,
                Some(column) => column.write,
                None if unmarks
                    || (self.spec.action == Action::Replace && !is_vacant(&held) && !live.is_formula(at)) =>
                {
                    WritePolicy::Always
                }
                None => continue,
            };
            let offered = self.spec.action != Action::AppendNew && self.offers(at, cell);
            if unmarks && at >= self.spec.columns.len() {
                self.complete(at, cell)?;
            }
            let differs = !same(&self.fields[at], &cell.value, &held);
            let allowed = match policy {
                WritePolicy::KeepEdits => self.keep_edits(at, cell, &held, (unmarks, offered), history, &mut decided),
                _ if unmarks => true,
                WritePolicy::Always => offered,
                WritePolicy::OnCreate => false,
                WritePolicy::FillEmpty => offered && !self.is_filled(at, &held),
            };
            if allowed && live.is_formula(at) {
                decided.conflicts.extend(differs.then_some((at, ConflictKind::Formula)));
            } else if allowed && (differs || self.spec.force) {
                self.complete(at, cell)?;
                (cell.written, cell.before, changes) = (true, Some(held), true);
            }
        }
        decided.traces.retain(|trace| {
            trace.kind != TraceKind::Meant
                || (0..self.trace_ids.len()).any(|at| self.trace_ids[at] == trace.column && step.cells[at].written)
        });
        Ok(decided)
    }

    /// Compares the source, what the job last wrote and the live value, and says whether the cell may be written.
    fn keep_edits(
        &self,
        at: usize,
        cell: &mut Cell<'_>,
        held: &Value<'_>,
        (unmarks, offered): (bool, bool),
        history: &[Trace],
        decided: &mut Decided,
    ) -> bool {
        let (wanted, found) = (self.trace(at, TraceKind::Meant, &cell.value), self.trace(at, TraceKind::Written, held));
        let ours = history.iter().filter(|trace| trace.column == found.column && trace.kind != TraceKind::Conflict);
        let is_ours = |value: &Trace| ours.clone().any(|trace| trace.digest == value.digest);
        let untouched = wanted.digest == found.digest
            || is_ours(&found)
            || (ours.clone().next().is_none() && !self.is_filled(at, held));
        if untouched || unmarks {
            decided.traces.extend([found, wanted]);
            return offered || unmarks;
        }
        decided.traces.extend(ours.clone().map(|trace| Trace { kind: TraceKind::Written, ..*trace }));
        if !offered || is_ours(&wanted) {
            return false;
        }
        cell.was_edit = self.spec.take_source.contains(&at);
        if cell.was_edit {
            decided.traces.push(wanted);
        } else {
            decided.traces.push(Trace { kind: TraceKind::Conflict, digest: 0, ..found });
            decided.conflicts.push((at, ConflictKind::Edited));
        }
        cell.was_edit
    }

    /// Notes which `keep-edits` cells of a row to mark or delete hold what the job wrote, for undo to bring that back too.
    pub fn note_ours(&self, step: &mut Step<'_>, history: &[Trace]) {
        for (at, cell) in step.cells.iter_mut().enumerate().take(self.trace_ids.len()).filter(|_| !history.is_empty()) {
            let held = cell.before.as_ref().map(|held| self.trace(at, TraceKind::Written, held));
            cell.was_ours = held.is_some_and(|held| history.contains(&held));
        }
    }

    /// Whether the source has something to say about the cell: a value, or a blank that clears.
    fn offers(&self, at: usize, cell: &Cell<'_>) -> bool {
        !cell.value.is_blank() || self.spec.columns.get(at).is_none_or(|column| self.spec.clears(column))
    }

    /// Gives a blank cell that is to be written its value: the opposite of a yes-or-no mark, or the field's own blank.
    fn complete(&self, at: usize, cell: &mut Cell<'_>) -> Result<(), Problem> {
        if cell.value.is_blank() {
            cell.value = match self.marks[at] {
                Some(Value::Bool(mark)) if at >= self.spec.columns.len() => Value::Bool(!mark),
                _ => self.fields[at].fit(Value::Blank, &Locale::default())?,
            };
        }
        Ok(())
    }

    fn trace(&self, at: usize, kind: TraceKind, value: &Value<'_>) -> Trace {
        Trace { column: self.trace_ids[at], kind, digest: of_cell(&self.fields[at].comparable(value.borrowed())) }
    }
}
