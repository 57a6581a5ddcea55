//! Times three expressions in each engine. Only evaluation counts: each is given the rows beforehand, in its own form.

use std::collections::BTreeMap;
use std::hint::black_box;
use std::time::Instant;

use rowsync::expr::Env;
use rowsync::{Batch, Mapping, Schema, Transform};
use serde_json::{Value, json};

use crate::Result;

const ROUNDS: usize = 51;

/// The names that expressions use for the cells of a [`Row`].
pub const NAMES: [&str; 6] = ["first", "last", "email", "amount", "quantity", "active"];
/// Where those are in the export.
const PLACES: [usize; 6] = [1, 2, 3, 6, 7, 9];

/// Cells as a CSV file gives them, so all are text.
pub type Row = [String; 6];

/// Evaluates the expressions on every row. With a list, it also adds their values to it as text.
pub type Engine = Box<dyn Fn(Option<&mut Vec<String>>) -> Result<()>>;

/// Each engine's nanoseconds a row, round by round. The engines take turns.
pub fn measure(export: &str) -> Result<Value> {
    let mut file = csv::Reader::from_path(export)?;
    let rows = file.records().map(|record| record.map(|cells| PLACES.map(|place| cells[place].to_owned())));
    let rows: Vec<Row> = rows.collect::<csv::Result<_>>()?;
    let engines = [
        ("rowsync", rowsync(&rows)?),
        #[cfg(feature = "peers")]
        ("cel", crate::peers::cel(&rows)?),
        #[cfg(feature = "peers")]
        ("minijinja", crate::peers::minijinja(&rows)?),
    ];
    for (name, engine) in &engines {
        check(name, engine, &rows)?;
    }
    let mut times = BTreeMap::<_, Vec<_>>::new();
    for (name, engine) in engines.iter().cycle().take(ROUNDS * engines.len()) {
        let start = Instant::now();
        engine(None)?;
        times.entry(name).or_default().push(start.elapsed().as_secs_f64() * 1e9 / rows.len() as f64);
    }
    Ok(json!(times))
}

fn check(name: &str, engine: &Engine, rows: &[Row]) -> Result<()> {
    let mut values = Vec::new();
    engine(Some(&mut values))?;
    assert_eq!(values.len(), 3 * rows.len(), "{name}");
    for ([first, last, email, amount, quantity, active], found) in rows.iter().zip(values.chunks(3)) {
        assert_eq!(found[..2], [email.trim().to_lowercase(), format!("{first} {last}")], "{name}");
        let total = if active == "Y" { amount.parse::<f64>()? * quantity.parse::<f64>()? } else { 0.0 };
        assert!((found[2].parse::<f64>()? - total).abs() < 1e-6, "{name} gave {}, not {total}", found[2]);
    }
    Ok(())
}

fn rowsync(rows: &[Row]) -> Result<Engine> {
    let mapping = Mapping::new()
        .field("Email", "lower(trim([email]))")
        .field("Name", "[first] & ' ' & [last]")
        .field("Total", "if([active] = 'Y', [amount] * [quantity], 0)");
    let program = Transform::from(mapping).compile(&Schema::untyped(NAMES), Vec::new(), &Env::default())?;
    let mut batch = Batch::new(NAMES.len());
    (2..).zip(rows).for_each(|(line, row)| batch.push_row(line, row.iter().map(String::as_str)));
    Ok(Box::new(move |values| {
        let mapped = black_box(program.apply(&batch)).batch;
        if let Some(values) = values {
            values.extend(mapped.rows().flat_map(|row| row.values()).map(|value| value.to_string()));
        }
        Ok(())
    }))
}
