//! Serves the emulator and Postgres, and takes orders: a line of JSON in, and a line out.

use std::cell::LazyCell;
use std::path::PathBuf;
use std::time::Duration;

use rowsync_emulator::Emulator;
use rowsync_emulator::google::Mail;
use rowsync_test_postgres::Server;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::Result;

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Order {
    /// Starts an empty emulator with this latency in ms. Gives its URL, a spreadsheet's id and a Salesforce token.
    Restart(u64),
    /// Puts a CSV file's rows in the tab of this title.
    Fill(String, PathBuf),
    /// Delivers a file from this sender.
    Mail(String, PathBuf),
    /// Gives a tab's rows.
    Read(String),
    /// Gives a SOQL query's records.
    Query(String),
    /// Gives the requests since the last such order, tokens aside, and the bytes of their bodies.
    Traffic,
    /// Gives the database's URL.
    Postgres,
}

pub async fn serve() -> Result<()> {
    let postgres = LazyCell::new(Server::start);
    let mut emulator = Emulator::start().await;
    let mut book = emulator.google().create_spreadsheet("Benchmark");
    for line in std::io::stdin().lines() {
        let answer = match serde_json::from_str(&line?)? {
            Order::Restart(latency) => {
                emulator = Emulator::builder().latency(Duration::from_millis(latency)).start().await?;
                book = emulator.google().create_spreadsheet("Benchmark");
                json!([emulator.url(), book.id(), emulator.salesforce().access_token()])
            }
            Order::Fill(title, file) => {
                if book.tab_titles().contains(&title) {
                    book.tab(&title).delete();
                }
                let mut file = csv::ReaderBuilder::new().has_headers(false).from_path(file)?;
                let rows: Vec<_> = file.records().collect::<csv::Result<_>>()?;
                json!(book.add_tab(&title, &rows).id())
            }
            Order::Mail(sender, file) => {
                json!(
                    emulator.google().deliver(Mail::new(&sender, "Export").attach("export.csv", std::fs::read(file)?))
                )
            }
            Order::Read(title) => json!(book.tab(&title).text()),
            Order::Query(soql) => json!(emulator.salesforce().query(&soql).map_err(|error| format!("{error:?}"))?),
            Order::Traffic => traffic(&emulator),
            Order::Postgres => json!(postgres.url()),
        };
        println!("{answer}");
    }
    Ok(())
}

fn traffic(emulator: &Emulator) -> Value {
    let requests = emulator.requests().into_iter().filter(|request| !request.is_token);
    let traffic = json!([emulator.request_count(), requests.map(|request| request.body_size).sum::<usize>()]);
    emulator.reset_requests();
    traffic
}
