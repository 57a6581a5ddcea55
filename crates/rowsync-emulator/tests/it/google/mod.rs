//! The Google emulator, and the small client with which its tests call it.

mod batches;
mod gmail;
mod grid;
mod gspread;
mod login;
mod outside;
mod values;

use reqwest::{Method, RequestBuilder};
use rowsync_emulator::Emulator;
use rowsync_emulator::google::{Spreadsheet, Tab};
use serde_json::{Value, json};

struct Fixture {
    emulator: Emulator,
    http: reqwest::Client,
    token: String,
    book: Spreadsheet,
    /// `Sheet1`, whose id is 0.
    tab: Tab,
}

struct Answer {
    status: u16,
    body: Value,
}

impl Answer {
    async fn to(request: RequestBuilder) -> Self {
        let response = request.send().await.unwrap();
        Self { status: response.status().as_u16(), body: response.json().await.unwrap() }
    }

    #[track_caller]
    fn ok(self) -> Value {
        assert_eq!(self.status, 200, "{}", self.body);
        self.body
    }

    #[track_caller]
    fn refused(self, status: u16, fragment: &str) {
        assert_eq!(self.status, status, "{}", self.body);
        assert!(self.body.to_string().contains(fragment), "{}", self.body);
    }
}

impl Fixture {
    async fn new() -> Self {
        Self::on(Emulator::start().await)
    }

    fn on(emulator: Emulator) -> Self {
        let book = emulator.google().create_spreadsheet("Test");
        let http = reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none()).tls_certs_only([]);
        Self {
            http: http.build().unwrap(),
            token: emulator.google().access_token(),
            tab: book.tab("Sheet1"),
            book,
            emulator,
        }
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}{path}", self.emulator.url())).bearer_auth(&self.token)
    }

    fn sheets(&self, method: Method, route: &str) -> RequestBuilder {
        self.request(method, &format!("/v4/spreadsheets/{}{route}", self.book.id()))
    }

    async fn get(&self, route: &str) -> Answer {
        Answer::to(self.sheets(Method::GET, route)).await
    }

    async fn post(&self, route: &str, body: Value) -> Answer {
        Answer::to(self.sheets(Method::POST, route).json(&body)).await
    }

    async fn put(&self, range: &str, input: &str, values: Value) -> Answer {
        let route = format!("/values/{range}?valueInputOption={input}");
        Answer::to(self.sheets(Method::PUT, &route).json(&json!({"values": values}))).await
    }

    async fn batch(&self, requests: Value) -> Answer {
        self.post(":batchUpdate", json!({"requests": requests})).await
    }
}
