use super::*;

impl Session {
    pub(super) async fn query(&self, soql: &str) -> (u16, Value) {
        answer(self.request("GET", "query").query(&[("q", soql)])).await
    }
}

#[tokio::test]
async fn conditions_pick_and_order_rows() {
    let sf = Session::start().await;
    sf.org().insert("Account", json!({"Name": "Acme", "Vendor_ID__c": "A1"})).unwrap();
    sf.upsert(json!([
        {"Source_ID__c": "a", "Name": "O'Neil \\ 5%", "Amount__c": 10, "Account__r": {"Vendor_ID__c": "A1"}},
        {"Source_ID__c": "b", "Name": "Zoë", "Amount__c": 9.5, "Signup__c": "2026-03-09", "Active__c": true},
        {"Source_ID__c": "c"},
    ]))
    .await;
    for (clause, expected) in [
        ("WHERE Source_ID__c IN ('C', 'a', 'x')", "ac"),
        ("where source_id__c not in ('a')", "bc"),
        (r"WHERE Name = 'o\'neil \\ 5%'", "a"),
        (r"WHERE Name LIKE '%\%' OR Name LIKE 'Z_\u00eb'", "ab"),
        ("WHERE Name != 'Zoë'", "ac"),
        ("WHERE Name = null", "c"),
        ("WHERE Amount__c > 9.5", "a"),
        ("WHERE Amount__c <= 10 AND (Active__c = true OR Signup__c < 2026-01-01)", "b"),
        ("WHERE CreatedDate >= 2027-01-15T09:00:00+01:00 AND (NOT Amount__c = 10)", "bc"),
        ("WHERE Account__r.Name = 'acme'", "a"),
        ("ORDER BY Amount__c", "cba"),
        ("ORDER BY Active__c, Amount__c DESC NULLS LAST", "acb"),
        ("LIMIT 1 OFFSET 1", "b"),
    ] {
        let (_, page) = sf.query(&format!("SELECT Source_ID__c FROM {VENDOR} {clause}")).await;
        let rows = page["records"].as_array().unwrap_or_else(|| panic!("{page}"));
        let keys: String = rows.iter().map(|row| row["Source_ID__c"].as_str().unwrap()).collect();
        assert_eq!(keys, expected, "{clause}");
    }
    let (_, page) = sf.query("SELECT account__r.vendor_id__c, Account__r.Name FROM Vendor_Record__c").await;
    let parent = &page["records"][0]["Account__r"];
    assert_eq!((&parent["Vendor_ID__c"], &parent["attributes"]["type"]), (&json!("A1"), &json!("Account")));
    assert_eq!(page["records"][1].get("Account__r"), Some(&Value::Null));
    assert_eq!(
        sf.query("SELECT COUNT() FROM Vendor_Record__c").await.1,
        json!({"totalSize": 3, "done": true, "records": []})
    );
}

#[tokio::test]
async fn bad_queries_are_refused() {
    let sf = Session::start().await;
    for (soql, code) in [
        ("SELECT Id FROM Nope", "INVALID_TYPE"),
        ("SELECT Id, id FROM Account", "INVALID_FIELD"),
        ("SELECT Id FROM Account WHERE Name = 5", "INVALID_FIELD"),
        ("SELECT Id FROM Account WHERE AnnualRevenue = '5'", "INVALID_FIELD"),
        ("SELECT Id FROM Account WHERE Description = 'a'", "INVALID_FIELD"),
        ("SELECT Id FROM Account WHERE Id = 'a'", "INVALID_QUERY_FILTER_OPERATOR"),
        ("SELECT Id FROM Account WHERE Name IN ()", "MALFORMED_QUERY"),
        ("SELECT Id FROM Account WHERE Name = 'O'Neil'", "MALFORMED_QUERY"),
        (r"SELECT Id FROM Account WHERE Name = '5\%'", "MALFORMED_QUERY"),
        ("SELECT Id FROM Account WHERE Name = 'a' AND Name = 'b' OR Name = 'c'", "MALFORMED_QUERY"),
    ] {
        assert_eq!(refusal(sf.query(soql).await), format!("400 {code}"), "{soql}");
    }
    let long = format!("SELECT Id FROM Account WHERE Name IN ({}'a')", "'a',".repeat(2000));
    assert_eq!(sf.query(&long).await.0, 414);
}

#[tokio::test]
async fn pages_follow_a_cursor_and_query_all_sees_the_recycle_bin() {
    let sf = Session::start().await;
    sf.upsert(vendors(0..4)).await;
    sf.org().delete(sf.column(VENDOR, "Id")[0].as_str().unwrap()).unwrap();
    sf.org().set_page_size(2);
    let (_, first) = sf.query("SELECT Source_ID__c FROM Vendor_Record__c").await;
    assert_eq!((&first["totalSize"], &first["done"]), (&json!(3), &json!(false)));
    let (_, last) = sf.get(first["nextRecordsUrl"].as_str().unwrap().split_once(".0/").unwrap().1).await;
    assert_eq!((&last["records"][0]["Source_ID__c"], &last["done"]), (&json!("K3"), &json!(true)));
    assert_eq!(refusal(sf.get("query/01g-2").await), "400 INVALID_QUERY_LOCATOR");
    let (_, bin) = sf.get("queryAll?q=SELECT Id FROM Vendor_Record__c WHERE IsDeleted = true").await;
    assert_eq!(bin["totalSize"], 1);
}
