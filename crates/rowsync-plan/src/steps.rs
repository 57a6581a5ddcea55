//! A plan's changes in their stored form, which serves the sink, the preview and the before-images alike.

use rowsync_core::sink::{Address, Change, ChangeBatch, ChangeHead, ChangeId, Layout, LiveRow, Op, Totals};
use rowsync_core::{Result, Value};
use serde::Serialize;

use crate::findings::spelled_key;
use crate::spool::{Spool, Spooler, chunks};
use crate::wire::{Malformed, Reader, put_bytes, put_number, put_value};

const OPS: [Op; 4] = [Op::Create, Op::Upsert, Op::Update, Op::Delete];

/// One cell of a [`Step`].
#[derive(Debug, Clone, Default)]
pub(crate) struct Cell<'a> {
    pub value: Value<'a>,
    pub written: bool,
    /// What the target held, where it was read and is about to be lost.
    pub before: Option<Value<'a>>,
    /// Whether `before` was a person's edit.
    pub was_edit: bool,
    /// Of a deleted row, whose history goes with it: whether `before` was the job's own value in a `keep-edits` cell.
    pub was_ours: bool,
}

/// One change, with what undo needs to take it back.
#[derive(Debug, Clone)]
pub(crate) struct Step<'a> {
    pub op: Op,
    pub is_new: bool,
    /// Whether it takes removal marks off.
    pub unmarks: bool,
    pub line: Option<u64>,
    /// Empty if there is none.
    pub address: &'a str,
    /// In a replace, the row's position. In an append without a key, how many equal rows were there before.
    pub place: u64,
    pub cells: Vec<Cell<'a>>,
}

impl<'a> Step<'a> {
    pub fn new(width: usize) -> Self {
        Self {
            op: Op::Update,
            is_new: false,
            unmarks: false,
            line: None,
            address: "",
            place: 0,
            cells: vec![Cell::default(); width],
        }
    }

    /// Makes it an update of nothing, keeping its buffer.
    pub fn reset(&mut self, line: Option<u64>) {
        (self.op, self.is_new, self.unmarks, self.line, self.address, self.place) =
            (Op::Update, false, false, line, "", 0);
        self.cells.fill(Cell::default());
    }

    /// Makes it delete a live row, and keeps what the row holds.
    pub fn delete(&mut self, row: LiveRow<'a>) {
        (self.op, self.address) = (Op::Delete, row.address().as_str());
        for (at, cell) in self.cells.iter_mut().enumerate() {
            cell.before = (!row.is_formula(at)).then(|| row.get(at));
        }
    }

    pub fn marks(&self) -> bool {
        self.op == Op::Update && self.line.is_none()
    }

    pub fn writes(&self) -> bool {
        self.cells.iter().any(|cell| cell.written)
    }

    pub fn key(&self, key: &[usize]) -> Option<String> {
        spelled_key(key, |at| self.cells[at].value.borrowed())
    }

    fn encode(&self, out: &mut Vec<u8>) {
        let op = OPS.iter().position(|op| *op == self.op).unwrap_or(0) as u8;
        out.push(op | u8::from(self.is_new) << 2 | u8::from(self.unmarks) << 3);
        put_number(out, self.line.map_or(0, |line| line.saturating_add(1)));
        put_bytes(out, self.address.as_bytes());
        put_number(out, self.place);
        for cell in &self.cells {
            let history = u8::from(cell.was_edit) << 2 | u8::from(cell.was_ours) << 3;
            out.push(u8::from(cell.written) | u8::from(cell.before.is_some()) << 1 | history);
            put_value(out, &cell.value);
            cell.before.iter().for_each(|before| put_value(out, before));
        }
    }

    /// Reads a step of the same width into this one.
    pub fn decode(&mut self, reader: &mut Reader<'a>) -> Result<(), Malformed> {
        let bits = reader.byte()?;
        (self.op, self.is_new, self.unmarks) = (OPS[usize::from(bits & 3)], bits & 4 != 0, bits & 8 != 0);
        (self.line, self.address, self.place) = (reader.number()?.checked_sub(1), reader.text()?, reader.number()?);
        for cell in &mut self.cells {
            let (bits, value) = (reader.byte()?, reader.value()?);
            let before = (bits & 2 != 0).then(|| reader.value()).transpose()?;
            *cell = Cell { value, written: bits & 1 != 0, before, was_edit: bits & 4 != 0, was_ours: bits & 8 != 0 };
        }
        Ok(())
    }
}

/// Collects steps and their totals.
pub(crate) struct StepWriter {
    spooler: Spooler,
    pub totals: Totals,
}

impl StepWriter {
    pub fn new(spool: Box<dyn Spool>) -> Self {
        Self { spooler: Spooler::new(spool), totals: Totals::default() }
    }

    pub fn push(&mut self, step: &Step<'_>) -> Result<()> {
        *match step.op {
            Op::Delete => &mut self.totals.deletes,
            _ if step.is_new => &mut self.totals.creates,
            _ => &mut self.totals.updates,
        } += 1;
        for cell in step.cells.iter().filter(|cell| cell.written) {
            self.totals.cells += 1;
            self.totals.bytes += if let Value::Text(text) = &cell.value { text.len() as u64 } else { 10 };
        }
        self.spooler.record(|out| step.encode(out))
    }

    pub fn finish(self, layout: Layout, fields: Vec<String>) -> Result<Steps> {
        Ok(Steps { spool: self.spooler.finish()?, totals: self.totals, layout, fields })
    }
}

/// One cell of a [`RowDiff`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct CellDiff {
    /// The target column.
    pub column: String,
    /// What it holds, if the target was read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old: Option<Value<'static>>,
    /// What it will hold.
    pub new: Value<'static>,
}

/// One change, for people to read.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct RowDiff {
    /// What is expected to happen: an upsert shows as a create or an update.
    pub op: Op,
    /// The source line. A removal has none.
    pub line: Option<u64>,
    /// The key, if there is one.
    pub key: Option<String>,
    /// The cells that are written, or that a delete takes away.
    pub cells: Vec<CellDiff>,
}

/// The changes of a [`Plan`](crate::Plan), in chunks.
pub struct Steps {
    pub(crate) spool: Box<dyn Spool>,
    pub(crate) totals: Totals,
    pub(crate) layout: Layout,
    pub(crate) fields: Vec<String>,
}

impl Steps {
    /// The columns.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The size of the plan.
    pub fn totals(&self) -> Totals {
        self.totals
    }

    /// The changes of one chunk, numbered from `first`, or `None` after the last chunk.
    pub fn chunk(&self, index: usize, first: ChangeId) -> Result<Option<Vec<Change>>> {
        let Some(bytes) = self.spool.chunk(index)? else { return Ok(None) };
        let (mut batch, mut id) = (ChangeBatch::new(self.fields.len()), first);
        self.walk(&bytes, |step| {
            step.cells.iter().for_each(|cell| batch.push(&cell.value, cell.written));
            let mut head = ChangeHead::new(id, step.op);
            (head.line, head.is_new) = (step.line, step.is_new);
            head.address = (!step.address.is_empty()).then(|| Address::new(step.address));
            batch.end_change(head);
            id += 1;
        })?;
        Ok(Some(batch.finish()))
    }

    /// Every change at once.
    pub fn all(&self) -> Result<Vec<Change>> {
        let (mut all, mut index) = (Vec::new(), 0);
        while let Some(changes) = self.chunk(index, all.len() as ChangeId)? {
            all.extend(changes);
            index += 1;
        }
        Ok(all)
    }

    /// The first changes of each kind (creates, updates, removals), at most `most` of each.
    pub fn diffs(&self, most: usize) -> Result<Vec<RowDiff>> {
        let (mut diffs, mut shown) = (Vec::new(), [0; 3]);
        self.for_each(|step| {
            let (op, kind) = match step.op {
                Op::Delete => (Op::Delete, 2),
                _ if step.is_new => (Op::Create, 0),
                _ => (Op::Update, if step.line.is_some() { 1 } else { 2 }),
            };
            shown[kind] += 1;
            if shown[kind] > most {
                return;
            }
            let lost = |cell: &Cell<'_>| op == Op::Delete && cell.before.as_ref().is_some_and(|old| !old.is_blank());
            let cells = step.cells.iter().zip(&self.fields).filter(|(cell, _)| cell.written || lost(cell)).map(
                |(cell, name)| CellDiff {
                    column: name.clone(),
                    old: cell.before.clone().map(Value::into_owned),
                    new: if cell.written { cell.value.clone().into_owned() } else { Value::Blank },
                },
            );
            diffs.push(RowDiff { op, line: step.line, key: step.key(&self.layout.key), cells: cells.collect() });
        })?;
        Ok(diffs)
    }

    pub(crate) fn for_each(&self, mut visit: impl FnMut(&Step<'_>)) -> Result<()> {
        chunks(&*self.spool).try_for_each(|chunk| self.walk(&chunk?, &mut visit))
    }

    fn walk(&self, chunk: &[u8], mut visit: impl FnMut(&Step<'_>)) -> Result<()> {
        let (mut reader, mut step) = (Reader(chunk), Step::new(self.fields.len()));
        while !reader.is_empty() {
            step.decode(&mut reader)?;
            visit(&step);
        }
        Ok(())
    }
}
