//! Signals, pipes, and the commands that keep running.

use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, OnceLock};

use insta::assert_snapshot;
use rowsync::fleet::Queue;
use rowsync::http::reqwest::Client;
use rowsync::postgres::Database;
use rowsync_emulator::When;
use serde_json::{Value, json};

use crate::desk::{Desk, EXPORT, Ran, TO_FEED, TO_SALESFORCE, TO_SHEET, export};

/// A child that does not outlive a test that fails.
struct Running(Option<Child>);

impl Running {
    fn start(command: &mut Command) -> Self {
        Self(Some(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()))
    }

    fn child(&mut self) -> &mut Child {
        self.0.as_mut().unwrap()
    }

    fn next_line(&mut self) -> String {
        line(self.child().stdout.as_mut().unwrap())
    }

    fn wait(mut self) -> Ran {
        self.0.take().unwrap().wait_with_output().unwrap().into()
    }

    fn stop(mut self) -> Ran {
        signal("TERM", self.child().id());
        self.wait()
    }

    /// Stops it once it has printed a line, and gives all that it printed.
    fn stop_after_a_line(mut self) -> Ran {
        let first = self.next_line();
        let ran = self.stop();
        Ran { out: format!("{first}\n{}", ran.out), ..ran }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.iter_mut().for_each(|child| _ = child.kill().and_then(|()| child.wait()));
    }
}

fn line(from: &mut impl Read) -> String {
    BufReader::with_capacity(1, from).lines().next().expect("the output ended").unwrap()
}

fn signal(name: &str, process: u32) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{name} {process}")]).status().unwrap().success());
}

#[tokio::test]
async fn a_signal_ends_a_run_at_a_checkpoint() {
    for name in ["TERM", "INT"] {
        let desk = Desk::new(&TO_SALESFORCE.replace("[sync]", "api = 'collections'\nconcurrency = 1\n[sync]")).await;
        desk.write("export.csv", export(1..=3000));
        let process = Arc::new(OnceLock::new());
        let known = Arc::clone(&process);
        desk.emulator.before(When::write().nth(2), move |_| signal(name, *known.wait()));
        let mut running = Running::start(&mut desk.command("run job.toml --json"));
        process.set(running.child().id()).unwrap();
        let report = running.wait().ends(1).lines().remove(0);
        let org = desk.emulator.salesforce();
        assert_eq!(
            (&report["error"]["code"], &report["rows"]["created"]),
            (&json!("CANCELLED"), &json!(org.count("Vendor_Record__c")))
        );

        desk.run("run job.toml").ends(0);
        assert_eq!((org.count("Vendor_Record__c"), org.rows_received()), (3000, 3000));
    }
}

#[tokio::test]
async fn a_closed_pipe_is_no_error() {
    let desk = Desk::new(TO_FEED).await;
    desk.write("export.csv", export(1..=20_000));
    for words in [
        "preview job.toml --limit 0",
        "preview job.toml --limit 0 --json",
        "run job.toml",
        "schema",
        "completions bash",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(Ran::of(desk.bare(words).stdout(writer)).ends(0).err, "");
    }
    assert_eq!(desk.read("changes.jsonl").lines().count(), 20_000);
}

#[tokio::test]
async fn serve_runs_what_is_due_until_it_is_stopped() {
    let desk = Desk::new(&format!("{TO_FEED}[schedule]\nevery = '1h'")).await;
    let mut serving = Running::start(&mut desk.bare("serve job.toml"));
    assert!(serving.next_line().ends_with(" UTC  job: synced: 2 read, 2 created."));
    assert!(serving.stop().ends(0).err.starts_with("job: due at "));
    Ran::of(&mut desk.bare("status job.toml")).says("Next due:");
}

#[tokio::test]
async fn serve_prints_a_line_for_each_run() {
    let desk = Desk::new("").await;
    let job = format!("{TO_SHEET}[schedule]\nevery = '1h'");
    let (bad_row, no_rows) = ("Record ID,Name,Amount\nV-1,Ada,n/a\nV-3,Alan,1\n", "Record ID,Name,Amount\n");
    for (name, export) in [("good", EXPORT), ("bad-row", bad_row), ("no-rows", no_rows), ("empty", "")] {
        desk.write("job.toml", format!("name = '{name}'{job}")).write("export.csv", export);
        desk.record("serve job.toml", Running::start(&mut desk.command("serve job.toml")).stop_after_a_line()).ends(0);
    }
    assert_snapshot!(desk.transcript());
}

#[tokio::test]
async fn the_emulator_prints_its_url_and_serves_it() {
    let desk = Desk::new(TO_SHEET).await;
    let field = json!({"name": "Code__c", "type": "string", "length": 9, "externalId": true, "idLookup": true, "filterable": true, "createable": true, "updateable": true, "nillable": true});
    desk.write(
        "part.json",
        json!({"name": "Part__c", "keyPrefix": "a09", "deletable": true, "queryable": true, "createable": true, "updateable": true, "fields": [field]})
            .to_string(),
    );
    let part = TO_SALESFORCE.replace("Vendor_Record__c", "Part__c").replace("Source_ID__c", "Code__c");
    desk.write("part.toml", part.split("Name =").next().unwrap());
    let mut emulator =
        Running::start(&mut desk.bare("emulator --spreadsheet book --describe part.json --quota --latency 1"));
    let url = emulator.next_line();
    assert!(url.starts_with("http://127.0.0.1:"));
    let ran = Ran::of(&mut desk.bare(&format!("run job.toml part.toml --json --emulator {url}"))).ends(0);
    assert!(ran.lines().iter().map(|line| &line["rows"]["created"]).eq([2, 2].map(Value::from).iter()));
    Ran::of(&mut desk.bare(&format!("emulator --port {}", url.rsplit(':').next().unwrap())))
        .ends(1)
        .says("cannot be opened");
    let ran = emulator.stop().ends(0);
    assert_snapshot!(format!("{url}\n{}{}", ran.out, ran.err).replace(&url, "URL"));
}

#[tokio::test]
async fn login_saves_credentials_for_their_owner_alone() {
    let desk = Desk::new("").await;
    let mut login = Running::start(&mut desk.command("login google --gmail"));
    let mut asides = std::iter::repeat_with(|| line(login.child().stderr.as_mut().unwrap()));
    let url = asides.find(|line| line.starts_with(desk.emulator.url())).unwrap();
    assert!(url.contains("gmail.readonly"));
    Client::builder().no_proxy().build().unwrap().get(url).send().await.unwrap();
    let ran = login.wait().ends(0);
    assert_snapshot!(ran.out);

    let saved: Value = serde_json::from_str(&desk.read("google-credentials.json")).unwrap();
    assert!(saved["type"] == "authorized_user" && saved["refresh_token"].is_string());
    assert_eq!(desk.path("google-credentials.json").metadata().unwrap().permissions().mode() & 0o077, 0);
    desk.run("login google").ends(2).says("there already");
}

#[tokio::test]
async fn login_asks_to_write_unless_it_is_read_only() {
    let desk = Desk::new("").await;
    for (words, is_read_only) in [("login google", false), ("login google --read-only", true)] {
        let mut login = Running::start(&mut desk.command(words));
        let mut asides = std::iter::repeat_with(|| line(login.child().stderr.as_mut().unwrap()));
        let url = asides.find(|line| line.starts_with(desk.emulator.url())).unwrap();
        assert_eq!((url.matches("spreadsheets").count(), url.contains("spreadsheets.readonly")), (1, is_read_only));
    }
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_worker_runs_a_folder_of_jobs() {
    let server = rowsync_test_postgres::Server::start();
    let desk = Desk::new(&format!("name = 'vendors'{TO_SALESFORCE}[schedule]\nevery = '1h'")).await;
    desk.write("manual.toml", format!("name = 'manual'\n{TO_FEED}"));
    let start = |words| Running::start(desk.command(words).env("ROWSYNC_STATE", server.url()));
    desk.record("worker", start("worker").stop_after_a_line()).ends(0);
    assert_snapshot!(desk.transcript());
    assert!(!desk.path("changes.jsonl").exists());

    let mut worker = start("worker . --run-now --json");
    let mut ends = [(); 2].map(|()| serde_json::from_str::<Value>(&worker.next_line()).unwrap()["status"].to_string());
    ends.sort();
    assert_eq!(ends, ["\"synced\"", "\"unchanged\""]);
    worker.stop().ends(0);
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_worker_with_another_folder_leaves_a_job_in_the_queue() {
    let (desk, server) = (Desk::new("").await, rowsync_test_postgres::Server::start());
    let feed = TO_FEED.replace("export.csv", "../export.csv");
    desk.write("other/manual.toml", format!("name = 'manual'\n{feed}"));
    let queue = Queue::new(Database::url(server.url()));
    queue.enqueue("job.toml").await.unwrap();
    let start = |mut command: Command| Running::start(command.env("ROWSYNC_STATE", server.url()));

    // A rehearsal has its own queue, and so never meets the entry.
    let rehearsal = start(desk.command("worker other --run-now --concurrency 1")).stop_after_a_line().ends(0);
    assert!(rehearsal.out.contains("manual: synced") && !rehearsal.out.contains("job.toml"), "{rehearsal:?}");
    desk.record("worker other", start(desk.bare("worker other")).stop_after_a_line()).ends(0);
    desk.write("job.toml", format!("name = 'feed'\n{TO_FEED}"));
    desk.record("worker", start(desk.bare("worker")).stop_after_a_line()).ends(0);
    assert_snapshot!(desk.transcript());
}
