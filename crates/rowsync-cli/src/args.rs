//! The commands and their flags.

use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgAction, ArgGroup, Parser, Subcommand, ValueHint};
use rowsync::{PlanId, RunOptions};

const EXIT_STATUSES: &str =
    "Exit status: 0 synced or unchanged, 1 failed, 2 a bad job file or usage, 3 partial, 4 blocked.";

/// Keeps a Google Sheet or a Salesforce object in step with a table
#[derive(Parser)]
#[command(name = "rowsync", bin_name = "rowsync", version, after_help = EXIT_STATUSES)]
pub struct Args {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub common: Common,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// Print JSON, one line for each job or row
    #[arg(long, global = true)]
    pub json: bool,
    /// Keep state in this folder, or at a postgres:// URL [default: .rowsync beside the job file]
    #[arg(long, global = true, value_name = "DIR", env = "ROWSYNC_STATE", hide_env_values = true)]
    pub state: Option<PathBuf>,
    /// Send all Google and Salesforce traffic to the emulator at this loopback URL, with separate state
    #[arg(long, global = true, value_name = "URL")]
    pub emulator: Option<String>,
    /// Log each step to standard error, without cell values; repeat for more
    #[arg(short, long, global = true, action = ArgAction::Count)]
    pub verbose: u8,
}

#[derive(Subcommand)]
pub enum Command {
    /// Write a job file from a source and a target
    Init(Init),
    /// List every problem with a job's file, expressions, credentials, access and columns
    Check {
        #[command(flatten)]
        job: Job,
        /// Print the job's source, mapping and target in Markdown
        #[arg(long)]
        describe: bool,
    },
    /// Show mapped rows, without touching the target
    Preview {
        #[command(flatten)]
        job: Job,
        /// How many rows to show; 0 for all
        #[arg(long, value_name = "N", default_value_t = 20)]
        limit: usize,
    },
    /// Show what a run would change, and write nothing
    Plan {
        #[command(flatten)]
        run: Run,
        /// How many new, how many changed and how many removed rows to show; 0 for all
        #[arg(long, value_name = "N", default_value_t = 20)]
        limit: usize,
    },
    /// Sync
    Run(Run),
    /// Let a blocked plan through on the next run, scheduled ones included
    Approve {
        #[command(flatten)]
        job: Job,
        /// The plan's id, as the blocked run gave it
        id: PlanId,
    },
    /// Take back the last run that wrote
    Undo(Confirmed),
    /// Show a job's recent runs, its last success and what it owes
    Status(Jobs),
    /// Erase a job's state
    Forget(Confirmed),
    /// Get credentials through the browser
    #[command(subcommand)]
    Login(Login),
    /// Run jobs on their schedules
    Serve(Jobs),
    /// Run a folder's jobs from a Postgres queue, on as many machines as needed
    Worker(Worker),
    /// Serve stand-ins for Google and Salesforce on one loopback port
    Emulator(Emulator),
    /// Print the JSON Schema of job files
    Schema,
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(clap::Args)]
pub struct Job {
    /// The job file
    #[arg(value_name = "JOB", value_hint = ValueHint::FilePath)]
    pub path: PathBuf,
}

#[derive(clap::Args)]
pub struct Jobs {
    /// The job files
    #[arg(value_name = "JOB", required = true, value_hint = ValueHint::FilePath)]
    pub paths: Vec<PathBuf>,
}

#[derive(clap::Args)]
pub struct Confirmed {
    #[command(flatten)]
    pub job: Job,
    /// Do not ask first
    #[arg(short, long)]
    pub yes: bool,
}

#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    pub jobs: Jobs,
    /// Let this blocked plan through
    #[arg(long, value_name = "ID")]
    approve: Option<PlanId>,
    /// Match automapped columns anew
    #[arg(long)]
    remap: bool,
    /// Let the source win this keep-edits column's conflicts
    #[arg(long, value_name = "COLUMN")]
    take_source: Vec<String>,
    /// Send unchanged rows too; this passes no guard
    #[arg(long)]
    force: bool,
}

impl Run {
    pub fn options(&self) -> RunOptions {
        let mut options = RunOptions::default();
        (options.approve, options.take_source) = (self.approve.clone(), self.take_source.clone());
        (options.remap, options.force) = (self.remap, self.force);
        options
    }
}

#[derive(clap::Args)]
#[command(group = ArgGroup::new("target"))]
pub struct Init {
    /// A CSV or xlsx file, or a spreadsheet's URL
    #[arg(value_hint = ValueHint::FilePath)]
    pub source: PathBuf,
    /// The job file to write, which must not exist
    #[arg(short, long, value_name = "JOB", default_value = "job.toml")]
    pub output: PathBuf,
    /// The source column that tells rows apart [default: suggested from the data]
    #[arg(long, value_name = "COLUMN")]
    pub key: Option<String>,
    /// The source's tab, in a workbook or a spreadsheet
    #[arg(long, value_name = "TITLE")]
    pub source_tab: Option<String>,
    /// A CSV file's encoding, such as windows-1252 [default: UTF-8]
    #[arg(long, value_name = "LABEL")]
    pub encoding: Option<String>,
    /// Sync to the spreadsheet with this URL or id
    #[arg(long, value_name = "URL", group = "target", help_heading = "Target")]
    pub sheet: Option<String>,
    /// The spreadsheet's tab
    #[arg(long, value_name = "TITLE", requires = "sheet", help_heading = "Target")]
    pub tab: Option<String>,
    /// Sync to the org at this My Domain, logging in with SF_CLIENT_ID and SF_CLIENT_SECRET
    #[arg(long, value_name = "DOMAIN", group = "target", requires = "object", help_heading = "Target")]
    pub salesforce: Option<String>,
    /// The org's object, such as Contact
    #[arg(long, value_name = "NAME", requires = "salesforce", help_heading = "Target")]
    pub object: Option<String>,
    /// Sync to this CSV file
    #[arg(long, value_name = "FILE", group = "target", help_heading = "Target")]
    pub csv: Option<PathBuf>,
    /// Append each change to this file, as a line of JSON
    #[arg(long, value_name = "FILE", group = "target", help_heading = "Target")]
    pub changes: Option<PathBuf>,
}

#[derive(Subcommand)]
pub enum Login {
    /// Get a refresh token for Google, for people who have no service account
    Google(GoogleLogin),
}

#[derive(clap::Args)]
pub struct GoogleLogin {
    /// The JSON file of an OAuth client of the type "Desktop app", from Google Cloud's console
    #[arg(long, value_name = "FILE")]
    pub client: Option<PathBuf>,
    /// Where to save the credentials
    #[arg(short, long, value_name = "FILE", default_value = "google-credentials.json")]
    pub output: PathBuf,
    /// Ask only to read spreadsheets, for a job that writes to none
    #[arg(long)]
    pub read_only: bool,
    /// Also ask to read mail, for a Gmail source
    #[arg(long)]
    pub gmail: bool,
}

#[derive(clap::Args)]
pub struct Worker {
    /// The folder of job files
    #[arg(value_name = "FOLDER", default_value = ".", value_hint = ValueHint::DirPath)]
    pub folder: PathBuf,
    /// How many jobs run at once
    #[arg(long, value_name = "N", default_value_t = 8)]
    pub concurrency: usize,
    /// How many workers share Google's quotas
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub replicas: u32,
    /// Queue every job at once, whatever its schedule
    #[arg(long)]
    pub run_now: bool,
}

#[derive(clap::Args)]
pub struct Emulator {
    /// The loopback port [default: a free one]
    #[arg(long, value_name = "N")]
    pub port: Option<u16>,
    /// Apply Google's per-minute quotas
    #[arg(long)]
    pub quota: bool,
    /// Add a Salesforce object from a real describe reply
    #[arg(long, value_name = "FILE")]
    pub describe: Vec<PathBuf>,
    /// Add an empty spreadsheet with this id
    #[arg(long, value_name = "ID")]
    pub spreadsheet: Vec<String>,
    /// Delay every reply by this many milliseconds
    #[arg(long, value_name = "MS", default_value = "0", value_parser = milliseconds)]
    pub latency: Duration,
}

fn milliseconds(text: &str) -> Result<Duration, std::num::ParseIntError> {
    text.trim_end_matches("ms").parse().map(Duration::from_millis)
}
