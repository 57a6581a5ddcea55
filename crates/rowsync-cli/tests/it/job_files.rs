//! Reading job files.

use insta::assert_snapshot;
use rowsync::job_file::{Host, JobFile};
use rowsync::{Status, run_jobs};

use crate::desk::{Desk, EXPORT, Ran, TO_FEED, TO_SALESFORCE};

const SOURCE: &str = "[source]\ncsv = 'export.csv'\n";

#[tokio::test]
async fn every_unknown_key_is_shown_with_the_nearest() {
    let job = "[source]\ncsv = 'a.csv'\ndate_ordr = 'mdy'\nfilter = 'true'\n[[join]]\nname = 'r'\nmising = 'drop'\n\
               [target.sheet]\nendpoint = 'x'\n[sync]\non_removed = { mrak = {} }\n[map]\nA = { valu = '1' }\n[gaurds]\n";
    let desk = Desk::new(job).await;
    desk.run("check job.toml").ends(2);
    assert_snapshot!(desk.transcript());
}

#[tokio::test]
async fn every_expression_mistake_is_underlined_in_the_file() {
    let job = r#"filter = "[Status] <> "
[source]
csv = "missing.csv"
[[join]]
name = "r"
csv = "r.csv"
on = { "trimm([A])" = "B" }
filter = 'left([B])'
[sync]
key = "A"
on_removed = { mark = { Active = "flase" } }
[map]
A = { value = "\"é\u00e9\" & uper([x])" }
B = "pseudonym([X])"
C = """
trim(
  [X] +* 2)"""
"#;
    let desk = Desk::new(job).await;
    desk.run("preview job.toml").ends(2);
    let transcript = desk.transcript();
    desk.write("job.toml", job.replace('\n', "\r\n")).run("preview job.toml");
    assert_eq!(desk.transcript(), transcript);
    assert_snapshot!(transcript);
}

#[tokio::test]
async fn a_wrong_value_or_setting_is_pointed_at() {
    let desk = Desk::new("").await;
    let after_source = [
        "date_order = 'myd'",
        "header_row = '2'",
        "max_age = '26'",
        "tab = 'Vendors'",
        "xlsx = 'a.xlsx'",
        "xlsx = \"C:\\data\\a.xlsx\"",
        "tab = “Vendors”",
        "[map]\nFirst Name = '[Name]'",
        "[[join]]\nname = 'r'\ncsv = 'r.csv'\non = 5",
        "[sync]\naction = 'upsert'",
        "[target.csv]\npath = './export.csv'",
        "[target.csv]\npath = 'copy.csv'",
        "[target.csv]\npath = 'copy.csv'\n[sync]\nkey = 'Name'",
        "[target.changes]\npath = 'c'\n[sync]\nkey = 'Nmae'\n[map]\nName = '[Name]'",
        "[target.sheet]\nspreadsheet = 'My roster'",
        "[schedule]\ndaily = '25:00'",
        "[notify]\nemail = ['ops@example.com']",
        "[log]\ntab = 'Log'",
        "[target.sheet]\nspreadsheet = 'book'\n[log]\ntab = 'Log'",
        "[map]\nName = '[Name]'\nfilter = '[Amount] > 10'",
        "[map]\nAccount__r.Vendor_ID__c = '[Name]'",
        "[target.salesforce]\ndomain = 'a.my.salesforce.com'\nobject = 'A'\nclient_id = { env = 'A' }\naudience = 'x'",
        "",
    ];
    for job in after_source.map(|rest| format!("{SOURCE}{rest}")).into_iter().chain([String::new()]) {
        desk.write("job.toml", job).run("run job.toml").ends(2);
    }
    desk.write("job.toml", TO_SALESFORCE.replace("upsert", "replace")).run("run job.toml").ends(2);
    assert_snapshot!(desk.transcript());
}

#[tokio::test]
async fn a_file_is_read_as_editors_save_it() {
    let desk = Desk::new(SOURCE).await;
    let clean = desk.run("preview job.toml --json").ends(0).out;
    assert_eq!(clean.lines().next(), Some(r#"{"Record ID":"V-1","Name":"Ada","Amount":"10"}"#));
    let marked = format!("\u{feff}{}", SOURCE.replace('\n', "\r\n"));
    for bytes in [marked.clone().into_bytes(), marked.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        assert_eq!(desk.write("job.toml", bytes).run("preview job.toml --json").ends(0).out, clean);
    }
    desk.write("job.toml", b"# Zo\xeb").run("preview job.toml").ends(2).says("Save it as UTF-8");
}

#[tokio::test]
async fn paths_and_state_go_by_the_file_and_not_the_current_folder() {
    let desk = Desk::new("").await;
    desk.write("jobs/feed.toml", TO_FEED).write("jobs/export.csv", EXPORT.replace("Ada", "Inner"));
    Ran::of(&mut desk.bare("run jobs/feed.toml")).ends(0);
    assert!(desk.read("jobs/changes.jsonl").contains("Inner") && desk.path("jobs/.rowsync").is_dir());
    std::fs::rename(desk.path("jobs"), desk.path("moved")).unwrap();
    Ran::of(desk.bare("run feed.toml").current_dir(desk.path("moved"))).ends(0).says("unchanged");
    desk.write("moved/feed.toml", format!("name = 'feed'\n{TO_FEED}"));
    Ran::of(&mut desk.bare("status moved/feed.toml --state elsewhere")).says("has never run");
}

#[tokio::test]
async fn a_job_runs_after_the_one_that_it_needs() {
    let desk = Desk::new(&format!("needs = 'import/copy.toml'\n{}", TO_FEED.replace("export.csv", "copy.csv"))).await;
    let import = "[source]\ncsv = '../export.csv'\n[target.csv]\npath = '../copy.csv'\n[sync]\naction = 'replace'";
    let jobs =
        |ran: Ran| ran.lines().iter().map(|line| format!("{} {}", line["job"], line["status"])).collect::<Vec<_>>();
    let ran = desk.write("import/copy.toml", import).run("run job.toml import/copy.toml --json").ends(0);
    assert_eq!(jobs(ran), [r#""copy" "synced""#, r#""job" "synced""#]);
    let ran = desk.write("export.csv", "Record ID,Name,Amount\n").run("run job.toml --json").ends(1);
    assert_eq!(jobs(ran), [r#""copy" "blocked""#, r#""job" "failed""#]);

    desk.write("import/copy.toml", format!("needs = '../job.toml'\n{import}"))
        .run("run job.toml")
        .ends(2)
        .says("cycle");
    desk.write("import/copy.toml", format!("needs = 'gone.toml'\n{import}"))
        .run("run job.toml")
        .ends(2)
        .says("gone.toml");
}

#[tokio::test]
async fn two_files_cannot_share_one_state() {
    let desk = Desk::new(TO_FEED).await;
    desk.write("other.toml", format!("name = 'job'\n{}", TO_FEED.replace("changes.jsonl", "other.jsonl")));
    desk.run("run job.toml other.toml").ends(2).says("Give each job its own `name`");
    assert!(!desk.path("other.jsonl").exists());
}

#[tokio::test]
async fn two_files_of_one_name_do_not_take_each_others_state() {
    let desk = Desk::new(TO_FEED).await;
    std::fs::create_dir(desk.path("south")).unwrap();
    desk.write(
        "south/job.toml",
        TO_FEED.replace("export.csv", "../export.csv").replace("changes.jsonl", "south.jsonl"),
    );
    desk.run("run job.toml --state shared").ends(0);
    desk.run("run south/job.toml --state shared").ends(1).says("give this one its own `name`");
    desk.run("run job.toml --state shared").ends(0).says("unchanged");
    assert!(!desk.path("south/south.jsonl").exists());
}

#[tokio::test]
async fn a_top_level_key_is_a_column_only_in_quotes() {
    let desk = Desk::new("").await;
    for key in ["filter", "needs", "secret", "time_zone"] {
        let preview = |key: &str| desk.write("job.toml", format!("{SOURCE}[map]\n{key} = '1'")).run("preview job.toml");
        preview(key).ends(2).says("would be a column");
        preview(&format!("\"{key}\"")).ends(0);
        preview(&format!("'{key}'")).ends(0);
    }
}

#[tokio::test]
async fn a_sheet_beside_the_log_has_to_name_its_tab() {
    let desk = Desk::new("").await;
    let url = "https://docs.google.com/spreadsheets/d/book/edit";
    let join = format!("{SOURCE}[[join]]\nname = 'j'\non = 'Name'\n[join.sheet]");
    for table in ["[source.sheet]", &format!("{SOURCE}[target.sheet]"), &join] {
        let status = |sheet: String| {
            let job = format!("{table}\nspreadsheet = {sheet}\n[log]\ntab = 'Log'\nspreadsheet = 'book'");
            desk.write("job.toml", job).run("status job.toml")
        };
        status(format!("'{url}'")).ends(2).says("Set `tab` there");
        for sheet in [format!("'{url}#gid=0'"), "'book'\ntab = 'Sheet1'".into(), "'another'".into()] {
            status(sheet).ends(0);
        }
    }
}

#[tokio::test]
async fn limits_can_be_adjusted() {
    let desk = Desk::new("").await;
    let limited = |limit: &str| desk.write("job.toml", format!("{TO_FEED}[limits]\n{limit}")).run("plan job.toml");
    limited("rows = 2\ncolumns = 3").ends(0);
    limited("rows = 1").ends(1).says("rows");
    limited("columns = 2").ends(1).says("limits.columns");
    limited("expression_bytes = 5\n[map]\n'Record ID' = '[Record ID]'").ends(2);

    let nested =
        |depth| format!("depth = 999\n[map]\n'Record ID' = '{}[Name]{}'", "trim(".repeat(depth), ")".repeat(depth));
    limited(&nested(120)).ends(0);
    limited(&nested(130)).ends(2);
}

#[tokio::test]
async fn the_time_zone_is_the_jobs_or_else_the_schedules_or_the_sources() {
    let desk = Desk::new("").await;
    let today = |top: &str, source: &str, rest: &str| {
        let job = format!("{top}\n{SOURCE}{source}\n[map]\nDay = 'today()'\n{rest}");
        desk.write("job.toml", job).json("preview job.toml --limit 1", 0)["Day"].as_str().unwrap().to_owned()
    };
    // These zones are 25 hours apart, so they never share a date.
    let (east, west) = ("time_zone = 'Pacific/Kiritimati'", "time_zone = 'Pacific/Pago_Pago'");
    let schedule = |zone| format!("[schedule]\ndaily = '02:30'\n{zone}");
    assert!(today("", east, "") > today("", west, ""));
    assert!(today("", west, &schedule(east)) > today("", east, &schedule(west)));
    assert!(today(east, west, &schedule(west)) > today(west, east, &schedule(east)));
}

#[tokio::test]
async fn a_program_runs_a_job_file_with_its_own_environment() {
    let desk =
        Desk::new(&format!("secret = {{ env = 'KEY' }}\n{TO_FEED}[map]\n'Record ID' = 'pseudonym([Name])'")).await;
    let job = |key: Option<&'static str>| {
        let host = Host::new(move |name| key.filter(|_| name == "KEY").map(str::to_owned));
        JobFile::load(desk.path("job.toml"), &host).unwrap().job().unwrap()
    };
    assert_eq!(job(None).run().await.error.unwrap().code(), "MISSING_SECRET");
    assert_eq!(job(None).check().await.errors.len(), 1);
    let reports = run_jobs(&[job(Some("a long and random text"))], &Default::default()).await;
    assert_eq!((reports[0].status, reports[0].rows.created), (Status::Synced, 2));
    assert_eq!(job(None).pipeline().status().await.unwrap().runs.len(), 2);
}
