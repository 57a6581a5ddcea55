//! Finding the column that a reference means.

use std::collections::HashMap;
use std::ops::Range;

use rowsync_core::{Column, Found, Schema, find_name, nearest_name};

use super::{Checker, unknown};
use crate::column_ref;
use crate::diagnostic::Mistake;
use crate::eval::{Node, Op, Origin};
use crate::syntax::Reference;

/// The columns that an expression may read.
#[derive(Clone, Copy)]
pub(crate) enum Scope {
    /// None at all.
    Constant,
    /// Those of the main source, and of this many joins.
    Main(usize),
    /// Those of one join's own table.
    Lookup(usize),
}

/// The main source or a joined one.
pub(crate) struct Table<'a> {
    join: Option<&'a str>,
    /// Unknown until the source is opened.
    schema: Option<&'a Schema>,
    /// What each exact name finds, so that checking a wide table's mapping takes linear time.
    exact: HashMap<&'a str, Found>,
    /// The columns that expressions read through the join.
    pub kept: Vec<usize>,
}

impl<'a> Table<'a> {
    pub fn new(join: Option<&'a str>, schema: Option<&'a Schema>) -> Self {
        let mut exact = HashMap::new();
        for (at, name) in schema.into_iter().flat_map(Schema::names).enumerate() {
            let found = exact.entry(name.trim()).or_insert(Found::None);
            *found = match *found {
                Found::None => Found::One(at),
                Found::One(first) => Found::Many(first, at),
                many => many,
            };
        }
        Self { join, schema, exact, kept: Vec::new() }
    }

    /// The column of that name, or `None` while there is no schema.
    pub fn find(&self, name: &str, span: &Range<usize>) -> Result<Option<(usize, &'a Column)>, Mistake> {
        let Some(schema) = self.schema else { return Ok(None) };
        let table = || self.join.map_or("the source".to_owned(), |join| format!("the table of the join {join:?}"));
        match self.exact.get(name.trim()).copied().unwrap_or_else(|| schema.find(name)) {
            Found::One(at) => Ok(Some((at, &schema.columns()[at]))),
            Found::Many(a, b) => {
                let message = format!("{} has {name:?} twice, as columns {} and {}", table(), a + 1, b + 1);
                Err(Mistake::new(span.clone(), message).help("rename one of them").code("AMBIGUOUS_COLUMN"))
            }
            Found::None => {
                let mut mistake = Mistake::new(span.clone(), format!("{} has no column {name:?}", table()));
                mistake.help =
                    nearest_name(name, schema.names()).map(|near| format!("did you mean {}?", column_ref(near)));
                Err(mistake.code("MISSING_COLUMN"))
            }
        }
    }

    fn spell(&self, name: &str) -> String {
        self.join.map_or(String::new(), |join| format!("{join}.")) + &column_ref(name.trim())
    }
}

impl Checker<'_> {
    pub(super) fn column(&mut self, reference: &Reference, scope: Scope, span: &Range<usize>) -> Result<Node, Mistake> {
        let refuse = |message: &str| Err(Mistake::new(span.clone(), message));
        let named = reference.join.as_deref().map(|name| self.join(name, span)).transpose()?;
        let table = match (scope, named) {
            (Scope::Constant, _) => return refuse("this value is the same for every row, and cannot read a column"),
            (Scope::Main(_), None) => &self.main,
            (Scope::Main(made), Some(join)) if join < made => &self.joins[join],
            (Scope::Main(_), Some(_)) => return refuse("a join can only use the joins before it"),
            (Scope::Lookup(own), _) if named.is_none_or(|join| join == own) => &self.joins[own],
            (Scope::Lookup(_), _) => return refuse("a join's filter can only read the join's own table"),
        };
        let found =
            table.find(&reference.name, span).map_err(|mistake| self.elsewhere(&reference.name, scope, mistake))?;
        let Some((at, column)) = found else { return Ok(unknown()) };
        let origin =
            Origin { locale: column.locale.clone(), columns: vec![table.spell(&column.name).into()], clock: false };
        let op = match (scope, named) {
            (Scope::Main(_), Some(join)) => {
                let kept = &mut self.joins[join].kept;
                let slot = kept.iter().position(|kept| *kept == at).unwrap_or(kept.len());
                kept.extend((slot == kept.len()).then_some(at));
                Op::Joined(join, slot)
            }
            _ => Op::Column(at),
        };
        Ok(Node { op, args: Vec::new(), kind: column.kind, origin })
    }

    fn join(&self, name: &str, span: &Range<usize>) -> Result<usize, Mistake> {
        let names = self.joins.iter().filter_map(|table| table.join);
        match find_name(name, names.clone()) {
            Found::One(at) | Found::Many(at, _) => Ok(at),
            Found::None => {
                let mut mistake =
                    Mistake::new(span.start..span.start + name.len(), format!("there is no join {name:?}"));
                mistake.help = nearest_name(name, names).map(|near| format!("did you mean {near}?"));
                Err(mistake)
            }
        }
    }

    /// Points to another table that has a column which this one lacks.
    fn elsewhere(&self, name: &str, scope: Scope, mistake: Mistake) -> Mistake {
        let (Scope::Main(made), "MISSING_COLUMN") = (scope, mistake.code) else { return mistake };
        let has_it = |table: &&Table<'_>| table.schema.is_some_and(|schema| schema.find(name) != Found::None);
        match std::iter::once(&self.main).chain(&self.joins[..made]).find(has_it) {
            Some(table) => mistake.help(format!("did you mean {}?", table.spell(name))),
            None => mistake,
        }
    }
}
