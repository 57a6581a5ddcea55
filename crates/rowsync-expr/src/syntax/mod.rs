//! An expression's text, as a tree.

mod parser;
mod token;

use std::ops::Range;

use rowsync_core::Value;

pub(crate) use parser::parse;
pub(crate) use token::is_name;
use token::{Token, Tokens};

/// A part of an expression. A chain such as `a + b - c` is one part, so the tree is only as deep as its brackets.
#[derive(Debug)]
pub(crate) struct Expr {
    pub form: Form,
    pub args: Vec<Expr>,
    pub span: Range<usize>,
}

#[derive(Debug)]
pub(crate) enum Form {
    Literal(Value<'static>),
    Column(Reference),
    Call(String),
    /// One operator between each two arguments.
    Arithmetic(Vec<Arithmetic>),
    Compare(Comparison),
    Concat,
    In,
    And,
    Or,
    Not,
    Negate,
}

/// `[name]` or `join.[name]`.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Reference {
    pub join: Option<String>,
    pub name: String,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Comparison {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

/// The expression that reads the column of this name: `[name]`, with each `]` doubled.
pub fn column_ref(name: &str) -> String {
    format!("[{}]", name.replace(']', "]]"))
}

/// The columns that an expression names, as far as it can be read.
pub(crate) fn references(text: &str) -> impl Iterator<Item = Reference> {
    let mut tokens = Tokens::new(text);
    let until_end = std::iter::from_fn(move || tokens.read().ok().filter(|(token, _)| *token != Token::End));
    until_end.filter_map(|(token, _)| if let Token::Column(reference) = token { Some(reference) } else { None })
}
