//! Literals, references and operators.

use rowsync_core::{Batch, Date, DateOrder, DecimalMark, Locale, Problem, Schema, Value};
use rowsync_expr::testing::{Table, Trial};
use rowsync_expr::{Mapping, column_ref};

use crate::sample::{assert_all, assert_all_in, env, line, only, value};

#[test]
fn literals() {
    assert_all(&[
        ("'it''s'", &[], "it's"),
        (r#""say ""hi"" \n""#, &[], r#"say "hi" \n"#),
        ("1.50", &[], "1.5"),
        (".5 + 1e3 + 25e-2", &[], "1000.75"),
        ("TRUE", &[], "true"),
        ("Blank", &[], ""),
        ("=UPPER(\n[a]\t)", &["x"], "X"),
    ]);
}

#[test]
fn text_stays_as_it_came() {
    for text in ["00420", "1E5", "123456789012345678", " padded ", "=1+1", "NA"] {
        assert_eq!(value("[A]", &[text.into()], &Locale::default()), Ok(text.into()));
    }
}

#[test]
fn names_ignore_case_and_outer_spaces_and_an_exact_one_wins() {
    let table = Table::new([" First Name ", "id", "ID", "Size [cm]"], [["Ada", "lower", "upper", "7"]]);
    let mapping =
        Mapping::from_iter([("1", "[first name ]"), ("2", "[id]"), ("3", "[ID]"), ("4", &column_ref("Size [cm]"))]);
    let mapped = Trial::new(mapping).compile(&table.schema).unwrap().apply(&table.batch()).batch;
    assert_eq!(line(mapped.row(0).unwrap()), "2: Ada|lower|upper|7");
    assert_eq!(Trial::new(only("[Id]")).compile(&table.schema).unwrap_err().code(), "AMBIGUOUS_COLUMN");
}

#[test]
fn arithmetic_is_exact() {
    assert_all(&[
        ("[A] + [B]", &["0.1", "0.2"], "0.3"),
        ("[A] - [B]", &["$1,250.50", "(0.50)"], "1251"),
        ("[A] * [B]", &["1.1", "1.1"], "1.21"),
        ("[A] / [B]", &["1", "8"], "0.125"),
        ("[A] + 1", &["123456789012345678"], "123456789012345679"),
        ("-[A]", &["0"], "0"),
        ("+[A]", &["007"], "7"),
        ("[A] / [B]", &["1", "0.0"], "!DIVISION_BY_ZERO"),
        ("[A] * [A]", &["1e20"], "!NUMBER_TOO_LONG"),
        ("[A] + 1", &["n/a"], "!NOT_A_NUMBER"),
        ("[A] + 1", &["1,250"], "!AMBIGUOUS_NUMBER"),
    ]);
}

#[test]
fn precedence() {
    assert_all(&[
        ("[A] + 2 * 3", &["1"], "7"),
        ("([A] + 2) * 3", &["1"], "9"),
        ("[A] - 3 - 2", &["10"], "5"),
        ("[A] / 4 * 2", &["8"], "4"),
        ("-[A] + 5", &["2"], "3"),
        ("2 * -[A]", &["2"], "-4"),
        ("'n' & [A] + 1", &["1"], "n2"),
        ("[A] & 'b' = 'ab'", &["a"], "true"),
        ("not [A] = 'b'", &["a"], "true"),
        ("not [A] and false", &["no"], "false"),
        ("[A] or true and false", &["yes"], "true"),
    ]);
}

#[test]
fn blank_joins_as_nothing_and_makes_arithmetic_blank() {
    assert_all(&[
        ("'<' & [A] & '>'", &[""], "<>"),
        ("[A] + 1", &[""], ""),
        ("1 / [A]", &[" "], ""),
        ("-[A]", &[""], ""),
        ("[A] + [B]", &["", "n/a"], "!NOT_A_NUMBER"),
        ("[A] = blank and [A] = ''", &[""], "true"),
        ("[A] = 0 or [A] = false or [A] < 1 or [A] >= 1", &[""], "false"),
        ("[A] <> 'test'", &[""], "true"),
        ("[A] = blank", &[" "], "false"),
    ]);
}

#[test]
fn each_comparison() {
    for (sign, results) in [("=", "FTF"), ("<>", "TFT"), ("<", "TFF"), ("<=", "TTF"), (">", "FFT"), (">=", "FTT")] {
        let sides = [
            ("10", ["9", "10.0", "100"]),
            ("'m'", ["A", "M", "z"]),
            ("date('2026-03-09')", ["9 Feb 2026", "Mar 9, 2026", "2026-03-09 00:01"]),
            ("time('14:00')", ["9:00", "2:00 PM", "14:00:01"]),
            (
                "datetime('2026-03-09T12:00:00Z')",
                ["2026-03-09T12:30+01:00", "2026-03-09T13:00+01:00", "2026-03-09T12:01Z"],
            ),
        ];
        for (right, cells) in sides {
            for (cell, result) in cells.into_iter().zip(results.chars()) {
                assert_all(&[(&format!("[A] {sign} {right}"), &[cell], if result == 'T' { "true" } else { "false" })]);
            }
        }
    }
}

#[test]
fn text_is_converted_only_beside_another_type() {
    assert_all(&[
        ("[A] = 7", &["007"], "true"),
        ("[A] = '7'", &["007"], "false"),
        ("[A] = true", &["Y"], "true"),
        ("[A] = [B]", &["ZOË", "zoe\u{308}"], "true"),
        ("[A] = [B]", &["Zoë", "Zoe"], "false"),
        ("[A] > 5", &["many"], "!NOT_A_NUMBER"),
        ("[A] < today()", &["3/4/2026"], "!AMBIGUOUS_DATE"),
    ]);
}

#[test]
fn lists_and_logic() {
    assert_all(&[
        ("[A] in ('K', 'PK')", &["pk"], "true"),
        ("[A] in (1, 2)", &["02"], "true"),
        ("[A] in (1, 2)", &[""], "false"),
        ("[A] in (1, blank)", &[""], "true"),
        ("[A] not in ('K', [B])", &["x", "X"], "false"),
        ("not [A]", &[""], "true"),
        ("[A] and [B]", &["yes", "maybe"], "!NOT_A_BOOLEAN"),
        ("[A] <> 'n/a' and [A] > 1", &["n/a"], "false"),
        ("[A] = 'n/a' or [A] > 1", &["n/a"], "true"),
    ]);
}

#[test]
fn a_column_is_read_by_its_sources_settings() {
    let german = Locale::default().with_decimal(DecimalMark::Comma).with_date_order(DateOrder::Dmy);
    assert_all_in(
        &german.clone().with_time_zone("Europe/Berlin".parse().unwrap()),
        &[
            ("[A] * 1.5", &["1.234,5"], "1851.75"),
            ("number(trim([A]))", &[" 1,250 "], "1.25"),
            ("number(coalesce([A], [B]))", &["", "1.250"], "1250"),
            ("number(text([A] + 0))", &["1,125"], "1.125"),
            ("month(left([A], 10))", &["03.04.2026 x"], "4"),
            ("to_zone([A], 'UTC')", &["1.7.2026 14:00"], "2026-07-01T12:00:00"),
        ],
    );
    let typed = Value::Number("1.125".parse().unwrap());
    assert_eq!(value("number([A] & '')", std::slice::from_ref(&typed), &german), Ok(typed));
}

#[test]
fn an_instant_is_compared_with_a_date_in_one_zone() {
    let tokyo = Locale::default().with_time_zone("Asia/Tokyo".parse().unwrap());
    let midnight = Date::new(2026, 3, 9).unwrap().at(rowsync_core::Time::MIDNIGHT).in_utc();
    assert_eq!(value("[A] = date('2026-03-09')", &[midnight.into()], &tokyo), Ok(true.into()));
}

#[test]
fn a_rows_problem_names_its_columns_and_value() {
    let problem = value("round([A] * [B])", &["2".into(), "about 12".into()], &Locale::default()).unwrap_err();
    assert_eq!((problem.column(), problem.message()), (Some("Out"), "[B]: \"about 12\" is not a number"));
}

#[test]
fn a_failed_cell_matters_only_where_it_is_read() {
    let mut batch = Batch::new(2);
    batch.push(&"x".into());
    batch.push_failed(Problem::new("CELL_ERROR", "the cell shows #N/A"));
    batch.end_row(7);
    batch.end_rejected_row(8, Problem::new("SHORT_ROW", "the row is cut short"));
    for (expression, first) in [("[A]", "7: x"), ("[B] & ''", "7:  !CELL_ERROR"), ("if_error([B], [A])", "7: x")] {
        let program = only(expression).compile(&Schema::untyped(["A", "B"]), Vec::new(), &env()).unwrap();
        assert_eq!(program.apply(&batch).batch.rows().map(line).collect::<Vec<_>>(), [first, "8:  !SHORT_ROW"]);
    }
}

#[test]
fn columns_tell_whether_they_read_the_clock() {
    let mapping =
        Mapping::from_iter([("a", "[A]"), ("b", "text(now(), '%F')"), ("c", "if(now() > [A], 'Late', 'OK')")]);
    let program = Trial::new(mapping).compile(&Schema::untyped(["A"])).unwrap();
    let flags: Vec<_> = program.columns().iter().map(|column| (column.reads_clock, column.is_timestamp())).collect();
    assert_eq!(flags, [(false, false), (true, true), (true, false)]);
}
