//! A mapping and a key for a sample, and the job file that says them.

use rowsync_core::sink::{Description, Field};
use rowsync_core::{Error, Found, Kind, Result, Schema};
use rowsync_expr::{Automap, Mapping, automap, column_ref};

use super::ends::quoted;
use super::sample::{Choice, Key, Sample};
use super::{Draft, Init, InitSource, InitTarget};
use crate::job_file::describe::{field_type, spelled, stored_kind};
use crate::job_file::parse::is_reserved;

/// What is known of the target.
pub(super) struct Target {
    pub description: Description,
    /// The only fields that can be the key, where not all can.
    pub keys: Option<Vec<String>>,
    /// Whether it takes an action with a key.
    pub takes_keys: bool,
}

/// The parts of a job file, as lines of TOML.
#[derive(Default)]
pub(super) struct Suggestion {
    source: Vec<String>,
    sync: Vec<String>,
    map: Vec<String>,
    mapped: usize,
    key: Option<String>,
    questions: Vec<String>,
}

impl Suggestion {
    pub fn new(init: &Init, sample: &Sample, target: &Target) -> Result<Self> {
        let schema = Schema::new(sample.columns.clone());
        let key = match init.key.as_ref().map(|name| (name, schema.find(name))) {
            Some((_, Found::One(at))) => Key::Column(at),
            Some((name, _)) => {
                let names: Vec<_> = schema.names().map(quoted).collect();
                let message = format!("the key {name:?} is not one of the source's columns: {}", names.join(", "));
                return Err(Error::fix_job("MISSING_COLUMN", message));
            }
            None => sample.key(),
        };
        let Automap { matched, unmatched, .. } = automap(&schema, &target.description, &Mapping::new(), &[]);
        let place = |column: &str| if let Found::One(at) = schema.find(column) { Some(at) } else { None };
        let mut pairs: Vec<_> =
            matched.into_iter().filter_map(|(column, name)| Some((place(&column)?, name))).collect();

        let mut this = Self::default();
        this.choose_key(key, &mut pairs, target, sample);
        let (mut numbers, mut dates) = (Vec::new(), Vec::new());
        for (at, name) in &pairs {
            let field = target.description.fields.iter().find(|field| field.name == *name);
            let (value, kind) = value(sample, *at, field, this.key.as_ref() == Some(name));
            match kind {
                Some(Kind::Number) => numbers.push(*at),
                Some(Kind::Date | Kind::DateTime | Kind::Instant) => dates.push(*at),
                _ => {}
            }
            let note = field.filter(|field| field.kind.is_some()).map(|field| format!("  # {}", field_type(field)));
            this.map.push(format!("{} = {}{}", toml_key(name), quoted(&value), note.unwrap_or_default()));
        }
        this.mapped = pairs.len();

        let is_paired = |column: &str| pairs.iter().any(|(at, _)| Some(*at) == place(column));
        let left: Vec<_> = unmatched.iter().filter(|left| !is_paired(&left.column)).collect();
        this.map
            .extend((!left.is_empty()).then(|| "\n# These source columns have no target column of their name.".into()));
        for left in left {
            let name = left.suggestions.first().map_or("?".into(), |name| toml_key(name));
            this.map.push(format!("# {name} = {}", quoted(&column_ref(&left.column))));
        }
        let is_owed = |field: &&Field| field.required && pairs.iter().all(|(_, name)| *name != field.name);
        for field in target.description.fields.iter().filter(is_owed) {
            let todo = this.ask(format!("map {}, which the target requires", quoted(&field.name)));
            this.map.push(todo);
        }

        this.set("decimal", sample.decimal(&numbers), "\".\" or \",\"", "numbers");
        this.set("date_order", sample.date_order(&dates), "\"mdy\" or \"dmy\"", "dates");
        Ok(this)
    }

    fn choose_key(&mut self, key: Key, pairs: &mut Vec<(usize, String)>, target: &Target, sample: &Sample) {
        if !target.takes_keys {
            return self.sync.push("action = \"replace\"".into());
        }
        self.sync.push("action = \"upsert\"  # or \"update\", \"append\", \"replace\"".into());
        let at = if let Key::Column(at) = key { Some(at) } else { None };
        let can_be_key = |name: &String| target.keys.as_ref().is_none_or(|keys| keys.contains(name));
        self.key = pairs.iter().find(|(own, name)| Some(*own) == at && can_be_key(name)).map(|(_, name)| name.clone());

        // An object's one free external id is there to hold the source's.
        let is_free = |name: &&String| name.ends_with("__c") && pairs.iter().all(|(_, taken)| taken != *name);
        let free: Vec<_> = target.keys.iter().flatten().filter(is_free).collect();
        if let (None, Some(at), [only]) = (&self.key, at, &free[..]) {
            self.key = Some((*only).clone());
            pairs.insert(0, (at, (*only).clone()));
        }
        let line = match (&self.key, key) {
            (Some(key), _) => format!("key = {}  # the target column that tells rows apart", quoted(key)),
            (None, Key::Column(at)) => {
                let among = target.keys.as_ref().map(|keys| format!(" (one of: {})", keys.join(", ")));
                let (column, among) = (quoted(&sample.columns[at].name), among.unwrap_or_default());
                self.ask(format!(
                    "map {column}, which tells rows apart, to a target column{among}, and set `key` to that"
                ))
            }
            (None, Key::Flawed { at, blanks, repeats }) => {
                let flaws = [(blanks, "is blank"), (repeats, "repeats an earlier value")].into_iter();
                let flaws = flaws.filter(|(rows, _)| *rows > 0);
                let flaws: Vec<_> = flaws
                    .map(|(rows, flaw)| format!("{flaw} in {rows} row{}", if rows == 1 { "" } else { "s" }))
                    .collect();
                let (column, flaws) = (quoted(&sample.columns[at].name), flaws.join(" and "));
                self.ask(format!("set `key`. {column} is named like one, but it {flaws}"))
            }
            (None, Key::None) => {
                self.ask("set `key` to the target column, or a list of them, that tells rows apart".into())
            }
        };
        self.sync.push(line);
        self.sync.push("on_removed = \"keep\"  # or \"delete\", or { mark = { Active = \"false\" } }".into());
    }

    fn set(&mut self, key: &str, choice: Choice<impl serde::Serialize>, values: &str, what: &str) {
        let line = match choice {
            Choice::Unneeded => return,
            Choice::One(value) => format!("{key} = {}", quoted(&spelled(value))),
            Choice::Unclear => self.ask(format!("set `{key}` to {values}, as the {what} can be read either way")),
        };
        self.source.push(line);
    }

    fn ask(&mut self, question: String) -> String {
        let line = format!("# TODO: {question}");
        self.questions.push(question);
        line
    }

    pub fn write(mut self, init: &Init, name: &str) -> Draft {
        if matches!(init.source, InitSource::File { .. }) {
            self.source.push("# max_age = \"26h\"  # blocks a run when the export is older".into());
        }
        let target = init.target.as_ref().map(InitTarget::table).unwrap_or_else(|| {
            self.ask("add [target.sheet] or [target.salesforce]".into())
                + "\n# [target.sheet]\n# spreadsheet = \"https://docs.google.com/spreadsheets/d/ID/edit\"\n\n"
        });
        let lines = |lines: &[String]| lines.iter().map(|line| format!("{line}\n")).collect::<String>();
        let (source, sync, map) = (init.source.table(&lines(&self.source)), lines(&self.sync), lines(&self.map));
        let name = quoted(name);
        let text = format!(
            "# A rowsync job. Paths are relative to this file.\n\n\
             name = {name}  # its state is kept under this, so give a copy of the file another\n\
             # filter = \"[Status] <> 'test'\"  # syncs only the rows that meet it\n\n{source}{target}[sync]\n{sync}\n\
             # Target column = expression. Columns that are not listed are left as they are.\n[map]\n{map}{UNATTENDED}"
        );
        Draft { text, mapped: self.mapped, key: self.key, questions: self.questions }
    }
}

const UNATTENDED: &str = r#"
# [schedule]  # for `rowsync serve`
# every = "1h"

# [notify]
# webhook = { env = "HOOK_URL" }
# when = "failure"
"#;

/// A column's expression, and the type that it ends up as. A field with a type converts by itself.
fn value(sample: &Sample, at: usize, field: Option<&Field>, is_key: bool) -> (String, Option<Kind>) {
    let column = column_ref(&sample.columns[at].name);
    match field.and_then(stored_kind) {
        Some(kind) => (column, Some(kind)),
        None => match sample.kind(at).filter(|_| !is_key) {
            Some(Kind::Number) => (format!("number({column})"), Some(Kind::Number)),
            Some(kind @ (Kind::Date | Kind::DateTime)) => (format!("{}({column})", spelled(kind)), Some(kind)),
            Some(Kind::Bool) => (format!("bool({column})"), None),
            _ => (column, None),
        },
    }
}

fn toml_key(name: &str) -> String {
    let is_bare = !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    if is_bare && !is_reserved(name) { name.to_owned() } else { quoted(name) }
}
