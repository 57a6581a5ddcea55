//! People who rearrange the tab between a run's read and its write.

use std::time::Duration;

use rowsync_core::Compare;
use rowsync_emulator::When;
use rowsync_emulator::google::{Cell, Order, Tab};
use rowsync_engine::{OnRemoved, Pipeline};

use crate::rig::{Rig, numbered};

const TAB: &str = "id,name,note / a,Ann,n1 / b,Bob,n2 / c,Cy,n3 / s,Staff,n4 / t,Temp,n5";
const OLD: &str = "a,Ann / b,Bob / c,Cy";

/// It trusts its state, so that nothing but the repair can put the tab right.
async fn synced() -> (Rig, Pipeline) {
    let rig = Rig::new("id,name", TAB).await;
    let job = rig.mirror().compare(Compare::LastRun);
    rig.sync(&job, OLD).await;
    (rig, job)
}

fn reverse(tab: &Tab) -> &Tab {
    tab.sort_by("A", Order::Descending)
}

#[tokio::test]
async fn a_sort_before_the_write_is_noticed_and_repaired() {
    let (rig, job) = synced().await;
    rig.before_write(reverse);
    let report = rig.sync(&job, "a,Amy / b,_ / c,Cy / d,Di").await;
    assert_eq!(rig.shown(), "id,name,note / t,Temp,n5 / s,Staff,n4 / c,Cy,n3 / b,_,n2 / a,Amy,n1 / d,Di");
    assert_eq!((report.rows.updated, report.rows.created, report.notes.contains_key("repair")), (2, 1, true));
    rig.assert_settled(&job).await;
}

#[tokio::test]
async fn the_next_run_repairs_it_and_keeps_what_was_typed_since() {
    for sorted_back in [false, true] {
        let (rig, job) = synced().await;
        rig.before_write(reverse);
        rig.die_after_write(&job, "a,Amy / b,Bob / c,Cy", 1).await;
        assert_eq!(rig.tab.shown("B2"), "Amy");
        rig.tab.set("C2", "edited").set("B3", "Stef").add_row(["u", "Amy"]);
        if sorted_back {
            rig.tab.sort_by("A", Order::Ascending);
        }
        rig.sync(&job, "a,Amy / b,Bob / c,Cy").await;
        assert_eq!(rig.sorted(), "id,name,note / a,Amy,n1 / b,Bob,n2 / c,Cy,n3 / s,Stef,n4 / t,Temp,edited / u,Amy");
        rig.assert_settled(&job).await;
    }
}

#[tokio::test]
async fn a_repair_that_never_landed_is_sent_again() {
    let (rig, job) = synced().await;
    rig.before_write(reverse);
    rig.emulator.inject(When::write().nth(2).always(), rowsync_emulator::Fault::Refuse);
    rig.fail(&job, "a,Amy / c,Cy").await;
    rig.emulator.clear_script();
    rig.tab.sort_by("C", Order::Ascending);
    rig.sync(&job, "a,Amy / c,Cy").await;
    assert_eq!(rig.sorted(), "id,name,note / a,Amy,n1 / c,Cy,n3 / s,Staff,n4 / t,Temp,n5");
}

#[tokio::test]
async fn what_people_do_after_the_write_is_left_alone() {
    let (rig, job) = synced().await;
    let tab = rig.tab.clone();
    rig.emulator.after(When::write(), move |_| _ = reverse(tab.set("B4", "Amy").delete_row(5)));
    rig.sync(&job, "a,Amy / c,Cy").await;
    assert_eq!((rig.shown().as_str(), rig.emulator.write_count()), ("id,name,note / s,Amy,n4 / c,Cy,n3 / a,Amy,n1", 1));
}

#[tokio::test]
async fn keys_are_read_again_before_a_delete_and_after_a_long_wait() {
    for (export, wait, after) in [
        ("b,Bob / c,Cy", 0, "id,name,note / t,Temp,n5 / s,Staff,n4 / c,Cy,n3 / b,Bob,n2"),
        ("a,Amy / b,Bob / c,Cy", 60, "id,name,note / t,Temp,n5 / s,Staff,n4 / c,Cy,n3 / b,Bob,n2 / a,Amy,n1"),
    ] {
        let (rig, job) = synced().await;
        let (tab, clock) = (rig.tab.clone(), rig.clock.clone());
        let job = job.on_event(move |event| {
            if matches!(event, rowsync_engine::Event::Planned(_)) {
                reverse(&tab);
                clock.advance(Duration::from_secs(wait));
            }
        });
        rig.sync(&job, export).await;
        assert_eq!((rig.shown().as_str(), rig.emulator.write_count()), (after, 1));
    }
}

#[tokio::test]
async fn a_row_deleted_in_place_of_another_comes_back() {
    type Edit = fn(&Tab) -> &Tab;
    let edits: [(Edit, &str); 4] = [
        (reverse, "id,name,note / a,Ann,n1 / c,Cy,n3 / s,Staff,n4 / t,Temp,n5"),
        (|tab| tab.delete_row(2), "id,name,note / c,Cy,n3 / s,Staff,n4 / t,Temp,n5"),
        (|tab| tab.delete_row(3), "id,name,note / a,Ann,n1 / c,Cy,n3 / s,Staff,n4 / t,Temp,n5"),
        (|tab| tab.insert_row(2, ["x"]), "id,name,note / a,Ann,n1 / c,Cy,n3 / s,Staff,n4 / t,Temp,n5 / x"),
    ];
    for (edit, after) in edits {
        let (rig, job) = synced().await;
        rig.before_write(edit);
        rig.sync(&job, "a,Ann / c,Cy").await;
        assert_eq!(rig.sorted(), after);
    }
}

#[tokio::test]
async fn a_row_without_a_key_gets_its_formula_and_format_back() {
    let rig = Rig::new("id,due", "id,due,note / a / _,_,total").await;
    rig.tab.type_in("B3", "=1+2");
    rig.before_write(|tab| tab.move_row(3, 2));
    let mapping = rowsync_expr::Mapping::new().field("id", "[id]").field("due", "date([due])");
    rig.sync(&rig.mirror().mapping(mapping), "a,2026-01-31").await;
    assert_eq!(rig.shown(), "id,due,note / _,3,total / a,2026-01-31");
    assert_eq!((rig.tab.formula("B2").as_deref(), rig.tab.format("B2")), (Some("=1+2"), None));
}

#[tokio::test]
async fn a_row_typed_at_the_bottom_survives_beside_ours() {
    for replaces in [false, true] {
        let rig = Rig::new("id,name", "id,name / a,Ann").await;
        rig.before_write(|tab| tab.add_row(["x", "Typed"]));
        rig.sync(&if replaces { rig.job().replace() } else { rig.mirror() }, "a,Amy / b,Bob").await;
        assert_eq!(rig.shown(), "id,name / a,Amy / b,Bob / x,Typed");
    }
}

#[tokio::test]
async fn columns_that_move_under_the_write_are_put_right() {
    for (export, rows) in [("a,Amy / b,Bob / c,Cy / d,Di", "Amy"), ("a,Ann / b,Bob / c,Cy / d,Di", "Ann")] {
        let (rig, job) = synced().await;
        rig.before_write(|tab| tab.move_column("C", "A"));
        rig.sync(&job, export).await;
        assert_eq!(
            rig.shown(),
            format!("note,id,name / n1,a,{rows} / n2,b,Bob / n3,c,Cy / n4,s,Staff / n5,t,Temp / _,d,Di")
        );

        let (rig, job) = synced().await;
        rig.before_write(|tab| tab.insert_column("B", ["new"]));
        rig.sync(&job, export).await;
        let after =
            format!("id,new,name,note / a,_,{rows},n1 / b,_,Bob,n2 / c,_,Cy,n3 / s,_,Staff,n4 / t,_,Temp,n5 / d,_,Di");
        assert_eq!(rig.shown(), after);
    }
}

#[tokio::test]
async fn a_rename_or_a_smaller_grid_does_not_stop_the_write() {
    let (rig, job) = synced().await;
    rig.before_write(|tab| tab.rename("Other").resize(4, 3));
    rig.sync(&job, "a,Amy / b,Bob / c,Cy / d,Di").await;
    assert_eq!(rig.shown(), "id,name,note / a,Amy,n1 / b,Bob,n2 / c,Cy,n3 / d,Di");
}

#[tokio::test]
async fn a_replace_ends_as_the_source_is_though_the_rows_were_sorted() {
    let sorts: [fn(&Tab) -> &Tab; 2] = [reverse, |tab| tab.sort_range("A1:C6", "A", Order::Ascending)];
    for (sort, bytes) in sorts.into_iter().flat_map(|sort| [(sort, 1), (sort, 10_000)]) {
        let rig = Rig::new("id,name", TAB).await;
        rig.before_write(sort);
        rig.sync(&rig.job_to(rig.sink().request_bytes(bytes)).replace(), "a,Ann / b,Bo / c,Cy").await;
        assert_eq!(rig.shown(), "id,name,note / a,Ann / b,Bo / c,Cy");
    }
}

#[tokio::test]
async fn a_row_typed_with_the_key_of_a_deleted_one_stays() {
    type Edit = fn(&Tab) -> &Tab;
    let edits: [(Edit, &str); 4] = [
        (|tab| tab.add_row(["b", "New"]), " / t,Temp,n5"),
        (|tab| tab.insert_row(3, ["b", "New"]), " / t,Temp,n5"),
        (|tab| reverse(tab.add_row(["b", "New"])), " / t,Temp,n5"),
        (|tab| tab.delete_row(5).add_row(["b", "New"]), ""),
    ];
    for (edit, rest) in edits {
        let (rig, job) = synced().await;
        rig.die_after_write(&job, "a,Ann / c,Cy", 1).await;
        edit(&rig.tab);
        rig.sync(&job, "a,Ann / c,Cy").await;
        assert_eq!(rig.sorted(), format!("id,name,note / a,Ann,n1 / b,New / c,Cy,n3 / s,Staff,n4{rest}"));
    }
}

#[tokio::test]
async fn a_row_that_escaped_its_delete_goes_though_it_was_edited_since() {
    let (rig, job) = synced().await;
    rig.before_write(reverse);
    rig.die_after_write(&job, "a,Ann / c,Cy", 1).await;
    assert_eq!(rig.tab.set("C4", "edited").shown("A4"), "b");
    rig.sync(&job, "a,Ann / c,Cy").await;
    assert_eq!(rig.sorted(), "id,name,note / a,Ann,n1 / c,Cy,n3 / s,Staff,n4 / t,Temp,n5");
}

#[tokio::test]
async fn a_false_that_goes_astray_is_noticed_with_checkboxes_or_without() {
    for checkboxes in [false, true] {
        let rig = Rig::new("id,ok", "id,ok / a / b / s").await;
        if checkboxes {
            rig.tab.add_checkboxes("B2:B4").set("B2", true);
        }
        rig.tab.set("B3", true).set("B4", true);
        rig.before_write(reverse);
        rig.sync(&rig.mirror(), "a,false / b,true").await;
        assert_eq!(rig.shown(), "id,ok / s,TRUE / b,TRUE / a,FALSE");
    }
}

#[tokio::test]
async fn rows_inserted_above_the_header_stay_there_and_the_table_follows() {
    let exports = ["a,Amy / b,Bob / c,Cy", "b,Bob / c,Cy", "a,Ann / b,Bob / c,Cy / d,Di", "c,Cyd / d,Di", "c,Cy"];
    let cases = exports.into_iter().flat_map(|export| [(export, 1), (export, 10_000)]);
    for ((export, bytes), replaces) in cases.flat_map(|case| [(case, false), (case, true)]) {
        for (blanks, is_late) in [(0, false), (1, false), (4, false), (0, true)] {
            let rig = Rig::new("id,name", &format!("id,name / {OLD}")).await;
            let job = rig.job_to(rig.sink().request_bytes(bytes));
            let job = if replaces { job.replace() } else { job.upsert_by("id").on_removed(OnRemoved::Delete) };
            rig.sync(&job, OLD).await;
            let tab = rig.tab.clone();
            let insert = move || {
                (0..blanks).for_each(|_| _ = tab.insert_row(1, [Cell::Empty]));
                tab.insert_row(1, ["Title"]);
            };
            match is_late {
                false => rig.emulator.before(When::write(), move |_| insert()),
                true => rig.emulator.after(When::write(), move |_| insert()),
            }
            let case = format!("{export}, {bytes} bytes, replaces {replaces}, {blanks} blanks, late {is_late}");
            rig.export(export);
            let outcome = job.run().await;
            let shown = rig.shown();
            let mut rows: Vec<_> = shown.split(" / ").filter(|row| *row != "_").collect();
            if !replaces {
                rows[2..].sort_unstable();
            }
            assert_eq!(rows.join(" / "), format!("Title / id,name / {export}"), "{case}");
            assert!(outcome.unwrap().notes.contains_key("header"), "{case}");
        }
    }
}

#[tokio::test]
async fn a_row_deleted_above_the_header_is_followed_too() {
    for replaces in [false, true] {
        let rig = Rig::new("id,name", &format!("Title / id,name / {OLD}")).await;
        let job = rig.job_to(rig.sink().header_row(2));
        rig.before_write(|tab| tab.delete_row(1));
        rig.sync(&if replaces { job.replace() } else { job.upsert_by("id") }, "a,Amy / b,Bob / c,Cy").await;
        assert_eq!(rig.shown(), "id,name / a,Amy / b,Bob / c,Cy");
    }
}

#[tokio::test]
async fn a_header_that_cannot_be_found_again_fails_the_run() {
    for replaces in [false, true] {
        let rig = Rig::new("id,name", &format!("id,name / {OLD}")).await;
        rig.before_write(|tab| tab.set("A1", "My").set("B1", "title"));
        let job = if replaces { rig.job().replace() } else { rig.mirror() };
        assert_eq!(rig.fail(&job, "a,Amy / b,Bob / c,Cy").await.code(), "NO_HEADER");
        assert_eq!(rig.shown(), "My,title / a,Amy / b,Bob / c,Cy");
    }
}

/// Few distinct values, so that stray writes often look like right ones.
#[tokio::test]
async fn any_shuffle_before_any_write_leaves_every_row_right() {
    for seed in 0..24 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut values = || (0..14).map(|_| format!("v{},w{}", random.u8(..3), random.u8(..2))).collect::<Vec<_>>();
        let (old, new) = (values(), values());
        let tab =
            numbered(10, |n| format!("{},{},note{n}", if n < 9 { format!("k{n:02}") } else { "_".into() }, old[n]));
        let rig = Rig::new("id,x,y", &format!("id,x,y,note / {tab}")).await;
        let (bytes, writes) = [(100_000, 1), (700, 2), (100_000, 1), (150, 7)][seed as usize % 4];
        let sink = rig.sink().request_bytes(bytes);
        let job = rig.job_to(sink).upsert_by("id").on_removed(OnRemoved::Delete).compare(Compare::LastRun);
        rig.sync(&job, &numbered(7, |n| format!("k{n:02},{}", old[n]))).await;

        let kept: Vec<_> = (0..7).chain(10..14).filter(|_| random.u8(..4) > 0).collect();
        let export = numbered(kept.len(), |at| format!("k{:02},{}", kept[at], new[kept[at]]));
        let (tab, mut shuffler) = (rig.tab.clone(), random.fork());
        rig.emulator.before(When::write().nth(random.usize(1..=writes)).times(random.usize(1..3)), move |_| {
            let rows = tab.values().iter().filter(|row| row.iter().any(|cell| *cell != Cell::Empty)).count();
            for from in 3..=rows {
                tab.move_row(from, shuffler.usize(2..from));
            }
        });
        if seed % 3 == 0 {
            rig.die_after_write(&job, &export, 1).await;
        }
        rig.export(&export);
        if let Err(failure) = job.run().await {
            assert_eq!(failure.error().code(), "TAB_CHANGED");
            job.run().await.unwrap();
        }

        let row = |n: usize| match n {
            7 | 8 => Some(format!("k{n:02},{},note{n}", old[n])),
            _ if !kept.contains(&n) => None,
            ..10 => Some(format!("k{n:02},{},note{n}", new[n])),
            _ => Some(format!("k{n:02},{}", new[n])),
        };
        let rows = (0..14).filter_map(row).collect::<Vec<_>>().join(" / ");
        assert_eq!(rig.sorted(), format!("id,x,y,note / _,{},note9 / {rows}", old[9]), "seed {seed}");
    }
}
