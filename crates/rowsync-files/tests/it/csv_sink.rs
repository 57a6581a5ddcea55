use std::fs;
use std::path::Path;

use rowsync_core::sink::{Action, Layout, Op, Outcome};
use rowsync_core::{Date, Decimal, Sink, Value};
use rowsync_files::CsvSink;

use crate::plans::{Plan, Record};
use crate::reading::{csv, refused};

fn plan<'v>(names: &[impl AsRef<str>], rows: impl IntoIterator<Item = Vec<Value<'v>>>) -> Plan {
    let layout = Layout::new(Action::Replace, names.iter().map(AsRef::as_ref), Vec::new());
    Plan::new(layout, rows.into_iter().map(|row| (Op::Create, row)))
}

fn one_row() -> Plan {
    plan(&["id"], [vec!["1".into()]])
}

fn files_in(folder: &Path) -> usize {
    fs::read_dir(folder).unwrap().count()
}

/// The file that the sink makes of a table.
pub fn written<'v>(names: &[impl AsRef<str>], rows: impl IntoIterator<Item = Vec<Value<'v>>>) -> String {
    let folder = tempfile::tempdir().unwrap();
    let (sink, mut journal) = (CsvSink::new(folder.path().join("copy.csv")), Record::default());
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    runtime.block_on(plan(names, rows).write(&sink, &mut journal)).unwrap();
    fs::read_to_string(folder.path().join("copy.csv")).unwrap()
}

#[test]
fn values_are_written_plainly() {
    let rows = [
        vec!["00420".into(), Decimal::new(-12_500, 3).into(), Date::new(2024, 1, 31).into()],
        vec!["a \"b\",\nc".into(), Value::Blank, true.into()],
    ];
    let file = "\"a\",\"b\",\"c\"\r\n00420,-12.5,2024-01-31\r\n\"a \"\"b\"\",\nc\",,true\r\n";
    assert_eq!(written(&["a", "b", "c"], rows), file);
    assert_eq!(written(&["a", "b"], []), "\"a\",\"b\"\r\n");
}

#[test]
fn a_formula_is_text_to_a_spreadsheet_and_itself_to_the_source() {
    let formulas = ["=1+1", "+1 555 0100", "-2+3", "-$E$1", "@x", " =A1", "\t=A1", "'=1+1", "''@x"];
    let harmless = ["-12.5", "-1.5E-05", "-", "'quoted", "'-5", "a=b"];
    for (texts, before, after) in [(&formulas[..], "\"'", "\""), (&harmless, "", "")] {
        for &text in texts {
            let file = written(&["=name"], [vec![text.into()]]);
            assert_eq!(file, format!("\"'=name\"\r\n{before}{text}{after}\r\n"));
            assert_eq!(csv(file).unwrap().cells(), [["=name"], [text]]);
        }
    }
    assert_eq!(csv("name\n'=1+1\n\"'@a,b\"\n").unwrap().text(), "name / '=1+1 / '@a,b");
}

#[test]
fn a_table_may_be_longer_than_a_block() {
    let long = "x".repeat(400_000);
    let table = csv(written(&["id", "text"], (0..7).map(|id| vec![id.into(), long.as_str().into()]))).unwrap();
    assert_eq!(table.lines(), [2, 3, 4, 5, 6, 7, 8]);
    assert!(table.rows().all(|row| row.get(1) == long.as_str().into()));
}

#[tokio::test]
async fn the_file_is_swapped_whole_or_not_at_all() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("copy.csv");
    let sink = CsvSink::new("copy.csv").relative_to(folder.path()).byte_order_mark(true);
    fs::write(&path, "old").unwrap();
    fs::write(folder.path().join(".copy.csv.killed.rowsync-draft"), "half").unwrap();

    let mut journal = Record { lease_lost: true, ..Record::default() };
    refused(one_row().write(&sink, &mut journal).await, "LEASE_LOST", &[]);
    assert_eq!((fs::read_to_string(&path).unwrap().as_str(), files_in(folder.path())), ("old", 1));
    assert!(journal.outcomes.is_empty());

    journal.lease_lost = false;
    one_row().write(&sink, &mut journal).await.unwrap();
    assert_eq!((fs::read_to_string(&path).unwrap().as_str(), files_in(folder.path())), ("\u{feff}\"id\"\r\n1\r\n", 1));
    assert_eq!(journal.outcomes, [(0.into(), Outcome::Created(None))]);
}

#[cfg(unix)]
#[tokio::test]
async fn links_and_permissions_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let [real, link, new] = ["real.csv", "link.csv", "new.csv"].map(|name| folder.path().join(name));
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    fs::write(&real, "old").unwrap();
    let usual = mode(&real);
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&real, &link).unwrap();
    for path in [&link, &new] {
        one_row().write(&CsvSink::new(path), &mut Record::default()).await.unwrap();
    }
    assert!(link.is_symlink());
    assert_eq!((fs::read(&real).unwrap(), mode(&real), mode(&new)), (fs::read(&new).unwrap(), 0o640, usual));
}

#[tokio::test]
async fn what_cannot_be_written_is_refused_on_opening() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name| CsvSink::new(name).relative_to(folder.path());
    refused(one_row().open(&at("no/copy.csv")).await.map(drop), "FILE_NOT_FOUND", &["copy.csv"]);
    refused(one_row().open(&at(".")).await.map(drop), "BAD_PATH", &["not a plain file"]);
    let upsert = Plan::new(Layout::new(Action::Upsert, ["id"], vec![0]), []);
    refused(upsert.open(&at("copy.csv")).await.map(drop), "UNSUPPORTED_ACTION", &["replace"]);
    assert_eq!((at("copy.csv").profile().actions, files_in(folder.path())), (&[Action::Replace][..], 0));
}
