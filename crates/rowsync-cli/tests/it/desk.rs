//! A folder, an emulator, and the binary run in the one against the other.

use std::cell::RefCell;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use regex::Regex;
use rowsync_emulator::Emulator;
use rowsync_emulator::google::Tab;
use serde_json::Value;
use tempfile::TempDir;

pub const EXPORT: &str = "Record ID,Name,Amount\nV-1,Ada,10\nV-2,Grace,20.5\n";

pub const TO_SALESFORCE: &str = r#"
[source]
csv = "export.csv"

[target.salesforce]
domain = "https://acme.my.salesforce.com"
object = "Vendor_Record__c"
client_id = { env = "SF_CLIENT_ID" }
client_secret = { env = "SF_CLIENT_SECRET" }

[sync]
action = "upsert"
key = "Source_ID__c"

[map]
Source_ID__c = "[Record ID]"
Name = "[Name]"
Amount__c = "[Amount]"
"#;

pub const TO_SHEET: &str = r#"
[source]
csv = "export.csv"

[target.sheet]
spreadsheet = "book"

[sync]
action = "upsert"
key = "ID"

[map]
ID = "[Record ID]"
Name = "[Name]"
Amount = "number([Amount])"
"#;

pub const TO_FEED: &str =
    "[source]\ncsv = 'export.csv'\n[target.changes]\npath = 'changes.jsonl'\n[sync]\nkey = 'Record ID'\n";

/// An export whose keys are these numbers, with five digits.
pub fn export(keys: impl IntoIterator<Item = usize>) -> String {
    keys.into_iter().fold("Record ID,Name,Amount\n".to_owned(), |all, n| all + &format!("{n:05},Vendor {n},{n}.5\n"))
}

pub struct Desk {
    pub emulator: Emulator,
    folder: TempDir,
    transcript: RefCell<String>,
}

#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Desk {
    /// A folder with this `job.toml` and [`EXPORT`], and an emulator with the empty spreadsheet `book`.
    pub async fn new(job: &str) -> Self {
        let desk =
            Self { emulator: Emulator::start().await, folder: TempDir::new().unwrap(), transcript: RefCell::default() };
        desk.emulator.google().create_spreadsheet_as("Vendors", "book");
        desk.write("job.toml", job).write("export.csv", EXPORT);
        desk
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn edit(&self, name: &str, old: &str, new: &str) -> &Self {
        assert!(self.read(name).contains(old), "{name} lacks {old}");
        self.write(name, self.read(name).replace(old, new))
    }

    pub fn tab(&self, title: &str) -> Tab {
        self.emulator.google().spreadsheet("book").tab(title)
    }

    /// A tab's rows, each with commas between its cells.
    pub fn rows(&self, title: &str) -> Vec<String> {
        self.tab(title).text().iter().map(|row| row.join(",")).collect()
    }

    /// The binary with an empty environment, and so with no credentials by which it could reach a real service.
    pub fn bare(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_rowsync"));
        command.args(words.split(' ')).current_dir(self.folder.path()).env_clear().stdin(Stdio::null());
        command
    }

    pub fn command(&self, words: &str) -> Command {
        let mut command = self.bare(words);
        command.args(["--emulator", self.emulator.url()]);
        command
    }

    /// Runs the binary against the emulator, and adds that to the transcript.
    pub fn run(&self, words: &str) -> Ran {
        self.record(words, Ran::of(&mut self.command(words)))
    }

    /// Adds a command that was run in another way to the transcript.
    pub fn record(&self, words: &str, ran: Ran) -> Ran {
        *self.transcript.borrow_mut() += &format!("$ rowsync {words}\n{}{}[exit {}]\n\n", ran.out, ran.err, ran.status);
        ran
    }

    /// The one line of JSON of a command that ends with this status.
    #[track_caller]
    pub fn json(&self, words: &str, status: i32) -> Value {
        let mut lines = self.run(&format!("{words} --json")).ends(status).lines();
        assert_eq!(lines.len(), 1);
        lines.remove(0)
    }

    /// The transcript, and then a file.
    pub fn transcript_with(&self, name: &str) -> String {
        *self.transcript.borrow_mut() += &self.read(name);
        self.transcript()
    }

    /// What has been run and printed, without what differs from run to run.
    pub fn transcript(&self) -> String {
        let text = self.transcript.take().replace(self.emulator.url(), "URL");
        let fleeting = [
            (r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z| UTC)", "TIME"),
            (r"\bexport-[0-9a-f]{6}\b", "export-SUFFIX"),
            (r"\(\d+ \w+ ago\)", "(AGO)"),
            (r#"(plan |approve |approve job.toml |"plan":"|"approved":")[2-9a-zA-Z]{8}\b"#, "${1}PLAN-ID"),
            (r#""signature":"[\w-]+""#, r#""signature":"SIGNATURE""#),
        ];
        fleeting.iter().fold(text, |text, (old, new)| Regex::new(old).unwrap().replace_all(&text, *new).into_owned())
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn ends(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.out.contains(text) || self.err.contains(text), "no {text:?} in:\n{}{}", self.out, self.err);
        self
    }

    pub fn lines(&self) -> Vec<Value> {
        self.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

impl From<std::process::Output> for Ran {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { status: output.status.code().unwrap_or(-1), out: text(output.stdout), err: text(output.stderr) }
    }
}
