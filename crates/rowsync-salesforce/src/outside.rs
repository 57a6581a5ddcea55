//! The parsers, against replies that real orgs gave.

use std::collections::BTreeSet;
use std::path::PathBuf;

use rowsync_core::sink::{Action, Layout};
use rowsync_core::{Key, KeyRule, Kind, Locale, Remedy, Value};
use serde_json::Value as Json;

use crate::api::{Reply, Usage};
use crate::bulk::{self, Naming, State, Status};
use crate::query::Page;
use crate::schema::{Binding, Catalog, Object};
use crate::write::RowResult;

fn folder() -> PathBuf {
    PathBuf::from(std::env::var_os("ROWSYNC_OUTSIDE_DATA").unwrap()).join("api/recorded/salesforce")
}

/// The reply in a recorded exchange.
fn reply(exchange: &Json) -> Reply {
    if let Some(header) = exchange["headers"].as_object().into_iter().flatten().find(|(name, _)| name.ends_with("nfo"))
    {
        assert!(Usage::parse(header.1.as_str().unwrap()).is_some());
    }
    Reply {
        status: exchange["status"].as_u64().unwrap() as u16,
        body: exchange["body"].to_string().into(),
        follows_unknown: false,
    }
}

#[test]
#[ignore = "needs ROWSYNC_OUTSIDE_DATA"]
fn every_recording_is_parsed() {
    let files = std::fs::read_dir(folder()).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let names: BTreeSet<String> = files.filter(|name| name != "SOURCES.md").collect();
    assert!(names.len() >= 11);
    for name in names {
        let file =
            Reply { status: 200, body: std::fs::read(folder().join(&name)).unwrap().into(), follows_unknown: false };
        match &*name {
            "describe_contact.json" => contact(&file.json().unwrap()),
            "describe_opportunity.json" => opportunity(&file.json().unwrap()),
            "query_first_page.json" => page(&file),
            "bulk_successful_results.csv" => bulk_successes(&file.body),
            "bulk_failed_results.csv" => bulk_failures(&file.body),
            "bulk_job_lifecycle.json" => bulk_job(&file.json::<Vec<Json>>().unwrap()),
            "collections_upsert_ok.json" => upsert(&file.json().unwrap()),
            "collections_duplicate_rule.json" => duplicate_rule(&file.json::<Vec<Json>>().unwrap()),
            "composite_one_subrequest_fails.json" => composite(&file.json().unwrap()),
            "rest_errors.json" => errors(&file.json::<Vec<Json>>().unwrap()),
            "oauth_error_invalid_grant.json" => invalid_grant(&file.json().unwrap()),
            other => panic!("nothing parses {other}"),
        }
    }
}

fn contact(object: &Object) {
    let bind = |columns: &[&str]| {
        Binding::new(object, &Catalog::default(), &Layout::new(Action::Upsert, columns.iter().copied(), vec![0]))
    };
    let binding = bind(&["email", "LastName", "Birthdate", "AccountId", "Description"]).unwrap();
    assert_eq!(binding.key_column().field.key_rule, KeyRule::IgnoreCase);
    assert_eq!(binding.columns[4].field.length, Some(32_000));
    assert_eq!(bind(&["Phone", "Name", "MailingAddress"]).unwrap_err().to_string().lines().count(), 3);
}

fn opportunity(object: &Object) {
    assert_eq!(object.unmapped_required(&[]).unwrap(), "Name, StageName, CloseDate");
    let description = object.description("00D");
    let fit = |name, text: &'static str| {
        description.fields[description.find(name).unwrap()].fit(text.into(), &Locale::default())
    };
    assert_eq!(fit("Amount", "10.005").unwrap().to_string(), "10.01");
    assert_eq!(fit("Probability", "1000").unwrap_err().code(), "NUMBER_TOO_LARGE");
    assert!(description.find("FiscalQuarter").is_err());
}

fn page(reply: &Reply) {
    let page = Page::of(reply).unwrap();
    assert!(page.next_path().unwrap().unwrap().ends_with("-2000"));
    let first = page.records().next().unwrap().unwrap();
    assert_eq!(first.value("random_1__c", Some(Kind::Text)).unwrap(), "NLEA".into());
    assert_eq!(first.value("RANDOM_2__c", None).unwrap(), Value::Blank);
}

fn by_last_name(csv: &[u8]) -> Vec<(Key, RowResult)> {
    let naming = Naming { column: "LastName".into(), rule: KeyRule::Exact };
    let mut results: Vec<_> = bulk::parse(csv, &naming).unwrap().into_iter().collect();
    results.sort_by(|a, b| a.0.cmp(&b.0));
    results
}

fn bulk_successes(csv: &[u8]) {
    let results = by_last_name(csv);
    assert_eq!(results.len(), 3);
    assert!(results.iter().all(|(_, result)| result.success && result.created == Some(true) && result.id.is_some()));
}

fn bulk_failures(csv: &[u8]) {
    let errors: Vec<_> = by_last_name(csv).into_iter().flat_map(|(_, result)| result.errors.unwrap()).collect();
    assert_eq!(errors.len(), 4, "two more have no name");
    assert_eq!(errors[0].status_code, "INVALID_EMAIL_ADDRESS");
    assert!(errors[0].message.starts_with("Email: ") && errors[0].message.ends_with("not-an-email"));
    assert_eq!(errors[0].fields, Some(vec!["Email".to_owned()]));
    assert!(errors[1].message.ends_with("probe") && errors[1].fields == Some(vec![]));
}

fn bulk_job(exchanges: &[Json]) {
    let statuses = exchanges.iter().filter(|exchange| !exchange["body"].is_null());
    let states: Vec<State> = statuses.map(|exchange| reply(exchange).json::<Status>().unwrap().state).collect();
    assert_eq!(states, [State::Open, State::UploadComplete, State::InProgress, State::JobComplete]);
}

fn upsert(exchange: &Json) {
    let results: Vec<RowResult> = reply(exchange).json().unwrap();
    assert!(results.iter().map(|result| result.created.unwrap()).eq([false, false, false, true]));
}

fn duplicate_rule(exchanges: &[Json]) {
    let result = |at: usize| reply(&exchanges[at]).json::<Vec<RowResult>>().unwrap().remove(0);
    assert_eq!(result(0).errors.unwrap()[0].status_code, "DUPLICATES_DETECTED");
    assert!(result(1).success);
}

fn composite(exchange: &Json) {
    let parts = reply(exchange).parts(2).unwrap();
    assert_eq!(Page::of(&parts[0]).unwrap().total_size, 17);
    assert_eq!(Page::of(&parts[1]).unwrap_err().code(), "INVALID_TYPE");
}

fn errors(exchanges: &[Json]) {
    for exchange in exchanges {
        let error = reply(exchange).refusal().unwrap().error("save");
        assert_eq!(error.code(), exchange["body"][0]["errorCode"]);
        assert_eq!(error.remedy() == Remedy::Reconnect, exchange["status"] == 401);
        assert!(!error.to_string().contains("Terrible"));
    }
}

#[tokio::main(flavor = "current_thread")]
async fn invalid_grant(body: &Json) {
    use rowsync_emulator::{Emulator, Fault, When};
    let emulator = Emulator::start().await;
    emulator.inject(When::token(), Fault::json(400, body));
    let api = crate::api::Api::new(crate::Org::emulator(emulator.url()).unwrap(), Default::default());
    let error = api.identity().await.unwrap_err();
    assert_eq!(error.remedy(), Remedy::Reconnect);
    assert!(error.to_string().contains("Get a new one"), "{error}");
}
