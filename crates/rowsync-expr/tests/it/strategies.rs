//! The generated values and tables are what they claim to be.

use std::cell::Cell;
use std::collections::BTreeMap;

use proptest::prelude::*;
use rowsync_core::{Column, Kind, Locale, Schema, Value};
use rowsync_expr::testing::{Table, Tables, written_bool, written_date, written_number};

use crate::robustness::runner;

fn by_key(table: &Table) -> BTreeMap<String, &[Value<'static>]> {
    table.rows.iter().map(|row| (row[0].to_string().trim().to_owned(), &row[1..])).collect()
}

fn keyed() -> Tables {
    Tables::of(&Schema::untyped(["Id", "A", "B"])).column("id", " ?[a-f]?").key(["Id"]).max_rows(8)
}

#[test]
fn written_values_read_under_the_default_locale() {
    for (kind, written) in
        [(Kind::Number, written_number()), (Kind::Date, written_date()), (Kind::Bool, written_bool())]
    {
        let test = |text: String| {
            prop_assert_eq!(Value::from(text).convert(kind, &Locale::default())?.kind(), Some(kind));
            Ok(())
        };
        runner(500).run(&written, test).unwrap();
    }
}

#[test]
fn cells_have_their_columns_types() {
    let kinds = [Kind::Text, Kind::Bool, Kind::Number, Kind::Date, Kind::Time, Kind::DateTime, Kind::Instant];
    let schema = Schema::new(kinds.map(|kind| Column::new(kind.to_string(), Some(kind))));
    let test = |row: Vec<Value>| {
        prop_assert!(
            row.len() == 7 && row.iter().zip(kinds).all(|(cell, kind)| cell.kind().is_none_or(|own| own == kind))
        );
        Ok(())
    };
    runner(100).run(&Tables::of(&schema).row(), test).unwrap();
}

#[test]
fn keys_are_filled_and_unique() {
    let test = |table: Table| {
        prop_assert!(by_key(&table).len() == table.rows.len() && !by_key(&table).contains_key(""));
        Ok(())
    };
    runner(100).run(&keyed(), test).unwrap();
}

#[test]
fn the_next_day_differs_as_it_says() {
    let all_three = Cell::new(false);
    let outcome = runner(200).run(&keyed().two_days(), |days| {
        let (first, next) = (by_key(&days.first), by_key(&days.next));
        let added = next.keys().filter(|key| !first.contains_key(*key)).count();
        let removed = first.keys().filter(|key| !next.contains_key(*key)).count();
        let changed = first.iter().filter(|(key, row)| next.get(*key).is_some_and(|new| new != *row)).count();
        prop_assert_eq!((added, changed, removed), (days.added, days.changed, days.removed));
        all_three.set(all_three.get() || added * changed * removed > 0);
        Ok(())
    });
    outcome.unwrap();
    assert!(all_three.get());
}
