use rowsync_core::{Batch, Instant, Problem, Row, Value};

fn values(batch: &Batch) -> Vec<Vec<Value<'_>>> {
    batch.rows().map(|row| row.values().collect()).collect()
}

#[test]
fn every_type_comes_back_as_it_was_pushed() {
    let (instant, local) = (Instant::UNIX_EPOCH, Instant::UNIX_EPOCH.utc());
    let mut row: Vec<Value<'_>> = vec![Value::Blank, "Zoë".into(), true.into(), 7.into(), instant.into()];
    row.extend([local.into(), local.date().into(), local.time().into()]);
    let mut batch = Batch::new(row.len());
    batch.push_row(5, row.clone());
    assert_eq!((values(&batch), batch.row(0).map(Row::line)), (vec![row], Some(5)));
    assert!(batch.row(1).is_none());
}

#[test]
fn rows_are_made_equally_wide() {
    let mut batch = Batch::with_buffer(2, 0, "a,b".to_owned());
    batch.push_span(2..3);
    batch.end_row(1);
    batch.push(&"dropped".into());
    batch.discard_row();
    batch.push_row(2, ["", "y", "z"]);
    assert_eq!(values(&batch), [["b".into(), Value::Blank], [Value::Blank, "y".into()]]);
    assert_eq!(batch.row(0).unwrap().get(3), Value::Blank);
}

#[test]
fn a_problem_stays_with_its_cell_or_row() {
    let (cell, row) = (Problem::new("CELL", "cell"), Problem::new("ROW", "row"));
    let mut batch = Batch::new(2);
    batch.push(&"a".into());
    batch.push_failed(cell.clone());
    batch.end_row(1);
    batch.end_rejected_row(2, row.clone());
    batch.push_row(3, ["b", "c"]);
    let first = batch.row(0).unwrap();
    assert_eq!((first.try_get(0), first.try_get(1), first.get(1)), (Ok("a".into()), Err(&cell), Value::Blank));
    assert_eq!(batch.rows().map(Row::rejection).collect::<Vec<_>>(), [None, Some(&row), None]);
    assert_eq!(batch.rows().map(Row::problem).collect::<Vec<_>>(), [Some(&cell), Some(&row), None]);
}

#[test]
fn spans_of_the_buffer_come_back_whatever_their_length_and_place() {
    let text = "é0123456789".repeat(8);
    let spans = [0..2, 2..2, 0..32, 0..33, 90..96];
    let mut batch = Batch::with_buffer(spans.len(), 1, text.clone());
    batch.push_spans(&spans);
    batch.end_row(1);
    for (column, span) in spans.into_iter().enumerate() {
        let mut out = b"so far".to_vec();
        assert_eq!(batch.row(0).unwrap().append_text(column, &mut out), !span.is_empty());
        assert_eq!(out, format!("so far{}", &text[span]).into_bytes());
    }
}
