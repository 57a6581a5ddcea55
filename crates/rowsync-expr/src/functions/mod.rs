//! The functions. One declaration of each feeds the checker, the catalogue, the reference page and the tests.

mod anonymize;
mod dates;
mod logic;
mod number_format;
mod numbers;
mod param;
mod patterns;
mod text;

use std::fmt;
use std::sync::Arc;

use rowsync_core::{Kind, Problem, Value};

pub(crate) use number_format::NumberFormat;
pub use param::Param;
pub(crate) use param::Takes;
pub(crate) use patterns::pieces;

use crate::eval::{Call, ChoiceBody, Outcome, TextBody, ValueBody};

const ANONYMIZING: &str = "Anonymizing";

/// The functions that expressions may call: the built-in ones, and any that the application adds.
#[derive(Debug, Clone)]
pub struct Functions(Arc<Vec<Function>>);

impl Default for Functions {
    fn default() -> Self {
        let families = [
            ("Text", text::functions()),
            ("Text", patterns::functions()),
            ("Numbers", numbers::functions()),
            ("Dates", dates::functions()),
            ("Logic", logic::functions()),
            (ANONYMIZING, anonymize::functions()),
        ];
        let all = families.into_iter().flat_map(|(family, all)| all.into_iter().map(move |f| Function { family, ..f }));
        Self(Arc::new(all.collect()))
    }
}

impl Functions {
    /// Adds a function, in place of any other of that name.
    #[must_use]
    pub fn with(mut self, function: Function) -> Self {
        let all = Arc::make_mut(&mut self.0);
        all.retain(|other| !other.name.eq_ignore_ascii_case(function.name));
        all.push(function);
        self
    }

    /// The function of this name, in any case.
    pub fn get(&self, name: &str) -> Option<&Function> {
        self.iter().find(|function| function.name.eq_ignore_ascii_case(name))
    }

    /// The catalogue, family by family.
    pub fn iter(&self) -> impl Iterator<Item = &Function> + Clone {
        self.0.iter()
    }
}

/// A call of a function and what it gives.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Example {
    /// An expression that reads no column.
    pub expression: &'static str,
    /// Its value as text, which is empty for blank.
    pub result: &'static str,
}

/// A function with its documentation. It displays as its signature.
#[derive(Clone)]
pub struct Function {
    name: &'static str,
    family: &'static str,
    summary: &'static str,
    examples: Vec<Example>,
    pub(crate) params: Vec<Param>,
    pub(crate) returns: Option<Kind>,
    pub(crate) body: Body,
    pub(crate) needs: Needs,
}

#[derive(Clone)]
pub(crate) enum Body {
    Text(TextBody),
    Value(ValueBody),
    /// With a test of whether the argument at a position, among so many, can be the result.
    Choice(ChoiceBody, fn(usize, usize) -> bool),
    Custom(Arc<Custom>),
}

/// What a function reads besides its arguments.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Needs {
    Nothing,
    Clock,
    Secret,
}

impl Function {
    /// Whether it can change without a new release, or is there to hide its argument.
    pub(crate) fn is_opaque(&self) -> bool {
        matches!(self.body, Body::Custom(_)) || self.family == ANONYMIZING
    }

    /// An application's own function, whose result is of the type `returns` if that is given.
    ///
    /// `body` gets the arguments converted to the types of `params`, or blank. It should depend on nothing else: a
    /// value that differs between runs makes its row change on every run.
    ///
    /// ```
    /// use rowsync_core::{Kind, Value};
    /// use rowsync_expr::{Env, Function, Functions, Param, constant};
    ///
    /// let reverse = Function::new("reverse", [Param::text("text")], Some(Kind::Text), |args| {
    ///     Ok(args[0].to_string().chars().rev().collect::<String>().into())
    /// });
    /// let env = Env::default().with_functions(Functions::default().with(reverse));
    /// assert_eq!(constant("reverse(120)", &env)?, Value::from("021"));
    /// # Ok::<(), rowsync_core::Error>(())
    /// ```
    pub fn new(
        name: &'static str,
        params: impl Into<Vec<Param>>,
        returns: Option<Kind>,
        body: impl Fn(&[Value<'_>]) -> Result<Value<'static>, Problem> + Send + Sync + 'static,
    ) -> Self {
        let params = params.into();
        let custom = Custom { params: params.clone(), body: Box::new(body) };
        Self::declare(name, params, returns, Body::Custom(Arc::new(custom)))
    }

    /// Says in a sentence or two what it gives.
    #[must_use]
    pub fn about(mut self, summary: &'static str) -> Self {
        self.summary = summary;
        self
    }

    /// Adds an example.
    #[must_use]
    pub fn example(mut self, expression: &'static str, result: &'static str) -> Self {
        self.examples.push(Example { expression, result });
        self
    }

    /// The name that expressions call it by.
    pub fn name(&self) -> &str {
        self.name
    }

    /// `Text`, `Numbers`, `Dates`, `Logic`, `Anonymizing` or `Application`.
    pub fn family(&self) -> &str {
        self.family
    }

    /// What it gives.
    pub fn summary(&self) -> &str {
        self.summary
    }

    /// What it takes.
    pub fn params(&self) -> &[Param] {
        &self.params
    }

    /// The type of its result, unless that depends on the arguments.
    pub fn returns(&self) -> Option<Kind> {
        self.returns
    }

    /// Calls with their results. The built-in ones are as of 2026-03-09T02:30:00Z in `America/Chicago`, with the
    /// secret `example`.
    pub fn examples(&self) -> &[Example] {
        &self.examples
    }

    fn declare(name: &'static str, params: Vec<Param>, returns: Option<Kind>, body: Body) -> Self {
        let (family, summary, examples) = ("Application", "", Vec::new());
        Self { name, family, summary, examples, params, returns, body, needs: Needs::Nothing }
    }

    fn text(name: &'static str, params: &[Param], body: TextBody) -> Self {
        Self::declare(name, params.into(), Some(Kind::Text), Body::Text(body))
    }

    fn value(name: &'static str, params: &[Param], returns: impl Into<Option<Kind>>, body: ValueBody) -> Self {
        Self::declare(name, params.into(), returns.into(), Body::Value(body))
    }

    fn choice(name: &'static str, params: &[Param], is_result: fn(usize, usize) -> bool, body: ChoiceBody) -> Self {
        Self::declare(name, params.into(), None, Body::Choice(body, is_result))
    }

    fn needs(self, needs: Needs) -> Self {
        Self { needs, ..self }
    }
}

impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}({})", self.name, self.params.iter().map(Param::to_string).collect::<Vec<_>>().join(", "))
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

type CustomBody = dyn Fn(&[Value<'_>]) -> Outcome<Value<'static>> + Send + Sync;

pub(crate) struct Custom {
    params: Vec<Param>,
    body: Box<CustomBody>,
}

impl Custom {
    pub fn call<'a>(&self, call: Call<'a>) -> Outcome<Value<'a>> {
        let fixed = self.params.iter().filter(|param| !param.is_repeated()).count();
        let mut args = bumpalo::collections::Vec::with_capacity_in(fixed.max(call.count()), call.frame.scratch.arena());
        for at in 0..fixed.max(call.count()) {
            args.push(match Param::at(&self.params, at).and_then(Param::kind) {
                Some(Kind::Text) => call.text(at)?.into(),
                Some(kind) => call.arg(at)?.convert(kind)?,
                None => call.arg(at)?.value,
            });
        }
        match (self.body)(&args).map_err(|problem| call.node.origin.blame(&problem))? {
            text @ Value::Text(_) => call.build(0, |out| out.display(text)).map(Value::from),
            other => Ok(other),
        }
    }
}
