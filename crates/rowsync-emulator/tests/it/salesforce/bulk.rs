use super::*;

fn upsert() -> Value {
    json!({"object": VENDOR, "operation": "upsert", "externalIdFieldName": "Source_ID__c"})
}

fn keys(count: usize) -> String {
    (0..count).fold("Source_ID__c\n".to_owned(), |csv, key| csv + &format!("K{key}\n"))
}

impl Session {
    async fn open(&self, order: Value) -> String {
        let (_, job) = self.send("POST", "jobs/ingest", order).await;
        format!("jobs/ingest/{}", job["id"].as_str().unwrap())
    }

    pub(super) async fn upload(&self, job: &str, csv: &str) -> (u16, Value) {
        let request = self.request("PUT", &format!("{job}/batches")).header("content-type", "text/csv");
        answer(request.body(csv.to_owned())).await
    }

    async fn submit(&self, order: Value, csv: &str) -> String {
        let job = self.open(order).await;
        assert_eq!(self.upload(&job, csv).await.0, 201);
        assert_eq!(self.send("PATCH", &job, json!({"state": "UploadComplete"})).await.0, 200);
        job
    }

    async fn run(&self, order: Value, csv: &str) -> String {
        let job = self.submit(order, csv).await;
        self.org().finish_bulk_jobs();
        job
    }

    pub(super) async fn results(&self, job: &str, name: &str) -> String {
        let reply = self.request("GET", &format!("{job}/{name}/")).send().await.unwrap();
        reply.error_for_status().unwrap().text().await.unwrap()
    }
}

#[tokio::test]
async fn a_job_takes_three_polls() {
    let sf = Session::start().await;
    let job = sf.submit(upsert(), &keys(400)).await;
    assert_eq!(refusal(sf.get(&format!("{job}/failedResults")).await), "400 INVALIDJOBSTATE");
    for (state, saved) in [("InProgress", 200), ("InProgress", 400), ("JobComplete", 400)] {
        let (_, info) = sf.get(&job).await;
        assert_eq!((&info["state"], &info["numberRecordsProcessed"]), (&json!(state), &json!(saved)));
        assert_eq!(sf.org().count(VENDOR), saved);
    }
    assert_eq!(sf.send("DELETE", &job, Value::Null).await.0, 204);
    assert_eq!(sf.get(&job).await.0, 404);
}

#[tokio::test]
async fn results_come_backwards_and_rewritten() {
    let sf = Session::start().await;
    let csv = "Source_ID__c,Amount__c,Active__c,Name\nA,640,TRUE,#N/A\nB,x,,\nC,16000000000000,0,\"a \"\"b\"\",\nc\"\nD,,, \"d\"\n";
    let job = sf.run(upsert(), csv).await;
    let ids = sf.column(VENDOR, "Id");
    let (a, c) = (&ids[0], &ids[1]);
    assert_eq!(
        sf.results(&job, "successfulResults").await,
        format!(
            "\"sf__Id\",\"sf__Created\",Source_ID__c,Amount__c,Active__c,Name\n\
             {c},\"true\",\"C\",\"1.6E13\",\"false\",\"a \"\"b\"\",\nc\"\n\
             {a},\"true\",\"A\",\"640.0\",\"true\",\"\"\n"
        )
    );
    let failed = sf.results(&job, "failedResults").await;
    let failed: Vec<_> = failed.lines().collect();
    assert!(failed[1].starts_with("\"\",\"INVALID_ROW:"), "{failed:?}");
    assert_eq!(
        failed[2],
        r#""","INVALID_TYPE_ON_FIELD_IN_RECORD:Amount: value not of required type: x:Amount__c --","B","x","","""#
    );
}

#[tokio::test]
async fn empty_leaves_alone_and_na_clears() {
    let sf = Session::start().await;
    let acme = sf.org().insert("Account", json!({"Name": "Acme", "Vendor_ID__c": "A1"})).unwrap();
    sf.upsert(json!([{"Source_ID__c": "a", "Name": "A"}, {"Source_ID__c": "b", "Name": "B", "Account__c": acme}]))
        .await;
    let mut order = upsert();
    (order["lineEnding"], order["columnDelimiter"]) = (json!("CRLF"), json!("PIPE"));
    sf.run(order, "Source_ID__c|Name|Account__c|Account__r.Vendor_ID__c\r\na|||A1\r\nb|\"#N/A\"|#N/A|").await;
    assert_eq!(sf.column(VENDOR, "Name"), json!(["A", null]));
    assert_eq!(sf.column(VENDOR, "Account__c"), json!([acme, null]));

    sf.run(json!({"object": "Account", "operation": "delete"}), &format!("Id\n{acme}\n")).await;
    assert_eq!(sf.org().count("Account"), 0);
}

#[tokio::test]
async fn a_bad_file_fails_its_job() {
    let sf = Session::start().await;
    for (csv, message) in [
        ("Source_ID__c\r\na\r\n", "LineEnding is invalid"),
        ("\u{feff}Source_ID__c\na\n", "Field name not found"),
        ("Source_ID__c,Account:Account__r.Vendor_ID__c\na,b\n", "Field name not found"),
        ("Source_ID__c\n\"a\n", "closing an opened quote"),
        ("Name\na\n", "Missing required external ID"),
    ] {
        let (_, info) = sf.get(&sf.run(upsert(), csv).await).await;
        assert_eq!(info["state"], "Failed");
        assert!(info["errorMessage"].as_str().unwrap().contains(message), "{info}");
    }
    assert_eq!(sf.org().count(VENDOR), 0);
}

#[tokio::test]
async fn a_job_takes_one_upload_within_the_limit() {
    let sf = Session::start().await;
    sf.org().set_bulk_size_limit(keys(2).len());
    let job = sf.open(upsert()).await;
    assert_eq!(refusal(sf.upload(&job, &keys(3)).await), "400 EXCEEDED_MAX_SIZE_REQUEST");
    assert_eq!(sf.upload(&job, &keys(2)).await.0, 201);
    assert_eq!(refusal(sf.upload(&job, &keys(2)).await), "400 INVALIDJOBSTATE");
    sf.org().finish_bulk_jobs();
    assert_eq!(sf.org().count(VENDOR), 0);
}

#[tokio::test]
async fn failed_and_aborted_jobs_keep_what_they_saved() {
    let sf = Session::start().await;
    sf.org().fail_next_bulk_job(2, "InternalServerError : Retried more than 20 times");
    sf.org().lose_next_bulk_results(1);
    let job = sf.run(upsert(), &keys(3)).await;
    assert_eq!(sf.org().bulk_jobs()[0]["state"], "Failed");
    assert_eq!(sf.column(VENDOR, "Source_ID__c"), json!(["K0", "K1"]));
    assert_eq!(sf.results(&job, "unprocessedrecords").await, "Source_ID__c\n\"K2\"\n");
    assert_eq!(sf.results(&job, "successfulResults").await.lines().count(), 2);

    let job = sf.submit(upsert(), &keys(400)).await;
    sf.get(&job).await;
    assert_eq!(sf.send("PATCH", &job, json!({"state": "Aborted"})).await.1["state"], "Aborted");
    sf.org().finish_bulk_jobs();
    assert_eq!(sf.org().count(VENDOR), 200);
}

#[tokio::test]
async fn a_job_goes_on_unwatched_and_its_batches_race() {
    let sf = Session::start().await;
    sf.submit(upsert(), &keys(10_001)).await;
    sf.wait(3);
    sf.get("limits").await;
    assert_eq!(sf.org().count(VENDOR), 10_001);
    let first = sf.org().query("SELECT Source_ID__c FROM Vendor_Record__c LIMIT 1").unwrap();
    assert_eq!(first[0]["Source_ID__c"], "K10000");
}
