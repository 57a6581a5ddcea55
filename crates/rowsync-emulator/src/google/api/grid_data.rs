//! Writes `GridData` straight to JSON text.

use std::collections::{HashMap, HashSet};

use serde::Serialize;
use serde_json::{Value, json};

use super::{number, put_list};
use crate::google::mask::Mask;
use crate::google::model::area::{Axis, Rect};
use crate::google::model::book::Book;
use crate::google::model::content::{Content, Format, Scalar};
use crate::google::model::display::display;
use crate::google::model::eval::Evaluator;
use crate::google::model::metadata::Location;
use crate::google::model::sheet::Sheet;

pub fn json(out: &mut Vec<u8>, value: &(impl Serialize + ?Sized)) {
    serde_json::to_writer(out, value).expect("a vector takes any JSON");
}

/// Starts the next item of the open array or object.
pub fn item(out: &mut Vec<u8>) -> &mut Vec<u8> {
    if !matches!(out[..], [.., b'[' | b'{']) {
        out.push(b',');
    }
    out
}

/// Starts the next field of the open object.
pub fn field<'a>(out: &'a mut Vec<u8>, name: &str) -> &'a mut Vec<u8> {
    item(out).push(b'"');
    out.extend_from_slice(name.as_bytes());
    out.extend_from_slice(b"\":");
    out
}

pub fn write(out: &mut Vec<u8>, book: &Book, sheet: &Sheet, rect: &Rect, mask: &Mask) {
    out.push(b'{');
    for (name, start) in [("startRow", rect.rows.start), ("startColumn", rect.columns.start)] {
        if start != 0 && mask.has(name) {
            json(field(out, name), &start);
        }
    }
    if let Some(mask) = mask.get("rowData").and_then(|mask| mask.get("values")) {
        Cells::new(book, sheet, mask).rows(out, rect);
    }
    for (name, axis) in [("rowMetadata", Axis::Rows), ("columnMetadata", Axis::Columns)] {
        if let Some(mask) = mask.get(name) {
            lines(field(out, name), book, sheet, axis, rect, mask);
        }
    }
    out.push(b'}');
}

fn lines(out: &mut Vec<u8>, book: &Book, sheet: &Sheet, axis: Axis, rect: &Rect, mask: &Mask) {
    let (range, pixels, filtered) = match axis {
        Axis::Rows => (rect.rows.clone(), 21, book.filtered_out(sheet, rect.rows.clone())),
        Axis::Columns => (rect.columns.clone(), 100, HashSet::new()),
    };
    let mut metadata: HashMap<_, Vec<_>> = HashMap::new();
    for entry in book.metadata.iter() {
        if let Location::Line(id, on, index) = entry.location
            && (id, on) == (sheet.id, axis)
        {
            metadata.entry(index).or_default().push(entry.json());
        }
    }
    out.push(b'[');
    for index in range {
        let line = if axis == Axis::Rows { sheet.rows[index].line } else { sheet.columns[index] };
        let mut body = json!({"pixelSize": line.pixels.unwrap_or(pixels)});
        for (name, hidden) in [("hiddenByUser", line.hidden), ("hiddenByFilter", filtered.contains(&index))] {
            if hidden {
                body[name] = true.into();
            }
        }
        put_list(&mut body, "developerMetadata", metadata.remove(&index).unwrap_or_default());
        mask.trim(&mut body);
        json(item(out), &body);
    }
    out.push(b']');
}

/// The mask of a `CellData`, looked up once for all cells.
struct Cells<'a> {
    sheet: &'a Sheet,
    values: Evaluator<'a>,
    entered: Option<&'a Mask>,
    effective: Option<&'a Mask>,
    formatted: bool,
    note: bool,
    validation: Option<&'a Mask>,
    formats: Vec<(&'static str, &'a Mask)>,
    /// By column, the last format seen and its fields as text. A column's cells tend to share one.
    last_format: HashMap<usize, (&'a Format, Vec<u8>)>,
}

impl<'a> Cells<'a> {
    fn new(book: &'a Book, sheet: &'a Sheet, mask: &'a Mask) -> Self {
        let formats = ["userEnteredFormat", "effectiveFormat"].into_iter();
        Self {
            sheet,
            values: Evaluator::new(book),
            entered: mask.get("userEnteredValue"),
            effective: mask.get("effectiveValue"),
            formatted: mask.has("formattedValue"),
            note: mask.has("note"),
            validation: mask.get("dataValidation"),
            formats: formats.filter_map(|name| Some((name, mask.get(name)?))).collect(),
            last_format: HashMap::new(),
        }
    }

    /// A cell that holds only a format is listed, as `{}` if the mask leaves nothing of it.
    fn rows(&mut self, out: &mut Vec<u8>, rect: &Rect) {
        let sheet = self.sheet;
        let last_used = |row: usize| {
            let slots = &sheet.rows[row].slots;
            (rect.columns.start..rect.columns.end.min(slots.len())).rfind(|column| !slots[*column].is_unused())
        };
        let Some(last_row) = rect.rows.clone().rfind(|row| last_used(*row).is_some()) else {
            return;
        };
        field(out, "rowData").push(b'[');
        for row in rect.rows.start..=last_row {
            item(out).push(b'{');
            if let Some(last) = last_used(row) {
                field(out, "values").push(b'[');
                for column in rect.columns.start..=last {
                    self.cell(item(out), row, column);
                }
                out.push(b']');
            }
            out.push(b'}');
        }
        out.push(b']');
    }

    fn cell(&mut self, out: &mut Vec<u8>, row: usize, column: usize) {
        let slot = self.sheet.slot(row, column);
        out.push(b'{');
        match (self.entered, &slot.content) {
            (Some(mask), Content::Plain(value)) => extended(out, "userEnteredValue", value, mask),
            (Some(mask), Content::Formula(formula)) => {
                one_of(out, "userEnteredValue", "formulaValue", &formula.text([row, column]), mask);
            }
            (None, _) => {}
        }
        if self.effective.is_some() || self.formatted {
            let value = self.values.value(self.sheet, row, column);
            // Google does not promise an effective value for a formula that comes to "".
            if !matches!(&value, Scalar::Text(text) if text.is_empty()) && !matches!(value, Scalar::Empty) {
                if let Some(mask) = self.effective {
                    extended(out, "effectiveValue", &value, mask);
                }
                if self.formatted {
                    json(field(out, "formattedValue"), &display(&value, slot.number_format()));
                }
            }
        }
        if let Some(format) = slot.format.as_deref().filter(|_| !self.formats.is_empty()) {
            self.format(out, column, format);
        }
        if let (true, Some(note)) = (self.note, &slot.note) {
            json(field(out, "note"), &**note);
        }
        if let (Some(mask), Some(rule)) = (self.validation, &slot.validation) {
            trimmed(out, "dataValidation", Value::Object((**rule).clone()), mask);
        }
        out.push(b'}');
    }

    fn format(&mut self, out: &mut Vec<u8>, column: usize, format: &'a Format) {
        if self.last_format.get(&column).is_none_or(|(last, _)| *last != format) {
            let mut text = vec![b'{'];
            for (name, mask) in &self.formats {
                trimmed(&mut text, name, json!(format), mask);
            }
            self.last_format.insert(column, (format, text.split_off(1)));
        }
        let (_, text) = &self.last_format[&column];
        if !text.is_empty() {
            item(out).extend_from_slice(text);
        }
    }
}

fn trimmed(out: &mut Vec<u8>, name: &str, mut object: Value, mask: &Mask) {
    mask.trim(&mut object);
    if object != json!({}) {
        json(field(out, name), &object);
    }
}

fn extended(out: &mut Vec<u8>, name: &str, value: &Scalar, mask: &Mask) {
    match value {
        Scalar::Empty => {}
        Scalar::Text(text) => one_of(out, name, "stringValue", &**text, mask),
        Scalar::Number(value) => one_of(out, name, "numberValue", &number(*value), mask),
        Scalar::Bool(value) => one_of(out, name, "boolValue", value, mask),
        Scalar::Error(error) => {
            let (_, kind, message) = error.words();
            trimmed(out, name, json!({"errorValue": {"type": kind, "message": message}}), mask);
        }
    }
}

fn one_of(out: &mut Vec<u8>, name: &str, kind: &str, value: &(impl Serialize + ?Sized), mask: &Mask) {
    if mask.has(kind) {
        field(out, name).push(b'{');
        json(field(out, kind), value);
        out.push(b'}');
    }
}
