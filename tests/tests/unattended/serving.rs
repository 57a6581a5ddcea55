//! `serve`, on tokio's paused clock, which moves only when every job waits.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use rowsync::{CancellationToken, Clock, Event, Instant, Job, Schedule, Status, async_trait, serve};

use crate::rig::{Rig, at};

const MINUTE: Duration = Duration::from_secs(60);
const HOUR: Duration = Duration::from_secs(3600);

struct Paused(Instant, tokio::time::Instant);

#[async_trait]
impl Clock for Paused {
    fn now(&self) -> Instant {
        self.0.after(self.1.elapsed())
    }

    async fn sleep(&self, wait: Duration) {
        tokio::time::sleep(wait).await;
    }
}

/// Serves from one time to another, and gives each report's job and status.
async fn serve_between(jobs: &[Job], from: &str, to: &str) -> Vec<(String, Status)> {
    let clock: Arc<dyn Clock> = Arc::new(Paused(at(from), tokio::time::Instant::now()));
    let on_clock = |job: &Job| job.clone().map_pipelines(&|pipeline| pipeline.clock(clock.clone()));
    let jobs: Vec<_> = jobs.iter().map(on_clock).collect();
    let (stop, seen) = (CancellationToken::new(), Arc::new(Mutex::new(Vec::new())));
    let reports = seen.clone();
    let serving = tokio::spawn(serve(jobs, stop.clone(), move |report| {
        reports.lock().unwrap().push((report.job.to_string(), report.status));
    }));
    tokio::time::sleep(at(to).since(at(from))).await;
    stop.cancel();
    serving.await.unwrap().unwrap();
    seen.lock().unwrap().clone()
}

/// When its runs have started since this was last asked, as month, day and time in UTC.
fn starts(rig: &Rig) -> Vec<String> {
    rig.script().opened.drain(..).map(|start| start.to_string()[5..16].to_owned()).collect()
}

fn daily_in_berlin(time: &str) -> Schedule {
    Schedule::daily(time).unwrap().in_zone("Europe/Berlin".parse().unwrap())
}

#[tokio::test(start_paused = true)]
async fn a_daily_job_runs_once_a_day_across_both_changes_of_the_clocks() {
    for (from, to, expected) in [
        ("2027-03-26T12:00:00Z", "2027-03-29T12:00:00Z", ["03-27T01:30", "03-28T01:00", "03-29T00:30"]),
        ("2027-10-29T12:00:00Z", "2027-11-01T12:00:00Z", ["10-30T00:30", "10-31T00:30", "11-01T01:30"]),
    ] {
        let rig = Rig::new("daily");
        serve_between(&[rig.job().schedule(daily_in_berlin("02:30"))], from, to).await;
        assert_eq!(starts(&rig), expected);
    }
}

#[tokio::test(start_paused = true)]
async fn a_run_that_overruns_is_followed_by_one_run() {
    let rig = Rig::new("slow");
    rig.script().delays.push(200 * MINUTE);
    let job = rig.job().schedule(Schedule::cron("0 * * * *").unwrap());
    let reports = serve_between(&[job], "2027-01-01T00:30:00Z", "2027-01-01T06:30:00Z").await;
    assert_eq!(starts(&rig), ["01-01T01:00", "01-01T04:20", "01-01T05:00", "01-01T06:00"]);
    assert!(reports.iter().all(|(_, status)| status.is_success()), "{reports:?}");
}

#[tokio::test(start_paused = true)]
async fn a_restart_makes_up_missed_runs_once_and_repeats_none() {
    let rig = Rig::new("daily");
    let jobs = [rig.job().schedule(Schedule::daily("06:00").unwrap())];
    serve_between(&jobs, "2027-01-01T00:00:00Z", "2027-01-01T07:00:00Z").await;
    serve_between(&jobs, "2027-01-01T07:05:00Z", "2027-01-01T23:00:00Z").await;
    assert_eq!(starts(&rig), ["01-01T06:00"]);
    serve_between(&jobs, "2027-01-05T12:00:00Z", "2027-01-06T07:00:00Z").await;
    assert_eq!(starts(&rig), ["01-05T12:00", "01-06T06:00"]);
}

#[tokio::test(start_paused = true)]
async fn an_interval_starts_at_once_and_keeps_its_pace_over_a_restart() {
    let rig = Rig::new("hourly");
    let jobs = [rig.job().schedule(Schedule::every(HOUR))];
    serve_between(&jobs, "2027-01-01T00:10:00Z", "2027-01-01T01:20:00Z").await;
    serve_between(&jobs, "2027-01-01T01:40:00Z", "2027-01-01T02:30:00Z").await;
    assert_eq!(starts(&rig), ["01-01T00:10", "01-01T01:10", "01-01T02:10"]);
}

#[tokio::test(start_paused = true)]
async fn a_run_that_was_stopped_is_made_up_at_the_next_start() {
    let rig = Rig::new("daily");
    rig.script().delays.push(HOUR);
    let jobs = [rig.job().schedule(Schedule::daily("06:00").unwrap())];
    let reports = serve_between(&jobs, "2027-01-01T05:00:00Z", "2027-01-01T06:10:00Z").await;
    assert_eq!((reports[0].1, rig.table.changes()), (Status::Failed, 0));
    serve_between(&jobs, "2027-01-01T06:15:00Z", "2027-01-01T09:00:00Z").await;
    assert_eq!(starts(&rig), ["01-01T06:00", "01-01T06:15"]);
    assert_eq!(rig.table.text(), [["a", "1"]]);
}

#[tokio::test(start_paused = true)]
async fn jobs_that_fail_panic_or_hang_do_not_stop_the_others() {
    let rigs = ["fails", "panics", "hangs", "works"].map(Rig::new);
    rigs[0].fail_with("EXPIRED");
    rigs[1].script().panics = true;
    rigs[2].script().delays.push(100 * HOUR);
    let jobs = rigs.each_ref().map(|rig| rig.job().schedule(Schedule::every(HOUR)));
    let reports = serve_between(&jobs, "2027-01-01T00:00:00Z", "2027-01-01T02:30:00Z").await;
    assert_eq!(rigs.each_ref().map(|rig| starts(rig).len()), [3, 3, 1, 3]);
    assert!(reports.iter().all(|(job, status)| status.is_success() == (job == "works")), "{reports:?}");
}

#[tokio::test(start_paused = true)]
async fn jobs_that_need_the_same_one_take_turns() {
    let [import, first, second] = ["import", "first", "second"].map(Rig::new);
    import.script().delays = vec![10 * MINUTE; 2];
    let jobs = [&first, &second].map(|rig| rig.job().needs(import.job()).schedule(Schedule::daily("01:00").unwrap()));
    let reports = serve_between(&jobs, "2027-01-01T00:00:00Z", "2027-01-01T02:00:00Z").await;
    assert_eq!(starts(&import), ["01-01T01:00", "01-01T01:10"]);
    assert_eq!(reports.iter().filter(|(_, status)| status.is_success()).count(), 4, "{reports:?}");
}

#[tokio::test]
async fn stopping_ends_a_write_at_a_checkpoint_and_the_next_run_finishes_it() {
    let (rig, stop) = (Rig::new("large"), CancellationToken::new());
    let ids: Vec<_> = (0..20_000).map(|id| id.to_string()).collect();
    rig.export(&ids.iter().map(|id| [id.as_str(), "1"]).collect::<Vec<_>>());
    let stopper = stop.clone();
    let pipeline = rig.pipeline.clone().on_event(move |event| {
        if matches!(event, Event::Writing { done: 1.., .. }) {
            stopper.cancel();
        }
    });
    serve([Job::new(pipeline).schedule(Schedule::every(HOUR))], stop, |_| ()).await.unwrap();
    let written = rig.table.changes();
    assert!((1..20_000).contains(&written), "{written}");
    assert_eq!(rig.job().run().await.rows.created, 20_000 - written);
    assert_eq!(rig.table.changes(), 20_000);
}

#[tokio::test]
async fn with_no_schedule_there_is_nothing_to_serve() {
    let served = serve([Rig::new("manual").job()], CancellationToken::new(), |_| ()).await;
    assert_eq!(served.unwrap_err().code(), "NO_SCHEDULE");
}
