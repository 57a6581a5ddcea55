//! What the journal keeps of a batch, so that the next run can check it and repair it.

use std::io::{BufWriter, Read};
use std::sync::Arc;

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use rowsync_core::{Error, Result};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::edits::Edits;
use super::marker::Marker;
use super::table::Table;
use crate::sheets::cell::{Cell, Computed, Content, Format, Row};

const LARGEST: usize = 15 << 20;

#[derive(Serialize, Deserialize)]
pub(super) struct Note {
    pub spreadsheet: String,
    pub marker: Marker,
    pub purpose: Purpose,
    /// The table before the batch. Any row may be hit when rows move, so all of them are here.
    pub table: Arc<Table>,
    pub edits: Arc<Edits>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Purpose {
    /// Some of a plan. If it did not land, the next plan has it again.
    Plan,
    /// A repair, which no plan knows of. If it did not land, it is sent again.
    Repair,
    /// Some of a replace. The next plan puts every row right.
    Replace,
    /// The table is too large to keep, so rows that were hit by mistake cannot be restored.
    Unguarded,
}

impl Note {
    pub fn encode(mut self) -> Result<Vec<u8>> {
        if self.purpose != Purpose::Replace && (self.purpose == Purpose::Repair || !self.edits.only_adds()) {
            let whole = self.packed()?;
            if whole.len() <= LARGEST {
                return Ok(whole);
            }
            self.purpose = Purpose::Unguarded;
        }
        let mut table = Table::clone(&self.table);
        table.rows.truncate(table.header + 1);
        self.table = Arc::new(table);
        self.packed()
    }

    fn packed(&self) -> Result<Vec<u8>> {
        let mut out = BufWriter::new(GzEncoder::new(Vec::new(), Compression::fast()));
        let packed = serde_json::to_writer(&mut out, self).ok().and_then(|()| out.into_inner().ok()?.finish().ok());
        packed.ok_or_else(|| Error::retry("BAD_NOTE", "the journal's note could not be written. Run again"))
    }

    pub fn decode(note: &[u8]) -> Result<Self> {
        let mut json = Vec::new();
        let note = GzDecoder::new(note).read_to_end(&mut json).ok().and_then(|_| serde_json::from_slice(&json).ok());
        note.ok_or_else(|| {
            let message = "the job's journal holds a write that this Sheets sink cannot read. Finish it with the \
                           target and the version that began it, or forget the job's state";
            Error::fix_job("BAD_NOTE", message)
        })
    }
}

/// A cell in a note. Most are no more than their content.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Kept<C> {
    /// What was entered, what it came to, the format, and whether it is an unticked box.
    Whole(C, Option<C>, Format, bool),
    Plain(C),
}

impl Serialize for Row {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.cells().iter().map(|cell| {
            match (cell.content().ok().filter(|_| cell.is_computed()), cell.format, cell.unticked) {
                (None, Format::Automatic, false) => Kept::Plain(&cell.entered),
                (computed, format, unticked) => Kept::Whole(&cell.entered, computed, format, unticked),
            }
        }))
    }
}

impl<'de> Deserialize<'de> for Row {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let cells = Vec::<Kept<Content>>::deserialize(deserializer)?.into_iter().map(|kept| match kept {
            Kept::Plain(entered) => Cell::new(entered, Format::Automatic),
            Kept::Whole(entered, computed, format, unticked) => {
                let computed = computed.map(|content| Box::new(Computed::Value(content)));
                Cell { computed, unticked, ..Cell::new(entered, format) }
            }
        });
        Ok(Self::new(cells.collect()))
    }
}
