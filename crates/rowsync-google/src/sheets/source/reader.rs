//! One read of a [`SheetSource`].

use std::ops::Range;
use std::sync::Arc;

use rowsync_core::sink::Field;
use rowsync_core::{
    Batch, Column, Context, Error, Found, Kind, Locale, Problem, Result, Schema, Value, blocking, find_name,
    nearest_name,
};

use super::{Dates, Header, SheetColumn, SheetSource, Values};
use crate::Access;
use crate::sheets::book::{Area, Book, Document, Sheet};
use crate::sheets::cell::{Cell, Content, Format, Row, decimal};
use crate::sheets::link::Link;
use crate::sheets::windows::{Also, Windows};
use crate::sheets::{half_replaced, letters};

pub(super) struct Reader {
    windows: Windows,
    /// Windows that were read to find the columns, the last one first.
    ahead: Vec<(usize, Vec<Row>)>,
    table: Arc<Table>,
}

/// How rows of cells become a batch.
struct Table {
    rows: Range<usize>,
    /// The columns that the tab or the named range has, from the first to the last with a name.
    span: Range<usize>,
    columns: Vec<(usize, Field)>,
    values: Values,
    dates: Dates,
    locale: Locale,
}

impl Reader {
    pub async fn open(source: &SheetSource, context: &Context) -> Result<Self> {
        source.check()?;
        let link = Link::parse(&source.spreadsheet)?;
        let document = Document { api: source.google.api(Access::SheetsReadOnly, context).await?, link };
        let book = document.book().await?;
        let (sheet, area) = match &source.named_range {
            Some(name) => named_range(&book, name)?,
            None => (book.tab(source.tab.as_deref(), document.link.gid)?, Area::default()),
        };
        let (header, rows) = source.rows_in(area.rows());
        let (values, dates) = (source.values, source.dates.unwrap_or_default());
        let also =
            if values == Values::Formatted || dates == Dates::Formatted { Also::Formatted } else { Also::Nothing };
        let all = header.unwrap_or(rows.start)..rows.end.max(header.map_or(0, |header| header + 1));
        let mut windows = Windows::new(&document, sheet, all, also, source.window_cells);

        // With no header, only the last window shows how many columns there are.
        let mut ahead = Vec::new();
        while (header.is_none() || ahead.is_empty())
            && let Some(window) = read(&mut windows).await?
        {
            ahead.insert(0, window);
        }
        let mut read_rows = ahead.iter().flat_map(|(_, rows)| rows);
        let within = |width: usize| area.columns().start..area.columns().end.min(width);
        let (span, names): (_, Vec<String>) = match header {
            Some(header) => {
                let row = read_rows.next().cloned().unwrap_or_default();
                let names: Vec<_> = within(row.width()).map(|column| row.get(column).value().to_string()).collect();
                if names.iter().all(|name| name.trim().is_empty()) {
                    let (number, title) = (header + 1, &sheet.properties.title);
                    let message =
                        format!("row {number} of tab {title:?} names no column. Set `header` and `start_row`");
                    return Err(Error::fix_job("NO_HEADER", message));
                }
                (within(row.width()), names)
            }
            None => {
                let span = within(read_rows.map(Row::width).max().unwrap_or(0));
                (span.clone(), span.map(letters).collect())
            }
        };
        let columns =
            choose(&source.columns, &names)?.into_iter().map(|(at, field)| (span.start + at, field)).collect();
        let mut locale = source.locale.clone();
        locale.time_zone = locale.time_zone.or(book.time_zone());
        Ok(Self { windows, ahead, table: Arc::new(Table { rows, span, columns, values, dates, locale }) })
    }

    pub fn schema(&self) -> Schema {
        let columns = self.table.columns.iter().map(|(_, field)| Column::new(&field.name, field.kind));
        Schema::new(columns).with_locale(&self.table.locale)
    }

    pub async fn next(&mut self) -> Result<Option<Batch>> {
        let window = match self.ahead.pop() {
            Some(window) => Some(window),
            None => read(&mut self.windows).await?,
        };
        let Some((start, rows)) = window else { return Ok(None) };
        let table = Arc::clone(&self.table);
        blocking(move || Some(table.batch(start, &rows))).await
    }
}

async fn read(windows: &mut Windows) -> Result<Option<(usize, Vec<Row>)>> {
    let was_half_replaced = windows.half_replaced;
    let window = windows.next().await?;
    if was_half_replaced || windows.half_replaced {
        return Err(half_replaced(&windows.tab.title));
    }
    Ok(window)
}

fn named_range<'a>(book: &'a Book, name: &str) -> Result<(&'a Sheet, Area)> {
    let names = book.named_ranges.iter().map(|named| named.name.as_str());
    let found = match find_name(name, names.clone()) {
        Found::One(at) => book.named_ranges.get(at),
        Found::None | Found::Many(..) => None,
    };
    found.and_then(|named| Some((book.by_id(named.range.sheet_id)?, named.range))).ok_or_else(|| {
        let message = format!("the spreadsheet has no named range {name:?}. {}", hint(name, names, "`named_range`"));
        Error::fix_job("NO_NAMED_RANGE", message)
    })
}

fn hint<'a>(name: &str, names: impl Iterator<Item = &'a str>, setting: &str) -> String {
    nearest_name(name, names).map_or_else(|| format!("Correct {setting}"), |near| format!("Did you mean {near:?}?"))
}

/// The position among `names`, and the field, of each column to read.
fn choose(chosen: &[SheetColumn], names: &[String]) -> Result<Vec<(usize, Field)>> {
    if chosen.is_empty() {
        return Ok(names.iter().map(|name| Field::new(name, None)).enumerate().collect());
    }
    let names = names.iter().map(String::as_str);
    let (mut columns, mut problems) = (Vec::new(), Vec::new());
    for column in chosen {
        let name = &column.name;
        match find_name(name, names.clone()) {
            Found::One(at) => columns.push((at, column.field())),
            Found::Many(a, b) => {
                problems.push(format!("the source has {name:?} twice, as columns {} and {}. Rename one", a + 1, b + 1));
            }
            Found::None => {
                problems.push(format!("the source has no column {name:?}. {}", hint(name, names.clone(), "`columns`")));
            }
        }
    }
    if problems.is_empty() { Ok(columns) } else { Err(Error::fix_job("MISSING_COLUMN", problems.join("\n"))) }
}

impl SheetSource {
    /// The header's row and the rows of data, given those of the tab or the named range.
    fn rows_in(&self, all: Range<usize>) -> (Option<usize>, Range<usize>) {
        let start = all.start.saturating_add(self.start_row - 1).min(u32::MAX as usize);
        let header = match self.header {
            Some(Header::None) => None,
            Some(Header::FirstRow) => Some(0),
            Some(Header::StartRow) => Some(start),
            Some(Header::RangeFirstRow) | None => Some(all.start),
        };
        let first = start.max(header.map_or(0, |header| header + 1));
        (header, first..all.end.min(first.saturating_add(self.row_count.unwrap_or(usize::MAX))))
    }
}

impl SheetColumn {
    pub(super) fn field(&self) -> Field {
        let mut field = Field::new(self.rename.as_ref().unwrap_or(&self.name), self.kind);
        (field.length, field.precision, field.scale) = (self.length, self.precision, self.scale);
        field
    }
}

impl Table {
    fn batch(&self, start: usize, rows: &[Row]) -> Batch {
        let mut batch = Batch::new(self.columns.len());
        for (at, row) in (start..).zip(rows).filter(|(at, row)| self.rows.contains(at) && self.is_record(row)) {
            for (column, field) in &self.columns {
                match self.value(row.get(*column), field).and_then(|value| field.fit(value, &self.locale)) {
                    Ok(value) => batch.push(&value),
                    Err(problem) => batch.push_failed(problem),
                }
            }
            batch.end_row(at as u64 + 1);
        }
        batch
    }

    /// Whether it shows a value of its own. Unticked checkboxes come with the row, and so do formulas that work on it.
    fn is_record(&self, row: &Row) -> bool {
        let shows = |cell: &Cell| match &cell.entered {
            Content::Formula(formula) if formula.reads_its_row() && !formula.is_array() => false,
            Content::Formula(_) if self.values == Values::Formula => true,
            _ => !(cell.unticked || cell.content().is_ok_and(Content::is_blank)),
        };
        // A named range can be the formulas beside the data.
        let is_beside_data = || row.is_real() && self.span.clone().any(|column| row.get(column).entered.is_formula());
        self.span.clone().any(|column| shows(row.get(column))) || is_beside_data()
    }

    fn value<'a>(&self, cell: &'a Cell, field: &Field) -> Result<Value<'a>, Problem> {
        if let (Values::Formula, Content::Formula(formula)) = (self.values, &cell.entered) {
            return Ok(formula.text.as_ref().into());
        }
        let content = cell
            .content()
            .map_err(|error| Problem::new("CELL_ERROR", format!("the cell shows {error}")).in_column(&field.name))?;
        let is_date = cell.format.is_temporal() && matches!(content, Content::Number(_));
        if self.values == Values::Formatted || (is_date && self.dates == Dates::Formatted) {
            return Ok(cell.formatted.as_deref().into());
        }
        let format = match field.kind {
            Some(Kind::Number) => Format::Automatic,
            Some(Kind::Date | Kind::DateTime | Kind::Instant) if is_date => Format::DateTime,
            Some(Kind::Time) => cell.format,
            _ if self.dates == Dates::Serial => Format::Automatic,
            _ => cell.format,
        };
        Ok(cell.value_by(|number| format.moment(number).unwrap_or_else(|| as_shown(number))))
    }
}

/// Sheets works to 15 digits, so `=0.1+0.2` is 0.3.
fn as_shown(number: f64) -> Value<'static> {
    decimal(if number.fract() == 0.0 { number } else { format!("{number:.14e}").parse().unwrap_or(number) })
}
