//! A test's handle on a spreadsheet.

use super::error::{Error, Result};
use super::model::book::{NEW_COLUMNS, NEW_ROWS};
use super::{Cell, File, Google, Tab};

/// What the API's callers may do with a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Access {
    /// Read and write.
    Editor,
    /// Read. A write gets 403.
    Viewer,
    /// Nothing: every call gets 403.
    NotShared,
    /// Nothing, since the file is an Excel workbook: every call gets 400.
    UploadedXlsx,
}

/// A piece of developer metadata.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Marker {
    /// Unique in the spreadsheet.
    pub id: u32,
    /// Its key.
    pub key: String,
    /// Its value, which may be empty.
    pub value: String,
    /// The id of the tab that it is on, or on a row or column of. `None` if it is on the spreadsheet.
    pub tab: Option<u32>,
}

/// A spreadsheet, as its owner sees it.
#[derive(Clone, Debug)]
pub struct Spreadsheet {
    pub(super) google: Google,
    pub(super) id: String,
}

impl Spreadsheet {
    #[track_caller]
    pub(super) fn with<T>(&self, act: impl FnOnce(&mut File) -> Result<T>) -> T {
        let outcome = self.google.state().files.get_mut(&self.id).ok_or_else(Error::not_found).and_then(act);
        match outcome {
            Ok(value) => value,
            Err(error) => panic!("{}", error.message),
        }
    }

    fn handle(&self, id: u32) -> Tab {
        Tab { spreadsheet: self.clone(), id }
    }

    /// Its id.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Its address in a browser.
    pub fn url(&self) -> String {
        self.with(|file| Ok(file.book.url()))
    }

    /// Adds a tab of 1000 by 26, or larger if `rows` needs it.
    #[track_caller]
    pub fn add_tab(&self, title: &str, rows: impl IntoIterator<Item: IntoIterator<Item: Into<Cell>>>) -> Tab {
        let tab = self.handle(self.with(|file| file.book.add_sheet(None, title, NEW_ROWS, NEW_COLUMNS)));
        tab.set_rows("A1", rows);
        tab
    }

    /// The tab with this title.
    #[track_caller]
    pub fn tab(&self, title: &str) -> Tab {
        self.handle(self.with(|file| {
            let id = file.book.titled(title).map(|sheet| sheet.id);
            id.ok_or_else(|| Error::invalid(format!("no tab has the title {title:?}")))
        }))
    }

    /// The titles of its tabs, in order.
    pub fn tab_titles(&self) -> Vec<String> {
        self.with(|file| Ok(file.book.sheets.iter().map(|sheet| sheet.title.clone()).collect()))
    }

    /// Changes what the API's callers may do with it.
    pub fn set_access(&self, access: Access) {
        self.set(|file| file.access = access);
    }

    /// Sets how many grid cells, empty or not, its tabs may have in all. The default is 20,000,000.
    pub fn set_cell_limit(&self, cells: usize) {
        self.set(|file| file.book.cell_limit = cells);
    }

    /// Sets the time zone that it reports. The default is `Etc/GMT`.
    pub fn set_time_zone(&self, zone: &str) {
        self.set(|file| file.book.time_zone = zone.into());
    }

    /// All its developer metadata, oldest first.
    pub fn markers(&self) -> Vec<Marker> {
        self.with(|file| {
            let markers = file.book.metadata.iter().map(|entry| Marker {
                id: entry.id,
                key: entry.key.clone(),
                value: entry.value.clone(),
                tab: entry.location.sheet(),
            });
            Ok(markers.collect())
        })
    }

    /// How many cell values clients have written since [`Self::reset_written`]. A cell counts each time it is
    /// written, changed or not, except that clearing a range counts only the cells that held something.
    pub fn cells_written(&self) -> usize {
        self.with(|file| Ok(file.written.len()))
    }

    /// Forgets what clients have written so far.
    pub fn reset_written(&self) {
        self.set(|file| file.written.clear());
    }

    /// Deletes it, so that every call gets 404.
    pub fn delete(self) {
        self.google.state().files.remove(&self.id);
    }

    fn set(&self, change: impl FnOnce(&mut File)) {
        self.with(|file| {
            change(file);
            Ok(())
        });
    }
}
