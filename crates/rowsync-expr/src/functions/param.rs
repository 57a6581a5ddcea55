//! What a function takes.

use std::fmt;

use rowsync_core::Kind;

/// One parameter of a [`Function`](crate::Function).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Param {
    name: &'static str,
    pub(crate) takes: Takes,
    optional: bool,
    repeated: bool,
}

/// All but a value are written out in quotes, and compiled with the expression.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Takes {
    Value(Option<Kind>),
    Pattern,
    /// What a pattern's matches are replaced with. It may be computed, and is checked if it is not.
    Replacement,
    /// A strftime format that can read this type.
    ReadFormat(Kind),
    WriteFormat,
    Zone,
}

impl Param {
    /// A parameter that is converted to `kind`, or is passed as it is.
    pub const fn new(name: &'static str, kind: Option<Kind>) -> Self {
        Self::taking(name, Takes::Value(kind))
    }

    /// A parameter of any type.
    pub const fn any(name: &'static str) -> Self {
        Self::new(name, None)
    }

    /// A parameter that is converted to text.
    pub const fn text(name: &'static str) -> Self {
        Self::new(name, Some(Kind::Text))
    }

    /// A parameter that is converted to a number.
    pub const fn number(name: &'static str) -> Self {
        Self::new(name, Some(Kind::Number))
    }

    /// A parameter that is converted to a date.
    pub const fn date(name: &'static str) -> Self {
        Self::new(name, Some(Kind::Date))
    }

    /// Lets a call leave it out, which makes it blank. Optional parameters come last.
    #[must_use]
    pub const fn optional(self) -> Self {
        Self { optional: true, ..self }
    }

    /// Lets a call give the last parameter more than once.
    #[must_use]
    pub const fn repeated(self) -> Self {
        Self { repeated: true, ..self }
    }

    /// Its name in the signature.
    pub fn name(&self) -> &str {
        self.name
    }

    /// The type that it is converted to, if any.
    pub fn kind(&self) -> Option<Kind> {
        if let Takes::Value(kind) = self.takes { kind } else { Some(Kind::Text) }
    }

    /// Whether a call may leave it out.
    pub fn is_optional(&self) -> bool {
        self.optional
    }

    /// Whether a call may give it more than once.
    pub fn is_repeated(&self) -> bool {
        self.repeated
    }

    pub(crate) const fn taking(name: &'static str, takes: Takes) -> Self {
        Self { name, takes, optional: false, repeated: false }
    }

    /// The parameter that takes the argument at `position`.
    pub(crate) fn at(params: &[Self], position: usize) -> Option<&Self> {
        params.get(position).or(params.last().filter(|last| last.repeated))
    }
}

impl fmt::Display for Param {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mark = match (self.repeated, self.optional) {
            (true, _) => "...",
            (false, true) => "?",
            (false, false) => "",
        };
        write!(f, "{}{mark}", self.name)
    }
}
