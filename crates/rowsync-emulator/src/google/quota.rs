//! Sheets' per-minute quotas. The window slides, which is stricter than a refill on the minute.

use std::collections::VecDeque;
use std::time::{Duration, SystemTime};

use serde_json::json;

use super::error::{Error, Result};
use crate::wire::Call;

const PER_USER: usize = 60;
const PER_PROJECT: usize = 300;
const WINDOW: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Metric {
    Read,
    Write,
}

impl Metric {
    pub fn of(call: &Call) -> Self {
        let reads = [":getByDataFilter", ":search"];
        if call.method == "GET" || reads.iter().any(|verb| call.path.ends_with(verb)) {
            Self::Read
        } else {
            Self::Write
        }
    }

    pub fn exceeded(self, per_user: bool) -> Error {
        let (words, suffix) = if per_user { (" per user", "PerUser") } else { ("", "PerProject") };
        let message = format!(
            "Quota exceeded for quota metric '{self:?} requests' and limit '{self:?} requests per minute{words}' \
             of service 'sheets.googleapis.com' for consumer 'project_number:000000000000'."
        );
        let metadata = json!({
            "consumer": "projects/000000000000",
            "quota_limit": format!("{self:?}RequestsPerMinute{suffix}"),
            "quota_metric": format!("sheets.googleapis.com/{self:?}_requests").to_lowercase(),
            "service": "sheets.googleapis.com",
        });
        Error::new(429, "RESOURCE_EXHAUSTED", message).because("RATE_LIMIT_EXCEEDED", metadata)
    }
}

#[derive(Default)]
pub(super) struct Quota(VecDeque<(SystemTime, Metric, String)>);

impl Quota {
    pub fn spend(&mut self, metric: Metric, user: &str, now: SystemTime) -> Result<()> {
        self.0.retain(|(at, ..)| *at + WINDOW > now);
        let spent = self.0.iter().filter(|(_, kind, _)| *kind == metric);
        if spent.clone().filter(|(.., by)| by == user).count() >= PER_USER {
            return Err(metric.exceeded(true));
        }
        if spent.count() >= PER_PROJECT {
            return Err(metric.exceeded(false));
        }
        self.0.push_back((now, metric, user.to_owned()));
        Ok(())
    }
}
