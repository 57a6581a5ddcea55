//! Works out formulas: references, arithmetic, `&`, comparisons, `SUM`, `IF`, `IFERROR` and `NA`.

use std::cmp::Ordering;
use std::collections::HashMap;

use super::area::{Area, Axis};
use super::book::Book;
use super::content::{CellError, Content, Scalar};
use super::display::display;
use super::formula::{Position, Token};
use super::sheet::Sheet;
use super::typing::parse_number;

const MAX_NESTING: usize = 64;
/// Binary operators, from the loosest to the tightest.
const LEVELS: [&[&str]; 5] = [&["<=", ">=", "<>", "<", ">", "="], &["&"], &["+", "-"], &["*", "/"], &["^"]];

type Place = (u32, Position);
type Outcome<T> = Result<T, CellError>;

/// Reads the values of one state of a spreadsheet, working out each formula once.
pub struct Evaluator<'a> {
    book: &'a Book,
    /// `None` while a formula waits for those that it refers to.
    results: HashMap<Place, Option<Scalar>>,
}

impl<'a> Evaluator<'a> {
    pub fn new(book: &'a Book) -> Self {
        Self { book, results: HashMap::new() }
    }

    pub fn value(&mut self, sheet: &Sheet, row: usize, column: usize) -> Scalar {
        match &sheet.slot(row, column).content {
            Content::Plain(value) => value.clone(),
            Content::Formula(_) => self.solve((sheet.id, [row, column])),
        }
    }

    pub fn shown(&mut self, sheet: &Sheet, row: usize, column: usize) -> String {
        display(&self.value(sheet, row, column), sheet.slot(row, column).number_format())
    }

    /// Keeps its own stack, since a running total refers through every row of a tab.
    fn solve(&mut self, goal: Place) -> Scalar {
        let mut stack = vec![goal];
        while let Some(&place @ (id, at)) = stack.last() {
            if !matches!(self.results.get(&place), Some(Some(_)))
                && let Ok(sheet) = self.book.sheet(id)
                && let Content::Formula(formula) = &sheet.slot(at[0], at[1]).content
            {
                self.results.insert(place, None);
                let tokens = formula.0.iter().filter(|token| !matches!(token, Token::Symbol(' ' | '\n')));
                let mut pass = Pass { known: self, sheet, at, tokens: tokens.collect(), next: 0, needs: Vec::new() };
                let value = pass.formula().unwrap_or(Scalar::Error(CellError::Parse));
                if !pass.needs.is_empty() {
                    stack.extend(pass.needs);
                    continue;
                }
                self.results.insert(place, Some(value));
            }
            stack.pop();
        }
        self.results.get(&goal).cloned().flatten().unwrap_or_default()
    }
}

/// One reading of a formula. It is repeated if it `needs` formulas that are not yet worked out.
/// Its methods return `None` for bad syntax.
struct Pass<'a> {
    known: &'a Evaluator<'a>,
    sheet: &'a Sheet,
    at: Position,
    tokens: Vec<&'a Token>,
    next: usize,
    needs: Vec<Place>,
}

/// The cells of a range, or one value.
type Operand = Vec<Scalar>;

impl Pass<'_> {
    fn formula(&mut self) -> Option<Scalar> {
        (self.eat("=") || self.eat("+")).then_some(())?;
        let value = single(&self.binary(0, 0)?).unwrap_or_else(Scalar::Error);
        (self.next == self.tokens.len()).then(|| match value {
            Scalar::Empty => Scalar::Text("".into()),
            value => value,
        })
    }

    fn eat(&mut self, symbols: &str) -> bool {
        let found = symbols
            .chars()
            .zip(self.next..)
            .all(|(wanted, index)| matches!(self.tokens.get(index), Some(Token::Symbol(symbol)) if *symbol == wanted));
        self.next += if found { symbols.len() } else { 0 };
        found
    }

    fn binary(&mut self, level: usize, depth: usize) -> Option<Operand> {
        let Some(operators) = LEVELS.get(level) else {
            return self.operand(depth);
        };
        let mut left = self.binary(level + 1, depth)?;
        while let Some(operator) = operators.iter().find(|operator| self.eat(operator)) {
            let right = self.binary(level + 1, depth)?;
            left = settle(operate(operator, &left, &right));
        }
        Some(left)
    }

    fn operand(&mut self, depth: usize) -> Option<Operand> {
        let token = *self.tokens.get(self.next).filter(|_| depth < MAX_NESTING)?;
        self.next += 1;
        let book = self.known.book;
        Some(match token {
            Token::Symbol('(') => self.binary(0, depth + 1).filter(|_| self.eat(")"))?,
            Token::Symbol('+') => self.operand(depth + 1)?,
            Token::Symbol('-') => settle(operate("-", &[Scalar::Empty], &self.operand(depth + 1)?)),
            Token::Symbol(_) => return None,
            Token::Text(text) => vec![Scalar::Text(text.clone())],
            Token::Error(error) => vec![Scalar::Error(*error)],
            Token::Reference(reference) => {
                let sheet = reference.tab.as_ref().map_or(Some(self.sheet), |title| book.titled(title));
                let spans = reference.span(Axis::Rows, self.at).zip(reference.span(Axis::Columns, self.at));
                let area = sheet.zip(spans).map(|(sheet, (rows, columns))| Area::new(sheet.id, rows, columns));
                area.and_then(|area| self.read(area)).unwrap_or(vec![Scalar::Error(CellError::Reference)])
            }
            Token::Word(name) if self.eat("(") => {
                let mut arguments = Vec::new();
                while !self.eat(")") {
                    (arguments.is_empty() || self.eat(",")).then_some(())?;
                    arguments.push(self.binary(0, depth + 1)?);
                }
                settle(call(&name.to_ascii_uppercase(), &arguments))
            }
            Token::Word(word) => match (parse_number(word), word.to_ascii_lowercase().parse()) {
                (Some((number, _)), _) => vec![Scalar::Number(number)],
                (_, Ok(value)) => vec![Scalar::Bool(value)],
                _ => book.named(word).and_then(|area| self.read(area)).unwrap_or(vec![Scalar::Error(CellError::Name)]),
            },
        })
    }

    fn read(&mut self, area: Area) -> Option<Operand> {
        let book = self.known.book;
        let (sheet, rect) = (book.sheet(area.sheet).ok()?, book.clip(area).ok()?);
        let values = rect.cells().map(|(row, column)| {
            let place = (sheet.id, [row, column]);
            match &sheet.slot(row, column).content {
                Content::Plain(value) => value.clone(),
                Content::Formula(_) => match self.known.results.get(&place) {
                    Some(Some(value)) => value.clone(),
                    Some(None) => Scalar::Error(CellError::Reference),
                    None => {
                        self.needs.push(place);
                        Scalar::Empty
                    }
                },
            }
        });
        Some(values.collect())
    }
}

fn settle(outcome: Outcome<Scalar>) -> Operand {
    vec![outcome.unwrap_or_else(Scalar::Error)]
}

fn single(operand: &[Scalar]) -> Outcome<Scalar> {
    match operand {
        [Scalar::Error(error)] => Err(*error),
        [value] => Ok(value.clone()),
        _ => Err(CellError::Value),
    }
}

fn number(value: &Scalar) -> Outcome<f64> {
    match value {
        Scalar::Empty => Ok(0.0),
        Scalar::Number(number) => Ok(*number),
        Scalar::Bool(value) => Ok(f64::from(*value)),
        Scalar::Text(text) if text.is_empty() => Ok(0.0),
        Scalar::Text(text) => parse_number(text).map(|parsed| parsed.0).ok_or(CellError::Value),
        Scalar::Error(error) => Err(*error),
    }
}

fn finite(number: f64) -> Outcome<Scalar> {
    if number.is_finite() { Ok(Scalar::Number(number)) } else { Err(CellError::Number) }
}

/// The order of comparisons and sorts: numbers, text in any case, booleans, errors.
pub fn compare(left: &Scalar, right: &Scalar) -> Ordering {
    let key = |value: &Scalar, other: &Scalar| match (value, other) {
        (Scalar::Empty, Scalar::Text(_)) => (1, 0.0, String::new()),
        (Scalar::Empty, Scalar::Bool(_)) => (2, 0.0, String::new()),
        (Scalar::Empty, _) => (0, 0.0, String::new()),
        (Scalar::Number(number), _) => (0, *number, String::new()),
        (Scalar::Text(text), _) => (1, 0.0, text.to_lowercase()),
        (Scalar::Bool(value), _) => (2, f64::from(*value), String::new()),
        (Scalar::Error(_), _) => (3, 0.0, String::new()),
    };
    key(left, right).partial_cmp(&key(right, left)).unwrap_or(Ordering::Equal)
}

fn operate(operator: &str, left: &[Scalar], right: &[Scalar]) -> Outcome<Scalar> {
    let (left, right) = (&single(left)?, &single(right)?);
    match operator {
        "&" => Ok(Scalar::Text((display(left, None) + &display(right, None)).into())),
        "+" => finite(number(left)? + number(right)?),
        "-" => finite(number(left)? - number(right)?),
        "*" => finite(number(left)? * number(right)?),
        "/" if number(right)? == 0.0 => Err(CellError::DivideByZero),
        "/" => finite(number(left)? / number(right)?),
        "^" => finite(number(left)?.powf(number(right)?)),
        _ => Ok(Scalar::Bool(operator.contains(match compare(left, right) {
            Ordering::Less => '<',
            Ordering::Equal => '=',
            Ordering::Greater => '>',
        }))),
    }
}

fn call(function: &str, arguments: &[Operand]) -> Outcome<Scalar> {
    match (function, arguments) {
        ("SUM", _) => {
            let terms =
                arguments.iter().flatten().filter(|value| matches!(value, Scalar::Number(_) | Scalar::Error(_)));
            finite(terms.map(number).try_fold(0.0, |sum, term| Ok(sum + term?))?)
        }
        ("IF", [condition, then, otherwise @ ..]) if otherwise.len() < 2 => match number(&single(condition)?)? != 0.0 {
            true => single(then),
            false => otherwise.first().map_or(Ok(Scalar::Bool(false)), |value| single(value)),
        },
        ("IFERROR", [value, fallback]) => single(value).or_else(|_| single(fallback)),
        ("NA" | "IF" | "IFERROR", _) => Err(CellError::NotAvailable),
        // Nothing is ever fetched, so an import loads for ever.
        ("IMPORTRANGE" | "IMPORTDATA", _) => Err(CellError::Loading),
        _ => Err(CellError::Name),
    }
}
