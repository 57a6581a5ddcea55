//! Runs one job 1,000 times, to show whether its state grows or its runs slow down.

use std::path::Path;
use std::time::Instant;

use rowsync::files::{ChangeFeed, FileStore};
use rowsync::{Pipeline, SerdeSource};
use serde_json::{Value, json};

use crate::Result;

const ROWS: u64 = 20_000;
/// How many keys each run drops, and how many it adds.
const TURNOVER: u64 = ROWS / 500;

/// For each span of runs: its name, the median and the slowest run in ms, and the most bytes and files of state.
pub async fn measure(folder: &Path) -> Result<Value> {
    let mut spans = Vec::new();
    sync(folder, 0).await?;
    for runs in [1..=10, 11..=100, 101..=900, 901..=1000] {
        let (mut times, mut bytes, mut files) = (Vec::new(), 0, 0);
        for run in runs.clone() {
            times.push(sync(folder, run).await?);
            let sizes = file_sizes(&folder.join("state"))?;
            (bytes, files) = (bytes.max(sizes.iter().sum()), files.max(sizes.len()));
        }
        times.sort_by(f64::total_cmp);
        let name = format!("{} to {}", runs.start(), runs.end());
        spans.push(json!([name, times[times.len() / 2], times.last(), bytes, files]));
    }
    Ok(spans.into())
}

/// Syncs that run's rows, of which another hundredth has changed, and gives the milliseconds that it took.
async fn sync(folder: &Path, run: u64) -> Result<f64> {
    let keys = run * TURNOVER..run * TURNOVER + ROWS;
    let rows = SerdeSource::new(keys.map(move |key| (key, (key + run) / 100))).columns(["Key", "Version"]);
    let pipeline = Pipeline::new(rows, ChangeFeed::new(folder.join("changes.jsonl")))
        .upsert_by("Key")
        .state(FileStore::new(folder.join("state")), "aging");

    let start = Instant::now();
    let found = pipeline.run().await?.rows;
    let elapsed = start.elapsed();

    let kept = run * TURNOVER..run * TURNOVER + ROWS - TURNOVER;
    let changed = kept.filter(|key| (key + run).is_multiple_of(100)).count() as u64;
    let wanted = if run == 0 { (ROWS, 0, 0) } else { (TURNOVER, changed, TURNOVER) };
    assert_eq!((found.created, found.updated, found.removed), wanted, "run {run}");
    Ok(elapsed.as_secs_f64() * 1e3)
}

fn file_sizes(path: &Path) -> Result<Vec<u64>> {
    if path.is_file() {
        return Ok(vec![path.metadata()?.len()]);
    }
    let within = path.read_dir()?.map(|entry| file_sizes(&entry?.path()));
    Ok(within.collect::<Result<Vec<_>>>()?.concat())
}
