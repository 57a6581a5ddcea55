//! An org with the test object, whose records are the only thing that the tests change.

use rowsync::http::{Exchange, Http, Request, Token, TokenProvider, Tokens, Url};
use rowsync::salesforce::{ApiVersion, Login, Org};
use rowsync::{Context, Result, async_trait};
use rowsync_emulator::Emulator;
use rowsync_emulator::salesforce::{CLIENT_ID, CLIENT_SECRET, Field, Object};
use serde_json::{Value, json};

use crate::account::{self, Wire, items, setting};

pub const OBJECT: &str = "Rowsync_Test__c";

/// What `docs/live-tests.md` has a user create.
pub fn object() -> Object {
    Object::new(OBJECT)
        .field(Field::text("Key__c", 80).external_id().unique())
        .field(Field::text("Loose_Key__c", 80).external_id())
        .field(Field::number("Number_Key__c", 18, 0).external_id().unique())
        .field(Field::text_area("First__c", 1000))
        .field(Field::text_area("Second__c", 1000))
        .field(Field::number("Amount__c", 18, 2))
        .field(Field::date("Day__c"))
        .field(Field::datetime("Moment__c"))
        .field(Field::time("Clock__c"))
        .field(Field::multi_picklist("Tags__c", &["a", "b", "c"]))
        .field(Field::lookup("Parent__c", OBJECT))
}

pub struct Sandbox {
    pub org: Org,
    pub wire: Wire,
    _emulator: Option<Emulator>,
}

impl Sandbox {
    pub async fn emulated() -> Self {
        let (emulator, context) = account::emulator().await;
        emulator.salesforce().add_object(object());
        let app = App { domain: emulator.url().parse().unwrap(), id: CLIENT_ID.into(), secret: CLIENT_SECRET.into() };
        Self::new(Org::emulator(emulator.url()).unwrap(), app, context, Some(emulator)).await
    }

    pub async fn real() -> Self {
        let [domain, id, secret] =
            ["DOMAIN", "CLIENT_ID", "CLIENT_SECRET"].map(|name| setting(&format!("ROWSYNC_LIVE_SALESFORCE_{name}")));
        let app = App { domain: domain.parse().expect("the domain starts with https://"), id, secret };
        assert!(is_for_tests(&app.domain), "{domain} is not a sandbox, a scratch org or a Developer Edition org");
        let org = Org::new(&domain, Login::client_credentials(app.id.clone(), app.secret.clone())).unwrap();
        Self::new(org, app, Context::default(), None).await
    }

    async fn new(org: Org, app: App, context: Context, emulator: Option<Emulator>) -> Self {
        let wire = Wire { http: Http::new(), tokens: Tokens::new(app), context };
        let sandbox = Self { org, wire, _emulator: emulator };
        sandbox.empty().await;
        sandbox
    }

    pub async fn empty(&self) {
        for records in self.records("Id").await.chunks(200) {
            let ids: Vec<_> = records.iter().map(|record| record["Id"].as_str().unwrap()).collect();
            assert!(verdicts(&self.wire.fetch(delete(&ids.join(","))).await).iter().all(|verdict| *verdict == "ok"));
        }
    }

    /// These fields of every record, by `Key__c`.
    pub async fn records(&self, fields: &str) -> Vec<Value> {
        let mut page = self.wire.fetch(Request::get(query(&format!("{fields} FROM {OBJECT} ORDER BY Key__c")))).await;
        let mut records = items(&page["records"]).to_vec();
        while let Some(next) = page["nextRecordsUrl"].as_str() {
            page = self.wire.fetch(Request::get(next)).await;
            records.extend_from_slice(items(&page["records"]));
        }
        records
    }

    /// One field of every record.
    pub async fn column(&self, field: &str) -> Value {
        self.records(field).await.iter().map(|record| record[field].clone()).collect()
    }

    /// Upserts rows that must all be saved, and gives their results.
    pub async fn save(&self, rows: Value) -> Value {
        let results = self.wire.fetch(upsert(rows)).await;
        assert!(verdicts(&results).iter().all(|verdict| *verdict == "ok"), "{results}");
        results
    }
}

fn is_for_tests(domain: &Url) -> bool {
    let kind = domain.host_str().and_then(|host| host.split('.').nth(1));
    matches!(kind, Some("sandbox" | "scratch" | "develop"))
}

#[test]
fn a_production_org_is_not_for_tests() {
    let judged = ["acme--qa.sandbox", "acme", "sandbox"].map(|name| format!("https://{name}.my.salesforce.com"));
    assert_eq!(judged.map(|domain| is_for_tests(&domain.parse().unwrap())), [true, false, false]);
}

struct App {
    domain: Url,
    id: String,
    secret: String,
}

#[async_trait]
impl TokenProvider for App {
    async fn token(&self, http: &Http, context: &Context) -> Result<Token> {
        let exchange = Exchange::new(self.domain.join("/services/oauth2/token").unwrap(), "client_credentials");
        let exchange = exchange.field("client_id", &self.id).secret("client_secret", self.secret.clone().into());
        Ok(exchange.send(http, context).await?.token)
    }
}

pub fn path(resource: &str) -> String {
    format!("/services/data/v{}/{resource}", ApiVersion::default())
}

/// The path of a query, given what follows its `SELECT`.
pub fn query(soql: &str) -> String {
    let encoded =
        |byte: u8| if byte.is_ascii_alphanumeric() { char::from(byte).into() } else { format!("%{byte:02X}") };
    path("query?q=SELECT%20") + &soql.bytes().map(encoded).collect::<String>()
}

/// The body of a Collections request.
pub fn collection(mut rows: Value) -> Value {
    rows.as_array_mut().unwrap().iter_mut().for_each(|row| row["attributes"] = json!({"type": OBJECT}));
    json!({"allOrNone": false, "records": rows})
}

pub fn upsert_path() -> String {
    path(&format!("composite/sobjects/{OBJECT}/Key__c"))
}

pub fn upsert(rows: Value) -> Request {
    Request::patch(upsert_path()).json(&collection(rows))
}

pub fn delete(ids: &str) -> Request {
    Request::delete(path(&format!("composite/sobjects?ids={ids}&allOrNone=false")))
}

/// `ok`, or the code of each row's or the request's error.
pub fn verdicts(results: &Value) -> Vec<&str> {
    let codes = items(results).iter().map(|row| row["errors"][0]["statusCode"].as_str().or(row["errorCode"].as_str()));
    codes.map(|code| code.unwrap_or("ok")).collect()
}
