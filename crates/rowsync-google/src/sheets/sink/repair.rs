//! Undoing what a batch did to the wrong rows or columns.
//!
//! People may have sorted the tab before the batch, after it or both, and may have gone on typing. So a cell counts as
//! damaged only if it has changed to a value that the batch wrote, and that is missing from where it was meant to go.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::edits::{Edits, Set};
use super::header;
use super::moves::{Moves, digest, print};
use super::table::Table;
use crate::sheets::cell::{Cell, Content, Row};

/// A batch, and the table before and after it.
pub(super) struct Aftermath<'a> {
    before: &'a Table,
    edits: &'a Edits,
    now: &'a Table,
    moves: &'a Moves,
    intended: Vec<Row>,
    /// Which of the intended rows each row is now.
    origins: HashMap<usize, usize>,
}

impl<'a> Aftermath<'a> {
    pub fn new(before: &'a Table, edits: &'a Edits, now: &'a Table, moves: &'a Moves) -> Self {
        let origins = moves.rows.iter().enumerate().filter_map(|(was, is)| Some(((*is)?, was))).collect();
        Self { before, edits, now, moves, intended: edits.intended(before), origins }
    }

    /// The edits that put the table right, and the earlier rows that they bring back.
    pub fn repair(&self) -> (Edits, Vec<usize>) {
        let mut repair = Edits { sets: self.cells(), ..Edits::default() };
        let (unchanged, changed) = self.survivors(&repair.sets);
        let survivors = unchanged.len() + changed.len();
        let lost = self.lost_rows(survivors);
        repair.deletes = unchanged;
        // A row that has little more than the key of a deleted one is someone's new row, unless another went instead.
        if lost.len() >= survivors {
            repair.deletes.extend(changed);
        }
        repair.adds.extend(lost.iter().map(|row| self.moves.rearranged(&self.intended[*row])));
        self.misplaced_rows(&mut repair);
        (repair.ready_for(self.now), lost)
    }

    /// Where the rows that were to be deleted still are: those that are as they were read, but for the cells that are
    /// being restored, and those that may have been edited since.
    fn survivors(&self, restored: &[Set]) -> (Vec<usize>, Vec<usize>) {
        let places = (0..self.before.end()).filter_map(|was| Some((was, self.moves.row(was)?)));
        let (survivors, kept): (Vec<_>, Vec<_>) = places.partition(|(was, _)| self.edits.is_deleted(*was));
        let restored: HashSet<_> = restored.iter().map(|set| (set.row, set.column)).collect();
        let is_as_read = |&(was, is): &(usize, usize)| {
            let mut columns = self.moves.columns.iter().enumerate().filter_map(|(from, to)| Some((from, (*to)?)));
            columns.all(|(from, to)| {
                alike(self.now.cell(is, to), self.before.cell(was, from)) || restored.contains(&(is, to))
            })
        };
        let (unchanged, mut changed): (Vec<_>, Vec<_>) = survivors.into_iter().partition(is_as_read);
        // Where all other rows have kept their order, one that stands elsewhere was typed there.
        if kept.is_sorted_by_key(|(_, is)| is) {
            changed.retain(|(was, is)| {
                kept.partition_point(|other| other.0 < *was) == kept.partition_point(|other| other.1 < *is)
            });
        }
        let rows = |places: Vec<(usize, usize)>| places.into_iter().map(|(_, is)| is).collect();
        (rows(unchanged), rows(changed))
    }

    fn cells(&self) -> Vec<Set> {
        let shifted = self.moves.columns_moved();
        let mark = |column: usize, content: &Content| (if shifted { 0 } else { column }, digest(content));
        let written: HashSet<_> = self.edits.sets.iter().map(|set| mark(set.column, &set.content)).collect();
        let (mut astray, mut missed) = (HashMap::<_, usize>::new(), Vec::new());
        for set in &self.edits.sets {
            let place = self.moves.row(set.row).zip(self.moves.column(set.column));
            let (held, old) =
                (place.map(|(row, column)| self.now.cell(row, column)), self.before.cell(set.row, set.column));
            let moved = place != Some((self.edits.after_deletes(set.row), set.column));
            if held.is_some_and(|held| holds(held, &set.content)) {
                // A cell that looked the same before cannot show that the write reached it.
                if moved && holds(old, &set.content) {
                    *astray.entry(mark(set.column, &set.content)).or_default() += 1;
                }
                continue;
            }
            let untouched = held.is_some_and(|held| alike(held, old));
            let is_ours = |held| readings(held).any(|content| written.contains(&mark(set.column, content)));
            if moved || untouched || held.is_some_and(is_ours) {
                *astray.entry(mark(set.column, &set.content)).or_default() += 1;
            }
            missed.extend(place.filter(|_| untouched).map(|(row, column)| (moved, Set { row, column, ..set.clone() })));
        }
        if astray.is_empty() {
            return Vec::new();
        }

        let hit_columns = self.moves.columns_hit(self.edits);
        let hit_rows: HashSet<_> = self.edits.sets.iter().map(|set| self.edits.after_deletes(set.row)).collect();
        let (likely, others): (Vec<_>, Vec<_>) = (0..self.now.tab.size.rows).partition(|row| hit_rows.contains(row));
        let mut sets = BTreeMap::new();
        for row in likely.into_iter().chain(others) {
            let (was, wanted) = match self.origins.get(&row) {
                Some(&was) => {
                    (self.moves.rearranged(&self.before.row(was)), self.moves.rearranged(&self.intended[was]))
                }
                None if hit_rows.contains(&row) => Default::default(),
                None => continue,
            };
            for &column in &hit_columns {
                let (held, wanted) = (self.now.cell(row, column), wanted.get(column));
                if alike(held, wanted) || alike(held, was.get(column)) {
                    continue;
                }
                for content in readings(held) {
                    if let Some(count @ 1..) = astray.get_mut(&mark(column, content)) {
                        *count -= 1;
                        sets.insert((row, column), restore(row, column, held, wanted));
                        break;
                    }
                }
            }
        }
        // With nothing moved and nothing hit, an old value is back because someone put it back.
        let damaged = !sets.is_empty();
        let again = missed.into_iter().filter(|(moved, _)| *moved || damaged);
        sets.extend(again.map(|(_, set)| ((set.row, set.column), set)));
        sets.into_values().collect()
    }

    /// The rows that were deleted in place of others, given how many of those are still there.
    fn lost_rows(&self, survivors: usize) -> Vec<usize> {
        let end = self.intended.len() - self.edits.adds.len();
        let is_gone = |row: &usize| self.moves.row(*row).is_none();
        let is_lost = |row: &usize| is_gone(row) && self.intended[*row].is_real() && !self.edits.is_deleted(*row);
        // Unless the tab was sorted, they are the ones that stood between the rows around each cut.
        let mut cuts: Vec<_> = self.edits.deletes.iter().map(|row| self.edits.after_deletes(*row)).collect();
        cuts.dedup();
        let around = cuts.iter().filter_map(|cut| {
            let first = self.origins.get(&cut.checked_sub(1)?)? + 1;
            let below = (first..end).find(|row| !is_gone(row)).unwrap_or(end);
            self.origins.get(cut).is_none_or(|next| *next == below).then_some(first..below)
        });
        let at_cuts: Vec<_> = around.flatten().filter(is_lost).collect();
        if at_cuts.len() >= survivors { at_cuts } else { (0..end).filter(is_lost).collect() }
    }

    /// New rows that went above the header, or were laid out for columns that had moved, are deleted and added again.
    fn misplaced_rows(&self, repair: &mut Edits) {
        for row in header::added_above(self.before, self.edits, self.now) {
            repair.deletes.push(row);
            repair.adds.push(self.moves.rearranged(&self.now.row(row)));
        }
        if !self.moves.columns_moved() {
            return;
        }
        let mut standing: HashMap<_, Vec<_>> = HashMap::new();
        self.now.records().for_each(|(at, row)| standing.entry(print(row)).or_default().push(at));
        for sent in &self.edits.adds {
            let values = sent.cells().iter().map(|cell| match cell.entered {
                Content::Formula(_) => Cell::default(),
                _ => cell.clone(),
            });
            let meant = self.moves.rearranged(&Row::new(values.collect()));
            if print(&meant) != print(sent)
                && let Some(row) = standing.get_mut(&print(sent)).and_then(Vec::pop)
            {
                repair.deletes.push(row);
                repair.adds.push(meant);
            }
        }
    }
}

/// A repair that did not land, for the table as it is now. Cells that have been edited since are left alone.
pub(super) fn rebased(repair: &Edits, before: &Table, now: &Table, moves: &Moves) -> Edits {
    let sets = repair.sets.iter().filter_map(|set| {
        let (row, column) = (moves.row(set.row)?, moves.column(set.column)?);
        let untouched = alike(now.cell(row, column), before.cell(set.row, set.column));
        untouched.then(|| Set { row, column, content: set.content.clone().moved_to(row), format: set.format })
    });
    let adds = repair.adds.iter().map(|row| moves.rearranged(row)).collect();
    let deletes = repair.deletes.iter().filter_map(|row| moves.row(*row)).collect();
    Edits { sets: sets.collect(), adds, deletes, changes: Vec::new() }.ready_for(now)
}

/// What may have been written to leave the cell as it is. Sheets fills an empty checkbox with its unticked value.
fn readings(cell: &Cell) -> impl Iterator<Item = &Content> {
    let unticked = cell.ticks.as_ref().filter(|_| cell.entered.is_blank()).map(|ticks| &ticks[1]);
    unticked.into_iter().chain([&cell.entered]).chain(cell.unticked.then_some(&Cell::EMPTY.entered))
}

pub(super) fn holds(cell: &Cell, content: &Content) -> bool {
    readings(cell).any(|reading| reading == content)
}

pub(super) fn alike(a: &Cell, b: &Cell) -> bool {
    readings(b).any(|content| holds(a, content))
}

pub(super) fn restore(row: usize, column: usize, held: &Cell, wanted: &Cell) -> Set {
    // Only a date's format can have come from a write.
    let reformatted = wanted.format != held.format && (wanted.format.is_temporal() || held.format.is_temporal());
    Set { row, column, content: wanted.entered.clone().moved_to(row), format: reformatted.then_some(wanted.format) }
}
