//! A feed's lines, and the journal's note about a block of them.

use rowsync_core::sink::{Change, ChangeId, Layout, Op, Outcome, Outcomes, RowRef};
use rowsync_core::{Error, Result, Value};

/// How every line starts.
pub(super) const OPENING: &[u8] = br#"{"op":""#;
const NOTE_FORMAT: &[u8] = b"feed1";

/// Spells changes as lines.
pub(super) struct Format {
    /// Each column's name as JSON, with its colon.
    labels: Vec<String>,
    key: Vec<usize>,
}

impl Format {
    pub fn new(layout: &Layout) -> Self {
        let labels = layout.columns.iter().map(|name| format!("{}:", serde_json::Value::from(name.as_str())));
        Self { labels: labels.collect(), key: layout.key.clone() }
    }

    /// The changes' lines, and a note of them.
    pub fn lines(&self, changes: &[Change]) -> (Vec<u8>, Note) {
        let (mut block, mut note) = (Vec::new(), Note::new(0));
        for change in changes {
            let start = block.len();
            self.write(change, &mut block);
            note.add(change, &block[start..]);
        }
        (block, note)
    }

    fn write(&self, change: &Change, out: &mut Vec<u8>) {
        out.extend_from_slice(OPENING);
        out.extend_from_slice(match change.op() {
            Op::Create => br#"create""#,
            Op::Upsert if change.is_new() => br#"upsert","new":true"#,
            Op::Upsert => br#"upsert","new":false"#,
            Op::Update => br#"update""#,
            Op::Delete => br#"delete""#,
        });
        out.extend_from_slice(br#","key":{"#);
        self.members(self.key.iter().map(|&column| (column, change.value(column))), out);
        out.extend_from_slice(br#"},"cells":{"#);
        self.members(change.cells(), out);
        out.extend_from_slice(b"}}\n");
    }

    fn members<'v>(&self, cells: impl Iterator<Item = (usize, Value<'v>)>, out: &mut Vec<u8>) {
        let labelled = cells.filter_map(|(column, value)| Some((self.labels.get(column)?, value)));
        for (index, (label, value)) in labelled.enumerate() {
            if index > 0 {
                out.push(b',');
            }
            out.extend_from_slice(label.as_bytes());
            // Neither a `Value` nor a `Vec` can make this fail.
            let _ = serde_json::to_writer(&mut *out, &value);
        }
    }
}

/// The lines that are about to be appended, and where.
pub(super) struct Note {
    pub offset: u64,
    pub length: u64,
    lines: Vec<Line>,
}

struct Line {
    id: ChangeId,
    /// Tells our line from one that another job wrote in its place.
    checksum: u32,
    /// `c`reated, `u`pdated or `d`eleted.
    effect: u8,
}

impl Note {
    pub fn new(offset: u64) -> Self {
        Self { offset, length: 0, lines: Vec::new() }
    }

    pub fn extend(&mut self, next: Self) {
        self.length += next.length;
        self.lines.extend(next.lines);
    }

    fn add(&mut self, change: &Change, line: &[u8]) {
        let effect = match change.op() {
            Op::Delete => b'd',
            _ if change.is_new() => b'c',
            _ => b'u',
        };
        self.length += line.len() as u64;
        self.lines.push(Line { id: change.id(), checksum: crc32fast::hash(line), effect });
    }

    pub fn outcomes(&self) -> impl Iterator<Item = (RowRef, Outcome)> {
        self.lines.iter().map(|line| {
            let outcome = match line.effect {
                b'd' => Outcome::Deleted,
                b'c' => Outcome::Created(None),
                _ => Outcome::Updated(None),
            };
            (line.id.into(), outcome)
        })
    }

    /// The outcomes of the lines that `found`, the feed from `offset` on, starts with.
    pub fn landed(&self, found: &[u8]) -> Outcomes {
        let pairs = found.split_inclusive(|&byte| byte == b'\n').zip(&self.lines);
        self.outcomes().take(pairs.take_while(|(text, line)| crc32fast::hash(text) == line.checksum).count()).collect()
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = [NOTE_FORMAT, &self.offset.to_le_bytes(), &self.length.to_le_bytes()].concat();
        for line in &self.lines {
            bytes.extend(line.id.to_le_bytes());
            bytes.extend(line.checksum.to_le_bytes());
            bytes.push(line.effect);
        }
        bytes
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let read = || {
            let (offset, rest) = bytes.strip_prefix(NOTE_FORMAT)?.split_first_chunk()?;
            let (length, rest) = rest.split_first_chunk()?;
            let (lines, []) = rest.as_chunks::<9>() else { return None };
            let lines = lines.iter().map(|&[a, b, c, d, e, f, g, h, effect]| Line {
                id: u32::from_le_bytes([a, b, c, d]),
                checksum: u32::from_le_bytes([e, f, g, h]),
                effect,
            });
            Some(Self {
                offset: u64::from_le_bytes(*offset),
                length: u64::from_le_bytes(*length),
                lines: lines.collect(),
            })
        };
        read().ok_or_else(|| {
            Error::fix_job(
                "BAD_NOTE",
                "the job's unfinished write was not to a change feed. Run it with its former target",
            )
        })
    }
}
