//! What is wrong with a transform, found before any row runs.

use std::fmt;
use std::ops::{Deref, Range};
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use rowsync_core::Error;

/// The part of a transform that a [`Diagnostic`] is about.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Place {
    /// The mapping of this target column.
    Mapping(String),
    /// The row filter.
    Filter,
    /// The name, settings or `on` of the join of this name.
    Join(String),
    /// The filter of the join of this name.
    JoinFilter(String),
    /// An expression given to [`constant`](crate::constant).
    Constant,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Mapping(target) => write!(f, "the mapping of {target:?}"),
            Self::Filter => f.write_str("the filter"),
            Self::Join(name) => write!(f, "the join {name:?}"),
            Self::JoinFilter(name) => write!(f, "the filter of the join {name:?}"),
            Self::Constant => f.write_str("a constant"),
        }
    }
}

/// A mistake in one expression, before it is known where the expression stands.
#[derive(Debug)]
pub(crate) struct Mistake {
    pub code: &'static str,
    pub span: Range<usize>,
    pub message: String,
    pub help: Option<String>,
}

impl Mistake {
    pub fn new(span: Range<usize>, message: impl Into<String>) -> Self {
        Self { code: "BAD_EXPRESSION", span, message: message.into(), help: None }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub fn code(self, code: &'static str) -> Self {
        Self { code, ..self }
    }

    pub fn at(self, place: Place, expression: impl Into<Arc<str>>) -> Diagnostic {
        let Self { code, span, message, help } = self;
        Diagnostic { place, code, expression: expression.into(), span, message, help }
    }
}

/// One mistake in a transform. It displays with the part at fault underlined.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Which expression or setting it is in.
    pub place: Place,
    /// A stable name for the cause, such as `MISSING_COLUMN` or `BAD_EXPRESSION`.
    pub code: &'static str,
    /// The expression's text. It is empty when the mistake is in a setting.
    pub expression: Arc<str>,
    /// The bytes of the expression that are at fault.
    pub span: Range<usize>,
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub help: Option<String>,
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let title = Level::ERROR.no_name().primary_title(format!("in {}: {}", self.place, self.message));
        let underlined = (!self.expression.is_empty()).then(|| {
            let at_fault = AnnotationKind::Primary.span(self.span.clone());
            Snippet::source(&*self.expression).line_numbering(self.expression.contains('\n')).annotation(at_fault)
        });
        let help = self.help.as_ref().map(|help| Level::HELP.message(help));
        f.write_str(&Renderer::plain().render(&[Group::with_title(title).elements(underlined).elements(help)]))
    }
}

/// Every mistake that a check found: at least one. It dereferences to a slice.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Diagnostics(pub(crate) Vec<Diagnostic>);

impl Deref for Diagnostics {
    type Target = [Diagnostic];

    fn deref(&self) -> &[Diagnostic] {
        &self.0
    }
}

impl IntoIterator for Diagnostics {
    type Item = Diagnostic;
    type IntoIter = std::vec::IntoIter<Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n\n"))
    }
}

impl std::error::Error for Diagnostics {}

impl From<Diagnostics> for Error {
    /// An error with the code of the first mistake and the text of all.
    fn from(diagnostics: Diagnostics) -> Self {
        Self::fix_job(diagnostics.first().map_or("BAD_EXPRESSION", |first| first.code), diagnostics.to_string())
    }
}
