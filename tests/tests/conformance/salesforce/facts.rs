//! What the client takes for granted about the REST API. Where it copes with either of two behaviours, both pass.

use rowsync::http::Request;
use serde_json::{Value, json};

use super::sandbox::{OBJECT, Sandbox, collection, delete, path, query, upsert, upsert_path, verdicts};
use crate::account::items;

on_both_orgs!(
    null_clears_a_field,
    an_unreadable_value_fails_its_row_or_saves_nothing,
    keys_match_in_any_case,
    a_missing_parent_fails_only_its_row,
    a_deleted_record_is_called_deleted,
    values_read_back_as_sent,
    collections_leave_references_as_text,
    composite_takes_five_gzipped_collections,
    long_queries_and_bounded_counts_run,
    replies_name_the_usage_and_the_user,
);

async fn null_clears_a_field(org: &Sandbox) {
    let parent = org.save(json!([{"Key__c": "a", "First__c": "x", "Day__c": "2026-01-31"}])).await;
    org.save(json!([{"Key__c": "b", "First__c": "x", "Day__c": "2026-01-31", "Parent__c": parent[0]["id"]}])).await;
    org.save(json!([{"Key__c": "a", "First__c": null}, {"Key__c": "b", "Day__c": null, "Parent__c": null}])).await;
    assert_eq!(org.column("First__c").await, json!([null, "x"]));
    assert_eq!(org.column("Day__c").await, json!(["2026-01-31", null]));
    assert_eq!(org.column("Parent__c").await, json!([null, null]));
}

async fn an_unreadable_value_fails_its_row_or_saves_nothing(org: &Sandbox) {
    let (status, body) = org.wire.ask(upsert(json!([{"Key__c": "a"}, {"Key__c": "b", "Day__c": "soon"}]))).await;
    let (verdicts, saved) = (verdicts(&body), org.column("Key__c").await);
    match status {
        200 => assert!(verdicts[0] == "ok" && verdicts[1] != "ok" && saved == json!(["a"]), "{body} {saved}"),
        _ => assert_eq!((status, verdicts, saved), (400, vec!["JSON_PARSER_ERROR"], json!([]))),
    }
}

async fn keys_match_in_any_case(org: &Sandbox) {
    org.save(json!([{"Key__c": "Äbc", "Loose_Key__c": "Äbc"}])).await;
    assert_eq!(org.save(json!([{"Key__c": "äBC"}])).await[0]["created"], false);
    for key in ["Key__c", "Loose_Key__c"] {
        let found = org.wire.fetch(Request::get(query(&format!("Id FROM {OBJECT} WHERE {key} IN ('äbc')")))).await;
        assert_eq!(found["totalSize"], 1, "{key}");
    }
}

async fn a_missing_parent_fails_only_its_row(org: &Sandbox) {
    org.save(json!([{"Key__c": "a"}])).await;
    let rows = json!([{"Key__c": "b", "Parent__r": {"Key__c": "a"}}, {"Key__c": "c", "Parent__r": {"Key__c": "none"}}]);
    let results = org.wire.fetch(upsert(rows)).await;
    assert_eq!(verdicts(&results), ["ok", "INVALID_FIELD"]);
    let message = results[1]["errors"][0]["message"].as_str().unwrap();
    assert!(message.contains(&format!("field Key__c in entity {OBJECT}")), "{message}");
}

async fn a_deleted_record_is_called_deleted(org: &Sandbox) {
    let saved = org.save(json!([{"Key__c": "a"}])).await;
    let id = saved[0]["id"].as_str().unwrap();
    assert_eq!(verdicts(&org.wire.fetch(delete(id)).await), ["ok"]);
    let update = Request::patch(path("composite/sobjects")).json(&collection(json!([{"id": id, "First__c": "x"}])));
    for request in [update, delete(id)] {
        assert_eq!(verdicts(&org.wire.fetch(request).await), ["ENTITY_IS_DELETED"]);
    }
    assert_eq!(org.save(json!([{"Key__c": "a"}])).await[0]["created"], true);
}

async fn values_read_back_as_sent(org: &Sandbox) {
    let amount = 1_234_567_890_123.45;
    let (moment, clock) = ("2026-03-09T14:05:06Z", "14:05:06.789Z");
    org.save(json!([{"Key__c": "a", "Amount__c": amount, "Moment__c": moment, "Clock__c": clock, "Tags__c": "c;a"}]))
        .await;
    let record = &org.records("Amount__c,Moment__c,Clock__c,Tags__c").await[0];
    assert_eq!(record["Amount__c"].as_f64(), Some(amount));
    assert_eq!([&record["Moment__c"], &record["Clock__c"]], ["2026-03-09T14:05:06.000+0000", clock]);
    assert!(record["Tags__c"] == "a;c" || record["Tags__c"] == "c;a", "{record}");
}

async fn collections_leave_references_as_text(org: &Sandbox) {
    org.save(json!([{"Key__c": "a", "First__c": "@{c0.id}"}])).await;
    assert_eq!(org.column("First__c").await, json!(["@{c0.id}"]));
}

fn composite(parts: impl IntoIterator<Item = Value>) -> Request {
    let mut parts: Vec<Value> = parts.into_iter().collect();
    parts.iter_mut().zip(0..).for_each(|(part, at)| part["referenceId"] = format!("c{at}").into());
    let body = json!({"allOrNone": false, "collateSubrequests": false, "compositeRequest": parts});
    Request::post(path("composite")).json(&body).gzip()
}

/// One row fails, which must not undo any other.
async fn composite_takes_five_gzipped_collections(org: &Sandbox) {
    let part = |part: usize| {
        let row = |at| json!({"Key__c": format!("{part}-{at}"), "First__c": "x".repeat(if (part, at) == (2, 7) { 1001 } else { 1 })});
        let (body, headers) = (collection((0..200).map(row).collect()), json!({"Sforce-Auto-Assign": "FALSE"}));
        json!({"method": "PATCH", "url": upsert_path(), "httpHeaders": headers, "body": body})
    };
    let reply = org.wire.fetch(composite((0..5).map(part))).await;
    let all: Vec<_> = items(&reply["compositeResponse"]).iter().flat_map(|part| verdicts(&part["body"])).collect();
    let failed: Vec<_> = all.iter().copied().enumerate().filter(|(_, verdict)| *verdict != "ok").collect();
    assert_eq!((all.len(), failed), (1000, vec![(407, "STRING_TOO_LONG")]));
    assert_eq!(org.records("Id").await.len(), 999);
    org.empty().await;
}

async fn long_queries_and_bounded_counts_run(org: &Sandbox) {
    org.save(json!([{"Key__c": "k0"}, {"Key__c": "k1"}, {"Key__c": "k2"}])).await;
    let keys: Vec<_> = (1..915).map(|n| format!("'k{n}'")).collect();
    let long = query(&format!("Id FROM {OBJECT} WHERE Key__c IN ({})", keys.join(",")));
    assert!((11_500..12_000).contains(&long.len()), "{}", long.len());
    assert_eq!(org.wire.fetch(Request::get(&long)).await["totalSize"], 2);

    let count = query(&format!("COUNT() FROM {OBJECT} WHERE Key__c != null LIMIT 1"));
    let reply = org
        .wire
        .fetch(composite([&long, &long, &long, &long, &count].map(|url| json!({"method": "GET", "url": url}))))
        .await;
    let totals: Vec<_> = items(&reply["compositeResponse"]).iter().map(|part| &part["body"]["totalSize"]).collect();
    assert_eq!(totals, [2, 2, 2, 2, 1], "{reply}");
}

async fn replies_name_the_usage_and_the_user(org: &Sandbox) {
    let reply = org.wire.send(upsert(json!([{"Key__c": "a"}]))).await;
    let usage = reply
        .header("sforce-limit-info")
        .unwrap()
        .split([';', ','])
        .find_map(|entry| entry.trim().strip_prefix("api-usage="));
    let (used, most) = usage.and_then(|usage| usage.split_once('/')).unwrap();
    assert!(used.parse::<u64>().is_ok() && most.parse::<u64>().is_ok(), "{usage:?}");

    let token = org.wire.tokens.get(&org.wire.http, &org.wire.context).await.unwrap();
    let user = org.wire.fetch(Request::get("/services/oauth2/userinfo")).await;
    let ending = format!("/{}/{}", user["organization_id"].as_str().unwrap(), user["user_id"].as_str().unwrap());
    assert!(token.identity.as_ref().is_some_and(|url| url.ends_with(&ending)), "{:?} {ending}", token.identity);
}
