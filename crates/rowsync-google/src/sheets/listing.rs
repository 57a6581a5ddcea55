//! What a spreadsheet holds, for a person to choose from.

use rowsync_core::{Context, Result};

use super::book::Document;
use super::letters;
use super::link::Link;
use crate::{Access, Google};

/// A spreadsheet's tabs and named ranges. [`SheetSource::headers`](crate::SheetSource::headers) lists their columns.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Spreadsheet {
    /// Its id.
    pub id: String,
    /// Its title.
    pub title: String,
    /// The tabs that have cells, in order.
    pub tabs: Vec<Tab>,
    /// Its named ranges.
    pub named_ranges: Vec<NamedRange>,
}

/// One tab of a [`Spreadsheet`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tab {
    /// Its id, which URLs call `gid`.
    pub id: u32,
    /// Its title.
    pub title: String,
    /// Whether it is hidden.
    pub hidden: bool,
    /// The rows of its grid, empty ones included.
    pub rows: usize,
    /// The columns of its grid, empty ones included.
    pub columns: usize,
}

/// One named range of a [`Spreadsheet`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct NamedRange {
    /// Its name.
    pub name: String,
    /// The title of its tab.
    pub tab: String,
    /// The cells that it covers now, as in `A1:C20`.
    pub cells: String,
}

impl Google {
    /// Lists the tabs and named ranges of the spreadsheet with this id or URL, in one request.
    pub async fn spreadsheet(&self, spreadsheet: &str, context: &Context) -> Result<Spreadsheet> {
        let link = Link::parse(spreadsheet)?;
        let document = Document { api: self.api(Access::SheetsReadOnly, context).await?, link };
        let book = document.book().await?;
        let tabs = book.grids().map(|sheet| &sheet.properties).map(|tab| Tab {
            id: tab.sheet_id,
            title: tab.title.clone(),
            hidden: tab.hidden,
            rows: tab.size.rows,
            columns: tab.size.columns,
        });
        let named_ranges = book.named_ranges.iter().filter_map(|named| {
            let tab = &book.by_id(named.range.sheet_id)?.properties;
            let (rows, columns) = (named.range.rows(), named.range.columns());
            let (left, right) = (letters(columns.start), letters(columns.end.min(tab.size.columns).checked_sub(1)?));
            let cells = format!("{left}{}:{right}{}", rows.start + 1, rows.end.min(tab.size.rows));
            Some(NamedRange { name: named.name.clone(), tab: tab.title.clone(), cells })
        });
        let (tabs, named_ranges) = (tabs.collect(), named_ranges.collect());
        Ok(Spreadsheet { id: document.link.id, title: book.properties.title, tabs, named_ranges })
    }
}
