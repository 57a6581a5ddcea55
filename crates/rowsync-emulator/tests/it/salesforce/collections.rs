use rowsync_emulator::salesforce::{Field, Object};

use super::*;

#[tokio::test]
async fn upsert_creates_then_updates_by_a_key_of_either_case() {
    let sf = Session::start().await;
    let first = records(VENDOR, json!([{"Source_ID__c": "k1", "Name": "A", "Amount__c": 5, "Status__c": "new"}]));
    let (_, created) = sf.send("PATCH", UPSERT, first).await;
    let second = records(VENDOR, json!([{"source_id__c": "K1", "Amount__c": 6.5, "Status__c": null}]));
    let (_, updated) = sf.send("PATCH", UPSERT, second).await;

    assert_eq!((&created[0]["created"], &updated[0]["created"]), (&json!(true), &json!(false)));
    assert_eq!(created[0]["id"], updated[0]["id"]);
    let stored = sf.org().query("SELECT Name, Amount__c, Status__c, Active__c FROM Vendor_Record__c").unwrap();
    assert_eq!(json!(stored), json!([{"Name": "A", "Amount__c": 6.5, "Status__c": null, "Active__c": false}]));
    assert_eq!(sf.org().rows_received(), 2);
}

#[tokio::test]
async fn bad_keys_fail_their_own_rows() {
    let sf = Session::start().await;
    let rows = ["a", "A", "", "b"].map(|key| json!({"Source_ID__c": key}));
    assert_eq!(sf.upsert(json!(rows)).await, ["DUPLICATE_VALUE", "DUPLICATE_VALUE", "MISSING_ARGUMENT", "ok"]);
    assert_eq!(sf.upsert(json!([{"Source_ID__c": " b"}])).await, ["DUPLICATE_VALUE"]);

    let (_, body) = sf.send("PATCH", &format!("{UPSERT}?updateOnly=true"), records(VENDOR, json!(rows[1..]))).await;
    assert_eq!(verdicts(&body), ["NOT_FOUND", "MISSING_ARGUMENT", "ok"]);

    let twin = json!({"LastName": "Twin", "Email": "twin@example.com"});
    for _ in 0..2 {
        sf.org().insert("Contact", twin.clone()).unwrap();
    }
    let (_, body) = sf.send("PATCH", "composite/sobjects/Contact/Email", records("Contact", json!([twin]))).await;
    assert_eq!(verdicts(&body), ["DUPLICATE_EXTERNAL_ID"]);
    assert_eq!(sf.get("sobjects/Contact/Email/twin@example.com").await.0, 300);
}

#[tokio::test]
async fn one_unreadable_value_sinks_the_request() {
    let sf = Session::start().await;
    sf.org().hide_field(VENDOR, "Status__c");
    for (field, value, code) in [
        ("Signup__c", json!("3/4/2026"), "JSON_PARSER_ERROR"),
        ("Amount__c", json!(""), "JSON_PARSER_ERROR"),
        ("Active__c", json!("maybe"), "JSON_PARSER_ERROR"),
        ("source_id__c", json!("again"), "JSON_PARSER_ERROR"),
        ("Nope__c", json!(1), "INVALID_FIELD"),
        ("Status__c", json!("hidden"), "INVALID_FIELD"),
        ("CreatedDate", Value::Null, "INVALID_FIELD_FOR_INSERT_UPDATE"),
    ] {
        let mut rows = vendors(0..2);
        rows[1][field] = value;
        assert_eq!(refusal(sf.send("PATCH", UPSERT, records(VENDOR, rows)).await), format!("400 {code}"));
    }
    assert_eq!(sf.upsert(vendors(0..201)).await, ["EXCEEDED_ID_LIMIT"]);
    assert_eq!(sf.org().count(VENDOR), 0);
}

#[tokio::test]
async fn each_type_is_normalized_or_refused() {
    let sf = Session::start().await;
    let list = || Field::multi_picklist("F__c", &["a", "b"]).restricted();
    for (field, sent, expected) in [
        (Field::text("F__c", 3), json!(" äöü "), Ok(json!("äöü"))),
        (Field::text("F__c", 3), json!(""), Ok(Value::Null)),
        (Field::text("F__c", 3), json!("abcd"), Err("STRING_TOO_LONG")),
        (Field::text("F__c", 3).required(), json!(" "), Err("REQUIRED_FIELD_MISSING")),
        (Field::email("F__c"), json!("Jo@Example.COM"), Ok(json!("jo@example.com"))),
        (Field::email("F__c"), json!("jo@example"), Err("INVALID_EMAIL_ADDRESS")),
        (Field::checkbox("F__c"), Value::Null, Ok(json!(false))),
        (Field::integer("F__c", 2), json!(100), Err("NUMBER_OUTSIDE_VALID_RANGE")),
        (Field::percent("F__c", 4, 2), json!(-99.99), Ok(json!(-99.99))),
        (Field::number("F__c", 4, 2), json!(100), Err("NUMBER_OUTSIDE_VALID_RANGE")),
        (Field::date("F__c"), json!("4000-12-31"), Ok(json!("4000-12-31"))),
        (Field::date("F__c"), json!("1699-12-31"), Err("FIELD_INTEGRITY_EXCEPTION")),
        (Field::date("F__c"), json!("2026-02-30"), Err("JSON_PARSER_ERROR")),
        (Field::datetime("F__c"), json!("2026-03-09T14:05:00.750+02:00"), Ok(json!("2026-03-09T12:05:00.000+0000"))),
        (Field::datetime("F__c"), json!("2026-03-09T12:05:00.000+0000"), Ok(json!("2026-03-09T12:05:00.000+0000"))),
        (Field::datetime("F__c"), json!("2026-03-09 14:05:00Z"), Err("JSON_PARSER_ERROR")),
        (Field::time("F__c"), json!("14:05:00.1239Z"), Ok(json!("14:05:00.123Z"))),
        (Field::picklist("F__c", &["a"]), json!("z"), Ok(json!("z"))),
        (list(), json!("b; a"), Ok(json!("a;b"))),
        (list(), json!("a;z"), Err("INVALID_OR_NULL_FOR_RESTRICTED_PICKLIST")),
        (Field::lookup("F__c", "Account"), json!("nope"), Err("MALFORMED_ID")),
        (Field::lookup("F__c", "Account"), json!("001B000001Lwiht"), Err("INVALID_CROSS_REFERENCE_KEY")),
    ] {
        sf.org().add_object(Object::new("Widget__c").field(field));
        let (_, body) = sf.send("POST", "composite/sobjects", records("Widget__c", json!([{"F__c": sent}]))).await;
        let verdict = verdicts(&body).remove(0);
        let outcome =
            if verdict == "ok" { Ok(sf.column("Widget__c", "F__c")[0].clone()) } else { Err(verdict.as_str()) };
        assert_eq!(outcome, expected, "{sent}");
    }
}

#[tokio::test]
async fn parents_are_found_by_external_id() {
    let sf = Session::start().await;
    let acme = sf.org().insert("Account", json!({"Name": "Acme", "Vendor_ID__c": "A1"})).unwrap();
    sf.org().add_field(VENDOR, Field::polymorphic("WhatId", &["Contact", "Account"]));
    let rows = json!([
        {"Source_ID__c": "1", "Account__r": {"Vendor_ID__c": "a1"}},
        {"Source_ID__c": "2", "Account__r": {"Vendor_ID__c": "A2"}},
        {"Source_ID__c": "3", "Account__r": {"Vendor_ID__c": "A1"}, "Account__c": acme},
        {"Source_ID__c": "4", "What": {"attributes": {"type": "Account"}, "Vendor_ID__c": "A1"}},
    ]);
    assert_eq!(sf.upsert(rows).await, ["ok", "INVALID_FIELD", "INVALID_FIELD", "ok"]);
    assert_eq!(sf.column(VENDOR, "Account__c"), json!([acme, null]));
    assert_eq!(sf.column(VENDOR, "WhatId"), json!([null, acme]));
    assert_eq!(sf.upsert(json!([{"Source_ID__c": "5", "What": {"Vendor_ID__c": "A1"}}])).await, ["INVALID_FIELD"]);

    let family = json!([
        {"Name": "Parent", "Vendor_ID__c": "P"},
        {"Name": "Child", "Vendor_ID__c": "C", "Parent": {"Vendor_ID__c": "P"}},
    ]);
    let (_, body) = sf.send("PATCH", "composite/sobjects/Account/Vendor_ID__c", records("Account", family)).await;
    assert_eq!(verdicts(&body), ["ok", "INVALID_FIELD"]);

    sf.org().delete(&acme).unwrap();
    assert_eq!(sf.column(VENDOR, "Account__c"), json!([null, null]));
}

#[tokio::test]
async fn all_or_none_undoes_the_good_rows() {
    let sf = Session::start().await;
    let mut body = records(VENDOR, json!([{"Source_ID__c": "a"}, {"Name": "no key"}]));
    body["allOrNone"] = json!(true);
    let (_, body) = sf.send("PATCH", UPSERT, body).await;
    assert_eq!(verdicts(&body), ["ALL_OR_NONE_OPERATION_ROLLED_BACK", "MISSING_ARGUMENT"]);
    assert_eq!(sf.org().count(VENDOR), 0);
    assert_eq!(sf.upsert(json!([{"Source_ID__c": "a"}])).await, ["ok"]);
}

#[tokio::test]
async fn records_are_updated_retrieved_and_deleted_by_ids_of_either_length() {
    let sf = Session::start().await;
    let [a, b] = ["A", "B"].map(|name| sf.org().insert("Account", json!({"Name": name})).unwrap());
    let rows = json!([{"id": a[..15], "Phone": "1"}, {"Id": b, "Name": null}, {"Id": b.to_lowercase()}]);
    let (_, body) = sf.send("PATCH", "composite/sobjects", records("Account", rows)).await;
    assert_eq!(verdicts(&body), ["ok", "REQUIRED_FIELD_MISSING", "MALFORMED_ID"]);

    let (_, body) = sf.send("DELETE", &format!("composite/sobjects?ids={b},{b}"), Value::Null).await;
    assert_eq!(verdicts(&body), ["ok", "ENTITY_IS_DELETED"]);

    let (_, body) = sf.send("POST", "composite/sobjects/Account", json!({"ids": [a, b], "fields": ["phone"]})).await;
    assert_eq!((&body[0]["Id"], &body[0]["Phone"], &body[1]), (&json!(a), &json!("1"), &Value::Null));
    assert_eq!(sf.emulator.write_count(), 2);
}

#[tokio::test]
async fn single_records() {
    let sf = Session::start().await;
    let by_key = "sobjects/Vendor_Record__c/Source_ID__c/a%2Fb";
    assert_eq!(sf.send("PATCH", by_key, json!({"Name": "A"})).await.0, 201);
    let (_, record) = sf.get(by_key).await;
    assert_eq!(record["Source_ID__c"], "a/b");
    let by_id = format!("sobjects/{VENDOR}/{}", record["Id"].as_str().unwrap());
    assert_eq!(sf.send("PATCH", &by_id, json!({"Name": "B"})).await.0, 204);
    assert_eq!(sf.column(VENDOR, "Name"), json!(["B"]));
    assert_eq!(sf.send("DELETE", &by_id, Value::Null).await.0, 204);
    assert_eq!(refusal(sf.send("DELETE", &by_id, Value::Null).await), "404 ENTITY_IS_DELETED");
}

#[tokio::test]
async fn describe_shows_the_schema() {
    let sf = Session::start().await;
    let (_, describe) = sf.get("sobjects/vendor_record__c/describe").await;
    let field = |name: &str| describe["fields"].as_array().unwrap().iter().find(|field| field["name"] == name).unwrap();
    assert_eq!(describe["name"], VENDOR);
    assert_eq!(field("Source_ID__c")["externalId"], true);
    assert_eq!(field("Amount__c")["scale"], 2);
    assert_eq!(field("Account__c")["relationshipName"], "Account__r");

    sf.org().add_object(Object::from_describe(&describe.to_string()).unwrap());
    assert_eq!(sf.get("sobjects/Vendor_Record__c/describe").await.1, describe);
    assert!(Object::from_describe("{}").is_err());
    assert_eq!(refusal(sf.get("sobjects/Nope__c/describe").await), "404 NOT_FOUND");
}
