//! The keys of a job file. Each table deserializes into the library's own settings, and builds its part of a job.
//!
//! The comments on these types are the JSON Schema's descriptions, and the schema decides which keys are known.

mod google;
mod limits;
mod salesforce;
mod secret;
mod source;
mod target;
mod unattended;

use std::path::{Path, PathBuf};

use rowsync_core::{Error, TimeZone};
use rowsync_engine::Guards;
use rowsync_expr::{Mapping, Transform};
use schemars::JsonSchema;
use serde::Deserialize;

pub(super) use self::limits::Limits;
use self::secret::SecretAt;
use super::text::Text;
use super::{Host, Mistake};
use crate::Schedule;

/// A rowsync job: a source, a mapping and a target. Paths are relative to this file.
#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields, title = "rowsync job file")]
pub(super) struct Keys {
    /// The name under which the job's state is kept. The default is the file's name without its ending. Jobs
    /// that keep their state in one place, as with `--state`, need different names.
    pub name: Option<String>,
    /// A job file to run first. This job does not run if that one fails or is blocked.
    pub needs: Option<PathBuf>,
    /// The key of `pseudonym` and `shift_date`.
    pub secret: Option<SecretAt>,
    /// A condition. A row that does not meet it counts as absent from the source.
    filter: Option<String>,
    /// The zone of `today()` and `now()`. The default is the schedule's, or else the source's, or else UTC.
    time_zone: Option<TimeZone>,
    pub source: source::Source,
    #[serde(default)]
    pub join: Vec<source::Lookup>,
    pub target: Option<target::Target>,
    #[serde(default)]
    pub sync: target::SyncKeys,
    /// Each target column with its expression.
    #[serde(default)]
    map: Mapping,
    #[serde(default)]
    pub guards: Guards,
    #[serde(default)]
    pub limits: Limits,
    pub schedule: Option<Schedule>,
    pub notify: Option<unattended::Notify>,
    pub log: Option<unattended::Log>,
}

impl Keys {
    pub fn transform(&self) -> Transform {
        let joins = self.join.iter().map(|lookup| lookup.join.clone()).collect();
        let mut transform = Transform::from(self.map.clone());
        (transform.joins, transform.filter) = (joins, self.filter.clone());
        transform
    }

    pub fn time_zone(&self) -> Option<TimeZone> {
        let of_schedule = self.schedule.as_ref().and_then(Schedule::time_zone);
        let zones = [self.time_zone.as_ref(), of_schedule, self.source.reading.locale.time_zone.as_ref()];
        zones.into_iter().flatten().next().cloned()
    }
}

/// A part of a job, or the mistake that keeps it from being built.
pub(super) type Built<T> = Result<T, Box<Mistake>>;

/// A table or a key of a job file, with what it takes to build it.
#[derive(Clone)]
pub(super) struct Site<'a> {
    pub file: &'a Text,
    pub host: &'a Host,
    keys: Vec<String>,
}

impl<'a> Site<'a> {
    pub fn new(file: &'a Text, host: &'a Host) -> Self {
        Self { file, host, keys: Vec::new() }
    }

    pub fn under(&self, key: impl ToString) -> Self {
        let mut inner = self.clone();
        inner.keys.push(key.to_string());
        inner
    }

    fn keys(&self) -> Vec<&str> {
        self.keys.iter().map(String::as_str).collect()
    }

    pub fn is_there(&self) -> bool {
        self.file.value(&self.keys()).is_some()
    }

    pub fn path(&self, relative: &Path) -> PathBuf {
        self.file.folder().join(relative)
    }

    pub fn refuse(&self, error: &Error) -> Box<Mistake> {
        Box::new(self.file.mistake_at(&self.keys(), error))
    }

    pub fn wrong(&self, message: impl Into<String>) -> Box<Mistake> {
        self.refuse(&Error::fix_job("BAD_SETTING", message))
    }
}

/// Calls a builder's setter only for a key that was given, so that each default stands once, in the library.
pub(super) trait SetIf: Sized {
    fn set_if<T>(self, value: Option<T>, set: impl FnOnce(Self, T) -> Self) -> Self {
        match value {
            Some(value) => set(self, value),
            None => self,
        }
    }
}

impl<B> SetIf for B {}
