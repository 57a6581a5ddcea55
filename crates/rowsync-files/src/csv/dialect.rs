//! Learning a file's delimiter and header from its first rows.

use rowsync_core::{DecimalMark, Error, Locale, Result, Value};

use super::formula;
use super::scan::{Chunk, Dialect, Record, Scan};
use super::text::Text;
use crate::table::header::{self, Head, SAMPLE_ROWS, Sample};
use crate::table::is_empty;
use crate::{FileOptions, Header};

/// In order of preference.
const DELIMITERS: [u8; 4] = *b",;\t|";

/// What a file's first rows say about the rest.
pub(super) struct Form {
    pub dialect: Dialect,
    pub names: Vec<String>,
    /// How many cells the header has, with the empty ones at its end.
    pub cells: usize,
    /// Whether an apostrophe before a formula only marks it as text. Programs that write one also quote the header.
    pub defused: bool,
    /// For each column, whether its first rows hold a number such as `12,5`.
    pub decimal_commas: Vec<bool>,
}

/// Reads the text up to its first record.
pub(super) fn read_head(text: &mut Text<'_>, wanted: &[String], options: &FileOptions) -> Result<Form> {
    let declared = declared_delimiter(text.chunk().text);
    text.skip_to(match options.header {
        Header::Row(line) => line,
        _ => 1 + u64::from(declared.is_some()),
    })?;
    let delimiters = match options.delimiter.or(declared) {
        Some(delimiter) => vec![checked_delimiter(delimiter)?],
        None => DELIMITERS.to_vec(),
    };
    loop {
        let attempt = |dialect| Attempt::new(text.chunk(), dialect, wanted, options);
        let attempts = delimiters.iter().map(|&delimiter| {
            let tight = attempt(Dialect { delimiter, spaced: false });
            let may_be_spaced =
                tight.samples.iter().any(|row| row.cells.iter().skip(1).any(|cell| cell.starts_with(' ')));
            may_be_spaced
                .then(|| attempt(Dialect { delimiter, spaced: true }))
                .filter(Attempt::is_spaced)
                .unwrap_or(tight)
        });
        let best = attempts.reduce(|best, next| if next.rank() > best.rank() { next } else { best });
        match best.filter(|best| best.settled) {
            Some(best) => return best.adopt(text, options),
            None => text.read_more()?,
        }
    }
}

/// Excel's `sep=;` first line, which it may itself have quoted or padded with separators.
fn declared_delimiter(text: &str) -> Option<char> {
    let line = text.split(['\r', '\n']).next()?;
    let (word, rest) = line.trim_start_matches('"').split_at_checked(4)?;
    let mut rest = rest.chars();
    let delimiter = rest.next().filter(|_| word.eq_ignore_ascii_case("sep="))?;
    rest.all(|c| c == delimiter || matches!(c, '"' | ' ')).then_some(delimiter)
}

pub(crate) fn checked_delimiter(delimiter: char) -> Result<u8> {
    u8::try_from(delimiter).ok().filter(|byte| byte.is_ascii() && !b"\"\r\n".contains(byte)).ok_or_else(|| {
        let message =
            format!("{delimiter:?} cannot be the `delimiter`. Use an ASCII character, but no quote or line end");
        Error::fix_job("BAD_DELIMITER", message)
    })
}

fn has_decimal_comma(cell: &str) -> bool {
    let reads_with = |mark| Value::from(cell).to_number(&Locale::default().with_decimal(mark)).is_ok();
    cell.contains(',') && reads_with(DecimalMark::Comma) && !reads_with(DecimalMark::Point)
}

/// The first rows as one dialect reads them.
struct Attempt {
    dialect: Dialect,
    samples: Vec<Sample>,
    /// The record of each sample, and the offset and line that follow it.
    records: Vec<(Record, (usize, u64))>,
    head: Result<Head>,
    /// Whether more text would not change it.
    settled: bool,
}

impl Attempt {
    fn new(chunk: Chunk<'_>, dialect: Dialect, wanted: &[String], options: &FileOptions) -> Self {
        let (mut samples, mut records, mut scan) = (Vec::new(), Vec::new(), Scan::default());
        let (mut offset, mut line, mut after_gap) = (0, chunk.line, false);
        let mut failure = None;
        while samples.len() < SAMPLE_ROWS && failure.is_none() {
            let rest = Chunk { text: &chunk.text[offset..], line, ..chunk };
            failure = scan.run(rest, dialect, 1, &options.limits).err();
            let Some(mut record) = scan.records.pop().filter(|_| failure.is_none()) else { break };
            let cells: Vec<String> = scan.cells.iter().map(|span| scan.cell(rest.text, span).to_owned()).collect();
            let empty = cells.iter().all(|cell| is_empty(cell));
            record.offset = offset;
            (offset, line) = (offset + scan.used, scan.line);
            if !empty {
                samples.push(Sample { line: record.line, after_gap, cells });
                records.push((record, (offset, line)));
            }
            after_gap = empty;
        }
        let long_enough = offset > options.limits.record_bytes.max(1 << 20);
        let settled = chunk.last || failure.is_some() || samples.len() == SAMPLE_ROWS || long_enough;
        let head = match failure {
            Some(error) if samples.is_empty() => Err(error),
            _ => header::find(&samples, wanted, options),
        };
        Self { dialect, samples, records, head, settled }
    }

    /// Whether a space follows each delimiter in the header and in most rows.
    fn is_spaced(&self) -> bool {
        let Ok(head) = &self.head else { return false };
        let (header, body) = (&self.records[head.index].0, &self.records[head.index + 1..]);
        head.names.len() > 1
            && !header.unspaced
            && body.iter().filter(|(row, _)| row.unspaced).count() * 2 <= body.len()
    }

    /// The right delimiter finds the wanted columns, and splits the header and the rows alike.
    fn rank(&self) -> impl Ord + use<> {
        let head = match &self.head {
            Ok(head) => head,
            // A delimiter that is not in the file would read a header that is past the limits as one name.
            Err(error) => return (usize::from(error.code() == "TOO_MANY_COLUMNS") * usize::MAX, false, 0, false),
        };
        let width = head.names.len();
        let sound = self.records[head.index..].iter().filter(|(row, _)| !row.stray_quote);
        let fitting = sound.filter(|(row, _)| (width..=width + 1).contains(&row.cells.len())).count();
        let stray_quote = self.records[head.index].0.stray_quote;
        (head.hits, !stray_quote && width > 1, fitting * (width - 1), width > 1 && head.wordy)
    }

    fn adopt(self, text: &mut Text<'_>, options: &FileOptions) -> Result<Form> {
        let head = self.head?;
        let (record, after) = &self.records[head.index];
        let (offset, line) = if options.header == Header::None { (record.offset, record.line) } else { *after };
        let defused = text.take(offset, line)[record.offset..].starts_with('"');
        let mut names = head.names;
        names.iter_mut().filter(|name| defused && formula::is_defused(name)).for_each(|name| *name = name.split_off(1));
        let column = |at| self.samples[head.index..].iter().filter_map(move |row| row.cells.get(at));
        let decimal_commas =
            (0..names.len()).map(|at| column(at).any(|cell: &String| has_decimal_comma(cell))).collect();
        Ok(Form { dialect: self.dialect, names, cells: record.cells.len(), defused, decimal_commas })
    }
}
