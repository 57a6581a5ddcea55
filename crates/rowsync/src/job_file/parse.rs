//! From a job file's text to its keys.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use rowsync_core::nearest_name;
use serde::Deserialize;
use serde::de::IntoDeserializer;
use serde_json::Value;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::keys::Keys;
use super::text::Text;
use super::{JobFile, Mistake, Mistakes};

type Node<'i> = Spanned<DeValue<'i>>;

/// Top-level keys that become columns when they are added at the end of a file. `name` is too common a column.
const STRAYS: [&str; 4] = ["filter", "needs", "secret", "time_zone"];

/// Whether a column of this name has to be in quotes in `[map]`, though TOML does not ask for them.
pub(super) fn is_reserved(column: &str) -> bool {
    STRAYS.contains(&column)
}

pub(super) fn parse(file: &Text) -> Result<Keys, Mistakes> {
    let table = DeTable::parse(&file.text).map_err(|error| not_toml(file, &error))?;
    let document = Spanned::new(0..0, DeValue::Table(table.into_inner()));

    // Serde cannot refuse an unknown key in a table that several types share, and stops at the first elsewhere.
    let schema = JobFile::schema();
    let mut search = Search { file, root: &schema, found: Vec::new() };
    search.visit(&document, &[&schema], "");
    Mistakes::check(search.found)?;

    deserialize(document.clone()).map_err(|error| {
        let message = plainly(error.message());
        file.mistake(culprit(&document, &error), "BAD_VALUE", message).discreet().into()
    })
}

fn deserialize(document: Node<'_>) -> Result<Keys, toml::de::Error> {
    Keys::deserialize(document.into_deserializer())
}

fn not_toml(file: &Text, error: &toml::de::Error) -> Mistake {
    let mistake = file.mistake(error.span(), "NOT_TOML", format!("this is not TOML: {}", error.message()));
    let line = &mistake.excerpt.0;
    let help = match () {
        () if line.contains(['“', '”', '‘', '’']) => {
            Some("type straight quotes, \" and ', in place of curly ones")
        }
        () if line.contains('\u{a0}') => Some("this line has a no-break space. Type a plain one in its place"),
        () if line.starts_with("```") => Some("remove the lines of backticks around the job"),
        () if line.contains('\\') => Some("put text with backslashes in single quotes, as in 'C:\\exports\\a.csv'"),
        () if line.split_once('=').is_some_and(|(key, _)| key.trim().contains(' ') && !key.contains(['"', '\''])) => {
            Some("put a name with spaces in quotes, as in \"First Name\" = \"[Given Name]\"")
        }
        () if line.split_once('=').is_some_and(|(_, value)| !value.contains('"')) => {
            Some("put text and expressions in double quotes, as in Name = \"[Full Name]\"")
        }
        () => None,
    };
    mistake.help(help.map(str::to_owned)).discreet()
}

/// Serde's message without the names of Rust's types, and without the value, which may be a secret.
fn plainly(message: &str) -> String {
    let is_mismatch = message.starts_with("invalid type") || message.starts_with("invalid value");
    match message.rsplit_once(", expected ").filter(|_| is_mismatch).map(|(_, expected)| expected) {
        Some("u8" | "u16" | "u32" | "u64" | "usize") => "expected a whole number from 0 up, without quotes".into(),
        Some("a boolean") => "expected true or false, without quotes".into(),
        Some("a string" | "path string") => "expected text in quotes".into(),
        Some("a sequence") => "expected a list, in [ ], or tables that each start with [[ ]]".into(),
        Some(expected) if expected.starts_with("struct ") => "expected a table of keys".into(),
        Some(expected) => format!("expected {expected}"),
        None if message == "missing field `source`" => "the job has no [source]".into(),
        None => message.replacen("unknown variant", "unknown value", 1).replacen("missing field", "missing key", 1),
    }
}

/// The value that an error is about. In a table that several types share, serde knows only the table, so this looks for
/// the key without which the error goes away.
fn culprit(document: &Node<'_>, error: &toml::de::Error) -> Option<Range<usize>> {
    let is_missing = |error: &toml::de::Error| error.message().starts_with("missing field");
    let table = table_at(document, &error.span()?).filter(|_| !is_missing(error));
    let cures = table.into_iter().flatten().filter_map(|(key, value)| {
        let left = deserialize(without(document, &key.span())).err();
        (left.as_ref() != Some(error)).then(|| (left.as_ref().is_some_and(is_missing), value.span()))
    });
    cures.min_by_key(|(is_required, _)| *is_required).map(|(_, span)| span).or(error.span())
}

fn table_at<'a, 'i>(node: &'a Node<'i>, span: &Range<usize>) -> Option<&'a DeTable<'i>> {
    match node.get_ref() {
        DeValue::Table(table) if node.span() == *span => Some(table),
        DeValue::Table(table) => table.values().find_map(|inner| table_at(inner, span)),
        DeValue::Array(list) => list.iter().find_map(|inner| table_at(inner, span)),
        _ => None,
    }
}

fn without<'i>(node: &Node<'i>, key: &Range<usize>) -> Node<'i> {
    let value = match node.get_ref() {
        DeValue::Table(table) => {
            let kept = table.iter().filter(|(own, _)| own.span() != *key);
            DeValue::Table(kept.map(|(own, inner)| (own.clone(), without(inner, key))).collect())
        }
        DeValue::Array(list) => DeValue::Array(list.iter().map(|inner| without(inner, key)).collect()),
        other => other.clone(),
    };
    Spanned::new(node.span(), value)
}

/// A walk of the file beside its JSON Schema, for keys that the schema lacks.
struct Search<'a> {
    file: &'a Text,
    root: &'a Value,
    found: Vec<Mistake>,
}

impl<'a> Search<'a> {
    fn visit(&mut self, node: &Node<'_>, schemas: &[&'a Value], place: &str) {
        let under = |word| schemas.iter().flat_map(|schema| self.under(schema, word)).collect::<Vec<_>>();
        match node.get_ref() {
            DeValue::Array(list) => {
                let items = under("items");
                list.iter().for_each(|item| self.visit(item, &items, place));
            }
            DeValue::Table(table) => {
                let (known, any) = (self.keys(schemas), under("additionalProperties"));
                for (key, value) in table {
                    let name: &str = key.get_ref();
                    match known.get(name).map_or(&any, |schemas| schemas) {
                        _ if place == ".map" && self.file.text.get(key.span()).is_some_and(is_reserved) => {
                            self.report_stray(name, key.span());
                        }
                        schemas if !schemas.is_empty() => self.visit(value, schemas, &format!("{place}.{name}")),
                        _ if known.is_empty() => {}
                        _ => self.report(name, key.span(), &known, place),
                    }
                }
            }
            _ => {}
        }
    }

    fn report_stray(&mut self, name: &str, span: Range<usize>) {
        let message = format!("`{name}` is in [map], where it would be a column");
        let help = format!("move it above the first [table]. For a column of that name, write \"{name}\" in quotes");
        self.found.push(self.file.mistake(Some(span), "MISPLACED_KEY", message).help(help).discreet());
    }

    fn report(&mut self, name: &str, span: Range<usize>, known: &BTreeMap<&str, Vec<&Value>>, place: &str) {
        let named = |place: &str| match place.trim_start_matches('.') {
            "" => "at the top of the file, above the first [table]".to_owned(),
            "join" => "in [[join]]".to_owned(),
            table => format!("in [{table}]"),
        };
        let mut homes = BTreeSet::new();
        self.find_homes(name, &[self.root], "", &mut homes);
        let all = || known.keys().map(|key| format!("`{key}`")).collect::<Vec<_>>().join(", ");
        let is_dotted = self.file.text.get(..span.start).is_some_and(|before| before.ends_with('.'));
        let help = match (nearest_name(name, known.keys().copied()), homes.first()) {
            _ if is_dotted && place.starts_with(".map.") => {
                format!("put a name with dots in quotes, as in \"{}.{name}\"", &place[".map.".len()..])
            }
            (Some(nearest), None) => format!("did you mean `{nearest}`?"),
            (Some(nearest), Some((_, home))) => format!("did you mean `{nearest}`? `{name}` belongs {}", named(home)),
            (None, Some((_, home))) => format!("`{name}` belongs {}", named(home)),
            (None, None) => format!("the keys here are {}", all()),
        };
        let message = match place {
            "" => format!("unknown key `{name}`"),
            _ => format!("unknown key `{name}` {}", named(place)),
        };
        self.found.push(self.file.mistake(Some(span), "UNKNOWN_KEY", message).help(help).discreet());
    }

    /// The tables that have this key, outermost first. A source's own tables are left out of joins.
    fn find_homes(&self, name: &str, schemas: &[&'a Value], place: &str, homes: &mut BTreeSet<(usize, String)>) {
        let depth = place.matches('.').count();
        for (key, inner) in self.keys(schemas) {
            if key == name {
                homes.insert((depth, place.to_owned()));
            }
            if depth < 2 {
                self.find_homes(name, &inner, &format!("{place}.{key}"), homes);
            }
        }
    }

    fn keys(&self, schemas: &[&'a Value]) -> BTreeMap<&'a str, Vec<&'a Value>> {
        let tables = schemas.iter().flat_map(|schema| self.under(schema, "properties")).filter_map(Value::as_object);
        let mut keys = BTreeMap::<_, Vec<_>>::new();
        tables.flatten().for_each(|(key, schema)| keys.entry(key.as_str()).or_default().push(schema));
        keys
    }

    /// What a schema, and each that it refers to or chooses among, has under a keyword.
    fn under(&self, schema: &'a Value, word: &str) -> Vec<&'a Value> {
        let referred = schema["$ref"].as_str().and_then(|to| self.root.pointer(to.trim_start_matches('#')));
        let choices = ["anyOf", "oneOf", "allOf"].into_iter().filter_map(|kind| schema[kind].as_array()).flatten();
        let inner = referred.into_iter().chain(choices).flat_map(|inner| self.under(inner, word));
        schema.get(word).filter(|found| **found != false).into_iter().chain(inner).collect()
    }
}
