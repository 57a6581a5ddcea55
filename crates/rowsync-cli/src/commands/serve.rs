//! `serve`.

use std::path::PathBuf;

use rowsync::{Job, Report, Result};

use super::Session;
use crate::exit::{Exit, usage};
use crate::screen::{BOLD, DIM, PLAIN, Page, YELLOW};
use crate::show::{colour, moment};
use crate::signals::stop_on_signal;

impl Session<'_> {
    pub(super) async fn serve(&self, paths: &[PathBuf]) -> Result<Exit> {
        let (stop, loaded) = (stop_on_signal()?, self.load_all(paths));
        if loaded.exit != Exit::Done {
            return Ok(loaded.exit);
        }
        self.announce(&loaded.jobs).await;
        rowsync::serve(loaded.jobs, stop, |report| self.log(report)).await.map_err(usage)?;
        Ok(Exit::Done)
    }

    /// Says when each job is due.
    pub(super) async fn announce(&self, jobs: &[Job]) {
        let mut page = Page::default();
        for job in jobs {
            match job.next_due().await {
                Some(due) => page.line(DIM, format_args!("{}: due at {}", job.name(), moment(due))),
                None => page.line(YELLOW, format_args!("{}: has no [schedule]", job.name())),
            };
        }
        self.screen.aside(&page);
    }

    /// Prints a run's outcome for a log that is kept, and so without its rows.
    pub(super) fn log(&self, report: &Report) {
        let mut page = Page::default();
        page.add(DIM, moment(report.started)).add(BOLD, format_args!("  {}: ", report.job));
        page.add(colour(report.status), report.status).add(PLAIN, ": ").lines("", &report.message);
        report.warnings.iter().for_each(|warning| _ = page.add(YELLOW, "  warning: ").line(PLAIN, warning));
        self.screen.either(report, &page);
    }
}
