//! Bounds on what an expression can cost.

use rowsync_core::{Kind, Locale, Schema};
use rowsync_expr::testing::{Table, Trial};
use rowsync_expr::{Function, Functions, Join, Mapping, Param, Transform};

use crate::sample::{assert_all, env, mistakes, only, shown};

#[test]
fn an_expression_has_at_most_64_kib() {
    let of_length = |bytes: usize| format!("len('{}')", "x".repeat(bytes - 7));
    assert_all(&[(&of_length(65_536), &[], "65529")]);
    let refusal = mistakes(&of_length(65_537)).to_string();
    assert!(refusal.contains("the limit is 65536") && refusal.len() < 300, "{refusal}");
}

#[test]
fn nesting_stops_at_64_levels() {
    let every_operator = "if([A] or [A] and [A] = [A] & [A] + [A] * ";
    for (open, close) in [("(", ")"), ("abs(", ")"), ("-", ""), ("not ", ""), (every_operator, ", 1)")] {
        let nested = |levels: usize| format!("{}[B]{}", open.repeat(levels), close.repeat(levels));
        assert!(!shown(&nested(64), &["1", "1"], &Locale::default()).starts_with('!'), "{open}");
        for levels in [65, 1000] {
            assert!(mistakes(&nested(levels))[0].message.contains("more than 64 levels"), "{open}");
        }
    }
}

#[test]
fn the_deepest_expression_is_computed_on_an_ordinary_stack() {
    let nested = format!("{}1{}", "if([B] or [A] and 11 = [A] & [B] + [A] * ".repeat(64), ", 1)".repeat(64));
    let thread = std::thread::Builder::new().stack_size(2 << 20);
    assert_eq!(thread.spawn(move || shown(&nested, &["1", "0"], &Locale::default())).unwrap().join().unwrap(), "1");
}

#[test]
fn a_long_chain_is_not_deep() {
    assert_all(&[(&vec!["[A]"; 16_000].join("+"), &["1"], "16000")]);
}

#[test]
fn a_computed_value_has_at_most_1_mib() {
    let (half, squared) = ("x".repeat(1 << 19), "replace(replace([A], 'x', [A]), 'x', [A])");
    assert_all(&[
        ("len([A] & [A])", &[&half], "1048576"),
        ("len([A] & [A] & '.')", &[&half], "!VALUE_TOO_LONG"),
        (squared, &[&half[..2000]], "!VALUE_TOO_LONG"),
        ("pad_left([A], 1e15, [A])", &["😀"], "!VALUE_TOO_LONG"),
        ("regex_replace([A], 'y?', [A])", &[&half[..2000]], "!VALUE_TOO_LONG"),
    ]);
}

#[test]
fn each_row_has_its_own_allowance_of_text() {
    let mut env = env();
    env.limits.row_bytes = 1000;
    let (short, long) = ("x".repeat(200), "x".repeat(400));
    let table = Table::new(["A"], [[&*short], [&*long], [&*short], [&*short]]);
    let program = only("len(upper(lower(upper([A]))))").compile(&table.schema, Vec::new(), &env).unwrap();
    let mapped = program.apply(&table.batch()).batch;
    assert_eq!(mapped.rows().map(|row| row.problem().is_some()).collect::<Vec<_>>(), [false, true, false, false]);
}

#[test]
fn patterns_are_bounded_in_size_and_number() {
    assert!(mistakes("regex_match([A], '(x{1000}){1000}')")[0].message.contains("size limit"));
    assert!(mistakes(&["regex_match([A], 'x')"; 65].join(" or "))[0].message.contains("at most 64 patterns"));
    assert_all(&[("regex_match([A], '^(a+)+$')", &[&format!("{}!", "a".repeat(5000))], "false")]);
}

#[test]
fn a_flood_of_mistakes_is_cut_short() {
    let found = only(&["[Nope]"; 5000].join("&")).check_schemas(&Schema::untyped(["A"]), &[], &env()).unwrap_err();
    assert_eq!(found.len(), 20);
}

#[test]
fn rows_take_no_allocations_of_their_own() {
    let expressions = [
        "trim([Name] & ' ' & [Amount]) & upper([Name]) & lower([Name]) & proper([Name]) & strip_accents([Name])",
        "round([Amount] * 1.5, 1) + max([Amount], 3) + twice([Amount])",
        "text([Amount], '#,##0.00') & text([Day], '%d %b %Y')",
        "if([Day] < today() and [Name] in ('a', 'b') or contains([Name], 'Ë'), 1, add_days([Day], 1))",
        r"regex_extract([Day], '-(\d+)') & regex_replace([Day], '(\d+)-', '$1/')",
        "pseudonym([Name]) & mask([Name], 2) & initials([Name]) & shift_date([Day], [Name])",
        "school.[Title]",
    ];
    let twice = Function::new("twice", [Param::number("n")], Some(Kind::Number), |args| {
        Ok(args[0].to_number(&Locale::default())?.map(|n| n + n).into())
    });
    let env = env().with_functions(Functions::default().with(twice));
    for expression in expressions {
        let transform = Transform::from(Mapping::new().field("Out", expression)).join(Join::new("school", "Code"));
        let trial = Trial::new(transform).env(env.clone()).lookup(Table::new(["Code", "Title"], [["n", "North"]]));
        let rows = [["Zoë Li", "12.25", "2026-03-09", "N"], ["ada", "7", "2024-01-31", ""]];
        let table = Table::new(["Name", "Amount", "Day", "Code"], rows.into_iter().cycle().take(500));
        let (program, batch) = (trial.compile(&table.schema).unwrap(), table.batch());
        assert!(program.apply(&batch).batch.rows().all(|row| row.problem().is_none()), "{expression}");
        let count = allocation_counter::measure(|| drop(program.apply(&batch))).count_total;
        assert!(count < 50, "{count} allocations for 500 rows of {expression}");
    }
}
