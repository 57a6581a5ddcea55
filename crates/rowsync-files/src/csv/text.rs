//! A file's text, a chunk at a time.

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};
use rowsync_core::{Error, Result};

use super::scan::Chunk;
use crate::input::Opened;

/// Small enough that a batch is still in the cache when it is mapped.
pub(super) const CHUNK_BYTES: usize = 192 << 10;

const OTHER_FORMATS: [(&[u8], &str); 4] = [
    (b"PK\x03\x04", "an xlsx workbook or a zip archive. Read it as `xlsx`, or save it as CSV"),
    (b"\xD0\xCF\x11\xE0", "an xls or password-protected workbook. Save it as CSV"),
    (b"\x1F\x8B", "a gzip archive. Unpack it first"),
    (b"%PDF-", "a PDF document. Export the table as CSV"),
];
const MARKUP: [&str; 9] = ["<!doctype", "<html", "<head", "<body", "<table", "<script", "<meta", "<!--", "<?xml"];

/// The text that has been decoded and not yet taken.
pub(super) struct Text<'a> {
    input: &'a mut Opened,
    decoder: Decoder,
    raw: Vec<u8>,
    text: String,
    line: u64,
    last: bool,
}

impl<'a> Text<'a> {
    /// Reads the first chunk, and refuses what is plainly not a table.
    pub fn open(input: &'a mut Opened, encoding: Option<&str>) -> Result<Self> {
        let encoding = encoding.map_or(Ok(UTF_8), encoding_named)?;
        let raw = Vec::with_capacity(CHUNK_BYTES);
        let mut this = Self { input, decoder: encoding.new_decoder(), raw, text: String::new(), line: 1, last: false };
        let decoded = this.read_more();
        match other_format(&this.raw, &this.text) {
            Some(what) => Err(Error::fix_data("NOT_CSV", format!("this is not CSV but {what}"))),
            None => decoded.map(|()| this),
        }
    }

    pub fn chunk(&self) -> Chunk<'_> {
        Chunk { text: &self.text, line: self.line, last: self.last }
    }

    /// At least doubles the text, so that scanning a long record again and again takes linear time in all.
    pub fn read_more(&mut self) -> Result<()> {
        let wanted = CHUNK_BYTES.max(self.text.len());
        self.raw.clear();
        self.input.read(wanted as u64, &mut self.raw)?;
        self.last = self.raw.len() < wanted;
        let mut rest = &self.raw[..];
        loop {
            // The margin usually holds the cells that have to be unescaped.
            self.text.reserve_exact(rest.len() + rest.len() / 8 + 16);
            match self.decoder.decode_to_string_without_replacement(rest, &mut self.text, self.last) {
                (DecoderResult::InputEmpty, _) => return Ok(()),
                (DecoderResult::OutputFull, used) => rest = &rest[used..],
                (DecoderResult::Malformed(..), _) => return Err(self.malformed()),
            }
        }
    }

    fn malformed(&self) -> Error {
        let message = format!(
            "line {} is not valid {}. Set the source's `encoding` to the one that the file was saved in, such as \
             \"windows-1252\", or save it as UTF-8",
            self.line + line_ends(&self.text).count() as u64,
            self.decoder.encoding().name()
        );
        Error::fix_job("BAD_ENCODING", message)
    }

    /// Hands over the text, and goes on from byte `used` of it, which starts `line`.
    pub fn take(&mut self, used: usize, line: u64) -> String {
        let rest = self.text[used..].to_owned();
        self.line = line;
        std::mem::replace(&mut self.text, rest)
    }

    /// Skips to the start of a line, or to the end, without regard to quotes.
    pub fn skip_to(&mut self, line: u64) -> Result<()> {
        while self.line < line {
            // A last CR may be half of a line end.
            let settled = if self.last { &self.text } else { self.text.strip_suffix('\r').unwrap_or(&self.text) };
            let (used, reached) = line_ends(settled).zip(self.line + 1..=line).last().unwrap_or((0, self.line));
            self.take(if reached == line { used } else { settled.len() }, reached);
            if self.last || reached == line {
                break;
            }
            self.read_more()?;
        }
        Ok(())
    }
}

pub(crate) fn encoding_named(label: &str) -> Result<&'static Encoding> {
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        let message = format!("{label:?} is not an `encoding`. Use a name such as \"windows-1252\"");
        Error::fix_job("UNKNOWN_ENCODING", message)
    })
}

/// The position after each line end.
fn line_ends(text: &str) -> impl Iterator<Item = usize> {
    let bytes = text.as_bytes();
    memchr::memchr2_iter(b'\r', b'\n', bytes).filter(|&at| !bytes[at..].starts_with(b"\r\n")).map(|at| at + 1)
}

fn other_format(raw: &[u8], text: &str) -> Option<&'static str> {
    let start = text.trim_start();
    let starts_with = |tag: &&str| start.get(..tag.len()).is_some_and(|start| start.eq_ignore_ascii_case(tag));
    let in_braces = start.trim_start_matches('[').trim_start().strip_prefix('{');
    if let Some((_, what)) = OTHER_FORMATS.iter().find(|(magic, _)| raw.starts_with(magic)) {
        Some(what)
    } else if MARKUP.iter().any(starts_with) {
        Some("an HTML or XML page, such as a sign-in page. Check how the file is downloaded")
    } else if in_braces.is_some_and(|rest| rest.trim_start().starts_with('"')) {
        Some("JSON, such as a service's error reply. Check how the file is downloaded")
    } else if start.chars().take(4).any(|c| c == '\0') {
        Some("binary data, UTF-32, or UTF-16 without a byte-order mark. Save it as UTF-8, or set `encoding`")
    } else {
        None
    }
}
