//! The commands. Each loads job files, calls the library, and shows what came back.

mod check;
mod emulator;
mod init;
mod login;
mod preview;
mod serve;
mod state;
mod sync;
mod worker;

use std::path::Path;

use clap::CommandFactory;
use rowsync::job_file::{Host, JobFile, Mistakes};
use rowsync::postgres::{Database, PostgresStore};
use rowsync::{Clock, Error, Report, Result, SystemClock};

use crate::args::{Args, Command, Common, Login};
use crate::exit::{Exit, usage};
use crate::progress::Progress;
use crate::screen::{Page, Screen};
use crate::show;

pub async fn dispatch(args: Args, screen: &Screen) -> Exit {
    let ended = match Session::new(&args.common, screen) {
        Ok(session) => session.run(&args.command).await,
        Err(error) => Err(error),
    };
    ended.unwrap_or_else(|error| {
        // A program that asked for a line for each job gets one, whatever went wrong.
        let paths = match &args.command {
            Command::Run(run) | Command::Plan { run, .. } => &run.jobs.paths[..],
            Command::Status(jobs) => &jobs.paths,
            Command::Undo(asked) | Command::Forget(asked) => std::slice::from_ref(&asked.job.path),
            Command::Check { job, .. } | Command::Approve { job, .. } => std::slice::from_ref(&job.path),
            _ => &[],
        };
        refuse(screen, paths, error)
    })
}

/// Says why these job files came to nothing.
fn refuse(screen: &Screen, paths: &[impl AsRef<Path>], error: Error) -> Exit {
    screen.error(&error);
    for path in paths.iter().filter(|_| screen.json) {
        let report = Report::failed(JobFile::name_at(path.as_ref()), SystemClock.now(), error.clone());
        screen.out(Page::default().json(&report));
    }
    Exit::from(&error)
}

/// What every command works with.
struct Session<'a> {
    common: &'a Common,
    screen: &'a Screen,
    host: Host,
    /// The database that holds the state, if one does.
    postgres: Option<Database>,
}

impl<'a> Session<'a> {
    fn new(common: &'a Common, screen: &'a Screen) -> Result<Self> {
        let mut host = Host::new(|name| std::env::var(name).ok());
        if let Some(url) = &common.emulator {
            host = host.emulator(url).map_err(usage)?;
        }
        let mut postgres = None;
        match common.state.as_ref().map(|state| (state, state.to_str().and_then(|state| state.split_once("://")))) {
            Some((url, Some(("postgres" | "postgresql", _)))) => {
                let database = Database::url(url.to_string_lossy().into_owned());
                let store = PostgresStore::new(&database);
                let store = if common.emulator.is_some() { store.namespace("emulator") } else { store };
                host = host.state(store);
                postgres = Some(database);
            }
            Some((_, Some(_))) => return Err(usage("--state takes a folder or a postgres:// URL")),
            Some((folder, None)) => host = host.state_folder(folder),
            None => {}
        }
        Ok(Self { common, screen, host, postgres })
    }

    async fn run(&self, command: &Command) -> Result<Exit> {
        match command {
            Command::Init(init) => self.init(init).await,
            Command::Check { job, describe } => self.check(&job.path, *describe).await,
            Command::Preview { job, limit } => self.preview(&job.path, or_all(*limit)).await,
            Command::Plan { run, limit } => self.plan(run, or_all(*limit)).await,
            Command::Run(run) => self.sync(run).await,
            Command::Approve { job, id } => self.approve(&job.path, id).await,
            Command::Undo(asked) => self.undo(asked).await,
            Command::Status(jobs) => Ok(self.status(&jobs.paths).await),
            Command::Forget(asked) => self.forget(asked).await,
            Command::Login(Login::Google(login)) => self.login(login).await,
            Command::Serve(jobs) => self.serve(&jobs.paths).await,
            Command::Worker(worker) => self.work(worker).await,
            Command::Emulator(emulator) => self.emulate(emulator).await,
            Command::Schema => Ok(self.print(&format!("{:#}", JobFile::schema()))),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(*shell, &mut Args::command(), "rowsync", &mut script);
                Ok(self.print(&String::from_utf8_lossy(&script).replace('\t', "    ")))
            }
        }
    }

    fn print(&self, text: &str) -> Exit {
        self.screen.out(Page::default().lines("", text));
        Exit::Done
    }

    fn load(&self, path: &Path) -> Result<JobFile, Mistakes> {
        JobFile::load(path, &self.host)
    }

    fn progress(&self) -> Progress {
        Progress::start(self.common.verbose == 0)
    }

    /// Prints a report of the job at `path`.
    fn report(&self, report: &Report, path: &Path) -> Exit {
        let mut page = Page::default();
        show::report::report(&mut page, report, &|command| self.again(command, path));
        // A scheduler that throws results away still passes errors on.
        if !self.screen.json && report.error.is_some() {
            self.screen.aside(&page)
        } else {
            self.screen.either(report, &page)
        }
        Exit::from(report)
    }

    /// The words that run a command on a job, with the state and the emulator that this one has.
    fn again(&self, command: &str, path: &Path) -> String {
        let state = self.common.state.as_ref().map(|state| match self.postgres {
            Some(_) => " --state postgres://...".into(),
            None => format!(" --state {}", shell_word(&state.to_string_lossy())),
        });
        let emulator = self.common.emulator.as_ref().map(|url| format!(" --emulator {}", shell_word(url)));
        let (state, emulator) = (state.unwrap_or_default(), emulator.unwrap_or_default());
        format!("rowsync {command} {}{state}{emulator}", shell_word(&path.to_string_lossy()))
    }
}

fn or_all(limit: usize) -> usize {
    if limit == 0 { usize::MAX } else { limit }
}

fn shell_word(text: &str) -> String {
    let is_plain = text.chars().all(|letter| letter.is_alphanumeric() || "/._-:".contains(letter));
    if is_plain { text.to_owned() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}
