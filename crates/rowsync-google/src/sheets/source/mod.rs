//! Reading a tab or a named range.

mod reader;
mod refresh;
mod settings;

use async_trait::async_trait;
use futures_util::stream;
use rowsync_core::source::{ReadRequest, Reading};
use rowsync_core::{Context, Error, Locale, Result, Source};
pub use settings::{ColumnChange, Dates, Header, SheetColumn, Values};

use super::windows::WINDOW_CELLS;
use crate::Google;
use reader::Reader;

/// A tab or a named range of a Google spreadsheet, as a source. It asks only for read access.
///
/// Empty rows are skipped. A cell that shows an error, such as `#N/A`, rejects its row if the job uses that cell.
#[derive(Debug, Clone)]
#[must_use]
pub struct SheetSource {
    google: Google,
    spreadsheet: String,
    tab: Option<String>,
    named_range: Option<String>,
    start_row: usize,
    row_count: Option<usize>,
    header: Option<Header>,
    values: Values,
    dates: Option<Dates>,
    columns: Vec<SheetColumn>,
    locale: Locale,
    window_cells: usize,
}

impl SheetSource {
    /// Reads the spreadsheet with this id or URL: the tab that the URL names, or else its only one.
    pub fn new(google: Google, spreadsheet: impl Into<String>) -> Self {
        Self {
            google,
            spreadsheet: spreadsheet.into(),
            tab: None,
            named_range: None,
            start_row: 1,
            row_count: None,
            header: None,
            values: Values::default(),
            dates: None,
            columns: Vec::new(),
            locale: Locale::default(),
            window_cells: WINDOW_CELLS,
        }
    }

    /// Reads the tab with this title.
    pub fn tab(self, title: impl Into<String>) -> Self {
        Self { tab: Some(title.into()), ..self }
    }

    /// Reads this named range in place of a tab.
    pub fn named_range(self, name: impl Into<String>) -> Self {
        Self { named_range: Some(name.into()), ..self }
    }

    /// Starts at this row, counted from 1 at the top of the tab or of the named range.
    pub fn start_row(self, start_row: usize) -> Self {
        Self { start_row, ..self }
    }

    /// Reads at most this many rows besides the header, empty ones included. The default is to read to the end.
    pub fn row_count(self, row_count: usize) -> Self {
        Self { row_count: Some(row_count), ..self }
    }

    /// Where the columns' names come from.
    pub fn header(self, header: Header) -> Self {
        Self { header: Some(header), ..self }
    }

    /// How cells are read.
    pub fn values(self, values: Values) -> Self {
        Self { values, ..self }
    }

    /// How dates are read. It cannot be set beside [`Values::Formatted`].
    pub fn dates(self, dates: Dates) -> Self {
        Self { dates: Some(dates), ..self }
    }

    /// Reads only these columns, in this order. The default is all of them.
    pub fn columns(self, columns: impl IntoIterator<Item = SheetColumn>) -> Self {
        Self { columns: columns.into_iter().collect(), ..self }
    }

    /// How text cells spell numbers and dates. With no time zone in it, date-times are in the spreadsheet's.
    pub fn locale(self, locale: Locale) -> Self {
        Self { locale, ..self }
    }

    /// The most cells of the grid to read in one request: 500,000 by default.
    pub fn window_cells(self, window_cells: usize) -> Self {
        Self { window_cells, ..self }
    }

    /// Checks that the settings fit together, without I/O. Every read does so too.
    pub fn check(&self) -> Result<()> {
        super::link::Link::parse(&self.spreadsheet)?;
        let too_fine = |column: &SheetColumn| column.precision.is_some_and(|digits| column.scale > Some(digits));
        let mistake = if self.tab.is_some() && self.named_range.is_some() {
            "a named range has its own tab. Set `tab` or `named_range`, not both"
        } else if self.values == Values::Formatted && self.dates.is_some() {
            "`values = \"formatted\"` reads dates as they are displayed. Remove `dates`, or change `values`"
        } else if self.header == Some(Header::RangeFirstRow) && self.named_range.is_none() {
            "`header = \"range-first-row\"` needs a `named_range`. Set one, or change `header`"
        } else if self.start_row == 0 {
            "rows count from 1. Set `start_row` to 1 or more"
        } else if self.columns.iter().any(too_fine) {
            "a column's `scale` is more than its `precision`, which counts all digits. Raise `precision`"
        } else {
            return Ok(());
        };
        Err(Error::fix_job("BAD_SETTING", mistake))
    }

    /// The names of all columns, whichever were chosen with [`Self::columns`].
    pub async fn headers(&self, context: &Context) -> Result<Vec<String>> {
        let reader = Reader::open(&self.clone().columns([]).row_count(1), context).await?;
        Ok(reader.schema().names().map(str::to_owned).collect())
    }
}

#[async_trait]
impl Source for SheetSource {
    async fn open(&self, request: &ReadRequest) -> Result<Reading> {
        let reader = Reader::open(self, &request.context).await?;
        let schema = reader.schema();
        let batches =
            stream::try_unfold(
                reader,
                |mut reader| async move { Ok(reader.next().await?.map(|batch| (batch, reader))) },
            );
        Ok(Reading::new(schema, batches))
    }
}
