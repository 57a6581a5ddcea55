//! A Pratt parser that recurses only as deep as the expression nests.

use std::ops::Range;

use super::token::{Token, Tokens};
use super::{Arithmetic, Comparison, Expr, Form};
use crate::Limits;
use crate::diagnostic::Mistake;

/// Boxed to keep the frames of the recursion small.
type Parsed<T> = Result<T, Box<Mistake>>;

/// How tightly operators bind, loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    None,
    Or,
    And,
    Compare,
    Concat,
    Sum,
    Product,
}

pub(crate) fn parse(text: &str, limits: &Limits) -> Result<Expr, Mistake> {
    if text.len() > limits.expression_bytes {
        let message = format!("the expression has {} bytes, and the limit is {}", text.len(), limits.expression_bytes);
        return Err(Mistake::new(0..0, message).help("keep a long list of values in a file, and join it"));
    }
    let mut parser =
        Parser { tokens: Tokens::new(text), token: Token::End, span: 0..0, end: 0, depth: 0, most: limits.depth };
    parser.whole().map_err(|mistake| *mistake)
}

struct Parser<'a> {
    tokens: Tokens<'a>,
    token: Token,
    span: Range<usize>,
    /// Where the token before this one ended.
    end: usize,
    depth: usize,
    most: usize,
}

impl Parser<'_> {
    fn whole(&mut self) -> Parsed<Expr> {
        self.advance()?;
        // A formula copied from a spreadsheet starts with =.
        self.take(&Token::Compare(Comparison::Equal))?;
        let expr = self.above(Binding::None)?;
        self.expect(&Token::End, "an operator, such as & to join text")?;
        Ok(expr)
    }

    /// An expression whose operators all bind more tightly than `floor`.
    fn above(&mut self, floor: Binding) -> Parsed<Expr> {
        let start = self.span.start;
        let mut left = self.operand()?;
        while self.binding() > floor {
            left = match self.binding() {
                Binding::Compare => self.comparison(left, start),
                binding => self.chain(left, start, binding),
            }?;
        }
        Ok(left)
    }

    fn binding(&self) -> Binding {
        match self.token {
            Token::Or => Binding::Or,
            Token::And => Binding::And,
            Token::Compare(_) | Token::In | Token::Not => Binding::Compare,
            Token::Ampersand => Binding::Concat,
            Token::Arithmetic(Arithmetic::Add | Arithmetic::Subtract) => Binding::Sum,
            Token::Arithmetic(_) => Binding::Product,
            _ => Binding::None,
        }
    }

    fn chain(&mut self, first: Expr, start: usize, binding: Binding) -> Parsed<Expr> {
        let (mut args, mut operators) = (vec![first], Vec::new());
        while self.binding() == binding {
            if let Token::Arithmetic(operator) = self.advance()? {
                operators.push(operator);
            }
            args.push(self.above(binding)?);
        }
        let form = match binding {
            Binding::Or => Form::Or,
            Binding::And => Form::And,
            Binding::Concat => Form::Concat,
            _ => Form::Arithmetic(operators),
        };
        Ok(self.since(start, form, args))
    }

    fn comparison(&mut self, left: Expr, start: usize) -> Parsed<Expr> {
        let mut args = vec![left];
        let negated = self.take(&Token::Not)?;
        let form = match self.token {
            Token::Compare(comparison) if !negated => {
                self.advance()?;
                args.push(self.above(Binding::Compare)?);
                Form::Compare(comparison)
            }
            _ => {
                self.expect(&Token::In, "`in`")?;
                args.append(&mut self.list()?);
                Form::In
            }
        };
        if self.binding() >= Binding::Compare {
            return Err(self.mistake("a comparison cannot go on", "join two comparisons with `and`, or add brackets"));
        }
        let compared = self.since(start, form, args);
        Ok(if negated { self.since(start, Form::Not, vec![compared]) } else { compared })
    }

    fn operand(&mut self) -> Parsed<Expr> {
        let start = self.span.start;
        let (form, args) = match &self.token {
            Token::Open => return self.bracketed(),
            Token::Not => (Form::Not, vec![self.nested(Binding::And)?]),
            Token::Arithmetic(Arithmetic::Subtract) => (Form::Negate, vec![self.nested(Binding::Product)?]),
            Token::Arithmetic(Arithmetic::Add) => (Form::Arithmetic(Vec::new()), vec![self.nested(Binding::Product)?]),
            _ => match self.word()? {
                call @ Form::Call(_) => (call, self.list()?),
                form => (form, Vec::new()),
            },
        };
        Ok(self.since(start, form, args))
    }

    fn word(&mut self) -> Parsed<Form> {
        let (span, unexpected) = (self.span.clone(), self.unexpected("a value"));
        match self.advance()? {
            Token::Literal(value) => Ok(Form::Literal(value)),
            Token::Column(reference) => Ok(Form::Column(reference)),
            Token::Name(name) if self.token == Token::Open => Ok(Form::Call(name)),
            Token::Name(name) => Err(Mistake::new(span, format!("{name} is not a value"))
                .help(format!("write [{name}] for a column, '{name}' for text, or {name}() for a function"))
                .into()),
            Token::And | Token::Or => Err(unexpected.help("write `and` and `or` between two conditions").into()),
            _ => Err(unexpected.into()),
        }
    }

    fn bracketed(&mut self) -> Parsed<Expr> {
        let inner = self.nested(Binding::None)?;
        self.expect(&Token::Close, "an operator or )")?;
        Ok(inner)
    }

    /// `(a, b, c)`
    fn list(&mut self) -> Parsed<Vec<Expr>> {
        self.expect(&Token::Open, "(")?;
        let mut items = Vec::new();
        self.descend()?;
        while !self.take(&Token::Close)? {
            if !items.is_empty() {
                self.expect(&Token::Comma, "a comma or )")?;
            }
            items.push(self.above(Binding::None)?);
        }
        self.depth -= 1;
        Ok(items)
    }

    /// What follows the token here, one level down.
    fn nested(&mut self, floor: Binding) -> Parsed<Expr> {
        self.descend()?;
        self.advance()?;
        let inner = self.above(floor);
        self.depth -= 1;
        inner
    }

    fn descend(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth > self.most {
            let message = format!("the expression nests more than {} levels deep", self.most);
            return Err(self.mistake(&message, "use switch() or a join in place of many nested if()"));
        }
        Ok(())
    }

    fn since(&self, start: usize, form: Form, args: Vec<Expr>) -> Expr {
        Expr { form, args, span: start..self.end }
    }

    fn advance(&mut self) -> Parsed<Token> {
        let (token, span) = self.tokens.read()?;
        self.end = std::mem::replace(&mut self.span, span).end;
        Ok(std::mem::replace(&mut self.token, token))
    }

    fn take(&mut self, token: &Token) -> Parsed<bool> {
        if self.token == *token { self.advance().map(|_| true) } else { Ok(false) }
    }

    fn expect(&mut self, token: &Token, wanted: &str) -> Parsed<()> {
        if self.take(token)? { Ok(()) } else { Err(self.unexpected(wanted).into()) }
    }

    fn unexpected(&self, wanted: &str) -> Mistake {
        let ending = if self.token == Token::End { ", but the expression ends" } else { "" };
        Mistake::new(self.span.clone(), format!("expected {wanted}{ending}"))
    }

    fn mistake(&self, message: &str, help: &str) -> Box<Mistake> {
        Mistake::new(self.span.clone(), message).help(help).into()
    }
}
