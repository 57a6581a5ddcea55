//! The emulator's replies beside recordings of real orgs.

use rowsync_emulator::salesforce::{DuplicateAction, Field, Object};

use super::*;

fn text(name: &str) -> String {
    let folder = std::env::var("ROWSYNC_OUTSIDE_DATA").unwrap();
    std::fs::read_to_string(format!("{folder}/api/recorded/salesforce/{name}")).unwrap()
}

fn recorded(name: &str) -> Value {
    serde_json::from_str(&text(name)).unwrap()
}

/// The value with each scalar replaced by its type.
fn shape(value: &Value) -> Value {
    match value {
        Value::Object(members) => members.iter().map(|(name, member)| (name.clone(), shape(member))).collect(),
        Value::Array(items) => items.iter().map(shape).collect(),
        Value::String(_) => json!("string"),
        Value::Number(_) => json!("number"),
        Value::Bool(_) => json!("boolean"),
        Value::Null => Value::Null,
    }
}

fn lead() -> Object {
    Object::new("Lead")
        .field(Field::text("FirstName", 40))
        .field(Field::text("LastName", 80).required())
        .field(Field::text("Company", 255).required())
        .field(Field::email("Email"))
}

/// The recorded path below its version.
fn path(exchange: &Value) -> &str {
    exchange["request"]["path"].as_str().unwrap().split_once(".0/").unwrap().1
}

impl Session {
    async fn replay(&self, exchange: &Value, path: &str) -> Value {
        let sent = &exchange["request"];
        let mut request = self.request(sent["method"].as_str().unwrap(), path).json(&sent["body"]);
        for (name, value) in sent["headers"].as_object().into_iter().flatten() {
            request = request.header(name, value.as_str().unwrap());
        }
        let (status, body) = answer(request).await;
        assert_eq!((json!(status), shape(&body)), (exchange["status"].clone(), shape(&exchange["body"])));
        body
    }
}

#[tokio::test]
#[ignore = "needs ROWSYNC_OUTSIDE_DATA"]
async fn real_describes_are_served_back_and_take_records() {
    let sf = Session::start().await;
    for (name, record) in [
        ("contact", json!({"LastName": "Lee"})),
        ("opportunity", json!({"Name": "Deal", "StageName": "Prospecting", "CloseDate": "2027-01-01"})),
    ] {
        let file = format!("describe_{name}.json");
        sf.org().add_object(Object::from_describe(&text(&file)).unwrap());
        assert_eq!(sf.get(&format!("sobjects/{name}/describe")).await.1, recorded(&file));
        let (_, body) = sf.send("POST", "composite/sobjects", records(name, json!([record, {}]))).await;
        assert_eq!(verdicts(&body), ["ok", "REQUIRED_FIELD_MISSING"]);
    }
}

#[tokio::test]
#[ignore = "needs ROWSYNC_OUTSIDE_DATA"]
async fn collections_and_composite() {
    let sf = Session::start().await;
    sf.org().add_object(lead());
    sf.org().add_duplicate_rule("Lead", "Email", DuplicateAction::Alert);
    let duplicates = recorded("collections_duplicate_rule.json");
    sf.org().insert("Lead", duplicates[0]["request"]["body"]["records"][0].clone()).unwrap();
    let composite = text("composite_one_subrequest_fails.json").replace("vxx.0", "v66.0");
    let composite = serde_json::from_str(&composite).unwrap();
    for exchange in [&duplicates[0], &duplicates[1], &recorded("collections_upsert_ok.json"), &composite] {
        sf.replay(exchange, path(exchange)).await;
    }
}

#[tokio::test]
#[ignore = "needs ROWSYNC_OUTSIDE_DATA"]
async fn a_bulk_job() {
    let sf = Session::start().await;
    sf.org().add_object(lead());
    sf.org().set_bulk_polls(2);
    for (company, rule) in
        [("ESF_VR", "validation rule"), ("ESF_FLOW", "flow custom error"), ("ESF_ADDERROR", "addError")]
    {
        sf.org()
            .add_validation_rule("Lead", &format!("esf-sandbox: {rule} probe"), move |lead| lead["Company"] == company);
    }
    let steps = recorded("bulk_job_lifecycle.json");
    let job = format!("jobs/ingest/{}", sf.replay(&steps[0], "jobs/ingest").await["id"].as_str().unwrap());
    assert_eq!(sf.upload(&job, steps[1]["request"]["body"].as_str().unwrap()).await, (201, Value::Null));
    for step in &steps.as_array().unwrap()[2..] {
        assert_eq!(sf.replay(step, &job).await["state"], step["body"]["state"]);
    }
    for count in ["numberRecordsProcessed", "numberRecordsFailed"] {
        assert_eq!(sf.org().bulk_jobs()[0][count], steps[4]["body"][count]);
    }
    let lines = |file: String| file.lines().map(str::to_owned).collect::<std::collections::BTreeSet<_>>();
    assert_eq!(lines(sf.results(&job, "failedResults").await), lines(text("bulk_failed_results.csv")));
    let header = |file: String| file.split_once("Company").unwrap().0.to_owned();
    assert_eq!(header(sf.results(&job, "successfulResults").await), header(text("bulk_successful_results.csv")));
}

#[tokio::test]
#[ignore = "needs ROWSYNC_OUTSIDE_DATA"]
async fn a_query_page() {
    let sf = Session::start().await;
    sf.org()
        .add_object(Object::new("random__c").field(Field::text("RANDOM_1__c", 9)).field(Field::text("RANDOM_2__c", 9)));
    for second in [None, Some("b"), None] {
        sf.org().insert("random__c", json!({"RANDOM_1__c": "a", "RANDOM_2__c": second})).unwrap();
    }
    sf.org().set_page_size(2);
    let (_, page) = sf.query("SELECT RANDOM_1__c, RANDOM_2__c FROM random__c").await;
    assert_eq!(shape(&page), shape(&recorded("query_first_page.json")));
}

#[tokio::test]
#[ignore = "needs ROWSYNC_OUTSIDE_DATA"]
async fn errors() {
    let sf = Session::start().await;
    assert_eq!(sf.refresh("stale").await, recorded("oauth_error_invalid_grant.json"));
    sf.org().add_object(Object::new("Movie__c").field(Field::picklist("Rating__c", &["Good"]).restricted()));
    sf.org().add_object(Object::new("Spaceship__c").field(Field::url("Website__c").required()));
    let deleted = sf.org().insert("Account", json!({"Name": "Gone"})).unwrap();
    sf.org().delete(&deleted).unwrap();
    for case in recorded("rest_errors.json").as_array().unwrap() {
        let request = |path: &str| sf.request(case["request"]["method"].as_str().unwrap(), path);
        let plain = request(path(case));
        let request = match case["case"].as_str().unwrap() {
            "create-invalid-field" => plain.json(&json!({"FavoritePet__c": "cat"})),
            "create-invalid-picklist-value" => plain.json(&json!({"Rating__c": "Terrible"})),
            "create-invalid-token" => sf.http.post(plain.build().unwrap().url().clone()).bearer_auth("stale"),
            "delete-already-deleted" => request(&format!("sobjects/Account/{deleted}")),
            "query-malformed-soql" => plain.query(&[("q", "SELEKT Id FROM Account")]),
            "query-unknown-column" => plain.query(&[("q", "SELECT Bacon__c FROM Account LIMIT 2")]),
            _ => plain.json(&json!({})),
        };
        let reply = request.send().await.unwrap();
        assert_eq!(reply.status().as_u16(), case["status"], "{case}");
        assert_eq!(reply.headers().contains_key("sforce-limit-info"), case["headers"]["Sforce-Limit-Info"].is_string());
        let (mut body, real): (Value, _) = (reply.json().await.unwrap(), &case["body"]);
        // The advice that follows the first sentence is the emulator's own.
        let gist = |body: &Value| body[0]["message"].as_str().unwrap().split(". ").next().unwrap().to_owned();
        assert_eq!(gist(&body), gist(real));
        body[0]["message"] = real[0]["message"].clone();
        assert_eq!(&body, real);
    }
}
