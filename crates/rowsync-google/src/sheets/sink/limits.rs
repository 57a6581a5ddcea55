//! What Sheets would refuse or hide, found before anything is written.

use std::ops::Range;

use rowsync_core::sink::{Change, Op, Outcome, Outcomes};
use rowsync_core::{Error, Problem, Result};

use super::edits::Places;
use super::table::Table;
use crate::sheets::book::{Area, Book, Protection, Sheet};
use crate::sheets::cell::Content;
use crate::sheets::letters;

const MOST_COLUMNS: usize = 18_278;

/// Refuses a plan that would pass the limit on cells. Rows are added before any is deleted.
pub(super) fn check_size(book: &Book, table: &Table, new_rows: u64, limit: usize) -> Result<()> {
    let (size, title) = (table.tab.size, &table.tab.title);
    let others = book.grids().map(|sheet| &sheet.properties).filter(|tab| tab.sheet_id != table.tab.sheet_id);
    let elsewhere: usize = others.map(|tab| tab.size.rows * tab.size.columns).sum();
    let cells = elsewhere as u64 + (size.rows as u64 + new_rows) * size.columns as u64;
    let message = if size.columns > MOST_COLUMNS {
        format!("a tab has at most {MOST_COLUMNS} columns, and the job maps {}. Map fewer", size.columns)
    } else if new_rows > 0 && cells > limit as u64 {
        format!(
            "{new_rows} more rows in tab {title:?} would bring the spreadsheet to {cells} cells, and its limit is \
             {limit}. Empty cells count too, so delete unused columns, rows or tabs"
        )
    } else {
        return Ok(());
    };
    Err(Error::fix_job("CELL_LIMIT", message))
}

/// Refuses a replace that would put another record beside a formula, such as a total, that takes the place of its value.
pub(super) fn check_formulas(table: &Table, places: &Places, changes: &[Change]) -> Result<()> {
    for change in changes.iter().filter(|change| change.op() == Op::Update) {
        let Some(row) = places.row(change) else { continue };
        let Some(&column) = table.mapped.iter().find(|column| table.is_lone_formula(row, **column)) else { continue };
        let mut mapped = change.cells().filter_map(|(field, value)| Some((*table.mapped.get(field)?, value)));
        if mapped.any(|(column, value)| Content::of(&value).0 != table.cell(row, column).entered) {
            let message = format!(
                "cell {}{} of tab {:?} has a formula, which a replace would leave in another record's row. Clear it, \
                 or move it above the header or to another tab",
                letters(column),
                row + 1,
                table.tab.title
            );
            return Err(Error::fix_job("FORMULA_IN_THE_WAY", message));
        }
    }
    Ok(())
}

/// Refuses a plan that touches a protected range, and takes out the changes that a merged cell would hide.
///
/// A replace is refused whole for those too: its rows move, so one that is left out would be lost, and another doubled.
pub(super) fn screen(
    sheet: &Sheet,
    table: &Table,
    places: &Places,
    replaces: bool,
    changes: &mut Vec<Change>,
) -> Result<Outcomes> {
    let binding = sheet.protected_ranges.iter().filter(|range| !range.warning_only && !range.requesting_user_can_edit);
    let (binding, end): (Vec<_>, _) = (binding.collect(), table.end());
    let model = table.model();
    let all = 0..table.tab.size.columns;
    let refuse = |what: String| {
        let title = &table.tab.title;
        let message = format!("a protected range of tab {title:?} forbids {what}. Let the login edit that range");
        Err(Error::fix_job("PROTECTED_RANGE", message))
    };
    let mut rejected = Outcomes::new();
    for change in std::mem::take(changes) {
        let mut hidden = None;
        match (change.op(), places.row(&change)) {
            (Op::Create, _) => {
                // New rows just above a range push it down, and are no part of it.
                let stretches = |range: &Area| range.start_row_index.is_none_or(|start| start <= model);
                if binding.iter().any(|protection| stretches(&protection.range) && protection.forbids(end, &all)) {
                    return refuse(format!("adding rows below row {end}"));
                }
            }
            (Op::Delete, Some(row)) if binding.iter().any(|protection| protection.forbids(row, &all)) => {
                return refuse(format!("deleting row {}", row + 1));
            }
            (Op::Update, Some(row)) => {
                for (field, _) in change.cells() {
                    let column = places.column(field)?;
                    let name = || format!("{}{}", letters(column), row + 1);
                    if binding.iter().any(|protection| protection.forbids(row, &(column..column + 1))) {
                        return refuse(format!("writing cell {}", name()));
                    }
                    let covers = |merge: &Area| {
                        merge.holds(row, column) && (merge.rows().start, merge.columns().start) != (row, column)
                    };
                    hidden = hidden.or_else(|| sheet.merges.iter().any(covers).then(name));
                }
            }
            _ => {}
        }
        match hidden {
            Some(cell) => {
                let message = format!("cell {cell} is merged into another, and would not show its value. Unmerge it");
                if replaces {
                    return Err(Error::fix_job("MERGED_CELL", format!("in tab {:?}, {message}", table.tab.title)));
                }
                rejected.push((change.id().into(), Outcome::Rejected(Problem::new("MERGED_CELL", message))));
            }
            None => changes.push(change),
        }
    }
    Ok(rejected)
}

impl Protection {
    fn forbids(&self, row: usize, columns: &Range<usize>) -> bool {
        let mut touched = columns.start.max(self.range.columns().start)..columns.end.min(self.range.columns().end);
        self.range.rows().contains(&row)
            && touched.any(|column| !self.unprotected_ranges.iter().any(|open| open.holds(row, column)))
    }
}
