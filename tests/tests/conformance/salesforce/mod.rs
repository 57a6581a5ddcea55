//! Salesforce, emulated or a real sandbox.

macro_rules! on_both_orgs {
    ($($test:ident),+ $(,)?) => {
        on_both!(Sandbox, on_real_org, "needs a real Salesforce sandbox": $($test),+);
    };
}

mod bulk_facts;
mod facts;
mod sandbox;

use rowsync::conformance::{SinkFixture, SourceFixture, check_sink, check_source};
use rowsync::salesforce::{Org, SalesforceSink, SalesforceSource, Transport};
use rowsync::{Context, Result, Sink, Source, Value, async_trait};
use rowsync_emulator::Emulator;
use sandbox::{OBJECT, Sandbox};

use crate::{Row, account, assert_conforms, cell};

const COLUMNS: [&str; 3] = ["Key__c", "First__c", "Second__c"];

struct Records<'a> {
    sandbox: &'a Sandbox,
    transport: Transport,
    columns: [&'static str; 3],
}

#[async_trait]
impl SinkFixture for Records<'_> {
    async fn empty(&self) -> Result<Box<dyn Sink>> {
        self.sandbox.empty().await;
        Ok(Box::new(SalesforceSink::new(self.sandbox.org.clone(), OBJECT).api(self.transport)))
    }

    async fn rows(&self) -> Result<Vec<Vec<Value<'static>>>> {
        let records = self.sandbox.records(&self.columns.join(",")).await;
        Ok(records.iter().map(|record| self.columns.iter().map(|column| cell(&record[column])).collect()).collect())
    }
}

async fn sink_conforms(sandbox: &Sandbox, transport: Transport, columns: [&'static str; 3]) {
    let verdict = check_sink(&Records { sandbox, transport, columns }, columns, &sandbox.wire.context).await;
    sandbox.empty().await;
    let keyless = [
        "carries out append without a key",
        "carries out replace",
        "stops and recovers in a replace",
        "adds keyless rows exactly once",
    ];
    assert_conforms(&verdict, &keyless);
}

async fn sink_by_collections(sandbox: &Sandbox) {
    sink_conforms(sandbox, Transport::Collections, COLUMNS).await;
}

async fn sink_by_composite(sandbox: &Sandbox) {
    sink_conforms(sandbox, Transport::Composite, COLUMNS).await;
}

async fn sink_by_bulk(sandbox: &Sandbox) {
    sink_conforms(sandbox, Transport::Bulk, COLUMNS).await;
}

async fn sink_with_a_key_that_is_not_unique(sandbox: &Sandbox) {
    sink_conforms(sandbox, Transport::Auto, ["Loose_Key__c", COLUMNS[1], COLUMNS[2]]).await;
}

on_both_orgs!(sink_by_collections, sink_by_composite, sink_by_bulk, sink_with_a_key_that_is_not_unique);

struct Query(Emulator, Context);

#[async_trait]
impl SourceFixture for Query {
    async fn fill(&self, rows: &[Row]) -> Result<()> {
        let org = self.0.salesforce();
        org.records(OBJECT).iter().for_each(|record| org.delete(record["Id"].as_str().unwrap()).unwrap());
        for row in rows {
            let fields = COLUMNS.into_iter().zip(row).map(|(name, value)| (name, serde_json::json!(value)));
            org.insert(OBJECT, fields.collect()).unwrap();
        }
        Ok(())
    }

    async fn source(&self) -> Result<Box<dyn Source>> {
        let soql = format!("SELECT Id, {} FROM {OBJECT} ORDER BY Key__c", COLUMNS.join(", "));
        Ok(Box::new(SalesforceSource::new(Org::emulator(self.0.url())?, soql)))
    }

    async fn cut_off(&self) -> Result<bool> {
        account::disconnect(&self.0);
        Ok(true)
    }
}

#[tokio::test]
async fn query_source() {
    let (emulator, context) = account::emulator().await;
    emulator.salesforce().add_object(sandbox::object());
    let query = Query(emulator, context);
    assert_conforms(&check_source(&query, COLUMNS, &query.1).await, &["follows its cursor"]);
}
