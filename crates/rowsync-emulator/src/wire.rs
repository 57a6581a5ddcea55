//! One HTTP exchange, as the services see it.

use std::io::Read;
use std::time::{Duration, SystemTime};

use serde_json::Value;
use wiremock::ResponseTemplate;

/// A request, with its body unpacked and the emulator's time of arrival.
#[derive(Clone)]
pub(crate) struct Call {
    pub method: String,
    /// Still percent-encoded, since an encoded `/` is not a separator.
    pub path: String,
    pub query: Vec<(String, String)>,
    /// Names are in lower case.
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
    /// The length of the path and query as they were sent.
    pub uri_len: usize,
    pub now: SystemTime,
}

impl Call {
    /// Reads a request. A body that claims to be gzip and is not stays as it came, for the service to refuse.
    pub fn read(request: &wiremock::Request, now: SystemTime) -> Self {
        let headers = request.headers.iter().map(|(name, value)| {
            let value = String::from_utf8_lossy(value.as_bytes());
            (name.to_string(), value.into_owned())
        });
        let mut call = Self {
            method: request.method.to_string(),
            path: request.url.path().to_owned(),
            query: request.url.query_pairs().into_owned().collect(),
            headers: headers.collect(),
            body: Vec::new(),
            uri_len: request.url[url::Position::BeforePath..].len(),
            now,
        };
        let unpacked = call.header("content-encoding") == Some("gzip")
            && flate2::read::GzDecoder::new(&request.body[..]).read_to_end(&mut call.body).is_ok();
        if !unpacked {
            call.body.clone_from(&request.body);
        }
        call
    }

    /// The header with this lower-case name.
    pub fn header(&self, name: &str) -> Option<&str> {
        first(&self.headers, name)
    }

    /// The first query parameter with this name.
    pub fn param(&self, name: &str) -> Option<&str> {
        first(&self.query, name)
    }
}

/// The first value under `name`.
pub(crate) fn first<'a>(pairs: &'a [(String, String)], name: &str) -> Option<&'a str> {
    let found = pairs.iter().find(|(key, _)| key == name);
    found.map(|(_, value)| value.as_str())
}

/// A service's answer.
#[derive(Clone, Debug)]
pub(crate) struct Reply {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn empty(status: u16) -> Self {
        Self { status, headers: Vec::new(), body: Vec::new() }
    }

    pub fn bytes(status: u16, content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        let mut reply = Self::empty(status).with_header("content-type", content_type);
        reply.body = body.into();
        reply
    }

    pub fn json(status: u16, body: &Value) -> Self {
        Self::bytes(status, "application/json;charset=UTF-8", body.to_string())
    }

    pub fn with_header(mut self, name: &str, value: impl Into<String>) -> Self {
        self.headers.push((name.to_owned(), value.into()));
        self
    }

    pub fn into_template(self, delay: Duration) -> ResponseTemplate {
        let template = ResponseTemplate::new(self.status).set_body_bytes(self.body).append_headers(self.headers);
        if delay.is_zero() { template } else { template.set_delay(delay) }
    }
}
