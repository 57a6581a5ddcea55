//! Python's simple-salesforce reading what rowsync wrote.

use std::process::Command;

use serde_json::{Value, json};

use crate::rig::{Rig, VENDOR};

#[tokio::test]
#[ignore = "needs ROWSYNC_PYTHON, a Python that has simple-salesforce"]
async fn simple_salesforce_reads_back_what_each_transport_wrote() {
    for rig in Rig::each(VENDOR, "Source_ID__c,Name,Amount__c,Signup__c,Active__c,Account__r.Vendor_ID__c").await {
        let account = rig.add_account("P");
        rig.sync(&rig.job(), "007,Zoë \"Z\",$1250.50,31 Jan 2024,Y,P / B,#N/A,_,_,_,_").await;

        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/clients/salesforce_client.py");
        let mut python = Command::new(std::env::var_os("ROWSYNC_PYTHON").unwrap());
        let output = python.args([script, rig.emulator.url()]).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let expected = json!([
            {
                "Source_ID__c": "007", "Name": "Zoë \"Z\"", "Amount__c": 1250.5, "Signup__c": "2024-01-31",
                "Active__c": true, "Account__c": account, "Status__c": null,
            },
            {
                "Source_ID__c": "B", "Name": "#N/A", "Amount__c": null, "Signup__c": null,
                "Active__c": false, "Account__c": null, "Status__c": null,
            },
        ]);
        assert_eq!(serde_json::from_slice::<Value>(&output.stdout).unwrap(), expected);
    }
}
