//! SOQL's tokens.

use crate::salesforce::error::ApiError;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    /// A name, a keyword, a number or a date.
    Word,
    /// A string, with its quotes and escapes.
    Quoted,
    Symbol,
}

#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub class: Class,
    pub text: &'a str,
    pub offset: usize,
}

/// A character of a string, or one of `LIKE`'s wildcards.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Glyph {
    Is(char),
    AnyOne,
    AnyRun,
}

pub(super) fn malformed(message: impl Into<String>) -> ApiError {
    ApiError::bad("MALFORMED_QUERY", message)
}

pub(super) fn tokens(soql: &str) -> Result<Vec<Token<'_>>, ApiError> {
    let in_word = |c: char| c.is_ascii_alphanumeric() || "_.:+-".contains(c);
    let mut tokens = Vec::new();
    let mut rest = soql.trim_start();
    while let Some(first) = rest.chars().next() {
        let (class, length) = if first == '\'' {
            (Class::Quoted, quoted_length(rest)?)
        } else if in_word(first) {
            (Class::Word, rest.find(|c| !in_word(c)).unwrap_or(rest.len()))
        } else {
            let symbols = ["!=", "<>", "<=", ">=", "=", "<", ">", "(", ")", ","];
            let symbol = symbols.into_iter().find(|symbol| rest.starts_with(symbol));
            (Class::Symbol, symbol.ok_or_else(|| malformed(format!("unexpected token: '{first}'")))?.len())
        };
        tokens.push(Token { class, text: &rest[..length], offset: soql.len() - rest.len() });
        rest = rest[length..].trim_start();
    }
    Ok(tokens)
}

fn quoted_length(text: &str) -> Result<usize, ApiError> {
    let mut bytes = text.bytes().enumerate().skip(1);
    while let Some((offset, byte)) = bytes.next() {
        match byte {
            b'\'' => return Ok(offset + 1),
            b'\\' => drop(bytes.next()),
            b'\n' | b'\r' => break,
            _ => {}
        }
    }
    Err(malformed("mismatched character, expecting '''"))
}

/// The content of a quoted token. Wildcards, and their escapes, exist only in a `pattern`.
pub(super) fn unquote(quoted: &str, pattern: bool) -> Result<Vec<Glyph>, ApiError> {
    let mut chars = quoted[1..quoted.len() - 1].chars();
    let mut glyphs = Vec::new();
    while let Some(c) = chars.next() {
        glyphs.push(match c {
            '%' if pattern => Glyph::AnyRun,
            '_' if pattern => Glyph::AnyOne,
            '\\' => Glyph::Is(
                escape(&mut chars, pattern)
                    .ok_or_else(|| malformed("Invalid string literal: illegal character sequence"))?,
            ),
            _ => Glyph::Is(c),
        });
    }
    if glyphs.len() > 4000 {
        return Err(malformed("A string literal cannot be longer than 4000 characters"));
    }
    Ok(glyphs)
}

fn escape(chars: &mut std::str::Chars, pattern: bool) -> Option<char> {
    Some(match chars.next()?.to_ascii_lowercase() {
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'b' => '\u{8}',
        'f' => '\u{c}',
        'u' => char::from_u32((0..4).try_fold(0, |code, _| Some(code * 16 + chars.next()?.to_digit(16)?))?)?,
        c @ ('\'' | '"' | '\\') => c,
        c @ ('%' | '_') if pattern => c,
        _ => return None,
    })
}
