//! What the client takes for granted about Bulk API 2.0.

use std::collections::HashMap;
use std::time::Duration;

use rowsync::http::Request;
use serde_json::{Value, json};

use super::sandbox::{OBJECT, Sandbox, path, verdicts};

on_both_orgs!(
    a_bad_value_fails_only_its_row,
    results_keep_a_key_of_fifteen_digits,
    an_open_job_that_is_aborted_saves_nothing,
    an_aborted_job_lists_only_what_it_saved,
    a_job_can_be_closed_twice_and_a_deleted_one_is_not_found,
);

struct Job<'a> {
    org: &'a Sandbox,
    path: String,
}

impl<'a> Job<'a> {
    /// An open job that upserts by the CSV's first column.
    async fn upload(org: &'a Sandbox, csv: &str) -> Self {
        let key = csv.split([',', '\n']).next();
        let order = json!({"object": OBJECT, "operation": "upsert", "externalIdFieldName": key, "lineEnding": "LF"});
        let job = org.wire.fetch(Request::post(path("jobs/ingest")).json(&order)).await;
        let path = path(&format!("jobs/ingest/{}", job["id"].as_str().unwrap()));
        org.wire.fetch(Request::put(format!("{path}/batches")).bytes("text/csv", csv.to_owned())).await;
        Self { org, path }
    }

    async fn set(&self, state: &str) -> u16 {
        self.org.wire.ask(Request::patch(&self.path).json(&json!({ "state": state }))).await.0
    }

    async fn final_state(&self) -> Value {
        for _ in 0..300 {
            let state = self.org.wire.fetch(Request::get(&self.path)).await["state"].take();
            if matches!(state.as_str(), Some("JobComplete" | "Failed" | "Aborted")) {
                return state;
            }
            self.org.wire.context.sleep(Duration::from_secs(2)).await.unwrap();
        }
        panic!("the job took more than ten minutes");
    }

    async fn run(&self) {
        assert_eq!((self.set("UploadComplete").await, self.final_state().await), (200, json!("JobComplete")));
    }

    /// One column of a file of results, of which there may be none.
    async fn results(&self, file: &str, column: &str) -> Vec<String> {
        let reply = self.org.wire.send(Request::get(format!("{}/{file}Results/", self.path))).await;
        if matches!(reply.status(), 400 | 404) {
            return Vec::new();
        }
        assert_eq!(reply.status(), 200);
        let rows = csv::Reader::from_reader(&reply.body()[..]).into_deserialize::<HashMap<String, String>>();
        rows.map(|row| row.unwrap()[column].clone()).collect()
    }
}

async fn a_bad_value_fails_only_its_row(org: &Sandbox) {
    let job = Job::upload(org, "Key__c,Day__c\n007,2026-01-31\n1E5,soon\n").await;
    job.run().await;
    assert_eq!(job.results("successful", "Key__c").await, ["007"]);
    assert_eq!(job.results("failed", "Key__c").await, ["1E5"]);
    assert_eq!(org.column("Key__c").await, json!(["007"]));
}

async fn results_keep_a_key_of_fifteen_digits(org: &Sandbox) {
    let job = Job::upload(org, "Number_Key__c\n999999999999999\n").await;
    job.run().await;
    assert_eq!(job.results("successful", "Number_Key__c").await[0].parse(), Ok(999_999_999_999_999.0));
}

async fn an_open_job_that_is_aborted_saves_nothing(org: &Sandbox) {
    let job = Job::upload(org, "Key__c\na\n").await;
    assert_eq!((job.set("Aborted").await, job.final_state().await), (200, json!("Aborted")));
    assert_ne!(job.set("UploadComplete").await, 200);
    assert!(job.results("successful", "Key__c").await.is_empty());
    assert_eq!(org.column("Key__c").await, json!([]));
}

async fn an_aborted_job_lists_only_what_it_saved(org: &Sandbox) {
    let job = Job::upload(org, &(0..400).fold("Key__c\n".to_owned(), |csv, n| format!("{csv}k{n}\n"))).await;
    assert_eq!(job.set("UploadComplete").await, 200);
    org.wire.fetch(Request::get(&job.path)).await;
    job.set("Aborted").await;
    job.final_state().await;
    let (listed, saved) = (job.results("successful", "Key__c").await, org.column("Key__c").await);
    assert!(listed.iter().all(|key| saved.as_array().unwrap().contains(&json!(key))), "{listed:?} {saved}");
    org.empty().await;
}

async fn a_job_can_be_closed_twice_and_a_deleted_one_is_not_found(org: &Sandbox) {
    let job = Job::upload(org, "Key__c\na\n").await;
    assert_eq!(job.set("UploadComplete").await, 200);
    assert!(job.set("UploadComplete").await < 500);
    assert_eq!(job.final_state().await, "JobComplete");
    assert_eq!(job.results("successful", "sf__Created").await, ["true"]);
    org.wire.fetch(Request::delete(&job.path)).await;
    assert_eq!(verdicts(&org.wire.ask(Request::get(&job.path)).await.1), ["NOT_FOUND"]);
}
