//! A spreadsheet that is there for the tests alone.

use rowsync::google::Google;
use rowsync::http::{Exchange, Http, Limiter, Method, Quota, Request, Token, TokenProvider, Tokens, sign_jwt};
use rowsync::{Context, Result, async_trait};
use rowsync_emulator::Emulator;
use serde_json::{Value, json};

use crate::account::{self, Wire, items, setting};

/// A spreadsheet of any other title is left alone.
const TITLE: &str = "rowsync live tests";
/// The one tab that the tests use.
pub const TAB: &str = "Test";
pub const TAB_ID: u32 = 7;

const TOKEN_URL: &str = "https://oauth2.googleapis.com/token";

pub struct Book {
    pub google: Google,
    pub id: String,
    pub wire: Wire,
    root: String,
    /// Bare requests get one half of the quota, and the connector the other.
    limiter: Limiter,
    _emulator: Option<Emulator>,
}

impl Book {
    pub async fn emulated() -> Self {
        let (emulator, context) = account::emulator().await;
        let spreadsheet = emulator.google().create_spreadsheet(TITLE);
        let key = emulator.google().service_account_json(emulator.url());
        Self::new(key, spreadsheet.id().to_owned(), context, Some(emulator)).await
    }

    pub async fn real() -> Self {
        let key = std::fs::read_to_string(setting("ROWSYNC_LIVE_GOOGLE_KEY_FILE")).expect("the key file can be read");
        Self::new(key, setting("ROWSYNC_LIVE_SPREADSHEET_ID"), Context::default(), None).await
    }

    async fn new(key: String, id: String, context: Context, emulator: Option<Emulator>) -> Self {
        let half = Quota::per_minute(30);
        let google = Google::credentials(key.clone()).quota(half, Quota::per_minute(300));
        let (google, host, token_url) = match emulator.as_ref().map(Emulator::url) {
            Some(url) => (google.at_emulator(url).unwrap(), url, format!("{url}/token")),
            None => (google, "https://sheets.googleapis.com", TOKEN_URL.to_owned()),
        };
        let account = ServiceAccount { key: serde_json::from_str(&key).expect("the key is JSON"), token_url };
        let wire = Wire { http: Http::new(), tokens: Tokens::new(account), context };
        let root = format!("{host}/v4/spreadsheets");
        let book = Self { google, id, wire, root, limiter: Limiter::new(half), _emulator: emulator };
        let title = book.wire.fetch(book.get("properties.title")).await;
        assert_eq!(title["properties"]["title"], TITLE, "the spreadsheet is not one for these tests");
        book
    }

    fn request(&self, method: Method, verb: &str) -> Request {
        Request::new(method, format!("{}/{}{verb}", self.root, self.id)).limiter(&self.limiter)
    }

    pub fn get(&self, mask: &str) -> Request {
        self.request(Method::GET, "").query("fields", mask)
    }

    pub fn batch(&self, requests: Value) -> Request {
        self.request(Method::POST, ":batchUpdate").json(&json!({ "requests": requests }))
    }

    /// Sends a batch that must be applied.
    pub async fn apply(&self, requests: Value) {
        self.wire.fetch(self.batch(requests)).await;
    }

    /// Removes the test tab and rowsync's markers.
    pub async fn clear(&self) {
        let book = self.wire.fetch(self.get("sheets.properties(sheetId,title)")).await;
        let tabs = items(&book["sheets"]).iter().map(|tab| &tab["properties"]).filter(|tab| tab["title"] == TAB);
        let mut requests: Vec<_> = tabs.map(|tab| json!({"deleteSheet": {"sheetId": tab["sheetId"]}})).collect();
        requests.push(delete_metadata(json!({"metadataKey": "rowsync"})));
        self.apply(requests.into()).await;
    }

    /// Starts afresh with a test tab of five rows and three columns, which holds this text.
    pub async fn reset(&self, rows: &[&[&str]]) {
        self.clear().await;
        let grid = json!({"rowCount": 5, "columnCount": 3});
        let add = json!({"addSheet": {"properties": {"sheetId": TAB_ID, "title": TAB, "gridProperties": grid}}});
        let writes = rows.iter().zip(0..).map(|(row, at)| put(at, row.iter().map(|cell| text(cell)).collect()));
        self.apply([add].into_iter().chain(writes).collect()).await;
    }

    /// The test tab's rows, with each cell of its type. A tab that is not there has none.
    pub async fn values(&self) -> Value {
        let request = self.request(Method::GET, "/values").segment(format!("'{TAB}'"));
        let (status, mut body) = self.wire.ask(request.query("valueRenderOption", "UNFORMATTED_VALUE")).await;
        assert!(matches!(status, 200 | 400), "{status} {body}");
        items(&body["values"].take()).into()
    }

    /// The blocks of grid data for these ranges of the test tab.
    pub async fn grid(&self, ranges: &[&str]) -> Value {
        let cells = "userEnteredValue,effectiveValue,effectiveFormat.numberFormat.type,note";
        let request = self.get(&format!("sheets(data(startRow,rowData(values({cells}))))"));
        let request = ranges.iter().fold(request, |request, range| request.query("ranges", format!("'{TAB}'!{range}")));
        self.wire.fetch(request).await["sheets"][0]["data"].take()
    }
}

struct ServiceAccount {
    key: Value,
    token_url: String,
}

#[async_trait]
impl TokenProvider for ServiceAccount {
    async fn token(&self, http: &Http, context: &Context) -> Result<Token> {
        let (now, scope) = (context.now().unix_seconds(), "https://www.googleapis.com/auth/spreadsheets");
        let claims =
            json!({"iss": self.key["client_email"], "scope": scope, "aud": TOKEN_URL, "iat": now, "exp": now + 3600});
        let private_key = self.key["private_key"].as_str().expect("the key is a service account's").into();
        let exchange = Exchange::jwt(&self.token_url, sign_jwt(&private_key, None, &claims).await?);
        Ok(exchange.send(http, context).await?.token)
    }
}

pub fn text(text: &str) -> Value {
    json!({"userEnteredValue": {"stringValue": text}})
}

/// The request that sets these fields of a row's first cells.
pub fn put_fields(row: usize, fields: &str, cells: Value) -> Value {
    let start = json!({"sheetId": TAB_ID, "rowIndex": row, "columnIndex": 0});
    json!({"updateCells": {"start": start, "fields": fields, "rows": [{"values": cells}]}})
}

pub fn put(row: usize, cells: Value) -> Value {
    put_fields(row, "userEnteredValue", cells)
}

pub fn delete_metadata(lookup: Value) -> Value {
    json!({"deleteDeveloperMetadata": {"dataFilter": {"developerMetadataLookup": lookup}}})
}
