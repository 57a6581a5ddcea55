//! A checked query, and how it picks, sorts and shows rows.

use std::cmp::Ordering;
use std::collections::HashSet;

use serde_json::Value;

use super::lex::Glyph;
use crate::salesforce::field::Field;
use crate::salesforce::store::Store;
use crate::salesforce::table::{Row, Table};
use crate::salesforce::value::fold;

pub(super) struct Query {
    pub table: usize,
    /// Empty for `COUNT()`.
    pub select: Vec<Path>,
    pub filter: Filter,
    pub order: Vec<Sort>,
    pub limit: usize,
    pub offset: usize,
}

/// A field of the queried object or of an ancestor.
#[derive(PartialEq, Eq)]
pub(super) struct Path {
    /// The table and the lookup field of each hop.
    pub lookups: Vec<(usize, usize)>,
    pub table: usize,
    pub position: usize,
}

pub(super) enum Filter {
    All(Vec<Filter>),
    Any(Vec<Filter>),
    Not(Box<Filter>),
    Test(Path, Test),
}

pub(super) enum Test {
    /// Folded values, with `None` for null.
    In(HashSet<Option<String>>),
    Beyond {
        bound: Value,
        side: Ordering,
        or_equal: bool,
    },
    Like(Vec<Glyph>),
}

pub(super) struct Sort {
    pub path: Path,
    pub descending: bool,
    pub nulls_last: bool,
}

impl Query {
    /// The slots of the selected rows, in order.
    pub fn slots(&self, store: &Store, with_deleted: bool) -> Vec<usize> {
        let table = &store.tables[self.table];
        let mut rows: Vec<_> = match self.filter.candidates(table).filter(|_| !with_deleted) {
            Some(mut slots) => {
                slots.sort_unstable();
                slots.dedup();
                slots.into_iter().filter_map(|slot| Some((slot, table.get(slot)?))).collect()
            }
            None => table.all().filter(|(_, row)| with_deleted || !row.deleted).collect(),
        };
        rows.retain(|(_, row)| self.filter.holds(store, row));
        for sort in self.order.iter().rev() {
            rows.sort_by(|(_, a), (_, b)| sort.compare(store, a, b));
        }
        rows.into_iter().skip(self.offset).take(self.limit).map(|(slot, _)| slot).collect()
    }

    /// A row with its selected fields, those of parents nested under their relationships.
    pub fn show(&self, store: &Store, row: &Row, version: u32) -> Value {
        let table = &store.tables[self.table];
        let mut shown = table.show(row, &[], version);
        'paths: for path in &self.select {
            let (mut at, mut place) = ((table, row), &mut shown);
            for &(table, lookup) in &path.lookups {
                let lookup = store.tables[table].field(lookup);
                place = &mut place[lookup.relationship_name.as_deref().unwrap_or_default()];
                let Some(parent) = parent(store, at, lookup) else {
                    continue 'paths;
                };
                at = parent;
                if place.is_null() {
                    *place = at.0.show(at.1, &[], version);
                }
            }
            let field = path.field(store);
            place[&field.name] = path.value(store, row).clone();
        }
        shown
    }
}

/// By name, since a polymorphic parent may be of another object than the one that the path was checked against.
fn value_of<'a>((table, row): (&Table, &'a Row), field: &Field) -> Option<&'a Value> {
    row.values.get(table.object.position(&field.name)?)
}

fn parent<'a>(store: &'a Store, child: (&Table, &Row), lookup: &Field) -> Option<(&'a Table, &'a Row)> {
    store.by_id(value_of(child, lookup)?.as_str()?)
}

impl Path {
    pub fn field<'a>(&self, store: &'a Store) -> &'a Field {
        store.tables[self.table].field(self.position)
    }

    fn value<'a>(&self, store: &'a Store, row: &'a Row) -> &'a Value {
        let Some(&(start, _)) = self.lookups.first() else {
            return &row.values[self.position];
        };
        let mut lookups = self.lookups.iter().map(|&(table, lookup)| store.tables[table].field(lookup));
        let ancestor = lookups.try_fold((&store.tables[start], row), |child, lookup| parent(store, child, lookup));
        ancestor.and_then(|ancestor| value_of(ancestor, self.field(store))).unwrap_or(&Value::Null)
    }
}

impl Filter {
    /// Live rows that include every match, if indexes can name them.
    fn candidates(&self, table: &Table) -> Option<Vec<usize>> {
        let lists: Option<Vec<_>> = match self {
            Self::All(terms) => return terms.iter().find_map(|term| term.candidates(table)),
            Self::Any(terms) => terms.iter().map(|term| term.candidates(table)).collect(),
            Self::Test(path, Test::In(keys)) if path.lookups.is_empty() => {
                keys.iter().map(|key| table.find(path.position, key.as_ref()?)).collect()
            }
            _ => None,
        };
        lists.map(|lists| lists.concat())
    }

    fn holds(&self, store: &Store, row: &Row) -> bool {
        match self {
            Self::All(terms) => terms.iter().all(|term| term.holds(store, row)),
            Self::Any(terms) => terms.iter().any(|term| term.holds(store, row)),
            Self::Not(term) => !term.holds(store, row),
            Self::Test(path, test) => test.passes(path.field(store), path.value(store, row)),
        }
    }
}

impl Test {
    fn passes(&self, field: &Field, value: &Value) -> bool {
        match self {
            Self::In(keys) => keys.contains(&fold(field, value)),
            Self::Beyond { bound, side, or_equal } => {
                compare(field, value, bound).is_some_and(|order| order == *side || (*or_equal && order.is_eq()))
            }
            Self::Like(pattern) => value.as_str().is_some_and(|text| like(pattern, &text.to_lowercase())),
        }
    }
}

impl Sort {
    fn compare(&self, store: &Store, a: &Row, b: &Row) -> Ordering {
        let (a, b) = (self.path.value(store, a), self.path.value(store, b));
        let (order, reversed) = match compare(self.path.field(store), a, b) {
            Some(order) => (order, self.descending),
            None => (b.is_null().cmp(&a.is_null()), self.nulls_last),
        };
        if reversed { order.reverse() } else { order }
    }
}

/// Null has no order. Dates and times are stored so that their text sorts.
fn compare(field: &Field, a: &Value, b: &Value) -> Option<Ordering> {
    match (a.as_f64(), b.as_f64()) {
        (Some(a), Some(b)) => a.partial_cmp(&b),
        _ => Some(fold(field, a)?.cmp(&fold(field, b)?)),
    }
}

fn like(pattern: &[Glyph], text: &str) -> bool {
    let text: Vec<char> = text.chars().collect();
    // Whether the pattern so far can match the first `n` characters, for each `n`.
    let mut reached = vec![false; text.len() + 1];
    reached[0] = true;
    for &glyph in pattern {
        if glyph == Glyph::AnyRun {
            for n in 1..reached.len() {
                reached[n] |= reached[n - 1];
            }
        } else {
            for n in (1..reached.len()).rev() {
                reached[n] = reached[n - 1] && (glyph == Glyph::AnyOne || glyph == Glyph::Is(text[n - 1]));
            }
            reached[0] = false;
        }
    }
    reached[text.len()]
}
