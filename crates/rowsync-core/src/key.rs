//! What makes two rows the same row.

use std::fmt;

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use crate::{Locale, Problem, Value};

const SEPARATOR: char = '\u{1f}';
const ESCAPE: char = '\u{1e}';

/// How one key column is compared, once it is trimmed and in NFC.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum KeyRule {
    /// As text: `007` and `7` differ, and the number 42 is the text `42`.
    #[default]
    Exact,
    /// As text, ignoring case.
    IgnoreCase,
    /// As a number.
    Number,
    /// By this many leading characters, as Salesforce's 15- and 18-character ids are.
    Prefix(u8),
}

impl KeyRule {
    /// Appends one column's part to the key in `out`, which holds the earlier parts or is empty from `start` on.
    #[inline]
    pub fn write(self, value: Value<'_>, locale: &Locale, out: &mut String, start: usize) -> Result<(), Problem> {
        let value = if self == Self::Number { value.to_number(locale)?.into() } else { value };
        let text = value.into_text();
        let mut text = text.trim();
        if text.is_empty() {
            return Err(Problem::new("BLANK_KEY", "the key is blank"));
        }
        if let Self::Prefix(length) = self {
            text = text.char_indices().nth(length.into()).map_or(text, |(cut, _)| &text[..cut]);
        }
        if out.len() > start {
            out.push(SEPARATOR);
        }
        if text.bytes().all(|byte| (b' '..=b'~').contains(&byte)) {
            let part = out.len();
            out.push_str(text);
            if self == Self::IgnoreCase {
                out[part..].make_ascii_lowercase();
            }
        } else {
            self.write_unicode(text, out);
        }
        if out.len() - start > Key::MAX_BYTES {
            return Err(Problem::new("KEY_TOO_LONG", format!("the key is longer than {} bytes", Key::MAX_BYTES)));
        }
        Ok(())
    }

    fn write_unicode(self, text: &str, out: &mut String) {
        let lowered = (self == Self::IgnoreCase).then(|| text.chars().flat_map(char::to_lowercase).collect::<String>());
        for c in lowered.as_deref().unwrap_or(text).nfc() {
            match c {
                SEPARATOR => out.extend([ESCAPE, 's']),
                ESCAPE => out.extend([ESCAPE, 'e']),
                c => out.push(c),
            }
        }
    }
}

/// A row's key in the form in which it is compared: trimmed, in NFC, and folded by each column's [`KeyRule`].
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(String);

impl Key {
    /// The longest key, all its columns together.
    pub const MAX_BYTES: usize = 4096;

    /// The key of these values, one for each key column.
    pub fn new<'v>(parts: impl IntoIterator<Item = (KeyRule, Value<'v>)>) -> Result<Self, Problem> {
        let mut key = String::new();
        for (rule, value) in parts {
            rule.write(value, &Locale::default(), &mut key, 0)?;
        }
        Ok(Self(key))
    }

    /// A key from what [`Self::encoded`] or [`KeyRule::write`] gave.
    pub fn from_encoded(encoded: impl Into<String>) -> Self {
        Self(encoded.into())
    }

    /// All parts as one string, which is equal exactly when the keys are.
    pub fn encoded(&self) -> &str {
        &self.0
    }

    /// The text of each key column.
    pub fn parts(&self) -> impl Iterator<Item = String> {
        self.0.split(SEPARATOR).map(|part| part.replace("\u{1e}s", "\u{1f}").replace("\u{1e}e", "\u{1e}"))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.parts().collect::<Vec<_>>().join(", "))
    }
}
