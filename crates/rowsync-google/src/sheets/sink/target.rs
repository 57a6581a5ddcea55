//! A tab that is open for one run.

use std::sync::Arc;

use async_trait::async_trait;
use rowsync_core::sink::{
    Action, Address, Change, Changes, Description, Field, Journal, Layout, LiveRows, Op, Outcome, Select, Target,
    Totals, WriteSpec,
};
use rowsync_core::{Context, Error, Found, Instant, Result, TimeZone, blocking, find_name, nearest_name};
use sha2::{Digest, Sha256};

use super::column::Column;
use super::edits::Places;
use super::marker::{Markers, owner};
use super::note::{Note, Purpose};
use super::requests::Lacks;
use super::table::Table;
use super::writer::{CELL_BYTES, Writer, outcomes};
use super::{SheetSink, limits};
use crate::Access;
use crate::sheets::book::{Book, Document, Properties, Sheet, Size};
use crate::sheets::cell::{Cell, Content, Format, Row};
use crate::sheets::link::Link;
use crate::sheets::{half_replaced, letters};

pub(super) struct OpenTab {
    settings: SheetSink,
    spec: WriteSpec,
    document: Document,
    book: Book,
    table: Arc<Table>,
    read_at: Instant,
    lacks: Lacks,
    description: Description,
    /// The column of each bound field.
    bound: Vec<(usize, Arc<Column>)>,
}

impl OpenTab {
    pub async fn open(settings: SheetSink, spec: WriteSpec) -> Result<Self> {
        let link = Link::parse(&settings.spreadsheet)?;
        let document = Document { api: settings.google.api(Access::Sheets, &spec.context).await?, link };
        let (book, header) = (document.book().await?, settings.header_row - 1);
        let known =
            spec.instance.as_ref().and_then(|instance| instance.strip_prefix(&format!("{}#", document.link.id)));
        let known = known.and_then(|id| book.by_id(id.parse().ok()?));
        let established = spec.established && known.is_some();
        let found = known.map_or_else(|| book.tab(settings.tab.as_deref(), document.link.gid), Ok);
        let (table, mut lacks) = match (found, &settings.tab) {
            (Ok(sheet), _) => {
                let table = Table::read(&document, &sheet.properties, header, usize::MAX, settings.window_cells);
                (table.await?, Lacks::Nothing)
            }
            (Err(_), Some(title)) if !spec.established => {
                let near = nearest_name(title, book.grids().map(|sheet| sheet.properties.title.as_str()));
                let doubt = near.map(|near| format!("; did you mean {near:?}?")).unwrap_or_default();
                spec.context.note("new_tab", format!("adds the tab {title:?}{doubt}"));
                (Table::new(new_tab(&book, title, header), header, Vec::new()), Lacks::Tab)
            }
            (Err(missing), _) => return Err(missing),
        };
        let names = table.names().into_iter().filter(|name| !name.trim().is_empty());
        let fields: Vec<_> = names.map(|name| Field::new(name, None)).collect();
        if fields.is_empty() && lacks == Lacks::Nothing {
            if established || table.records().next().is_some() {
                let (row, title) = (settings.header_row, &table.tab.title);
                let message =
                    format!("row {row} of tab {title:?} names no column. Put the header there, or set `header_row`");
                return Err(Error::fix_job("NO_HEADER", message));
            }
            lacks = Lacks::Header(table.tab.size);
        }
        let mut description = Description::new(format!("{}#{}", document.link.id, table.tab.sheet_id), fields);
        description.open_ended = lacks != Lacks::Nothing;
        description.lost_on_delete = Some("their formats, notes and formulas".to_owned());
        let (table, read_at) = (Arc::new(table), spec.context.now());
        Ok(Self { settings, spec, document, book, table, read_at, lacks, description, bound: Vec::new() })
    }

    fn writer(&self, table: Arc<Table>) -> Writer {
        let owner = owner(&self.spec, table.tab.sheet_id);
        Writer {
            settings: self.settings.clone(),
            markers: Markers::new(self.document.clone(), owner.clone(), self.book.developer_metadata.clone()),
            document: self.document.clone(),
            owner,
            table,
            read_at: self.read_at,
            lacks: Lacks::Nothing,
            places: Places::default(),
            replaces: false,
            flagged: false,
            restored: false,
        }
    }

    fn sheet(&self) -> Option<&Sheet> {
        self.book.by_id(self.table.tab.sheet_id)
    }

    /// Refuses a tab that another job has half replaced, unless this one replaces it too.
    fn check_whole(&self) -> Result<()> {
        let ours = owner(&self.spec, self.table.tab.sheet_id);
        let theirs = self.sheet().is_some_and(|sheet| sheet.half_replaced().any(|flag| flag.value != ours));
        if theirs && self.spec.action != Action::Replace { Err(half_replaced(&self.table.tab.title)) } else { Ok(()) }
    }
}

#[async_trait]
impl Target for OpenTab {
    fn describe(&self) -> &Description {
        &self.description
    }

    async fn recover(&mut self, note: &[u8], journal: &mut dyn Journal) -> Result<()> {
        let note = note.to_vec();
        let note = blocking(move || Note::decode(&note)).await??;
        if note.spreadsheet != self.document.link.id {
            return Ok(());
        }
        let mut writer = self.writer(Arc::clone(&note.table));
        let landed = writer.markers.claim(&note.marker, journal).await?;
        if note.purpose == Purpose::Unguarded {
            let text = "a write to this tab was interrupted, and the tab is too large to check which rows it hit";
            self.spec.context.note("repair", text);
            let mut added = outcomes(&note.edits, |_| true);
            added.retain(|(_, outcome)| landed && matches!(outcome, Outcome::Created(_)));
            journal.settle(added).await?;
        } else if self.document.book().await?.by_id(note.table.tab.sheet_id).is_some() {
            writer.resume(note, landed, journal).await?;
        }
        *self = Self::open(self.settings.clone(), self.spec.clone()).await?;
        Ok(())
    }

    async fn bind(&mut self, layout: &Layout) -> Result<Vec<Field>> {
        let table = Arc::make_mut(&mut self.table);
        if self.lacks != Lacks::Nothing {
            give_header(table, &layout.columns);
        }
        let names = table.names();
        table.mapped = find_columns(&layout.columns, &names, &table.tab.title)?;
        table.key = layout.key.iter().filter_map(|field| table.mapped.get(*field)).copied().collect();

        let (table, zone) = (Arc::clone(&self.table), self.book.time_zone().unwrap_or(TimeZone::UTC));
        self.bound = blocking(move || {
            // Empty columns too: undo may have to put back the only cell that one of them held.
            let others = (0..table.tab.size.columns).filter(|column| !table.mapped.contains(column));
            let columns = table.mapped.iter().copied().chain(others);
            columns.map(|column| (column, Arc::new(Column::new(&table, column, zone.clone())))).collect()
        })
        .await?;
        let field = |(column, rule): &(usize, Arc<Column>)| {
            let name = names.get(*column).filter(|name| !name.trim().is_empty()).cloned();
            let mut field = Field::new(name.unwrap_or_else(|| format!("column {}", letters(*column))), None);
            field.rule = Some(Arc::clone(rule) as _);
            field
        };
        Ok(self.bound.iter().map(field).collect())
    }

    async fn read(&mut self, _: Select<'_>) -> Result<LiveRows> {
        self.check_whole()?;
        let (table, bound, replaces) =
            (Arc::clone(&self.table), self.bound.clone(), self.spec.action == Action::Replace);
        blocking(move || {
            let mut live = LiveRows::new(bound.len());
            let (rows, end) = (table.rows.iter().enumerate().skip(table.header + 1), table.end());
            for (at, row) in rows.filter(|(at, row)| if replaces { *at < end } else { table.is_record(row) }) {
                for (field, (column, rule)) in bound.iter().enumerate() {
                    live.push(&rule.read(row.get(*column)));
                    if row.get(*column).is_computed() {
                        live.mark_formula(field);
                    }
                }
                if row.cells().iter().any(|cell| cell.noted) {
                    live.mark_touched();
                }
                live.end_row(Address::new(at + 1));
            }
            live
        })
        .await
    }

    fn estimate(&self, totals: &Totals) -> u64 {
        let Size { rows, columns, .. } = self.table.tab.size;
        let bytes = totals.bytes + totals.cells * CELL_BYTES as u64;
        let batches = bytes.div_ceil(self.settings.request_bytes.max(1) as u64).max(totals.changes().min(1));
        let reading =
            ((rows as u64 + totals.creates) * columns as u64).div_ceil(self.settings.window_cells.max(1) as u64);
        match (totals.updates, totals.deletes) {
            (0, 0) => (2 * batches).saturating_sub(u64::from(self.lacks != Lacks::Nothing)),
            (_, deletes) => {
                batches * (1 + reading) + reading * u64::from(deletes > 0 && self.spec.action != Action::Replace)
            }
        }
    }

    async fn write(&mut self, plan: &mut dyn Changes, journal: &mut dyn Journal) -> Result<()> {
        self.check_whole()?;
        limits::check_size(&self.book, &self.table, plan.totals().creates, self.settings.cell_limit)?;
        let mut changes = Vec::new();
        while let Some(more) = plan.next().await? {
            changes.extend(more);
        }
        let rows = (0..self.table.end()).map(Some).collect();
        let places = Places { rows, columns: self.bound.iter().map(|(column, _)| Some(*column)).collect() };
        let (sheet, table) = (self.sheet().cloned().unwrap_or_default(), Arc::clone(&self.table));
        let flagged = sheet.half_replaced().next().is_some();
        let (replaces, context) = (self.spec.action == Action::Replace, self.spec.context.clone());
        let (rejected, changes, places) = blocking(move || {
            if replaces {
                limits::check_formulas(&table, &places, &changes)?;
            }
            let rejected = limits::screen(&sheet, &table, &places, replaces, &mut changes)?;
            note_arrays(&table, &changes, &context);
            Ok::<_, Error>((rejected, changes, places))
        })
        .await??;
        if !rejected.is_empty() {
            journal.settle(rejected).await?;
        }
        let table = std::mem::take(&mut self.table);
        Writer { lacks: self.lacks, places, replaces, flagged, ..self.writer(table) }.write(&changes, journal).await
    }
}

/// Reports the values that new rows will not get, because an array formula fills their column.
fn note_arrays(table: &Table, changes: &[Change], context: &Context) {
    let names = table.names();
    let left = table.mapped.iter().enumerate().filter(|(_, column)| table.is_left_to_array(**column));
    let dropped = left.filter_map(|(field, column)| {
        let count = changes.iter().filter(|change| change.op() == Op::Create && change.writes(field)).count();
        names.get(*column).filter(|_| count > 0).map(|name| format!("{count} for {name:?}"))
    });
    let dropped = dropped.collect::<Vec<_>>().join(", ");
    if !dropped.is_empty() {
        let text = "values of new rows were not written, as an array formula fills their column";
        context.note("array_formula", format!("{text}: {dropped}. Remove the formula, or do not map the column"));
    }
}

/// The tab that a first run will add. Its id comes from its title, so that every plan for it has the same signature.
fn new_tab(book: &Book, title: &str, header: usize) -> Properties {
    let mut sheet_id = Sha256::digest(title).iter().take(4).fold(0, |id, byte| id << 8 | u32::from(*byte)) >> 2;
    while book.sheets.iter().any(|sheet| sheet.properties.sheet_id == sheet_id) {
        sheet_id += 1;
    }
    let size = Size { rows: header + 2, columns: 1, frozen_rows: usize::from(header == 0) };
    Properties { sheet_id, title: title.to_owned(), hidden: false, size }
}

fn give_header(table: &mut Table, names: &[String]) {
    let cells = names.iter().map(|name| Cell::new(Content::Text(name.as_str().into()), Format::Automatic));
    table.rows.resize(table.rows.len().max(table.header + 1), Row::default());
    table.rows[table.header] = Row::new(cells.collect());
    let size = &mut table.tab.size;
    (size.rows, size.columns) = (size.rows.max(table.header + 2), size.columns.max(names.len()));
}

/// The column under each of these headers, or one error about all that cannot be found.
fn find_columns(wanted: &[String], names: &[String], title: &str) -> Result<Vec<usize>> {
    let found: Vec<_> = wanted.iter().map(|name| find_name(name, names.iter().map(String::as_str))).collect();
    let unused = names.iter().enumerate().filter(|(at, name)| !name.is_empty() && !found.contains(&Found::One(*at)));
    let unused = unused.map(|(_, name)| name.as_str());
    let (mut columns, mut problems) = (Vec::new(), Vec::new());
    for (name, found) in wanted.iter().zip(&found) {
        match *found {
            Found::One(column) => columns.push(column),
            Found::Many(a, b) => {
                let (a, b) = (letters(a), letters(b));
                problems.push(format!("tab {title:?} has {name:?} twice, in columns {a} and {b}. Rename one"));
            }
            Found::None => {
                let only = unused.clone().next().filter(|_| unused.clone().count() == 1);
                let advice = match nearest_name(name, unused.clone()).or(only) {
                    Some(near) => format!("Was it renamed to {near:?}? Change the header back, or change the mapping"),
                    None => "Add it to the header, or change the mapping".to_owned(),
                };
                problems.push(format!("tab {title:?} has no column {name:?}. {advice}"));
            }
        }
    }
    if problems.is_empty() { Ok(columns) } else { Err(Error::fix_job("MISSING_TARGET_COLUMN", problems.join("\n"))) }
}
