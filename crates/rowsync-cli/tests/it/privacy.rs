//! What must never be printed.

use std::fs;
use std::path::Path;

use rowsync_emulator::{Fault, When};
use serde_json::json;

use crate::desk::{Desk, Ran, TO_FEED, TO_SALESFORCE, TO_SHEET};

const SECRET: &str = "hunter2-hunter2-hunter2";

fn files_in(folder: &Path) -> String {
    let read = |path: &Path| {
        if path.is_dir() { files_in(path) } else { String::from_utf8_lossy(&fs::read(path).unwrap()).into() }
    };
    fs::read_dir(folder).unwrap().map(|entry| read(&entry.unwrap().path())).collect()
}

#[tokio::test]
async fn no_secret_reaches_any_output_or_the_state() {
    let notify = "Status__c = 'pseudonym([Name])'\n[notify]\nwebhook = { env = 'HOOK' }\nemail = ['ops@example.com']\n\
                  smtp = { url = { env = 'SMTP' }, from = 'sync@example.com' }";
    let desk = Desk::new(&format!("secret = {{ file = 'key' }}\n{TO_SALESFORCE}{notify}")).await;
    desk.write("key", SECRET);
    desk.write("sheet.toml", TO_SHEET.replace("[sync]", "credentials = { file = 'key' }\n[sync]"))
        .write("default.toml", TO_SHEET);
    desk.write("query.toml", "[source.postgres]\nurl = { file = 'key' }\nquery = 'SELECT 1'");
    let variables = [
        ("SF_CLIENT_SECRET", SECRET.to_owned()),
        ("HOOK", format!("{}/hooks/{SECRET}", desk.emulator.url())),
        ("SMTP", format!("gopher://user:{SECRET}@")),
        ("GOOGLE_APPLICATION_CREDENTIALS", json!({"private_key": SECRET}).to_string()),
    ];
    let mut printed = String::new();
    let mut run = |mut command: std::process::Command| {
        let ran = Ran::of(command.arg("-vvv").envs(variables.clone()));
        printed += &(ran.out + &ran.err);
    };
    desk.emulator.inject(When::path("/hooks").always(), Fault::html(403, format!("no hook {SECRET}")));
    for words in ["check --describe", "preview", "plan", "run", "run --json --force", "status", "check --json"] {
        run(desk.command(&format!("{words} job.toml")));
    }
    // None of these has what it takes to send a request.
    for words in ["run sheet.toml", "run default.toml", "preview query.toml", "run job.toml"] {
        run(desk.bare(words));
    }
    run(desk.bare(&format!("status job.toml --state postgres://user:{SECRET}@[")));
    for cause in ["warning:", "holds a key", "URL is not valid", "SF_CLIENT_ID is not set", "job: synced"] {
        assert!(printed.contains(cause), "no {cause:?} in {printed}");
    }
    assert!(!printed.contains("hunter2"), "{printed}");
    assert!(!files_in(&desk.path(".rowsync")).contains("hunter2"));
}

#[tokio::test]
async fn a_secret_that_was_typed_into_the_file_is_not_repeated() {
    let desk = Desk::new("").await;
    let forms = [
        "client_secret = '@'",
        "client_secret = @",
        "client_secret: @",
        "client_secert = '@'",
        "password = '@'",
        "client_secret = { value = '@' }",
        "client_secret = { env = '@' }",
    ];
    let typed = forms.map(|form| TO_SALESFORCE.replace("client_secret = { env = \"SF_CLIENT_SECRET\" }", form));
    let elsewhere = ["[source]\npostgres = 'postgres://u:@'".to_owned(), TO_SALESFORCE.replace(".com", ".org/?sid=@")];
    for job in typed.into_iter().chain(elsewhere) {
        let ran = desk.write("job.toml", job.replace('@', SECRET)).run("run job.toml --json").ends(2);
        assert!(!(ran.out + &ran.err).contains("hunter2"), "{job}");
    }
}

#[tokio::test]
async fn no_cell_value_reaches_tracing() {
    for job in [TO_SALESFORCE, TO_SHEET] {
        let desk = Desk::new(job).await;
        desk.write(
            "export.csv",
            "Record ID,Name,Amount\nCELL-1,CELL-Ada,1\nCELL-2,CELL-Grace,CELL-x\nCELL-3,CELL-Al,1\n",
        );
        let org = desk.emulator.salesforce();
        org.add_validation_rule("Vendor_Record__c", "CELL-Al is not welcome", |record| record["Name"] == "CELL-Al");
        for words in ["plan", "run", "run --force", "check", "undo --yes"] {
            let ran = desk.run(&format!("{words} job.toml --json -vvv"));
            assert!(words != "run" || (ran.out.contains("CELL-x") && ran.err.contains("TRACE")), "{ran:?}");
            assert!(!ran.err.contains("CELL"), "{}", ran.err);
        }
    }
}

#[tokio::test]
async fn control_characters_are_spelled_out() {
    let desk = Desk::new(TO_FEED).await;
    let ours = regex::Regex::new("\x1b\\[[0-9;]*m|\n").unwrap();
    let odd = "\x1b]0;x\x07\u{9b}2J\u{202e}\x7f\x08\r";
    desk.write("export.csv", format!("Record ID,\"N{odd}a\"\n\"K{odd}1\",\"V{odd}1\"\n\"D{odd}1\",1\n\"D{odd}1\",2\n"));
    for words in [
        "preview job.toml",
        "plan job.toml",
        "check job.toml --describe",
        "run job.toml",
        "init export.csv --key x -o a",
    ] {
        for flag in ["", " --json"] {
            let ran = Ran::of(desk.bare(&format!("{words}{flag}")).env("CLICOLOR_FORCE", "1"));
            let text = ours.replace_all(&(ran.out + &ran.err), "").into_owned();
            assert!(
                text.contains("2J") && !text.contains(|c: char| c.is_control() || c == '\u{202e}'),
                "{words}: {text:?}"
            );
        }
    }
    assert_eq!(desk.run("preview job.toml --json").lines()[0]["Record ID"], format!("K{odd}1"));
}
