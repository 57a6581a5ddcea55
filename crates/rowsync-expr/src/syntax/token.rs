//! Cutting an expression into words and signs.

use std::ops::Range;

use rowsync_core::{Locale, Value};

use super::{Arithmetic, Comparison, Reference};
use crate::diagnostic::Mistake;

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Token {
    Literal(Value<'static>),
    Column(Reference),
    Name(String),
    Arithmetic(Arithmetic),
    Compare(Comparison),
    Ampersand,
    And,
    Or,
    Not,
    In,
    Open,
    Close,
    Comma,
    End,
}

/// A sign comes before those that it starts with.
const SIGNS: &[(&str, Token)] = &[
    ("<>", Token::Compare(Comparison::Unequal)),
    ("<=", Token::Compare(Comparison::AtMost)),
    (">=", Token::Compare(Comparison::AtLeast)),
    ("<", Token::Compare(Comparison::Less)),
    (">", Token::Compare(Comparison::Greater)),
    ("=", Token::Compare(Comparison::Equal)),
    ("+", Token::Arithmetic(Arithmetic::Add)),
    ("-", Token::Arithmetic(Arithmetic::Subtract)),
    ("*", Token::Arithmetic(Arithmetic::Multiply)),
    ("/", Token::Arithmetic(Arithmetic::Divide)),
    ("&", Token::Ampersand),
    ("(", Token::Open),
    (")", Token::Close),
    (",", Token::Comma),
];

/// What people bring from other languages and from word processors.
const FOREIGN: [(&[&str], &str); 7] = [
    (&["=="], "write = to compare"),
    (&["!="], "write <> for \"is not\""),
    (&["&&"], "write `and`"),
    (&["||"], "write `or`, or & to join text"),
    (&["%"], "use mod(number, divisor), or write a percentage as 0.05"),
    (&[";"], "separate arguments with commas"),
    (&["‘", "’", "“", "”"], "put text between straight quotes: 'text'"),
];

fn in_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Whether an expression can spell this as the name of a join or a function.
pub(crate) fn is_name(text: &str) -> bool {
    text.chars().all(in_name) && text.starts_with(|c: char| !c.is_ascii_digit())
}

pub(super) struct Tokens<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, at: 0 }
    }

    pub fn read(&mut self) -> Result<(Token, Range<usize>), Mistake> {
        self.take_while(char::is_whitespace);
        let start = self.at;
        let token = match self.rest().chars().next() {
            None => Token::End,
            Some(quote @ ('\'' | '"')) => Token::Literal(self.enclosed(quote)?.into()),
            Some('[') => Token::Column(Reference { join: None, name: self.enclosed(']')? }),
            Some('0'..='9' | '.') => self.number()?,
            Some(first) if in_name(first) => self.word()?,
            Some(first) => self.sign(first)?,
        };
        Ok((token, start..self.at))
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let taken = &rest[..rest.len() - rest.trim_start_matches(wanted).len()];
        self.at += taken.len();
        taken
    }

    fn take(&mut self, wanted: char) -> bool {
        let found = self.rest().starts_with(wanted);
        self.at += if found { wanted.len_utf8() } else { 0 };
        found
    }

    /// What stands between the mark here and `close`, which is doubled to stand for itself.
    fn enclosed(&mut self, close: char) -> Result<String, Mistake> {
        let start = self.at;
        self.at += 1;
        let mut inside = String::new();
        loop {
            inside.push_str(self.take_while(|c| c != close));
            if !self.take(close) {
                return Err(Mistake::new(start..self.at, format!("this is never closed with {close}"))
                    .help(format!("add the {close}. Inside, write {close}{close} for the character itself")));
            }
            if !self.take(close) {
                return Ok(inside);
            }
            inside.push(close);
        }
    }

    fn number(&mut self) -> Result<Token, Mistake> {
        let start = self.at;
        let in_number = |c| in_name(c) || c == '.';
        if self.take_while(in_number).ends_with(['e', 'E']) && (self.take('-') || self.take('+')) {
            self.take_while(in_number);
        }
        match Value::from(&self.text[start..self.at]).to_number(&Locale::default()) {
            Ok(number) => Ok(Token::Literal(number.into())),
            Err(_) => Err(Mistake::new(start..self.at, "this is not a number of at most 28 digits")
                .help("write a number as 1234.5, and put text in quotes")),
        }
    }

    fn word(&mut self) -> Result<Token, Mistake> {
        let start = self.at;
        let word = self.take_while(in_name);
        if self.take('.') {
            if !self.rest().starts_with('[') {
                let name = self.take_while(in_name);
                return Err(Mistake::new(start..self.at, "a column's name goes in square brackets")
                    .help(format!("write {word}.[{name}]")));
            }
            return Ok(Token::Column(Reference { join: Some(word.to_owned()), name: self.enclosed(']')? }));
        }
        Ok(match word.to_ascii_lowercase().as_str() {
            "true" => Token::Literal(true.into()),
            "false" => Token::Literal(false.into()),
            "blank" => Token::Literal(Value::Blank),
            "and" => Token::And,
            "or" => Token::Or,
            "not" => Token::Not,
            "in" => Token::In,
            _ => Token::Name(word.to_owned()),
        })
    }

    fn sign(&mut self, first: char) -> Result<Token, Mistake> {
        let rest = self.rest();
        let unknown = |sign: &str| Mistake::new(self.at..self.at + sign.len(), format!("{sign:?} has no meaning here"));
        for (signs, help) in FOREIGN {
            if let Some(sign) = signs.iter().find(|sign| rest.starts_with(**sign)) {
                return Err(unknown(sign).help(help));
            }
        }
        let found = SIGNS.iter().find(|(sign, _)| rest.starts_with(sign));
        let (sign, token) = found.ok_or_else(|| unknown(&rest[..first.len_utf8()]))?;
        self.at += sign.len();
        Ok(token.clone())
    }
}
