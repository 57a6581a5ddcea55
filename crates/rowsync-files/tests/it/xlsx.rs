use rowsync_core::{Kind, Result};
use rowsync_files::{FileOptions, Header, XlsxSource};

use crate::reading::{Table, csv, read, refused};
use crate::workbook::Workbook;

const CLEAN: &str = "id|name|amount / 1|Zoë|10 / 2|Li, Wei|";

fn options() -> FileOptions {
    FileOptions::default()
}

fn xlsx_with(book: &Workbook, options: FileOptions, wanted: &[&str]) -> Result<Table> {
    read(&XlsxSource::from_bytes(book.bytes()).options(options), wanted)
}

fn xlsx(rows: &str) -> Table {
    xlsx_with(&Workbook::of(rows), options(), &[]).unwrap()
}

#[track_caller]
fn reads_as(cell: &str, text: &str, kind: Option<Kind>) {
    let table = xlsx(&format!("id|value / 1|{cell}"));
    assert_eq!((table.cells()[1][1].as_str(), table.rows().next().unwrap().get(1).kind()), (text, kind), "{cell}");
}

#[test]
fn numbers_are_what_excel_shows_and_never_lose_whole_digits() {
    for (cell, number) in [
        ("0.30000000000000004", "0.3"),
        ("-1250.5~#,##0.00", "-1250.5"),
        ("0.125~0%", "0.125"),
        ("7~0.00", "7"),
        ("1234567890123456", "1234567890123456"),
        ("1.23456789012345E+17", "123456789012345000"),
        ("5.551115123125783E-17", "0.0000000000000000555111512313"),
    ] {
        reads_as(cell, number, Some(Kind::Number));
    }
    reads_as("123456789012345678", "!NUMBER_TOO_LONG", None);
    reads_as("1E+300", "!NUMBER_TOO_LONG", None);
}

#[test]
fn a_number_in_a_text_cell_needs_its_decimal_mark() {
    let table = xlsx("text|number / '3.000|1.125");
    let number = |at: usize| table.rows().next().unwrap().get(at).to_number(&table.schema.columns()[at].locale);
    assert_eq!(number(0).unwrap_err().code(), "AMBIGUOUS_NUMBER");
    assert_eq!(number(1), Ok("1.125".parse().ok()));
}

#[test]
fn codes_stay_text() {
    for text in ["00420", "1E5", "123456789012345678", " NA "] {
        reads_as(&format!("'{text}"), text, Some(Kind::Text));
    }
    reads_as("420~00000", "00420", Some(Kind::Text));
    reads_as("1234567~00000", "1234567", Some(Kind::Text));
    reads_as(r"12345678~000\-00\-0000", "012-34-5678", Some(Kind::Text));
    reads_as(r#"!t="inlineStr"><is><t>007</t></is>"#, "007", Some(Kind::Text));
}

#[test]
fn dates_are_real() {
    for (cell, text, kind) in [
        ("45322~m/d/yy", "2024-01-31", Kind::Date),
        (r#"45322~[$-x-sysdate]"as of" mmmm d, yyyy"#, "2024-01-31", Kind::Date),
        ("45322~yyyy-mm-dd hh:mm", "2024-01-31T00:00:00", Kind::DateTime),
        ("45322.586805555555~d mmm yyyy", "2024-01-31T14:05:00", Kind::DateTime),
        ("0.586805555555555~h:mm AM/PM", "14:05:00", Kind::Time),
        ("1~yyyy-mm-dd", "1900-01-01", Kind::Date),
        ("61~yyyy-mm-dd", "1900-03-01", Kind::Date),
        ("1.5208333333~[h]:mm", "36:30:00", Kind::Text),
        (r#"!t="d"><v>2024-01-31T00:00:00</v>"#, "2024-01-31", Kind::Date),
        (r#"!t="d"><v>14:05:00</v>"#, "14:05:00", Kind::Time),
    ] {
        reads_as(cell, text, Some(kind));
    }
    for serial in ["0", "60", "1E+12"] {
        reads_as(&format!("{serial}~m/d/yy"), "!NOT_A_DATE", None);
    }
    let mut book = Workbook::of("day|time / 43860~m/d/yy|0.5~h:mm");
    book.from_1904 = true;
    assert_eq!(xlsx_with(&book, options(), &[]).unwrap().text(), "day|time / 2024-01-31|12:00:00");
}

#[test]
fn a_formula_gives_its_result_and_is_never_blank_for_want_of_one() {
    reads_as("!><f>A2*2</f><v>2</v>", "2", Some(Kind::Number));
    reads_as(r#"!t="b"><f>A2=1</f><v>1</v>"#, "true", Some(Kind::Bool));
    reads_as(r#"!t="str"><f>""</f><v></v>"#, "", None);
    reads_as(r#"!t="e"><f>NA()</f><v>#N/A</v>"#, "!CELL_ERROR", None);
    reads_as("!><f>A2*2</f><v/>", "!FORMULA_NOT_COMPUTED", None);
    reads_as(r#"!s="0">"#, "", None);
}

#[test]
fn titles_margins_and_empty_rows_make_no_difference() {
    for rows in [
        CLEAN.to_owned(),
        format!("Roster / Printed:|45322~m/d/yy /  / {CLEAN}"),
        format!(" /  / ||{}", CLEAN.replace(" / ", " / ||")),
        format!("Vendors of Acme / |{}", CLEAN.replace(" / ", " / |")),
        format!(r#"{} / !s="0">|||||!s="0">"#, CLEAN.replace(" / ", " /  | /  / ")),
    ] {
        for wanted in [&[][..], &["ID", "Amount"]] {
            assert_eq!(xlsx_with(&Workbook::of(&rows), options(), wanted).unwrap().text(), CLEAN, "{rows}");
        }
    }
    let table = xlsx("Roster /  / a|b|c / 1||3 /  / ||4");
    assert_eq!((table.text().as_str(), table.lines()), ("a|b|c / 1||3 / ||4", vec![4, 6]));
}

#[test]
fn headers_and_footers_are_set_as_in_csv() {
    let book = Workbook::of(&format!("a|b|c / {CLEAN} / Total||10"));
    let text = |options| xlsx_with(&book, options, &[]).unwrap().text();
    assert_eq!(text(options().header(2)), format!("{CLEAN} / !TOTALS_ROW"));
    assert_eq!(text(options().header(2).skip_footer(1)), CLEAN);
    assert_eq!(text(options().header(Header::None).skip_footer(4)), "Column 1|Column 2|Column 3 / a|b|c");
    refused(xlsx_with(&book, options().header(9), &[]), "NO_HEADER", &["`header_row`"]);
    assert_eq!(xlsx(&format!("{CLEAN} / 3|Al|5||note")).text(), format!("{CLEAN} / !TOO_MANY_CELLS"));
}

#[test]
fn a_tab_is_chosen_only_when_no_other_can_be_meant() {
    let book = Workbook::default().tab("Sheet2", "").tab(".Lists", "x / 1").tab("Data", CLEAN);
    assert_eq!(xlsx_with(&book, options(), &[]).unwrap().text(), CLEAN);
    assert_eq!(xlsx_with(&book, options().tab(".lists"), &[]).unwrap().text(), "x / 1");
    refused(xlsx_with(&book, options().tab("Date"), &[]), "NO_TAB", &["`tab`", "Data"]);
    let book = book.tab("Notes", "id|remark / 1|late");
    assert_eq!(xlsx_with(&book, options(), &["id", "name"]).unwrap().text(), CLEAN);
    for wanted in [&[][..], &["id"], &["gone"]] {
        refused(xlsx_with(&book, options(), wanted), "AMBIGUOUS_TAB", &["`tab`", "Data", "Notes"]);
    }
}

#[test]
fn what_is_no_workbook_is_refused_by_name() {
    let of = |bytes: &[u8]| read(&XlsxSource::from_bytes(bytes.to_vec()), &[]);
    let whole = Workbook::of(CLEAN).bytes();
    refused(of(b""), "EMPTY_FILE", &["empty"]);
    refused(of(&Workbook::of("").bytes()), "EMPTY_FILE", &["empty"]);
    refused(of(b"id,name\n"), "NOT_XLSX", &["`csv`"]);
    refused(of(b"\xD0\xCF\x11\xE0\xA1\xB1"), "NOT_XLSX", &["password"]);
    refused(of(&whole[..whole.len() * 85 / 100]), "UNREADABLE_FILE", &["cut short"]);
    refused(csv(&whole), "NOT_CSV", &["`xlsx`"]);
}

#[test]
fn a_damaged_byte_never_changes_the_table() {
    let whole = Workbook::of(CLEAN).bytes();
    for at in (0..whole.len()).step_by(7) {
        let mut bytes = whole.clone();
        bytes[at] ^= 0x10;
        if let Ok(table) = read(&XlsxSource::from_bytes(bytes), &[]) {
            assert_eq!(table.text(), CLEAN, "byte {at}");
        }
    }
}

#[test]
fn limits_hold_for_the_unpacked_size() {
    let book = Workbook::of(&format!("a|b / 1|{}", "x".repeat(100_000)));
    let limited = |bytes, columns| {
        let mut options = options();
        (options.limits.unpacked_bytes, options.limits.columns) = (bytes, columns);
        xlsx_with(&book, options, &[]).map(|table| table.lines())
    };
    assert!(book.bytes().len() < 10_000);
    assert_eq!(limited(110_000, 2).unwrap(), [2]);
    refused(limited(100_000, 2), "WORKBOOK_TOO_LARGE", &["`limits.unpacked_bytes`"]);
    refused(limited(110_000, 1), "TOO_MANY_COLUMNS", &["line 1"]);
}

#[test]
fn a_long_tab_is_read_whole_from_a_path() {
    let rows: String = (0..1500).map(|id| format!(" / {id}{}{id}", "|".repeat(24))).collect();
    let header: Vec<String> = ('a'..='y').map(String::from).collect();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, Workbook::of(&(header.join("|") + &rows)).bytes()).unwrap();
    let table = read(&XlsxSource::new(file.path()), &[]).unwrap();
    assert_eq!(table.lines(), (2..1502).collect::<Vec<_>>());
    assert!(table.rows().all(|row| row.get(24) == (row.line() - 2).into()));
}
