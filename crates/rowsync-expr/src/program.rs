//! A compiled transform, which maps batches.

use std::fmt;

use rowsync_core::{Batch, MappedColumn, Problem, Row};

use crate::Missing;
use crate::check::Checked;
use crate::eval::{Frame, Link, Node, Op, Run, Scratch};
use crate::fingerprint::{Bytes, Inputs};
use crate::lookup::Lookup;

/// A [`Transform`](crate::Transform) bound to its sources' columns, with its lookup tables indexed.
///
/// Any number of threads can apply it at once.
pub struct Program {
    pub(crate) run: Run,
    pub(crate) lookups: Vec<Lookup>,
    pub(crate) filter: Option<Checked>,
    pub(crate) columns: Vec<MappedColumn>,
    pub(crate) cells: Vec<Node>,
    pub(crate) inputs: Option<Inputs>,
}

/// What a [`Program`] made of one batch.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Mapped {
    /// The rows, with their source lines and the program's columns.
    pub batch: Batch,
    /// One count for each join, in order.
    pub matches: Vec<JoinCount>,
}

/// How many rows found a match in one join.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct JoinCount {
    /// The rows that reached the join, those with a blank key included. A filter that reads no join comes first.
    pub looked_up: u64,
    /// Those that found a row.
    pub matched: u64,
}

impl std::ops::AddAssign for JoinCount {
    fn add_assign(&mut self, more: Self) {
        self.looked_up += more.looked_up;
        self.matched += more.matched;
    }
}

impl Program {
    /// The columns of mapped rows, in the mapping's order.
    pub fn columns(&self) -> &[MappedColumn] {
        &self.columns
    }

    /// Joins, filters and maps a batch of the main source.
    ///
    /// Rows that are filtered out or dropped by a join are left out. A cell that cannot be computed holds its problem.
    /// A row that a join or an error in the filter rejects still has the cells that could be computed, so that its key
    /// is known. A row that the source rejected stays rejected, and has none.
    pub fn apply(&self, batch: &Batch) -> Mapped {
        self.pass(batch, None, |_, _| false)
    }

    /// Does as [`Self::apply`], but leaves out the rows that `skip` picks by their line and fingerprint.
    ///
    /// It is asked once about each row that [`Self::apply`] would give. Rows with equal fingerprints have equal mapped
    /// values, in any run and timestamps aside. A row has none if it is rejected, or if the mapping compares data with the
    /// clock, anonymizes, or calls an application's function.
    pub fn apply_except(&self, batch: &Batch, skip: impl FnMut(u64, Option<u128>) -> bool) -> Mapped {
        self.pass(batch, self.inputs.as_ref(), skip)
    }

    fn pass(&self, batch: &Batch, inputs: Option<&Inputs>, mut skip: impl FnMut(u64, Option<u128>) -> bool) -> Mapped {
        let text = String::with_capacity(batch.buffer().len());
        let mut pass = Pass {
            program: self,
            out: Batch::with_buffer(self.cells.len(), batch.len(), text),
            matches: vec![JoinCount::default(); self.lookups.len()],
            scratch: Scratch::default(),
            links: Vec::with_capacity(self.lookups.len()),
            key: String::new(),
            bytes: Bytes::default(),
        };
        for row in batch.rows() {
            let mut rejection = row.rejection().cloned();
            if rejection.is_some() || pass.keeps(row, &mut rejection) {
                let fingerprint =
                    inputs.filter(|_| rejection.is_none()).and_then(|inputs| pass.fingerprint(row, inputs));
                if !skip(row.line(), fingerprint) {
                    pass.map(row, rejection);
                }
            }
        }
        Mapped { batch: pass.out, matches: pass.matches }
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Program").field("columns", &self.columns).finish_non_exhaustive()
    }
}

/// The mapping of one batch.
struct Pass<'a> {
    program: &'a Program,
    out: Batch,
    matches: Vec<JoinCount>,
    scratch: Scratch,
    links: Vec<Link>,
    key: String,
    bytes: Bytes,
}

impl Pass<'_> {
    /// Joins and filters a row, and tells whether it stays.
    #[inline]
    fn keeps(&mut self, row: Row<'_>, rejection: &mut Option<Problem>) -> bool {
        self.scratch.clear();
        self.links.clear();
        self.passes(row, false, rejection) && self.join(row, rejection) && self.passes(row, true, rejection)
    }

    #[inline]
    fn fingerprint(&mut self, row: Row<'_>, inputs: &Inputs) -> Option<u128> {
        let Program { run, lookups, .. } = self.program;
        inputs.fingerprint(&Frame { run, scratch: &self.scratch, row, lookups, links: &self.links }, &mut self.bytes)
    }

    fn map(&mut self, row: Row<'_>, rejection: Option<Problem>) {
        if let Some(problem) = row.rejection() {
            return self.out.end_rejected_row(row.line(), problem.clone());
        }
        let Program { run, lookups, cells, columns, .. } = self.program;
        let frame = Frame { run, scratch: &self.scratch, row, lookups, links: &self.links };
        for (cell, column) in cells.iter().zip(columns) {
            let pushed = match cell.op {
                Op::Text(_) => cell.text(&frame).map(|text| self.out.push_with(|buffer| buffer.push_str(text))),
                _ => cell.value(&frame).map(|value| self.out.push(&value)),
            };
            if let Err(problem) = pushed {
                self.out.push_failed(problem.in_column(&column.name));
            }
        }
        match rejection {
            Some(problem) => self.out.end_rejected_row(row.line(), problem),
            None => self.out.end_row(row.line()),
        }
    }

    /// Whether the filter keeps the row, if this is its turn: before the joins, unless it reads one.
    #[inline]
    fn passes(&self, row: Row<'_>, joined: bool, rejection: &mut Option<Problem>) -> bool {
        let Program { run, lookups, filter, .. } = self.program;
        let Some(filter) = filter.as_ref().filter(|filter| filter.reads.joins == joined) else { return true };
        let frame = Frame { run, scratch: &self.scratch, row, lookups, links: &self.links };
        filter.node.holds(&frame).unwrap_or_else(|problem| {
            rejection
                .get_or_insert_with(|| Problem::new(problem.code().to_owned(), format!("in the filter: {problem}")));
            true
        })
    }

    /// Makes each join, and tells whether the row stays.
    #[inline]
    fn join(&mut self, row: Row<'_>, rejection: &mut Option<Problem>) -> bool {
        let Program { run, lookups, .. } = self.program;
        for (lookup, count) in lookups.iter().zip(&mut self.matches) {
            let frame = Frame { run, scratch: &self.scratch, row, lookups, links: &self.links };
            let link = lookup.find(&frame, &mut self.key);
            count.looked_up += 1;
            match &link {
                Link::Row(_) => count.matched += 1,
                Link::Missed if lookup.missing == Missing::Drop => return false,
                Link::Missed => {}
                Link::Failed(problem) => _ = rejection.get_or_insert_with(|| problem.clone()),
            }
            self.links.push(link);
        }
        true
    }
}
