//! The org's daily API allowance.

use std::fmt;

use crate::Reserve;

/// What a `Sforce-Limit-Info` header says.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Usage {
    used: u64,
    limit: u64,
}

impl Usage {
    pub fn parse(header: &str) -> Option<Self> {
        let entry = header.split([';', ',']).find_map(|entry| entry.trim().strip_prefix("api-usage="))?;
        let (used, limit) = entry.split_once('/')?;
        Some(Self { used: used.parse().ok()?, limit: limit.parse().ok()? })
    }

    /// The count jumps about between replies, so the highest is the one to trust.
    pub fn or_higher(self, earlier: Option<Self>) -> Self {
        Self { used: self.used.max(earlier.map_or(0, |earlier| earlier.used)), ..self }
    }

    /// How many more requests leave the reserve whole.
    pub fn spare(self, reserve: Reserve) -> u64 {
        let kept = match reserve {
            Reserve::Requests(count) => count,
            Reserve::Percent(share) => self.limit.saturating_mul(share.into()).div_ceil(100),
        };
        if kept == 0 { u64::MAX } else { self.limit.saturating_sub(self.used).saturating_sub(kept) }
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.used, self.limit)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_highest_count_decides_what_is_spare() {
        let first = Usage::parse("per-app-api-usage=1/5(appName=x); api-usage=54/100; api-bursts=1/750");
        let usage = Usage::parse("api-usage=43/100").unwrap().or_higher(first);
        assert_eq!(usage.to_string(), "54/100");
        assert_eq!(usage.spare(Reserve::Percent(40)), 6);
        assert_eq!(usage.spare(Reserve::Requests(50)), 0);
    }
}
