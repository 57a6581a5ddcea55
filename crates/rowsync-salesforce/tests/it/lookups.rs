//! Parents: by id, by external id, in the same export, and by a joined query.

use rowsync_core::{BlankPolicy, Compare};
use rowsync_emulator::salesforce::Field;
use rowsync_engine::Status;
use rowsync_expr::{Join, Mapping, Missing};
use rowsync_salesforce::SalesforceSource;
use serde_json::json;

use crate::rig::{Rig, VENDOR, rejects};

const BY_KEY: &str = "Source_ID__c,Account__r.Vendor_ID__c";

#[tokio::test]
async fn one_row_sets_a_parent_while_another_clears_it() {
    for rig in Rig::each(VENDOR, BY_KEY).await {
        rig.add_account("P");
        let job = rig.job().blank(BlankPolicy::Clear);
        rig.sync(&job, "A,P / B,_").await;
        assert_eq!(rig.sync(&job, "A,_ / B,p").await.status, Status::Synced);
        assert_eq!(rig.table(), "A,_ / B,P");
        assert_eq!(rig.run(&job.compare(Compare::Live)).await.status, Status::Unchanged);
    }
}

#[tokio::test]
async fn a_row_waits_for_its_parent() {
    for rig in Rig::each(VENDOR, BY_KEY).await {
        rig.add_account("P");
        let job = rig.job();
        assert_eq!(rejects(&rig.sync(&job, "A,P / B,Q").await), ["3 INVALID_FIELD Account__r.Vendor_ID__c"]);
        rig.add_account("Q");
        assert_eq!(rig.run(&job).await.status, Status::Synced);
        assert_eq!(rig.table(), "A,P / B,Q");
    }
}

#[tokio::test]
async fn a_parent_in_the_same_export_goes_first() {
    for rig in Rig::each("Account", "Vendor_ID__c,Name,Parent.Vendor_ID__c").await {
        let report = rig.sync(&rig.job(), "D,d,c / C,c,B / X,x,Y / B,b,A / Y,y,X / A,a,_ / E,e,A").await;
        assert_eq!(rig.table(), "A,a,_ / B,b,A / C,c,B / D,d,C / E,e,A");
        assert_eq!(rejects(&report), ["4 INVALID_FIELD Parent.Vendor_ID__c", "6 INVALID_FIELD Parent.Vendor_ID__c"]);
    }
}

#[tokio::test]
async fn a_polymorphic_lookup_names_its_parents_object() {
    for rig in Rig::each(VENDOR, "Source_ID__c,Contact:Who__r.Email").await {
        rig.sf().add_field(VENDOR, Field::polymorphic("Who__c", &["Account", "Contact"]));
        let ann = rig.sf().insert("Contact", json!({"LastName": "Ann", "Email": "ann@example.com"})).unwrap();
        rig.sync(&rig.job(), "A,Ann@example.com").await;
        assert_eq!(rig.select("Who__c"), ann);

        let live = rig.job().compare(Compare::Live);
        assert_eq!(rig.run(&live).await.status, Status::Unchanged);
        rig.sf().update(&rig.id("A"), json!({"Who__c": rig.add_account("P")})).unwrap();
        rig.run(&live).await;
        assert_eq!(rig.select("Who__c"), ann);

        let unnamed = Mapping::new().field("Source_ID__c", "[Source_ID__c]").field("Who__r.Email", "'a@example.com'");
        assert!(rig.fail(&rig.job().mapping(unnamed)).await.to_string().contains("\"Contact:Who__r.Email\""));
    }
}

#[tokio::test]
async fn undo_restores_a_parent_that_has_no_external_id() {
    for rig in Rig::each(VENDOR, BY_KEY).await {
        rig.add_account("P");
        let keyless = rig.sf().insert("Account", json!({"Name": "No key"})).unwrap();
        rig.sf().insert(VENDOR, json!({"Source_ID__c": "A", "Account__c": keyless})).unwrap();
        let job = rig.job().undo(true);
        rig.sync(&job, "A,P").await;
        assert_eq!(rig.table(), "A,P");
        job.undo_last().await.unwrap();
        assert_eq!(rig.select("Account__c"), keyless);
    }
}

#[tokio::test]
async fn a_joined_query_finds_a_parent_by_name() {
    let rig = Rig::new("Source_ID__c,Account").await;
    rig.add_account("P");
    let accounts = SalesforceSource::new(rig.org.clone(), "SELECT Id, Name FROM Account");
    let job = rig
        .job()
        .join(Join::new("account", [("[Account]", "Name")]).missing(Missing::Reject), accounts)
        .mapping(Mapping::new().field("Source_ID__c", "[Source_ID__c]").field("Account__c", "account.[Id]"));
    let report = rig.sync(&job, "A,account p / B,Nobody").await;
    assert_eq!((report.rows.rejected, &*rig.select(BY_KEY)), (1, "A,P"));
}
