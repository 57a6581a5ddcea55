//! Writing to a tab that people work in.
//!
//! A run reads the whole tab into a `Table`, turns the plan's changes into `Edits`, and sends those as one batch with a
//! marker. It then reads the tab again. Sheets has no compare-and-swap, so this is how it learns that rows had moved
//! under the write, and the repair is one more batch of the same kind.

mod column;
mod edits;
mod header;
mod limits;
mod marker;
mod moves;
mod note;
mod repair;
mod replace;
mod requests;
mod table;
mod target;
mod writer;

use async_trait::async_trait;
use rowsync_core::sink::{Action, Profile, Target, WriteSpec};
use rowsync_core::{Compare, Error, Result, Sink};

use super::link::Link;
use super::windows::WINDOW_CELLS;
use crate::Google;
use target::OpenTab;

/// A tab of a Google spreadsheet, as a target.
///
/// Columns are found by their headers on every run. Only cells that differ are written, and new rows are inserted below
/// the last one, so that formats, notes, filters and other columns stay as people left them.
#[derive(Debug, Clone)]
#[must_use]
pub struct SheetSink {
    google: Google,
    spreadsheet: String,
    tab: Option<String>,
    header_row: usize,
    cell_limit: usize,
    request_bytes: usize,
    window_cells: usize,
}

impl SheetSink {
    /// Writes to the spreadsheet with this id or URL: to the tab that the URL names, or else to its only one.
    pub fn new(google: Google, spreadsheet: impl Into<String>) -> Self {
        Self {
            google,
            spreadsheet: spreadsheet.into(),
            tab: None,
            header_row: 1,
            cell_limit: 20_000_000,
            request_bytes: 8_000_000,
            window_cells: WINDOW_CELLS,
        }
    }

    /// Writes to the tab with this title. A job's first run creates it if it is missing, and later runs follow it when
    /// it is renamed.
    pub fn tab(self, title: impl Into<String>) -> Self {
        Self { tab: Some(title.into()), ..self }
    }

    /// The row that names the columns, counted from 1, which is the default.
    pub fn header_row(self, header_row: usize) -> Self {
        Self { header_row, ..self }
    }

    /// The most cells that the spreadsheet may grow to, empty ones included. The default is Google's 20,000,000.
    pub fn cell_limit(self, cell_limit: usize) -> Self {
        Self { cell_limit, ..self }
    }

    /// The most bytes to write in one request: 8,000,000 by default. A change that fits is atomic.
    pub fn request_bytes(self, request_bytes: usize) -> Self {
        Self { request_bytes, ..self }
    }

    /// The most cells of the grid to read in one request: 500,000 by default.
    pub fn window_cells(self, window_cells: usize) -> Self {
        Self { window_cells, ..self }
    }

    /// Checks the settings, without I/O. Every run does so too.
    pub fn check(&self) -> Result<()> {
        Link::parse(&self.spreadsheet)?;
        let mistake = if !(1..=self.cell_limit).contains(&self.header_row) {
            "`header_row` is not a row that a tab can have. Rows count from 1"
        } else if self.tab.as_ref().is_some_and(|title| title.trim().is_empty() || title.chars().count() > 100) {
            "a tab's title has from 1 to 100 characters. Correct `tab`"
        } else {
            return Ok(());
        };
        Err(Error::fix_job("BAD_SETTING", mistake))
    }
}

#[async_trait]
impl Sink for SheetSink {
    fn profile(&self) -> Profile {
        let link = Link::parse(&self.spreadsheet).ok();
        let id = link.as_ref().map_or("that the job names", |link| &link.id);
        let mut profile = Profile::new(match (&self.tab, link.as_ref().and_then(|link| link.gid)) {
            (Some(title), _) => format!("tab {title:?} of spreadsheet {id}"),
            (None, Some(gid)) => format!("tab {gid} of spreadsheet {id}"),
            (None, None) => format!("spreadsheet {id}"),
        });
        (profile.actions, profile.compare) = (Action::ALL, Compare::Live);
        (profile.undo, profile.reads, profile.upserts, profile.fenced) = (true, true, false, true);
        profile
    }

    async fn open(&self, spec: &WriteSpec) -> Result<Box<dyn Target>> {
        self.check()?;
        Ok(Box::new(OpenTab::open(self.clone(), spec.clone()).await?))
    }
}
