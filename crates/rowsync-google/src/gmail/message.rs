//! A message as Gmail gives it.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use rowsync_core::{Error, Result};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Message {
    /// When Gmail received it, in milliseconds.
    internal_date: String,
    payload: Part,
}

#[derive(Deserialize, Default)]
#[serde(default)]
pub(super) struct Part {
    pub filename: String,
    pub body: Body,
    headers: Vec<Header>,
    parts: Vec<Part>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Header {
    name: String,
    value: String,
}

#[derive(Clone, Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Body {
    pub attachment_id: Option<String>,
    size: usize,
    data: String,
}

impl Message {
    pub fn received(&self) -> Result<i64> {
        self.internal_date.parse().map_err(|_| Error::retry("BAD_REPLY", "Gmail gave a message no date. Run again"))
    }

    /// The values of the headers of that name, from the top.
    pub fn headers<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        let named = self.payload.headers.iter().filter(move |header| header.name.eq_ignore_ascii_case(name));
        named.map(|header| header.value.as_str())
    }

    /// The attached tables. They are told by name, as senders give CSV all kinds of media types.
    pub fn attachments(&self, pattern: Option<&str>) -> Vec<&Part> {
        let (mut found, mut parts) = (Vec::new(), vec![&self.payload]);
        while let Some(part) = parts.pop() {
            let kind = extension(&part.filename);
            let is_table = ["csv", "tsv", "xlsx"].contains(&&*kind)
                || (!kind.is_empty() && pattern.is_some_and(|pattern| extension(pattern) == kind));
            if is_table && pattern.is_none_or(|pattern| fits(&pattern.to_lowercase(), &part.filename.to_lowercase())) {
                found.push(part);
            }
            parts.extend(part.parts.iter().rev());
        }
        found
    }
}

impl Body {
    pub fn bytes(&self) -> Result<Vec<u8>> {
        let bytes =
            URL_SAFE_NO_PAD.decode(self.data.trim_end_matches('=')).ok().filter(|bytes| bytes.len() >= self.size);
        bytes.ok_or_else(|| Error::retry("BAD_REPLY", "Gmail gave a damaged attachment. Run again"))
    }
}

pub(super) fn extension(name: &str) -> String {
    name.trim().rsplit_once('.').map(|(_, extension)| extension.to_ascii_lowercase()).unwrap_or_default()
}

fn fits(pattern: &str, name: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = name.strip_prefix(first).and_then(|name| name.strip_suffix(last));
    inner.and_then(|inner| middle.split('*').try_fold(inner, |left, piece| Some(left.split_once(piece)?.1))).is_some()
}
