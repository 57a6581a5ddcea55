use std::io::Write;

use super::*;

fn part(number: usize, method: &str, path: &str, body: Value) -> Value {
    json!({"referenceId": format!("c{number}"), "method": method, "url": format!("/services/data/v66.0/{path}"), "body": body})
}

fn upserts(lists: impl IntoIterator<Item = Value>) -> Value {
    let parts =
        lists.into_iter().enumerate().map(|(number, rows)| part(number, "PATCH", UPSERT, records(VENDOR, rows)));
    json!({"compositeRequest": parts.collect::<Value>()})
}

impl Session {
    /// The first verdict of each subrequest.
    async fn composite(&self, body: Value) -> Vec<String> {
        let (status, reply) = self.send("POST", "composite", body).await;
        assert_eq!(status, 200, "{reply}");
        let parts = reply["compositeResponse"].as_array().unwrap().iter();
        parts.map(|part| verdicts(&part["body"]).remove(0)).collect()
    }
}

#[tokio::test]
async fn five_gzipped_collections_are_one_call_and_six_are_refused() {
    let sf = Session::start().await;
    let body = |count: usize| upserts((0..count).map(|n| vendors(n * 200..n * 200 + 200)));
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(body(5).to_string().as_bytes()).unwrap();
    let request =
        sf.request("POST", "composite").header("content-type", "application/json").header("content-encoding", "gzip");
    assert_eq!(answer(request.body(gzip.finish().unwrap())).await.0, 200);
    assert_eq!((sf.org().count(VENDOR), sf.org().api_usage()), (1000, 1));

    assert_eq!(refusal(sf.send("POST", "composite", body(6)).await), "400 LIMIT_EXCEEDED");
    assert_eq!(sf.composite(upserts((0..26).map(|n| vendors(n..n + 1)))).await, ["LIMIT_EXCEEDED"]);
}

#[tokio::test]
async fn references_are_followed_even_in_a_users_text() {
    let sf = Session::start().await;
    let body = upserts([
        vendors(0..1),
        json!([{"Source_ID__c": "a", "Name": "@{x.y}"}]),
        json!([{"Source_ID__c": "b", "Name": "after @{c0[0].id}"}]),
    ]);
    assert_eq!(sf.composite(body).await, ["ok", "PROCESSING_HALTED", "ok"]);
    let first = sf.column(VENDOR, "Id")[0].as_str().unwrap().to_owned();
    assert_eq!(sf.column(VENDOR, "Name"), json!([null, format!("after {first}")]));
}

#[tokio::test]
async fn all_or_none_and_governor_limits_undo_every_part() {
    let sf = Session::start().await;
    let mut body = upserts([vendors(0..1), json!([{}]), vendors(1..2)]);
    body["allOrNone"] = json!(true);
    assert_eq!(sf.composite(body).await, ["PROCESSING_HALTED", "MISSING_ARGUMENT", "PROCESSING_HALTED"]);

    sf.org().limit_transaction_rows(3);
    let body = upserts([vendors(0..2), vendors(2..4)]);
    assert_eq!(sf.composite(body).await, ["PROCESSING_HALTED", "CANNOT_INSERT_UPDATE_ACTIVATE_ENTITY"]);
    assert_eq!(sf.org().count(VENDOR), 0);
    assert_eq!(sf.upsert(vendors(0..3)).await, ["ok"; 3]);
}

#[tokio::test]
async fn a_header_counts_only_at_both_levels() {
    let sf = Session::start().await;
    let assignee = sf.org().add_assignment_rule(VENDOR);
    let mut body = upserts([vendors(0..1), vendors(1..2)]);
    body["compositeRequest"][0]["httpHeaders"] = json!({"Sforce-Auto-Assign": "FALSE"});
    answer(sf.request("POST", "composite").header("Sforce-Auto-Assign", "FALSE").json(&body)).await;
    assert_eq!(sf.column(VENDOR, "OwnerId"), json!([sf.column("User", "Id")[0], assignee]));

    body["compositeRequest"][0]["httpHeaders"] = json!({"Content-Type": "application/json"});
    assert_eq!(sf.send("POST", "composite", body).await.0, 400);
}

#[tokio::test]
async fn a_composite_of_queries_is_not_a_write() {
    let sf = Session::start().await;
    let query = part(0, "GET", "query?q=SELECT+Username+FROM+User", Value::Null);
    let (_, reply) = sf.send("POST", "composite", json!({"compositeRequest": [query]})).await;
    assert_eq!(reply["compositeResponse"][0]["body"]["totalSize"], 1);
    assert_eq!((sf.emulator.request_count(), sf.emulator.write_count()), (1, 0));
}
