//! Every function's examples are its tests and its reference.

use std::fmt::Write;

use rowsync_expr::{Functions, constant};

use crate::sample::env;

#[test]
fn examples_give_their_results() {
    let env = env();
    for function in env.functions.iter() {
        assert!(!function.summary().is_empty() && !function.examples().is_empty(), "{function} is not documented");
        for example in function.examples() {
            let value = constant(example.expression, &env).unwrap_or_else(|error| panic!("{error}"));
            assert_eq!(value.to_string(), example.result, "{}", example.expression);
        }
    }
}

/// Job files depend on these names.
#[test]
fn no_function_has_gone() {
    let names = "trim upper lower proper len left right mid concat join replace split pad_left pad_right contains
        starts_with ends_with digits strip_accents regex_match regex_extract regex_replace text number round floor ceil
        abs min max mod date datetime time from_serial year month day weekday add_days add_months days_between
        years_between to_zone today now if switch exact coalesce is_blank if_error bool pseudonym mask mask_email
        initials shift_date bucket";
    let functions = Functions::default();
    names.split_whitespace().for_each(|name| assert!(functions.get(name).is_some(), "{name}"));
}

fn reference() -> String {
    let (mut page, mut family) = (String::new(), String::new());
    for function in Functions::default().iter() {
        if function.family() != family {
            family = function.family().to_owned();
            writeln!(page, "\n### {family}\n\n| Function | Gives | Examples |\n|---|---|---|").unwrap();
        }
        let examples = function.examples().iter().map(|example| match example.result {
            "" => format!("`{}` → blank", example.expression),
            result => format!("`{}` → `{result}`", example.expression),
        });
        let examples = examples.collect::<Vec<_>>().join("<br>").replace('|', r"\|");
        writeln!(page, "| `{function}` | {} | {examples} |", function.summary()).unwrap();
    }
    page
}

#[test]
fn the_reference_page_is_current() {
    const START: &str = "<!-- Generated: ROWSYNC_UPDATE_DOCS=1 cargo test -p rowsync-expr reference -->\n";
    const END: &str = "\n<!-- End of the generated part -->";
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/expressions.md");
    let page = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    let (before, after) = (page.split_once(START).unwrap().0, page.split_once(END).unwrap().1);
    let current = format!("{before}{START}{}{END}{after}", reference());
    if std::env::var_os("ROWSYNC_UPDATE_DOCS").is_some() {
        return std::fs::write(path, current).unwrap();
    }
    assert!(page == current, "docs/expressions.md is out of date. Run this test with ROWSYNC_UPDATE_DOCS=1");
}
