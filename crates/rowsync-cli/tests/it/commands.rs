//! What each command prints.

use insta::assert_snapshot;

use crate::desk::{Desk, Ran, TO_FEED, TO_SALESFORCE, TO_SHEET, export};

#[tokio::test]
async fn help() {
    let desk = Desk::new("").await;
    let commands = "init check preview plan run approve undo status forget serve worker emulator schema completions";
    desk.run("--help").ends(0);
    for command in commands.split(' ').chain(["login google"]) {
        desk.run(&format!("{command} --help")).ends(0);
    }
    assert_snapshot!(desk.transcript());
}

#[tokio::test]
async fn the_life_of_a_sheet_job() {
    let desk = Desk::new(&TO_SHEET.replace("[map]", "on_removed = 'delete'\n[map]")).await;
    for words in ["status", "check", "preview", "plan", "run", "run"] {
        desk.run(&format!("{words} job.toml")).ends(0);
    }
    desk.write("export.csv", "Record ID,Name,Amount\nV-2,Grace Hopper,\nV-3,Edsger,7\n");
    desk.run("plan job.toml").ends(0);
    desk.run("run job.toml").ends(0);

    desk.run("undo job.toml").ends(2);
    assert_eq!(desk.rows("Sheet1")[2], "V-3,Edsger,7");
    desk.run("undo job.toml --yes").ends(0);
    let mut rows = desk.rows("Sheet1");
    rows.sort();
    assert_eq!(rows, ["ID,Name,Amount", "V-1,Ada,10", "V-2,Grace,20.5"]);

    desk.run("run job.toml").ends(4);
    let plan = desk.json("plan job.toml", 4)["plan"].as_str().unwrap().to_owned();
    desk.run(&format!("approve job.toml {plan}")).ends(0);
    desk.run("status job.toml").ends(0);
    desk.run("run job.toml").ends(0);
    desk.run("forget job.toml").ends(2);
    desk.run("forget job.toml --yes").ends(0);
    desk.run("status job.toml --json").ends(0);
    desk.run("undo job.toml --yes").ends(1);
    assert_snapshot!(desk.transcript());
}

#[tokio::test]
async fn rejected_rows() {
    let desk = Desk::new(&TO_SALESFORCE.replace("\"[Amount]\"", "\"number([Amount])\"")).await;
    desk.write("export.csv", "Record ID,Name,Amount\nV-1,Ada,\"1,250.50\"\nV-2,Grace,n/a\nV-3,,\n");
    for words in ["preview", "preview --json", "plan", "run", "run --json"] {
        desk.run(&format!("{words} job.toml")).ends(3);
    }
    desk.run("status job.toml").ends(0);
    assert_snapshot!(desk.transcript());
}

#[tokio::test]
async fn long_output_is_cut_short() {
    let desk = Desk::new(TO_FEED).await;
    desk.write("export.csv", export(1..=30));
    desk.run("preview job.toml --limit 2").ends(0);
    desk.run("plan job.toml --limit 1").ends(0);
    assert_snapshot!(desk.transcript());
    assert_eq!(desk.run("preview job.toml --json").lines().len(), 20);
    assert_eq!(
        desk.write("export.csv", export(1..=30_000)).run("preview job.toml --json --limit 0").lines().len(),
        30_000
    );
}

#[tokio::test]
async fn check_lists_every_problem() {
    let job = TO_SALESFORCE.replace("\"[Name]\"", "\"[Nmae]\"").replace("Amount__c", "Amont__c");
    let desk = Desk::new(&(job + "[notify]\nwebhook = { env = 'HOOK_URL' }")).await;
    desk.run("check job.toml").ends(1);
    desk.run("check job.toml --json").ends(1);
    assert_snapshot!(desk.transcript());
    assert_eq!(desk.emulator.write_count(), 0);
}

#[tokio::test]
async fn describe() {
    let more =
        "Status__c = { value = 'r.[A|B]', write = 'keep-edits' }\n[[join]]\nname = 'r'\ncsv = 'r.csv'\non = 'Name'";
    let desk = Desk::new(&format!("filter = '[Amount] > 0'\n{TO_SALESFORCE}{more}")).await;
    desk.write("r.csv", "Name,A|B,*x*\n").run("check job.toml --describe").ends(0);
    assert_snapshot!(desk.transcript());
}

#[tokio::test]
async fn each_job_gets_a_line_and_the_worst_status_stands() {
    let desk = Desk::new(TO_FEED).await;
    desk.write("bad.toml", "name = 'broken'\n[source").write("lost.toml", TO_FEED.replace("export", "lost"));
    let ran = desk.run("run bad.toml job.toml lost.toml nowhere.toml --json").ends(2);
    let mut ends: Vec<_> = ran.lines().iter().map(|line| format!("{} {}", line["job"], line["status"])).collect();
    ends.sort();
    assert_eq!(ends, [r#""broken" "failed""#, r#""job" "synced""#, r#""lost" "failed""#, r#""nowhere" "failed""#]);
    desk.run("run job.toml lost.toml").ends(1);
    assert_eq!(desk.run("plan job.toml lost.toml --json").ends(1).lines().len(), 2);
}

#[tokio::test]
async fn misuse() {
    let desk = Desk::new(TO_FEED).await;
    for words in ["approve job.toml no-such-id", "status job.toml --state mysql://db", "serve job.toml", "worker"] {
        desk.run(words).ends(2);
    }
    desk.run("emulator --describe export.csv").ends(2);
    assert_snapshot!(desk.transcript());
    Ran::of(&mut desk.bare("login google")).ends(2).says("--client");
}

#[tokio::test]
async fn the_schema_and_the_completions_know_the_keys_and_flags() {
    let desk = Desk::new("").await;
    let schema: serde_json::Value = serde_json::from_str(&desk.run("schema").ends(0).out).unwrap();
    let keys = |table: &serde_json::Value| {
        assert_eq!(table["additionalProperties"], false, "{table}");
        table["properties"].as_object().unwrap().keys().cloned().collect::<std::collections::BTreeSet<_>>()
    };
    let tables = schema["definitions"].as_object().unwrap().iter().filter(|(_, table)| table["properties"].is_object());
    let mut listed: Vec<_> = tables.map(|(name, table)| format!("{name}: {:?}", keys(table))).collect();
    listed.sort();
    assert_snapshot!(format!("{:?}\n{}", keys(&schema), listed.join("\n")));
    for shell in ["bash", "zsh", "fish"] {
        desk.run(&format!("completions {shell}")).ends(0).says("take-source");
    }
}

#[tokio::test]
async fn colour_is_for_terminals_and_can_be_turned_off() {
    let desk = Desk::new(TO_FEED).await;
    let plan =
        |variables: &[&str]| Ran::of(desk.bare("plan job.toml").envs(variables.iter().map(|name| (name, "1")))).out;
    assert!(plan(&["CLICOLOR_FORCE"]).contains("\x1b[32m+ V-1"));
    assert!(!plan(&[]).contains('\x1b') && !plan(&["CLICOLOR_FORCE", "NO_COLOR"]).contains('\x1b'));
}
