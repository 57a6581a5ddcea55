//! When a job runs.

use std::time::Duration;

use croner::Cron;
use croner::parser::{CronParser, FixedTimeRule};
use jiff::Timestamp;
use rowsync_core::{Error, Instant, Result, TimeZone};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::Period;

const SHORTEST: Duration = Duration::from_secs(1);

/// When a job runs. The default is never: such a job runs only when it is asked to, or when another needs it.
///
/// A time of day that the clocks skip runs as soon as they have changed, and one that occurs twice runs the first time.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(try_from = "Spelled")]
#[schemars(with = "Spelled")]
pub struct Schedule {
    rule: Rule,
    zone: Option<TimeZone>,
}

#[derive(Debug, Clone, Default)]
enum Rule {
    #[default]
    Manual,
    Every(Duration),
    Cron(Box<Cron>),
}

/// When `rowsync serve` runs the job. Set one of `every`, `daily` and `cron`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Spelled {
    /// The time from the start of one run to the start of the next, such as "1h".
    every: Option<Period>,
    /// A time of day on the 24-hour clock, such as "02:30".
    daily: Option<String>,
    /// A cron pattern, such as "0 9-17 * * MON-FRI".
    cron: Option<String>,
    /// The zone of `daily` and `cron`, such as "America/Chicago". The default is UTC.
    time_zone: Option<TimeZone>,
}

impl Schedule {
    /// Never.
    pub fn manual() -> Self {
        Self::default()
    }

    /// At once, and then this long after each run's start, though no more often than once a second.
    pub fn every(interval: impl Into<Duration>) -> Self {
        Self { rule: Rule::Every(interval.into().max(SHORTEST)), zone: None }
    }

    /// Each day at a time such as `"02:30"`.
    pub fn daily(time: &str) -> Result<Self> {
        let Ok(at) = jiff::civil::Time::strptime("%H:%M", time.trim()) else {
            return Err(refuse(format!("{time:?} is not a time of day. Use the 24-hour clock, as in \"02:30\"")));
        };
        Self::cron(&format!("{} {} * * *", at.minute(), at.hour()))
    }

    /// By a cron pattern of five fields (minute, hour, day, month, weekday), or of six with seconds first.
    pub fn cron(pattern: &str) -> Result<Self> {
        let parser = CronParser::builder().fixed_time_rule(FixedTimeRule::NoWildcard).build();
        let cron = parser.parse(pattern).map_err(|why| {
            let why = why.to_string();
            let why = why.trim_end_matches('.');
            refuse(format!("{pattern:?} is not a cron pattern ({why}). Write one such as \"0 9-17 * * MON-FRI\""))
        })?;
        let schedule = Self { rule: Rule::Cron(Box::new(cron)), zone: None };
        match schedule.next_after(Instant::UNIX_EPOCH) {
            Some(_) => Ok(schedule),
            None => Err(refuse(format!("no date fits the cron pattern {pattern:?}. Check its day and month"))),
        }
    }

    /// Sets the zone of its times of day. The default is UTC.
    #[must_use]
    pub fn in_zone(self, zone: TimeZone) -> Self {
        Self { zone: Some(zone), ..self }
    }

    /// The zone, if one is set.
    pub fn time_zone(&self) -> Option<&TimeZone> {
        self.zone.as_ref()
    }

    /// Whether it never comes round.
    pub fn is_manual(&self) -> bool {
        matches!(self.rule, Rule::Manual)
    }

    /// When the run after one that started at `last` is due.
    pub fn next_after(&self, last: Instant) -> Option<Instant> {
        match &self.rule {
            Rule::Manual => None,
            Rule::Every(interval) => Some(last.after(*interval)),
            Rule::Cron(cron) => {
                let zone = self.zone.clone().unwrap_or(TimeZone::UTC);
                let last = Timestamp::from_second(last.unix_seconds()).ok()?.to_zoned_datetime(zone.into());
                Instant::from_unix(cron.find_next_occurrence(&last, false).ok()?.timestamp().as_second(), 0)
            }
        }
    }

    /// When a job is due that last started at `last`, if ever. However many runs it has missed, that is `now`.
    pub fn due(&self, last: Option<Instant>, now: Instant) -> Option<Instant> {
        match (last, &self.rule) {
            (None, Rule::Every(_)) => Some(now),
            // A start in the future is from a clock that has since been put right.
            _ => self.next_after(last.map_or(now, |last| last.min(now))).map(|due| due.max(now)),
        }
    }
}

impl TryFrom<Spelled> for Schedule {
    type Error = Error;

    fn try_from(spelled: Spelled) -> Result<Self> {
        let schedule = match (spelled.every, spelled.daily, spelled.cron) {
            (None, None, None) => Self::manual(),
            (Some(interval), None, None) => Self::every(interval),
            (None, Some(time), None) => Self::daily(&time)?,
            (None, None, Some(pattern)) => Self::cron(&pattern)?,
            _ => return Err(refuse("a schedule takes only one of `every`, `daily` and `cron`".into())),
        };
        Ok(Self { zone: spelled.time_zone, ..schedule })
    }
}

fn refuse(message: String) -> Error {
    Error::fix_job("BAD_SCHEDULE", message)
}
