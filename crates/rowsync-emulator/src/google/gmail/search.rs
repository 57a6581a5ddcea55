//! Gmail's search syntax: terms, `-`, `OR`, quotes and brackets.

use std::iter::Peekable;
use std::time::SystemTime;

use jiff::Timestamp;
use jiff::civil::Date;

use super::Mail;
use crate::google::USER;
use crate::google::error::{Error, Result};

const MAX_NESTING: usize = 32;
const DAY: i64 = 86_400;

pub(super) enum Search {
    All(Vec<Search>),
    Any(Vec<Search>),
    Not(Box<Search>),
    Term(Box<dyn Fn(&Mail) -> bool>),
}

impl Search {
    pub fn parse(text: &str, now: SystemTime) -> Result<Self> {
        let now = Timestamp::try_from(now).unwrap_or_default().as_second();
        Parser { words: words(text).into_iter().peekable(), now }.all("", 0)
    }

    pub fn matches(&self, mail: &Mail) -> bool {
        match self {
            Self::All(parts) => parts.iter().all(|part| part.matches(mail)),
            Self::Any(parts) => parts.iter().any(|part| part.matches(mail)),
            Self::Not(part) => !part.matches(mail),
            Self::Term(test) => test(mail),
        }
    }
}

/// Splits at spaces and around brackets, but not inside quotes.
fn words(text: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut quoted = false;
    for c in text.chars() {
        quoted ^= c == '"';
        match words.last_mut() {
            Some(word) if quoted || !(c.is_whitespace() || "(){}".contains(c)) => word.push(c),
            _ => words.extend([c.to_string(), String::new()]),
        }
    }
    words.retain(|word| !word.trim().is_empty());
    words
}

struct Parser {
    words: Peekable<std::vec::IntoIter<String>>,
    now: i64,
}

impl Parser {
    /// Terms up to a closing bracket. Those without an operator take `operator`.
    fn list(&mut self, operator: &str, depth: usize) -> Result<Vec<Search>> {
        if depth > MAX_NESTING {
            return Err(Error::invalid("Invalid query"));
        }
        let mut terms = Vec::new();
        while let Some(word) = self.words.next().filter(|word| depth == 0 || (word != ")" && word != "}")) {
            let mut options = vec![self.term(&word, operator, depth)?];
            while self.words.next_if_eq("OR").is_some() {
                let word = self.words.next().unwrap_or_default();
                options.push(self.term(&word, operator, depth)?);
            }
            terms.push(Search::Any(options));
        }
        Ok(terms)
    }

    fn all(&mut self, operator: &str, depth: usize) -> Result<Search> {
        self.list(operator, depth).map(Search::All)
    }

    fn term(&mut self, word: &str, inherited: &str, depth: usize) -> Result<Search> {
        let positive = word.trim_start_matches('-');
        let (operator, value) =
            positive.split_once(':').filter(|(name, _)| !name.contains('"')).unwrap_or((inherited, positive));
        let bracket = |next: &String| value.is_empty() && (next == "(" || next == "{");
        let search = match self.words.next_if(bracket).as_deref().unwrap_or(value) {
            "(" => self.all(operator, depth + 1)?,
            "{" => Search::Any(self.list(operator, depth + 1)?),
            "AND" => Search::All(Vec::new()),
            value => self.test(&operator.to_lowercase(), value.replace('"', "").to_lowercase())?,
        };
        Ok(if positive == word { search } else { Search::Not(Box::new(search)) })
    }

    fn test(&self, operator: &str, value: String) -> Result<Search> {
        let unsupported = || Error::unsupported(&format!("the search term {operator}:{value}"));
        let since = |bound: Option<i64>, after: bool| {
            let bound = bound.ok_or_else(unsupported)?;
            Ok(Search::Term(Box::new(move |mail| (mail.timestamp().as_second() >= bound) == after)))
        };
        let within = |text: &str, value: &str| text.to_lowercase().contains(value);
        Ok(Search::Term(match (operator, value.as_str()) {
            ("after" | "before", _) => return since(instant(&value), operator == "after"),
            ("newer_than" | "older_than", _) => {
                return since(age(&value).map(|age| self.now - age), operator == "newer_than");
            }
            // Gmail matches a display name too, so `from:` proves nothing about the sender.
            ("from", _) => Box::new(move |mail| within(&mail.from, &value)),
            ("to", _) => Box::new(move |_| value == "me" || within(USER, &value)),
            ("subject", _) => Box::new(move |mail| has_words(&mail.subject, &value)),
            ("filename", _) => Box::new(move |mail| mail.attachments.iter().any(|file| has_words(&file.name, &value))),
            ("has", "attachment") => Box::new(|mail| !mail.attachments.is_empty()),
            ("in" | "label", _) => Box::new(move |mail| value == "anywhere" || mail.label.eq_ignore_ascii_case(&value)),
            ("", _) => Box::new(move |mail| {
                let names = mail.attachments.iter().map(|file| &file.name);
                [&mail.from, &mail.subject, &mail.text].into_iter().chain(names).any(|text| has_words(text, &value))
            }),
            _ => return Err(unsupported()),
        }))
    }
}

/// Whether `text` has the whole words of `phrase` in a row, whatever their case and punctuation.
fn has_words(text: &str, phrase: &str) -> bool {
    let spaced = |text: &str| {
        let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        words.fold(String::from(" "), |all, word| all + &word.to_lowercase() + " ")
    };
    spaced(text).contains(&spaced(phrase))
}

/// Epoch seconds, or a date, which means midnight in Pacific Standard Time.
fn instant(value: &str) -> Option<i64> {
    value.parse().ok().or_else(|| {
        let date = Date::strptime("%Y/%m/%d", value.replace('-', "/")).ok()?;
        Some(date.duration_since(Date::constant(1970, 1, 1)).as_secs() + 8 * 3600)
    })
}

fn age(value: &str) -> Option<i64> {
    let units = [('h', 3600), ('d', DAY), ('m', 30 * DAY), ('y', 365 * DAY)];
    units
        .into_iter()
        .find_map(|(unit, seconds)| Some(i64::from(value.strip_suffix(unit)?.parse::<u32>().ok()?) * seconds))
}
