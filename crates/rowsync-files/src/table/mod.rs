//! What all file sources share: the header, the footer, and the thread that reads.

mod footer;
pub(crate) mod header;

use futures_util::stream;
use rowsync_core::source::Reading;
use rowsync_core::{Batch, Column, Error, Instant, Kind, Locale, Problem, Result, Schema};
use tokio::sync::{mpsc, oneshot};

use self::footer::Footer;
pub(crate) use self::footer::is_number;
use crate::input::{Input, Opened};
use crate::{FileOptions, Limits};

/// Batches that may wait for the consumer.
const READ_AHEAD: usize = 2;
/// A batch ends at about this many cells, however short its rows are in the file.
pub(crate) const BATCH_CELLS: usize = 32 << 10;

/// Runs `read` on a thread of its own, which ends with the file or when the reading is dropped.
///
/// A reader waits for its consumer, so on a bounded pool many of them could starve the work that they wait for.
pub(crate) async fn open(
    input: &Input,
    options: &FileOptions,
    read: impl FnOnce(&mut Opened, &FileOptions, &mut Table) -> Result<()> + Send + 'static,
) -> Result<Reading> {
    let (input, options) = (input.clone(), options.clone());
    let (started, start) = oneshot::channel();
    let (batches, mut receiver) = mpsc::channel(READ_AHEAD);
    let work = move || {
        let footer = Footer::new(options.skip_footer);
        let mut table = Table { started: Some(started), batches, footer, at: None, limits: options.limits, rows: 0 };
        let outcome = input.open().and_then(|mut opened| {
            table.at = opened.modified();
            let outcome = read(&mut opened, &options, &mut table);
            // A file that is still being written explains any other failure.
            opened.check_unchanged().and(outcome).map_err(|error| input.name().iter().fold(error, Error::within))
        });
        table.end(outcome);
    };
    std::thread::Builder::new()
        .name("rowsync-read".into())
        .spawn(work)
        .map_err(|cause| Error::retry("IO", format!("cannot start a thread to read the file: {cause}")))?;

    let (schema, at) = start.await.map_err(|_| broke_off())??;
    let mut ended = false;
    let batches = stream::poll_fn(move |context| {
        if ended {
            return None.into();
        }
        receiver.poll_recv(context).map(|message| {
            let next = message.unwrap_or_else(|| Some(Err(broke_off())));
            ended = !matches!(next, Some(Ok(_)));
            next
        })
    });
    let mut reading = Reading::new(schema, batches);
    reading.delivery.at = at;
    Ok(reading)
}

fn broke_off() -> Error {
    Error::fix_data("UNREADABLE_FILE", "reading stopped before the file's end. Save the file again")
}

/// A file's columns, and when it was written.
type Start = (Schema, Option<Instant>);

/// Takes a file's columns and then its rows, on the reading thread.
pub(crate) struct Table {
    started: Option<oneshot::Sender<Result<Start>>>,
    /// `None` marks the end, so that a thread that died is not taken for a shorter file.
    batches: mpsc::Sender<Option<Result<Batch>>>,
    footer: Footer,
    at: Option<Instant>,
    limits: Limits,
    rows: u64,
}

impl Table {
    /// `point_may_group` tells, by a column's position, whether its `1.250` is in doubt until `decimal` is set.
    pub fn start(
        &mut self,
        names: &[String],
        kind: Option<Kind>,
        locale: &Locale,
        point_may_group: impl Fn(usize) -> bool,
    ) {
        let schema = Schema::new(names.iter().enumerate().map(|(at, name)| {
            let mut column = Column::new(name, kind);
            column.locale = locale.clone();
            column.locale.point_may_group |= point_may_group(at);
            column
        }));
        if let Some(started) = self.started.take() {
            let _ = started.send(Ok((schema, self.at)));
        }
    }

    /// Takes rows that are not empty. It fails once nobody is reading.
    pub fn push(&mut self, batch: Batch) -> Result<()> {
        self.rows += batch.len() as u64;
        if self.rows > self.limits.rows.saturating_add(self.footer.skipped() as u64) {
            let message =
                format!("there are more than {} rows. Split the file, or raise `limits.rows`", self.limits.rows);
            return Err(Error::fix_data("TOO_MANY_ROWS", message));
        }
        self.footer.hold(batch);
        while let Some(batch) = self.footer.release() {
            let _ = self.batches.blocking_send(Some(Ok(batch)));
        }
        if self.batches.is_closed() { Err(broke_off()) } else { Ok(()) }
    }

    fn end(self, outcome: Result<()>) {
        match (outcome, self.started) {
            (Err(error), Some(started)) => drop(started.send(Err(error))),
            (Err(error), None) => drop(self.batches.blocking_send(Some(Err(error)))),
            (Ok(()), _) => {
                for message in self.footer.finish().map(|batch| Some(Ok(batch))).chain([None]) {
                    let _ = self.batches.blocking_send(message);
                }
            }
        }
    }
}

/// Whether a cell shows nothing. A row of such cells is not a record.
#[inline]
pub(crate) fn is_empty(cell: &str) -> bool {
    !cell.as_bytes().first().is_some_and(u8::is_ascii_graphic) && cell.trim_start().is_empty()
}

/// The problem of a row whose last filled cell is in column `extent`, beyond the header.
pub(crate) fn too_wide(extent: usize, width: usize, advice: &str) -> Problem {
    Problem::new(
        "TOO_MANY_CELLS",
        format!("the row has a value in column {extent}, and the header ends at {width}. {advice}"),
    )
}
