use std::io::{self, Read, Write};
use std::sync::mpsc;
use std::time::{Duration, SystemTime};

use futures_util::StreamExt;
use rowsync_core::{Found, Source};
use rowsync_files::{CsvSource, FileOptions, Header};

use crate::reading::{csv, csv_with, read, refused, request};

const CLEAN: &str = "id,name,amount\n1,Zoë,10\n2,\"Li, Wei\",\n";
const TABLE: &str = "id|name|amount / 1|Zoë|10 / 2|Li, Wei|";

fn options() -> FileOptions {
    FileOptions::default()
}

fn wanting(text: &str, wanted: &[&str]) -> String {
    read(&CsvSource::from_bytes(text.to_owned()), wanted).unwrap().text()
}

#[test]
fn marks_and_line_ends_make_no_difference() {
    let marked = format!("\u{feff}{CLEAN}");
    for file in [
        marked.clone().into_bytes(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        CLEAN.replace('\n', "\r\n").into(),
        CLEAN.replace('\n', "\r").into(),
        CLEAN.replacen('\n', "\r", 1).replacen('\n', "\r\n", 1).into(),
        CLEAN.trim_end().into(),
    ] {
        let table = csv(file).unwrap();
        assert_eq!((table.text().as_str(), table.lines()), (TABLE, vec![2, 3]));
    }
}

#[test]
fn an_encoding_is_never_guessed() {
    let file = b"id,name\r\n1,Al\r\n2,Zo\xEB\r\n";
    refused(csv(file), "BAD_ENCODING", &["line 3", "`encoding`"]);
    assert_eq!(csv_with(file, options().encoding("windows-1252")).unwrap().text(), "id|name / 1|Al / 2|Zoë");
    refused(csv_with(file, options().encoding("klingon")), "UNKNOWN_ENCODING", &["klingon"]);
    let late = [format!("id,name\n{}", "1,Al\n".repeat(50_000)).as_bytes(), b"2,Zo\xEB"].concat();
    refused(csv(late), "BAD_ENCODING", &["line 50002"]);
}

#[test]
fn separators_titles_and_empty_rows_make_no_difference() {
    let bodies = [
        CLEAN,
        "id;name;amount\n1;Zoë;10\n2;Li, Wei;\n",
        "id\tname\tamount\n1\tZoë\t10\n2\tLi, Wei\t\n",
        "id|name|amount\n1|Zoë|10\n2|Li, Wei|\n",
        "\"id\";\"name\";\"amount\"\n\"1\";\"Zoë\";\"10\"\n\"2\";\"Li, Wei\";\"\"\n",
        "id, name, amount\n1, Zoë, 10\n2, \"Li, Wei\", \n",
        "id,name,amount,\n1,Zoë,10,\n2,\"Li, Wei\",,\n",
        "id,name,amount\n1,Zoë,10,\n2,\"Li, Wei\",,\n",
        " id , name , amount \n1,Zoë,10\n2,\"Li, Wei\",\n",
        "\n,,\nid,name,amount\n\n1,Zoë,10\n , ,\n,,,,,\n2,\"Li, Wei\",\n\n,,\n",
    ];
    let titles = [
        "",
        "Roster\n",
        "# Exported 2026-01-04\n# by a program\n",
        "Vendors of Acme, Inc.\n\n",
        "Printed:,4 Jan 2026\n",
    ];
    for (title, body) in titles.iter().flat_map(|title| bodies.map(|body| (title, body))) {
        for wanted in [&[][..], &["ID", "Amount"], &["name"], &["id", "gone"], &["gone"]] {
            assert_eq!(wanting(&format!("{title}{body}"), wanted), TABLE, "{title}{body} with {wanted:?}");
        }
    }
    assert_eq!(csv(format!("Roster,,\nFrom,2026-01-04,\n,,\n{CLEAN}")).unwrap().text(), TABLE);
    assert_eq!(csv("sep=;\nid,x;name\n1,2;a\n").unwrap().text(), "id,x|name / 1,2|a");
}

#[test]
fn a_record_is_never_taken_for_the_header() {
    for (file, wanted, header) in [
        ("name,contact\nAl,email\nBo,phone\n", &["email"][..], "name|contact"),
        ("kind\nemail\nphone\n", &["email"], "kind"),
        ("name,,city\nAl,x,Oslo\nBo,y,Rome\n", &[], "name||city"),
        (",name\nx,Al\ny,Bo\n", &[], "|name"),
        ("name,city\nAl,Oslo,extra\nBo,Rome,extra\n", &["gone"], "name|city"),
        ("name\nSmith, John\nDoe, Jane\n", &[], "name"),
        ("tags\na;b;c\nd;e;f\n", &["tags"], "tags"),
        ("region,2025,2026\nNorth,n/a,n/a\nSouth,1,2\n", &[], "region|2025|2026"),
        ("# of seats,room\nmany,Hall\nfew,Den\n", &[], "# of seats|room"),
        ("id;price\n1;1,5\n2;2,5\n", &["gone"], "id|price"),
        ("id,name\n1,a\nw,x,y,z\n", &[], "id|name"),
    ] {
        assert_eq!(wanting(file, wanted).split(" / ").next(), Some(header), "{file}");
    }
}

#[test]
fn wanted_columns_find_a_header_below_a_title_as_wide() {
    assert_eq!(wanting("Acme, Inc.\nfirst,last\nAl,Li\n", &["First", "Last"]), "first|last / Al|Li");
    assert_eq!(wanting("Roster\n\nemail\na@example.com\n", &["email"]), "email / a@example.com");
}

#[test]
fn the_header_can_be_placed_or_absent() {
    let table = csv_with("\"odd title\r\na,b\r\nx,y\r\n1,2\r\n", options().header(3)).unwrap();
    assert_eq!((table.text().as_str(), table.lines()), ("x|y / 1|2", vec![4]));
    refused(csv_with("a\n\nb\n", options().header(2)), "NO_HEADER", &["line 2", "`header_row`"]);
    refused(csv_with("a\n", options().header(9)), "NO_HEADER", &["line 9"]);
    let table = csv_with("1;a\n2;b\n", options().header(Header::None)).unwrap();
    assert_eq!((table.text().as_str(), table.lines()), ("Column 1|Column 2 / 1|a / 2|b", vec![1, 2]));
}

#[test]
fn a_delimiter_can_be_set() {
    assert_eq!(csv_with("a:b,c\n1:2,3\n", options().delimiter(':')).unwrap().text(), "a|b,c / 1|2,3");
    refused(csv_with("a\n", options().delimiter('§')), "BAD_DELIMITER", &["`delimiter`"]);
}

#[test]
fn points_are_in_doubt_beside_semicolons_or_decimal_commas() {
    let doubts = |file| csv(file).unwrap().schema.columns()[0].locale.point_may_group;
    assert!(doubts("a;b\n1.250;2\n") && !doubts("a,b\n1.250,2\n"));
    assert!(doubts("a\tb\n1.250\t2\n12,5\t3\n") && !doubts("a\tb\n1.250\t2,5\n1,250.5\t3\n"));
}

#[test]
fn a_row_of_totals_is_no_record() {
    let file = format!("{CLEAN}Total,,\"1,359.50\"\n\n");
    let table = csv(&file).unwrap();
    assert_eq!(table.text(), format!("{TABLE} / !TOTALS_ROW"));
    assert!(table.rows().last().unwrap().rejection().unwrap().message().contains("`skip_footer`"));
    assert_eq!(csv_with(&file, options().skip_footer(1)).unwrap().text(), TABLE);
    assert_eq!(csv_with(&file, options().skip_footer(0)).unwrap().text(), format!("{TABLE} / Total||1,359.50"));
    assert_eq!(csv(format!("{file}The end\n")).unwrap().text(), format!("{TABLE} / !TOTALS_ROW / !TOO_FEW_CELLS"));
    assert_eq!(csv("name,city\nTotal,Paris\n").unwrap().text(), "name|city / Total|Paris");
    assert_eq!(csv("name,n\nTotal,1\nShell,2\n").unwrap().text(), "name|n / Total|1 / Shell|2");
}

#[test]
fn a_footer_can_span_batches() {
    let table = csv_with(format!("a,b\n{}", "1,2\n".repeat(40_000)), options().skip_footer(20_000)).unwrap();
    assert_eq!(table.lines(), (2..20_002).collect::<Vec<_>>());
}

#[test]
fn quotes_keep_their_lines_and_their_text() {
    let table = csv("id,note\r\n1,\"up\r\ndown\"\r\n2,x\r\n").unwrap();
    assert_eq!((table.text().as_str(), table.lines()), ("id|note / 1|up\r\ndown / 2|x", vec![2, 4]));
    assert_eq!(csv("id,size\n1,5\" disk\n2,\"a \"\"b\"\"\" \n").unwrap().text(), "id|size / 1|5\" disk / 2|a \"b\"");
    assert_eq!(csv("id,name\n1,\"Big\" Al\n2,x\n").unwrap().text(), "id|name / !STRAY_QUOTE / 2|x");
    refused(csv("id,note\n1,\"open\n2,x\n"), "UNCLOSED_QUOTE", &["line 2"]);
    refused(csv("id,note\n1,\"open\n2,\"x\"\n3,y\n"), "UNCLOSED_QUOTE", &["line 2"]);
    refused(csv("\"id,note\n1,x\n"), "UNCLOSED_QUOTE", &["line 1"]);
}

#[test]
fn rows_that_do_not_fit_are_rejected_with_their_lines() {
    let file = "a,b,c\n1,2,3,4\n1,2\n1,2,3\n1,2";
    let table = csv(file).unwrap();
    assert_eq!(table.text(), "a|b|c / !TOO_MANY_CELLS / !TOO_FEW_CELLS / 1|2|3 / !ROW_CUT_SHORT");
    assert_eq!(table.lines(), [2, 3, 4, 5]);
    assert!(table.rows().next().unwrap().values().all(|value| value.is_blank()));
    let ragged = csv_with(file, options().ragged()).unwrap();
    assert_eq!(ragged.text(), "a|b|c / !TOO_MANY_CELLS / 1|2| / 1|2|3 / !ROW_CUT_SHORT");
    assert_eq!(csv("a,b,\n1,22,\n3,4").unwrap().text(), "a|b / 1|22 / !ROW_CUT_SHORT");
}

#[test]
fn what_is_no_table_is_refused_by_name() {
    refused(csv("\n<!DOCTYPE html>\n<title>Sign in</title>"), "NOT_CSV", &["HTML"]);
    refused(csv(b"PK\x03\x04\x14\0\xff\xfe"), "NOT_CSV", &["xlsx"]);
    refused(csv("{\n  \"error\": \"expired\"\n}"), "NOT_CSV", &["JSON"]);
    refused(csv("i\0d\0\n\0"), "NOT_CSV", &["UTF-16"]);
    for empty in ["", "\u{feff}", "\r\n \r\n"] {
        refused(csv(empty), "EMPTY_FILE", &["empty"]);
    }
    refused(read(&CsvSource::new("no/such.csv"), &[]), "FILE_NOT_FOUND", &["no/such.csv"]);
}

#[test]
fn a_repeated_name_keeps_both_positions() {
    assert_eq!(csv("id,id\n1,2\n").unwrap().schema.find("id"), Found::Many(0, 1));
}

#[test]
fn text_stays_text() {
    let table = csv("a,b,c,d\n00420,1E5,123456789012345678, NA \n").unwrap();
    assert_eq!(table.text(), "a|b|c|d / 00420|1E5|123456789012345678| NA ");
}

#[test]
fn limits_refuse_what_is_beyond_them_and_nothing_else() {
    let mut options = options();
    (options.limits.columns, options.limits.rows, options.limits.record_bytes) = (3, 2, 20);
    let limited = |file: &str| csv_with(file, options.clone());
    assert_eq!(limited(CLEAN).unwrap().text(), TABLE);
    refused(limited("a,b,c,d\n"), "TOO_MANY_COLUMNS", &["line 1", "3 columns"]);
    refused(limited("a\n1\n2\n3\n"), "TOO_MANY_ROWS", &["2 rows"]);
    let endless = CsvSource::from_reader(b"a,b\n1,\"".chain(io::repeat(b'x'))).options(options.clone());
    refused(read(&endless, &[]), "RECORD_TOO_LONG", &["line 2"]);
}

#[test]
fn a_record_may_be_longer_than_a_chunk() {
    let long = "é\"\n".repeat(200_000);
    let table = csv(format!("a,b\n1,\"{}\"\n2,x\n", long.replace('"', "\"\""))).unwrap();
    assert!(table.cells()[1][1] == long);
    assert_eq!(table.lines(), [2, 200_003]);
}

#[test]
fn a_reader_is_read_once_and_its_failure_is_an_error() {
    struct Broken;
    impl Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::Error::other("unplugged"))
        }
    }
    let source = CsvSource::from_reader(CLEAN.as_bytes());
    assert_eq!(read(&source, &[]).unwrap().text(), TABLE);
    refused(read(&source, &[]), "SOURCE_SPENT", &["new source"]);
    refused(
        read(&CsvSource::from_reader(io::Cursor::new("1,2\n".repeat(99_999)).chain(Broken)), &[]),
        "IO",
        &["unplugged"],
    );
}

#[tokio::test]
async fn a_file_tells_its_age_and_must_not_change() {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(format!("a,b\n{}", "1234567,7654321\n".repeat(100_000)).as_bytes()).unwrap();
    let written = SystemTime::UNIX_EPOCH + Duration::from_secs(1_700_000_000);
    file.as_file().set_modified(written).unwrap();
    let reading = CsvSource::new(file.path()).open(&request(&[])).await.unwrap();
    assert_eq!(reading.delivery.at, Some(written.into()));
    file.write_all(b"1,2\n").unwrap();
    refused(reading.collect().await.map(drop), "SOURCE_CHANGED", &[file.path().to_str().unwrap()]);
}

#[tokio::test]
async fn reading_keeps_little_ahead_and_stops_when_dropped() {
    struct Endless(usize, mpsc::Sender<usize>);
    impl Read for Endless {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            let count = (&b"abcdefg,1234567\n"[self.0 % 16..]).read(buffer)?;
            self.0 += count;
            Ok(count)
        }
    }
    impl Drop for Endless {
        fn drop(&mut self) {
            self.1.send(self.0).unwrap();
        }
    }
    let (sender, dropped) = mpsc::channel();
    let mut reading = CsvSource::from_reader(Endless(0, sender)).open(&request(&[])).await.unwrap();
    reading.batches.next().await.unwrap().unwrap();
    drop(reading);
    assert!(dropped.recv_timeout(Duration::from_secs(60)).unwrap() < 2 << 20);
}

#[tokio::test]
async fn many_sources_can_be_open_at_once() {
    let (source, request) = (CsvSource::from_bytes(CLEAN), request(&[]));
    for reading in futures_util::future::join_all((0..200).map(|_| source.open(&request))).await {
        assert_eq!(reading.unwrap().collect().await.unwrap().1[0].len(), 2);
    }
}
