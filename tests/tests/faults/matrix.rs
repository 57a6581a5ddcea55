//! Every step of every scenario, struck in every way.
//!
//! A case sets a scenario up afresh, strikes one step, and plays one sequel. With `ROWSYNC_EVERY_CASE` set, that is the
//! whole product of scenarios, stores, steps, strikes and sequels. Without it, what repeats another case is thinned:
//!
//! - Many strikes leave the same aftermath: the same commits and writes have landed, and the table holds the same rows.
//!   The first of those gets every sequel, and the others one each, in turn.
//! - A sink's scenarios are made of the same few kinds of step. Each kind is struck in every way where it first occurs,
//!   before and after the run's first write. Elsewhere every step is struck in one way, in turn, and every commit and
//!   write also by dropping the run and by holding the request.
//! - With state on disk or in a database, that is so for the store's steps and the writes, each with one sequel.

use std::collections::HashSet;
use std::sync::Arc;

use rowsync::salesforce::Transport;
use rowsync::sink::Action;

use crate::Verdict;
use crate::referee::{Act, Attempt, Referee, Trouble};
use crate::rig::{Keeping, Mishap, Place, Rig, Span, Step, Strike};
use crate::row::Row;
use crate::scenarios::{self, Exports, Scenario, Stage};
use crate::tables::{Kind, Table};

/// What follows the fault.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Then {
    /// The struck act once more.
    Again,
    /// The source has changed again.
    Change,
    /// The source has gone back.
    Revert,
    /// The struck run is undone.
    Undo,
    /// What was held or frozen goes on. If a sequel does not say when, it is at its end.
    Straggle,
}

fn sequels(scenario: &Scenario, has_straggler: bool) -> Vec<&'static [Then]> {
    use Then::*;
    let mut sequels: Vec<&[Then]> = vec![&[Again], &[Change]];
    // An append that is half undone may count as the last one appended, or not.
    if !(scenario.stage == Stage::Undoing && scenario.job.action == Action::AppendAll) {
        sequels.push(&[Revert]);
    }
    if scenario.job.undo && scenario.stage != Stage::Undoing {
        sequels.extend([&[Straggle, Undo, Change][..], &[Again, Undo, Change]]);
    }
    if has_straggler {
        sequels.extend([&[Again, Change][..], &[Straggle, Change]]);
    }
    sequels
}

/// One scenario, set up to the point where the fault comes.
pub struct Case<'r> {
    pub referee: Referee<'r>,
    pub act: Act,
    exports: Exports,
    /// What undo would have taken back before the struck run.
    earlier: Option<rowsync::Instant>,
}

pub struct Matrix<'r> {
    rig: &'r Rig,
    scenario: Scenario,
    /// The scenario's position among its sink's.
    number: usize,
    /// Makes each case's table.
    table: &'r dyn Fn() -> Arc<dyn Table>,
    /// What leaves the job in [`Stage::Recovering`].
    interruption: Option<Strike>,
    pub cases: usize,
}

impl<'r> Matrix<'r> {
    pub async fn new(rig: &'r Rig, scenario: Scenario, table: &'r dyn Fn() -> Arc<dyn Table>) -> Verdict<Self> {
        let mut matrix = Self { rig, scenario, number: 0, table, interruption: None, cases: 0 };
        if scenario.stage == Stage::Recovering {
            let steps = matrix.rehearse().await?;
            let is_last_write = |step: &Step| step.writes_target() && step.name != "write";
            let at = steps.iter().rposition(is_last_write).unwrap();
            // A sink that makes no request has written by the time that it reports.
            let mishap = if steps[at].place == Place::Sink { Mishap::DropBefore } else { Mishap::DropAfter };
            matrix.interruption = Some(Strike { at, mishap, span: Span::Once });
        }
        Ok(matrix)
    }

    pub async fn set_up(&self) -> Verdict<Case<'r>> {
        let Self { rig, scenario, .. } = self;
        let mut referee = Referee::new(rig, scenario.job, (self.table)(), Arc::clone(&rig.store));
        let exports = scenario.exports();
        scenario.beginnings().iter().for_each(|edit| referee.edit(edit));
        if scenario.stage != Stage::First {
            referee.act(&Act::Run(exports.old.clone())).await?;
            scenario.edits().iter().for_each(|edit| referee.edit(edit));
        }
        let (mut act, earlier) = (Act::Run(exports.new.clone()), referee.undoable().await);
        if scenario.stage == Stage::Undoing || self.interruption.is_some() {
            referee.attempt(&act, Trouble { strike: self.interruption, race: None }).await?;
        }
        if scenario.stage == Stage::Undoing {
            act = Act::Undo(referee.undoable().await.unwrap());
        }
        Ok(Case { referee, act, exports, earlier })
    }

    /// The steps of the act when nothing goes wrong.
    pub async fn rehearse(&self) -> Verdict<Vec<Step>> {
        let mut case = self.set_up().await?;
        Ok(case.referee.act(&case.act).await?.steps)
    }

    /// The strikes to play, which are all of them if the run is thorough. `known` has the steps met so far.
    fn strikes(&self, steps: &[Step], known: &mut HashSet<String>) -> Vec<Strike> {
        let (mut strikes, in_memory) = (Vec::new(), self.rig.keeping == Keeping::Memory);
        for (at, step) in steps.iter().enumerate() {
            let mut ways = step.strikes(at);
            // A frozen run keeps its lock on the feed, and its successor waits for that in real time.
            ways.retain(|strike| strike.mishap != Mishap::Freeze || self.scenario.kind != Kind::Feed);
            let has_written = steps[..at].iter().any(Step::writes_target);
            let is_new = known.insert(format!("{} {} {has_written}", step.kind(), self.scenario.job.action.is_keyed()));
            let in_turn = ways[(at + self.number) % ways.len()];
            if !Rig::is_thorough() && !(is_new && (in_memory || step.place == Place::Store)) {
                let is_telling = |strike: &Strike| match strike.mishap {
                    Mishap::DropAfter => in_memory && step.writes,
                    Mishap::Hold => in_memory && strike.span == Span::All,
                    _ => false,
                };
                ways.retain(|strike| is_telling(strike) || (*strike == in_turn && (in_memory || step.writes)));
            }
            strikes.extend(ways);
        }
        strikes
    }

    async fn strike_all(&mut self, known: &mut HashSet<String>) -> Verdict {
        let (steps, mut seen) = (self.rehearse().await?, HashSet::new());
        for strike in self.strikes(&steps, known) {
            let (mut case, attempt) = self.strike(strike).await?;
            let has_straggler = case.referee.has_straggler();
            let is_new = seen.insert(aftermath(strike, &attempt, case.referee.table.rows()));
            let plays_all = Rig::is_thorough() || (is_new && self.rig.keeping == Keeping::Memory);
            if let (Act::Run(export), true) = (&case.act, attempt.succeeded() && !has_straggler && !plays_all) {
                case.referee.rest(export).await?;
                continue;
            }
            let mut sequels = sequels(&self.scenario, has_straggler);
            let turns = if has_straggler { sequels.len() } else { sequels.len().min(3) };
            case.play(sequels.remove(self.cases % turns)).await?;
            for sequel in sequels.into_iter().filter(|_| plays_all) {
                self.strike(strike).await?.0.play(sequel).await?;
            }
        }
        Ok(())
    }

    async fn strike(&mut self, strike: Strike) -> Verdict<(Case<'r>, Attempt)> {
        let mut case = self.set_up().await?;
        let attempt = case.referee.attempt(&case.act, Trouble { strike: Some(strike), race: None }).await?;
        let struck = &attempt.steps[strike.at];
        if struck.place == Place::Service && strike.span == Span::Once && !strike.mishap.stops() && !attempt.succeeded()
        {
            return Err(format!("{:?} gave up after one {:?} at {struck:?}", self.scenario, strike.mishap));
        }
        self.cases += 1;
        Ok((case, attempt))
    }
}

/// What a strike has left behind.
fn aftermath(strike: Strike, attempt: &Attempt, rows: Vec<Row>) -> String {
    let effects = |steps: &[Step]| -> Vec<_> {
        let effects = steps.iter().filter(|step| step.has_effect());
        effects.map(|step| (step.place, step.mishap == Some(Mishap::Hold))).collect()
    };
    let (until, since) = attempt.steps.split_at(if attempt.succeeded() { 0 } else { strike.at + 1 });
    let (until, mut since) = (effects(until), effects(since));
    // Neither the record of a failure nor the number of retries changes what the next run has to do.
    since.retain(|(place, _)| *place != Place::Store);
    since.dedup();
    let frozen = strike.mishap == Mishap::Freeze && attempt.steps[strike.at].name != "get" && !until.is_empty();
    format!("{until:?} {since:?} {frozen} {rows:?}")
}

impl Case<'_> {
    async fn play(mut self, sequel: &[Then]) -> Verdict {
        let Exports { old, new, next } = &self.exports;
        let (referee, mut synced) = (&mut self.referee, None);
        for then in sequel {
            let act = match (then, &self.act) {
                (Then::Again, Act::Run(_)) => Some(self.act.clone()),
                // An undo that reported a failure may have ended all the same, and a second would take back another run.
                (Then::Again | Then::Undo, _) => {
                    referee.undoable().await.filter(|at| Some(*at) != self.earlier).map(Act::Undo)
                }
                (Then::Change, _) => Some(Act::Run(next.clone())),
                (Then::Revert, _) => Some(Act::Run(old.clone())),
                (Then::Straggle, _) => referee.release_straggler().await.map(|_| None)?,
            };
            let Some(act) = act else { continue };
            if !referee.act(&act).await?.succeeded() {
                // It was rightly blocked, until the interrupted append is finished.
                referee.act(&Act::Run(new.clone())).await?;
                referee.act(&act).await?;
            }
            synced = if let Act::Run(export) = act { Some(export) } else { None };
        }
        if let Some(export) = &synced {
            referee.rest(export).await?;
        }
        if referee.release_straggler().await? {
            let export = synced.as_ref().unwrap_or(old);
            referee.correct(export).await?;
            referee.rest(export).await?;
        }
        Ok(())
    }
}

async fn strike_sink(kind: Kind, keeping: Keeping) {
    let (mut cases, mut broken, scenarios) = (0, Vec::new(), scenarios::of(kind));
    let mut known = HashSet::new();
    for (number, &scenario) in scenarios.iter().enumerate() {
        let rig = Rig::start(&keeping).await;
        let table = || kind.create(&rig);
        let struck = async {
            let mut matrix = Matrix { number, ..Matrix::new(&rig, scenario, &table).await? };
            matrix.strike_all(&mut known).await.map(|()| cases += matrix.cases)
        };
        broken.extend(struck.await.err().map(|how| format!("{:?}: {how}", scenario.stage)));
    }
    assert!(broken.is_empty(), "{}", broken.join("\n\n"));
    let store = format!("{keeping:?}");
    let summary = format!(
        "{kind:?}, state in {}: {cases} cases in {} scenarios\n",
        store.split('(').next().unwrap(),
        scenarios.len()
    );
    // The test harness would swallow a `println!`.
    std::io::Write::write_all(&mut std::io::stderr(), summary.as_bytes()).unwrap();
}

macro_rules! sinks {
    ($($name:ident: $kind:expr,)*) => {$(
        mod $name {
            use super::*;

            #[tokio::test]
            async fn state_in_memory() {
                strike_sink($kind, Keeping::Memory).await;
            }

            #[tokio::test]
            async fn state_in_files() {
                strike_sink($kind, Keeping::File).await;
            }

            #[tokio::test]
            #[ignore = "needs Postgres"]
            async fn state_in_postgres() {
                let server = rowsync_test_postgres::Server::start();
                strike_sink($kind, Keeping::Postgres(server.url())).await;
            }
        }
    )*};
}

sinks! {
    memory: Kind::Memory,
    sheet: Kind::Sheet,
    sheet_in_parts: Kind::SheetInParts,
    new_sheet: Kind::NewSheet,
    collections: Kind::Salesforce(Transport::Collections),
    composite: Kind::Salesforce(Transport::Composite),
    bulk: Kind::Salesforce(Transport::Bulk),
    feed: Kind::Feed,
    csv: Kind::Csv,
}
