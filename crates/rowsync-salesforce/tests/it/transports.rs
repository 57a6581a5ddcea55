//! The same random exports through every transport.

use std::collections::BTreeMap;

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use rowsync_core::{BlankPolicy, Compare};
use rowsync_engine::{Guards, OnRemoved};

use crate::rig::{Rig, VENDOR, rejects};

const HEADER: &str = "Source_ID__c,Name,Amount__c,Signup__c,Active__c,Account__r.Vendor_ID__c";
/// Rows that never change, so that the first load fills more than one collection.
const FILLERS: usize = 200;

/// A cell as an export spells it and as the org then holds it. `!` is a value that rejects its row.
type Cell = (&'static str, &'static str);
const BLANK: Cell = ("", "_");
const CELLS: [&[Cell]; 5] = [
    &[
        BLANK,
        (" Zoë ", "Zoë"),
        ("#N/A", "#N/A"),
        ("@{c0.id}", "@{c0.id}"),
        ("a;\"b\"\nc", "a;\"b\"\nc"),
        ("x", "x"),
        ("no", "!"),
    ],
    &[BLANK, ("640", "640"), ("-0.125", "-0.13"), ("1.6e13", "16000000000000")],
    &[BLANK, ("2024/01/31", "2024-01-31"), ("4000-12-31", "4000-12-31")],
    &[BLANK, ("yes", "true"), ("N", "false")],
    &[BLANK, ("P", "P"), ("p", "P"), ("Q", "Q"), ("Q", "Q"), ("nobody", "!")],
];

type Export = BTreeMap<String, Vec<Cell>>;

fn exports() -> impl Strategy<Value = Vec<Export>> {
    let key = (0..12).prop_map(|number| format!("K{number:02}"));
    vec(btree_map(key, CELLS.map(select).to_vec(), 0..12), 3)
}

/// What the org should hold after a run.
fn apply(model: &mut BTreeMap<String, Vec<&'static str>>, export: &Export, clears: bool, deletes: bool) {
    model.retain(|key, _| !deletes || export.contains_key(key));
    for (key, cells) in export.iter().filter(|(_, cells)| cells.iter().all(|cell| cell.1 != "!")) {
        let record = model.entry(key.clone()).or_insert_with(|| vec!["_"; cells.len()]);
        for (held, cell) in record.iter_mut().zip(cells).filter(|(_, cell)| clears || **cell != BLANK) {
            *held = cell.1;
        }
        if record[3] == "_" {
            record[3] = "false";
        }
    }
}

#[tokio::main(flavor = "current_thread")]
async fn check(exports: &[Export], clears: bool, deletes: bool, live: bool) {
    let rigs = Rig::each(VENDOR, HEADER).await;
    for rig in &rigs {
        rig.add_account("P");
        rig.add_account("Q");
        rig.forbid_name("no");
    }
    let mut guards = Guards::default();
    guards.max_blanked = "100%".parse().unwrap();
    let mut model = BTreeMap::new();
    for export in exports {
        apply(&mut model, export, clears, deletes);
        let expected: String = model.iter().map(|(key, cells)| format!("{key},{} / ", cells.join(","))).collect();
        let mut reports = Vec::new();
        for rig in &rigs {
            let rows = export.iter().map(|(key, cells)| {
                [key.clone()].into_iter().chain(cells.iter().map(|cell| cell.0.to_owned())).collect::<Vec<_>>()
            });
            rig.source.set_rows(rows.chain((0..FILLERS).map(|number| vec![format!("Z{number}")])));
            let job = rig
                .job()
                .blank(if clears { BlankPolicy::Clear } else { BlankPolicy::Leave })
                .on_removed(if deletes { OnRemoved::Delete } else { OnRemoved::Keep })
                .compare(if live { Compare::Live } else { Compare::LastRun })
                .guards(guards.clone());
            let report = rig.run(&job).await;
            assert_eq!(rig.table().split_once("Z0,").unwrap().0, expected, "{:?}", rig.transport);
            assert_eq!(rig.sf().count(VENDOR), model.len() + FILLERS);
            reports.push((report.status, report.rows, rejects(&report)));
        }
        assert!(reports.iter().all(|report| *report == reports[0]), "{reports:#?}");
    }
}

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 50, ..Config::default() })]

    #[test]
    fn every_transport_leaves_the_same_records_and_report(exports in exports(), clears: bool, deletes: bool, live: bool) {
        check(&exports, clears, deletes, live);
    }
}
