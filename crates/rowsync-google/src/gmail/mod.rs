//! Exports that arrive by e-mail.

mod mailbox;
mod message;
mod sender;

use async_trait::async_trait;
use rowsync_core::source::{ReadRequest, Reading};
use rowsync_core::{Error, Instant, Result, Source};
use rowsync_files::{CsvSource, FileOptions};

use crate::{Access, Google};
use mailbox::{Mailbox, Seen, Stamp};

/// The CSV or xlsx attachments that one sender delivers to a Gmail mailbox, as a source.
///
/// A read gives the newest delivery, or the oldest that is not yet synced when every one matters. It never goes back to
/// one older than the last that was synced. It asks only for read access, and leaves mail as it is.
#[derive(Debug, Clone)]
#[must_use]
pub struct GmailSource {
    google: Google,
    from: String,
    query: Option<String>,
    attachment: Option<String>,
    verify_sender: bool,
    options: FileOptions,
    seen: Seen,
}

impl GmailSource {
    /// Reads mail from this address, and from no other.
    pub fn new(google: Google, from: impl Into<String>) -> Self {
        let (from, options) = (from.into().trim().to_owned(), FileOptions::default());
        Self { google, from, query: None, attachment: None, verify_sender: true, options, seen: Seen::default() }
    }

    /// Reads only messages that match this Gmail search, such as `subject:"Daily export"`.
    pub fn query(self, query: impl Into<String>) -> Self {
        Self { query: Some(query.into()), ..self }
    }

    /// Reads the attachment whose name fits this pattern, in which `*` stands for any text and case is ignored.
    pub fn attachment(self, pattern: impl Into<String>) -> Self {
        Self { attachment: Some(pattern.into()), seen: Seen::default(), ..self }
    }

    /// Whether Gmail must have confirmed the sender's domain, by DMARC, DKIM or SPF. By default it must, since anyone
    /// can put any address on a message.
    pub fn verify_sender(self, verify_sender: bool) -> Self {
        Self { verify_sender, seen: Seen::default(), ..self }
    }

    /// Sets how the attachment is read.
    pub fn options(self, options: FileOptions) -> Self {
        Self { options, ..self }
    }

    /// Checks the settings, without I/O. Every read does so too.
    pub fn check(&self) -> Result<()> {
        if sender::is_address(&self.from) {
            return Ok(());
        }
        Err(Error::fix_job("BAD_SETTING", "`from` must be one whole address, such as reports@vendor.example"))
    }

    fn reader(&self, name: &str, bytes: Vec<u8>) -> Result<Box<dyn Source>> {
        match message::extension(name).as_str() {
            #[cfg(feature = "xlsx")]
            "xlsx" => Ok(Box::new(rowsync_files::XlsxSource::from_bytes(bytes).options(self.options.clone()))),
            #[cfg(not(feature = "xlsx"))]
            "xlsx" => Err(Error::fix_job("NO_XLSX", "this build cannot read a workbook. Turn on the feature `xlsx`")),
            _ => Ok(Box::new(CsvSource::from_bytes(bytes).options(self.options.clone()))),
        }
    }
}

#[async_trait]
impl Source for GmailSource {
    async fn open(&self, request: &ReadRequest) -> Result<Reading> {
        self.check()?;
        let mut mailbox = Mailbox::new(self, self.google.api(Access::GmailReadOnly, &request.context).await?);
        let synced = request.cursor.as_deref().and_then(Stamp::parse);
        let (stamp, more) = mailbox.choose(synced.as_ref(), request.every_delivery).await?;
        let at = Instant::from_unix(stamp.millis.div_euclid(1000), 0);
        let within = |error: Error| error.within(format_args!("the e-mail of {}", at.unwrap_or(Instant::UNIX_EPOCH)));
        let (name, bytes) = mailbox.download(&stamp).await.map_err(within)?;
        let mut reading = self.reader(&name, bytes)?.open(request).await.map_err(within)?;
        (reading.delivery.at, reading.delivery.cursor, reading.delivery.more) = (at, Some(stamp.to_string()), more);
        Ok(reading)
    }
}
