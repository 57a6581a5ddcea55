//! Strategies for rows, whole exports, and an export with the next day's.

use std::collections::HashSet;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::strategy::{NewTree, ValueTree};
use proptest::test_runner::TestRunner;

use super::{Table, any_value, or_blank, value};
use crate::{Column, Found, Key, KeyRule, Schema, Value};

type Cells = Vec<Value<'static>>;

/// A strategy for [`Table`]s, described column by column.
#[derive(Debug, Clone)]
pub struct Tables {
    columns: Vec<Column>,
    cells: Vec<BoxedStrategy<Value<'static>>>,
    key: Vec<usize>,
    max_rows: usize,
}

/// An export and the one after it, whose rows may come in another order.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct TwoDays {
    /// The first day's export.
    pub first: Table,
    /// The next day's.
    pub next: Table,
    /// How many rows only the next day has.
    pub added: usize,
    /// How many rows differ in one cell, which is never part of the key.
    pub changed: usize,
    /// How many rows only the first day has.
    pub removed: usize,
}

/// What happens to a row overnight.
#[derive(Debug, Clone)]
enum Overnight {
    Stays,
    Arrives,
    Leaves,
    /// It takes one of these cells.
    Changes(Index, Cells),
}

impl Default for Tables {
    fn default() -> Self {
        Self { columns: Vec::new(), cells: Vec::new(), key: Vec::new(), max_rows: 12 }
    }
}

impl Tables {
    /// Tables of no columns yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Tables of this schema, in which each cell is blank or any value of its column's type.
    pub fn of(schema: &Schema) -> Self {
        let cells = |column: &Column| column.kind.map_or_else(any_value, |kind| or_blank(value(kind)));
        Self { columns: schema.columns().to_vec(), cells: schema.columns().iter().map(cells).collect(), ..Self::new() }
    }

    /// Adds a column, or sets the values of the one that has this name. A regular expression and a range of integers
    /// are strategies too.
    #[must_use]
    pub fn column(mut self, name: &str, values: impl Strategy<Value: Into<Value<'static>>> + 'static) -> Self {
        let values = values.prop_map(Into::into).boxed();
        match self.schema().find(name) {
            Found::One(at) => self.cells[at] = values,
            _ => {
                self.columns.push(Column::new(name, None));
                self.cells.push(values);
            }
        }
        self
    }

    /// Makes these columns a key: no row has a blank in them, and no two rows have the same [`Key`].
    ///
    /// # Panics
    ///
    /// If one of them has not been added.
    #[must_use]
    pub fn key<'a>(self, columns: impl IntoIterator<Item = &'a str>) -> Self {
        let position = |name| match self.schema().find(name) {
            Found::One(at) => at,
            _ => panic!("the key names {name:?}, which is not one of the table's columns"),
        };
        Self { key: columns.into_iter().map(position).collect(), ..self }
    }

    /// Sets the most rows of a table, which is 12 by default.
    #[must_use]
    pub fn max_rows(self, max_rows: usize) -> Self {
        Self { max_rows, ..self }
    }

    /// The columns.
    pub fn schema(&self) -> Schema {
        Schema::new(self.columns.clone())
    }

    /// A strategy for one row's cells, whose key may be blank.
    pub fn row(&self) -> BoxedStrategy<Vec<Value<'static>>> {
        self.cells.clone().boxed()
    }

    /// A strategy for an export together with the next day's.
    pub fn two_days(&self) -> BoxedStrategy<TwoDays> {
        let overnight = prop_oneof![
            3 => Just(Overnight::Stays),
            1 => Just(Overnight::Arrives),
            1 => Just(Overnight::Leaves),
            2 => (any::<Index>(), self.row()).prop_map(|(column, cells)| Overnight::Changes(column, cells)),
        ];
        let tables = self.clone();
        vec((self.row(), overnight, 0..4_u8), 0..=self.max_rows).prop_map(move |rows| tables.days(rows)).boxed()
    }

    fn days(&self, rows: Vec<(Cells, Overnight, u8)>) -> TwoDays {
        let changeable: Vec<usize> = (0..self.columns.len()).filter(|at| !self.key.contains(at)).collect();
        let (mut first, mut next, mut changed, mut kept) = (Vec::new(), Vec::new(), 0, 0);
        let mut is_new = self.is_new();
        for (mut row, overnight, place) in rows.into_iter().filter(|(row, ..)| is_new(row)) {
            if !matches!(overnight, Overnight::Arrives) {
                first.push(row.clone());
                kept += usize::from(!matches!(overnight, Overnight::Leaves));
            }
            match overnight {
                Overnight::Leaves => continue,
                Overnight::Changes(column, cells) if !changeable.is_empty() => {
                    let at = *column.get(&changeable);
                    changed += usize::from(row[at] != cells[at]);
                    row[at] = cells[at].clone();
                }
                _ => {}
            }
            next.push((place, row));
        }
        next.sort_by_key(|(place, _)| *place);
        let (added, removed) = (next.len() - kept, first.len() - kept);
        let next = self.table(next.into_iter().map(|(_, row)| row).collect());
        TwoDays { first: self.table(first), next, added, changed, removed }
    }

    /// A test of whether a row has a key that no row before it had. Dropping the others keeps shrinking simple.
    fn is_new(&self) -> impl FnMut(&Cells) -> bool {
        let mut seen = HashSet::new();
        move |row| {
            let key = Key::new(self.key.iter().map(|&at| (KeyRule::Exact, row[at].borrowed())));
            self.key.is_empty() || key.is_ok_and(|key| seen.insert(key))
        }
    }

    fn table(&self, rows: Vec<Cells>) -> Table {
        Table { schema: self.schema(), rows }
    }
}

impl Strategy for Tables {
    type Tree = Box<dyn ValueTree<Value = Table>>;
    type Value = Table;

    fn new_tree(&self, runner: &mut TestRunner) -> NewTree<Self> {
        let tables = self.clone();
        let unique = move |rows: Vec<Cells>| tables.table(rows.into_iter().filter(tables.is_new()).collect());
        vec(self.row(), 0..=self.max_rows).prop_map(unique).boxed().new_tree(runner)
    }
}
