//! Writes that fail, are lost, or land late.

use std::time::Duration;

use rowsync_core::{Compare, MemoryStore};
use rowsync_emulator::{Fault, When};
use rowsync_engine::Status;

use crate::rig::{Rig, numbered};

#[tokio::test]
async fn an_append_lands_once_whatever_becomes_of_its_request() {
    for fault in
        [Fault::ApplyThenFail, Fault::LoseReply, Fault::Refuse, Fault::Disconnect, Fault::Hold, Fault::Throttle]
    {
        let rig = Rig::new("x", "x").await;
        rig.emulator.inject(When::write(), fault.clone());
        assert_eq!(rig.sync(&rig.job().append(), "one").await.rows.created, 1, "{fault:?}");
        rig.sync(&rig.job().append(), "two").await;
        assert!(rig.emulator.apply_held().iter().all(|status| *status == 400));
        assert_eq!(rig.shown(), "x / one / two", "{fault:?}");
    }
}

#[tokio::test]
async fn a_first_attempt_that_lands_just_before_the_second_is_not_doubled() {
    for second in [None, Some(Fault::Hold)] {
        let rig = Rig::new("x", "x").await;
        rig.emulator.inject(When::write(), Fault::Hold);
        rig.emulator.before(When::write().nth(2), |services| assert_eq!(services.apply_held(), [200]));
        second.into_iter().for_each(|fault| rig.emulator.inject(When::write().nth(2), fault));
        assert_eq!(rig.sync(&rig.job().append(), "one").await.rows.created, 1);
        rig.sync(&rig.job().append(), "two").await;
        rig.emulator.apply_held();
        assert_eq!(rig.shown(), "x / one / two");
    }
}

#[tokio::test]
async fn a_successor_shuts_out_the_late_batch_for_a_week() {
    let rig = Rig::new("x", "x").await;
    let job = rig.job().append();
    rig.emulator.inject(When::write().always(), Fault::Hold);
    rig.fail(&job, "one").await;
    rig.emulator.clear_script();
    rig.sync(&job, "one").await;
    rig.clock.advance(Duration::from_secs(6 * 86_400));
    rig.sync(&job, "two").await;
    assert_eq!(rig.emulator.apply_held().iter().filter(|status| **status == 200).count(), 0);
    assert_eq!((rig.shown().as_str(), rig.book.markers().len()), ("x / one / two", 2));
    rig.clock.advance(Duration::from_secs(2 * 86_400));
    rig.sync(&job, "three").await;
    assert_eq!(rig.book.markers().len(), 1);
}

#[tokio::test]
async fn a_job_of_the_same_name_with_its_own_state_leaves_the_marker_alone() {
    let rig = Rig::new("x", "x").await;
    let (job, twin) = (rig.job().append(), rig.job().append().state(MemoryStore::new(), "job"));
    rig.emulator.inject(When::write(), Fault::LoseReply);
    rig.die_after_write(&job, "a", 1).await;
    rig.sync(&twin, "b").await;
    rig.clock.advance(Duration::from_secs(30 * 86_400));
    rig.sync(&twin, "c").await;
    rig.sync(&job, "a").await;
    assert_eq!(rig.shown(), "x / a / b / c");
}

#[tokio::test]
async fn markers_of_states_that_are_gone_make_room() {
    let rig = Rig::new("x", "x").await;
    for run in 0..505 {
        rig.sync(&rig.job().append().undo(false).state(MemoryStore::new(), "job"), &run.to_string()).await;
    }
    assert_eq!(rig.book.markers().len(), 501);
}

#[tokio::test]
async fn a_late_batch_that_beats_the_fence_counts_as_landed() {
    let rig = Rig::new("x", "x").await;
    rig.emulator.inject(When::write().always(), Fault::Hold);
    rig.fail(&rig.job().append(), "one").await;
    rig.emulator.clear_script();
    rig.emulator.before(When::write(), |services| drop(services.apply_held()));
    rig.sync(&rig.job().append(), "one").await;
    assert_eq!(rig.shown(), "x / one");
}

#[tokio::test]
async fn an_interrupted_append_resumes_even_after_another_job_has_written_for_weeks() {
    let rig = Rig::new("x", "").await;
    let job = rig.job_to(rig.sink().tab("New").request_bytes(1)).append();
    rig.emulator.inject(When::write().nth(2), Fault::LoseReply);
    rig.die_after_write(&job, "1a / 2b / 3c", 2).await;
    rig.clock.advance(Duration::from_secs(30 * 86_400));
    rig.sync(&rig.job().append().state(MemoryStore::new(), "other"), "z").await;
    rig.sync(&job, "1a / 2b / 3c").await;
    assert_eq!(rig.book.tab("New").text(), [["x"], ["1a"], ["2b"], ["3c"]]);
    rig.assert_settled(&job).await;
}

#[tokio::test]
async fn a_replace_whose_write_fails_leaves_the_old_rows() {
    let rig = Rig::new("id,name", "id,name / a,Ann / b,Bob").await;
    rig.emulator.inject(When::write().always(), Fault::Refuse);
    rig.fail(&rig.job().replace(), "c,Cy").await;
    assert_eq!(rig.shown(), "id,name / a,Ann / b,Bob");
}

#[tokio::test]
async fn a_half_replaced_tab_is_an_error_for_readers_until_the_next_run_finishes_it() {
    let rig = Rig::new("id,name", &format!("id,name / {}", numbered(5, |n| format!("old{n},x")))).await;
    let job = rig.job_to(rig.sink().request_bytes(1)).replace().compare(Compare::LastRun);
    let (new, other) = ("a,1x / b,2x / c,3x", rig.job().upsert_by("id").state(MemoryStore::new(), "other"));
    rig.die_after_write(&job, new, 2).await;
    assert_eq!(rig.shown(), "id,name / a,1x / b,2x / old2,x / old3,x / old4,x");
    assert_eq!(rig.reader().headers(&rig.context()).await.unwrap_err().code(), "HALF_REPLACED");
    assert_eq!(rig.fail(&other, new).await.code(), "HALF_REPLACED");

    assert_eq!(rig.sync(&job, new).await.status, Status::Synced);
    assert_eq!(rig.shown(), format!("id,name / {new}"));
    assert_eq!(rig.reader().headers(&rig.context()).await.unwrap(), ["id", "name"]);
}

#[tokio::test]
async fn a_run_that_lost_its_lease_sends_nothing_more() {
    let rig = Rig::new("x", "x").await;
    let store = rig.store.clone();
    rig.emulator.after(When::write(), move |_| store.expire_lease(&"job".into()));
    let job = rig.job_to(rig.sink().request_bytes(1)).append();
    assert_eq!(rig.fail(&job, "a / b").await.code(), "LEASE_LOST");
    assert_eq!(rig.shown(), "x / a");
    rig.sync(&job, "a / b").await;
    assert_eq!(rig.shown(), "x / a / b");
}

#[tokio::test]
async fn a_new_tab_that_is_deleted_before_its_run_is_settled_is_made_again() {
    let rig = Rig::new("x", "").await;
    let job = rig.job_to(rig.sink().tab("New")).append();
    rig.emulator.inject(When::write(), Fault::LoseReply);
    rig.die_after_write(&job, "one", 1).await;
    rig.book.tab("New").delete();
    rig.sync(&job, "one").await;
    assert_eq!(rig.book.tab("New").text(), [["x"], ["one"]]);
}
