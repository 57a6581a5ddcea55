//! People who rearrange a tab during a run, at every request, and a run that then dies at any later one.

use rowsync::sink::Action;

use crate::Verdict;
use crate::matrix::Matrix;
use crate::referee::{Act, Trouble};
use crate::rig::{Keeping, Mishap, Place, Rig, Span, Strike};
use crate::row::{Column, Edit, Row};
use crate::scenarios::{self, Scenario, Stage};
use crate::tables::Kind;

fn rearrangements() -> [Edit; 4] {
    [
        Edit::Sort { column: Column::Key, descending: true },
        Edit::InsertRow { at: 1, row: Row::of(["late", "Lee", "", "", "theirs"]) },
        Edit::InsertRow { at: usize::MAX, row: Row::of(["late", "Lee", "", "", "theirs"]) },
        Edit::InsertColumn { at: 1, header: "extra".into() },
    ]
}

async fn race(rig: &Rig, scenario: Scenario, edit: &Edit) -> Verdict<usize> {
    let table = || scenario.kind.create(rig);
    let matrix = Matrix::new(rig, scenario, &table).await?;
    let (steps, mut cases) = (matrix.rehearse().await?, 0);
    // Until the token and the list of tabs have been fetched, it is an edit between runs.
    let requests = || steps.iter().enumerate().filter(|(_, step)| step.place == Place::Service);
    for (at, _) in requests().skip(2) {
        let mut strikes = vec![None];
        while let Some(strike) = strikes.pop() {
            let mut case = matrix.set_up().await?;
            let attempt = case.referee.attempt(&case.act, Trouble { strike, race: Some((at, edit.clone())) }).await?;
            if strike.is_none() {
                let writes = attempt.steps.iter().enumerate().skip(at).filter(|(_, step)| step.writes_target());
                let dying = |(at, _)| {
                    [Mishap::DropBefore, Mishap::DropAfter].map(|mishap| Some(Strike { at, mishap, span: Span::Once }))
                };
                strikes.extend(writes.flat_map(dying));
            }
            let exports = scenario.exports();
            let export = if cases % 2 == 0 { exports.new } else { exports.next };
            case.referee.act(&Act::Run(export.clone())).await?;
            case.referee.rest(&export).await?;
            cases += 1;
        }
    }
    Ok(cases)
}

#[tokio::test]
async fn a_tab_is_rearranged_during_a_run() {
    let (rig, mut cases, mut broken) = (Rig::start(&Keeping::Memory).await, 0, Vec::new());
    let scenarios = [Kind::Sheet, Kind::SheetInParts].into_iter().flat_map(scenarios::of);
    for scenario in scenarios.filter(|scenario| scenario.job.action == Action::Upsert && scenario.stage == Stage::Later)
    {
        for edit in rearrangements() {
            broken.extend(race(&rig, scenario, &edit).await.map(|more| cases += more).err());
        }
    }
    assert!(broken.is_empty(), "{}", broken.join("\n\n"));
    println!("Races on a tab: {cases} cases");
}
