//! `[target.sheet]`, `[source.sheet]` and `[source.gmail]`.

use std::path::Path;

use rowsync_core::Locale;
use rowsync_files::FileOptions;
use rowsync_google::{Dates, GmailSource, Google, Header, SheetColumn, SheetSink, SheetSource, Values};
use rowsync_http::Secret;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Built, SecretAt, SetIf, Site, secret};

const DEFAULT_CREDENTIALS: &str = "GOOGLE_APPLICATION_CREDENTIALS";

/// A tab of a Google spreadsheet to write.
#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub(in crate::job_file) struct SheetTarget {
    /// The spreadsheet's URL or id.
    pub spreadsheet: String,
    /// The tab's title. It can be left out when the URL has a gid, or there is one tab.
    tab: Option<String>,
    /// The row that holds the column names. The default is 1.
    header_row: Option<usize>,
    #[serde(flatten)]
    pub login: GoogleLogin,
}

/// A tab or a named range of a Google spreadsheet to read.
#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub(in crate::job_file) struct SheetRange {
    /// The spreadsheet's URL or id.
    pub spreadsheet: String,
    /// The tab's title. It can be left out when the URL has a gid, or there is one tab.
    tab: Option<String>,
    /// A named range to read in place of a tab.
    named_range: Option<String>,
    /// The first row to read. The default is 1.
    start_row: Option<usize>,
    /// How many rows to read. The default is to read to the end.
    row_count: Option<usize>,
    /// Where the column names come from.
    header: Option<Header>,
    /// How cells are read.
    values: Option<Values>,
    /// How dates are read.
    dates: Option<Dates>,
    /// The columns to read, in order. The default is all of them.
    #[serde(default)]
    columns: Vec<SheetColumn>,
    #[serde(flatten)]
    pub login: GoogleLogin,
}

/// The CSV or xlsx attachment of an e-mail.
#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub(super) struct Gmail {
    /// The sender's address. Mail from anyone else is never read.
    from: String,
    /// A Gmail search that the message must match.
    query: Option<String>,
    /// A pattern for the attachment's name, such as "vendors-*.csv".
    attachment: Option<String>,
    /// Whether Gmail must have confirmed the sender's domain, by DMARC, DKIM or SPF. The default is true.
    verify_sender: Option<bool>,
    #[serde(flatten)]
    login: GoogleLogin,
}

#[derive(Deserialize, JsonSchema)]
pub(in crate::job_file) struct GoogleLogin {
    /// A service account's key, or the file that `rowsync login google` wrote. The default is the file that
    /// GOOGLE_APPLICATION_CREDENTIALS names.
    pub credentials: Option<SecretAt>,
    /// The user whom a service account acts as, by domain-wide delegation.
    user: Option<String>,
}

/// Whether a spreadsheet's URL says which tab is meant.
fn has_gid(spreadsheet: &str) -> bool {
    spreadsheet.split("gid=").skip(1).any(|rest| rest.starts_with(|letter: char| letter.is_ascii_digit()))
}

impl SheetTarget {
    /// Whether it relies on its spreadsheet having a single tab.
    pub fn takes_only_tab(&self) -> bool {
        self.tab.is_none() && !has_gid(&self.spreadsheet)
    }

    pub fn sink(&self, site: &Site<'_>) -> Built<SheetSink> {
        let sink = SheetSink::new(self.login.google(site), &self.spreadsheet)
            .set_if(self.tab.as_ref(), SheetSink::tab)
            .set_if(self.header_row, SheetSink::header_row);
        sink.check().map(|()| sink).map_err(|error| site.refuse(&error))
    }
}

impl SheetRange {
    /// Whether it relies on its spreadsheet having a single tab.
    pub fn takes_only_tab(&self) -> bool {
        self.tab.is_none() && self.named_range.is_none() && !has_gid(&self.spreadsheet)
    }

    pub fn source(&self, locale: Locale, site: &Site<'_>) -> Built<SheetSource> {
        let source = SheetSource::new(self.login.google(site), &self.spreadsheet)
            .set_if(self.tab.as_ref(), SheetSource::tab)
            .set_if(self.named_range.as_ref(), SheetSource::named_range)
            .set_if(self.start_row, SheetSource::start_row)
            .set_if(self.row_count, SheetSource::row_count)
            .set_if(self.header, SheetSource::header)
            .set_if(self.values, SheetSource::values)
            .set_if(self.dates, SheetSource::dates)
            .columns(self.columns.iter().cloned())
            .locale(locale);
        source.check().map(|()| source).map_err(|error| site.refuse(&error))
    }
}

impl Gmail {
    pub fn source(&self, options: FileOptions, site: &Site<'_>) -> Built<GmailSource> {
        let source = GmailSource::new(self.login.google(site), &self.from)
            .set_if(self.query.as_ref(), GmailSource::query)
            .set_if(self.attachment.as_ref(), GmailSource::attachment)
            .set_if(self.verify_sender, GmailSource::verify_sender)
            .options(options);
        source.check().map(|()| source).map_err(|error| site.refuse(&error))
    }
}

impl GoogleLogin {
    pub fn google(&self, site: &Site<'_>) -> Google {
        let google = match &site.host.emulator {
            Some((emulated, _)) => emulated.clone(),
            None => Google::credentials(self.secret(site)).set_if(self.user.as_ref(), Google::delegate),
        };
        google.http(site.host.http.clone()).limiters(site.host.limiters.clone())
    }

    fn secret(&self, site: &Site<'_>) -> Secret {
        if let Some(place) = &self.credentials {
            return place.lazy("credentials", site);
        }
        let environment = site.host.environment.clone();
        Secret::lazy(move || match environment(DEFAULT_CREDENTIALS).filter(|path| !path.is_empty()) {
            // The key itself is often put there, and a message about a missing file would show it.
            Some(key) if key.contains('{') => Err(secret::missing(format!(
                "{DEFAULT_CREDENTIALS} holds a key, not a file's path. Set `credentials = {{ env = \
                 \"{DEFAULT_CREDENTIALS}\" }}` in the job"
            ))),
            Some(path) => secret::read_file(Path::new(&path), "credentials"),
            None => Err(secret::missing(format!(
                "the job has no Google credentials. Set {DEFAULT_CREDENTIALS} to the path of a service account's key, \
                 or `credentials = {{ file = \"key.json\" }}` in the job"
            ))),
        })
    }
}
