//! Which rows count as seen before.

use rowsync_core::{Batch, Schema, Value};
use rowsync_expr::{Env, Mapping, Transform};

fn fingerprint(expression: &str, row: [Value<'_>; 3]) -> Option<u128> {
    let transform = Transform::from(Mapping::new().field("Out", expression).field("At", "now()"));
    let env = Env::default().with_secret("a secret for this test");
    let program = transform.compile(&Schema::untyped(["A", "B", "Unused"]), Vec::new(), &env).unwrap();
    let (mut batch, mut found) = (Batch::new(3), None);
    batch.push_row(2, row);
    let mapped = program.apply_except(&batch, |_, fingerprint| {
        found = fingerprint;
        true
    });
    assert!(mapped.batch.is_empty());
    found
}

#[test]
fn it_covers_the_cells_in_use_and_the_mapping_and_nothing_else() {
    let of = |row: [&str; 3]| fingerprint("[A] & '-' & [B]", row.map(Value::from)).unwrap();
    assert_eq!(of(["1", "2", "x"]), of(["1", "2", "y"]));
    for other in [["12", "", "x"], ["", "12", "x"], ["2", "1", "x"], ["1", "2 ", "x"]] {
        assert_ne!(of(["1", "2", "x"]), of(other));
    }
    assert_ne!(Some(of(["1", "2", "x"])), fingerprint("[A] & '-' & [B]", [1.into(), "2".into(), "x".into()]));
    assert_ne!(Some(of(["1", "2", "x"])), fingerprint("[A] & '+' & [B]", ["1", "2", "x"].map(Value::from)));
}

#[test]
fn there_is_none_where_the_clock_decides_or_a_value_is_hidden() {
    for expression in ["[A] & today()", "pseudonym([A])", "mask([A])", "bucket([A], 10)"] {
        assert_eq!(fingerprint(expression, ["1", "2", "x"].map(Value::from)), None, "{expression}");
    }
}
