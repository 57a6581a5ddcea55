//! The columns of a source.

use crate::{Found, Kind, Locale, find_name};

/// One column of a source.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Column {
    /// The name in the header. It may be empty, or be shared with another column.
    pub name: String,
    /// The type of every value that is not blank, or `None` where cells differ, as in a spreadsheet.
    pub kind: Option<Kind>,
    /// How its text spells numbers and dates.
    pub locale: Locale,
}

impl Column {
    /// A column with the default locale.
    pub fn new(name: impl Into<String>, kind: Option<Kind>) -> Self {
        Self { name: name.into(), kind, locale: Locale::default() }
    }
}

/// The columns of a source, in order.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Schema {
    columns: Vec<Column>,
}

impl Schema {
    /// A schema of these columns.
    pub fn new(columns: impl IntoIterator<Item = Column>) -> Self {
        Self { columns: columns.into_iter().collect() }
    }

    /// A schema of columns whose cells may be of any type.
    pub fn untyped(names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self::new(names.into_iter().map(|name| Column::new(name, None)))
    }

    /// Gives every column this locale.
    #[must_use]
    pub fn with_locale(mut self, locale: &Locale) -> Self {
        self.columns.iter_mut().for_each(|column| column.locale = locale.clone());
        self
    }

    /// The columns.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The columns' names.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.columns.iter().map(|column| column.name.as_str())
    }

    /// Finds a column as [`find_name`] does.
    pub fn find(&self, name: &str) -> Found {
        find_name(name, self.names())
    }
}
