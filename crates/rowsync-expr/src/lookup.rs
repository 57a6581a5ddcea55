//! A joined table, indexed by its key.

use std::collections::HashMap;
use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use rowsync_core::{Batch, Error, KeyRule, Locale, Problem, Result, Row, Value};

use crate::eval::{Frame, Link, Node, Outcome, Run, Scratch};
use crate::{Duplicates, Join, Missing};

/// A join whose expressions have been checked.
pub(crate) struct CheckedJoin {
    /// The key of a row of the main source.
    pub left: Vec<Node>,
    /// The key of a row of the table.
    pub right: Vec<Node>,
    pub filter: Option<Node>,
    /// The table's columns that expressions read.
    pub kept: Vec<usize>,
}

pub(crate) struct Lookup {
    name: String,
    pub missing: Missing,
    rule: KeyRule,
    left: Vec<Node>,
    /// One row for each key, with only the kept columns.
    rows: Batch,
    keys: Keys,
    index: HashTable<u32>,
    hasher: RandomState,
    /// The rows whose key is repeated, or whose filter failed.
    unusable: HashMap<u32, Problem>,
    /// The first row whose key could not be read. Any key that is not found may be that row's.
    unreadable: Option<Problem>,
}

/// Keys end to end, in the order of their rows.
struct Keys {
    text: String,
    bounds: Vec<usize>,
}

impl Keys {
    #[inline]
    fn get(&self, row: u32) -> &[u8] {
        &self.text.as_bytes()[self.bounds[row as usize]..self.bounds[row as usize + 1]]
    }
}

impl Lookup {
    /// Indexes a table, freeing each batch once the columns in use are copied from it.
    pub fn new(join: &Join, checked: CheckedJoin, batches: Vec<Batch>, run: &Run) -> Result<Self> {
        let size: usize = batches.iter().map(Batch::len).sum();
        if u32::try_from(size).is_err() {
            let message = format!("the table of the join {:?} has more than {} rows", join.name, u32::MAX);
            return Err(Error::fix_data("TOO_MANY_ROWS", message));
        }
        let CheckedJoin { left, right, filter, kept } = checked;
        let mut lookup = Self {
            name: join.name.clone(),
            missing: join.missing,
            rule: if join.match_case { KeyRule::Exact } else { KeyRule::IgnoreCase },
            left,
            rows: Batch::with_buffer(kept.len(), size, String::new()),
            keys: Keys { text: String::new(), bounds: vec![0] },
            index: HashTable::with_capacity(size),
            hasher: RandomState::default(),
            unusable: HashMap::new(),
            unreadable: None,
        };
        let (mut scratch, mut key) = (Scratch::default(), String::new());
        for batch in batches {
            for row in batch.rows() {
                scratch.clear();
                let frame = Frame::of(row, run, &scratch);
                let wanted = filter.as_ref().map_or(Ok(true), |filter| filter.holds(&frame));
                let keyed = match row.rejection() {
                    Some(problem) => Err(problem.clone()),
                    None if wanted == Ok(false) => continue,
                    None => lookup.write_key(&right, &frame, &mut key),
                };
                match keyed {
                    Ok(true) => lookup.add(row, &key, &kept, wanted.err(), join.duplicates)?,
                    Ok(false) => {}
                    Err(problem) => _ = lookup.unreadable.get_or_insert_with(|| on_line(row, &problem)),
                }
            }
        }
        Ok(lookup)
    }

    fn add(
        &mut self,
        row: Row<'_>,
        key: &str,
        kept: &[usize],
        fault: Option<Problem>,
        twice: Duplicates,
    ) -> Result<()> {
        let (keys, hasher, at) = (&self.keys, &self.hasher, self.rows.len() as u32);
        let is_key = |other: &u32| keys.get(*other) == key.as_bytes();
        match self.index.entry(hasher.hash_one(key.as_bytes()), is_key, |other| hasher.hash_one(keys.get(*other))) {
            Entry::Vacant(entry) => _ = entry.insert(at),
            Entry::Occupied(entry) => {
                let first = *entry.get();
                return self.repeated(first, row, twice);
            }
        }
        self.keys.text.push_str(key);
        self.keys.bounds.push(self.keys.text.len());
        for &column in kept {
            match row.try_get(column) {
                Ok(value) => self.rows.push(&value),
                Err(problem) => self.rows.push_failed(on_line(row, problem)),
            }
        }
        self.rows.end_row(row.line());
        if let Some(problem) = fault {
            let message = format!("the filter of the join {:?} failed on {}", self.name, on_line(row, &problem));
            self.unusable.insert(at, Problem::new("BAD_LOOKUP_ROW", message));
        }
        Ok(())
    }

    fn repeated(&mut self, first: u32, again: Row<'_>, twice: Duplicates) -> Result<()> {
        let lines = (self.rows.row(first as usize).map_or(0, Row::line), again.line());
        let message =
            || format!("the table of the join {:?} has the same key on lines {} and {}", self.name, lines.0, lines.1);
        match twice {
            Duplicates::First => {}
            Duplicates::Reject => {
                _ = self.unusable.entry(first).or_insert_with(|| Problem::new("DUPLICATE_LOOKUP_KEY", message()))
            }
            Duplicates::Error => {
                let advice =
                    "Remove one, or set the join's `filter`, `match_case`, or `duplicates` to \"reject\" or \"first\"";
                return Err(Error::fix_data("DUPLICATE_LOOKUP_KEY", format!("{}. {advice}", message())));
            }
        }
        Ok(())
    }

    /// Writes a key over `key`, and tells whether it has all its parts.
    #[inline]
    fn write_key(&self, parts: &[Node], frame: &Frame<'_>, key: &mut String) -> Outcome<bool> {
        key.clear();
        for part in parts {
            let text = match part.plain_text(frame) {
                Some(text) => text,
                None => frame.spell(part.value(frame)?)?,
            };
            if text.trim_start().is_empty() {
                return Ok(false);
            }
            let written = self.rule.write(Value::Text(text.into()), &Locale::default(), key, 0);
            written.map_err(|problem| part.origin.blame(&problem))?;
        }
        Ok(true)
    }

    /// Looks up the frame's row, with `key` as room for its key.
    #[inline]
    pub fn find(&self, frame: &Frame<'_>, key: &mut String) -> Link {
        match self.write_key(&self.left, frame, key) {
            Ok(true) => {}
            Ok(false) => return self.miss(frame, None),
            Err(problem) => return Link::Failed(problem),
        }
        let key = key.as_bytes();
        match self.index.find(self.hasher.hash_one(key), |row| self.keys.get(*row) == key) {
            Some(&row) if self.unusable.is_empty() => Link::Row(row as usize),
            Some(&row) => self.unusable.get(&row).map_or(Link::Row(row as usize), |why| Link::Failed(why.clone())),
            None => self.miss(frame, self.unreadable.as_ref()),
        }
    }

    fn miss(&self, frame: &Frame<'_>, unreadable: Option<&Problem>) -> Link {
        if unreadable.is_none() && self.missing != Missing::Reject {
            return Link::Missed;
        }
        let part = |part: &Node| {
            let value = part.value(frame).unwrap_or_default().quoted();
            part.origin.blame(&Problem::new("", value)).to_string()
        };
        let key = self.left.iter().map(part).collect::<Vec<_>>().join(", ");
        let message = format!("the join {:?} has no match for {key}", self.name);
        Link::Failed(match unreadable {
            Some(problem) => Problem::new("BAD_LOOKUP_ROW", format!("{message}, unless it is {problem}")),
            None => Problem::new("NO_MATCH", message),
        })
    }

    #[inline]
    pub fn cell(&self, row: usize, column: usize) -> Result<Value<'_>, &Problem> {
        self.rows.row(row).map_or(Ok(Value::Blank), |row| row.try_get(column))
    }
}

fn on_line(row: Row<'_>, problem: &Problem) -> Problem {
    Problem::new(problem.code().to_owned(), format!("line {} of the lookup table: {problem}", row.line()))
}
