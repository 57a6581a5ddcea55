//! The three expressions in cel and in minijinja. Both compute with doubles, where rowsync has exact decimals.

use std::hint::black_box;
use std::sync::Arc;

use crate::Result;
use crate::expressions::{Engine, NAMES, Row};

pub fn cel(rows: &[Row]) -> Result<Engine> {
    let mut env = cel::Env::stdlib();
    env.add_extension(cel::extensions::strings)?;
    let programs = [
        env.compile("email.trim().lowerAscii()")?,
        env.compile("first + ' ' + last")?,
        env.compile("active == 'Y' ? double(amount) * double(quantity) : 0.0")?,
    ];
    let root = &*Box::leak(Box::new(cel::Context::with_env(Arc::new(env))));
    let scope = |row: &Row| {
        let mut scope = root.new_inner_scope();
        NAMES.into_iter().zip(row).for_each(|(name, cell)| scope.add_variable_from_value(name, cell.as_str()));
        scope
    };
    let rows: Vec<_> = rows.iter().map(scope).collect();
    Ok(engine(rows, programs, cel::Program::execute, |value| match value {
        cel::Value::String(text) => text.to_string(),
        cel::Value::Float(number) => number.to_string(),
        other => format!("{other:?}"),
    }))
}

pub fn minijinja(rows: &[Row]) -> Result<Engine> {
    let env = &*Box::leak(Box::new(minijinja::Environment::new()));
    let programs = [
        env.compile_expression("email|trim|lower")?,
        env.compile_expression("first ~ ' ' ~ last")?,
        env.compile_expression("(amount|float) * (quantity|float) if active == 'Y' else 0")?,
    ];
    let scope = |row: &Row| minijinja::Value::from_pairs(NAMES.into_iter().zip(row.iter().map(String::as_str)));
    let rows = rows.iter().map(scope).collect();
    Ok(engine(rows, programs, |program, row| program.eval(row.clone()), |value| value.to_string()))
}

fn engine<R: 'static, P: 'static, V, E: std::error::Error + 'static>(
    rows: Vec<R>,
    programs: [P; 3],
    evaluate: impl Fn(&P, &R) -> std::result::Result<V, E> + 'static,
    show: impl Fn(V) -> String + 'static,
) -> Engine {
    Box::new(move |mut values| {
        for row in &rows {
            for program in &programs {
                let value = black_box(evaluate(program, row)?);
                if let Some(values) = &mut values {
                    values.push(show(value));
                }
            }
        }
        Ok(())
    })
}
