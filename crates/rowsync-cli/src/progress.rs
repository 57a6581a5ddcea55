//! The progress bar, which shows only on a terminal.

use std::time::Duration;

use indicatif::{HumanCount, ProgressBar, ProgressStyle};
use rowsync::{Event, Pipeline};

use crate::screen::harmless;

/// One line on standard error, which is wiped when this is dropped.
pub struct Progress(ProgressBar);

impl Progress {
    pub fn start(is_wanted: bool) -> Self {
        let bar = if is_wanted { ProgressBar::no_length() } else { ProgressBar::hidden() };
        if !bar.is_hidden() {
            bar.set_style(style(false));
            bar.set_message("starting");
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        Self(bar)
    }

    /// Has the bar follow this pipeline's runs.
    pub fn follow(&self, pipeline: Pipeline) -> Pipeline {
        if self.0.is_hidden() {
            return pipeline;
        }
        let (bar, job) = (self.0.clone(), harmless(pipeline.job().as_str()));
        pipeline.on_event(move |event| {
            let doing = match event {
                Event::Recovering => "settling the last run".into(),
                Event::Reading { rows } => format!("read {} rows", HumanCount(rows)),
                Event::Comparing => "reading the target".into(),
                Event::Writing { done, total } => {
                    bar.set_length(total);
                    bar.set_position(done);
                    "writing".into()
                }
                _ => "planning".into(),
            };
            bar.set_style(style(matches!(event, Event::Writing { .. })));
            bar.set_message(format!("{job}: {doing}"));
        })
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}

fn style(is_measured: bool) -> ProgressStyle {
    let template = if is_measured { "{spinner} {msg} [{bar:30}] {human_pos}/{human_len}" } else { "{spinner} {msg}" };
    ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_spinner()).progress_chars("=> ")
}
