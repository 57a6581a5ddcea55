//! Long seeded histories of source changes, people's edits, faults and undo.
//!
//! `ROWSYNC_SEEDS=100..900` plays other histories than the usual ones.

use std::ops::Range;
use std::sync::Arc;

use fastrand::Rng;
use rowsync::StateStore;
use rowsync::salesforce::Transport;
use rowsync::sink::Action;

use crate::Verdict;
use crate::job::{Job, Removed};
use crate::referee::{Act, Attempt, Referee, Trouble};
use crate::rig::{Keeping, Mishap, Rig, Step};
use crate::row::{Column, Edit, Row};
use crate::tables::{Kind, Table};

const TURNS: usize = 30;
const KEYS: u32 = 10;

pub fn random_job(rng: &mut Rng, kind: Kind) -> Job {
    let actions = [Action::Upsert, Action::Upsert, Action::Upsert, Action::Update, Action::AppendNew];
    let keyless = [Action::AppendAll, Action::Replace].into_iter().filter(|_| !matches!(kind, Kind::Salesforce(_)));
    let action = rng.choice(actions.into_iter().chain(keyless).collect::<Vec<_>>()).unwrap();
    let removed = rng.choice([Removed::Keep, Removed::Mark, Removed::Delete]).unwrap();
    Job {
        action,
        removed: if action.is_keyed() { removed } else { Removed::Keep },
        keeps_edits: matches!(action, Action::Upsert | Action::Update) && rng.bool(),
        live: rng.bool(),
        undo: rng.u8(..4) > 0,
    }
}

pub struct History<'r> {
    rng: Rng,
    kind: Kind,
    job: Job,
    referee: Referee<'r>,
    /// Every export so far. The last is the source now.
    exports: Vec<Vec<Row>>,
    /// The steps of the last run that wrote and was not struck, for an idea of where to strike the next.
    usual: Vec<Step>,
    /// Makes all that people type distinct.
    edits: usize,
    pub runs: usize,
}

impl<'r> History<'r> {
    pub fn new(rig: &'r Rig, rng: Rng, (kind, job): (Kind, Job), ends: (Arc<dyn Table>, Arc<dyn StateStore>)) -> Self {
        let referee = Referee::new(rig, job, ends.0, ends.1);
        Self { rng, kind, job, referee, exports: vec![Vec::new()], usual: Vec::new(), edits: 0, runs: 0 }
    }

    pub async fn play(&mut self) -> Verdict {
        for key in (0..KEYS - 2).filter(|_| self.job.action == Action::Update) {
            self.referee.edit(&Edit::InsertRow { at: usize::MAX, row: Row::of([format!("k{key}"), "Old".into()]) });
        }
        for _ in 0..TURNS {
            match self.rng.u8(..10) {
                0..3 => self.edit(),
                3 => self.undo().await?,
                4..6 => self.run_well().await?,
                _ => self.run_badly().await?,
            }
        }
        self.run_well().await
    }

    /// Now and then the source stays as it is, or goes back.
    fn next_export(&mut self) -> Vec<Row> {
        let (rng, mut export) = (&mut self.rng, self.exports[self.exports.len() - 1].clone());
        match rng.u8(..6) {
            0 if !export.is_empty() => {}
            1 if self.exports.len() > 2 => export = self.exports[self.exports.len() - 2].clone(),
            _ => {
                for _ in 0..rng.usize(1..6) {
                    let key = format!("k{}", rng.u32(..KEYS));
                    let status = rng.choice(["open", "paid", "late", ""]).unwrap();
                    let row = Row::of([&*key, rng.choice(["Ada", "Bo", "Cy"]).unwrap(), status]);
                    export.retain(|row| row.key() != key);
                    if export.is_empty() || rng.u8(..4) > 0 {
                        export.insert(rng.usize(..=export.len()), row);
                    }
                }
            }
        }
        self.exports.push(export.clone());
        export
    }

    fn sort(&mut self) -> Edit {
        Edit::Sort { column: self.rng.choice(Column::MAPPED).unwrap(), descending: self.rng.bool() }
    }

    /// Only a job that compares live rows promises to repair the cells and rows that it writes.
    fn edit(&mut self) {
        self.edits += 1;
        let (rows, text) = (self.referee.table.rows(), self.edits.to_string());
        let key = self.rng.choice(&rows).map_or("nobody", Row::key).to_owned();
        let edit = match self.rng.u8(..9) {
            _ if self.job.action == Action::Replace && !self.job.live => return,
            0 => self.sort(),
            1 => {
                let row = Row::of([&*format!("staff{text}"), "Sam", "", "", "ours"]);
                Edit::InsertRow { at: self.rng.usize(..=rows.len()), row }
            }
            2 => Edit::InsertColumn { at: self.rng.usize(..5), header: format!("extra {text}") },
            3 if self.job.live => Edit::DeleteRow { key },
            4 if self.job.live => Edit::typing(&key, Column::Name, &text),
            5 | 6 if self.job.live || self.job.keeps_edits => Edit::typing(&key, Column::Status, &text),
            _ => Edit::typing(&key, Column::Note, &text),
        };
        self.referee.edit(&edit);
    }

    fn trouble(&mut self) -> Trouble {
        // Early steps only read, so the later of two is the more telling.
        let mut position = || self.rng.usize(..=self.usual.len()).max(self.rng.usize(..=self.usual.len()));
        let (at, race_at) = (position(), position());
        let strike = self.usual.get(at).and_then(|step| self.rng.choice(step.strikes(at)));
        let races = matches!(self.kind, Kind::Sheet | Kind::SheetInParts) && self.job.action.is_keyed();
        let race = (races && self.rng.u8(..3) == 0).then(|| (race_at, self.sort()));
        let strike = strike.filter(|strike| race.is_none() || !matches!(strike.mishap, Mishap::Hold | Mishap::Freeze));
        Trouble { strike, race }
    }

    async fn attempt(&mut self, act: &Act, trouble: Trouble) -> Verdict<Attempt> {
        self.runs += 1;
        let is_plain = trouble.strike.is_none() && trouble.race.is_none();
        let attempt = self.referee.attempt(act, trouble).await?;
        if is_plain && attempt.steps.iter().any(Step::writes_target) {
            self.usual.clone_from(&attempt.steps);
        }
        Ok(attempt)
    }

    async fn run_well(&mut self) -> Verdict {
        let export = self.next_export();
        self.sync(export).await
    }

    async fn sync(&mut self, export: Vec<Row>) -> Verdict {
        let act = Act::Run(export.clone());
        if !self.attempt(&act, Trouble::default()).await?.succeeded() {
            let interrupted = self.exports.iter().find(|export| !self.referee.blocks(export)).unwrap().clone();
            self.attempt(&Act::Run(interrupted), Trouble::default()).await?;
            self.attempt(&act, Trouble::default()).await?;
        }
        if self.referee.release_straggler().await? {
            self.referee.correct(&export).await?;
        }
        self.referee.rest(&export).await
    }

    async fn run_badly(&mut self) -> Verdict {
        let (export, trouble) = (self.next_export(), self.trouble());
        let races = trouble.race.is_some();
        let attempt = self.attempt(&Act::Run(export), trouble).await?;
        if self.rng.bool() {
            self.referee.release_straggler().await?;
        }
        if self.referee.has_straggler() || races && !attempt.succeeded() { self.run_well().await } else { Ok(()) }
    }

    async fn undo(&mut self) -> Verdict {
        let Some(at) = self.referee.undoable().await else { return Ok(()) };
        if self.rng.bool() {
            let trouble = self.trouble();
            self.attempt(&Act::Undo(at), trouble).await?;
            self.referee.release_straggler().await?;
        }
        if self.referee.undoable().await == Some(at) {
            self.attempt(&Act::Undo(at), Trouble::default()).await?;
        }
        Ok(())
    }
}

async fn play(kinds: &[Kind], usual: Range<u64>) {
    let chosen = std::env::var("ROWSYNC_SEEDS").ok();
    let seeds = chosen.as_ref().and_then(|text| text.split_once(".."));
    let seeds = seeds.map_or(usual, |(from, to)| from.parse().unwrap()..to.parse().unwrap());
    let (rig, mut runs, mut broken) = (Rig::start(&Keeping::Memory).await, 0, Vec::new());
    for seed in seeds.clone() {
        let mut rng = Rng::with_seed(seed);
        let kind = *rng.choice(kinds).unwrap();
        let job = random_job(&mut rng, kind);
        let mut history = History::new(&rig, rng, (kind, job), (kind.create(&rig), Arc::clone(&rig.store)));
        broken.extend(history.play().await.err().map(|how| format!("seed {seed}, {kind:?}: {how}")));
        runs += history.runs;
    }
    broken.sort_by_key(String::len);
    assert!(broken.is_empty(), "{} histories broke the promise:\n{}", broken.len(), broken.join("\n\n"));
    println!("{kinds:?}: {} histories with {runs} runs", seeds.count());
}

#[tokio::test]
async fn memory() {
    play(&[Kind::Memory], 0..40).await;
}

#[tokio::test]
async fn sheets() {
    play(&[Kind::Sheet, Kind::SheetInParts], 0..10).await;
}

#[tokio::test]
async fn salesforce() {
    play(&[Transport::Collections, Transport::Composite, Transport::Bulk].map(Kind::Salesforce), 0..10).await;
}
