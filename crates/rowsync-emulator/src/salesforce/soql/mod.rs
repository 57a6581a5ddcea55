//! Simple SOQL, in pages.

mod lex;
mod parse;
mod run;

use std::time::SystemTime;

use serde_json::{Value, json};

use self::run::Query;
use super::error::ApiError;
use super::rest::{Answer, Request};
use super::store::Store;
use super::usage::DAY;
use super::{Org, Record, id, since};
use crate::wire::first;

pub(super) struct Cursors {
    pub page_size: usize,
    open: Vec<Cursor>,
    opened: usize,
}

struct Cursor {
    id: String,
    query: Query,
    slots: Vec<usize>,
    with_deleted: bool,
    page_size: usize,
    opened: SystemTime,
}

impl Cursors {
    pub fn new() -> Self {
        Self { page_size: 2000, open: Vec::new(), opened: 0 }
    }
}

impl Cursor {
    /// A record that was deleted since the query ran leaves its page short.
    fn page(&self, store: &Store, start: usize, version: u32) -> Value {
        let slots = if self.query.select.is_empty() { &[] } else { &self.slots[start..] };
        let done = slots.len() <= self.page_size;
        let rows = slots.iter().take(self.page_size).filter_map(|&slot| store.tables[self.query.table].get(slot));
        let rows = rows.filter(|row| self.with_deleted || !row.deleted);
        let mut page = json!({"totalSize": self.slots.len(), "done": done});
        page["records"] = rows.map(|row| self.query.show(store, row, version)).collect();
        if !done {
            page["nextRecordsUrl"] =
                json!(format!("/services/data/v{version}.0/query/{}-{}", self.id, start + self.page_size));
        }
        page
    }
}

impl Org {
    pub(super) fn query(&mut self, request: &Request, with_deleted: bool) -> Answer {
        let soql = request.param("q").ok_or_else(|| lex::malformed("A query string has to be specified"))?;
        let query = parse::parse(&self.store, soql)?;
        let options = first(request.headers, "sforce-query-options");
        let wanted = options.and_then(|options| options.strip_prefix("batchSize=")?.parse().ok());
        let cursor = Cursor {
            id: id::make("01g", self.cursors.opened),
            slots: query.slots(&self.store, with_deleted),
            query,
            with_deleted,
            page_size: self.cursors.page_size.min(wanted.unwrap_or(usize::MAX).max(200)),
            opened: request.now,
        };
        let page = cursor.page(&self.store, 0, request.route.version);
        if page["done"] == false {
            self.cursors.opened += 1;
            self.cursors.open.push(cursor);
        }
        Ok((200, page))
    }

    pub(super) fn query_more(&mut self, request: &Request, locator: &str) -> Answer {
        self.cursors.open.retain(|cursor| since(cursor.opened, request.now) < DAY * 2);
        let page = locator.split_once('-').and_then(|(id, start)| {
            let cursor = self.cursors.open.iter().find(|cursor| cursor.id == id)?;
            let start = start.parse().ok().filter(|&start| start < cursor.slots.len())?;
            Some((200, cursor.page(&self.store, start, request.route.version)))
        });
        page.ok_or_else(|| ApiError::bad("INVALID_QUERY_LOCATOR", "invalid query locator"))
    }

    /// All of a query's records at once, without their `attributes`.
    pub(super) fn select(&self, soql: &str) -> Result<Vec<Record>, ApiError> {
        let query = parse::parse(&self.store, soql)?;
        let slots = query.slots(&self.store, false).into_iter();
        let rows = slots.filter_map(|slot| self.store.tables[query.table].get(slot));
        Ok(rows.map(|row| bare(query.show(&self.store, row, 0))).collect())
    }
}

fn bare(shown: Value) -> Record {
    let Value::Object(mut record) = shown else {
        return Record::new();
    };
    record.remove("attributes");
    for parent in record.values_mut().filter(|value| value.is_object()) {
        *parent = bare(parent.take()).into();
    }
    record
}
