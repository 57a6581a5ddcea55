use rowsync::notify::When;
use rowsync::{CancellationToken, Job, Status};

use crate::rig::{Inbox, Rig};

#[tokio::test]
async fn when_decides_who_hears_of_which_run() {
    let (rig, inboxes) = (Rig::new("j"), [(); 3].map(|()| Inbox::default()));
    let listeners = inboxes.iter().zip([When::Always, When::Change, When::Failure]);
    let job = listeners.fold(rig.job(), |job, (inbox, when)| job.notify(inbox.clone(), when));
    let run = async |status, expected: [usize; 3]| {
        assert_eq!(job.run().await.status, status);
        assert_eq!(inboxes.each_ref().map(|inbox| inbox.take().len()), expected, "{status}");
    };

    run(Status::Synced, [1, 1, 0]).await;
    run(Status::Unchanged, [1, 0, 0]).await;
    rig.fail_with("EXPIRED");
    run(Status::Failed, [1, 1, 1]).await;
    run(Status::Failed, [1, 0, 0]).await;
    rig.fail_with("GONE");
    run(Status::Failed, [1, 1, 1]).await;
    rig.mend();
    run(Status::Unchanged, [1, 1, 1]).await;
    rig.export(&[["a", "1"], ["b", "many"]]);
    run(Status::Partial, [1, 1, 1]).await;
    run(Status::Partial, [1, 0, 0]).await;
    rig.export(&[["a", "2"], ["b", "many"]]);
    run(Status::Partial, [1, 1, 0]).await;
    rig.export(&[]);
    run(Status::Blocked, [1, 1, 1]).await;
    run(Status::Blocked, [1, 0, 0]).await;
}

#[tokio::test]
async fn a_notice_says_what_to_do() {
    let (rig, inbox) = (Rig::new("j"), Inbox::default());
    let job = rig.job().notify(inbox.clone(), When::Always);
    rig.export(&[]);
    let plan = job.run().await.plan.unwrap();
    rig.fail_with("EXPIRED");
    job.run().await;
    let bodies: Vec<_> = inbox.take().iter().map(|notice| notice.body()).collect();
    assert!(bodies[0].contains(&format!("approve the plan {plan}")), "{}", bodies[0]);
    assert!(bodies[1].contains("What to do: renew the credentials"), "{}", bodies[1]);
}

#[tokio::test]
async fn a_failed_notification_is_reported_and_stops_neither_the_sync_nor_other_notifiers() {
    let (rig, down, up) = (Rig::new("j"), Inbox::default(), Inbox::default());
    down.set_down(true);
    let report = rig.job().notify(down, When::Always).notify(up.clone(), When::Always).run().await;
    assert_eq!((report.status, rig.table.changes(), up.take().len()), (Status::Synced, 1, 1));
    assert_eq!(report.warnings[0].to_string(), "a notification was not sent: the inbox is down");
}

#[tokio::test]
async fn a_problem_that_nobody_heard_of_is_told_by_the_next_run() {
    let (rig, inbox) = (Rig::new("j"), Inbox::default());
    let job = rig.job().notify(inbox.clone(), When::Failure);
    rig.fail_with("EXPIRED");
    inbox.set_down(true);
    job.run().await;
    inbox.set_down(false);
    job.run().await;
    job.run().await;
    assert_eq!(inbox.subjects(), ["[rowsync] j: failed"]);
}

#[tokio::test]
async fn stopping_a_run_is_neither_a_problem_nor_a_recovery() {
    let (rig, inbox, stop) = (Rig::new("j"), Inbox::default(), CancellationToken::new());
    let stopper = stop.clone();
    let stopped = rig.pipeline.clone().cancel_on(stop).on_event(move |_| stopper.cancel());
    let report = Job::new(stopped).notify(inbox.clone(), When::Failure).run().await;
    assert_eq!(report.error.unwrap().code(), "CANCELLED");
    assert_eq!(rig.job().notify(inbox.clone(), When::Failure).run().await.status, Status::Synced);
    assert_eq!(inbox.take(), []);
}
