//! Short histories that take more than one fault or undo to go wrong. The referee checks each step.

use std::sync::Arc;

use rowsync::sink::Action;

use crate::job::{Job, Removed};
use crate::referee::{Act, Referee, Trouble};
use crate::rig::{Keeping, Mishap, Rig, Span, Strike};
use crate::row::rows;
use crate::tables::Kind;

const KEEPING_EDITS: Job =
    Job { action: Action::Upsert, removed: Removed::Delete, keeps_edits: true, live: true, undo: true };

fn referee(rig: &Rig, kind: Kind, job: Job) -> Referee<'_> {
    Referee::new(rig, job, kind.create(rig), Arc::clone(&rig.store))
}

async fn sync(referee: &mut Referee<'_>, export: &str) {
    referee.act(&Act::Run(rows(export))).await.unwrap_or_else(|how| panic!("{how}"));
}

#[tokio::test]
async fn a_row_that_undo_brought_back_does_not_count_as_edited() {
    let rig = Rig::start(&Keeping::Memory).await;
    let mut referee = referee(&rig, Kind::Memory, KEEPING_EDITS);
    sync(&mut referee, "a,Ada,open / b,Bo,open").await;
    sync(&mut referee, "a,Ada,open").await;
    let last = referee.undoable().await.unwrap();
    referee.act(&Act::Undo(last)).await.unwrap();
    sync(&mut referee, "a,Ada,open / b,Bo,paid").await;
    assert_eq!(referee.table.rows(), rows("a,Ada,open / b,Bo,paid"));
}

#[tokio::test]
async fn a_mark_does_not_confirm_a_value_that_never_landed() {
    let rig = Rig::start(&Keeping::Memory).await;
    for at in 0..16 {
        let mut referee = referee(&rig, Kind::Memory, Job { removed: Removed::Mark, ..KEEPING_EDITS });
        sync(&mut referee, "a,Ada,open / b,Bo,open").await;
        let strike = Some(Strike { at, mishap: Mishap::DropBefore, span: Span::Once });
        referee.attempt(&Act::Run(rows("a,Ada,open / b,Bo,paid")), Trouble { strike, race: None }).await.unwrap();
        sync(&mut referee, "a,Ada,open").await;
        sync(&mut referee, "a,Ada,open / b,Bo,late").await;
        assert_eq!(referee.table.rows(), rows("a,Ada,open / b,Bo,late"));
    }
}
