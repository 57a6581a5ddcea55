use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use rowsync::files::{CsvSink, CsvSource};
use rowsync::google::{Google, SheetSink, SheetSource};
use rowsync::{Job, ManualClock, OnBadRow, Pipeline, RowLog, Status};
use rowsync_emulator::Emulator;

use crate::rig::Rig;

/// Each entry's source row, key and status.
fn entries(path: &Path) -> Vec<String> {
    let mut file = csv::Reader::from_path(path).unwrap();
    assert_eq!(file.headers().unwrap(), vec!["Source row", "Key", "Status", "Result"]);
    file.records().map(|record| record.unwrap().iter().take(3).collect::<Vec<_>>().join(" ")).collect()
}

#[tokio::test]
async fn each_run_that_processes_rows_replaces_the_file() {
    let (folder, rig) = (tempfile::tempdir().unwrap(), Rig::new("j"));
    let path = folder.path().join("results.csv");
    let job = rig.job().row_log(RowLog::csv(&path));
    let run = async |rows: &[[&str; 2]], status| {
        rig.export(rows);
        let report = job.run().await;
        assert_eq!((report.status, report.warnings), (status, vec![]));
        entries(&path)
    };

    assert_eq!(run(&[["a", "1"], ["=b", "many"]], Status::Partial).await, ["2 a created", "3 '=b rejected"]);
    assert!(fs::read_to_string(&path).unwrap().contains("NOT_A_NUMBER"));
    assert_eq!(run(&[["a", "2"], ["=b", "3"]], Status::Synced).await, ["2 a updated", "3 '=b created"]);
    assert_eq!(run(&[["a", "2"], ["=b", "3"]], Status::Unchanged).await.len(), 2);
    assert_eq!(run(&[], Status::Blocked).await.len(), 2);
    assert_eq!(run(&[["a", "two"], ["=b", "3"]], Status::Partial).await, ["2 a rejected"]);
    assert_eq!(run(&[["a", "2"], ["=b", "3"]], Status::Unchanged).await, [""; 0]);
}

#[tokio::test]
async fn a_run_that_bad_rows_stopped_logs_only_those() {
    let (folder, rig) = (tempfile::tempdir().unwrap(), Rig::new("j"));
    let path = folder.path().join("results.csv");
    rig.export(&[["a", "1"], ["b", "many"]]);
    Job::new(rig.pipeline.on_bad_row(OnBadRow::Stop)).row_log(RowLog::csv(&path)).run().await;
    assert_eq!(entries(&path), ["3 b rejected"]);
}

#[tokio::test]
async fn a_log_that_cannot_be_written_is_a_warning() {
    let (folder, rig) = (tempfile::tempdir().unwrap(), Rig::new("j"));
    let report = rig.job().row_log(RowLog::csv(folder.path().join("missing/results.csv"))).run().await;
    assert_eq!((report.status, report.warnings.len(), rig.table.changes()), (Status::Synced, 1, 1));
}

#[tokio::test]
async fn the_file_is_never_the_source_or_the_target_however_it_is_spelled() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    fs::create_dir(path("sub")).unwrap();
    fs::write(path("in.csv"), "Id\r\na\r\n").unwrap();
    let copy = Job::new(Pipeline::new(CsvSource::new(path("in.csv")), CsvSink::new(path("out.csv"))).replace());
    for log in ["out.csv", "sub/../out.csv", "sub/../in.csv"] {
        let report = copy.clone().row_log(RowLog::csv(path(log))).run().await;
        let codes: Vec<_> = report.error.iter().chain(&report.warnings).map(|error| error.code()).collect();
        assert_eq!(codes, ["BAD_LOG"], "{log}");
    }
    for table in ["in.csv", "out.csv"] {
        assert_eq!(fs::read_to_string(path(table)).unwrap().replace('"', ""), "Id\r\na\r\n");
    }
}

#[tokio::test]
async fn a_tab_is_made_shrunk_and_left_alone_by_an_idle_run() {
    let (emulator, rig) = (Emulator::start().await, Rig::new("j"));
    let book = emulator.google().create_spreadsheet("Vendors");
    let sink = SheetSink::new(Google::emulator(emulator.url()).unwrap(), book.id()).tab("Sync Log");
    let job = rig.job().row_log(RowLog::new(sink));
    let ids: Vec<_> = (0..30).map(|id| format!("={id:03}")).collect();
    let mut rows: Vec<_> = ids.iter().map(|id| [id.as_str(), "1"]).collect();
    rig.export(&rows);
    assert_eq!(job.run().await.warnings, []);
    assert_eq!(book.tab("Sync Log").text().len(), 31);

    rows[7][1] = "2";
    rig.export(&rows);
    assert_eq!(job.run().await.warnings, []);
    let log = book.tab("Sync Log").text();
    assert_eq!((log.len(), &log[1][..3]), (2, &["9", "=007", "updated"].map(String::from)[..]));

    emulator.reset_requests();
    job.run().await;
    assert_eq!(emulator.requests(), []);
}

#[tokio::test]
async fn the_tab_is_never_the_source_or_the_target_however_it_is_named() {
    let emulator = Emulator::start().await;
    let (google, book) = (Google::emulator(emulator.url()).unwrap(), emulator.google().create_spreadsheet("Vendors"));
    let (from, to) = (book.add_tab("In", [["Id"], ["a"]]), book.add_tab("Out", [["Id"]]));
    let source = SheetSource::new(google.clone(), book.id()).tab("In");
    let pipeline = Pipeline::new(source, SheetSink::new(google.clone(), book.id()).tab("Out"))
        .upsert_by("Id")
        .clock(Arc::new(ManualClock::new(SystemTime::now().into())));
    for (log, id) in [(&from, "b"), (&to, "c")] {
        from.add_row([id]);
        let job = Job::new(pipeline.clone()).row_log(RowLog::new(SheetSink::new(google.clone(), log.url())));
        assert_eq!(job.check().await.errors[0].code(), "BAD_LOG");
        assert_eq!(job.run().await.warnings[0].code(), "BAD_LOG");
    }
    assert_eq!([from.text(), to.text()], [[["Id"], ["a"], ["b"], ["c"]]; 2]);
}
