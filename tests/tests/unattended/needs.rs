use rowsync::notify::When;
use rowsync::{Job, MemoryStore, Remedy, Report, RunOptions, Status, run_jobs};

use crate::rig::{Inbox, Rig};

fn statuses(reports: &[Report]) -> Vec<(&str, Status)> {
    reports.iter().map(|report| (report.job.as_str(), report.status)).collect()
}

#[tokio::test]
async fn a_needed_job_runs_first_and_once() {
    let [import, first, second] = ["import", "first", "second"].map(Rig::new);
    let jobs = [first.job().needs(import.job()), second.job().needs(import.job()), import.job()];
    let reports = run_jobs(&jobs, &RunOptions::default()).await;
    assert_eq!(statuses(&reports), [("import", Status::Synced), ("first", Status::Synced), ("second", Status::Synced)]);
}

#[tokio::test]
async fn tenants_jobs_with_one_name_and_one_target_all_run() {
    let rig = Rig::new("roster");
    let tenant = || Job::new(rig.pipeline.clone().state(MemoryStore::new(), "roster"));
    assert_eq!(run_jobs(&[tenant(), tenant()], &RunOptions::default()).await.len(), 2);
}

#[tokio::test]
async fn a_failed_or_blocked_import_stops_only_the_jobs_that_need_it() {
    let [import, push, other] = ["import", "push", "other"].map(Rig::new);
    let jobs = [push.job().needs(import.job()), other.job()];
    import.fail_with("EXPIRED");
    let reports = run_jobs(&jobs, &RunOptions::default()).await;
    assert_eq!(statuses(&reports), [("import", Status::Failed), ("push", Status::Failed), ("other", Status::Synced)]);
    let error = reports[1].error.as_ref().unwrap();
    assert_eq!((error.code(), error.remedy()), ("NEEDS_UNMET", Remedy::Reconnect));

    import.mend();
    import.export(&[]);
    let report = jobs[0].run().await;
    assert!(report.message.contains("\"import\", which is blocked: Empty guard"), "{report}");
    assert!(push.script().opened.is_empty());
    assert_eq!(push.pipeline.status().await.unwrap().runs.len(), 2);
}

#[tokio::test]
async fn after_an_unchanged_or_partial_import_the_next_job_retries_what_it_owes() {
    let [import, push] = ["import", "push"].map(Rig::new);
    let jobs = [push.job().needs(import.job())];
    push.fail_with("EXPIRED");
    jobs[0].run().await;
    push.mend();
    let reports = run_jobs(&jobs, &RunOptions::default()).await;
    assert_eq!(statuses(&reports), [("import", Status::Unchanged), ("push", Status::Synced)]);

    import.export(&[["a", "1"], ["b", "many"]]);
    let reports = run_jobs(&jobs, &RunOptions::default()).await;
    assert_eq!(statuses(&reports), [("import", Status::Partial), ("push", Status::Unchanged)]);
}

#[tokio::test]
async fn options_are_not_passed_on_to_a_needed_job() {
    let [import, push] = ["import", "push"].map(Rig::new);
    let job = push.job().needs(import.job());
    job.run().await;
    job.run_with(&RunOptions::default().force()).await;
    assert_eq!((import.table.changes(), push.table.changes()), (1, 2));
}

#[tokio::test]
async fn a_cycle_is_refused() {
    let [a, b] = ["a", "b"].map(Rig::new);
    let report = a.job().needs(b.job().needs(a.job())).run().await;
    assert_eq!(report.error.unwrap().code(), "NEEDS_CYCLE");
    assert_eq!(a.table.changes() + b.table.changes(), 0);
}

#[tokio::test]
async fn those_who_follow_only_the_last_job_hear_of_the_import_once() {
    let ([import, push], inbox) = (["import", "push"].map(Rig::new), Inbox::default());
    let job = push.job().needs(import.job()).notify(inbox.clone(), When::Failure);
    import.fail_with("EXPIRED");
    job.run().await;
    job.run().await;
    import.mend();
    job.run().await;
    assert_eq!(inbox.subjects(), ["[rowsync] push: failed", "[rowsync] push: synced (recovered)"]);
}
