//! The suites that every source and sink passes.

use rowsync_core::conformance::{SinkFixture, SourceFixture, check_sink, check_source};
use rowsync_core::{Result, Sink, Source, Value, async_trait};
use rowsync_emulator::salesforce::{Field, Object};
use rowsync_emulator::{Fault, When};
use rowsync_salesforce::{SalesforceSource, Transport};
use serde_json::json;

use crate::rig::{Rig, TRANSPORTS};

const COLUMNS: [&str; 3] = ["Key__c", "One__c", "Two__c"];

async fn rig(transport: Transport) -> Rig {
    let rig = Rig::of("Row__c", "", transport).await;
    let key = Field::text(COLUMNS[0], 40).external_id().unique();
    let [one, two] = [COLUMNS[1], COLUMNS[2]].map(|name| Field::text_area(name, 255));
    rig.sf().add_object(Object::new(rig.object).field(key).field(one).field(two));
    rig
}

fn delete_all(rig: &Rig) {
    for record in rig.sf().records(rig.object) {
        rig.sf().delete(record["Id"].as_str().unwrap()).unwrap();
    }
}

#[async_trait]
impl SinkFixture for Rig {
    async fn empty(&self) -> Result<Box<dyn Sink>> {
        self.sf().finish_bulk_jobs();
        delete_all(self);
        Ok(Box::new(self.sink()))
    }

    async fn rows(&self) -> Result<Vec<Vec<Value<'static>>>> {
        let records = self.sf().records(self.object).into_iter();
        Ok(records.map(|record| COLUMNS.map(|name| record[name].as_str().map(str::to_owned).into()).into()).collect())
    }
}

#[async_trait]
impl SourceFixture for Rig {
    async fn fill(&self, rows: &[[Value<'static>; 3]]) -> Result<()> {
        delete_all(self);
        for [key, one, two] in rows {
            self.sf().insert(self.object, json!({"Key__c": key, "One__c": one, "Two__c": two})).unwrap();
        }
        Ok(())
    }

    async fn source(&self) -> Result<Box<dyn Source>> {
        let soql = "SELECT Key__c, One__c, Two__c FROM Row__c ORDER BY Key__c";
        Ok(Box::new(SalesforceSource::new(self.org.clone(), soql)))
    }

    async fn cut_off(&self) -> Result<bool> {
        self.emulator.inject(When::any().always(), Fault::Disconnect);
        Ok(true)
    }
}

#[tokio::test]
async fn the_source_conforms() {
    let rig = rig(Transport::Auto).await;
    check_source(&rig, COLUMNS, &rig.context()).await.assert_passed();
}

#[tokio::test]
async fn the_sink_conforms_by_every_transport() {
    for transport in TRANSPORTS {
        let rig = rig(transport).await;
        check_sink(&rig, COLUMNS, &rig.context()).await.assert_passed();
    }
}
