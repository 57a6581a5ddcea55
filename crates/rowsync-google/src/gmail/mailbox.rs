//! Finding the delivery to read.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use rowsync_core::{Error, Result, blocking};
use rowsync_http::{Method, Request};
use serde::Deserialize;
use tokio::sync::Mutex;

use super::GmailSource;
use super::message::{Body, Message};
use super::sender;
use crate::api::Api;

/// A list comes in no promised order and without dates, so each message on it costs a request. A first search for the
/// newest therefore looks back this many days at a time.
const DAYS_BACK: [i64; 3] = [2, 35, 400];

/// A delivery's place among the others, and the source's cursor.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Stamp {
    pub millis: i64,
    id: String,
}

impl Stamp {
    pub fn parse(cursor: &str) -> Option<Self> {
        let (millis, id) = cursor.strip_prefix("gmail ")?.split_once(' ')?;
        Some(Self { millis: millis.parse().ok()?, id: id.to_owned() })
    }
}

impl fmt::Display for Stamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "gmail {} {}", self.millis, self.id)
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Verdict {
    /// Received at this time.
    Delivery(i64),
    Unverified,
    Other,
}

/// What the messages of the last search turned out to be. A message never changes, and a backlog is searched once for
/// each of its deliveries.
pub(super) type Seen = Arc<Mutex<HashMap<String, Verdict>>>;

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
struct Page {
    messages: Vec<Listed>,
    next_page_token: Option<String>,
}

#[derive(Deserialize)]
struct Listed {
    id: String,
}

pub(super) struct Mailbox<'a> {
    source: &'a GmailSource,
    api: Api,
    /// The newest delivery that this read has fetched.
    newest: Option<(Stamp, Message)>,
}

impl<'a> Mailbox<'a> {
    pub fn new(source: &'a GmailSource, api: Api) -> Self {
        Self { source, api, newest: None }
    }

    /// The delivery to read, and whether a later one is waiting.
    pub async fn choose(&mut self, synced: Option<&Stamp>, every_delivery: bool) -> Result<(Stamp, bool)> {
        let now = self.api.context.now().unix_seconds();
        let starts = match synced {
            Some(synced) => vec![Some(synced.millis / 1000 - 1)],
            None if every_delivery => vec![None],
            None => DAYS_BACK.iter().map(|days| Some((now - days * 86_400).max(0))).chain([None]).collect(),
        };
        let mut unverified = 0;
        for after in starts {
            let mut found;
            (found, unverified) = self.search(after).await?;
            if unverified > 0 {
                let note =
                    format!("{unverified} ignored, as Gmail could not confirm that {} sent them", self.source.from);
                self.api.context.note("unverified_mail", note);
            }
            found.retain(|stamp| Some(stamp) >= synced);
            found.sort();
            let next = found.iter().position(|stamp| every_delivery && Some(stamp) > synced);
            if let Some(at) = next.or(found.len().checked_sub(1)) {
                return Ok((found[at].clone(), at + 1 < found.len()));
            }
        }
        let from = &self.source.from;
        Err(match synced {
            _ if unverified > 0 => Error::fix_job(
                "UNVERIFIED_SENDER",
                format!(
                    "Gmail could not confirm that the matching e-mails are from {from}. Ask the sender to set up DKIM \
                     or SPF, or set `verify_sender = false`"
                ),
            ),
            Some(_) => Error::retry(
                "NO_DELIVERY",
                "the e-mail that was last synced is gone, and no newer one has come. Run again when one has",
            ),
            None => Error::retry(
                "NO_DELIVERY",
                format!("no e-mail from {from} has a matching CSV or xlsx attachment. Check `query` and `attachment`"),
            ),
        })
    }

    /// The name and the bytes of a delivery's attachment.
    pub async fn download(mut self, stamp: &Stamp) -> Result<(String, Vec<u8>)> {
        let message = match self.newest.take_if(|(newest, _)| newest == stamp) {
            Some((_, message)) => message,
            None => self.message(&stamp.id).await?,
        };
        let files = message.attachments(self.source.attachment.as_deref());
        let [file] = files[..] else {
            let names: Vec<_> = files.iter().map(|file| &file.filename).collect();
            let message = format!("it has several attachments, {names:?}. Set `attachment` to a pattern that fits one");
            return Err(Error::fix_job("SEVERAL_ATTACHMENTS", message));
        };
        let body: Body = match &file.body.attachment_id {
            Some(id) => self.api.fetch(self.get(&[&stamp.id, "attachments", id])).await?,
            None => file.body.clone(),
        };
        Ok((file.filename.clone(), blocking(move || body.bytes()).await??))
    }

    /// The deliveries since that second, and how many messages were left out for want of a confirmed sender.
    async fn search(&mut self, after: Option<i64>) -> Result<(Vec<Stamp>, usize)> {
        let source = self.source;
        let mut terms = vec![format!("from:{} has:attachment", source.from)];
        terms.extend(after.map(|second| format!("after:{second}")));
        terms.extend(source.query.iter().filter(|query| !query.trim().is_empty()).map(|query| format!("({query})")));
        let list = self.get(&[]).query("q", terms.join(" ")).query("maxResults", "500");
        let (mut seen, mut verdicts, mut request) = (source.seen.lock().await, HashMap::new(), Some(list.clone()));
        while let Some(next) = request {
            let page: Page = self.api.fetch(next).await?;
            for Listed { id } in page.messages {
                let verdict = match seen.get(&id) {
                    Some(verdict) => *verdict,
                    None => self.judge(&id).await?,
                };
                verdicts.insert(id, verdict);
            }
            request = page.next_page_token.map(|token| list.clone().query("pageToken", token));
        }
        *seen = verdicts;
        let deliveries = seen.iter().filter_map(|(id, verdict)| match *verdict {
            Verdict::Delivery(millis) => Some(Stamp { millis, id: id.clone() }),
            Verdict::Unverified | Verdict::Other => None,
        });
        Ok((deliveries.collect(), seen.values().filter(|verdict| **verdict == Verdict::Unverified).count()))
    }

    async fn judge(&mut self, id: &str) -> Result<Verdict> {
        let (source, message) = (self.source, self.message(id).await?);
        if !sender::is_from(&message, &source.from) || message.attachments(source.attachment.as_deref()).is_empty() {
            return Ok(Verdict::Other);
        }
        if source.verify_sender && !sender::is_verified(&message, &source.from) {
            return Ok(Verdict::Unverified);
        }
        let stamp = Stamp { millis: message.received()?, id: id.to_owned() };
        let verdict = Verdict::Delivery(stamp.millis);
        if self.newest.as_ref().is_none_or(|(newest, _)| *newest < stamp) {
            self.newest = Some((stamp, message));
        }
        Ok(verdict)
    }

    async fn message(&self, id: &str) -> Result<Message> {
        self.api.fetch(self.get(&[id]).query("format", "full")).await
    }

    fn get(&self, path: &[&str]) -> Request {
        self.api.request(Method::GET, &[&[self.source.google.mailbox(), "messages"], path].concat())
    }
}
