//! `emulator`.

use rowsync::{Error, Result};
use rowsync_emulator::Emulator;
use rowsync_emulator::salesforce::Object;

use super::Session;
use crate::args;
use crate::exit::{Exit, usage};
use crate::screen::{DIM, Page};
use crate::signals::stop_on_signal;

impl Session<'_> {
    pub(super) async fn emulate(&self, args: &args::Emulator) -> Result<Exit> {
        let (stop, port) = (stop_on_signal()?, args.port.unwrap_or(0));
        let started = Emulator::builder().port(port).quota(args.quota).latency(args.latency).start().await;
        let emulator =
            started.map_err(|error| Error::retry("NO_PORT", format!("port {port} cannot be opened: {error}")))?;
        for path in &args.describe {
            let refuse = |why: String| usage(format_args!("{} is not a describe reply: {why}", path.display()));
            let text = std::fs::read_to_string(path).map_err(|error| refuse(error.to_string()))?;
            let object = Object::from_describe(text.trim_start_matches('\u{feff}'));
            emulator.salesforce().add_object(object.map_err(|error| refuse(error.to_string()))?);
        }
        for id in &args.spreadsheet {
            emulator.google().create_spreadsheet_as(id, id);
        }
        self.print(emulator.url());
        let hint =
            format!("Add `--emulator {}` to any command. Ctrl-C stops it, and its data is gone.", emulator.url());
        self.screen.aside(Page::default().line(DIM, hint));
        stop.cancelled().await;
        Ok(Exit::Done)
    }
}
