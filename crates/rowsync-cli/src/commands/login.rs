//! `login google`.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use rowsync::google::{Access, BrowserLogin};
use rowsync::http::ExposeSecret;
use rowsync::{Context, Error, Result, SystemClock};
use serde_json::json;
use tempfile::NamedTempFile;

use super::Session;
use crate::args::GoogleLogin;
use crate::exit::{Exit, usage};
use crate::screen::{BOLD, PLAIN, Page};

impl Session<'_> {
    pub(super) async fn login(&self, args: &GoogleLogin) -> Result<Exit> {
        let (path, shown) = (&args.output, args.output.display());
        if path.exists() {
            return Err(usage(format_args!("{shown} is there already. Delete it, or name another file with --output")));
        }
        let login = match (&self.common.emulator, &args.client) {
            (Some(url), _) => BrowserLogin::emulator(url)?,
            (None, Some(client)) => {
                let unread = |error| usage(format_args!("{} cannot be read: {error}", client.display()));
                BrowserLogin::from_client_file(&std::fs::read_to_string(client).map_err(unread)?.into())?
            }
            (None, None) => {
                return Err(usage(
                    "this needs an OAuth client. In Google Cloud's console, create one of the type \"Desktop app\", \
                     download its JSON file, and give that with --client",
                ));
            }
        };
        let sheets = if args.read_only { Access::SheetsReadOnly } else { Access::Sheets };
        let access = [Some(sheets), args.gmail.then_some(Access::GmailReadOnly)];
        let show = |url: &str| {
            self.screen.aside(
                Page::default().line(PLAIN, "Open this in a browser on this machine:").end().line(BOLD, url).end(),
            );
        };
        let granted =
            login.access(access.into_iter().flatten()).run(&Context::new(Arc::new(SystemClock)), show).await?;
        save(path, granted.credentials.expose_secret())
            .map_err(|error| Error::fix_job("CANNOT_WRITE", format!("{shown} cannot be written: {error}")))?;

        let mut page = Page::default();
        page.line(PLAIN, format_args!("Saved {shown}, which only you can read. In a job file:"));
        page.line(BOLD, format_args!("  credentials = {{ file = {} }}", json!(shown.to_string())));
        self.screen.either(&json!({"file": shown.to_string()}), &page);
        Ok(Exit::Done)
    }
}

/// A temporary file is readable by its owner alone.
fn save(path: &Path, secret: &str) -> io::Result<()> {
    let mut draft = NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    draft.write_all(secret.as_bytes())?;
    draft.persist_noclobber(path).map(drop).map_err(Into::into)
}
