//! `run`, `plan` and `undo`.

use std::path::{Path, PathBuf};

use rowsync::job_file::JobFile;
use rowsync::{Failure, Job, Report, Result, run_jobs};

use super::{Session, refuse};
use crate::args::{Confirmed, Run};
use crate::exit::Exit;
use crate::screen::Page;
use crate::show;
use crate::signals::stop_on_signal;

/// The jobs of the files that had no mistakes.
pub(super) struct Loaded {
    pub files: Vec<JobFile>,
    pub jobs: Vec<Job>,
    pub exit: Exit,
}

impl Loaded {
    /// The file of the job that a report is about.
    pub fn path_of(&self, report: &Report) -> &Path {
        let mut files = self.files.iter().flat_map(JobFile::chain);
        files.find(|file| file.name() == report.job.as_str()).map_or(Path::new("JOB"), JobFile::path)
    }
}

impl Session<'_> {
    /// Loads job files, and reports those with mistakes.
    pub(super) fn load_all(&self, paths: &[PathBuf]) -> Loaded {
        let mut loaded = Loaded { files: Vec::new(), jobs: Vec::new(), exit: Exit::Done };
        for path in paths {
            let next = self.load(path).and_then(|file| {
                JobFile::check_names(loaded.files.iter().chain([&file]))?;
                Ok((file.job()?, file))
            });
            match next {
                Ok((job, file)) => {
                    loaded.jobs.push(job);
                    loaded.files.push(file);
                }
                Err(mistakes) => loaded.exit = refuse(self.screen, &[path], mistakes.into()),
            }
        }
        loaded
    }

    pub(super) async fn sync(&self, run: &Run) -> Result<Exit> {
        let (stop, loaded) = (stop_on_signal()?, self.load_all(&run.jobs.paths));
        let progress = self.progress();
        let watched =
            |job: &Job| job.clone().map_pipelines(&|pipeline| progress.follow(pipeline).cancel_on(stop.clone()));
        let reports = run_jobs(&loaded.jobs.iter().map(watched).collect::<Vec<_>>(), &run.options()).await;
        drop(progress);
        Ok(reports.iter().map(|report| self.report(report, loaded.path_of(report))).fold(loaded.exit, Exit::max))
    }

    pub(super) async fn plan(&self, run: &Run, limit: usize) -> Result<Exit> {
        let Loaded { files, mut exit, .. } = self.load_all(&run.jobs.paths);
        for file in files {
            let progress = self.progress();
            let planned = progress.follow(file.pipeline().clone()).diff_rows(limit).plan_with(&run.options()).await;
            drop(progress);
            exit = exit.max(self.report(&planned.unwrap_or_else(Failure::into_report), file.path()));
        }
        Ok(exit)
    }

    pub(super) async fn undo(&self, asked: &Confirmed) -> Result<Exit> {
        let path = &asked.job.path;
        let pipeline = self.load(path)?.job()?.pipeline().clone();
        let mut shown = None;
        if !asked.yes {
            let plan = match pipeline.plan_undo().await {
                Ok(plan) => plan,
                Err(failure) => return Ok(self.report(&failure.into_report(), path)),
            };
            let mut page = Page::default();
            show::report::report(&mut page, &plan, &|command| self.again(command, path));
            self.screen.aside(&page);
            if !self.screen.confirm(format_args!("Take this run back?"))? {
                return Ok(Exit::Failed);
            }
            shown = plan.signature;
        }
        let progress = self.progress();
        let pipeline = progress.follow(pipeline).cancel_on(stop_on_signal()?);
        let undone = match &shown {
            Some(signature) => pipeline.undo_run(signature).await,
            None => pipeline.undo_last().await,
        };
        drop(progress);
        Ok(self.report(&undone.unwrap_or_else(Failure::into_report), path))
    }
}
