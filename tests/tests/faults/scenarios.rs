//! The runs that the matrix strikes.

use rowsync::salesforce::Transport;
use rowsync::sink::Action;

use crate::job::{Job, Removed};
use crate::row::{Column, Edit, Row, rows};
use crate::tables::Kind;

/// How far the job has got when the fault comes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// It has never run.
    First,
    /// It has synced the old export, and people have worked on the table since.
    Later,
    /// It has then been dropped just as its last write of the new export landed, so this run has to recover.
    Recovering,
    /// It has then synced the new export, and this is the undo of that.
    Undoing,
}

#[derive(Debug, Clone, Copy)]
pub struct Scenario {
    pub kind: Kind,
    pub job: Job,
    pub stage: Stage,
}

/// The source before the struck run, during it, and changed again.
pub struct Exports {
    pub old: Vec<Row>,
    pub new: Vec<Row>,
    pub next: Vec<Row>,
}

impl Scenario {
    pub fn exports(&self) -> Exports {
        // From old to new: a stays, b and c change, c losing a value, d and e leave, and f, g and h come.
        // From new to next: a changes at last, b again, c goes back, d returns, e stays away, and f leaves at once.
        let old = rows("a,Ada,open / b,Bo,open / c,Cy,open / d,Di,open / e,Ed,open");
        let new = rows("a,Ada,open / b,Bob,paid / c,Cyd, / f,Fay,open / g,Gus,open / h,Hal,open");
        let next = rows("g,Guy,paid / a,Adele,paid / b,Bobby,late / c,Cy,open / d,Dee,paid / h,Hal,open / i,Ivy,open");
        // One replace makes the table grow, and the other makes it shrink.
        let shrinks = self.job.action == Action::Replace && !self.job.live;
        if shrinks { Exports { old: next, new: old, next: new } } else { Exports { old, new, next } }
    }

    /// What people did before the job first ran.
    pub fn beginnings(&self) -> Vec<Edit> {
        let mut there = match self.job.action {
            _ if matches!(self.kind, Kind::Feed | Kind::Csv | Kind::NewSheet) => return Vec::new(),
            Action::Update => rows("a,A / b,B / c,C / d,D / e,E"),
            _ => Vec::new(),
        };
        there.extend(rows("staff,Sam,,,ours"));
        there.into_iter().map(|row| Edit::InsertRow { at: usize::MAX, row }).collect()
    }

    /// What people did after the old export was synced.
    pub fn edits(&self) -> Vec<Edit> {
        if matches!(self.kind, Kind::Feed | Kind::Csv) || self.job.action == Action::Replace && !self.job.live {
            return Vec::new();
        }
        let mut edits = vec![Edit::typing("b", Column::Note, "call"), Edit::typing("e", Column::Note, "gone?")];
        edits.extend(self.job.keeps_edits.then(|| Edit::typing("c", Column::Status, "disputed")));
        edits
    }
}

/// Every action of a sink, in each stage that takes another path through it.
pub fn of(kind: Kind) -> Vec<Scenario> {
    use {Action::*, Removed::*, Stage::*};
    let is_tab = matches!(kind, Kind::Memory | Kind::Sheet | Kind::SheetInParts | Kind::NewSheet);
    let job = |action, removed| Job { action, removed, keeps_edits: false, live: is_tab, undo: is_tab };
    let keeping_edits = Job { keeps_edits: true, ..job(Upsert, Mark) };
    let undoable = |job| Job { undo: true, ..job };
    let last_run = |job| Job { live: false, ..job };
    let mut list = Vec::new();
    let mut add = |job, stages: &[Stage]| list.extend(stages.iter().map(|&stage| Scenario { kind, job, stage }));
    match kind {
        Kind::Memory | Kind::Sheet => {
            add(job(Upsert, Delete), &[First, Later, Recovering, Undoing]);
            add(keeping_edits, &[Later, Undoing]);
            add(last_run(job(Upsert, Keep)), &[Later]);
            add(job(Update, Mark), &[Later]);
            add(job(AppendNew, Delete), &[Later]);
            add(job(AppendAll, Keep), &[First, Later, Recovering, Undoing]);
            add(job(Replace, Keep), &[Later, Undoing]);
            add(last_run(job(Replace, Keep)), &[Later]);
        }
        Kind::SheetInParts => {
            add(job(Upsert, Delete), &[Later]);
            add(job(AppendAll, Keep), &[Later]);
            add(last_run(job(Replace, Keep)), &[Later]);
        }
        Kind::NewSheet => [Upsert, AppendAll, Replace].into_iter().for_each(|action| add(job(action, Keep), &[First])),
        Kind::Salesforce(transport) => {
            add(job(Upsert, Delete), &[First, Later]);
            add(job(Upsert, Mark), &[if transport == Transport::Bulk { Recovering } else { Later }]);
            add(keeping_edits, &[Later]);
            add(job(Update, Keep), &[Later]);
            add(job(AppendNew, Keep), &[Later]);
            add(undoable(job(Upsert, Delete)), &[Undoing]);
            if transport == Transport::Composite {
                add(Job { live: true, ..undoable(job(Upsert, Mark)) }, &[Later]);
            }
        }
        Kind::Feed => {
            add(job(Upsert, Delete), &[First, Later, Recovering]);
            add(job(Upsert, Mark), &[Later]);
            add(job(AppendNew, Delete), &[Later]);
            add(job(AppendAll, Keep), &[First, Later, Recovering]);
        }
        Kind::Csv => add(job(Replace, Keep), &[First, Later, Recovering]),
    }
    list
}
