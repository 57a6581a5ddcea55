//! Formulas as tokens. A relative reference is kept as an offset from its cell, so a copied or sorted
//! formula needs no rewriting.

use std::sync::Arc;

use super::a1;
use super::area::{Axis, Shift, Span};
use super::content::CellError;
use super::sheet::same_name;

/// `[row, column]`
pub type Position = [usize; 2];

#[derive(Clone, Copy, Debug, PartialEq)]
struct Coordinate {
    value: i64,
    fixed: bool,
}

impl Coordinate {
    fn new(index: usize, fixed: bool, origin: usize) -> Self {
        Self { value: index as i64 - if fixed { 0 } else { origin as i64 }, fixed }
    }

    /// `None` if a copy has pushed the reference off the top or the left of the grid.
    fn index(self, origin: usize) -> Option<usize> {
        (self.value + if self.fixed { 0 } else { origin as i64 }).try_into().ok()
    }
}

type Ends = [Option<Coordinate>; 2];

#[derive(Clone, Debug)]
pub struct Reference {
    pub tab: Option<Arc<str>>,
    /// The two ends on each axis.
    axes: [Ends; 2],
    range: bool,
}

impl Reference {
    pub fn span(&self, axis: Axis, at: Position) -> Option<Span> {
        let index = |end: Option<Coordinate>| end.map_or(Some(None), |end| end.index(at[axis as usize]).map(Some));
        let [from, to] = self.axes[axis as usize];
        Some(a1::between(index(from)?, index(to)?))
    }

    fn text(&self, at: Position) -> Option<String> {
        let mut text = self.tab.as_ref().map(|title| a1::quote(title) + "!").unwrap_or_default();
        for end in 0..=usize::from(self.range) {
            text += if end == 1 { ":" } else { "" };
            for axis in [1, 0] {
                let Some(coordinate) = self.axes[axis][end] else { continue };
                let index = coordinate.index(at[axis])?;
                text += if coordinate.fixed { "$" } else { "" };
                text += &if axis == 0 { (index + 1).to_string() } else { a1::letters(index) };
            }
        }
        Some(text)
    }
}

#[derive(Clone, Debug)]
pub enum Token {
    Reference(Reference),
    /// A number, or the name of a function, a boolean or a range.
    Word(Arc<str>),
    Text(Arc<str>),
    Error(CellError),
    Symbol(char),
}

#[derive(Clone, Debug)]
pub struct Formula(pub Vec<Token>);

impl Formula {
    /// Never fails: a formula that makes no sense is stored, and shows `#ERROR!`.
    pub fn parse(text: &str, at: Position) -> Self {
        let mut rest = text;
        let mut tokens = Vec::new();
        while let Some(first) = rest.chars().next() {
            let error = CellError::LITERALS.into_iter().find(|error| first == '#' && rest.starts_with(error.words().0));
            let (token, tail) = if let Some((text, tail)) = a1::unquote(rest, '"') {
                (Token::Text(text.into()), tail)
            } else if let Some(error) = error {
                (Token::Error(error), &rest[error.words().0.len()..])
            } else if let Some((reference, tail)) = reference(rest, at) {
                (Token::Reference(reference), tail)
            } else {
                match word(rest) {
                    ("", _) => (Token::Symbol(first), &rest[first.len_utf8()..]),
                    (word, tail) => (Token::Word(word.into()), tail),
                }
            };
            tokens.push(token);
            rest = tail;
        }
        Self(tokens)
    }

    pub fn text(&self, at: Position) -> String {
        let text = |token: &Token| match token {
            Token::Reference(reference) => reference.text(at).unwrap_or_else(|| "#REF!".into()),
            Token::Word(word) => word.to_string(),
            Token::Text(text) => format!("\"{}\"", text.replace('"', "\"\"")),
            Token::Error(error) => error.words().0.into(),
            Token::Symbol(symbol) => symbol.to_string(),
        };
        self.0.iter().map(text).collect()
    }

    /// The formula with some references replaced, or `None` if `change` replaced none.
    fn rewritten(&self, change: impl Fn(&Reference) -> Option<Token>) -> Option<Self> {
        let mut copy = None;
        for (index, token) in self.0.iter().enumerate() {
            if let Token::Reference(reference) = token
                && let Some(new) = change(reference)
            {
                copy.get_or_insert_with(|| self.clone()).0[index] = new;
            }
        }
        copy
    }

    pub fn renamed(&self, old: &str, new: &str) -> Option<Self> {
        self.rewritten(|reference| {
            same_name(reference.tab.as_ref()?, old)
                .then(|| Token::Reference(Reference { tab: Some(new.into()), ..*reference }))
        })
    }

    /// The formula at `at` after a shift of the tab `title`, which is its own tab if `local`.
    pub fn shifted(&self, at: Position, local: bool, title: &str, axis: Axis, shift: Shift) -> Option<Self> {
        let here = at[axis as usize];
        let there = if local { shift.index(here)? } else { here };
        self.rewritten(|reference| {
            let span = reference.span(axis, at)?;
            let affected = reference.tab.as_ref().map_or(local, |tab| same_name(tab, title));
            let Some(span) = (if affected { shift.span(span) } else { Some(span) }) else {
                return Some(Token::Error(CellError::Reference));
            };
            let [from, to] = reference.axes[axis as usize];
            let last = span.end.map_or(span.first(), |end| end - 1);
            let ends = [
                from.map(|from| Coordinate::new(span.first(), from.fixed, there)),
                to.map(|to| Coordinate::new(last, to.fixed, there)),
            ];
            (ends != [from, to]).then(|| {
                let mut moved = reference.clone();
                moved.axes[axis as usize] = ends;
                Token::Reference(moved)
            })
        })
    }
}

fn word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_alphanumeric() && !"_.$".contains(c)).unwrap_or(text.len()))
}

fn reference(text: &str, at: Position) -> Option<(Reference, &str)> {
    let (title, after) = a1::unquote(text, '\'').unwrap_or_else(|| (word(text).0.into(), word(text).1));
    let (tab, text) = after.strip_prefix('!').map_or((None, text), |cells| (Some(title.into()), cells));
    let (first, rest) = word(text);
    let from = a1::corner(first)?;
    let (to, rest, range) = match rest.strip_prefix(':').map(word) {
        Some((second, rest)) => (a1::corner(second).filter(|to| a1::is_range(from, *to))?, rest, true),
        None if from.contains(&None) || rest.starts_with('(') => return None,
        None => (from, rest, false),
    };
    let ends = |axis: usize| {
        [from[axis], to[axis]].map(|line| line.map(|(index, fixed)| Coordinate::new(index, fixed, at[axis])))
    };
    Some((Reference { tab, axes: [ends(0), ends(1)], range }, rest))
}
