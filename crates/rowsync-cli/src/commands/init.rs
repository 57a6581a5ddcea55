//! `init`.

use std::fs::File;
use std::io::Write;
use std::path::{Component, Path, PathBuf, absolute};

use rowsync::job_file::{Init, InitSource, InitTarget};
use rowsync::{Error, Result};
use serde_json::json;

use super::Session;
use crate::args;
use crate::exit::{Exit, usage};
use crate::screen::{BOLD, PLAIN, Page, YELLOW};
use crate::show::counted;

impl Session<'_> {
    pub(super) async fn init(&self, args: &args::Init) -> Result<Exit> {
        let (path, shown) = (&args.output, args.output.display());
        if path.exists() {
            return Err(usage(format_args!("{shown} is there already. Name another file with --output")));
        }
        if let Some(folder) = path.parent().filter(|folder| !folder.as_os_str().is_empty() && !folder.is_dir()) {
            return Err(usage(format_args!("there is no folder {}. Create it, or change --output", folder.display())));
        }
        let progress = self.progress();
        let draft = request(args).draft(&self.host).await.map_err(|error| with_flags(&error))?;
        drop(progress);
        let written = File::create_new(path).and_then(|mut file| file.write_all(draft.text.as_bytes()));
        written.map_err(|error| Error::fix_job("CANNOT_WRITE", format!("{shown} cannot be written: {error}")))?;

        let mut page = Page::default();
        let key = draft.key.as_ref().map(|key| format!(", with the key {key:?}")).unwrap_or_default();
        page.line(PLAIN, format_args!("Wrote {shown}. It maps {}{key}.", counted(draft.mapped as u64, "column")));
        for question in &draft.questions {
            page.add(YELLOW, "  to do: ").line(PLAIN, question);
        }
        let next = if draft.questions.is_empty() { "plan" } else { "check" };
        page.add(PLAIN, "Read it over, and then:  ").line(BOLD, self.again(next, path));
        let wrote =
            json!({"file": shown.to_string(), "mapped": draft.mapped, "key": draft.key, "questions": draft.questions});
        self.screen.either(&wrote, &page);
        Ok(Exit::Done)
    }
}

/// The library's errors name a job file's keys, and there is no job file yet.
fn with_flags(error: &Error) -> Error {
    let message = error.to_string();
    let flags: &[_] = if message.starts_with("the target") {
        &[("`tab`", "--tab"), ("`spreadsheet`", "--sheet"), ("`domain`", "--salesforce"), ("`object`", "--object")]
    } else {
        &[("`tab`", "--source-tab"), ("the source's `encoding`", "--encoding"), ("`encoding`", "--encoding")]
    };
    let mut message = flags.iter().fold(message, |message, (key, flag)| message.replace(key, flag));
    if ["`header_row`", "`skip_footer`", "`delimiter`", "`limits."].iter().any(|key| message.contains(key)) {
        message += ". `init` has no flag for that key, so write this job file by hand";
    }
    Error::new(error.remedy(), error.code().to_owned(), message)
}

fn request(args: &args::Init) -> Init {
    let (tab, from_job) = (args.source_tab.clone(), |path: &Path| seen_from(&args.output, path));
    let source = match args.source.to_str().filter(|source| source.starts_with("https://")) {
        Some(url) => InitSource::Sheet { spreadsheet: url.to_owned(), tab },
        None => InitSource::File { path: from_job(&args.source), encoding: args.encoding.clone(), tab },
    };
    let sheet = args.sheet.clone().map(|spreadsheet| InitTarget::Sheet { spreadsheet, tab: args.tab.clone() });
    let object = args.salesforce.clone().zip(args.object.clone());
    let target = sheet
        .or(object.map(|(domain, object)| InitTarget::Salesforce { domain, object }))
        .or(args.csv.as_deref().map(from_job).map(InitTarget::Csv))
        .or(args.changes.as_deref().map(from_job).map(InitTarget::Changes));
    let init = target.into_iter().fold(Init::new(&args.output, source), Init::target);
    args.key.iter().fold(init, Init::key)
}

/// A path that was typed in the current folder, as the job file at `job` has to spell it.
fn seen_from(job: &Path, path: &Path) -> PathBuf {
    let folder = job.parent().filter(|folder| !folder.as_os_str().is_empty());
    let real = |path: &Path| path.canonicalize().or_else(|_| absolute(path)).ok();
    let Some((folder, whole)) = folder.filter(|_| path.is_relative()).and_then(real).zip(absolute(path).ok()) else {
        return path.to_owned();
    };
    let shared = folder.components().zip(whole.components()).take_while(|(left, right)| left == right).count();
    folder.components().skip(shared).map(|_| Component::ParentDir).chain(whole.components().skip(shared)).collect()
}
