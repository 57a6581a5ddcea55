//! Each kind of source, as a job file spells it.

use std::time::SystemTime;

use rowsync_emulator::google::Mail;
use serde_json::json;

use crate::desk::{Desk, EXPORT, Ran};

#[tokio::test]
async fn a_sheet_with_chosen_columns() {
    let job = r#"
        [source]
        decimal = ","
        [source.sheet]
        spreadsheet = "https://docs.google.com/spreadsheets/d/book/edit"
        tab = "Sheet1"
        start_row = 2
        header = "start-row"
        row_count = 1
        values = "unformatted"
        dates = "typed"
        columns = [{ name = "Amount", rename = "Total", type = "decimal", precision = 18, scale = 2 }]
    "#;
    let desk = Desk::new(job).await;
    desk.tab("Sheet1").set_rows("A1", [["Title", ""], ["Name", "Amount"], ["Ada", "1,256"], ["Grace", "2"]]);
    assert_eq!(desk.json("preview job.toml", 0), json!({"Total": "1.26"}));
    desk.edit("job.toml", "unformatted", "formatted").run("preview job.toml").ends(2).says("Remove `dates`");
}

#[tokio::test]
async fn an_attachment_joined_with_a_salesforce_query() {
    let job = r#"
        [source]
        max_age = "26h"
        [source.gmail]
        from = "reports@vendor.example"
        query = 'subject:"Daily export"'
        attachment = "vendors*.csv"

        [[join]]
        name = "account"
        on = { "[Record ID]" = "Vendor_ID__c" }
        missing = "drop"
        [join.salesforce]
        domain = "https://acme.my.salesforce.com"
        query = "SELECT Name, Vendor_ID__c FROM Account"
        client_id = { env = "SF_CLIENT_ID" }
        username = "sync@example.com"
        private_key = { file = "key.pem" }
        audience = "https://test.salesforce.com"

        [map]
        Who = "[Name] & ' of ' & account.[Name]"
    "#;
    let desk = Desk::new(job).await;
    let mail = Mail::new("reports@vendor.example", "Daily export").received(SystemTime::now());
    desk.emulator.google().deliver(mail.attach("other.csv", "a\n1").attach("vendors-1.csv", EXPORT));
    desk.emulator.salesforce().insert("Account", json!({"Name": "Navy", "Vendor_ID__c": "V-2"})).unwrap();
    assert_eq!(desk.json("preview job.toml", 0), json!({"Who": "Grace of Navy"}));
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_query_with_its_state_in_postgres() {
    let job = "name = 'numbers'\n[source.postgres]\nurl = { file = 'url' }\n\
               query = 'SELECT n FROM generate_series(1, 3) n'\n\
               [target.changes]\npath = 'changes.jsonl'\n[sync]\nkey = 'n'";
    let (desk, server) = (Desk::new(job).await, rowsync_test_postgres::Server::start());
    desk.write("url", server.url() + "\n");
    let run = format!("run job.toml --state {}", server.url());
    assert_eq!(desk.json(&run, 0)["rows"]["created"], 3);
    assert_eq!(desk.json(&run, 0)["status"], "unchanged");
    assert!(!desk.path(".rowsync").exists());
    Ran::of(desk.bare("status job.toml").env("ROWSYNC_STATE", server.url())).ends(0).says("has never run");
}
