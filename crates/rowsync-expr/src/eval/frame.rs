//! What an expression sees of one row, and the memory that it computes in.

use std::borrow::Cow;
use std::cell::{Cell, RefCell, RefMut};
use std::fmt::{self, Write};

use bumpalo::Bump;
use hmac::{Hmac, KeyInit};
use regex::{CaptureLocations, Regex};
use rowsync_core::{Instant, Problem, Row, TimeZone, Value};
use secrecy::ExposeSecret;
use sha2::Sha256;

use super::{Origin, Outcome};
use crate::lookup::Lookup;
use crate::{Env, Limits};

/// What is the same for every row of a run.
#[derive(Clone)]
pub(crate) struct Run {
    pub now: Instant,
    pub zone: TimeZone,
    pub key: Option<Hmac<Sha256>>,
    pub limits: Limits,
}

impl Run {
    pub fn new(env: &Env) -> Self {
        let secret = env.secret.as_ref().map(ExposeSecret::expose_secret).filter(|secret| !secret.trim().is_empty());
        Self {
            now: env.now,
            zone: env.time_zone.clone().unwrap_or(TimeZone::UTC),
            key: secret.and_then(|secret| Hmac::new_from_slice(secret.as_bytes()).ok()),
            limits: env.limits,
        }
    }
}

/// Holds the text computed for one row, and is then used again.
#[derive(Default)]
pub(crate) struct Scratch {
    arena: Bump,
    spent: Cell<usize>,
    /// By the number of their pattern.
    groups: RefCell<Vec<Option<CaptureLocations>>>,
}

impl Scratch {
    pub fn arena(&self) -> &Bump {
        &self.arena
    }

    /// Room for a pattern's groups. No argument may be computed while it is held, as that may need its own.
    pub fn groups(&self, pattern: &Regex, number: usize) -> RefMut<'_, CaptureLocations> {
        RefMut::map(self.groups.borrow_mut(), |all| {
            all.resize(all.len().max(number + 1), None);
            all[number].get_or_insert_with(|| pattern.capture_locations())
        })
    }

    #[inline]
    pub fn clear(&mut self) {
        self.arena.reset();
        self.spent.set(0);
    }
}

/// What a join found for a row.
pub(crate) enum Link {
    Row(usize),
    Missed,
    Failed(Problem),
}

pub(crate) struct Frame<'a> {
    pub run: &'a Run,
    pub scratch: &'a Scratch,
    pub row: Row<'a>,
    pub lookups: &'a [Lookup],
    /// One for each join made so far.
    pub links: &'a [Link],
}

impl<'a> Frame<'a> {
    /// The frame of a row that is joined to nothing.
    pub fn of(row: Row<'a>, run: &'a Run, scratch: &'a Scratch) -> Self {
        Self { run, scratch, row, lookups: &[], links: &[] }
    }

    #[inline]
    pub fn joined(&self, join: usize, column: usize, origin: &Origin) -> Outcome<Value<'a>> {
        match &self.links[join] {
            Link::Row(row) => self.lookups[join].cell(*row, column).map_err(|problem| origin.blame(problem)),
            Link::Missed => Ok(Value::Blank),
            Link::Failed(problem) => Err(Problem::new(problem.code().to_owned(), problem.message())),
        }
    }

    /// A value as text that lasts as long as the row.
    pub fn spell(&self, value: Value<'a>) -> Outcome<&'a str> {
        match value {
            Value::Blank => Ok(""),
            Value::Text(Cow::Borrowed(text)) => Ok(text),
            value => {
                let mut out = self.output(32)?;
                out.display(value)?;
                Ok(out.finish())
            }
        }
    }

    #[inline(always)]
    pub fn output(&self, expected: usize) -> Outcome<Output<'a>> {
        let (limits, scratch) = (&self.run.limits, self.scratch);
        let text = bumpalo::collections::String::new_in(&scratch.arena);
        let mut out = Output { text, room: 0, limits, scratch };
        out.grow(expected.min(limits.value_bytes))?;
        Ok(out)
    }
}

/// Text being computed, which cannot outgrow the limits.
pub(crate) struct Output<'a> {
    text: bumpalo::collections::String<'a>,
    /// The length up to which it has been counted against the limits.
    room: usize,
    limits: &'a Limits,
    scratch: &'a Scratch,
}

impl<'a> Output<'a> {
    #[inline(always)]
    pub fn push(&mut self, text: &str) -> Outcome<()> {
        let needed = self.text.len() + text.len();
        if needed > self.room {
            self.outgrow(needed)?;
        }
        self.text.push_str(text);
        Ok(())
    }

    pub fn extend(&mut self, chars: impl IntoIterator<Item = char>) -> Outcome<()> {
        chars.into_iter().try_for_each(|c| self.push(c.encode_utf8(&mut [0; 4])))
    }

    pub fn display(&mut self, value: impl fmt::Display) -> Outcome<()> {
        write!(self, "{value}").map_err(|_| self.too_long())
    }

    #[inline]
    pub fn written(&mut self) -> &mut str {
        &mut self.text
    }

    #[inline(always)]
    pub fn finish(self) -> &'a str {
        self.text.into_bump_str()
    }

    #[cold]
    fn outgrow(&mut self, needed: usize) -> Outcome<()> {
        if needed > self.limits.value_bytes {
            return Err(self.too_long());
        }
        self.grow(needed.max(self.room * 2).min(self.limits.value_bytes))
    }

    #[inline(always)]
    fn grow(&mut self, room: usize) -> Outcome<()> {
        let spent = self.scratch.spent.get().saturating_add(room - self.room);
        self.scratch.spent.set(spent);
        if spent > self.limits.row_bytes {
            return Err(self.too_long());
        }
        if self.text.is_empty() {
            self.text = bumpalo::collections::String::with_capacity_in(room, &self.scratch.arena);
        }
        self.room = room;
        Ok(())
    }

    #[cold]
    fn too_long(&self) -> Problem {
        let message = if self.scratch.spent.get() > self.limits.row_bytes {
            format!("the row's expressions compute more than the limit of {} bytes of text", self.limits.row_bytes)
        } else {
            format!("the computed text is longer than the limit of {} bytes", self.limits.value_bytes)
        };
        Problem::new("VALUE_TOO_LONG", message)
    }
}

impl Write for Output<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push(text).map_err(|_| fmt::Error)
    }
}
