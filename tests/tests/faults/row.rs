//! The one table that every case syncs, and what people do to it.

use std::fmt;
use std::ops::{Index, IndexMut};

/// A target column. The source has the first three.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Column {
    Key,
    Name,
    /// The column that can keep edits.
    Status,
    /// Where removed rows are marked.
    Mark,
    /// People's own, which no job maps. It stands for all the columns that they insert, too.
    Note,
}

impl Column {
    pub const ALL: [Self; 5] = [Self::Key, Self::Name, Self::Status, Self::Mark, Self::Note];
    pub const MAPPED: [Self; 3] = [Self::Key, Self::Name, Self::Status];

    pub fn name(self) -> &'static str {
        ["key", "name", "status", "mark", "note"][self as usize]
    }

    pub fn named(name: &str) -> Self {
        Self::ALL.into_iter().find(|column| column.name() == name).unwrap_or(Self::Note)
    }
}

/// How all that people type starts, and nothing that a source holds.
pub const TYPED: &str = "typed";

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Row(pub [String; 5]);

impl Row {
    /// A row of these cells, from the left.
    pub fn of(cells: impl IntoIterator<Item: Into<String>>) -> Self {
        let mut cells = cells.into_iter();
        Self(std::array::from_fn(|_| cells.next().map(Into::into).unwrap_or_default()))
    }

    pub fn key(&self) -> &str {
        &self[Column::Key]
    }

    pub fn with(mut self, column: Column, text: &str) -> Self {
        self[column] = text.to_owned();
        self
    }
}

impl Index<Column> for Row {
    type Output = String;

    fn index(&self, column: Column) -> &String {
        &self.0[column as usize]
    }
}

impl IndexMut<Column> for Row {
    fn index_mut(&mut self, column: Column) -> &mut String {
        &mut self.0[column as usize]
    }
}

impl fmt::Debug for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.join("|"))
    }
}

/// Rows written as `a,Ada,new / b,Bo,old`.
pub fn rows(text: &str) -> Vec<Row> {
    text.split(" / ").map(|row| Row::of(row.split(','))).collect()
}

/// What a person does to the target.
#[derive(Debug, Clone)]
pub enum Edit {
    /// Types into every row that has this key.
    Type {
        key: String,
        column: Column,
        text: String,
    },
    /// Inserts a row above the one at this position, or at the end.
    InsertRow {
        at: usize,
        row: Row,
    },
    /// Deletes every row that has this key.
    DeleteRow {
        key: String,
    },
    Sort {
        column: Column,
        descending: bool,
    },
    /// Inserts an empty column with this header, left of the one at this position.
    InsertColumn {
        at: usize,
        header: String,
    },
}

impl Edit {
    pub fn typing(key: &str, column: Column, text: &str) -> Self {
        Self::Type { key: key.to_owned(), column, text: format!("{TYPED} {text}") }
    }

    pub fn apply(&self, rows: &mut Vec<Row>) {
        match self {
            Self::Type { key, column, text } => {
                rows.iter_mut().filter(|row| row.key() == key).for_each(|row| row[*column] = text.clone());
            }
            Self::InsertRow { at, row } => rows.insert(rows.len().min(*at), row.clone()),
            Self::DeleteRow { key } => rows.retain(|row| row.key() != key),
            Self::Sort { column, descending: false } => rows.sort_by(|a, b| a[*column].cmp(&b[*column])),
            Self::Sort { column, descending: true } => rows.sort_by(|a, b| b[*column].cmp(&a[*column])),
            Self::InsertColumn { .. } => {}
        }
    }
}
