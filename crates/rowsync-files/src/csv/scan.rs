//! Splitting text into records and cells.
//!
//! The `csv` crate accepts an unclosed quote, miscounts lines, and copies every cell. This scanner only notes where
//! cells are, and is tested against that crate.

use std::ops::Range;

use rowsync_core::{Error, Result};

use crate::Limits;

const BLOCK: usize = 64;

/// How a file separates its cells.
#[derive(Debug, Clone, Copy)]
pub(super) struct Dialect {
    pub delimiter: u8,
    /// Whether a space follows each delimiter.
    pub spaced: bool,
}

pub(super) struct Record {
    pub line: u64,
    /// Where it starts in the text.
    pub offset: usize,
    /// Its part of [`Scan::cells`].
    pub cells: Range<usize>,
    /// Whether a line end follows it.
    pub terminated: bool,
    /// Whether text follows a cell's closing quote.
    pub stray_quote: bool,
    /// Whether, in a spaced dialect, a filled cell lacks its space.
    pub unspaced: bool,
}

/// The whole records at the start of some text.
#[derive(Default)]
pub(super) struct Scan {
    pub records: Vec<Record>,
    /// Spans of the text followed by `unescaped`.
    pub cells: Vec<Range<usize>>,
    /// The cells that had doubled quotes.
    pub unescaped: String,
    /// How many bytes the records take.
    pub used: usize,
    /// The line on which the rest starts.
    pub line: u64,
}

/// Text that starts at a record.
#[derive(Clone, Copy)]
pub(super) struct Chunk<'a> {
    pub text: &'a str,
    pub line: u64,
    /// Whether the file ends with it.
    pub last: bool,
}

impl Scan {
    /// Scans up to `most` records. After an error, those before it are kept.
    pub fn run(&mut self, chunk: Chunk<'_>, dialect: Dialect, most: usize, limits: &Limits) -> Result<()> {
        self.records.clear();
        self.cells.clear();
        self.unescaped.clear();
        (self.used, self.line) = (0, chunk.line);
        let mut marks = Marks::new(chunk.text.as_bytes(), dialect.delimiter);
        while self.used < chunk.text.len() && self.records.len() < most {
            let (line, start) = (self.line, self.used);
            let whole = self.record(chunk, dialect, &mut marks, limits)?;
            if (if whole { self.used } else { chunk.text.len() }) - start > limits.record_bytes {
                let message = format!(
                    "the record on line {line} is longer than {} bytes. Look there for a quote that is never closed, \
                     or raise `limits.record_bytes`",
                    limits.record_bytes
                );
                return Err(Error::fix_data("RECORD_TOO_LONG", message));
            }
            if !whole {
                break;
            }
        }
        Ok(())
    }

    /// The text of one of [`Self::cells`].
    pub fn cell<'a>(&'a self, text: &'a str, span: &Range<usize>) -> &'a str {
        text.get(span.clone()).unwrap_or_else(|| &self.unescaped[span.start - text.len()..span.end - text.len()])
    }

    /// Adds the next record, unless it may go on in the next chunk.
    #[inline(always)]
    fn record(&mut self, chunk: Chunk<'_>, dialect: Dialect, marks: &mut Marks<'_>, limits: &Limits) -> Result<bool> {
        let bytes = chunk.text.as_bytes();
        let (first, mut start, mut line) = (self.cells.len(), self.used, self.line);
        let (mut stray_quote, mut unspaced) = (false, false);
        let most_cells = first.saturating_add(limits.columns);
        let end = loop {
            let mut end = marks.next();
            while !dialect.spaced && bytes.get(end) == Some(&dialect.delimiter) && self.cells.len() < most_cells {
                self.cells.push(start..end);
                (start, end) = (end + 1, marks.next());
            }
            if dialect.spaced && self.cells.len() > first {
                if bytes.get(start) == Some(&b' ') {
                    start += 1;
                } else {
                    unspaced |= end > start || bytes.get(end) == Some(&b'"');
                }
            }
            let mut cell = start..end;
            if bytes.get(end) == Some(&b'"') {
                let opens = end == start || (dialect.spaced && is_padding(&bytes[start..end]));
                let opened_on = line;
                let quoted = if opens { self.quoted(chunk.text, end + 1, marks, &mut line) } else { None };
                end = marks.next_but_quotes();
                match quoted {
                    Some((inside, closed)) => {
                        cell = inside;
                        stray_quote |= !is_padding(&bytes[closed..end]);
                        // The quote that seemed to close it more likely opens a cell of a later record.
                        if stray_quote && line > opened_on {
                            return Err(unclosed(opened_on));
                        }
                    }
                    None if opens && chunk.last => return Err(unclosed(opened_on)),
                    None => cell = start..end,
                }
            }
            self.cells.push(cell);
            if bytes.get(end) != Some(&dialect.delimiter) {
                break end;
            }
            if self.cells.len() > most_cells {
                return Err(limits.too_many_columns(self.line));
            }
            start = end + 1;
        };
        let next = match &bytes[end..] {
            [] | [b'\r'] if !chunk.last => return Ok(false),
            [] => end,
            [b'\r', b'\n', ..] => marks.next() + 1,
            _ => end + 1,
        };
        let cells = first..self.cells.len();
        self.records.push(Record {
            line: self.line,
            offset: self.used,
            cells,
            terminated: next > end,
            stray_quote,
            unspaced,
        });
        (self.used, self.line) = (next, line + 1);
        Ok(true)
    }

    /// Reads a quoted cell from just after its opening quote. Gives its span and the position after its closing quote.
    #[inline(always)]
    fn quoted(
        &mut self,
        text: &str,
        start: usize,
        marks: &mut Marks<'_>,
        line: &mut u64,
    ) -> Option<(Range<usize>, usize)> {
        let bytes = text.as_bytes();
        let (copy, mut piece) = (self.unescaped.len(), start);
        loop {
            let at = marks.next();
            match (bytes.get(at)?, bytes.get(at + 1)) {
                (b'"', Some(b'"')) => {
                    self.unescaped.push_str(&text[piece..=at]);
                    piece = marks.next() + 1;
                }
                (b'"', _) if piece == start => return Some((start..at, at + 1)),
                (b'"', _) => {
                    self.unescaped.push_str(&text[piece..at]);
                    return Some((text.len() + copy..text.len() + self.unescaped.len(), at + 1));
                }
                (b'\r', Some(b'\n')) => {}
                (b'\r' | b'\n', _) => *line += 1,
                _ => {}
            }
        }
    }
}

fn is_padding(bytes: &[u8]) -> bool {
    bytes.iter().all(|byte| matches!(byte, b' ' | b'\t'))
}

#[cold]
fn unclosed(line: u64) -> Error {
    let message = format!(
        "the quote that opens a cell on line {line} is not closed where a cell ends. Close it, or export the file \
         again if it was cut short"
    );
    Error::fix_data("UNCLOSED_QUOTE", message)
}

/// The positions of delimiters, quotes and line ends, and then the text's length for ever.
///
/// Cells are too short for a `memchr` call each to pay, so this finds all the marks in a block at once.
struct Marks<'a> {
    bytes: &'a [u8],
    delimiter: u8,
    /// Where the block ends.
    end: usize,
    /// One bit for each of its marks that is still to come.
    pending: u64,
}

impl<'a> Marks<'a> {
    fn new(bytes: &'a [u8], delimiter: u8) -> Self {
        Self { bytes, delimiter, end: 0, pending: 0 }
    }

    #[inline(always)]
    fn next(&mut self) -> usize {
        while self.pending == 0 {
            if self.end >= self.bytes.len() {
                return self.bytes.len();
            }
            self.pending = marks_in(&self.bytes[self.end..], self.delimiter);
            self.end += BLOCK;
        }
        let at = self.end - BLOCK + self.pending.trailing_zeros() as usize;
        self.pending &= self.pending - 1;
        at
    }

    #[inline(always)]
    fn next_but_quotes(&mut self) -> usize {
        loop {
            let at = self.next();
            if self.bytes.get(at) != Some(&b'"') {
                return at;
            }
        }
    }
}

/// One bit for each mark in the first block of `bytes`. It is written so that the compiler vectorizes it.
fn marks_in(bytes: &[u8], delimiter: u8) -> u64 {
    let is_mark = |byte: u8| (byte == delimiter) | (byte == b'"') | (byte == b'\n') | (byte == b'\r');
    let Some(block) = bytes.first_chunk::<BLOCK>() else {
        return bytes.iter().rev().fold(0, |bits, &byte| bits << 1 | u64::from(is_mark(byte)));
    };
    let mut flags = [0; BLOCK];
    for (flag, &byte) in flags.iter_mut().zip(block) {
        *flag = u8::from(is_mark(byte));
    }
    // The product gathers the low bits of eight bytes in its top byte.
    let gathered = |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags.as_chunks::<8>().0.iter().rev().fold(0, |bits, eight| bits << 8 | gathered(eight))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each record's line and cells, when the first chunk ends at `cut`.
    fn records(text: &str, cut: usize, spaced: bool) -> Vec<(u64, Vec<String>)> {
        let (mut records, mut scan) = (Vec::new(), Scan { line: 1, ..Scan::default() });
        for (end, last) in [(cut, false), (text.len(), true)] {
            let chunk = Chunk { text: &text[scan.used..end], line: scan.line, last };
            scan.run(chunk, Dialect { delimiter: b',', spaced }, usize::MAX, &Limits::default()).unwrap();
            for record in &scan.records {
                let cells = scan.cells[record.cells.clone()].iter().map(|span| scan.cell(chunk.text, span).to_owned());
                records.push((record.line, cells.collect()));
            }
        }
        records
    }

    #[test]
    fn a_chunk_may_end_anywhere() {
        let text = "a,\"b\"\"\r\n\"\"\",c\r\n\r\"\", \"x,y\" ,5\" disk\n,\"\"\"\"\r\r\n".repeat(3) + "\"end\"";
        for spaced in [false, true] {
            let whole = records(&text, 0, spaced);
            assert_eq!(whole.last(), Some(&(19, vec!["end".to_owned()])));
            (1..=text.len()).for_each(|cut| assert_eq!(records(&text, cut, spaced), whole, "cut at {cut}"));
        }
    }
}
