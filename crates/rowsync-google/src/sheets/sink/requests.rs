//! The requests of a `batchUpdate`.
//!
//! Cells go through `updateCells` alone. It never parses text, and it reaches rows that a filter hides, which
//! `repeatCell` and `copyPaste` do not.

use std::fmt::Write;
use std::ops::Range;

use serde_json::{Value, json};

use super::edits::{Edits, Set};
use super::table::Table;
use crate::sheets::book::Size;
use crate::sheets::cell::{Content, Format};

const VALUE: &str = "userEnteredValue";
const FORMAT: &str = "userEnteredFormat.numberFormat";
const BOTH: &str = "userEnteredValue,userEnteredFormat.numberFormat";

/// What of the table is not in the spreadsheet yet.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Lacks {
    Nothing,
    /// The header, in a grid of this size.
    Header(Size),
    Tab,
}

/// Requests as JSON text, which a large batch is written straight into.
pub(super) struct Requests {
    sheet: u32,
    /// Each request follows a comma.
    pub json: String,
    pub count: usize,
}

impl Requests {
    pub fn new(table: &Table, lacks: Lacks, edits: &Edits) -> Self {
        let mut requests = Self { sheet: table.tab.sheet_id, json: String::new(), count: 0 };
        requests.start(table, lacks);
        requests.set(&edits.sets);
        requests.insert(table, edits);
        requests.fill(table.end(), edits);
        requests.delete(table, edits);
        requests
    }

    pub fn push(&mut self, request: &Value) {
        let _ = write!(self.json, ",{request}");
        self.count += 1;
    }

    fn start(&mut self, table: &Table, lacks: Lacks) {
        let Size { rows, columns, frozen_rows } = table.tab.size;
        match lacks {
            Lacks::Nothing => return,
            Lacks::Header(found) => {
                self.append("COLUMNS", columns - found.columns);
                self.append("ROWS", rows - found.rows);
            }
            Lacks::Tab => self.push(&json!({"addSheet": {"properties": {
                "sheetId": self.sheet,
                "title": table.tab.title,
                "gridProperties": {"rowCount": rows, "columnCount": columns, "frozenRowCount": frozen_rows},
            }}})),
        }
        let header = table.row(table.header);
        self.cells((table.header, 0), VALUE, [header.cells().iter().map(|cell| (&cell.entered, None))]);
    }

    /// One request for each rectangle of cells, as `updateCells` cannot skip a cell.
    fn set(&mut self, sets: &[Set]) {
        let kind = |set: &Set| (set.column, set.format.is_some());
        let runs = sets.chunk_by(|a, b| a.row == b.row && (a.column + 1, a.format.is_some()) == kind(b));
        let mut runs: Vec<&[Set]> = runs.collect();
        let shape = |run: &[Set]| (kind(&run[0]), run.len());
        runs.sort_by_key(|run| shape(run));
        for block in runs.chunk_by(|a, b| shape(a) == shape(b) && a[0].row + 1 == b[0].row) {
            let first = &block[0][0];
            let rows = block.iter().map(|run| run.iter().map(|set| (&set.content, set.format)));
            self.cells((first.row, first.column), if first.format.is_some() { BOTH } else { VALUE }, rows);
        }
    }

    /// Inserts the new rows. A format is set on the first row that needs it, and the rows after that one inherit it.
    fn insert(&mut self, table: &Table, edits: &Edits) {
        let (end, model) = (table.end(), table.model());
        let (mut above, mut inserted) = (table.row(model), end);
        for (at, row) in (end..).zip(&edits.adds) {
            let cells = row.cells().iter().enumerate();
            let formats: Vec<_> = cells.filter(|(column, cell)| cell.format != above.get(*column).format).collect();
            let follows_header = at == model && model == end;
            if follows_header || !formats.is_empty() || at + 1 == end + edits.adds.len() {
                let inherit = !follows_header || end >= table.tab.size.rows;
                let range = self.rows(inserted..at + 1);
                self.push(&json!({"insertDimension": {"range": range, "inheritFromBefore": inherit}}));
                if follows_header && inherit {
                    let plain = (0..table.tab.size.columns).map(|_| (&Content::Blank, None));
                    self.cells((at, 0), "userEnteredFormat", [plain]);
                }
                inserted = at + 1;
            }
            for (column, cell) in formats {
                self.cells((at, column), FORMAT, [[(&Content::Blank, Some(cell.format))]]);
            }
            above = row.clone();
        }
    }

    /// Writes the new rows' cells, in those columns that get any.
    fn fill(&mut self, end: usize, edits: &Edits) {
        let width = edits.adds.first().map_or(0, |row| row.cells().len());
        let used = |column: &usize| edits.adds.iter().any(|row| !row.get(*column).entered.is_blank());
        for run in (0..width).filter(used).collect::<Vec<_>>().chunk_by(|a, b| a + 1 == *b) {
            let rows = edits.adds.iter().map(|row| run.iter().map(|column| (&row.get(*column).entered, None)));
            self.cells((end, run[0]), VALUE, rows);
        }
    }

    fn delete(&mut self, table: &Table, edits: &Edits) {
        // Sheets refuses to leave only frozen rows, and a row below the header keeps the formats for later ones.
        let Size { rows, frozen_rows, .. } = table.tab.size;
        if !edits.deletes.is_empty()
            && rows + edits.adds.len() <= edits.deletes.len() + frozen_rows.max(table.header + 1)
        {
            self.append("ROWS", 1);
        }
        for run in edits.deletes.chunk_by(|a, b| a + 1 == *b).rev() {
            self.push(&json!({"deleteDimension": {"range": self.rows(run[0]..run[0] + run.len())}}));
        }
    }

    fn rows(&self, rows: Range<usize>) -> Value {
        json!({"sheetId": self.sheet, "dimension": "ROWS", "startIndex": rows.start, "endIndex": rows.end})
    }

    fn append(&mut self, dimension: &str, length: usize) {
        if length > 0 {
            self.push(&json!({"appendDimension": {"sheetId": self.sheet, "dimension": dimension, "length": length}}));
        }
    }

    fn cells<'a>(
        &mut self,
        (row, column): (usize, usize),
        fields: &str,
        rows: impl IntoIterator<Item: IntoIterator<Item = (&'a Content, Option<Format>)>>,
    ) {
        let (out, sheet) = (&mut self.json, self.sheet);
        let start = format_args!(r#"{{"sheetId":{sheet},"rowIndex":{row},"columnIndex":{column}}}"#);
        let _ = write!(out, r#",{{"updateCells":{{"start":{start},"fields":"{fields}","rows":["#);
        for cells in rows {
            next(out).push_str(r#"{"values":["#);
            cells.into_iter().for_each(|(content, format)| cell(next(out), content, format));
            out.push_str("]}");
        }
        out.push_str("]}}");
        self.count += 1;
    }
}

/// Starts the next item of the open array or object.
fn next(out: &mut String) -> &mut String {
    if !out.ends_with(['[', '{']) {
        out.push(',');
    }
    out
}

/// A field that is left out is cleared, if the request names it.
fn cell(out: &mut String, content: &Content, format: Option<Format>) {
    out.push('{');
    let value = match content {
        Content::Blank => None,
        Content::Text(text) => Some(("stringValue", json!(text))),
        Content::Number(number) => Some(("numberValue", json!(number))),
        Content::Bool(value) => Some(("boolValue", json!(value))),
        Content::Formula(formula) => Some(("formulaValue", json!(formula.text))),
    };
    if let Some((kind, value)) = value {
        let _ = write!(out, r#""userEnteredValue":{{"{kind}":{value}}}"#);
    }
    let format = format.and_then(|format| match format {
        Format::Automatic => None,
        Format::Date => Some(json!({"type": format, "pattern": "yyyy-mm-dd"})),
        Format::Time => Some(json!({"type": format, "pattern": "hh:mm:ss"})),
        Format::DateTime => Some(json!({"type": format, "pattern": "yyyy-mm-dd hh:mm:ss"})),
        _ => Some(json!({"type": format})),
    });
    if let Some(format) = format {
        let _ = write!(next(out), r#""userEnteredFormat":{{"numberFormat":{format}}}"#);
    }
    out.push('}');
}
