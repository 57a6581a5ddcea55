//! `worker`.

use std::io;
use std::path::{Path, PathBuf};

use rowsync::fleet::{Queue, Worker};
use rowsync::http::Limiters;
use rowsync::job_file::{Host, JobFile};
use rowsync::{Job, Report, Result};
use tokio::sync::mpsc;

use super::Session;
use crate::args;
use crate::exit::{Exit, usage};
use crate::signals::stop_on_signal;

impl Session<'_> {
    pub(super) async fn work(&self, args: &args::Worker) -> Result<Exit> {
        let Some(database) = &self.postgres else {
            return Err(usage("workers keep their queue and state in Postgres. Give --state postgres://..."));
        };
        let folder = args.folder.display();
        let paths = job_files(&args.folder).map_err(|error| usage(format_args!("{folder} cannot be read: {error}")))?;
        if paths.is_empty() {
            return Err(usage(format_args!("{folder} has no job file, whose name would end in .toml")));
        }
        let (stop, loaded) = (stop_on_signal()?, self.load_all(&paths));
        if loaded.exit != Exit::Done {
            return Ok(loaded.exit);
        }

        let queue = match self.common.emulator {
            Some(_) => Queue::in_schema(database, "rowsync_queue_emulator"),
            None => Queue::new(database),
        };
        // The queue knows a job by its file's name, so the folder can be in another place on each machine.
        for (path, job) in paths.iter().zip(&loaded.jobs) {
            let id = path.file_name().unwrap_or_default().to_string_lossy();
            queue.schedule(&id, job).await?;
            if args.run_now {
                queue.enqueue(&id).await?;
            }
        }
        self.announce(&loaded.jobs).await;

        let (host, folder) = (self.host.clone().limiters(Limiters::for_replicas(args.replicas)), args.folder.clone());
        let (sender, mut reports) = mpsc::unbounded_channel::<Report>();
        let worker = Worker::new(queue, move |id| resolve(folder.clone(), id, host.clone()))
            .concurrency(args.concurrency)
            .on_report(move |_, report| _ = sender.send(report.clone()));
        let mut working = std::pin::pin!(worker.run(stop));
        loop {
            tokio::select! {
                biased;
                Some(report) = reports.recv() => self.log(&report),
                ended = &mut working => {
                    std::iter::from_fn(|| reports.try_recv().ok()).for_each(|report| self.log(&report));
                    return ended.map(|()| Exit::Done);
                }
            }
        }
    }
}

fn job_files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    let is_hidden = |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    paths.retain(|path| path.extension().is_some_and(|ending| ending == "toml") && !is_hidden(path));
    paths.sort();
    Ok(paths)
}

/// Reads a job's file anew for each run.
async fn resolve(folder: PathBuf, id: String, host: Host) -> Result<Option<Job>> {
    let load = move || {
        let path = folder.join(&id);
        if path.file_name() != Some(id.as_ref()) || !path.exists() {
            return Ok(None);
        }
        Ok(Some(JobFile::load(path, &host)?.job()?))
    };
    rowsync::blocking(load).await?
}
