//! Packing rows into collections, and collections into requests.

use std::collections::VecDeque;

use super::{Row, order};
use crate::api::looks_like_reference;
use crate::schema::Binding;

pub(super) const PART_ROWS: usize = 200;
/// Five of these stay under the 50 MB that a request may take, even if JSON has to escape much of the text.
const PART_BYTES: usize = 4_000_000;

/// One collection: rows with one operation.
pub(super) struct Part {
    pub rows: Vec<Row>,
    /// It must not share a request.
    pub alone: bool,
    /// It met a governor limit while it shared one.
    pub was_crowded: bool,
}

impl Part {
    pub fn halves(mut self) -> impl Iterator<Item = Self> {
        let second = self.rows.split_off(self.rows.len().div_ceil(2));
        let halves = [self.rows, second].into_iter().filter(|rows| !rows.is_empty());
        halves.map(move |rows| Self { rows, alone: self.alone, was_crowded: false })
    }
}

/// The collections that are still to be sent.
pub(super) struct Queue(VecDeque<Part>);

impl Queue {
    pub fn new(binding: &Binding, mut rows: Vec<Row>) -> Self {
        let travels_alone = |row: &Row| row.has_text(binding, looks_like_reference);
        if rows.len() > PART_ROWS {
            order::group_by_parent(binding, &mut rows);
        }
        rows.sort_by_cached_key(|row| (row.operation, !travels_alone(row)));
        let (mut parts, mut bytes) = (VecDeque::<Part>::new(), 0);
        for row in rows {
            let size = row.text_bytes();
            bytes += size;
            let has_room = |part: &&mut Part| part.rows.len() < PART_ROWS && bytes <= PART_BYTES;
            match parts.back_mut().filter(has_room).filter(|part| part.rows[0].operation == row.operation) {
                Some(part) => part.rows.push(row),
                None => {
                    bytes = size;
                    parts.push_back(Part { alone: travels_alone(&row), rows: vec![row], was_crowded: false });
                }
            }
        }
        Self(parts)
    }

    pub fn rows(&self) -> usize {
        self.0.iter().map(|part| part.rows.len()).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Makes these the next to be sent.
    pub fn put_back(&mut self, parts: Vec<Part>) {
        parts.into_iter().rev().for_each(|part| self.0.push_front(part));
    }

    /// Makes the row at this place the next to be sent, by itself.
    pub fn single_out(&mut self, mut at: usize) {
        for part in &mut self.0 {
            if at < part.rows.len() {
                let rows = vec![part.rows.remove(at)];
                self.0.retain(|part| !part.rows.is_empty());
                return self.0.push_front(Part { rows, alone: true, was_crowded: false });
            }
            at -= part.rows.len();
        }
    }

    /// The collections of the next request, if there are any.
    pub fn take(&mut self, most_parts: usize, most_rows: usize) -> Option<Vec<Part>> {
        let mut call: Vec<Part> = Vec::new();
        while call.len() < most_parts {
            let fits = |part: &mut Part| call.first().is_none_or(|first| !first.alone && !part.alone);
            let Some(mut part) = self.0.pop_front_if(fits) else { break };
            if part.rows.len() > most_rows {
                self.0.push_front(Part { rows: part.rows.split_off(most_rows), ..part });
            }
            call.push(part);
        }
        Some(call).filter(|call| !call.is_empty())
    }
}
