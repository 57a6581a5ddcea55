//! Serial numbers: days since 1899-12-30, with the time of day as the fraction.

use jiff::SignedDuration;
use jiff::civil::DateTime;

const EPOCH: DateTime = DateTime::constant(1899, 12, 30, 0, 0, 0, 0);
pub const DAY_SECONDS: f64 = 86_400.0;

pub fn from_civil(moment: DateTime) -> f64 {
    moment.duration_since(EPOCH).as_secs_f64() / DAY_SECONDS
}

/// Rounds to the millisecond.
pub fn to_civil(serial: f64) -> Option<DateTime> {
    EPOCH.checked_add(SignedDuration::from_millis((serial * DAY_SECONDS * 1000.0).round() as i64)).ok()
}
