use std::io::{self, Cursor, Read};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use rowsync_files::{CsvSource, FileOptions, Header};

use crate::csv_sink::written;
use crate::reading::{csv, csv_with, read};

/// How much the source reads at once.
const CHUNK_BYTES: usize = 192 << 10;

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

/// A header and rows of awkward text. A row that shows nothing is no record, so there is none.
fn table() -> impl Strategy<Value = Vec<Vec<String>>> {
    let cell = "([a-c1é😀,;|\t\"'=+@# \r\n\u{feff}-]|\r\n){0,6}";
    (1..5_usize).prop_flat_map(move |width| {
        vec(vec(cell, width), 0..8).prop_map(move |mut rows| {
            rows.retain(|row| row.iter().any(|cell| !cell.trim().is_empty()));
            rows.insert(0, ["id", "First Name", "amount", "note"][..width].iter().map(|&name| name.into()).collect());
            rows
        })
    })
}

fn by_the_sink(table: &[Vec<String>]) -> String {
    written(&table[0], table[1..].iter().map(|row| row.iter().map(|cell| cell.as_str().into()).collect()))
}

/// Gives a few bytes at a time.
struct Trickle(Cursor<Vec<u8>>, usize);

impl Read for Trickle {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let most = buffer.len().min(self.1);
        self.0.read(&mut buffer[..most])
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn what_the_sink_writes_reads_back_the_same(table in table(), buffer in 1..40_usize) {
        let source = CsvSource::from_reader(Trickle(Cursor::new(by_the_sink(&table).into()), buffer));
        prop_assert_eq!(read(&source, &[]).unwrap().cells(), table);
    }

    #[test]
    fn another_reader_finds_the_sinks_text_and_no_formula(table in table()) {
        let file = by_the_sink(&table);
        let records: Vec<_> = csv::Reader::from_reader(file.as_bytes()).records().map(Result::unwrap).collect();
        prop_assert_eq!(records.len(), table.len() - 1);
        for (found, text) in records.iter().flatten().zip(table[1..].iter().flatten()) {
            prop_assert!(found == text || found.strip_prefix('\'') == Some(text));
            prop_assert!(!found.trim_start().starts_with(['=', '+', '@']));
        }
    }

    #[test]
    fn what_another_writer_writes_reads_back_the_same(
        table in table(), delimiter in select(&b",;\t|"[..]), line_end in select(&b"\r\n "[..]),
    ) {
        let terminator = if line_end == b' ' { csv::Terminator::CRLF } else { csv::Terminator::Any(line_end) };
        let mut writer = csv::WriterBuilder::new().delimiter(delimiter).terminator(terminator).from_writer(Vec::new());
        table.iter().for_each(|row| writer.write_record(row).unwrap());
        // A header of one name shows no delimiter.
        let mut options = FileOptions::default();
        options.delimiter = (table[0].len() == 1).then_some(delimiter.into());
        prop_assert_eq!(csv_with(writer.into_inner().unwrap(), options).unwrap().cells(), table);
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn the_sources_buffer_may_end_anywhere(mut table in table(), cut: Index) {
        let body = by_the_sink(&table).split_once('\n').unwrap().1.len();
        let filler = vec![vec!["x".to_owned(); table[0].len()]; 50];
        table.splice(1..1, filler);
        let above = by_the_sink(&table).len() - body;
        table[50][0] += &"x".repeat(CHUNK_BYTES - above - cut.index(body + 1));
        prop_assert!(csv(by_the_sink(&table)).unwrap().cells() == table);
    }
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn any_bytes_give_a_table_or_name_a_cause(
        start in select(vec![&b""[..], b"", b"", b"\xEF\xBB\xBF", b"\xFF\xFE", b"sep=", b"\"", b"id,b\n"]),
        rest in prop_oneof![
            vec(any::<u8>(), 0..40),
            "([,;|\t\"\r\n '=#:1aé\u{3000}]|, |\"\"|id|Total){0,40}".prop_map(String::into_bytes),
        ],
        header in select(&[Header::Find, Header::Find, Header::None, Header::Row(1), Header::Row(3)][..]),
        wanted in select(vec![&[][..], &["id"], &["id", "a"]]),
        (ragged, latin, skip_footer) in (any::<bool>(), any::<bool>(), prop::option::of(0..3_usize)),
    ) {
        let mut options = FileOptions::default().header(header);
        (options.ragged, options.skip_footer, options.encoding) = (ragged, skip_footer, latin.then(|| "latin1".into()));
        match read(&CsvSource::from_bytes([start, &rest].concat()).options(options), wanted) {
            Ok(table) => prop_assert!(table.lines().is_sorted_by(|above, below| above < below)),
            // That is the code of a reading thread that panicked.
            Err(error) => prop_assert_ne!(error.code(), "UNREADABLE_FILE"),
        }
    }
}
