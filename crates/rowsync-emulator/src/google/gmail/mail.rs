//! A message, as a test writes it and as Gmail lays it out in parts.

use std::time::SystemTime;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::google::USER;

#[derive(Clone, Debug)]
pub(super) struct Attachment {
    pub name: String,
    mime_type: String,
    pub bytes: Vec<u8>,
    inline: bool,
}

/// A message to [deliver](crate::google::Google::deliver).
///
/// It arrives at the emulator's present time, with a short text, and passes SPF, DKIM and DMARC for its sender's domain.
#[derive(Clone, Debug)]
#[must_use]
pub struct Mail {
    pub(super) from: String,
    pub(super) subject: String,
    pub(super) text: String,
    pub(in crate::google) received: Option<SystemTime>,
    pub(super) label: &'static str,
    pub(super) attachments: Vec<Attachment>,
    authentication: Option<String>,
    headers: Vec<(String, String)>,
    layout: Layout,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Layout {
    Usual,
    Nested,
    Bare,
}

impl Mail {
    /// A message from `from`, which is an address or `Name <address>`.
    pub fn new(from: &str, subject: &str) -> Self {
        let domain = from.rsplit('@').next().unwrap_or(from).trim_end_matches('>');
        Self {
            from: from.into(),
            subject: subject.into(),
            text: "See attached.".into(),
            received: None,
            label: "INBOX",
            attachments: Vec::new(),
            authentication: Some(format!(
                "mx.google.com; dkim=pass header.i=@{domain} header.s=mail; spf=pass smtp.mailfrom={domain}; \
                 dmarc=pass (p=REJECT sp=REJECT dis=NONE) header.from={domain}"
            )),
            headers: Vec::new(),
            layout: Layout::Usual,
        }
    }

    /// Sets its text.
    pub fn text(self, text: &str) -> Self {
        Self { text: text.into(), ..self }
    }

    /// Sets when Gmail received it.
    pub fn received(self, received: SystemTime) -> Self {
        Self { received: Some(received), ..self }
    }

    /// Attaches a file as `application/octet-stream`, to be fetched by its `attachmentId`.
    pub fn attach(self, name: &str, bytes: impl Into<Vec<u8>>) -> Self {
        self.attach_as(name, "application/octet-stream", bytes)
    }

    /// As [`Self::attach`], with a MIME type.
    pub fn attach_as(mut self, name: &str, mime_type: &str, bytes: impl Into<Vec<u8>>) -> Self {
        self.attachments.push(Attachment {
            name: name.into(),
            mime_type: mime_type.into(),
            bytes: bytes.into(),
            inline: false,
        });
        self
    }

    /// Attaches a file whose bytes come with the message, in its part's `data`.
    pub fn attach_inline(self, name: &str, bytes: impl Into<Vec<u8>>) -> Self {
        let mut mail = self.attach(name, bytes);
        mail.attachments.iter_mut().rev().take(1).for_each(|attachment| attachment.inline = true);
        mail
    }

    /// Puts its parts one level deeper, as signing or forwarding does.
    pub fn nested(self) -> Self {
        Self { layout: Layout::Nested, ..self }
    }

    /// Makes its first attachment the whole message, with no text and no parts, as some report servers do.
    pub fn bare(self) -> Self {
        Self { layout: Layout::Bare, ..self }
    }

    /// Replaces or removes the `Authentication-Results` header that Gmail puts first.
    pub fn authentication_results(self, value: Option<&str>) -> Self {
        Self { authentication: value.map(String::from), ..self }
    }

    /// Adds a header of the sender's, below Gmail's own.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Files it as spam, which a list leaves out unless asked.
    pub fn spam(self) -> Self {
        Self { label: "SPAM", ..self }
    }

    pub(super) fn timestamp(&self) -> Timestamp {
        self.received.and_then(|time| time.try_into().ok()).unwrap_or_default()
    }

    /// The tree of parts. `attachment_id` names an attachment by its index.
    pub(super) fn payload(&self, attachment_id: impl Fn(usize) -> String) -> Value {
        let mut files = self.attachments.iter().enumerate().map(|(index, file)| {
            let body = match file.inline {
                true => body(&file.bytes),
                false => json!({"size": file.bytes.len(), "attachmentId": attachment_id(index)}),
            };
            part(&file.mime_type, &file.name, body)
        });
        let text = [("text/plain", self.text.clone()), ("text/html", format!("<div>{}</div>", self.text))];
        let text = multipart("alternative", text.map(|(kind, text)| part(kind, "", body(text.as_bytes()))));
        let mut root = match (self.layout, files.next()) {
            (_, None) => text,
            (Layout::Bare, Some(first)) => first,
            (_, Some(first)) => multipart("mixed", [text, first].into_iter().chain(files)),
        };
        if self.layout == Layout::Nested {
            root = multipart("mixed", [root]);
        }
        number(&mut root, "");
        let date = self.timestamp().strftime("%a, %d %b %Y %H:%M:%S +0000").to_string();
        let usual = [("From", &*self.from), ("To", USER), ("Subject", &self.subject), ("Date", &date)];
        let headers = (self.authentication.as_deref().map(|value| ("Authentication-Results", value)).into_iter())
            .chain(self.headers.iter().map(|(name, value)| (&**name, &**value)))
            .chain(usual)
            .map(|(name, value)| json!({"name": name, "value": value}));
        root["headers"] = headers.chain([root["headers"][0].clone()]).collect();
        root
    }
}

pub(super) fn body(bytes: &[u8]) -> Value {
    match bytes.len() {
        0 => json!({"size": 0}),
        size => json!({"size": size, "data": URL_SAFE.encode(bytes)}),
    }
}

fn part(mime_type: &str, filename: &str, body: Value) -> Value {
    let headers = [json!({"name": "Content-Type", "value": mime_type})];
    json!({"mimeType": mime_type, "filename": filename, "headers": headers, "body": body})
}

fn multipart(kind: &str, parts: impl IntoIterator<Item = Value>) -> Value {
    let mut part = part(&format!("multipart/{kind}"), "", body(&[]));
    part["parts"] = parts.into_iter().collect();
    part
}

fn number(part: &mut Value, id: &str) {
    part["partId"] = id.into();
    for (index, child) in part.get_mut("parts").and_then(Value::as_array_mut).into_iter().flatten().enumerate() {
        number(child, format!("{id}.{index}").trim_start_matches('.'));
    }
}
