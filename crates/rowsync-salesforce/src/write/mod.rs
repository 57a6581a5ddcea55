//! Carrying out a plan: which rows go by which API, and in what order.

mod fate;
mod order;
mod part;
mod request;
mod rest;
mod row;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

pub(crate) use fate::{Fate, RowError, RowResult, exceeds_governor_limit};
use part::PART_ROWS;
use rest::Rest;
pub(crate) use row::{Operation, Row, spelled};
use rowsync_core::sink::{Change, Changes, Journal, Op, Outcome, Outcomes};
use rowsync_core::{Error, Key, Problem, Result, blocking};

use crate::api::{Api, SUBREQUESTS};
use crate::bulk::{self, Bulk, Shape};
use crate::schema::{Binding, FieldType, id};
use crate::{AssignmentRules, DuplicateRules, Transport, query};

/// Up to this many rows, composite costs no more requests than a Bulk job with its polls, and takes less time.
const COMPOSITE_ROWS: usize = 9_000;
/// The most rows, cells and bytes of text that are held at once.
const WINDOW_ROWS: usize = 200_000;
const WINDOW_CELLS: usize = 5_000_000;
const WINDOW_BYTES: usize = bulk::JOB_BYTES;
/// Creating, uploading, closing, three polls and the results.
const JOB_REQUESTS: u64 = 7;

#[derive(Debug, Clone)]
pub(crate) struct Settings {
    pub transport: Transport,
    pub assignment_rules: AssignmentRules,
    pub duplicate_rules: DuplicateRules,
    pub concurrency: usize,
    pub job_bytes: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            transport: Transport::default(),
            assignment_rules: AssignmentRules::default(),
            duplicate_rules: DuplicateRules::default(),
            // A Developer org allows five long requests at once, and other programs need one too.
            concurrency: 4,
            job_bytes: bulk::JOB_BYTES,
        }
    }
}

impl Settings {
    pub fn check(&self) -> Result<()> {
        match self.beyond_bulk().filter(|_| self.transport == Transport::Bulk) {
            Some(setting) => {
                Err(Error::fix_job("BAD_SETTING", format!("Bulk has no `{setting}`. Use `api = \"auto\"`")))
            }
            None => Ok(()),
        }
    }

    /// The settings for one object. Bulk has no way to turn assignment rules off, and no promise that it runs none, so
    /// `auto` keeps from it the objects that can have them.
    pub fn for_object(&self, object: &str) -> Self {
        let must_not_assign =
            matches!(self.assignment_rules, AssignmentRules::Off) && matches!(object, "Account" | "Case" | "Lead");
        match self.transport {
            Transport::Auto if must_not_assign => Self { transport: Transport::Composite, ..self.clone() },
            _ => self.clone(),
        }
    }

    /// A setting that Bulk has no way to carry.
    fn beyond_bulk(&self) -> Option<&'static str> {
        match (&self.assignment_rules, self.duplicate_rules) {
            (AssignmentRules::Active, _) => Some("assignment_rules = true"),
            (_, DuplicateRules::Allow) => Some("duplicate_rules = \"allow\""),
            _ => None,
        }
    }

    fn uses_bulk(&self, rows: u64) -> bool {
        match self.transport {
            Transport::Auto => rows > COMPOSITE_ROWS as u64 && self.beyond_bulk().is_none(),
            transport => transport == Transport::Bulk,
        }
    }

    /// About how many requests that many rows of one kind take.
    pub fn requests(&self, rows: u64) -> u64 {
        match self.transport {
            _ if self.uses_bulk(rows) => rows.div_ceil(WINDOW_ROWS as u64) * JOB_REQUESTS,
            Transport::Collections => rows.div_ceil(PART_ROWS as u64),
            _ => rows.div_ceil((PART_ROWS * SUBREQUESTS) as u64),
        }
    }
}

pub(crate) struct Writer<'a> {
    api: &'a Api,
    settings: &'a Settings,
    binding: &'a Arc<Binding>,
    rest: Rest<'a>,
    bulk: Bulk<'a>,
    /// What a scan of the object's keys found. A plan has each key once, so it holds for later windows.
    scanned: Option<Arc<query::Ids>>,
}

impl<'a> Writer<'a> {
    pub fn new(api: &'a Api, settings: &'a Settings, binding: &'a Arc<Binding>) -> Self {
        Self {
            api,
            settings,
            binding,
            rest: Rest::new(api, settings, binding),
            bulk: Bulk::new(api, settings, binding),
            scanned: None,
        }
    }

    pub async fn write(mut self, plan: &mut dyn Changes, journal: &mut dyn Journal) -> Result<()> {
        let mut waiting = VecDeque::new();
        loop {
            let rows = self.window(plan, &mut waiting).await?;
            if rows.is_empty() {
                return Ok(());
            }
            let rows = self.match_loose_keys(rows, journal).await?;
            for rows in self.compute(|binding| order::generations(binding, rows)).await? {
                self.send(rows, journal).await?;
            }
        }
    }

    /// Runs work on a whole window's rows off the async threads.
    async fn compute<T: Send + 'static>(&self, work: impl FnOnce(&Binding) -> T + Send + 'static) -> Result<T> {
        let binding = Arc::clone(self.binding);
        blocking(move || work(&binding)).await
    }

    /// The next rows to hold in memory. Where one row can be another's parent, that is all of them.
    async fn window(&self, plan: &mut dyn Changes, waiting: &mut VecDeque<Change>) -> Result<Vec<Row>> {
        let (most_rows, most_bytes) = match self.settings.uses_bulk(plan.totals().changes()) {
            _ if order::has_own_parents(self.binding) => (usize::MAX, usize::MAX),
            true => (WINDOW_ROWS.min(WINDOW_CELLS / self.binding.columns.len()).max(2 * COMPOSITE_ROWS), WINDOW_BYTES),
            false => (2 * COMPOSITE_ROWS, WINDOW_BYTES),
        };
        let (mut rows, mut bytes) = (Vec::new(), 0);
        while rows.len() < most_rows && bytes < most_bytes {
            if waiting.is_empty() {
                waiting.extend(plan.next().await?.unwrap_or_default());
            }
            let Some(change) = waiting.pop_front() else { break };
            let row = Row::new(change)?;
            bytes += row.text_bytes();
            rows.push(row);
        }
        Ok(rows)
    }

    /// An upsert may respect the case of a key that is not unique, and add `abc` beside `ABC`. A query never does, so
    /// such rows are looked up, and those that are there are updated by their ids.
    async fn match_loose_keys(&mut self, rows: Vec<Row>, journal: &mut dyn Journal) -> Result<Vec<Row>> {
        let key = &self.binding.key_column().info;
        if key.unique || key.field_type != FieldType::Text {
            return Ok(rows);
        }
        let keyed = |binding: &Binding| (rows.iter().filter_map(|row| loose_key(binding, row)).collect(), rows);
        let (keys, rows): (Vec<Key>, _) = self.compute(keyed).await?;
        let (found, is_whole) = match self.scanned.take() {
            Some(all) => (all, true),
            None => query::ids_by_key(self.api, self.binding, &keys).await.map(|(ids, all)| (Arc::new(ids), all))?,
        };
        self.scanned = is_whole.then(|| Arc::clone(&found));
        let (rows, ambiguous) = self.compute(move |binding| aim_at_found(binding, rows, &found)).await?;
        if !ambiguous.is_empty() {
            journal.settle(ambiguous).await?;
        }
        Ok(rows)
    }

    /// Sends rows none of which has to wait for another.
    async fn send(&mut self, rows: Vec<Row>, journal: &mut dyn Journal) -> Result<()> {
        if !self.settings.uses_bulk(rows.len() as u64) {
            return self.rest.send(rows, journal).await;
        }
        for shapes in self.compute(|binding| by_shape(binding, rows)).await? {
            let mut others = Vec::new();
            for (shape, mut rows) in shapes {
                if let Some(shape) = shape.filter(|_| self.settings.uses_bulk(rows.len() as u64)) {
                    rows = self.bulk.send(shape, rows, journal).await?;
                }
                others.append(&mut rows);
            }
            self.rest.saved_any |= self.bulk.saved_any;
            self.rest.send(others, journal).await?;
        }
        Ok(())
    }
}

/// The key of an upsert, if it could be stored in another case.
fn loose_key(binding: &Binding, row: &Row) -> Option<Key> {
    let key = binding.key_column().key(row.change.value(binding.key))?;
    (row.change.op() == Op::Upsert && key.encoded().contains(char::is_alphabetic)).then_some(key)
}

/// Makes an update of each row whose key one record has, and rejects those whose key several have.
fn aim_at_found(binding: &Binding, mut rows: Vec<Row>, found: &query::Ids) -> (Vec<Row>, Outcomes) {
    let mut ambiguous = Outcomes::new();
    rows.retain_mut(|row| {
        match loose_key(binding, row).and_then(|key| found.get(&key)).map(Vec::as_slice) {
            None | Some([]) => {}
            Some([id]) => row.update_in_place(id),
            Some(ids) => {
                let ids = ids.iter().map(|id| id::short(id)).collect::<Vec<_>>().join(", ");
                let problem = Problem::new("DUPLICATE_EXTERNAL_ID", format!("several records have this key: {ids}"));
                let problem = problem.in_column(&binding.key_column().field.name);
                ambiguous.push((row.change.id().into(), Outcome::Rejected(problem)));
                return false;
            }
        }
        true
    });
    (rows, ambiguous)
}

/// The writes and then the deletes, each by the Bulk job that could carry them, in the order for it.
fn by_shape(binding: &Binding, rows: Vec<Row>) -> [BTreeMap<Option<Shape>, Vec<Row>>; 2] {
    let mut stages = [BTreeMap::<_, Vec<Row>>::new(), BTreeMap::new()];
    for row in rows {
        stages[usize::from(row.operation == Operation::Delete)].entry(Shape::of(binding, &row)).or_default().push(row);
    }
    stages.iter_mut().flat_map(BTreeMap::values_mut).for_each(|rows| order::group_by_parent(binding, rows));
    stages
}
