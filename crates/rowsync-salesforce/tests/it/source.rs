//! A SOQL query as a table.

use rowsync_core::source::ReadRequest;
use rowsync_core::{Kind, Remedy, Result, Schema, Source};
use rowsync_emulator::salesforce::Field;
use rowsync_emulator::{Fault, When};
use rowsync_salesforce::SalesforceSource;
use serde_json::json;

use crate::rig::{Rig, VENDOR};

/// The schema, and each row's cells between bars.
async fn read(rig: &Rig, source: SalesforceSource) -> Result<(Schema, Vec<String>)> {
    let (schema, batches) = source.open(&ReadRequest::new(rig.context())).await?.collect().await?;
    let rows = batches.iter().flat_map(|batch| batch.rows());
    let cells = rows.map(|row| (0..schema.columns().len()).map(|at| row.get(at).to_string()).collect::<Vec<_>>());
    let rows = cells.map(|cells| cells.join("|")).collect();
    Ok((schema, rows))
}

fn query(rig: &Rig, soql: &str) -> SalesforceSource {
    SalesforceSource::new(rig.org.clone(), soql)
}

#[tokio::test]
async fn fields_and_parents_fields_become_typed_columns() {
    let rig = Rig::new("").await;
    rig.sf().add_field(VENDOR, Field::datetime("Seen__c"));
    rig.sf().add_field(VENDOR, Field::time("Opens__c"));
    let account = rig.sf().insert("Account", json!({"Name": "Zoë", "AnnualRevenue": 1.0e7})).unwrap();
    let full = json!({
        "Name": "007", "Amount__c": 12.5, "Signup__c": "2026-03-09", "Active__c": true, "Account__c": account,
        "Seen__c": "2026-03-09T14:05:00+02:00", "Opens__c": "08:30:00.000Z",
    });
    rig.sf().insert(VENDOR, full).unwrap();
    rig.sf().insert(VENDOR, json!({"Name": "bare"})).unwrap();

    let soql = "select name, Amount__c, Signup__c, Active__c, Seen__c, Opens__c, Account__r.AnnualRevenue, \
                Account__r.Parent.Name from Vendor_Record__c order by Name";
    let (schema, rows) = read(&rig, query(&rig, soql)).await.unwrap();
    let kinds = [Kind::Text, Kind::Number, Kind::Date, Kind::Bool, Kind::Instant, Kind::Time, Kind::Number, Kind::Text];
    assert!(schema.columns().iter().map(|column| column.kind).eq(kinds.map(Some)));
    assert_eq!(rows, ["007|12.5|2026-03-09|true|2026-03-09T12:05:00Z|08:30:00|10000000|", "bare|||false||||"]);
    assert_eq!(rig.emulator.request_count(), 2);
}

#[tokio::test]
async fn every_page_is_read_or_the_read_fails() {
    let rig = Rig::new("").await;
    rig.sf().set_page_size(4);
    for number in 0..10 {
        rig.sf().insert("Account", json!({"Name": format!("A{number}")})).unwrap();
    }
    let source = query(&rig, "SELECT Name FROM Account ORDER BY Name");
    let (_, rows) = read(&rig, source.clone()).await.unwrap();
    assert!(rows.into_iter().eq((0..10).map(|number| format!("A{number}"))));
    assert_eq!(rig.emulator.request_count(), 3);

    let expired = json!([{"errorCode": "INVALID_QUERY_LOCATOR", "message": "invalid query locator"}]);
    let cut_short = json!({"totalSize": 10, "done": true, "records": []});
    for fault in [Fault::json(400, &expired), Fault::json(200, &cut_short)] {
        rig.emulator.inject(When::read().nth(3), fault);
        assert_eq!(read(&rig, source.clone()).await.unwrap_err().remedy(), Remedy::Retry);
    }
}

#[tokio::test]
async fn deleted_records_are_read_only_when_asked_for() {
    let rig = Rig::new("").await;
    rig.sf().delete(&rig.sf().insert("Account", json!({"Name": "Gone"})).unwrap()).unwrap();
    let source = query(&rig, "SELECT Name, IsDeleted FROM Account");
    let (schema, rows) = read(&rig, source.clone()).await.unwrap();
    assert!(schema.names().eq(["Name", "IsDeleted"]) && rows.is_empty());
    assert_eq!(read(&rig, source.include_deleted(true)).await.unwrap().1, ["Gone|true"]);
}

#[tokio::test]
async fn text_like_a_composite_reference_stays_text() {
    let rig = Rig::new("").await;
    rig.sf().insert("Account", json!({"Name": "@{a.b}"})).unwrap();
    let source = query(&rig, "SELECT Name FROM Account WHERE Name = '@{a.b}'");
    assert_eq!(read(&rig, source).await.unwrap().1, ["@{a.b}"]);
}

#[tokio::test]
async fn a_bad_query_names_its_fault() {
    let rig = Rig::new("").await;
    for (soql, code, named) in [
        ("SELECT Nmae FROM Account", "INVALID_FIELD", "Nmae"),
        ("SELECT Name FROM Acount", "UNKNOWN_OBJECT", "Acount"),
        ("SELECT (SELECT Id FROM Contacts) FROM Account", "BAD_QUERY", "subquery"),
    ] {
        let error = read(&rig, query(&rig, soql)).await.unwrap_err();
        assert_eq!((error.code(), error.remedy()), (code, Remedy::FixJob));
        assert!(error.to_string().contains(named), "{error}");
    }
}
