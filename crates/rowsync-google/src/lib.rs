#![doc = include_str!("../README.md")]

mod api;
mod connection;
mod gmail;
mod login;
mod sheets;

pub use connection::{Access, Google};
pub use gmail::GmailSource;
pub use login::{Authorized, BrowserLogin};
pub use sheets::{
    ColumnChange, Dates, Header, NamedRange, SheetColumn, SheetSink, SheetSource, Spreadsheet, Tab, Values,
};

use rowsync_core::{Error, Result};

/// Bytes from the system's generator.
fn random<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(|error| {
        Error::retry("NO_RANDOMNESS", format!("the system gave no random bytes ({error}). Run again"))
    })?;
    Ok(bytes)
}
