//! A folder with a job in it, and the target that the job writes to.

use std::fs;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use rowsync_emulator::Emulator;
use rowsync_emulator::google::Tab;
use serde_json::Value;
use tempfile::TempDir;

const BINARY: &str = env!("CARGO_BIN_EXE_rowsync");
const OBJECT: &str = "Vendor_Record__c";
const COLUMNS: [&str; 2] = ["Source_ID__c", "Name"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Target {
    Tab,
    /// A tab that is appended to, without a key.
    Log,
    Object,
    Feed,
    Csv,
}

pub struct Site {
    pub emulator: Emulator,
    target: Target,
    folder: TempDir,
    tab: Tab,
    size: usize,
    exports: usize,
    /// What the target must hold once the export is synced.
    expected: Vec<String>,
}

impl Site {
    /// A job whose exports have `size` rows.
    pub async fn new(target: Target, size: usize) -> Self {
        let (emulator, folder) = (Emulator::start().await, TempDir::new().unwrap());
        let tab = emulator.google().create_spreadsheet("Vendors").add_tab("Rows", [COLUMNS]);
        let sheet = format!("sheet]\nspreadsheet = {:?}\ntab = 'Rows'", tab.spreadsheet().id());
        let upsert = "action = 'upsert'\nkey = 'Source_ID__c'\non_removed = 'delete'";
        let login = "client_id = { env = 'ID' }\nclient_secret = { env = 'SECRET' }";
        let (to, sync) = match target {
            Target::Tab => (sheet, upsert),
            Target::Log => (sheet, "action = 'append'"),
            Target::Object => (
                format!("salesforce]\ndomain = 'https://acme.my.salesforce.com'\nobject = '{OBJECT}'\n{login}"),
                upsert,
            ),
            Target::Feed => ("changes]\npath = 'out'".to_owned(), upsert),
            Target::Csv => ("csv]\npath = 'out'".to_owned(), "action = 'replace'"),
        };
        let job = format!("[source]\ncsv = 'export.csv'\n[target.{to}\n[sync]\n{sync}\n");
        fs::write(folder.path().join("job.toml"), job).unwrap();
        Self { emulator, target, folder, tab, size, exports: 0, expected: Vec::new() }
    }

    /// Two rows leave, two come, and of the rest a third or more change.
    pub fn next_export(&mut self) {
        self.exports += 1;
        let ids = 2 * self.exports..2 * self.exports + self.size;
        let rows: Vec<_> = ids.map(|id| format!("V{id},Name {}", (self.exports + id) / 3)).collect();
        let text = format!("{}\n{}\n", COLUMNS.join(","), rows.join("\n"));
        fs::write(self.folder.path().join("export.csv"), text).unwrap();
        self.expected.retain(|_| self.target == Target::Log);
        self.expected.extend(rows);
        self.expected.sort();
    }

    pub fn command(&self) -> Command {
        self.running(Command::new(BINARY))
    }

    /// A run that finds the disk full once a file has this many blocks of 512 bytes.
    pub fn command_with_room(&self, blocks: usize) -> Command {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" \"$@\""), BINARY]);
        self.running(shell)
    }

    fn running(&self, mut command: Command) -> Command {
        command.args(["run", "job.toml", "--json", "--emulator", self.emulator.url()]);
        command.current_dir(self.folder.path()).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// The files of the job's state.
    pub fn state_files(&self) -> Vec<PathBuf> {
        let list = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        list(self.folder.path().join(".rowsync/emulator")).flat_map(list).collect()
    }

    /// The file that every commit replaces.
    pub fn manifest(&self) -> Option<Vec<u8>> {
        fs::read(self.state_files().into_iter().find(|path| path.ends_with("manifest"))?).ok()
    }

    /// The target's rows, sorted.
    pub fn rows(&self) -> Vec<String> {
        let out = fs::read_to_string(self.folder.path().join("out")).unwrap_or_default();
        let spelled = |cells: &Value| COLUMNS.map(|name| cells[name].as_str().unwrap_or_default()).join(",");
        let mut rows: Vec<String> = Vec::new();
        match self.target {
            Target::Tab | Target::Log => rows.extend(self.tab.text().iter().skip(1).map(|row| row.join(","))),
            Target::Object => {
                rows.extend(
                    self.emulator.salesforce().records(OBJECT).into_iter().map(|record| spelled(&record.into())),
                );
            }
            Target::Csv => rows.extend(out.lines().skip(1).map(str::to_owned)),
            Target::Feed => {
                let mut table = std::collections::HashMap::<_, Vec<_>>::new();
                for line in out.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
                    // A line that says it is new adds a row, so that one written twice shows.
                    let held = table.entry(line["key"].to_string()).or_default();
                    held.retain(|_| line["new"] == true);
                    held.extend((line["op"] != "delete").then(|| spelled(&line["cells"])));
                }
                rows.extend(table.into_values().flatten());
            }
        }
        rows.sort();
        rows
    }

    /// Runs, which must succeed and leave the target right.
    #[track_caller]
    pub fn sync(&self) -> Value {
        let (code, report) = finish(self.command().spawn().unwrap());
        assert_eq!(code, 0, "{report}");
        assert_eq!(self.rows(), self.expected);
        report
    }

    /// Checks that the target is right, and that a run writes nothing.
    #[track_caller]
    pub fn assert_at_rest(&self) {
        let written = || (self.emulator.write_count(), fs::read(self.folder.path().join("out")).ok());
        let before = written();
        assert_eq!(self.sync()["status"], "unchanged");
        assert!(written() == before);
    }
}

/// A run's exit status and report.
#[track_caller]
pub fn finish(run: Child) -> (i32, Value) {
    let output = run.wait_with_output().unwrap();
    let report = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("no report: {output:?}"));
    (output.status.code().unwrap(), report)
}
