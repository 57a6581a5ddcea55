//! What to send, and how it may be treated.

use std::fmt;
use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use flate2::Compression;
use flate2::write::GzEncoder;
use reqwest::Method;
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue};
use rowsync_core::{Error, Result};
use secrecy::ExposeSecret;
use serde::Serialize;
use url::{Url, form_urlencoded};

use crate::{Limiter, Response, Token, Tokens, Verdict};

/// A request for [`Http::send`](crate::Http::send). A mistake in building it is reported when it is sent.
#[derive(Clone)]
#[must_use]
pub struct Request {
    method: Method,
    url: String,
    segments: Vec<String>,
    query: Vec<(String, String)>,
    headers: HeaderMap,
    body: Option<Bytes>,
    gzip: bool,
    mistake: Option<&'static str>,
    pub(crate) limiter: Option<Limiter>,
    pub(crate) tokens: Option<Tokens>,
    pub(crate) timeout: Option<Duration>,
    pub(crate) repeatable: bool,
    pub(crate) counted: bool,
    pub(crate) classify: Arc<dyn Fn(&Response) -> Verdict + Send + Sync>,
}

impl Request {
    /// A request to a whole URL, or to a path (starting with `/`) at the token's [`Token::instance_url`].
    pub fn new(method: Method, url: impl Into<String>) -> Self {
        Self {
            repeatable: method.is_safe(),
            method,
            url: url.into(),
            segments: Vec::new(),
            query: Vec::new(),
            headers: HeaderMap::new(),
            body: None,
            gzip: false,
            mistake: None,
            limiter: None,
            tokens: None,
            timeout: None,
            counted: true,
            classify: Arc::new(Verdict::of),
        }
    }

    /// A GET, which may be repeated.
    pub fn get(url: impl Into<String>) -> Self {
        Self::new(Method::GET, url)
    }

    /// A POST.
    pub fn post(url: impl Into<String>) -> Self {
        Self::new(Method::POST, url)
    }

    /// A PUT.
    pub fn put(url: impl Into<String>) -> Self {
        Self::new(Method::PUT, url)
    }

    /// A PATCH.
    pub fn patch(url: impl Into<String>) -> Self {
        Self::new(Method::PATCH, url)
    }

    /// A DELETE.
    pub fn delete(url: impl Into<String>) -> Self {
        Self::new(Method::DELETE, url)
    }

    /// Adds one segment to the path, escaped so that it stays one.
    pub fn segment(mut self, text: impl Into<String>) -> Self {
        let text = text.into();
        if matches!(&*text, "" | "." | "..") || text.contains(['\t', '\r', '\n']) {
            self.mistake = Some("a name in its path is empty, is only dots, or holds a tab or line break");
        }
        self.segments.push(text);
        self
    }

    /// Adds a query parameter, escaped.
    pub fn query(mut self, name: &str, value: impl Into<String>) -> Self {
        self.query.push((name.to_owned(), value.into()));
        self
    }

    /// Sets a header.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        match (HeaderName::try_from(name), HeaderValue::try_from(value)) {
            (Ok(name), Ok(value)) => drop(self.headers.insert(name, value)),
            _ => self.mistake = Some("a header holds a character that HTTP does not allow"),
        }
        self
    }

    /// Sends these bytes.
    pub fn bytes(mut self, content_type: &str, body: impl Into<Bytes>) -> Self {
        self.body = Some(body.into());
        self.header("content-type", content_type)
    }

    /// Sends a value as JSON.
    pub fn json(self, body: &(impl Serialize + ?Sized)) -> Self {
        match serde_json::to_vec(body) {
            Ok(body) => self.bytes("application/json", body),
            Err(_) => Self { mistake: Some("its body cannot be written as JSON"), ..self },
        }
    }

    /// Sends a form.
    pub fn form<'a>(self, fields: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let body = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        self.bytes("application/x-www-form-urlencoded", body)
    }

    /// Compresses the body. Replies are unpacked either way.
    pub fn gzip(self) -> Self {
        Self { gzip: true, ..self }
    }

    /// Waits for this limiter before each attempt.
    pub fn limiter(self, limiter: &Limiter) -> Self {
        Self { limiter: Some(limiter.clone()), ..self }
    }

    /// Sends a bearer token from these.
    pub fn tokens(self, tokens: &Tokens) -> Self {
        Self { tokens: Some(tokens.clone()), ..self }
    }

    /// How long one attempt may take, in place of the client's setting.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }

    /// Whether applying the request twice does no harm. By default that is so only of methods that read.
    pub fn repeatable(self, repeatable: bool) -> Self {
        Self { repeatable, ..self }
    }

    /// Leaves the request out of the run's count of requests.
    pub fn uncounted(self) -> Self {
        Self { counted: false, ..self }
    }

    /// Judges each reply in place of [`Verdict::of`].
    pub fn classify(self, classify: impl Fn(&Response) -> Verdict + Send + Sync + 'static) -> Self {
        Self { classify: Arc::new(classify), ..self }
    }

    pub(crate) fn only_reads(&self) -> bool {
        self.method.is_safe()
    }

    /// Does the work that all attempts share.
    pub(crate) async fn prepared(mut self) -> Result<Self> {
        if let Some(mistake) = self.mistake {
            return Err(unsendable(mistake));
        }
        let Some(plain) = self.body.clone().filter(|_| self.gzip) else { return Ok(self) };
        let packed = crate::blocking(move || {
            let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
            encoder.write_all(&plain).and_then(|()| encoder.finish()).map_err(|_| unsendable("gzip failed"))
        });
        self.body = Some(packed.await?.into());
        Ok(self.header("content-encoding", "gzip"))
    }

    /// One attempt, made with this token.
    pub(crate) fn attempt(&self, token: Option<&Token>, timeout: Duration) -> Result<reqwest::Request> {
        let mut attempt = reqwest::Request::new(self.method.clone(), self.url(token)?);
        *attempt.headers_mut() = self.headers.clone();
        *attempt.body_mut() = self.body.clone().map(Into::into);
        *attempt.timeout_mut() = Some(self.timeout.unwrap_or(timeout));
        if let Some(token) = token {
            let mut bearer = HeaderValue::try_from(format!("Bearer {}", token.access.expose_secret().trim()))
                .map_err(|_| Error::reconnect("BAD_TOKEN", "the access token holds a control character. Replace it"))?;
            bearer.set_sensitive(true);
            attempt.headers_mut().insert(AUTHORIZATION, bearer);
        }
        Ok(attempt)
    }

    fn url(&self, token: Option<&Token>) -> Result<Url> {
        let mut url = if self.url.starts_with('/') {
            let instance = token.and_then(|token| token.instance_url.as_ref());
            let instance = instance.ok_or_else(|| unsendable("the login gave no instance URL"))?;
            // A path can come from a reply, and `//host/` is a path that leads to another host.
            let joined = instance.join(&self.url).ok().filter(|url| url.origin() == instance.origin());
            joined.ok_or_else(|| unsendable("its path leads away from the instance URL"))?
        } else {
            Url::parse(&self.url).map_err(|error| unsendable(format_args!("its URL is not valid ({error})")))?
        };
        if !self.segments.is_empty() {
            url.path_segments_mut()
                .map_err(|()| unsendable("its URL has no path"))?
                .pop_if_empty()
                .extend(&self.segments);
        }
        if !self.query.is_empty() {
            url.query_pairs_mut().extend_pairs(&self.query);
        }
        Ok(url)
    }
}

fn unsendable(reason: impl fmt::Display) -> Error {
    Error::fix_job("BAD_REQUEST", format!("a request cannot be sent: {reason}. Check the job's settings"))
}

impl fmt::Debug for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Request")
            .field("method", &self.method)
            .field("repeatable", &self.repeatable)
            .finish_non_exhaustive()
    }
}
