//! A bare client for the Salesforce tests.

mod automation;
mod bulk;
mod collections;
mod composite;
mod login;
mod outside;
mod query;
mod script;

use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use reqwest::{Client, RequestBuilder};
use rowsync_emulator::Emulator;
use rowsync_emulator::salesforce::Salesforce;
use serde_json::{Value, json};

const VENDOR: &str = "Vendor_Record__c";
const UPSERT: &str = "composite/sobjects/Vendor_Record__c/Source_ID__c";

struct Session {
    emulator: Emulator,
    http: Client,
    token: String,
    now: Arc<Mutex<SystemTime>>,
}

impl Session {
    async fn start() -> Self {
        let now = Arc::new(Mutex::new(SystemTime::UNIX_EPOCH + Duration::from_secs(1_800_000_000)));
        let clock = now.clone();
        let emulator = Emulator::builder().now(move || *clock.lock().unwrap()).start().await.unwrap();
        let http = Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        let token = emulator.salesforce().access_token();
        Self { emulator, http, token, now }
    }

    fn org(&self) -> &Salesforce {
        self.emulator.salesforce()
    }

    fn wait(&self, minutes: u64) {
        *self.now.lock().unwrap() += Duration::from_secs(60 * minutes);
    }

    fn request(&self, method: &str, path: &str) -> RequestBuilder {
        let url = format!("{}/services/data/v66.0/{path}", self.emulator.url());
        self.http.request(method.parse().unwrap(), url).bearer_auth(&self.token)
    }

    async fn send(&self, method: &str, path: &str, body: Value) -> (u16, Value) {
        answer(self.request(method, path).json(&body)).await
    }

    async fn get(&self, path: &str) -> (u16, Value) {
        answer(self.request("GET", path)).await
    }

    /// Upserts vendor records, and returns each row's verdict.
    async fn upsert(&self, rows: Value) -> Vec<String> {
        verdicts(&self.send("PATCH", UPSERT, records(VENDOR, rows)).await.1)
    }

    /// One field of every record of an object.
    fn column(&self, object: &str, field: &str) -> Value {
        self.org().records(object).iter().map(|record| record[field].clone()).collect()
    }
}

async fn answer(request: RequestBuilder) -> (u16, Value) {
    let reply = request.send().await.unwrap();
    (reply.status().as_u16(), reply.json().await.unwrap_or_default())
}

/// A Collections body.
fn records(object: &str, mut rows: Value) -> Value {
    for row in rows.as_array_mut().unwrap() {
        row["attributes"] = json!({"type": object});
    }
    json!({"records": rows})
}

/// `ok`, or the code of a row's or a request's error.
fn verdicts(body: &Value) -> Vec<String> {
    let verdict = |row: &Value| {
        let code = row["errors"][0]["statusCode"].as_str().or(row["errorCode"].as_str());
        assert_eq!(row["success"] == true, code.is_none(), "{row}");
        code.unwrap_or("ok").to_owned()
    };
    body.as_array().unwrap().iter().map(verdict).collect()
}

fn refusal((status, body): (u16, Value)) -> String {
    format!("{status} {}", body[0]["errorCode"].as_str().unwrap_or_default())
}

fn vendors(keys: std::ops::Range<usize>) -> Value {
    keys.map(|key| json!({"Source_ID__c": format!("K{key}")})).collect()
}
