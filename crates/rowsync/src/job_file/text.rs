//! A job file's text, and the places in it.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rowsync_core::Error;
use rowsync_expr::{Diagnostic, Place};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::Mistake;

/// The most bytes in a job file, or in a secret's file.
const LARGEST: u64 = 16 << 20;

/// Reads a small file that a person saved: UTF-8, or UTF-16 with a byte-order mark.
pub(super) fn read(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(LARGEST + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > LARGEST {
        return Err(io::Error::other("it is larger than 16 MiB"));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(io::Error::other("it is not UTF-8 text. Save it as UTF-8")),
    }
}

/// A job file as it was written.
pub(super) struct Text {
    pub path: PathBuf,
    pub text: String,
    /// The keys and the lines' starts, for pointing at a mistake.
    places: OnceLock<(DeValue<'static>, Vec<usize>)>,
}

impl Text {
    pub fn new(path: PathBuf, text: String) -> Self {
        Self { path, text, places: OnceLock::new() }
    }

    /// The folder that the file's paths are relative to.
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    fn places(&self) -> &(DeValue<'static>, Vec<usize>) {
        self.places.get_or_init(|| {
            let table = DeTable::parse(&self.text).map(|table| {
                let owned = table.into_inner().into_iter();
                owned.map(|(key, value)| (own_key(key), own_value(value))).collect()
            });
            let starts = self.text.match_indices('\n').map(|(at, _)| at + 1);
            (DeValue::Table(table.unwrap_or_default()), std::iter::once(0).chain(starts).collect())
        })
    }

    /// The value under these keys. A number picks from a list.
    pub fn value(&self, keys: &[&str]) -> Option<&Spanned<DeValue<'static>>> {
        let (last, outer) = keys.split_last()?;
        let table = if outer.is_empty() { &self.places().0 } else { self.value(outer)?.get_ref() };
        table.get(*last).or_else(|| table.get(last.parse::<usize>().ok()?))
    }

    /// A mistake in these bytes, of which those on the first line are shown.
    pub fn mistake(&self, span: Option<Range<usize>>, code: &str, message: impl Into<String>) -> Mistake {
        let mut mistake = Mistake::new(&self.path, code, message);
        if let Some(span) = span.filter(|span| *span != (0..0)) {
            let starts = &self.places().1;
            let number = starts.partition_point(|&start| start <= span.start);
            let start = starts[number - 1];
            let line = self.text[start..].lines().next().unwrap_or_default();
            let within = |at: usize| line.floor_char_boundary(at.saturating_sub(start));
            *mistake.excerpt = (line.to_owned(), within(span.start)..within(span.end));
            mistake.line = Some(number);
        }
        mistake
    }

    /// An error in the setting under these keys, or in the nearest table above it that is there.
    pub fn mistake_at(&self, keys: &[&str], error: &Error) -> Mistake {
        let value = (1..=keys.len()).rev().find_map(|depth| self.value(&keys[..depth]));
        let mistake = self.mistake(value.map(Spanned::span), error.code(), error.to_string());
        // A pasted address can hold a session id.
        if keys.last() == Some(&"domain") { mistake.discreet() } else { mistake }
    }

    /// A mistake in an expression, underlined where that stands in the file.
    pub fn underline(&self, diagnostic: &Diagnostic) -> Mistake {
        let of_join = |name: &str, key: &str| {
            let joins = self.value(&["join"])?.get_ref().as_array()?;
            let is_named = |join: &&Spanned<DeValue<'_>>| {
                join.get_ref().get("name").and_then(|own| own.get_ref().as_str()) == Some(name)
            };
            joins.iter().rfind(is_named)?.get_ref().get(key)
        };
        let value = match &diagnostic.place {
            Place::Mapping(target) => self.value(&["map", target, "value"]).or_else(|| self.value(&["map", target])),
            Place::Filter => self.value(&["filter"]),
            Place::Join(name) => of_join(name, if diagnostic.expression.is_empty() { "name" } else { "on" }),
            Place::JoinFilter(name) => of_join(name, "filter"),
            _ => None,
        };
        self.underline_in(value, diagnostic)
    }

    /// The same, for an expression that is this value or one of its keys.
    pub fn underline_in(&self, value: Option<&Spanned<DeValue<'_>>>, diagnostic: &Diagnostic) -> Mistake {
        let Diagnostic { expression, span, .. } = diagnostic;
        let whole = value.map(|value| {
            let keys = value.get_ref().as_table().into_iter().flat_map(|table| table.keys());
            keys.into_iter().find(|key| **key.get_ref() == **expression).map_or(value.span(), Spanned::span)
        });
        let part = whole.clone().filter(|_| !expression.is_empty()).and_then(|whole| {
            let at = |offset| Some(whole.start + spelled_at(&self.text[whole.clone()], expression, offset)?);
            Some(at(span.start)?..at(span.end)?)
        });
        let message = match whole {
            Some(_) => diagnostic.message.clone(),
            None => format!("in {}: {}", diagnostic.place, diagnostic.message),
        };
        self.mistake(part.or(whole), diagnostic.code, message).help(diagnostic.help.clone())
    }
}

fn own_key(key: Spanned<toml::de::DeString<'_>>) -> Spanned<toml::de::DeString<'static>> {
    Spanned::new(key.span(), key.into_inner().into_owned().into())
}

/// A copy that borrows nothing. Only tables, lists and text are ever looked into.
fn own_value(value: Spanned<DeValue<'_>>) -> Spanned<DeValue<'static>> {
    let span = value.span();
    let owned = match value.into_inner() {
        DeValue::Table(table) => {
            DeValue::Table(table.into_iter().map(|(key, value)| (own_key(key), own_value(value))).collect())
        }
        DeValue::Array(list) => DeValue::Array(list.into_iter().map(own_value).collect()),
        DeValue::String(text) => DeValue::String(text.into_owned().into()),
        _ => DeValue::Boolean(true),
    };
    Spanned::new(span, owned)
}

/// Where a byte of `meant` is in `spelled`, which is the same text with TOML's quotes and escapes.
fn spelled_at(spelled: &str, meant: &str, offset: usize) -> Option<usize> {
    let body = ["\"\"\"", "'''"].iter().find_map(|quotes| spelled.strip_prefix(quotes));
    let body = body.map(|body| body.strip_prefix("\r\n").or(body.strip_prefix('\n')).unwrap_or(body));
    let mut rest = body.or(spelled.strip_prefix(['"', '\'']))?;
    for letter in meant.get(..offset)?.chars() {
        rest = match rest.strip_prefix('\\').filter(|_| spelled.starts_with('"')) {
            Some(escape) => escape.get(match escape.chars().next()? {
                'U' => 9..,
                'u' => 5..,
                'x' => 3..,
                other if other.is_whitespace() => return None,
                _ => 1..,
            })?,
            None => rest.strip_prefix(letter)?,
        };
    }
    Some(spelled.len() - rest.len())
}
