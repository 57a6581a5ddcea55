//! The requests of a `batchUpdate`.
//!
//! Values go through `updateCells` alone. It never parses text, and it reaches rows that a filter hides, which
//! `repeatCell` and `copyPaste` do not.

use std::fmt::Write;
use std::ops::Range;

use serde_json::{Value, json};

use super::edits::{Edits, Set};
use super::table::Table;
use crate::sheets::book::Size;
use crate::sheets::cell::{Cell, Content, Format, Row};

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
        // New rows are not to inherit a format that the row above them gets only now.
        let model = table.model();
        let (late, early): (Vec<_>, Vec<_>) =
            edits.sets.iter().cloned().partition(|set| set.row == model && set.format.is_some());
        requests.set(&early);
        requests.insert(table, edits);
        requests.set(&late);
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

    /// Inserts one row of values.
    pub fn insert_row(sheet: u32, at: usize, row: &Row) -> Self {
        let mut requests = Self { sheet, json: String::new(), count: 0 };
        requests.insert_rows(at..at + 1);
        requests.cells((at, 0), VALUE, [row.cells().iter().map(|cell| (&cell.entered, None))]);
        requests
    }

    /// Inserts the new rows. A format that all of them need is set on the first, and the others inherit it.
    fn insert(&mut self, table: &Table, edits: &Edits) {
        let Some(first) = edits.adds.first() else { return };
        let (end, above) = (table.end(), table.row(table.model()));
        self.insert_first(table, end);
        let mut odd = Vec::new();
        for (column, format) in first.cells().iter().map(|cell| cell.format).enumerate() {
            let cells = (end..).zip(edits.adds.iter().map(|row| row.get(column)));
            let inherited = above.get(column).format;
            if cells.clone().any(|(_, cell)| cell.format != format) {
                let set =
                    |(row, cell): (_, &Cell)| Set { row, column, content: Content::Blank, format: Some(cell.format) };
                odd.extend(cells.filter(|(_, cell)| cell.format != inherited).map(set));
            } else if format != inherited {
                self.cells((end, column), FORMAT, [[(&Content::Blank, Some(format))]]);
            }
        }
        self.insert_rows(end + 1..end + edits.adds.len());
        odd.sort_by_key(|set| (set.row, set.column));
        self.set(&odd);
    }

    /// Makes `end` an empty row.
    fn insert_first(&mut self, table: &Table, end: usize) {
        let sheet = self.sheet;
        let row = |at: usize| json!({"sheetId": sheet, "startRowIndex": at, "endRowIndex": at + 1});
        if end > table.header + 1 {
            self.insert_rows(end..end + 1);
        } else if table.mapped.iter().any(|column| table.cell(end, *column).is_computed()) {
            // A copy would change what those formulas refer to.
            self.push(&json!({"insertDimension": {"range": self.rows(end..end + 1), "inheritFromBefore": false}}));
        } else if end < table.tab.size.rows {
            // An insert right below the header would push a range such as `B2:B` off the data. So that row stays, and
            // whatever it holds by now goes to a new row below it.
            self.insert_rows(end + 1..end + 2);
            let (source, destination) = (row(end), row(end + 1));
            self.push(
                &json!({"copyPaste": {"source": source, "destination": destination, "pasteType": "PASTE_NORMAL"}}),
            );
            self.push(&json!({"updateCells": {"range": row(end), "fields": "userEnteredValue,note"}}));
        } else {
            self.insert_rows(end..end + 1);
            let plain = (0..table.tab.size.columns).map(|_| (&Content::Blank, None));
            self.cells((end, 0), "userEnteredFormat", [plain]);
        }
    }

    fn insert_rows(&mut self, rows: Range<usize>) {
        if !rows.is_empty() {
            self.push(&json!({"insertDimension": {"range": self.rows(rows), "inheritFromBefore": true}}));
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
        // An array formula stays in the first row, spelled as it was: the delete may have broken its references.
        if edits.new_first_row(table).is_some() {
            for (column, formula) in table.anchors() {
                self.cells((table.header + 1, column), VALUE, [[(formula, None)]]);
            }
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
