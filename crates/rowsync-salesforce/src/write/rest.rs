//! Writing through sObject Collections, alone or five to a `/composite` request, and keeping failures small.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use futures_util::future::join_all;
use rowsync_core::sink::{ChangeId, Journal, Outcome, Outcomes, RowRef};
use rowsync_core::{Error, Problem, Result, blocking};
use tokio::sync::Mutex;

use super::part::{PART_ROWS, Part, Queue};
use super::request::request;
use super::{Fate, Operation, Row, RowResult, Settings, exceeds_governor_limit};
use crate::Transport;
use crate::api::{Api, Refusal, Reply, SUBREQUESTS, unexpected};
use crate::schema::Binding;

/// The waits before each further attempt at locked rows.
const LOCK_WAITS: [u64; 5] = [1, 2, 4, 8, 16];
/// After this many full collections in a row have met a governor limit, the size is at fault and not some row.
const STRIKES: usize = 3;
/// When this many rows have each failed a whole request and none has been saved, the job is at fault and not the rows.
const SUNK_ROWS: usize = 25;
/// Rows at fault can stand together, so this many from the rest of the queue are tried before the job is blamed.
const SAMPLES: usize = 8;

/// What the replies to some requests come to.
#[derive(Default)]
struct Results {
    outcomes: Outcomes,
    again: Vec<Part>,
    locked: Vec<(Row, Problem)>,
    stop: Option<Error>,
}

/// The transport, with what it has learnt about the org in this run.
pub(super) struct Rest<'a> {
    api: &'a Api,
    settings: &'a Settings,
    binding: &'a Arc<Binding>,
    parts_per_request: usize,
    part_rows: usize,
    in_flight: usize,
    strikes: usize,
    /// The code of each row that failed a whole request by itself.
    sunk: Vec<String>,
    samples_left: usize,
    /// Whether this run has saved a row, by any transport.
    pub saved_any: bool,
}

impl<'a> Rest<'a> {
    pub fn new(api: &'a Api, settings: &'a Settings, binding: &'a Arc<Binding>) -> Self {
        Self {
            api,
            settings,
            binding,
            parts_per_request: if settings.transport == Transport::Collections { 1 } else { SUBREQUESTS },
            part_rows: PART_ROWS,
            in_flight: settings.concurrency,
            strikes: 0,
            sunk: Vec::new(),
            samples_left: SAMPLES,
            saved_any: false,
        }
    }

    pub async fn send(&mut self, mut rows: Vec<Row>, journal: &mut dyn Journal) -> Result<()> {
        let mut waits = LOCK_WAITS.into_iter();
        loop {
            let locked = self.send_once(rows, journal).await?;
            if locked.is_empty() {
                return Ok(());
            }
            let Some(wait) = waits.next() else {
                return journal
                    .settle(locked.into_iter().map(|(row, problem)| rejected(&row, problem)).collect())
                    .await;
            };
            self.api.context.sleep(Duration::from_secs(wait)).await?;
            rows = locked.into_iter().map(|(row, _)| row).collect();
        }
    }

    /// Settles every row but the locked ones, which it returns.
    async fn send_once(&mut self, rows: Vec<Row>, journal: &mut dyn Journal) -> Result<Vec<(Row, Problem)>> {
        let binding = Arc::clone(self.binding);
        let mut queue = blocking(move || Queue::new(&binding, rows)).await?;
        let mut locked = Vec::new();
        while !queue.is_empty() {
            self.check_hope(&mut queue)?;
            // Until a row has been saved, whatever is wrong with the job costs one request to find.
            let width = if self.saved_any { self.in_flight } else { 1 }.min(self.api.check_reserve()?);
            let calls: Vec<Vec<Part>> =
                (0..width).map_while(|_| queue.take(self.parts_per_request, self.part_rows)).collect();
            let replies = self.exchange(&calls, journal).await;
            let mut results = Results::default();
            for (parts, replies) in calls.into_iter().zip(replies) {
                let shared = parts.len() > 1;
                match replies {
                    Ok(replies) => {
                        for (part, reply) in parts.into_iter().zip(replies) {
                            self.judge(part, &reply, shared, &mut results);
                        }
                    }
                    Err(error) => results.stop = results.stop.or(Some(error)),
                }
            }
            if !results.outcomes.is_empty() {
                journal.settle(results.outcomes).await?;
            }
            results.stop.map_or(Ok(()), Err)?;
            queue.put_back(results.again);
            locked.append(&mut results.locked);
        }
        Ok(locked)
    }

    /// Finding each row at fault takes about two requests, which a large plan must not spend on a fault that all share.
    fn check_hope(&mut self, queue: &mut Queue) -> Result<()> {
        let Some(code) = self.sunk.get(SUNK_ROWS - 1).filter(|_| !self.saved_any && queue.rows() > PART_ROWS) else {
            return Ok(());
        };
        if self.samples_left == 0 {
            let message = format!(
                "Salesforce refused the first {SUNK_ROWS} rows even one at a time ({code}), and {SAMPLES} later ones, so \
                 the rest were not sent. Check those rows' rejects, and the triggers and flows of {}",
                self.binding.object
            );
            return Err(Error::fix_job("EVERY_ROW_FAILS", message));
        }
        queue.single_out((queue.rows() - 1) * self.samples_left / SAMPLES);
        self.samples_left -= 1;
        Ok(())
    }

    fn sank(&mut self, row: &Row, problem: Problem) -> (RowRef, Outcome) {
        self.sunk.push(problem.code().to_owned());
        rejected(row, problem)
    }

    /// Sends the calls side by side, and gives each one's replies by part.
    async fn exchange(&self, calls: &[Vec<Part>], journal: &mut dyn Journal) -> Vec<Result<Vec<Reply>>> {
        let journal = Mutex::new(journal);
        let mut sending = Vec::new();
        for parts in calls {
            let rows: Vec<&[Row]> = parts.iter().map(|part| &*part.rows).collect();
            let request = request(self.api, self.settings, self.binding, &rows);
            let mut journal = Shared(&journal);
            sending.push(async move {
                let reply = self.api.send(request, Some(&mut journal)).await?;
                if reply.follows_unknown {
                    let changes = parts.iter().flat_map(|part| &part.rows).map(|row| row.change.id()).collect();
                    journal.may_land_again(changes).await?;
                }
                if parts.len() == 1 { Ok(vec![reply]) } else { reply.parts(parts.len()) }
            });
        }
        join_all(sending).await
    }

    fn judge(&mut self, part: Part, reply: &Reply, shared: bool, results: &mut Results) {
        let judged = match reply.refusal() {
            Some(refusal) => self.refused(part, refusal, shared, results),
            None => reply.json().and_then(|rows| self.answered(part, rows, shared, results)),
        };
        if let Err(error) = judged {
            results.stop.get_or_insert(error);
        }
    }

    /// The whole collection failed.
    fn refused(&mut self, part: Part, refusal: Refusal, shared: bool, results: &mut Results) -> Result<()> {
        let code = &*refusal.code;
        let of_one_value =
            refusal.status == 413 || matches!(code, "JSON_PARSER_ERROR" | "MALFORMED_ID" | "STRING_TOO_LONG");
        if code == "UNABLE_TO_LOCK_ROW" || exceeds_governor_limit(code, &refusal.message) {
            let failures = vec![RowResult::failure(refusal.into()); part.rows.len()];
            return self.answered(part, failures, shared, results);
        }
        // A collection is put back only once: alone, it is retried as any request is.
        let may_pass_alone =
            refusal.is_passing() || refusal.status == 413 || matches!(code, "PROCESSING_HALTED" | "LIMIT_EXCEEDED");
        if shared && may_pass_alone {
            results.again.push(Part { alone: true, ..part });
        } else if !of_one_value {
            return Err(self.failure(&refusal, part.rows[0].operation));
        } else if let [row] = &part.rows[..] {
            results.outcomes.push(self.sank(row, Problem::new(refusal.code, refusal.message)));
        } else {
            // The reply does not say which row it was.
            results.again.extend(part.halves());
        }
        Ok(())
    }

    fn failure(&self, refusal: &Refusal, operation: Operation) -> Error {
        let verb = if operation == Operation::Delete { "delete" } else { "save" };
        let fields = self.binding.columns.iter().map(|column| &*column.info.name);
        let named: String = fields.filter(|name| refusal.message.contains(&format!("'{name}'"))).take(1).collect();
        let because = if named.is_empty() { named } else { format!(" because of the field {named}") };
        refusal.error(&format!("{verb} {} records{because}", self.binding.object))
    }

    /// Each row of the collection has a result.
    fn answered(&mut self, part: Part, answers: Vec<RowResult>, shared: bool, results: &mut Results) -> Result<()> {
        if answers.len() != part.rows.len() {
            return Err(unexpected("the wrong number of results"));
        }
        let (size, Part { rows, alone, was_crowded }) = (part.rows.len(), part);
        let (mut heavy, mut stop) = (Vec::new(), None);
        for (row, answer) in rows.into_iter().zip(answers) {
            self.saved_any |= answer.success;
            match answer.fate(&row, self.binding) {
                Fate::Settled(outcome) => results.outcomes.push((row.change.id().into(), outcome)),
                Fate::Later(problem) => {
                    self.in_flight = 1;
                    results.locked.push((row, problem));
                }
                Fate::Smaller(problem) if size == 1 && !shared => results.outcomes.push(self.sank(&row, problem)),
                Fate::Smaller(_) => heavy.push(row),
                Fate::Stop(error) => stop = Some(error),
            }
        }
        if !shared {
            self.learn(size, was_crowded, heavy.is_empty());
        }
        match heavy {
            rows if rows.is_empty() => {}
            rows if shared => results.again.push(Part { rows, alone: true, was_crowded: true }),
            rows => results
                .again
                .extend(Part { rows, alone, was_crowded }.halves().map(|half| Part { alone: true, ..half })),
        }
        stop.map_or(Ok(()), Err)
    }

    /// Sizes later requests by whether a collection that was sent alone kept within the governor limits.
    fn learn(&mut self, size: usize, was_crowded: bool, kept_within: bool) {
        if was_crowded && kept_within {
            self.parts_per_request = 1;
        }
        if size == self.part_rows {
            self.strikes = if kept_within { 0 } else { self.strikes + 1 };
        }
        if self.strikes == STRIKES {
            (self.strikes, self.part_rows) = (0, self.part_rows.div_ceil(2));
        }
    }
}

fn rejected(row: &Row, problem: Problem) -> (RowRef, Outcome) {
    (row.change.id().into(), Outcome::Rejected(problem))
}

/// One of several requests' hold on the journal.
struct Shared<'a, 'j>(&'a Mutex<&'j mut dyn Journal>);

#[async_trait]
impl Journal for Shared<'_, '_> {
    async fn check(&mut self) -> Result<()> {
        self.0.lock().await.check().await
    }

    async fn intend(&mut self, note: &[u8]) -> Result<()> {
        self.0.lock().await.intend(note).await
    }

    async fn settle(&mut self, outcomes: Outcomes) -> Result<()> {
        self.0.lock().await.settle(outcomes).await
    }

    async fn may_land_again(&mut self, changes: Vec<ChangeId>) -> Result<()> {
        self.0.lock().await.may_land_again(changes).await
    }
}
