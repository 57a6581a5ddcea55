//! Rows as they stand in a target.

use std::fmt;

use crate::{Batch, Key, Row, Value};

/// A sink's own name for a row: a row number, a record's id. Messages show it to people.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Address(Box<str>);

impl Address {
    /// An address.
    pub fn new(address: impl ToString) -> Self {
        Self(address.to_string().into())
    }

    /// The address as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Which rows to read.
#[derive(Debug, Clone, Copy)]
pub enum Select<'a> {
    /// Every row, in the table's order.
    All,
    /// Every row that has one of these keys. A sink may give other rows too, where that is cheaper.
    Keys(&'a [Key]),
}

/// Rows read from a target, with one cell for each field that [`Target::bind`](super::Target::bind) returned.
#[derive(Debug, Clone, Default)]
pub struct LiveRows {
    values: Batch,
    addresses: Vec<Address>,
    /// Row and column, ascending.
    formulas: Vec<(usize, usize)>,
    /// Ascending.
    touched: Vec<usize>,
}

impl LiveRows {
    /// No rows yet, of `width` cells.
    pub fn new(width: usize) -> Self {
        Self { values: Batch::new(width), ..Self::default() }
    }

    /// Adds a cell to the row being built.
    pub fn push(&mut self, value: &Value<'_>) {
        self.values.push(value);
    }

    /// Says that a formula computes this cell of the row being built, so that it is never overwritten.
    pub fn mark_formula(&mut self, column: usize) {
        let cell = (self.len(), column);
        let at = self.formulas.partition_point(|earlier| *earlier < cell);
        self.formulas.insert(at, cell);
    }

    /// Says that someone else has worked on the row being built in ways that its cells do not show, so that undo never
    /// deletes it.
    pub fn mark_touched(&mut self) {
        self.touched.push(self.len());
    }

    /// Ends the row being built, filling it with blanks.
    pub fn end_row(&mut self, address: Address) {
        self.values.end_row(0);
        self.addresses.push(address);
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.addresses.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.addresses.is_empty()
    }

    /// One row, if there is one at `index`.
    pub fn row(&self, index: usize) -> Option<LiveRow<'_>> {
        Some(LiveRow { rows: self, cells: self.values.row(index)?, index })
    }

    /// The rows, in the order in which they were read.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = LiveRow<'_>> + DoubleEndedIterator {
        self.values.rows().enumerate().map(|(index, cells)| LiveRow { rows: self, cells, index })
    }
}

/// One of [`LiveRows`].
#[derive(Debug, Clone, Copy)]
pub struct LiveRow<'a> {
    rows: &'a LiveRows,
    cells: Row<'a>,
    index: usize,
}

impl<'a> LiveRow<'a> {
    /// Where the row is.
    pub fn address(self) -> &'a Address {
        &self.rows.addresses[self.index]
    }

    /// A cell's value.
    #[inline]
    pub fn get(self, column: usize) -> Value<'a> {
        self.cells.get(column)
    }

    /// Whether a formula computes this cell.
    #[inline]
    pub fn is_formula(self, column: usize) -> bool {
        self.rows.formulas.binary_search(&(self.index, column)).is_ok()
    }

    /// Whether the sink called [`LiveRows::mark_touched`] on it.
    pub fn is_touched(self) -> bool {
        self.rows.touched.binary_search(&self.index).is_ok()
    }
}
