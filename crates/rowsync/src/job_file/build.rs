//! From a job file's keys to a job, finding every mistake that shows without reading any data.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rowsync_core::{MemorySink, Sink};
use rowsync_engine::{Input, Pipeline};
use rowsync_expr::{Env, check_constant};

use super::keys::{Built, Keys, SetIf, Site};
use super::{Mistake, Mistakes};
use crate::Job;

/// A job, without the one that it needs, and its two ends.
pub(super) struct Parts {
    pub job: Job,
    pub input: Input,
    pub sink: Option<Arc<dyn Sink>>,
}

struct Found(Vec<Mistake>);

impl Found {
    fn note<T>(&mut self, built: Built<T>) -> Option<T> {
        built.map_err(|mistake| self.0.push(*mistake)).ok()
    }
}

pub(super) fn build(keys: &Keys, name: &str, site: &Site<'_>) -> Result<Parts, Mistakes> {
    let mut found = Found(expression_mistakes(keys, site));
    let are_sound = found.0.is_empty();
    found.note(check_files(keys, site));
    let input = found.note(keys.source.input(&keys.limits, &site.under("source")));
    let lookups: Vec<_> = (keys.join.iter().enumerate())
        .filter_map(|(at, lookup)| {
            let table = found.note(lookup.table.input(&keys.limits, &site.under("join").under(at)))?;
            Some((&lookup.join.name, table))
        })
        .collect();
    let sink = keys.target.as_ref().and_then(|target| found.note(target.sink(&site.under("target"))));

    // A part that is missing has a stand-in, so that the other parts are still checked, or previewed.
    let input = input.unwrap_or_else(|| rowsync_files::CsvSource::new("").into());
    let pipeline = Pipeline::new(input.clone(), sink.clone().unwrap_or_else(|| Arc::new(MemorySink::new([""; 0]))))
        .transform(keys.transform())
        .guards(keys.guards.clone())
        .expression_limits(keys.limits.of_expressions())
        .set_if(keys.limits.rows, Pipeline::max_rows)
        .set_if(keys.time_zone(), Pipeline::time_zone)
        .set_if(keys.secret.as_ref().map(|secret| secret.reader("secret", site)), Pipeline::lazy_secret);
    let pipeline = lookups.into_iter().fold(pipeline, |pipeline, (join, table)| pipeline.lookup(join, table));
    let pipeline = site.host.house(pipeline, name, site.file.folder());
    let acting = found.note(keys.sync.apply(pipeline.clone(), &site.under("sync")));
    if let Some(acting) = acting.as_ref().filter(|_| are_sound && sink.is_some() && keys.sync.has_action()) {
        found.note(acting.check_settings().map_err(|error| site.under("sync").refuse(&error)));
    }

    let job = Job::new(acting.unwrap_or(pipeline)).set_if(keys.schedule.clone(), Job::schedule);
    let log = keys.log.as_ref().and_then(|log| found.note(log.row_log(keys, &site.under("log"))));
    let job = job.set_if(log, Job::row_log);
    let notifying =
        keys.notify.as_ref().and_then(|notify| found.note(notify.add_to(job.clone(), &site.under("notify"))));
    Mistakes::check(found.0).map(|()| Parts { job: notifying.unwrap_or(job), input, sink })
}

fn expression_mistakes(keys: &Keys, site: &Site<'_>) -> Vec<Mistake> {
    let mut env = Env::default().with_functions(site.host.functions.clone());
    env.limits = keys.limits.of_expressions();
    // The real secret is not read until a run needs it.
    env.secret = keys.secret.as_ref().map(|_| "stand-in".into());
    let diagnostics = keys.transform().check_env(&env).err().into_iter().flatten();
    let mut mistakes: Vec<_> = diagnostics.map(|diagnostic| site.file.underline(&diagnostic)).collect();

    let marks = site.file.value(&["sync", "on_removed", "mark"]).and_then(|marks| marks.get_ref().as_table());
    for mark in marks.into_iter().flat_map(|marks| marks.values()) {
        let diagnostics = mark.get_ref().as_str().and_then(|expression| check_constant(expression, &env).err());
        mistakes.extend(diagnostics.into_iter().flatten().map(|found| site.file.underline_in(Some(mark), &found)));
    }
    mistakes
}

/// Refuses to write to a file that the job reads, or writes for another purpose.
fn check_files(keys: &Keys, site: &Site<'_>) -> Built<()> {
    let tables = keys.join.iter().map(|lookup| &lookup.table).chain([&keys.source]);
    let mut taken: Vec<_> = tables.filter_map(|table| table.file()).map(|path| real(&site.path(path))).collect();
    taken.push(real(&site.file.path));
    let target = keys.target.as_ref().and_then(|target| target.file());
    for (table, path) in [("target", target), ("log", keys.log.as_ref().and_then(|log| log.csv.as_ref()))] {
        let Some(path) = path else { continue };
        let written = real(&site.path(path));
        if taken.contains(&written) {
            let message = format!("the job already uses {}. Give the {table} a file of its own", path.display());
            return Err(site.under(table).wrong(message));
        }
        taken.push(written);
    }
    Ok(())
}

/// One spelling for every path to a file, which need not exist yet.
pub(super) fn real(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let in_real_folder = || Some(absolute.parent()?.canonicalize().ok()?.join(absolute.file_name()?));
    absolute.canonicalize().ok().or_else(in_real_folder).unwrap_or(absolute)
}
