//! Runs a job file through the library, beside a timer. It takes the binary's arguments.

use std::time::{Duration, Instant};

use rowsync::job_file::{Host, JobFile};
use rowsync::postgres::{Database, PostgresStore};
use serde_json::{Value, json};

use crate::Result;

const TICK: Duration = Duration::from_millis(5);

/// The job's report, with the seconds that it took and how late the timer has been.
pub async fn measure(command: &str, file: &str, flags: &[&str]) -> Result<Value> {
    let start = Instant::now();
    let mut host = Host::new(|_| None);
    for pair in flags.windows(2) {
        match *pair {
            ["--emulator", url] => host = host.emulator(url)?,
            ["--state", url] => host = host.state(PostgresStore::new(Database::url(url))),
            _ => {}
        }
    }
    let job = JobFile::load(file, &host)?.job()?;
    let work = async {
        match command {
            "plan" => job.pipeline().plan().await,
            "undo" => job.pipeline().undo_last().await,
            _ => job.pipeline().run().await,
        }
    };

    let mut work = std::pin::pin!(work);
    let (mut ticks, mut latest, mut due) = (0, Duration::ZERO, Instant::now() + TICK);
    let report = loop {
        let ended = tokio::select! {
            biased;
            () = tokio::time::sleep_until(due.into()) => None,
            report = &mut work => Some(report?),
        };
        latest = latest.max(due.elapsed());
        match ended {
            Some(report) => break report,
            None => (ticks, due) = (ticks + 1, Instant::now() + TICK),
        }
    };

    let seconds = start.elapsed().as_secs_f64();
    let mut figures = serde_json::to_value(report)?;
    figures["seconds"] = json!(seconds);
    figures["ticks"] = json!(ticks);
    figures["latest_ms"] = json!(latest.as_secs_f64() * 1e3);
    Ok(figures)
}
