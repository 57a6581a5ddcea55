//! Bulk's own CSV dialect, which refuses much that CSV libraries forgive.

use serde_json::Value;

use crate::salesforce::field::{Field, Kind};
use crate::salesforce::value::{normalize, plain};

#[derive(Clone, Copy)]
pub(super) struct Dialect {
    pub delimiter: u8,
    pub crlf: bool,
}

#[derive(Default)]
pub(super) struct Line {
    pub cells: Vec<String>,
    /// A quote stood where none may.
    pub malformed: bool,
}

impl Dialect {
    pub fn line_ending(self) -> &'static str {
        if self.crlf { "CRLF" } else { "LF" }
    }

    fn newline(self) -> &'static str {
        if self.crlf { "\r\n" } else { "\n" }
    }

    /// Splits an upload into lines, or gives the message with which its job fails.
    pub fn read(self, mut text: &str) -> Result<Vec<Line>, String> {
        let mut lines = Vec::new();
        let mut line = Line::default();
        while !text.is_empty() || !line.cells.is_empty() {
            let mut cell = String::new();
            let quoted = text.starts_with('"');
            while let Some(inside) = text.strip_prefix('"') {
                let (part, rest) =
                    inside.split_once('"').ok_or("InvalidBatch : EOF reached before closing an opened quote")?;
                cell.push_str(part);
                cell.push_str(if rest.starts_with('"') { "\"" } else { "" });
                text = rest;
            }
            let end = text.bytes().position(|byte| byte == self.delimiter || byte == b'\n' || byte == b'\r');
            let (bare, rest) = text.split_at(end.unwrap_or(text.len()));
            line.malformed |= if quoted { !bare.is_empty() } else { bare.contains('"') };
            cell.push_str(bare);
            let blank_line = line.cells.is_empty() && cell.is_empty() && !quoted;
            line.cells.push(cell);
            if rest.as_bytes().first() == Some(&self.delimiter) {
                text = &rest[1..];
                continue;
            }
            text = rest.strip_prefix(self.newline()).or(rest.is_empty().then_some("")).ok_or_else(|| {
                let setting = self.line_ending();
                format!(
                    "ClientInputError : LineEnding is invalid on user data. Current LineEnding setting is {setting}"
                )
            })?;
            lines.extend(Some(std::mem::take(&mut line)).filter(|_| !blank_line));
        }
        Ok(lines)
    }

    /// A line of a result file. Every cell is quoted, but for the upload's own headers.
    pub fn write(self, quoted: &[&str], bare: &[String]) -> String {
        let quoted = quoted.iter().map(|cell| format!("\"{}\"", cell.replace('"', "\"\"")));
        let cells: Vec<_> = quoted.chain(bare.iter().cloned()).collect();
        cells.join(char::from(self.delimiter).encode_utf8(&mut [0; 4])) + self.newline()
    }
}

/// A parsed cell as a result file shows it.
pub(super) fn echo(field: &Field, value: &Value) -> String {
    match (field.kind, value) {
        (Kind::Double, Value::Number(number)) => java_double(number.as_f64().unwrap_or_default()),
        (Kind::DateTime, Value::String(text)) => text.replace("+0000", "Z"),
        (_, Value::String(text)) => normalize(field, value).map_or_else(|_| text.clone(), |stored| plain(&stored)),
        _ => plain(value),
    }
}

fn java_double(number: f64) -> String {
    if number == 0.0 || (1e-3..1e7).contains(&number.abs()) {
        return format!("{number:?}");
    }
    let scientific = format!("{number:E}");
    if scientific.contains('.') { scientific } else { scientific.replace('E', ".0E") }
}
