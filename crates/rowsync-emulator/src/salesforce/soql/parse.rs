//! From tokens to a query that is checked against the schema.

use std::cmp::Ordering;
use std::collections::HashSet;

use serde_json::Value;

use super::lex::{Class, Glyph, Token, malformed, tokens, unquote};
use super::run::{Filter, Path, Query, Sort, Test};
use crate::salesforce::error::ApiError;
use crate::salesforce::field::{Field, Kind};
use crate::salesforce::id;
use crate::salesforce::store::Store;
use crate::salesforce::value::{fold, from_text};

type Parsed<T> = Result<T, ApiError>;

const HINT: &str = "Please reference your WSDL or the describe call for the appropriate names.";

struct Parser<'a> {
    soql: &'a str,
    store: &'a Store,
    tokens: Vec<Token<'a>>,
    next: usize,
    table: usize,
}

pub(super) fn parse(store: &Store, soql: &str) -> Parsed<Query> {
    if soql.chars().count() > 100_000 {
        return Err(malformed("SOQL statements cannot be longer than 100000 characters"));
    }
    Parser { soql, store, tokens: tokens(soql)?, next: 0, table: 0 }.query()
}

impl<'a> Parser<'a> {
    fn query(&mut self) -> Parsed<Query> {
        self.expect("SELECT")?;
        let names = if self.eat_all(&["COUNT", "(", ")"]) { Vec::new() } else { self.list(Self::word)? };
        self.expect("FROM")?;
        let object = self.word()?;
        let table = self.store.named(object.text).filter(|&table| self.store.tables[table].object.queryable);
        self.table = table.ok_or_else(|| {
            self.error_at(object, "INVALID_TYPE", &format!("sObject type '{}' is not supported. {HINT}", object.text))
        })?;
        let mut select = Vec::new();
        for name in names {
            let path = self.path(name)?;
            if select.contains(&path) {
                return Err(self.error_at(name, "INVALID_FIELD", &format!("duplicate field selected: {}", name.text)));
            }
            select.push(path);
        }
        let filter = if self.eat("WHERE") { self.filter(0)? } else { Filter::All(Vec::new()) };
        let order = if self.eat_all(&["ORDER", "BY"]) { self.list(Self::sort)? } else { Vec::new() };
        let limit = if self.eat("LIMIT") { self.count()? } else { usize::MAX };
        let offset = if self.eat("OFFSET") { self.count()? } else { 0 };
        if offset > 2000 {
            return Err(ApiError::bad("NUMBER_OUTSIDE_VALID_RANGE", "Maximum SOQL offset allowed is 2000"));
        }
        if self.next < self.tokens.len() {
            return Err(self.unexpected());
        }
        Ok(Query { table: self.table, select, filter, order, limit, offset })
    }

    /// SOQL has no precedence: `AND` and `OR` cannot be mixed without parentheses.
    fn filter(&mut self, depth: usize) -> Parsed<Filter> {
        let mut terms = vec![self.term(depth)?];
        while self.eat("AND") {
            terms.push(self.term(depth)?);
        }
        if terms.len() > 1 {
            return Ok(Filter::All(terms));
        }
        while self.eat("OR") {
            terms.push(self.term(depth)?);
        }
        Ok(Filter::Any(terms))
    }

    fn term(&mut self, depth: usize) -> Parsed<Filter> {
        if depth > 100 {
            return Err(ApiError::bad("QUERY_TOO_COMPLICATED", "The conditions are nested too deeply"));
        }
        if self.eat("NOT") {
            return Ok(Filter::Not(Box::new(self.term(depth + 1)?)));
        }
        if self.eat("(") {
            let inner = self.filter(depth + 1)?;
            self.expect(")")?;
            return Ok(inner);
        }
        let (path, field) = self.filterable()?;
        let orders = [
            ("<", Ordering::Less, false),
            ("<=", Ordering::Less, true),
            (">", Ordering::Greater, false),
            (">=", Ordering::Greater, true),
        ];
        let (test, negated) =
            if let Some((_, side, or_equal)) = orders.into_iter().find(|(symbol, ..)| self.eat(symbol)) {
                (Test::Beyond { bound: self.literal(field)?, side, or_equal }, false)
            } else if self.eat("LIKE") {
                (Test::Like(self.pattern(field)?), false)
            } else if self.eat("=") {
                (self.equal(field)?, false)
            } else if self.eat("!=") || self.eat("<>") {
                (self.equal(field)?, true)
            } else {
                let negated = self.eat("NOT");
                self.expect("IN")?;
                self.expect("(")?;
                let values = self.list(|parser| parser.literal(field))?;
                self.expect(")")?;
                (Test::In(values.iter().map(|value| fold(field, value)).collect()), negated)
            };
        let filter = Filter::Test(path, test);
        Ok(if negated { Filter::Not(Box::new(filter)) } else { filter })
    }

    fn equal(&mut self, field: &Field) -> Parsed<Test> {
        Ok(Test::In(HashSet::from([fold(field, &self.literal(field)?)])))
    }

    fn pattern(&mut self, field: &Field) -> Parsed<Vec<Glyph>> {
        let token = self.take(Class::Quoted)?;
        if !field.kind.is_text() {
            return Err(self.error_at(
                token,
                "INVALID_QUERY_FILTER_OPERATOR",
                &format!("invalid operator on {} field", field.type_name),
            ));
        }
        unquote(&token.text.to_lowercase(), true)
    }

    fn literal(&mut self, field: &Field) -> Parsed<Value> {
        if self.eat("NULL") {
            return Ok(Value::Null);
        }
        let token = self.take(Class::Quoted).or_else(|_| self.word())?;
        let needs_quotes = field.kind.is_text() || field.kind == Kind::Id;
        let value = match token.class {
            Class::Quoted if needs_quotes => {
                let glyphs = unquote(token.text, false)?.into_iter();
                let text: String =
                    glyphs.filter_map(|glyph| if let Glyph::Is(c) = glyph { Some(c) } else { None }).collect();
                if field.kind != Kind::Id || text.is_empty() {
                    return Ok(text.into());
                }
                let invalid =
                    || self.error_at(token, "INVALID_QUERY_FILTER_OPERATOR", &format!("invalid ID field: {text}"));
                Some(id::to_18(&text).ok_or_else(invalid)?.into())
            }
            Class::Word if !needs_quotes => from_text(field.kind, token.text),
            _ => None,
        };
        value.ok_or_else(|| {
            let not = if needs_quotes { "" } else { "not " };
            let problem = format!(
                "value of filter criterion for field '{}' must be of type {} and should {not}be enclosed in quotes",
                field.name, field.type_name
            );
            self.error_at(token, "INVALID_FIELD", &problem)
        })
    }

    fn sort(&mut self) -> Parsed<Sort> {
        let (path, _) = self.filterable()?;
        let descending = !self.eat("ASC") && self.eat("DESC");
        let nulls_last = !self.eat_all(&["NULLS", "FIRST"]) && self.eat_all(&["NULLS", "LAST"]);
        Ok(Sort { path, descending, nulls_last })
    }

    fn filterable(&mut self) -> Parsed<(Path, &'a Field)> {
        let name = self.word()?;
        let path = self.path(name)?;
        let field = path.field(self.store);
        if !field.filterable {
            return Err(self.error_at(
                name,
                "INVALID_FIELD",
                &format!("field '{}' can not be filtered or sorted in a query call", field.name),
            ));
        }
        Ok((path, field))
    }

    fn path(&self, name: Token) -> Parsed<Path> {
        let mut steps: Vec<_> = name.text.split('.').collect();
        let last = steps.pop().unwrap_or_default();
        let (mut table, mut lookups) = (self.table, Vec::new());
        for step in steps {
            let object = &self.store.tables[table].object;
            let hop = object.relationship(step).filter(|_| lookups.len() < 5).and_then(|lookup| {
                Some((lookup, object.fields[lookup].reference_to.iter().find_map(|parent| self.store.named(parent))?))
            });
            let problem = || format!("Didn't understand relationship '{step}' in field path. {HINT}");
            let (lookup, parent) = hop.ok_or_else(|| self.error_at(name, "INVALID_FIELD", &problem()))?;
            lookups.push((table, lookup));
            table = parent;
        }
        let object = &self.store.tables[table].object;
        let problem = || format!("No such column '{last}' on entity '{}'. {HINT}", object.name);
        let position = object.position(last).ok_or_else(|| self.error_at(name, "INVALID_FIELD", &problem()))?;
        Ok(Path { lookups, table, position })
    }

    fn count(&mut self) -> Parsed<usize> {
        let word = self.word()?.text;
        word.parse().map_err(|_| malformed(format!("unexpected token: {word}")))
    }

    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn word(&mut self) -> Parsed<Token<'a>> {
        self.take(Class::Word)
    }

    fn take(&mut self, class: Class) -> Parsed<Token<'a>> {
        let token = self.tokens.get(self.next).copied().filter(|token| token.class == class);
        let token = token.ok_or_else(|| self.unexpected())?;
        self.next += 1;
        Ok(token)
    }

    fn eat(&mut self, text: &str) -> bool {
        self.eat_all(&[text])
    }

    fn eat_all(&mut self, texts: &[&str]) -> bool {
        let ahead = self.tokens.get(self.next..self.next + texts.len());
        let found = ahead
            .is_some_and(|ahead| ahead.iter().zip(texts).all(|(token, text)| token.text.eq_ignore_ascii_case(text)));
        self.next += if found { texts.len() } else { 0 };
        found
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.unexpected()) }
    }

    fn unexpected(&self) -> ApiError {
        malformed(format!("unexpected token: {}", self.tokens.get(self.next).map_or("<EOF>", |token| token.text)))
    }

    fn error_at(&self, token: Token, code: &str, problem: &str) -> ApiError {
        let column = self.soql[..token.offset].chars().count() + 1;
        let indent = " ".repeat(column - 1);
        ApiError::bad(code, format!("\n{}\n{indent}^\nERROR at Row:1:Column:{column}\n{problem}", self.soql))
    }
}
