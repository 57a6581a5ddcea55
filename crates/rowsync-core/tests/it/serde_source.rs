use futures_util::stream;
use rowsync_core::{Batch, Error, Kind, Row, SerdeSource, Source};
use serde::Serialize;
use serde_json::json;

use crate::read;

/// The header and the rows, with a problem as `!CODE`.
fn lines(source: &dyn Source) -> Vec<String> {
    let (schema, batches) = read(source, &["wanted"]).unwrap();
    let cell = |row: Row<'_>, at| row.try_get(at).map_or_else(|why| format!("!{}", why.code()), |v| v.to_string());
    let rows = batches.iter().flat_map(Batch::rows).map(|row| match row.rejection() {
        Some(problem) => format!("!{}", problem.code()),
        None => (0..row.values().len()).map(|at| cell(row, at)).collect::<Vec<_>>().join("|"),
    });
    [schema.names().collect::<Vec<_>>().join("|")].into_iter().chain(rows).collect()
}

#[derive(Clone, Serialize)]
enum Status {
    Active,
}

#[derive(Clone, Serialize)]
struct Vendor {
    #[serde(rename = "Record ID")]
    id: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    phone: Option<String>,
    amount: f32,
    paid: bool,
    status: Status,
    tags: Vec<u8>,
}

#[test]
fn a_structs_fields_are_columns_and_keep_their_types() {
    let vendor = Vendor { id: "007", phone: None, amount: 0.1, paid: true, status: Status::Active, tags: vec![1] };
    let source = SerdeSource::new([vendor.clone(), Vendor { amount: f32::NAN, ..vendor }]);
    let table = [
        "Record ID|phone|amount|paid|status|tags",
        "007||0.1|true|Active|!NESTED_VALUE",
        "007||!NOT_A_NUMBER|true|Active|!NESTED_VALUE",
    ];
    assert_eq!(lines(&source), table);
    let (_, batches) = read(&source, &[]).unwrap();
    let kinds = batches[0].row(0).unwrap().values().map(|value| value.kind()).take(4);
    assert!(kinds.eq([Some(Kind::Text), None, Some(Kind::Number), Some(Kind::Bool)]));
}

#[test]
fn maps_may_differ_and_a_late_field_is_never_dropped_in_silence() {
    let rows = [json!({ "b": u64::MAX }), json!({ "a": "x", "b": null }), json!(5)];
    assert_eq!(lines(&SerdeSource::new(rows)), ["b|a", "18446744073709551615|", "|x", "!NOT_A_ROW"]);
    let rows = (0..1025).map(|id| if id < 1024 { json!({ "id": id }) } else { json!({ "id": id, "late": 1 }) });
    assert_eq!(lines(&SerdeSource::new(rows.clone()))[1024..], ["1023", "!UNKNOWN_FIELD"]);
    assert_eq!(lines(&SerdeSource::new(rows).columns(["late"]))[1024..], ["", "1"]);
}

#[test]
fn tuples_go_by_position() {
    assert_eq!(lines(&SerdeSource::new([(1, 'a')])), ["Column 1|Column 2", "1|a"]);
    assert_eq!(lines(&SerdeSource::new([(1, 'a', "b")]).columns(["id", "name"])), ["id|name", "1|a"]);
    assert_eq!(read(&SerdeSource::new([1, 2]), &[]).unwrap_err().code(), "NOT_A_ROW");
}

#[test]
fn no_rows_are_an_empty_table_with_the_wanted_columns() {
    assert_eq!(lines(&SerdeSource::new(Vec::<Vendor>::new())), ["wanted"]);
}

#[test]
fn a_spent_or_failing_stream_is_an_error_and_never_a_shorter_table() {
    let source = SerdeSource::once((1..=3000_u64).map(|id| [id]));
    let (_, batches) = read(&source, &[]).unwrap();
    assert!(
        batches.iter().flat_map(Batch::rows).map(|row| (row.line(), row.get(0))).eq((1..=3000).map(|n| (n, n.into())))
    );
    assert_eq!(read(&source, &[]).unwrap_err().code(), "SOURCE_SPENT");
    for sound in [0, 5, 2000] {
        let rows = move || stream::iter((0..sound).map(|id| Ok([id])).chain([Err(Error::retry("DOWN", "down"))]));
        assert_eq!(read(&SerdeSource::from_fn(rows), &[]).unwrap_err().code(), "DOWN");
    }
}
