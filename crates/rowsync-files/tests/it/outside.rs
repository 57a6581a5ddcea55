//! Other projects' test files: csv-spectrum, frictionless-py, Salesforce's Data Loader, daff and csvdiff.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use rowsync_core::{DateOrder, Found, Key, KeyRule, Locale, Result};
use rowsync_files::{CsvSource, FileOptions, Header};

use crate::reading::{Table, read, refused};

fn corpus(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("ROWSYNC_OUTSIDE_DATA").expect("ROWSYNC_OUTSIDE_DATA")).join("corpora").join(path)
}

fn open_with(name: &str, options: FileOptions) -> Result<Table> {
    read(&CsvSource::new(corpus(&format!("{name}.csv"))).options(options), &[])
}

fn open(name: &str) -> Result<Table> {
    open_with(name, FileOptions::default())
}

#[test]
#[ignore = "needs ROWSYNC_OUTSIDE_DATA"]
fn csv_spectrum_gives_its_json() {
    let paths: Vec<_> = fs::read_dir(corpus("csv-spectrum/json")).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(paths.len(), 11);
    for path in paths {
        let expected: Vec<BTreeMap<String, String>> = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        let cells = open(&format!("csv-spectrum/csvs/{}", path.file_stem().unwrap().display())).unwrap().cells();
        let record = |row: &Vec<String>| cells[0].iter().cloned().zip(row.clone()).collect();
        assert_eq!(cells[1..].iter().map(record).collect::<Vec<BTreeMap<_, _>>>(), expected, "{path:?}");
    }
}

#[test]
#[ignore = "needs ROWSYNC_OUTSIDE_DATA"]
fn frictionless_faults_are_told_by_line() {
    const SHORT: &str = "TOO_FEW_CELLS";
    const LONG: &str = "TOO_MANY_CELLS";
    let open = |name| open(&format!("frictionless/{name}"));
    for (name, width, lines, faults) in [
        ("blank-cells", 2, &[2, 3, 4, 5, 6][..], &[][..]),
        ("blank-headers", 3, &[2, 3], &[]),
        ("blank-rows", 3, &[2, 3], &[]),
        ("defective-rows", 3, &[2, 3], &[(2, SHORT), (3, LONG)]),
        ("duplicate-headers", 5, &[2, 3], &[]),
        ("duplicate-rows", 3, &[2, 3, 4], &[]),
        ("invalid", 4, &[2, 3, 5], &[(2, SHORT), (3, SHORT), (5, LONG)]),
        ("skip-blank-at-the-end", 2, &[2, 3], &[(2, SHORT)]),
        ("structure-errors", 3, &[2, 3, 5], &[(5, LONG)]),
    ] {
        let table = open(name).unwrap();
        let found: Vec<_> = table.rows().filter_map(|row| Some((row.line(), row.rejection()?.code()))).collect();
        assert_eq!((table.schema.columns().len(), &table.lines()[..], &found[..]), (width, lines, faults), "{name}");
    }
    let invalid = open("invalid").unwrap().schema;
    assert_eq!((invalid.find(""), invalid.find("name")), (Found::One(2), Found::Many(1, 3)));

    let marked = open("bom").unwrap().cells();
    assert_eq!((marked[0][0].as_str(), marked.len()), ("id", 3));
    assert_eq!(open("delimiter").unwrap().cells(), marked);
    assert_eq!(open("skip-rows-before-headers").unwrap().cells(), marked);
    assert!(open("leading-zeros").unwrap().cells()[1..].iter().map(|row| row[0].len()).eq([2, 3, 5]));
    refused(open("empty"), "EMPTY_FILE", &[]);
    refused(open("latin1"), "BAD_ENCODING", &["line 3"]);
    assert_eq!(open_with("frictionless/latin1", FileOptions::default().encoding("latin1")).unwrap().cells()[2][1], "©");
}

#[test]
#[ignore = "needs ROWSYNC_OUTSIDE_DATA"]
fn data_loaders_files_read_as_its_tests_expect() {
    let open = |name: &str| open(&format!("salesforce-dataloader/{name}"));
    for encoding in ["UTF8", "UTF16LE", "UTF16BE"] {
        assert_eq!(open(&format!("csvtext_BOM_{encoding}")).unwrap().cells(), open("csvtext").unwrap().cells());
    }
    for encoding in ["UTF32LE", "UTF32BE"] {
        refused(open(&format!("csvtext_BOM_{encoding}")), "NOT_CSV", &["UTF-32"]);
    }

    let locale = Locale::default().with_date_order(DateOrder::Mdy);
    let days = |name| -> Vec<_> {
        let day = |row: rowsync_core::Row<'_>| Some(row.get(1).to_instant(&locale).ok()??.utc().date().day());
        open(name).unwrap().rows().map(day).collect()
    };
    assert_eq!(days("timeZoneFormatTesting"), [Some(14); 12]);
    assert_eq!(days("timeZoneFormatTestingWithErrors"), [Some(14), None, None, Some(14), Some(14), Some(14)]);

    let padded = open("upsertAccountSmallTemplate").unwrap();
    assert_eq!(Key::new([(KeyRule::Exact, padded.rows().next().unwrap().get(6))]).unwrap().encoded(), "1-000000");
}

#[test]
#[ignore = "needs ROWSYNC_OUTSIDE_DATA"]
fn pairs_of_exports_differ_as_labelled() {
    for (old, new, header, counts) in [
        ("daff/bridges", "daff/broken_bridges", Header::Find, [1, 1, 1, 6]),
        ("csvdiff/base-small", "csvdiff/delta-small", Header::None, [1, 1, 3, 2]),
    ] {
        let [old, new] = [old, new].map(|name| {
            let rows = open_with(name, FileOptions::default().header(header)).unwrap().cells().into_iter().skip(1);
            rows.map(|row| (row[0].clone(), row)).collect::<BTreeMap<_, _>>()
        });
        let kept = new.keys().filter(|key| old.contains_key(*key)).count();
        let same = new.iter().filter(|(key, row)| old.get(*key) == Some(row)).count();
        assert_eq!([new.len() - kept, kept - same, old.len() - kept, same], counts, "added, changed, removed, same");
    }
}
