//! The suites that every source and sink passes.

use rowsync_core::conformance::{SinkFixture, SourceFixture, check_sink, check_source};
use rowsync_core::{Result, Sink, Source, Value, async_trait};
use rowsync_emulator::google::{Cell, Mail};
use rowsync_emulator::{Fault, When};
use rowsync_google::GmailSource;

use crate::rig::Rig;

const COLUMNS: [&str; 3] = ["Key", "One", "Two"];

/// With this many bytes in a request.
struct Writing(Rig, usize);

#[async_trait]
impl SinkFixture for Writing {
    async fn empty(&self) -> Result<Box<dyn Sink>> {
        self.0.tab.resize(1, 3).resize(5, 3);
        Ok(Box::new(self.0.sink().request_bytes(self.1)))
    }

    async fn rows(&self) -> Result<Vec<Vec<Value<'static>>>> {
        let value = |cell: Option<&Cell>| match cell {
            None | Some(Cell::Empty) => Value::Blank,
            Some(Cell::Text(text)) => text.clone().into(),
            Some(other) => panic!("text was stored as {other:?}"),
        };
        Ok(self.0.tab.values()[1..].iter().map(|row| (0..3).map(|at| value(row.get(at))).collect()).collect())
    }
}

#[async_trait]
impl SourceFixture for Rig {
    async fn fill(&self, rows: &[[Value<'static>; 3]]) -> Result<()> {
        let cell = |value: &Value<'_>| (!value.is_blank()).then(|| value.to_string());
        self.tab.resize(1, 3).set_rows("A2", rows.iter().map(|row| row.iter().map(cell)));
        Ok(())
    }

    async fn source(&self) -> Result<Box<dyn Source>> {
        Ok(Box::new(self.reader().window_cells(6000)))
    }

    async fn cut_off(&self) -> Result<bool> {
        self.emulator.inject(When::any().always(), Fault::Disconnect);
        Ok(true)
    }
}

struct Mailing(Rig);

#[async_trait]
impl SourceFixture for Mailing {
    async fn fill(&self, rows: &[[Value<'static>; 3]]) -> Result<()> {
        let quoted = |value: &Value<'_>| format!("\"{}\"", value.to_string().replace('"', "\"\""));
        let lines = rows.iter().map(|row| row.each_ref().map(quoted).join(",") + "\n");
        let file = format!("{}\n{}", COLUMNS.join(","), lines.collect::<String>());
        self.0.clock.advance(std::time::Duration::from_secs(60));
        self.0.emulator.google().deliver(Mail::new("reports@vendor.example", "Export").attach("export.csv", file));
        Ok(())
    }

    async fn source(&self) -> Result<Box<dyn Source>> {
        Ok(Box::new(GmailSource::new(self.0.google.clone(), "reports@vendor.example")))
    }
}

async fn rig() -> Rig {
    Rig::new("", &COLUMNS.join(",")).await
}

#[tokio::test]
async fn the_sink_conforms_in_one_request_and_in_several() {
    for bytes in [8_000_000, 20_000] {
        let fixture = Writing(rig().await, bytes);
        check_sink(&fixture, COLUMNS, &fixture.0.context()).await.assert_passed();
    }
}

#[tokio::test]
async fn the_sheet_source_conforms() {
    let rig = rig().await;
    check_source(&rig, COLUMNS, &rig.context()).await.assert_passed();
}

#[tokio::test]
async fn the_gmail_source_conforms() {
    let fixture = Mailing(rig().await);
    check_source(&fixture, COLUMNS, &fixture.0.context()).await.assert_passed();
}
