use std::time::Duration;

use rowsync::conformance::{SourceFixture, check_source};
use rowsync::google::{GmailSource, Google, SheetSource};
use rowsync::{Context, Result, Source, async_trait};
use rowsync_emulator::Emulator;
use rowsync_emulator::google::{Cell, Mail, Tab};

use crate::{COLUMNS, Row, account, assert_conforms, csv_of, with_header};

struct Roster(Emulator, Tab);

#[async_trait]
impl SourceFixture for Roster {
    async fn fill(&self, rows: &[Row]) -> Result<()> {
        let cell = |text: String| if text.is_empty() { Cell::Empty } else { Cell::Text(text) };
        self.1.resize(1, 3).resize(10_000, 3).set_rows("A1", with_header(rows).map(|row| row.map(cell)));
        Ok(())
    }

    async fn source(&self) -> Result<Box<dyn Source>> {
        Ok(Box::new(SheetSource::new(Google::emulator(self.0.url())?, self.1.url()).window_cells(9000)))
    }

    async fn cut_off(&self) -> Result<bool> {
        account::disconnect(&self.0);
        Ok(true)
    }
}

#[tokio::test]
async fn sheet_source() {
    let (emulator, context) = account::emulator().await;
    let tab = emulator.google().create_spreadsheet("School").add_tab("Roster", [COLUMNS]);
    assert_conforms(&check_source(&Roster(emulator, tab), COLUMNS, &context).await, &["follows its cursor"]);
}

const SENDER: &str = "reports@vendor.example";

struct Inbox(Emulator, Context);

#[async_trait]
impl SourceFixture for Inbox {
    async fn fill(&self, rows: &[Row]) -> Result<()> {
        self.1.sleep(Duration::from_hours(24)).await?;
        self.0.google().deliver(Mail::new(SENDER, "Daily export").attach("export.csv", csv_of(rows)));
        Ok(())
    }

    async fn source(&self) -> Result<Box<dyn Source>> {
        Ok(Box::new(GmailSource::new(Google::emulator(self.0.url())?, SENDER)))
    }

    async fn cut_off(&self) -> Result<bool> {
        account::disconnect(&self.0);
        Ok(true)
    }
}

#[tokio::test]
async fn gmail_source() {
    let (emulator, context) = account::emulator().await;
    assert_conforms(&check_source(&Inbox(emulator, context.clone()), COLUMNS, &context).await, &[]);
}
