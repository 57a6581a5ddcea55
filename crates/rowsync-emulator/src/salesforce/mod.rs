//! A Salesforce org.

use serde_json::json;

use crate::services::Clock;
use crate::wire::{Call, Reply};

/// A Salesforce org.
#[derive(Debug)]
pub struct Salesforce;

impl Salesforce {
    pub(crate) fn new(_clock: Clock) -> Self {
        Self
    }

    pub(crate) fn handle(&self, call: &Call) -> Reply {
        Reply::empty(if call.uri_len > 16_384 { 414 } else { 404 })
    }

    pub(crate) fn throttled() -> Reply {
        let message = "ConcurrentPerOrgLongTxn Limit exceeded.";
        Reply::json(
            403,
            &json!([{"errorCode": "REQUEST_LIMIT_EXCEEDED", "message": message}]),
        )
    }

    pub(crate) fn unavailable() -> Reply {
        let message = "Server temporarily unavailable";
        Reply::json(
            503,
            &json!([{"errorCode": "SERVER_UNAVAILABLE", "message": message}]),
        )
    }
}
