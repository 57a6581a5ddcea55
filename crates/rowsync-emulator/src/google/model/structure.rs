//! Inserting, deleting, moving and sorting lines, and all that follows them.

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::area::{Area, Axis, Shift};
use super::book::Book;
use super::content::{Scalar, Slot};
use super::eval::{Evaluator, compare};
use super::metadata::Location;
use super::sheet::{Line, Row, Sheet};
use crate::google::error::{Result, refuse};

/// The direction of a sort. Blank cells go last in both.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Order {
    /// A to Z.
    Ascending,
    /// Z to A.
    Descending,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SortSpec {
    #[serde(default)]
    pub dimension_index: usize,
    pub sort_order: Order,
}

impl Book {
    /// New lines take formats and validation, but no values or formulas, from the line before or after.
    pub fn insert(&mut self, id: u32, axis: Axis, at: usize, count: usize, from_before: bool) -> Result<()> {
        let sheet = self.sheet(id)?;
        let size = sheet.count(axis);
        if from_before && at == 0 {
            refuse!("range.startIndex must not be 0 if inheritFromBefore is true.");
        }
        if at > size {
            refuse!("range.startIndex is larger than current grid size ({size})");
        }
        if at == size && !from_before {
            refuse!("range.startIndex must be less than the grid size ({size}) if inheritFromBefore is false.");
        }
        match axis {
            Axis::Rows => self.check_size(id, size.saturating_add(count), sheet.columns.len())?,
            Axis::Columns => self.check_size(id, sheet.rows.len(), size.saturating_add(count))?,
        }
        self.shift(id, axis, Shift::Insert { at, count }, Some(at - usize::from(from_before)))
    }

    /// Adds lines at the end until there are `size`.
    pub fn grow(&mut self, id: u32, axis: Axis, size: usize) -> Result<()> {
        match self.sheet(id)?.count(axis) {
            now if now < size => self.insert(id, axis, now, size - now, true),
            _ => Ok(()),
        }
    }

    pub fn delete(&mut self, id: u32, axis: Axis, lines: Range<usize>) -> Result<()> {
        let sheet = self.sheet(id)?;
        let (size, noun) = (sheet.count(axis), axis.noun());
        if lines.start >= size || lines.end > size {
            refuse!(
                "Cannot delete a {noun} that doesn't exist. Tried to delete {noun} index {} but there are only {size} {noun}s.",
                lines.start.max(size)
            );
        }
        if lines.len() == size {
            refuse!("You can't delete all the {noun}s on the sheet.");
        }
        if lines.start <= sheet.frozen[axis as usize] && lines.end == size {
            refuse!("Sorry, it is not possible to delete all non-frozen {noun}s.");
        }
        self.shift(id, axis, Shift::Delete { at: lines.start, count: lines.len() }, None)
    }

    /// `before` is an index from before the move, as in the API.
    pub fn relocate(&mut self, id: u32, axis: Axis, lines: Range<usize>, before: usize) -> Result<()> {
        let sheet = self.sheet(id)?;
        let size = sheet.count(axis);
        if lines.end > size || before > size {
            refuse!("The source and the destination must be inside the grid ({size}).");
        }
        if lines.contains(&before) {
            refuse!("The destinationIndex must not be within the source range.");
        }
        let splits = |edge: usize| {
            sheet.merges.iter().any(|merge| merge.span(axis).first() < edge && edge < merge.span(axis).limit())
        };
        if [lines.start, lines.end, before].into_iter().any(splits) {
            refuse!(
                "Sorry, it is not possible to move a {} to or from a position that crosses a merged cell.",
                axis.noun()
            );
        }
        let to = if before < lines.start { before } else { before - lines.len() };
        self.shift(id, axis, Shift::Move { at: lines.start, count: lines.len(), to }, None)
    }

    fn shift(&mut self, id: u32, axis: Axis, shift: Shift, model: Option<usize>) -> Result<()> {
        let title = self.sheet(id)?.title.clone();
        for sheet in &mut self.sheets {
            let local = sheet.id == id;
            sheet.rewrite_formulas(|formula, at| formula.shifted(at, local, &title, axis, shift));
        }
        self.names.retain_mut(|named| named.range.follow(id, axis, shift));
        self.move_metadata(id, axis, |index| shift.index(index));
        let sheet = self.sheet_mut(id)?;
        sheet.shift_cells(axis, shift, model);
        sheet.merges.retain_mut(|merge| merge.follow(id, axis, shift) && !merge.is_cell());
        sheet.protections.retain_mut(|protection| {
            protection.exceptions.retain_mut(|area| area.follow(id, axis, shift));
            protection.area.follow(id, axis, shift)
        });
        sheet.filter = sheet.filter.take().and_then(|filter| filter.followed(axis, shift));
        if !matches!(shift, Shift::Move { .. }) {
            let frozen = &mut sheet.frozen[axis as usize];
            *frozen = shift.span(super::area::Span { start: None, end: Some(*frozen) }).map_or(0, |span| span.limit());
        }
        Ok(())
    }

    fn move_metadata(&mut self, id: u32, axis: Axis, new_index: impl Fn(usize) -> Option<usize>) {
        Arc::make_mut(&mut self.metadata).retain_mut(|entry| match &mut entry.location {
            Location::Line(sheet, on, index) if (*sheet, *on) == (id, axis) => {
                new_index(*index).map(|new| *index = new).is_some()
            }
            _ => true,
        });
    }

    /// A stable sort. Formulas move as if copied, and rows take their metadata along.
    pub fn sort(&mut self, area: Area, specs: &[SortSpec]) -> Result<()> {
        let rect = self.clip(area)?;
        let before = self.sheet(area.sheet)?.clone();
        if specs.iter().any(|spec| !rect.columns.contains(&spec.dimension_index)) {
            refuse!("A sort column is outside the range.");
        }
        if before
            .merges
            .iter()
            .any(|merge| merge.overlap(area).is_some() && merge.rows.limit() - merge.rows.first() > 1)
        {
            refuse!("You can't sort a range containing vertical merges.");
        }
        let mut values = Evaluator::new(self);
        let mut keys =
            |row| specs.iter().map(|spec| values.value(&before, row, spec.dimension_index)).collect::<Vec<_>>();
        let mut order: Vec<_> = rect.rows.clone().map(|row| (row, keys(row))).collect();
        order.sort_by(|(_, a), (_, b)| {
            let mut orderings =
                specs.iter().zip(a.iter().zip(b)).map(|(spec, (a, b))| sort_order(a, b, spec.sort_order));
            orderings.find(|ordering| ordering.is_ne()).unwrap_or(Ordering::Equal)
        });
        let sheet = self.sheet_mut(area.sheet)?;
        let mut new_index: Vec<_> = (0..sheet.rows.len()).collect();
        for (to, (from, _)) in rect.rows.clone().zip(order).filter(|(to, (from, _))| to != from) {
            new_index[from] = to;
            if rect.columns.len() == sheet.columns.len() {
                sheet.rows_mut()[to] = before.rows[from].clone();
                continue;
            }
            for column in rect.columns.clone() {
                sheet.edit(to, column, |slot| slot.clone_from(before.slot(from, column)));
            }
        }
        self.move_metadata(area.sheet, Axis::Rows, |index| new_index.get(index).copied());
        Ok(())
    }
}

fn sort_order(a: &Scalar, b: &Scalar, order: Order) -> Ordering {
    match (matches!(a, Scalar::Empty), matches!(b, Scalar::Empty), order) {
        (false, false, Order::Ascending) => compare(a, b),
        (false, false, Order::Descending) => compare(b, a),
        (a_blank, b_blank, _) => a_blank.cmp(&b_blank),
    }
}

impl Sheet {
    /// Inserted lines inherit from the line `model`.
    fn shift_cells(&mut self, axis: Axis, shift: Shift, model: Option<usize>) {
        if axis == Axis::Rows {
            let slots = model.map(|row| self.rows[row].slots.iter().map(Slot::heir).collect());
            let new = Arc::new(Row { slots: slots.unwrap_or_default(), ..Row::default() });
            return shift.apply(self.rows_mut(), new);
        }
        let (first, reach) = match shift {
            Shift::Insert { at, .. } => (model.unwrap_or(at), at),
            Shift::Delete { at, count } => (at, at + count),
            Shift::Move { at, count, to } => (at.min(to), at.max(to) + count),
        };
        shift.apply(&mut self.columns, Line::default());
        for row in self.rows_mut().iter_mut().filter(|row| row.slots.len() > first) {
            let slots = &mut Arc::make_mut(row).slots;
            let new = model.map(|column| slots[column].heir()).unwrap_or_default();
            slots.resize(slots.len().max(reach), Slot::default());
            shift.apply(slots, new);
        }
    }
}
