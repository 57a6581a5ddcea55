//! Sending batches, and checking where each one landed.

use std::sync::Arc;
use std::time::Duration;

use rowsync_core::sink::{Change, Journal, Op, Outcome, Outcomes};
use rowsync_core::{Instant, Result, Value, blocking};

use super::SheetSink;
use super::edits::{Edits, Places};
use super::header::{self, Header};
use super::marker::Markers;
use super::moves::Moves;
use super::note::{Note, Purpose};
use super::repair::{Aftermath, rebased};
use super::replace;
use super::requests::{Lacks, Requests};
use super::table::Table;
use crate::api::{TAB_CHANGED, reshaped};
use crate::sheets::book::Document;

/// How often a tab may change under one batch before the run gives up.
const ROUNDS: usize = 4;
/// How old a reading may be when cells are written by it.
const FRESH: Duration = Duration::from_secs(15);
/// Sheets takes 100,000 requests in a batch, and markers need a few.
const MOST_REQUESTS: usize = 90_000;
/// The least that a cell takes in a request, besides its value.
pub(super) const CELL_BYTES: usize = 36;

pub(super) struct Writer {
    pub settings: SheetSink,
    pub document: Document,
    pub markers: Markers,
    pub owner: String,
    pub table: Arc<Table>,
    pub read_at: Instant,
    pub lacks: Lacks,
    pub places: Places,
    pub replaces: bool,
    /// Whether the tab is flagged as half replaced.
    pub flagged: bool,
    /// Whether a deleted row has been put back. `places` has lost track of it, so the rest of the plan must wait.
    pub restored: bool,
}

impl Writer {
    /// Carries out the changes in their order. Removals come last in it, so the tab is never left empty on the way.
    pub async fn write(&mut self, mut changes: &[Change], journal: &mut dyn Journal) -> Result<()> {
        let (mut refusals, mut just_read) = (0, false);
        let names = header::names(&self.table);
        while !changes.is_empty() {
            if self.restored {
                return Err(reshaped());
            }
            let next = &changes[..self.at_most(changes)];
            let is_old = self.document.api.context.now().since(self.read_at) > FRESH;
            let aims = |change: &Change| change.op() == Op::Delete || (is_old && change.op() == Op::Update);
            if !self.replaces && !just_read && next.iter().any(aims) {
                self.look(&Arc::default(), journal).await?;
            }
            header::check(&self.table, &names)?;
            let (edits, mut requests) = self.batch(next).await?;
            let (rest, sheet_id) = (&changes[edits.changes.len()..], self.table.tab.sheet_id);
            let flagged = !rest.is_empty() && (self.replaces || self.flagged);
            match (self.flagged, flagged) {
                (false, true) => requests.push(&replace::raise_flag(sheet_id, &self.owner)),
                (true, false) => requests.push(&replace::lower_flag(sheet_id)),
                _ => {}
            }
            let purpose = if self.replaces { Purpose::Replace } else { Purpose::Plan };
            just_read = if self.send(&edits, &requests, purpose, journal).await? {
                (changes, refusals, self.flagged) = (rest, 0, flagged);
                let reads_all = !edits.only_adds();
                let repair = self.check(edits, journal).await?;
                self.repair(repair, journal).await?;
                reads_all
            } else if self.replaces || self.lacks != Lacks::Nothing || refusals == ROUNDS {
                return Err(reshaped());
            } else {
                refusals += 1;
                self.look(&Arc::default(), journal).await?;
                true
            };
        }
        header::check(&self.table, &names)
    }

    /// Finishes the batch of an interrupted run. `self.table` is the table that the batch was made for.
    pub async fn resume(&mut self, note: Note, landed: bool, journal: &mut dyn Journal) -> Result<()> {
        let repair = match (note.purpose, landed) {
            (Purpose::Plan | Purpose::Repair, true) => self.check(note.edits, journal).await?,
            (Purpose::Repair, false) => self.rebase(note.edits, journal).await?,
            _ => return Ok(()),
        };
        self.repair(repair, journal).await
    }

    /// How many changes a request could hold if cells took no more than their values.
    fn at_most(&self, changes: &[Change]) -> usize {
        let size = |value| CELL_BYTES + if let Value::Text(text) = value { text.len() } else { 0 };
        let mut bytes = 0;
        let fitting = changes.iter().take_while(|change| {
            bytes += change.cells().map(|(_, value)| size(value)).sum::<usize>();
            bytes <= self.settings.request_bytes
        });
        fitting.count().max(1)
    }

    /// The batch of as many of the changes as fit in a request.
    async fn batch(&self, changes: &[Change]) -> Result<(Arc<Edits>, Requests)> {
        let (mut changes, table, places) = (changes.to_vec(), Arc::clone(&self.table), self.places.clone());
        let (lacks, most_bytes) = (self.lacks, self.settings.request_bytes);
        blocking(move || {
            loop {
                let edits = Edits::of(&changes, &table, &places)?;
                let requests = Requests::new(&table, lacks, &edits);
                let room =
                    (most_bytes as f64 / requests.json.len() as f64).min(MOST_REQUESTS as f64 / requests.count as f64);
                if room >= 1.0 || changes.len() == 1 {
                    return Ok((Arc::new(edits), requests));
                }
                changes.truncate(((changes.len() as f64 * room * 0.98) as usize).max(1));
            }
        })
        .await?
    }

    /// Journals a batch and sends it. Gives `false` if Sheets refused it because the tab is no longer as it was read.
    async fn send(
        &mut self,
        edits: &Arc<Edits>,
        requests: &Requests,
        purpose: Purpose,
        journal: &mut dyn Journal,
    ) -> Result<bool> {
        if requests.count == 0 {
            return Ok(true);
        }
        let (marker, spreadsheet) = (self.markers.fresh()?, self.document.link.id.clone());
        let (table, edits) = (Arc::clone(&self.table), Arc::clone(edits));
        let note = Note { spreadsheet, marker: marker.clone(), purpose, table, edits };
        journal.intend(&blocking(|| note.encode()).await??).await?;
        match self.markers.send(&marker, requests, journal).await {
            Err(error) if error.code() == TAB_CHANGED => Ok(false),
            sent => sent.map(|()| true),
        }
    }

    /// Reports the outcomes of a batch that landed, and gives the edits that put right what it did by mistake.
    async fn check(&mut self, edits: Arc<Edits>, journal: &mut dyn Journal) -> Result<Arc<Edits>> {
        if edits.only_adds() {
            journal.settle(outcomes(&edits, |_| true)).await?;
            // Inserted rows overwrite nothing, so all that can have gone wrong is that their columns had moved.
            let is_new = std::mem::replace(&mut self.lacks, Lacks::Nothing) != Lacks::Nothing;
            if is_new || self.read(self.table.header + 1).await?.names() == self.table.names() {
                let table = Arc::make_mut(&mut self.table);
                let end = table.end();
                table.rows.resize(table.rows.len().max(end), Default::default());
                table.rows.splice(end..end, edits.adds.iter().cloned());
                table.tab.size.rows += edits.adds.len();
                return Ok(Arc::default());
            }
        }
        let (before, moves) = self.look(&edits, journal).await?;
        let (now, replaces) = (Arc::clone(&self.table), self.replaces);
        let (repair, restores, outcomes) = blocking(move || {
            let (repair, restored) = match replaces {
                true => (replace::repair(&before, &edits, &now, &moves), Vec::new()),
                false => Aftermath::new(&before, &edits, &now, &moves).repair(),
            };
            let emptied = |row| replaces || !before.row(row).is_real();
            let is_there = |row| moves.row(row).is_some() || restored.contains(&row) || emptied(row);
            (repair, !restored.is_empty(), outcomes(&edits, is_there))
        })
        .await?;
        self.restored |= restores;
        if !outcomes.is_empty() {
            journal.settle(outcomes).await?;
        }
        Ok(Arc::new(repair))
    }

    async fn repair(&mut self, mut repair: Arc<Edits>, journal: &mut dyn Journal) -> Result<()> {
        let purpose = if self.replaces { Purpose::Replace } else { Purpose::Repair };
        for _ in 0..ROUNDS {
            if repair.is_empty() {
                return Ok(());
            }
            let text = "the tab was rearranged while it was being written. Rows that were hit by mistake are back as \
                        they were read, so check any that someone edited at that moment";
            self.document.api.context.note("repair", text);
            let (table, edits) = (Arc::clone(&self.table), Arc::clone(&repair));
            let requests = blocking(move || Requests::new(&table, Lacks::Nothing, &edits)).await?;
            repair = match self.send(&repair, &requests, purpose, journal).await? {
                true => self.check(repair, journal).await?,
                false if self.replaces => break,
                false => self.rebase(repair, journal).await?,
            };
        }
        if repair.is_empty() { Ok(()) } else { Err(reshaped()) }
    }

    async fn rebase(&mut self, repair: Arc<Edits>, journal: &mut dyn Journal) -> Result<Arc<Edits>> {
        let (before, moves) = self.look(&Arc::default(), journal).await?;
        let now = Arc::clone(&self.table);
        blocking(move || Arc::new(rebased(&repair, &before, &now, &moves))).await
    }

    /// Reads the tab again after `applied`, and gives the table as it was and where its rows have gone.
    async fn look(&mut self, applied: &Arc<Edits>, journal: &mut dyn Journal) -> Result<(Arc<Table>, Moves)> {
        let mut now = self.read_from_header(applied, journal).await?;
        let (before, applied) = (Arc::clone(&self.table), Arc::clone(applied));
        self.read_at = self.document.api.context.now();
        let find = if self.replaces { Moves::by_position } else { Moves::between };
        let (now, moves) = blocking(move || {
            let moves = find(&before, &applied, &now);
            let follow = |columns: &[usize]| columns.iter().filter_map(|column| moves.column(*column)).collect();
            (now.mapped, now.key) = (follow(&before.mapped), follow(&before.key));
            (now, moves)
        })
        .await?;
        self.places.follow(&moves);
        Ok((std::mem::replace(&mut self.table, Arc::new(now)), moves))
    }

    /// Reads the tab, with its header wherever that is now. A header that `applied` deleted is put back first.
    async fn read_from_header(&mut self, applied: &Arc<Edits>, journal: &mut dyn Journal) -> Result<Table> {
        for is_put_back in [false, true] {
            let (now, before, edits) = (self.read(usize::MAX).await?, Arc::clone(&self.table), Arc::clone(applied));
            let (found, mut now) = blocking(move || (header::find(&before, &edits, &now), now)).await?;
            match found {
                Header::At(row) => {
                    if row != self.table.header {
                        let text = "rows were inserted or deleted above the header while the tab was being written. \
                                    Undo that, or change `header_row`, before the next run";
                        self.document.api.context.note("header", text);
                    }
                    now.header = row;
                    return Ok(now);
                }
                Header::DeletedBelow(_) if is_put_back => {}
                Header::DeletedBelow(row) => {
                    self.markers.send_aside(&header::put_back(&self.table, row), journal).await?;
                }
            }
        }
        Err(reshaped())
    }

    /// Reads the rows above `end`. A range names its tab by title, which may have changed.
    async fn read(&self, end: usize) -> Result<Table> {
        let (mut tab, window) = (self.table.tab.clone(), self.settings.window_cells);
        for _ in 0..ROUNDS {
            match Table::read(&self.document, &tab, self.table.header, end, window).await {
                Err(error) if error.code() == TAB_CHANGED => {}
                read => return read,
            }
            tab = self.document.book().await?.by_id(tab.sheet_id).ok_or_else(reshaped)?.properties.clone();
        }
        Err(reshaped())
    }
}

/// What came of the changes of a batch that landed, given which of the table's rows are still there.
pub(super) fn outcomes(edits: &Edits, is_there: impl Fn(usize) -> bool) -> Outcomes {
    let outcome = |op, row: Option<usize>| match (op, row) {
        (Op::Create, _) => Outcome::Created(None),
        (Op::Delete, Some(_)) => Outcome::Deleted,
        (_, Some(row)) if is_there(row) => Outcome::Updated(None),
        _ => Outcome::Missing,
    };
    edits.changes.iter().map(|&(id, op, row)| (id.into(), outcome(op, row))).collect()
}
