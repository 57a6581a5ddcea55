//! The edges of the built-in functions. Their ordinary use is in their examples.

use crate::sample::assert_all;

#[test]
fn text_counts_characters() {
    assert_all(&[
        ("left([A], 3) & '|' & right([A], 1) & '|' & mid([A], 3, 2)", &["Zoë李😀"], "Zoë|😀|ë李"),
        ("left([A], 99) & right([A], 0) & mid([A], 99)", &["ab"], "ab"),
        ("left([A], [B])", &["ab", "-1"], "!BAD_ARGUMENT"),
        ("len([A])", &[""], "0"),
        ("pad_left([A], 4, 'é')", &["ü"], "éééü"),
        ("pad_left([A], 2, '0') & pad_left([B], 2, '0')", &["123", ""], "123"),
        ("trim([A])", &["\u{a0}a  b\t"], "a  b"),
        ("split([A], ',', 2) & split([A], ',', 9)", &["a,,c"], ""),
        ("split([A], [B], 2)", &["a;b", ";"], "b"),
        ("replace([A], '', 'x')", &["ab"], "ab"),
        ("join('-', [A], [B], [C])", &["", "b", "c"], "b-c"),
    ]);
}

#[test]
fn case_and_accents() {
    assert_all(&[
        ("upper([A])", &["Strauß"], "STRAUSS"),
        ("lower([A])", &["ΟΔΥΣΣΕΥΣ Σ"], "οδυσσευς σ"),
        ("proper([A])", &["ZOE\u{308}LLE D’ARCY"], "Zoe\u{308}lle D’Arcy"),
        ("contains([A], 'ZOË')", &["Ms Zoe\u{308}"], "true"),
        ("ends_with([A], 'e')", &["Zoë"], "false"),
        ("strip_accents([A])", &["Nguyễn が"], "Nguyen が"),
    ]);
}

#[test]
fn patterns() {
    assert_all(&[
        (r"regex_extract([A], '(\d)-(\d)', 2) & regex_extract([A], '(x)?-')", &["1-2"], "2"),
        (r"regex_extract([A], '(\d+)')", &["none"], ""),
        (r"regex_replace([A], '(\d)', '$1a$$')", &["1 2"], "1a$ 2a$"),
        (
            r"regex_replace(regex_replace([A], '(a)(b)', '$2$1'), '(b)', regex_extract([A], '.(.)') & '$1')",
            &["ab"],
            "bba",
        ),
        ("regex_replace([A], 'y?', '-')", &["é李"], "-é-李-"),
    ]);
}

#[test]
fn numbers() {
    assert_all(&[
        ("round([A]) & ' ' & round(-[A])", &["0.5"], "1 -1"),
        ("round([A], 2)", &["1.005"], "1.01"),
        ("round([A])", &["-0.4"], "0"),
        ("floor([A], -2) & ' ' & ceil([A], -2)", &["-150"], "-200 -100"),
        ("mod([A], -3)", &["7"], "-2"),
        ("mod(1, [A])", &["0"], "!DIVISION_BY_ZERO"),
        ("max([A], [B], [C])", &["9", "", "10"], "10"),
        ("min([A], [B])", &["", ""], ""),
        ("text([A], '0.0%')", &["0.1255"], "12.6%"),
        ("text([A], '$#,##0.00')", &["-999999.999"], "-$1,000,000.00"),
        ("text([A], '00000')", &["420"], "00420"),
        ("text([A], '0.00')", &["-0.001"], "0.00"),
    ]);
}

#[test]
fn dates() {
    assert_all(&[
        ("date([A])", &["2026-02-30"], "!NOT_A_DATE"),
        ("date([A])", &["2010-10-14T23:00:00-08:00"], "2010-10-14"),
        ("date([A], '%m/%d/%Y')", &[" 3/4/2026 "], "2026-03-04"),
        ("date([A], '%m/%d/%Y')", &["3/4/26"], "!NOT_A_DATE"),
        ("date([A], '%m/%d/%Y')", &[" "], ""),
        ("add_days([A], 1)", &["9999-12-31"], "!NOT_A_DATE"),
        ("add_months([A], -12)", &["2024-02-29"], "2023-02-28"),
        ("years_between([A], '2025-02-28') & years_between([A], '2025-03-01')", &["2024-02-29"], "01"),
        ("to_zone([A], 'UTC')", &["2026-03-09 14:05"], "!NO_TIME_ZONE"),
        ("text([A], '%d.%m.%Y %H:%M')", &["2026-03-09 2:05 PM"], "09.03.2026 14:05"),
        ("text([A], '%H%M')", &["2:05 PM"], "1405"),
        ("text(now(), '%F %R %z')", &[], "2026-03-08 21:30 -0500"),
        ("now() > [A]", &["2026-03-08 22:00"], "false"),
    ]);
}

#[test]
fn only_the_chosen_branch_is_computed() {
    assert_all(&[
        ("if([A] = 0, 0, 1 / [A])", &["0"], "0"),
        ("switch([A], 'x', 1, number([A]))", &["X"], "1"),
        ("switch([A], 'x', 1)", &["y"], ""),
        ("coalesce([A], number([B]))", &["1", "n/a"], "1"),
        ("if_error(number([A]), date([A]))", &["n/a"], "!NOT_A_DATE"),
        ("if_error(1 / 0, 'none')", &[], "none"),
    ]);
}
