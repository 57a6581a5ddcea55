//! `check`.

use std::path::Path;

use rowsync::Result;
use rowsync::job_file::{JobFile, Mistake};
use serde_json::{Value, json};

use super::Session;
use crate::exit::Exit;
use crate::screen::{BOLD, DIM, GREEN, PLAIN, Page, RED};
use crate::show::counted;

impl Session<'_> {
    pub(super) async fn check(&self, path: &Path, describe: bool) -> Result<Exit> {
        let (job, file) = match self.load(path).and_then(|file| Ok((file.job()?, file))) {
            Ok(loaded) => loaded,
            Err(mistakes) => {
                self.list(&JobFile::name_at(path), mistakes.iter().map(in_file).collect(), None);
                return Ok(Exit::Usage);
            }
        };
        let progress = self.progress();
        let check = job.check().await;
        drop(progress);

        let mistakes = check.diagnostics.iter().map(|diagnostic| in_file(&file.underline(diagnostic)));
        let errors = check.errors.iter().map(|error| (error.to_string(), json!(error)));
        let description = describe.then(|| file.describe(&check));
        self.list(file.name(), mistakes.chain(errors).collect(), description.as_deref());
        if !self.screen.json && description.is_none() && check.is_ok() {
            let mut page = Page::default();
            page.add(BOLD, format_args!("{}: ", file.name())).line(GREEN.bold(), "no problems");
            let (columns, target) = (counted(check.mapping.len() as u64, "column"), job.pipeline().target());
            page.line(PLAIN, format_args!("  It writes {columns} of {target}."));
            for left in &check.unmapped {
                let hint = left.suggestions.first().map(|name| format!(" Is it {name:?}? If so, add it to [map]."));
                page.line(
                    DIM,
                    format_args!("  {:?} matches no target column.{}", left.column, hint.unwrap_or_default()),
                );
            }
            self.screen.out(&page);
        }
        Ok(if check.is_ok() { Exit::Done } else { Exit::Failed })
    }

    /// Prints the problems, each given as text and as JSON, and the description.
    fn list(&self, job: &str, problems: Vec<(String, Value)>, description: Option<&str>) {
        let (texts, problems): (Vec<_>, Vec<_>) = problems.into_iter().unzip();
        let verdict = json!({"job": job, "ok": problems.is_empty(), "problems": problems, "description": description});
        self.screen.either(&verdict, Page::default().lines("", description.unwrap_or_default()));
        if !self.screen.json && !texts.is_empty() {
            let mut page = Page::default();
            texts.iter().for_each(|text| _ = page.error(text).end());
            page.add(BOLD, format_args!("{job}: ")).line(RED.bold(), counted(texts.len() as u64, "problem"));
            self.screen.aside(&page);
        }
    }
}

fn in_file(mistake: &Mistake) -> (String, Value) {
    (mistake.to_string(), json!(mistake))
}
