//! What holds for any tables.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rowsync_core::sink::{Action, LiveRows};
use rowsync_core::{Batch, BlankPolicy, Compare, MappedColumn, WritePolicy};
use rowsync_plan::{Planner, Removal, Signature, Spec, State};

use crate::model::{Row, World, draft, spec};

/// Rows with different keys, in any order.
fn table() -> impl Strategy<Value = Vec<Row>> {
    let rows = prop::collection::btree_map("0?[0-9aA]", ("[abé]{0,2}", "[x=\n]{0,2}"), 0..20);
    rows.prop_map(|rows| rows.into_iter().map(|(id, (name, note))| [id, name, note]).collect::<Vec<_>>()).prop_shuffle()
}

fn days() -> impl Strategy<Value = Vec<Vec<Row>>> {
    prop::collection::vec(table(), 1..6)
}

fn compare() -> impl Strategy<Value = Compare> {
    prop::sample::select(&[Compare::LastRun, Compare::Live][..])
}

fn by_key(rows: &[Row]) -> BTreeMap<String, Row> {
    let map: BTreeMap<_, _> = rows.iter().map(|row| (row[0].clone(), row.clone())).collect();
    assert_eq!(map.len(), rows.len(), "a row is doubled");
    map
}

fn signature(spec: &Spec, rows: &[Row]) -> Signature {
    let plan = draft(spec, State::default(), rows).resolve(&spec.untyped_fields(), Some(&LiveRows::new(3)));
    plan.unwrap().signature().clone()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(128) })]

    #[test]
    fn keyed_actions_make_the_target_match_and_a_second_plan_is_empty(
        found in table(),
        days in days(),
        compare in compare(),
        action in prop::sample::select(Action::KEYED),
        deletes: bool,
    ) {
        let mut spec = spec(action, compare);
        spec.removal = if deletes { Removal::Delete } else { Removal::Keep };
        let (mut expected, mut ours) = (by_key(&found), BTreeMap::new());
        let mut world = World { table: found, ..World::default() };
        for rows in days {
            let today = by_key(&rows);
            expected.retain(|key, _| !deletes || today.contains_key(key) || !ours.contains_key(key));
            for (key, row) in &today {
                match (action, expected.contains_key(key)) {
                    (Action::Update, false) | (Action::AppendNew, true) => {}
                    _ => drop(expected.insert(key.clone(), row.clone())),
                }
            }
            ours = today;

            world.sync(&spec, &rows);
            prop_assert_eq!(&by_key(&world.table), &expected);
            prop_assert_eq!(world.sync(&spec, &rows), 0);
        }
    }

    #[test]
    fn replace_makes_the_target_equal_and_a_second_plan_is_empty(found in table(), days in days(), compare in compare()) {
        let (spec, mut world) = (spec(Action::Replace, compare), World { table: found, ..World::default() });
        for rows in days {
            world.sync(&spec, &rows);
            prop_assert_eq!(&world.table, &rows);
            prop_assert_eq!(world.sync(&spec, &rows), 0);
        }
    }

    #[test]
    fn append_adds_each_export_once(found in table(), days in days()) {
        let (spec, mut expected, mut last) = (spec(Action::AppendAll, Compare::Live), found.clone(), Vec::new());
        let mut world = World { table: found, ..World::default() };
        for rows in days {
            if !rows.is_empty() && rows != last {
                expected.extend(rows.clone());
                last = rows.clone();
            }
            world.sync(&spec, &rows);
            prop_assert_eq!(&world.table, &expected);
            prop_assert_eq!(world.sync(&spec, &rows), 0);
        }
    }

    #[test]
    fn only_changed_rows_are_sent(before in table(), after in table(), compare in compare()) {
        let (spec, mut world) = (spec(Action::Upsert, compare), World::default());
        world.sync(&spec, &before);
        prop_assert_eq!(world.sync(&spec, &after), after.iter().filter(|row| !before.contains(row)).count());
    }

    #[test]
    fn row_order_changes_only_a_signature_without_a_key(
        (rows, shuffled) in table().prop_flat_map(|rows| (Just(rows.clone()), Just(rows).prop_shuffle())),
    ) {
        let (keyed, keyless) = (spec(Action::Upsert, Compare::LastRun), spec(Action::Replace, Compare::LastRun));
        prop_assert_eq!(signature(&keyed, &rows), signature(&keyed, &shuffled));
        prop_assert_eq!(signature(&keyless, &rows) == signature(&keyless, &shuffled), rows == shuffled);
    }

    #[test]
    fn any_mapped_value_changes_the_signature(
        rows in table().prop_filter("no rows", |rows| !rows.is_empty()),
        row: prop::sample::Index,
        column in 0..3usize,
    ) {
        let (spec, mut changed) = (spec(Action::Upsert, Compare::LastRun), rows.clone());
        row.get_mut(&mut changed)[column].push('!');
        prop_assert_ne!(signature(&spec, &rows), signature(&spec, &changed));
    }
}

#[test]
fn the_signature_covers_names_settings_and_the_target_but_not_the_order_of_columns() {
    let of = |columns: [MappedColumn; 3], row: [&str; 3], instance: &str| {
        let mut spec = Spec::new(Action::Upsert, columns, &["Id"]).unwrap();
        spec.instance = instance.into();
        let (mut planner, mut batch) = (Planner::new(spec.clone(), State::default()), Batch::new(3));
        batch.push_row(2, row);
        planner.push(batch).unwrap();
        planner.finish().unwrap().resolve(&spec.untyped_fields(), None).unwrap().signature().clone()
    };
    let named = |names: [&str; 3]| names.map(MappedColumn::new);
    let with = |change: fn(&mut MappedColumn)| {
        let mut columns = named(["Id", "A", "B"]);
        change(&mut columns[1]);
        columns
    };
    let plain = of(named(["Id", "A", "B"]), ["1", "x", ""], "one");

    assert_eq!(plain, of(named(["b", "Id", "A"]), ["", "1", "x"], "one"));
    assert_ne!(plain, of(named(["Id", "A", "B"]), ["1", "", "x"], "one"));
    assert_ne!(plain, of(named(["Id", "A2", "B"]), ["1", "x", ""], "one"));
    assert_ne!(plain, of(named(["Id", "A", "B"]), ["1", "x", ""], "two"));
    assert_ne!(plain, of(with(|column| column.blank = Some(BlankPolicy::Leave)), ["1", "x", ""], "one"));
    assert_ne!(plain, of(with(|column| column.write = WritePolicy::OnCreate), ["1", "x", ""], "one"));
}
