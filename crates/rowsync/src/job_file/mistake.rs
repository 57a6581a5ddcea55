//! What is wrong with a job file, and where.

use std::fmt;
use std::ops::{Deref, Range};
use std::path::PathBuf;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use rowsync_core::Error;
use serde::Serialize;

/// One mistake in a job file. It displays with its line, and the part at fault underlined.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Mistake {
    /// The job file.
    #[serde(serialize_with = "lossy")]
    pub file: PathBuf,
    /// The line, counted from 1, if the mistake is in one place.
    pub line: Option<usize>,
    /// A stable name for the cause, such as `UNKNOWN_KEY` or `BAD_EXPRESSION`.
    pub code: String,
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub help: Option<String>,
    /// The line's text, and the bytes of it that are at fault.
    #[serde(skip)]
    pub(super) excerpt: Box<(String, Range<usize>)>,
}

fn lossy<S: serde::Serializer>(path: &std::path::Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

impl Mistake {
    pub(super) fn new(file: impl Into<PathBuf>, code: &str, message: impl Into<String>) -> Self {
        let (file, code, message) = (file.into(), code.to_owned(), message.into());
        Self { file, line: None, code, message, help: None, excerpt: Box::default() }
    }

    pub(super) fn help(self, help: impl Into<Option<String>>) -> Self {
        Self { help: help.into(), ..self }
    }

    /// Leaves the line's value out if it may be a secret that was typed into the file.
    pub(super) fn discreet(mut self) -> Self {
        const TELLING: [&str; 9] = ["secr", "token", "pass", "private", "cred", "hook", "url", "client", "://"];
        let (text, span) = &mut *self.excerpt;
        let lowered = text.to_lowercase();
        if let Some(equals) = text.find(['=', ':']).filter(|_| TELLING.iter().any(|word| lowered.contains(word))) {
            text.replace_range(equals + 1.., " ...");
            *span = if span.end <= equals { span.clone() } else { equals + 2..text.len() };
        }
        self
    }
}

impl fmt::Display for Mistake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (file, (text, span)) = (self.file.to_string_lossy(), &*self.excerpt);
        let group = Group::with_title(Level::ERROR.primary_title(&self.message));
        let group = match self.line {
            Some(line) => {
                let at_fault = AnnotationKind::Primary.span(span.clone());
                group.element(Snippet::source(text).path(file).line_start(line).annotation(at_fault))
            }
            None => group.element(Origin::path(file)),
        };
        let help = self.help.as_ref().map(|help| Level::HELP.message(help));
        f.write_str(&Renderer::plain().render(&[group.elements(help)]))
    }
}

/// Every mistake that was found in a job file, in the order of its lines: at least one. It dereferences to a slice.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mistakes(Vec<Mistake>);

impl Mistakes {
    /// The code of the [`Error`] that mistakes convert into.
    pub const CODE: &str = "BAD_JOB_FILE";

    /// Fails if there are any.
    pub(super) fn check(mut found: Vec<Mistake>) -> Result<(), Self> {
        found.sort_by_key(|mistake| mistake.line.unwrap_or(usize::MAX));
        found.dedup();
        if found.is_empty() { Ok(()) } else { Err(Self(found)) }
    }
}

impl From<Mistake> for Mistakes {
    fn from(mistake: Mistake) -> Self {
        Self(vec![mistake])
    }
}

impl Deref for Mistakes {
    type Target = [Mistake];

    fn deref(&self) -> &[Mistake] {
        &self.0
    }
}

impl fmt::Display for Mistakes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.iter().map(Mistake::to_string).collect::<Vec<_>>().join("\n\n"))
    }
}

impl std::error::Error for Mistakes {}

impl From<Mistakes> for Error {
    fn from(mistakes: Mistakes) -> Self {
        Self::fix_job(Mistakes::CODE, mistakes.to_string())
    }
}
