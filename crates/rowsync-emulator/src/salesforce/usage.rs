//! The org's allowance of API calls over a rolling day.

use std::collections::VecDeque;
use std::time::{Duration, SystemTime};

use super::error::ApiError;

pub(super) const DAY: Duration = Duration::from_secs(24 * 3600);

pub(super) struct Usage {
    pub max: usize,
    pub used: usize,
    /// How far behind every second report is.
    pub lag: usize,
    /// When calls were made, and how many.
    calls: VecDeque<(SystemTime, usize)>,
}

impl Usage {
    pub fn new() -> Self {
        Self { max: 100_000, used: 0, lag: 0, calls: VecDeque::new() }
    }

    pub fn set(&mut self, used: usize, max: usize, now: SystemTime) {
        (self.used, self.max) = (used, max);
        self.calls = VecDeque::from([(now, used)]);
    }

    pub fn spend(&mut self, now: SystemTime) -> Result<(), ApiError> {
        while let Some((_, count)) = self.calls.pop_front_if(|(at, _)| super::since(*at, now) >= DAY) {
            self.used -= count;
        }
        if self.used >= self.max {
            return Err(ApiError::new(403, "REQUEST_LIMIT_EXCEEDED", "TotalRequests Limit exceeded."));
        }
        self.used += 1;
        self.calls.push_back((now, 1));
        Ok(())
    }

    /// The value of `Sforce-Limit-Info`.
    pub fn report(&self) -> String {
        let shown = self.used.saturating_sub(self.lag * (self.used % 2));
        format!("api-usage={shown}/{}", self.max)
    }
}
