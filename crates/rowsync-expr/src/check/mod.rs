//! Turning expressions into nodes, and finding every mistake that needs no row.

mod columns;
mod probe;
mod settings;
mod types;

use std::sync::Arc;

use rowsync_core::{Batch, DecimalMark, Kind, Value, nearest_name};

pub(crate) use columns::{Scope, Table};

use crate::diagnostic::Mistake;
use crate::eval::{self, Frame, Node, Op, Origin, Outcome, Run, Scratch};
use crate::functions::{Body, Needs, Takes};
use crate::syntax::{self, Expr, Form};
use crate::{Diagnostic, Diagnostics, Env, Function, Param, Place};

/// More mistakes than this in one expression would only bury the first.
const MOST_MISTAKES: usize = 20;
/// A longer constant is computed for each row, within the row's limits, and not kept.
const MOST_FOLDED_BYTES: usize = 4096;

/// A checked expression.
pub(crate) struct Checked {
    pub node: Node,
    pub reads: Reads,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Reads {
    pub clock: bool,
    pub data: bool,
    pub joins: bool,
    /// Whether it calls an application's function or an anonymizing one.
    pub opaque: bool,
}

/// Checks the expressions of one transform, and gathers their mistakes.
pub(crate) struct Checker<'a> {
    env: &'a Env,
    /// Whether a secret may still be supplied later.
    secret_pending: bool,
    pub run: Run,
    pub main: Table<'a>,
    pub joins: Vec<Table<'a>>,
    /// How many patterns have been compiled.
    patterns: usize,
    found: Vec<Diagnostic>,
}

impl<'a> Checker<'a> {
    pub fn new(env: &'a Env, secret_pending: bool, main: Table<'a>, joins: Vec<Table<'a>>) -> Self {
        Self { env, secret_pending, run: Run::new(env), main, joins, patterns: 0, found: Vec::new() }
    }

    /// Checks an expression whose value will be converted to `wanted`. If it has mistakes, the node is not to be run.
    pub fn expression(&mut self, place: Place, text: &str, scope: Scope, wanted: Option<Kind>) -> Checked {
        let mut pass = Pass {
            checker: self,
            scope,
            scratch: Scratch::default(),
            reads: Reads::default(),
            patterns: 0,
            mistakes: Vec::new(),
        };
        let node = match syntax::parse(text, &pass.checker.env.limits) {
            Ok(expr) => {
                let node = pass.node(&expr, false);
                pass.mistakes.extend(types::mismatch(&node, &expr, wanted, false));
                node
            }
            Err(mistake) => pass.unusable(mistake),
        };
        let Pass { reads, mistakes, .. } = pass;
        if !mistakes.is_empty() {
            let shown: Arc<str> = if text.len() > self.env.limits.expression_bytes { "" } else { text }.into();
            let placed = mistakes.into_iter().map(|mistake| mistake.at(place.clone(), shown.clone()));
            self.found.extend(placed.take(MOST_MISTAKES));
        }
        Checked { node, reads }
    }

    /// Reports a mistake that is in no expression.
    pub fn report(&mut self, place: Place, mistake: Mistake) {
        self.found.push(mistake.at(place, ""));
    }

    pub fn verdict(&mut self) -> Result<(), Diagnostics> {
        if self.found.is_empty() { Ok(()) } else { Err(Diagnostics(std::mem::take(&mut self.found))) }
    }
}

/// The value of a node that reads no column.
pub(crate) fn evaluate(node: &Node, run: &Run, scratch: &Scratch) -> Outcome<Value<'static>> {
    let mut empty = Batch::new(0);
    empty.end_row(0);
    empty.row(0).map_or(Ok(Value::Blank), |row| node.value(&Frame::of(row, run, scratch)).map(Value::into_owned))
}

/// The check of one expression.
struct Pass<'c, 'a> {
    checker: &'c mut Checker<'a>,
    scope: Scope,
    scratch: Scratch,
    reads: Reads,
    patterns: usize,
    mistakes: Vec<Mistake>,
}

impl<'a> Pass<'_, 'a> {
    /// `guarded` tells that the expression may never be computed, or that its failure may be caught.
    fn node(&mut self, expr: &Expr, guarded: bool) -> Node {
        let env: &'a Env = self.checker.env;
        let function = if let Form::Call(name) = &expr.form { env.functions.get(name) } else { None };
        let lazy =
            matches!(expr.form, Form::And | Form::Or) || function.is_some_and(|f| matches!(f.body, Body::Choice(..)));
        let before = self.mistakes.len();
        let mut args = Vec::with_capacity(expr.args.len());
        for arg in &expr.args {
            args.push(self.node(arg, guarded || lazy));
        }
        self.assemble(expr, function, args, guarded, before)
    }

    /// Kept out of [`Self::node`], whose frame is on the stack once for each level.
    #[inline(never)]
    fn assemble(
        &mut self,
        expr: &Expr,
        function: Option<&Function>,
        args: Vec<Node>,
        guarded: bool,
        before: usize,
    ) -> Node {
        if self.mistakes.len() >= MOST_MISTAKES {
            return unknown();
        }
        let (op, takes, gives) = match &expr.form {
            Form::Literal(value) => return Node::constant(value.clone()),
            Form::Column(reference) => {
                self.reads.data = true;
                self.reads.joins |= reference.join.is_some();
                let column = self.checker.column(reference, self.scope, &expr.span);
                return column.unwrap_or_else(|mistake| self.unusable(mistake));
            }
            Form::Call(name) => {
                let Some(function) = function else { return self.unknown_function(name, expr) };
                let mut node = self.call(function, expr, args, guarded);
                if self.mistakes.len() == before {
                    self.mistakes.extend(probe::bad_argument(function, &mut node, expr, &self.checker.run));
                }
                let pure = function.needs == Needs::Nothing && !matches!(function.body, Body::Custom(_));
                return if pure && self.mistakes.len() == before { self.fold(node, expr, guarded) } else { node };
            }
            Form::Arithmetic(operators) => (Op::Arithmetic(operators.clone()), Some(Kind::Number), Kind::Number),
            Form::Negate => (Op::Value(eval::negate), Some(Kind::Number), Kind::Number),
            Form::Concat => (Op::Text(eval::concat), None, Kind::Text),
            Form::Compare(comparison) => (Op::Compare(*comparison), None, Kind::Bool),
            Form::In => (Op::Value(eval::among), None, Kind::Bool),
            Form::And => (Op::Value(eval::all), Some(Kind::Bool), Kind::Bool),
            Form::Or => (Op::Value(eval::any), Some(Kind::Bool), Kind::Bool),
            Form::Not => (Op::Value(eval::not), Some(Kind::Bool), Kind::Bool),
        };
        for (at, (arg, written)) in args.iter().zip(&expr.args).enumerate() {
            self.mistakes.extend(match expr.form {
                Form::Compare(_) | Form::In if at > 0 => {
                    types::incomparable((&args[0], &expr.args[0]), (arg, written), guarded)
                }
                _ => types::mismatch(arg, written, takes, guarded),
            });
        }
        let origin = origin_of(Some(gives), args.iter());
        let node = Node { op, args, kind: Some(gives), origin };
        if self.mistakes.len() == before { self.fold(node, expr, guarded) } else { node }
    }

    fn call(&mut self, function: &Function, expr: &Expr, mut args: Vec<Node>, guarded: bool) -> Node {
        if let Some(mistake) = types::miscount(function, expr) {
            return self.unusable(mistake);
        }
        let (count, param) = (args.len(), |at| Param::at(&function.params, at));
        let formatted = (0..count).any(|at| matches!(param(at).map(|param| param.takes), Some(Takes::ReadFormat(_))));
        for (at, written) in expr.args.iter().enumerate() {
            match param(at).map(|param| param.takes) {
                // A format reads any text, and the digits of a number.
                Some(Takes::Value(_)) if formatted => {}
                Some(Takes::Value(kind)) => self.mistakes.extend(types::mismatch(&args[at], written, kind, guarded)),
                Some(takes) => self.setting(takes, &mut args, at, written),
                None => {}
            }
        }
        let (op, kind, mut origin) = match &function.body {
            Body::Choice(body, is_result) => {
                let results = args.iter().enumerate().filter(|(at, _)| is_result(*at, count)).map(|(_, arg)| arg);
                let kind = types::common(results.clone());
                // Beside text, a number stays a number, and has no say in how the text is read.
                let spelled =
                    results.filter(|arg| kind.is_some() || !matches!(arg.kind, Some(Kind::Number | Kind::Bool)));
                (Op::Choice(*body), kind, origin_of(kind, spelled))
            }
            body => {
                let op = match body {
                    Body::Text(body) => Op::Text(*body),
                    Body::Value(body) => Op::Value(*body),
                    Body::Custom(custom) => Op::Custom(custom.clone()),
                    Body::Choice(body, _) => Op::Choice(*body),
                };
                // Counts and positions are not what the result is made of.
                let is_content = |at: usize| at == 0 || param(at).and_then(Param::kind) != Some(Kind::Number);
                let content = args.iter().enumerate().filter(|(at, _)| is_content(*at)).map(|(_, arg)| arg);
                (op, function.returns, origin_of(function.returns, content))
            }
        };
        for arg in &args {
            if let Op::Setting(setting) = &arg.op {
                settings::apply(setting, &mut origin);
            }
        }
        self.reads.opaque |= function.is_opaque();
        match function.needs {
            Needs::Clock => {
                self.reads.clock = true;
                origin.clock = kind == Some(Kind::Instant);
                origin.locale.time_zone = origin.clock.then(|| self.checker.run.zone.clone());
            }
            Needs::Secret if self.checker.run.key.is_none() && !self.checker.secret_pending => self.mistakes.push(
                Mistake::new(expr.span.clone(), format!("{} needs a secret", function.name()))
                    .help("set the job's `secret` to a long random text, and keep it the same from run to run")
                    .code("NO_SECRET"),
            ),
            _ => {}
        }
        Node { op, args, kind, origin }
    }

    /// Computes now what is the same for every row. A failure that every row would meet is a mistake.
    fn fold(&mut self, node: Node, expr: &Expr, guarded: bool) -> Node {
        if !node.args.iter().all(Node::is_fixed) {
            return node;
        }
        match evaluate(&node, &self.checker.run, &self.scratch) {
            Ok(Value::Text(text)) if text.len() > MOST_FOLDED_BYTES => node,
            Ok(value) => {
                let zoned = matches!(value, Value::DateTime(_));
                Node { origin: if zoned { node.origin } else { Origin::default() }, ..Node::constant(value) }
            }
            Err(_) if guarded => node,
            Err(problem) => self.unusable(Mistake::new(expr.span.clone(), problem.message())),
        }
    }

    fn unknown_function(&mut self, name: &str, expr: &Expr) -> Node {
        let span = expr.span.start..expr.span.start + name.len();
        let mut mistake = Mistake::new(span, format!("there is no function {name}"));
        let functions = &self.checker.env.functions;
        let near = spreadsheet_name(name).or_else(|| nearest_name(name, functions.iter().map(Function::name)));
        mistake.help = near.and_then(|near| functions.get(near)).map(|near| format!("did you mean {near}?"));
        self.unusable(mistake)
    }

    fn unusable(&mut self, mistake: Mistake) -> Node {
        self.mistakes.push(mistake);
        unknown()
    }
}

/// Stands for a part with a mistake. It fits everywhere, so that one mistake is reported once.
fn unknown() -> Node {
    Node { op: Op::Column(usize::MAX), ..Node::constant(Value::Blank) }
}

fn origin_of<'n>(kind: Option<Kind>, parts: impl Iterator<Item = &'n Node>) -> Origin {
    let mut origin = Origin::merged(parts.map(|part| &part.origin));
    if kind == Some(Kind::Number) {
        // However it was written, a computed number turns into text with a point.
        origin.locale.decimal = Some(DecimalMark::Point);
    }
    origin
}

/// Our name for a spreadsheet function whose own name is not like it.
fn spreadsheet_name(name: &str) -> Option<&'static str> {
    Some(match name.to_ascii_lowercase().as_str() {
        "substitute" => "replace",
        "value" | "numbervalue" => "number",
        "textjoin" => "join",
        "search" | "find" => "contains",
        "datedif" => "days_between",
        "edate" => "add_months",
        "int" | "rounddown" => "floor",
        "roundup" => "ceil",
        _ => return None,
    })
}
