//! The transform and the planner together, from one day to the next.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rowsync_core::Result;
use rowsync_core::sink::{Action, Outcome};
use rowsync_expr::testing::Table;
use rowsync_mapping_tests::{KEY, roster, target};
use rowsync_plan::{Counts, Planner, Spec, State};

use crate::{exports, trial};

/// Plans an export, and takes every change for written.
fn sync(export: &Table, state: State) -> Result<(Counts, State)> {
    let program = trial(roster()).compile(&export.schema)?;
    let mut planner = Planner::new(Spec::new(Action::Upsert, program.columns().to_vec(), &[KEY])?, state);
    planner.push(program.apply(&export.batch()).batch)?;
    let mut plan = planner.finish()?.resolve(&target(), None)?;
    plan.begin();
    for change in plan.steps().all()? {
        plan.settle(change.id().into(), if change.is_new() { Outcome::Created(None) } else { Outcome::Updated(None) });
    }
    plan.finish();
    Ok((plan.outcome()?.rows, plan.into_state()))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn only_what_changed_overnight_is_sent(days in exports().column("Status", Just("Active")).two_days()) {
        let (_, state) = sync(&days.first, State::default())?;
        let (rows, state) = sync(&days.next, state)?;
        prop_assert_eq!((rows.created, rows.removed), (days.added as u64, days.removed as u64));
        // A change that the mapping hides, such as a trailing space, sends nothing.
        prop_assert!(rows.updated <= days.changed as u64);

        let (again, _) = sync(&days.next, state)?;
        prop_assert_eq!(again.unchanged, days.next.rows.len() as u64);
    }
}
