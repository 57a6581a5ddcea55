//! Routing below `/services/data/vNN.0`, for requests of their own and for the parts of a composite.

use std::time::SystemTime;

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::Org;
use super::error::ApiError;
use super::save::Context;
use crate::wire::first;

const OLDEST: u32 = 31;
const NEWEST: u32 = 68;

/// A status and a JSON body, which is null if there is none.
pub(super) type Answer = Result<(u16, Value), ApiError>;

/// A path below a version.
pub(super) struct Route {
    pub version: u32,
    segments: Vec<String>,
}

impl Route {
    pub fn parse(path: &str) -> Result<Self, ApiError> {
        let below = path.strip_prefix("/services/data/v").ok_or_else(ApiError::not_found)?;
        let mut segments = below.trim_end_matches('/').split('/');
        let version = segments.next().and_then(|version| version.strip_suffix(".0")?.parse().ok());
        let decoded = segments.map(|segment| percent_decode_str(segment).decode_utf8_lossy().into_owned());
        match version {
            Some(version @ OLDEST..=NEWEST) => Ok(Self { version, segments: decoded.collect() }),
            Some(..OLDEST) => Err(ApiError::new(410, "GONE", "The requested resource has been retired or removed.")),
            _ => Err(ApiError::not_found()),
        }
    }

    pub fn segments(&self) -> Vec<&str> {
        self.segments.iter().map(String::as_str).collect()
    }
}

pub(super) struct Request<'a> {
    pub method: &'a str,
    pub route: &'a Route,
    pub query: &'a [(String, String)],
    pub headers: &'a [(String, String)],
    /// The headers of the composite that this is a part of, or else its own again.
    pub outer_headers: &'a [(String, String)],
    pub body: &'a Value,
    pub now: SystemTime,
}

impl Request<'_> {
    pub fn param(&self, name: &str) -> Option<&str> {
        first(self.query, name)
    }

    pub fn flag(&self, name: &str) -> bool {
        self.param(name).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }

    /// Older versions do not know `updateOnly`, and insert regardless.
    pub fn update_only(&self) -> bool {
        self.flag("updateOnly") && self.route.version >= 61
    }

    /// It is unknown which level of a composite Salesforce reads these headers from, so both must agree.
    pub fn context(&self) -> Context {
        let everywhere = |name, holds: fn(&str) -> bool| {
            [self.headers, self.outer_headers].iter().all(|headers| first(headers, name).is_some_and(holds))
        };
        let mut context = Context::at(self.now);
        context.assign = !everywhere("sforce-auto-assign", |value| value.eq_ignore_ascii_case("false"));
        context.allow_duplicates = self.route.version >= 52
            && everywhere("sforce-duplicate-rule-header", |value| {
                value.split([';', ',']).any(|option| option.trim() == "allowSave=true")
            });
        context
    }
}

pub(super) fn versions() -> Value {
    let entries = (OLDEST..=NEWEST).map(|version| {
        let season = ["Spring", "Summer", "Winter"][version as usize % 3];
        let label = format!("{season} '{}", (version + 13) / 3);
        json!({"label": label, "url": format!("/services/data/v{version}.0"), "version": format!("{version}.0")})
    });
    entries.collect()
}

impl Org {
    pub(super) fn dispatch(&mut self, request: &Request) -> Answer {
        let version = request.route.version;
        match (request.method, &request.route.segments()[..]) {
            ("GET", ["limits"]) => Ok((200, self.limits())),
            ("GET", [resource @ ("query" | "queryAll")]) => self.query(request, *resource == "queryAll"),
            ("GET", ["query" | "queryAll", locator]) => self.query_more(request, locator),
            (_, ["sobjects", below @ ..]) => self.sobjects(request, below),
            (_, ["composite", "sobjects", below @ ..]) if version >= 42 => self.collections(request, below),
            (method, ["limits" | "query" | "queryAll" | "composite"]) => Err(ApiError::wrong_method(method)),
            _ => Err(ApiError::not_found()),
        }
    }

    fn limits(&self) -> Value {
        let limit = |max: usize, used| json!({"Max": max, "Remaining": max.saturating_sub(used)});
        let records: usize = self.store.tables.iter().map(|table| table.live().count()).sum();
        json!({
            "DailyApiRequests": limit(self.usage.max, self.usage.used),
            "DailyBulkApiBatches": limit(15_000, self.bulk.batches()),
            // A record counts as 2 KB.
            "DataStorageMB": limit(10_240, records / 512),
        })
    }
}
