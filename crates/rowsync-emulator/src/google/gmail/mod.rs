//! The Gmail API: listing messages, and reading them and their attachments.

mod mail;
mod search;

use std::collections::BTreeMap;
use std::time::SystemTime;

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

pub use self::mail::Mail;
use self::search::Search;
use super::api::{answer, put_list};
use super::error::{Error, Result, refuse};
use super::query::Query;
use super::{SERVICE_ACCOUNT, State};
use crate::wire::{Call, Reply};

const SERVICE: &str = "gmail.googleapis.com";
const FULL_SCOPES: [&str; 2] = ["gmail.readonly", "gmail.modify"];
const MAX_PAGE: usize = 500;

#[derive(Default)]
pub(super) struct Mailbox {
    /// By id. Ids are scrambled, so a list comes in no useful order: Google promises none.
    messages: BTreeMap<String, Mail>,
    pub page_size: Option<usize>,
    delivered: u64,
    fetches: u64,
}

/// Serves `path`, which is what follows `/gmail/v1/users/`.
pub(super) fn handle(state: &mut State, call: &Call, path: &str) -> Result<Reply> {
    let grant = state.auth.authenticate(call)?;
    let mut query = Query::new(&call.query);
    let segments: Vec<_> = path.split('/').collect();
    let ("GET", [user, "messages", rest @ ..]) = (call.method.as_str(), &segments[..]) else {
        return Err(Error::not_found());
    };
    let headers_only = match rest {
        [] => call.param("q").is_none(),
        _ => matches!(call.param("format"), Some("metadata" | "minimal")),
    };
    if !(headers_only && grant.allows(&["gmail.metadata"])) {
        grant.require(&FULL_SCOPES, SERVICE)?;
    }
    if grant.user == SERVICE_ACCOUNT {
        return Err(Error::precondition("Precondition check failed."));
    }
    if *user != "me" && percent_decode_str(user).decode_utf8_lossy() != grant.user {
        return Err(Error::forbidden(&format!("Delegation denied for {}", grant.user)));
    }
    let (message, body) = match rest {
        [] => ("Messages", state.mailbox.list(&mut query, call.now)?),
        [id] => ("Message", state.mailbox.get(id, &mut query)?),
        [id, "attachments", attachment] => ("Body", state.mailbox.attachment(id, attachment)?),
        _ => return Err(Error::not_found()),
    };
    answer(query, message, body)
}

impl Mailbox {
    pub fn deliver(&mut self, mail: Mail) -> String {
        self.delivered += 1;
        let id = format!("{:016x}", self.delivered.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        self.messages.insert(id.clone(), mail);
        id
    }

    pub fn delete(&mut self, id: &str) {
        self.messages.remove(id);
    }

    fn list(&self, query: &mut Query, now: SystemTime) -> Result<Value> {
        let search = Search::parse(&query.text("q").unwrap_or_default(), now)?;
        let (spam, labels) = (query.flag("includeSpamTrash")?, query.all("labelIds"));
        let size = query.number("maxResults")?.unwrap_or(100).min(self.page_size.unwrap_or(MAX_PAGE));
        if size == 0 {
            refuse!("Invalid maxResults");
        }
        let token = query.text("pageToken");
        let Some(from) = token.as_ref().map_or(Some(""), |token| token.strip_prefix("page-")) else {
            refuse!("Invalid pageToken");
        };
        let listed = |mail: &Mail| (spam || mail.label != "SPAM") && labels.iter().all(|label| label == mail.label);
        let found =
            self.messages.iter().filter(|(id, mail)| id.as_str() >= from && listed(mail) && search.matches(mail));
        let ids: Vec<_> = found.map(|(id, _)| id).take(size + 1).collect();
        let mut body = json!({"resultSizeEstimate": ids.len()});
        put_list(&mut body, "messages", ids.iter().take(size).map(|id| json!({"id": id, "threadId": id})));
        if let Some(next) = ids.get(size) {
            body["nextPageToken"] = format!("page-{next}").into();
        }
        Ok(body)
    }

    fn get(&mut self, id: &str, query: &mut Query) -> Result<Value> {
        let mail = self.messages.get(id).ok_or_else(Error::not_found)?;
        // An attachment's id is different in every fetch.
        self.fetches += 1;
        let payload = mail.payload(|index| format!("{}-{id}-{index}", self.fetches));
        let mut body = json!({
            "id": id,
            "threadId": id,
            "labelIds": [mail.label],
            "snippet": mail.text.chars().take(200).collect::<String>(),
            "internalDate": mail.timestamp().as_millisecond().to_string(),
            "sizeEstimate": mail.text.len() + mail.attachments.iter().map(|file| file.bytes.len()).sum::<usize>(),
        });
        let names = query.all("metadataHeaders");
        match query.text("format").map(|format| format.to_lowercase()).as_deref() {
            None | Some("full") => body["payload"] = payload,
            Some("metadata") => {
                let wanted = |header: &&Value| {
                    let name = header["name"].as_str().unwrap_or_default();
                    names.is_empty() || names.iter().any(|wanted| wanted.eq_ignore_ascii_case(name))
                };
                let headers = payload["headers"].as_array().into_iter().flatten().filter(wanted);
                body["payload"] = json!({"mimeType": payload["mimeType"]});
                put_list(&mut body["payload"], "headers", headers.cloned());
            }
            Some("minimal") => {}
            Some(format) => return Err(Error::unsupported(&format!("the format {format}"))),
        }
        Ok(body)
    }

    fn attachment(&self, id: &str, attachment: &str) -> Result<Value> {
        let mail = self.messages.get(id).ok_or_else(Error::not_found)?;
        let index = attachment.split_once(&format!("-{id}-")).and_then(|(_, index)| index.parse::<usize>().ok());
        let file = index.and_then(|index| mail.attachments.get(index));
        file.map(|file| mail::body(&file.bytes)).ok_or_else(|| Error::invalid("Invalid attachment token"))
    }
}
