//! Parts of a grid, and where they go when rows or columns move.

use std::ops::Range;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Axis {
    Rows,
    Columns,
}

impl Axis {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Rows => "row",
            Self::Columns => "column",
        }
    }
}

/// Zero-based with an exclusive end. A missing side is unbounded.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Span {
    pub start: Option<usize>,
    pub end: Option<usize>,
}

impl Span {
    pub fn first(self) -> usize {
        self.start.unwrap_or(0)
    }

    pub fn limit(self) -> usize {
        self.end.unwrap_or(usize::MAX)
    }

    pub fn contains(self, index: usize) -> bool {
        self.first() <= index && index < self.limit()
    }

    pub fn clip(self, count: usize) -> Range<usize> {
        self.first().min(count)..self.limit().min(count)
    }

    fn overlap(self, other: Self) -> Range<usize> {
        self.first().max(other.first())..self.limit().min(other.limit())
    }
}

impl From<Range<usize>> for Span {
    fn from(range: Range<usize>) -> Self {
        Self { start: Some(range.start), end: Some(range.end) }
    }
}

/// A range of one tab, as the API's `GridRange`.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(try_from = "GridRange", into = "GridRange")]
pub struct Area {
    pub sheet: u32,
    pub rows: Span,
    pub columns: Span,
}

impl Area {
    pub fn new(sheet: u32, rows: impl Into<Span>, columns: impl Into<Span>) -> Self {
        Self { sheet, rows: rows.into(), columns: columns.into() }
    }

    pub fn whole(sheet: u32) -> Self {
        Self::new(sheet, Span::default(), Span::default())
    }

    /// Whole rows or whole columns.
    pub fn lines(sheet: u32, axis: Axis, lines: Range<usize>) -> Self {
        let mut area = Self::whole(sheet);
        *area.span_mut(axis) = lines.into();
        area
    }

    pub fn span(mut self, axis: Axis) -> Span {
        *self.span_mut(axis)
    }

    fn span_mut(&mut self, axis: Axis) -> &mut Span {
        match axis {
            Axis::Rows => &mut self.rows,
            Axis::Columns => &mut self.columns,
        }
    }

    pub fn is_cell(self) -> bool {
        [self.rows, self.columns].iter().all(|span| span.end == Some(span.first() + 1))
    }

    pub fn overlap(self, other: Self) -> Option<Self> {
        let (rows, columns) = (self.rows.overlap(other.rows), self.columns.overlap(other.columns));
        (self.sheet == other.sheet && !rows.is_empty() && !columns.is_empty())
            .then(|| Self::new(self.sheet, rows, columns))
    }

    pub fn covers(self, other: Self) -> bool {
        self.overlap(other) == other.overlap(other)
    }

    /// Follows a shift of its tab, and says whether anything of it is left.
    pub fn follow(&mut self, sheet: u32, axis: Axis, shift: Shift) -> bool {
        if self.sheet != sheet {
            return true;
        }
        let span = self.span_mut(axis);
        shift.span(*span).map(|moved| *span = moved).is_some()
    }
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct GridRange {
    #[serde(skip_serializing_if = "Option::is_none")]
    sheet_id: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    start_row_index: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    end_row_index: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    start_column_index: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    end_column_index: Option<usize>,
}

impl TryFrom<GridRange> for Area {
    type Error = &'static str;

    fn try_from(range: GridRange) -> Result<Self, Self::Error> {
        let rows = Span { start: range.start_row_index, end: range.end_row_index };
        let columns = Span { start: range.start_column_index, end: range.end_column_index };
        for span in [rows, columns] {
            if span.first() > span.limit() {
                return Err("A range's end index cannot be before its start index");
            }
            if i32::try_from(span.end.unwrap_or(span.first())).is_err() {
                return Err("A range's indexes must be 32-bit integers");
            }
        }
        Ok(Self::new(range.sheet_id.unwrap_or(0), rows, columns))
    }
}

impl From<Area> for GridRange {
    fn from(area: Area) -> Self {
        Self {
            sheet_id: Some(area.sheet).filter(|id| *id != 0),
            start_row_index: area.rows.start,
            end_row_index: area.rows.end,
            start_column_index: area.columns.start,
            end_column_index: area.columns.end,
        }
    }
}

/// An [`Area`] clipped to its grid.
#[derive(Clone, Debug)]
pub struct Rect {
    pub sheet: u32,
    pub rows: Range<usize>,
    pub columns: Range<usize>,
}

impl Rect {
    pub fn area(&self) -> Area {
        Area::new(self.sheet, self.rows.clone(), self.columns.clone())
    }

    /// Each `(row, column)`, row by row.
    pub fn cells(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        let columns = self.columns.clone();
        self.rows.clone().flat_map(move |row| columns.clone().map(move |column| (row, column)))
    }
}

/// A change to a tab's rows or columns.
#[derive(Clone, Copy, Debug)]
pub enum Shift {
    Insert {
        at: usize,
        count: usize,
    },
    Delete {
        at: usize,
        count: usize,
    },
    /// `to` is where the first line is afterwards.
    Move {
        at: usize,
        count: usize,
        to: usize,
    },
}

impl Shift {
    pub fn index(self, index: usize) -> Option<usize> {
        self.span((index..index + 1).into()).map(Span::first)
    }

    pub fn span(self, span: Span) -> Option<Span> {
        match self {
            Self::Insert { at, count } => Some(Span {
                start: span.start.map(|start| if start >= at { start + count } else { start }),
                end: span.end.map(|end| if end > at || span.start >= Some(at) { end + count } else { end }),
            }),
            Self::Delete { at, count } => {
                let close = |edge: usize| edge - edge.saturating_sub(at).min(count);
                let span = Span { start: span.start.map(close), end: span.end.map(close) };
                (span.first() < span.limit()).then_some(span)
            }
            Self::Move { at, count, to } => match (Self::Delete { at, count }).span(span) {
                Some(rest) => Self::Insert { at: to, count }.span(rest),
                None => {
                    let carry = |edge: usize| (edge + to).saturating_sub(at);
                    Some((carry(span.first())..carry(span.limit())).into())
                }
            },
        }
    }

    /// Applies the shift to a list of lines. Inserted lines are copies of `new`.
    pub fn apply<T: Clone>(self, lines: &mut Vec<T>, new: T) {
        match self {
            Self::Insert { at, count } => drop(lines.splice(at..at, std::iter::repeat_n(new, count))),
            Self::Delete { at, count } => drop(lines.drain(at..at + count)),
            Self::Move { at, count, to } if to < at => lines[to..at + count].rotate_right(count),
            Self::Move { at, count, to } => lines[at..to + count].rotate_left(count),
        }
    }
}
