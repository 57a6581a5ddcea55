//! Jobs that the object's description rules out.

use rowsync_core::Remedy;
use rowsync_emulator::salesforce::{Field, Object};
use rowsync_engine::{OnRemoved, Pipeline};
use rowsync_expr::Mapping;
use rowsync_salesforce::{DuplicateRules, SalesforceSink, Transport};
use serde_json::json;

use crate::rig::{Rig, VENDOR};

async fn refusal(rig: &Rig, job: Pipeline) -> String {
    let error = rig.fail(&job).await;
    assert_eq!((error.remedy(), rig.emulator.write_count()), (Remedy::FixJob, 0), "{error}");
    error.to_string()
}

#[tokio::test]
async fn a_column_that_cannot_be_written_is_named_with_its_cause() {
    let rig = Rig::new("Source_ID__c,Name").await;
    rig.export("A,Ann");
    rig.sf().add_field(VENDOR, Field::text("Once__c", 9).create_only());
    rig.sf().hide_field(VENDOR, "Status__c");
    for (columns, says) in [
        (&["Amont__c"][..], "Did you mean \"Amount__c\"?"),
        (&["Status__c"], "that this user can see"),
        (&["attributes"], "no field \"attributes\""),
        (&["Id"], "\"Id\" cannot be written"),
        (&["CreatedDate"], "read-only"),
        (&["Once__c"], "on-create"),
        (&["Amount__c", "amount__c"], "amount__c"),
        (&["Account__c", "Account__r.Vendor_ID__c"], "both set the field Account__c"),
        (&["Account__c.Vendor_ID__c"], "Did you mean \"Account__r\"?"),
        (&["Account__r.Name"], "not an external id of Account"),
    ] {
        let mapping = columns.iter().fold(rig.mapping(), |mapping, column| mapping.field(*column, "'1'"));
        let message = refusal(&rig, rig.job().mapping(mapping)).await;
        assert!(message.contains(says), "{columns:?}: {message}");
    }

    let two_faults = rig.mapping().field("Amont__c", "1").field("CreatedDate", "[Name]");
    assert_eq!(refusal(&rig, rig.job().mapping(two_faults)).await.lines().count(), 2);
}

#[tokio::test]
async fn the_object_the_key_and_the_action_are_checked() {
    let rig = Rig::new("Source_ID__c,Name").await;
    rig.export("A,Ann");
    rig.sf().add_object(Object::new("Log__c").field(Field::text("Source_ID__c", 9).external_id()).read_only());
    let into = |object| rig.job_into(SalesforceSink::new(rig.org.clone(), object));
    let only = |key| Mapping::new().field(key, "[Source_ID__c]");
    for (job, says) in [
        (into("Vendor_Record"), "ends in __c"),
        (into("Vendor Record"), "not an object's API name"),
        (into("Log__c").mapping(only("Source_ID__c")), "may not create or edit"),
        (into("Account").mapping(only("Vendor_ID__c")).append_by("Vendor_ID__c"), "needs Name"),
        (rig.job().upsert_by("Name"), "or use Source_ID__c"),
        (rig.job().upsert_by(["Source_ID__c", "Name"]), "one key column"),
        (rig.job().replace(), "on_removed"),
        (rig.job_into(rig.sink().api(Transport::Bulk).duplicate_rules(DuplicateRules::Allow)), "duplicate_rules"),
    ] {
        let message = refusal(&rig, job).await;
        assert!(message.contains(says), "{message}");
    }
}

#[tokio::test]
async fn an_unmapped_required_field_is_one_note_and_one_cause() {
    let rig = Rig::of("Account", "Vendor_ID__c,Phone", Transport::Auto).await;
    rig.add_account("K0");
    rig.export_numbered(50);
    let report = rig.run(&rig.job()).await;
    assert_eq!((report.rows.updated, report.causes.len(), report.causes[0].rows), (1, 1, 49));
    assert!(report.notes["required_fields"].contains("needs Name"));
}

#[tokio::test]
async fn deletes_that_the_user_may_not_make_stop_the_whole_plan() {
    let rig = Rig::of("Kept__c", "Code__c", Transport::Auto).await;
    let describe = json!({
        "name": "Kept__c", "createable": true, "updateable": true, "deletable": false, "queryable": true, "fields": [],
    });
    let key = Field::text("Code__c", 9).external_id().unique();
    rig.sf().add_object(Object::from_describe(&describe.to_string()).unwrap().field(key));
    let job = rig.job().on_removed(OnRemoved::Delete);
    rig.sync(&job, "A / B").await;
    rig.export("A / C");
    assert!(refusal(&rig, job).await.contains("may not delete"));
}
