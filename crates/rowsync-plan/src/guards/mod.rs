//! Checks on a whole plan that stop a run before it writes.

mod id;
mod limit;

use std::fmt;
use std::time::Duration;

pub use id::PlanId;
pub use limit::Limit;
pub(crate) use limit::Share;
use rowsync_core::sink::Action;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Plan;

/// How far a match rate may fall between runs.
const MATCH_FALL: f64 = 0.2;
const DEFAULT: Limit = Limit::Percent(20.0);

/// The guards' settings.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Guards {
    /// How many of the last run's keys may be gone, or how far a replace may shrink the table. The default is 20%.
    pub max_removed: Limit,
    /// How many rows may change. There is no limit by default.
    pub max_updated: Option<Limit>,
    /// How many of a column's filled cells may be emptied. The default is 20%.
    pub max_blanked: Limit,
    /// Whether a source may have no rows.
    pub allow_empty: bool,
}

impl Default for Guards {
    fn default() -> Self {
        Self { max_removed: DEFAULT, max_updated: None, max_blanked: DEFAULT, allow_empty: false }
    }
}

/// One of the guards.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Guard {
    /// The source has no rows.
    Empty,
    /// Too many keys are gone.
    Removals,
    /// New keys are old ones in another spelling.
    KeyChurn,
    /// A column loses too many values.
    Blanking,
    /// A join matches too little.
    Join,
    /// This snapshot's run was just undone.
    Undone,
    /// A source is too old.
    Stale,
    /// Too many rows change.
    Updates,
    /// Part of another export was appended.
    Interrupted,
}

/// A guard that tripped. Its message holds no cell value or key.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Trip {
    /// The guard.
    pub guard: Guard,
    /// Its figures and its setting.
    pub message: String,
}

/// What the guards made of a plan.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verdict {
    /// The plan's id.
    pub id: PlanId,
    /// The guards that tripped.
    pub trips: Vec<Trip>,
    /// Whether any did, and the plan is not approved.
    pub blocked: bool,
}

/// How well one join matched.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct JoinMatch {
    /// The join's name.
    pub name: String,
    /// Rows that were looked up.
    pub looked_up: u64,
    /// Rows that were found.
    pub matched: u64,
    /// The join's `min_match`, from 0 to 1.
    #[serde(skip)]
    pub min_match: Option<f64>,
}

impl JoinMatch {
    /// The share that was found, from 0 to 1, if any row was looked up.
    pub fn rate(&self) -> Option<f64> {
        (self.looked_up > 0).then(|| self.matched as f64 / self.looked_up as f64)
    }
}

/// How old a source with a `max_age` is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Age {
    /// What to call it, such as "the source".
    pub name: String,
    /// The time since it was written.
    pub age: Duration,
    /// Its `max_age`.
    pub most: Duration,
}

/// What the guards need to know of a plan.
#[derive(Debug, Default)]
pub(crate) struct Figures {
    pub removed: Share,
    pub churned: Share,
    /// The same, of the rows whose keys a first run looked for in other spellings.
    pub churned_sample: Share,
    pub updated: Share,
    pub blanked: Vec<(String, Share)>,
}

impl Plan {
    /// Puts the plan to the guards. Call it before [`Self::begin`], which uses up an approval that it found.
    pub fn judge(&mut self, guards: &Guards, joins: &[JoinMatch], ages: &[Age]) -> Verdict {
        let trips = self.trips(guards, joins, ages);
        let mut tripped: Vec<Guard> = trips.iter().map(|trip| trip.guard).collect();
        tripped.sort_unstable();
        tripped.dedup();
        let id = PlanId::new(&self.signature, &tripped);
        let blocked = !self.pass(&id, tripped);
        self.match_rates = joins.iter().filter_map(|join| Some((join.name.clone(), join.rate()?))).collect();
        Verdict { id, trips, blocked }
    }

    fn trips(&self, guards: &Guards, joins: &[JoinMatch], ages: &[Age]) -> Vec<Trip> {
        let (Figures { removed, churned, churned_sample, updated, blanked }, head) = (&self.figures, &self.state.head);
        let mut trips = Vec::new();
        let mut trip = |guard, message: String| trips.push(Trip { guard, message });
        if self.findings.rows.read == 0 && !guards.allow_empty && !self.spec.partial {
            trip(Guard::Empty, "the source has no data rows, and `allow_empty` is not set".into());
        }
        if removed.exceeds(guards.max_removed) {
            let what = if self.spec.action == Action::Replace {
                "rows would leave the table"
            } else {
                "keys of the last run are gone"
            };
            trip(Guard::Removals, format!("{removed} {what}, and `max_removed` is {}", guards.max_removed));
        }
        let counts = [(churned, "rows"), (churned_sample, "sampled rows")];
        if let Some((churned, rows)) = counts.into_iter().find(|(share, _)| share.exceeds(DEFAULT)) {
            let how = "differ from a key in the target only by leading zeros, case or number format";
            trip(Guard::KeyChurn, format!("{churned} {rows} to add {how}. Was the export saved from a spreadsheet?"));
        }
        for (column, lost) in blanked.iter().filter(|(_, lost)| lost.exceeds(guards.max_blanked)) {
            trip(
                Guard::Blanking,
                format!(
                    "{lost} filled cells of {column:?} would be emptied, and `max_blanked` is {}",
                    guards.max_blanked
                ),
            );
        }
        for join in joins {
            let message = poor_match(join, head.history.match_rates.get(&join.name).copied());
            message.into_iter().for_each(|message| trip(Guard::Join, message));
        }
        if head.undone.contains(&self.signature) && self.totals().changes() > 0 {
            trip(Guard::Undone, "the run of this very export was undone".into());
        }
        for Age { name, age, most } in ages.iter().filter(|source| source.age > source.most) {
            trip(Guard::Stale, format!("{name} is {} old, and its `max_age` is {}", roughly(*age), roughly(*most)));
        }
        if let Some(limit) = guards.max_updated.filter(|limit| updated.exceeds(*limit)) {
            trip(Guard::Updates, format!("{updated} rows would change, and `max_updated` is {limit}"));
        }
        if let Some(other) = head.appending.as_ref().filter(|appending| appending.signature != self.signature) {
            let landed = format!("rows 1 to {} of another export's {}", other.landed, other.rows);
            trip(
                Guard::Interrupted,
                format!("an interrupted run appended {landed}. Put that export back to finish it"),
            );
        }
        trips
    }
}

fn poor_match(join: &JoinMatch, last: Option<f64>) -> Option<String> {
    let rate = join.rate()?;
    let why = match (join.min_match, last) {
        (Some(least), _) => (rate < least).then(|| format!("its `min_match` is {:.0}%", least * 100.0))?,
        _ if join.matched == 0 => "it sets no `min_match`".to_owned(),
        (None, Some(last))
            if last - rate > MATCH_FALL + 1e-9
                && ((last - rate) * join.looked_up as f64).round() > Share::FLOOR as f64 =>
        {
            format!("it matched {:.0}% in the last run and sets no `min_match`", last * 100.0)
        }
        _ => return None,
    };
    Some(format!(
        "the join {:?} matched {} rows, and {why}",
        join.name,
        Share { part: join.matched, whole: join.looked_up }
    ))
}

fn roughly(span: Duration) -> String {
    match span.as_secs() {
        seconds @ ..120 => format!("{seconds}s"),
        seconds @ ..7200 => format!("{}m", seconds / 60),
        seconds @ ..259_200 => format!("{}h", seconds / 3600),
        seconds => format!("{}d", seconds / 86_400),
    }
}

impl fmt::Display for Guard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if *self == Self::KeyChurn { f.write_str("Key churn") } else { fmt::Debug::fmt(self, f) }
    }
}

impl fmt::Display for Trip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} guard: {}", self.guard, self.message)
    }
}
