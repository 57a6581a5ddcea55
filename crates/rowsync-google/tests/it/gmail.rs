//! Exports that arrive by e-mail.

use std::sync::Arc;
use std::time::Duration;

use rowsync_core::Clock;
use rowsync_emulator::google::Mail;
use rowsync_engine::{Input, Pipeline, Status};
use rowsync_google::GmailSource;

use crate::rig::Rig;

const VENDOR: &str = "reports@vendor.example";
const HOUR: Duration = Duration::from_secs(3600);

fn export(name: &str) -> Mail {
    export_from(&format!("\"Vendor, Inc.\" <{VENDOR}>"), name)
}

fn export_from(from: &str, name: &str) -> Mail {
    Mail::new(from, "Daily export").attach("Export.CSV", format!("id,name\na,{name}\n"))
}

fn deliver(rig: &Rig, mail: Mail) -> String {
    rig.clock.advance(HOUR);
    rig.emulator.google().deliver(mail)
}

fn gmail(rig: &Rig) -> GmailSource {
    GmailSource::new(rig.google.clone(), VENDOR)
}

fn job(rig: &Rig, input: impl Into<Input>) -> Pipeline {
    Pipeline::new(input, rig.sink()).state(rig.store.clone(), "job").clock(Arc::new(rig.clock.clone())).upsert_by("id")
}

async fn synced(rig: &Rig, job: Pipeline) -> String {
    job.run().await.unwrap();
    rig.shown()
}

async fn refusal(job: Pipeline) -> String {
    job.run().await.unwrap_err().error().code().to_owned()
}

#[tokio::test]
async fn of_two_e_mails_a_full_export_takes_the_newer() {
    let rig = Rig::new("", "").await;
    deliver(&rig, export("first"));
    assert_eq!(synced(&rig, job(&rig, gmail(&rig))).await, "id,name / a,first");
    deliver(&rig, export("second"));
    deliver(&rig, export("third"));
    rig.book.reset_written();
    assert_eq!(synced(&rig, job(&rig, gmail(&rig))).await, "id,name / a,third");
    assert_eq!(rig.book.cells_written(), 1);
}

#[tokio::test]
async fn an_append_takes_every_e_mail_oldest_first_and_once() {
    let rig = Rig::new("", "").await;
    rig.emulator.google().set_mail_page_size(2);
    deliver(&rig, export("m0"));
    job(&rig, gmail(&rig)).append().run().await.unwrap();
    (1..6).for_each(|n| drop(deliver(&rig, export(&format!("m{n}")))));
    let job = job(&rig, gmail(&rig)).append();
    assert_eq!(job.run().await.unwrap().rows.created, 5);
    assert_eq!(rig.shown(), "id,name / a,m0 / a,m1 / a,m2 / a,m3 / a,m4 / a,m5");
    rig.assert_settled(&job).await;
}

#[tokio::test]
async fn a_partial_source_takes_every_e_mail_too() {
    let rig = Rig::new("", "").await;
    for rows in ["a,old\nb,Bob", "a,new"] {
        deliver(&rig, Mail::new(VENDOR, "Changes").attach("changes.csv", format!("id,name\n{rows}")));
    }
    assert_eq!(synced(&rig, job(&rig, Input::new(gmail(&rig)).partial(true))).await, "id,name / a,new / b,Bob");
}

#[tokio::test]
async fn it_never_falls_back_to_an_older_e_mail() {
    let rig = Rig::new("", "").await;
    deliver(&rig, export("old"));
    let newest = deliver(&rig, export("new"));
    job(&rig, gmail(&rig)).run().await.unwrap();
    rig.emulator.google().delete_mail(&newest);
    assert_eq!(refusal(job(&rig, gmail(&rig))).await, "NO_DELIVERY");
    assert_eq!(rig.shown(), "id,name / a,new");
}

#[tokio::test]
async fn max_age_counts_from_the_delivery() {
    let rig = Rig::new("", "").await;
    deliver(&rig, export("Ann"));
    let job = job(&rig, Input::new(gmail(&rig)).max_age(26 * HOUR));
    rig.clock.advance(25 * HOUR);
    assert_eq!(job.run().await.unwrap().status, Status::Synced);
    rig.clock.advance(2 * HOUR);
    assert_eq!(job.run().await.unwrap().status, Status::Blocked);
}

#[tokio::test]
async fn only_the_sender_s_own_matching_mail_is_read() {
    let rig = Rig::new("", "").await;
    deliver(&rig, export("genuine"));
    let failed = "mx.google.com; spf=fail (dmarc=pass header.from=vendor.example) smtp.mailfrom=vendor.example";
    let passed = "mx.google.com; dmarc=pass header.from=vendor.example";
    for mail in [
        export_from(&format!("\"<{VENDOR}>\" <other@else.example>"), "display name"),
        export_from(&format!("old-{VENDOR}"), "longer address"),
        export("unconfirmed").authentication_results(Some(failed)).header("Authentication-Results", passed),
        export("other domain").authentication_results(Some("mx.google.com; dkim=pass header.i=@myvendor.example")),
        export("spam").spam(),
        Mail::new(VENDOR, "Invoice").attach("invoice.csv", "id,name\na,invoice"),
        Mail::new(VENDOR, "Daily export").attach("sorry.pdf", "%PDF"),
    ] {
        deliver(&rig, mail);
    }
    let source = gmail(&rig).query("subject:\"Daily export\" OR subject:Weekly");
    let report = job(&rig, source.clone()).run().await.unwrap();
    assert_eq!(rig.shown(), "id,name / a,genuine");
    assert!(report.notes["unverified_mail"].starts_with("2 ignored"));
    assert_eq!(synced(&rig, job(&rig, source.verify_sender(false))).await, "id,name / a,other domain");
}

#[tokio::test]
async fn what_cannot_be_read_says_why() {
    let rig = Rig::new("", "").await;
    assert_eq!(refusal(job(&rig, GmailSource::new(rig.google.clone(), "vendor.example"))).await, "BAD_SETTING");
    assert_eq!(refusal(job(&rig, gmail(&rig))).await, "NO_DELIVERY");
    deliver(&rig, export("Ann").authentication_results(None));
    assert_eq!(refusal(job(&rig, gmail(&rig))).await, "UNVERIFIED_SENDER");
    deliver(&rig, export("Ann").attach("people-2026-01.txt", "id,name\nb,Bob").attach("other.csv", "x"));
    assert_eq!(refusal(job(&rig, gmail(&rig))).await, "SEVERAL_ATTACHMENTS");
    assert_eq!(synced(&rig, job(&rig, gmail(&rig).attachment("People-*-*.txt"))).await, "id,name / b,Bob");
}

#[tokio::test]
async fn an_attachment_is_found_wherever_it_is_in_the_message() {
    let rig = Rig::new("", "").await;
    let inline = Mail::new(VENDOR, "Export").attach("logo.png", "PNG").attach_inline("e.csv", "id,name\na,inline");
    for (mail, name) in [(export("nested").nested(), "nested"), (export("bare").bare(), "bare"), (inline, "inline")] {
        deliver(&rig, mail);
        assert_eq!(synced(&rig, job(&rig, gmail(&rig))).await, format!("id,name / a,{name}"));
    }
}

#[tokio::test]
async fn years_of_mail_cost_a_few_requests() {
    let rig = Rig::new("", "").await;
    for day in 0..800 {
        rig.clock.advance(24 * HOUR);
        rig.emulator.google().deliver(export(&format!("day {day}")).received(rig.clock.now().into()));
    }
    let requests = || rig.emulator.requests().iter().filter(|request| request.path.starts_with("/gmail")).count();
    assert_eq!((synced(&rig, job(&rig, gmail(&rig))).await.as_str(), requests()), ("id,name / a,day 799", 5));
    rig.emulator.reset_requests();
    job(&rig, gmail(&rig)).run().await.unwrap();
    assert_eq!(requests(), 3);
}

#[cfg(feature = "xlsx")]
#[tokio::test]
async fn a_workbook_is_read_as_one() {
    use std::io::{Cursor, Write};

    let link = |kind, to| {
        let kind = format!("http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}");
        format!(r#"<Relationships><Relationship Id="r1" Type="{kind}" Target="{to}"/></Relationships>"#)
    };
    let cell = |at, text| format!(r#"<c r="{at}" t="inlineStr"><is><t>{text}</t></is></c>"#);
    let rows = format!(r#"<row r="1">{}</row><row r="2">{}</row>"#, cell("A1", "id"), cell("A2", "007"));
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, xml) in [
        ("_rels/.rels", link("officeDocument", "xl/workbook.xml")),
        ("xl/_rels/workbook.xml.rels", link("worksheet", "worksheets/sheet1.xml")),
        ("xl/workbook.xml", r#"<workbook><sheets><sheet name="S" sheetId="1" r:id="r1"/></sheets></workbook>"#.into()),
        ("xl/worksheets/sheet1.xml", format!("<worksheet><sheetData>{rows}</sheetData></worksheet>")),
    ] {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(xml.as_bytes()).unwrap();
    }
    let rig = Rig::new("", "").await;
    deliver(&rig, Mail::new(VENDOR, "Export").attach("export.xlsx", zip.finish().unwrap().into_inner()));
    assert_eq!(synced(&rig, job(&rig, gmail(&rig))).await, "id / 007");
}
