//! A Salesforce org: OAuth, describe, sObject Collections, composite, Bulk API 2.0 ingest and simple SOQL.
//!
//! It starts with these objects, each also with the fields that [`Object::new`] lists:
//!
//! | Object | Fields |
//! |---|---|
//! | `Vendor_Record__c` | `Name`, `Source_ID__c` (unique external id), `Status__c`, `Amount__c`, `Signup__c`, `Active__c`, `Account__c` |
//! | `Account` | `Name` (required), `Vendor_ID__c` (unique external id), `ParentId`, `Phone`, `Website`, `Industry`, `AnnualRevenue`, `NumberOfEmployees`, `Description` |
//! | `Contact` | `FirstName`, `LastName` (required), `Name` (read-only), `AccountId`, `Email` (a key, not unique), `Phone`, `Title`, `Birthdate`, `Description` |
//! | `User` | `Username`, `Email`, and no `OwnerId` |
//!
//! Where Salesforce's behaviour is undocumented, the org takes the reading that is harder on a client:
//!
//! - One value that cannot be deserialized, or one unknown or read-only field, fails a whole Collections request.
//! - A key is not trimmed before it is matched, and extra decimals are stored unrounded.
//! - A parent must exist before its child's chunk begins, and only the id field can clear a lookup.
//! - In a composite, `Sforce-*` headers count only when both the request and the subrequest have them, `@{..}` in any
//!   text is a reference, and a governor limit undoes every subrequest.
//! - Bulk runs its batches last to first, lists results backwards, and rewrites their values.

mod automation;
mod bulk;
mod change;
mod collections;
mod composite;
mod controls;
mod error;
mod field;
mod id;
mod oauth;
mod object;
mod records;
mod rest;
mod save;
mod sobjects;
mod soql;
mod store;
mod table;
mod usage;
mod value;

use std::fmt;
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, SystemTime};

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub use self::automation::DuplicateAction;
pub use self::error::RowError;
pub use self::field::Field;
pub use self::object::Object;

use self::error::ApiError;
use self::rest::{Request, Route};
use crate::services::Clock;
use crate::wire::{Call, Reply};

/// The connected app's client id, which is also the `iss` of a JWT.
pub const CLIENT_ID: &str = "emulator";
/// The connected app's client secret.
pub const CLIENT_SECRET: &str = "emulator";
/// The refresh token, until one is rotated.
pub const REFRESH_TOKEN: &str = "emulator";
/// The user that every token acts as, and the `sub` of a JWT.
pub const USERNAME: &str = "emulator@example.com";

/// A record's fields by name, as the API writes them. A blank is null, and a number that is not an `int` is a float.
pub type Record = serde_json::Map<String, Value>;

/// The org, as a test reads, edits and configures it. None of this counts as an API call.
///
/// # Panics
/// A method that is given the name of an object or field that the org lacks panics, as that is a slip in the test.
pub struct Salesforce {
    org: Mutex<Org>,
    clock: Clock,
}

struct Org {
    store: store::Store,
    automation: automation::Automation,
    auth: oauth::Auth,
    usage: usage::Usage,
    bulk: bulk::Bulk,
    cursors: soql::Cursors,
    rows_received: usize,
}

impl Salesforce {
    pub(crate) fn new(clock: Clock) -> Self {
        let mut org = Org {
            store: store::Store::default(),
            automation: automation::Automation::default(),
            auth: oauth::Auth::new(),
            usage: usage::Usage::new(),
            bulk: bulk::Bulk::new(),
            cursors: soql::Cursors::new(),
            rows_received: 0,
        };
        for object in object::standard() {
            org.store.add(object);
        }
        let salesforce = Self { org: Mutex::new(org), clock };
        let user = json!({"Username": USERNAME, "Email": USERNAME});
        salesforce.insert("User", user).expect("the first user is valid");
        salesforce
    }

    /// Each holder of the lock is one transaction.
    fn org(&self) -> MutexGuard<'_, Org> {
        let mut org = crate::lock(&self.org);
        org.store.commit();
        org.automation.begin_transaction();
        org
    }

    pub(crate) fn handle(&self, call: &Call) -> Reply {
        let headers: usize = call.headers.iter().map(|(name, value)| name.len() + value.len() + 4).sum();
        if call.uri_len + headers > 16_384 {
            let status = if call.uri_len > 16_384 { 414 } else { 431 };
            return Reply::bytes(status, "text/html", format!("<h1>Bad Message {status}</h1>"));
        }
        let mut org = self.org();
        match call.path.trim_end_matches('/') {
            "/services/oauth2/token" => org.auth.token(call),
            "/services/oauth2/userinfo" => org.auth.user_info(call),
            "/services/data" => Reply::json(200, &rest::versions()),
            path => Route::parse(path).map_or_else(|error| error.reply(), |route| org.serve(call, &route)),
        }
    }

    pub(crate) fn throttled() -> Reply {
        ApiError::new(403, "REQUEST_LIMIT_EXCEEDED", "ConcurrentPerOrgLongTxn Limit exceeded.").reply()
    }

    pub(crate) fn unavailable() -> Reply {
        ApiError::new(503, "SERVER_UNAVAILABLE", "Server temporarily unavailable").reply()
    }
}

impl Org {
    fn serve(&mut self, call: &Call, route: &Route) -> Reply {
        if let Err(refusal) = self.auth.admit(call) {
            return refusal;
        }
        self.finish_overdue_jobs(call.now);
        let reply = self.usage.spend(call.now).and_then(|()| self.reply(call, route));
        reply.unwrap_or_else(|error| error.reply()).with_header("sforce-limit-info", self.usage.report())
    }

    fn reply(&mut self, call: &Call, route: &Route) -> Result<Reply, ApiError> {
        let (status, body) = match (call.method.as_str(), &route.segments()[..]) {
            (_, ["jobs", "ingest", below @ ..]) if route.version >= 41 => {
                return self.ingest(call, route.version, below);
            }
            ("POST", ["composite"]) => self.composite(call)?,
            (method, _) => self.dispatch(&Request {
                method,
                route,
                query: &call.query,
                headers: &call.headers,
                outer_headers: &call.headers,
                body: &if matches!(method, "POST" | "PATCH") { json_body(call)? } else { Value::Null },
                now: call.now,
            })?,
        };
        Ok(if body.is_null() { Reply::empty(status) } else { Reply::json(status, &body) })
    }
}

impl fmt::Debug for Salesforce {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Salesforce").finish_non_exhaustive()
    }
}

fn has_type(call: &Call, media_type: &str) -> bool {
    let given = call.header("content-type").and_then(|header| header.split(';').next());
    given.is_some_and(|given| given.trim().eq_ignore_ascii_case(media_type))
}

fn require_type(call: &Call, media_type: &str) -> Result<(), ApiError> {
    if has_type(call, media_type) {
        return Ok(());
    }
    Err(ApiError::new(415, "UNSUPPORTED_MEDIA_TYPE", format!("This resource takes {media_type}")))
}

fn json_body<T: DeserializeOwned>(call: &Call) -> Result<T, ApiError> {
    require_type(call, "application/json")?;
    if call.body.len() > 50 << 20 {
        return Err(ApiError::bad("EXCEEDED_MAX_SIZE_REQUEST", "The request is larger than 50 MB."));
    }
    serde_json::from_slice(&call.body).map_err(|error| ApiError::unparsed(error.to_string()))
}

/// The id of [`USERNAME`].
fn user_id() -> String {
    id::make("005", 0)
}

fn since(earlier: SystemTime, now: SystemTime) -> Duration {
    now.duration_since(earlier).unwrap_or_default()
}
