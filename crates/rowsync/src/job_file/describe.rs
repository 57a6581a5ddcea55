//! A job in Markdown, for people who will not read TOML.

use rowsync_core::sink::Field;
use rowsync_core::{Kind, Schema};
use rowsync_engine::Check;
use serde::Serialize;
use toml::de::DeValue;

use super::JobFile;

/// The keys that say how to log in. They are of no use to a reader.
const LOGINS: [&str; 7] = ["client_id", "client_secret", "refresh_token", "private_key", "credentials", "url", "smtp"];

impl JobFile {
    /// Describes the job's source, mapping and target in Markdown, with what a check of it found. It holds no cell value
    /// and no secret.
    pub fn describe(&self, check: &Check) -> String {
        let mut parts = vec![format!("# {}", escaped(self.name()))];
        parts.extend(self.needs.iter().map(|needed| format!("It runs after {}.", escaped(needed.name()))));
        parts.extend(["## Source".into(), self.settings(&["source"])]);
        parts.extend(self.keys.transform().filter.map(|filter| format!("Only rows where {}.", code(&filter))));
        parts.extend(check.source.as_ref().map(columns));
        for (at, lookup) in self.keys.join.iter().enumerate() {
            let name = &lookup.join.name;
            parts.extend([format!("## Join: {}", escaped(name)), self.settings(&["join", &at.to_string()])]);
            parts.extend(check.joins.iter().find(|(own, _)| own == name).map(|(_, schema)| columns(schema)));
        }

        let rows = check.mapping.iter().enumerate().map(|(at, (target, rule))| {
            let kind = check.fields.get(at).map(field_type).unwrap_or_default();
            [escaped(target), kind, code(&rule.value).replace('|', "\\|"), spelled(rule.write)]
        });
        parts.extend(["## Mapping".into(), table(["Target column", "Type", "Value", "Written"], rows)]);
        let unmapped: Vec<_> = check.unmapped.iter().map(|left| escaped(&left.column)).collect();
        parts.extend((!unmapped.is_empty()).then(|| format!("Not synced: {}.", unmapped.join(", "))));

        for key in ["Target", "Sync", "Guards", "Schedule", "Log"] {
            let settings = self.settings(&[&key.to_lowercase()]);
            parts.extend((!settings.is_empty()).then(|| format!("## {key}\n\n{settings}")));
        }
        parts.join("\n\n") + "\n"
    }

    /// A list of the keys in a table, each with its value as the file spells it.
    fn settings(&self, keys: &[&str]) -> String {
        let table = self.text.value(keys).and_then(|table| table.get_ref().as_table());
        let entries = table.into_iter().flatten().filter(|(key, _)| !LOGINS.contains(&&**key.get_ref()));
        let lines = entries.map(|(key, value)| {
            let key: &str = key.get_ref();
            let shown = match value.get_ref() {
                DeValue::Table(_) => {
                    let inner = self.settings(&[keys, &[key]].concat());
                    return inner.lines().fold(format!("- {}:", escaped(key)), |all, line| all + "\n  " + line);
                }
                DeValue::String(text) => text,
                _ => &self.text.text[value.span()],
            };
            format!("- {}: {}", escaped(key), code(shown))
        });
        lines.collect::<Vec<_>>().join("\n")
    }
}

fn columns(schema: &Schema) -> String {
    let kind = |kind: Option<Kind>| kind.map_or("as found".into(), spelled);
    table(["Column", "Type"], schema.columns().iter().map(|column| [escaped(&column.name), kind(column.kind)]))
}

/// A field's type and limits, such as `decimal(18, 2), required`.
pub(super) fn field_type(field: &Field) -> String {
    let size = match (field.length, field.precision, field.scale) {
        (_, Some(precision), scale) => format!("({precision}, {})", scale.unwrap_or(0)),
        (Some(length), ..) if field.kind == Some(Kind::Text) => format!("({length})"),
        _ => String::new(),
    };
    format!(
        "{}{size}{}",
        stored_kind(field).map_or("any".into(), spelled),
        if field.required { ", required" } else { "" }
    )
}

/// The type that a field stores. One that reads text for itself, as a percent field does, shows it by its precision.
pub(super) fn stored_kind(field: &Field) -> Option<Kind> {
    field.kind.or(field.precision.map(|_| Kind::Number))
}

/// A setting as a job file spells it.
pub(super) fn spelled(setting: impl Serialize) -> String {
    serde_json::to_value(setting).ok().and_then(|value| value.as_str().map(str::to_owned)).unwrap_or_default()
}

fn table<const N: usize>(header: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let head = [header.map(str::to_owned), ["---"; N].map(str::to_owned)];
    head.into_iter().chain(rows).map(|row| format!("| {} |", row.join(" | "))).collect::<Vec<_>>().join("\n")
}

fn one_line(text: &str) -> String {
    text.trim().replace(char::is_control, " ")
}

/// Text that Markdown shows as it is.
fn escaped(text: &str) -> String {
    let line = one_line(text);
    let mut out = String::new();
    for (at, letter) in line.char_indices() {
        // Underscores within a word, as in `Amount__c`, mark nothing.
        let is_word = |side: Option<char>| side.is_some_and(char::is_alphanumeric);
        let is_inner = || {
            is_word(line[..at].trim_end_matches('_').chars().next_back())
                && is_word(line[at..].trim_start_matches('_').chars().next())
        };
        if "\\`*[]<>|&~#".contains(letter) || (letter == '_' && !is_inner()) {
            out.push('\\');
        }
        out.push(letter);
    }
    out
}

fn code(text: &str) -> String {
    let longest = text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let (fence, space) = ("`".repeat(longest + 1), if longest > 0 { " " } else { "" });
    format!("{fence}{space}{}{space}{fence}", one_line(text))
}
