//! `[notify]` and `[log]`.

use std::path::PathBuf;

use rowsync_core::Sink;
use rowsync_google::SheetSink;
use schemars::JsonSchema;
use serde::Deserialize;

use super::google::GoogleLogin;
use super::{Built, Keys, SecretAt, Site};
use crate::notify::{Mail, Webhook, When};
use crate::{Job, RowLog};

/// Who is told how runs end.
#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub(in crate::job_file) struct Notify {
    /// The addresses to send mail to, through `smtp`.
    email: Option<Vec<String>>,
    smtp: Option<Smtp>,
    /// The URL of a webhook, such as Slack's.
    webhook: Option<SecretAt>,
    /// Which runs they are told of.
    #[serde(default)]
    when: When,
}

/// A mail server.
#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
struct Smtp {
    /// `smtps://user:password@host`, or `smtp://user:password@host` for STARTTLS.
    url: SecretAt,
    /// The sender's address.
    from: String,
}

impl Notify {
    pub fn add_to(&self, job: Job, site: &Site<'_>) -> Built<Job> {
        let job = match (&self.email, &self.smtp) {
            (Some(to), Some(Smtp { url, from })) => {
                let mail = Mail::new(url.lazy("smtp.url", site), from, to).map_err(|error| site.refuse(&error))?;
                job.notify(mail, self.when)
            }
            (Some(_), None) => {
                let example = "smtp = { url = { env = \"SMTP_URL\" }, from = \"sync@example.com\" }";
                return Err(site.under("email").wrong(format!("`email` needs a mail server: {example}")));
            }
            (None, _) if self.webhook.is_none() => {
                return Err(site.wrong("this tells nobody. Add `email` or `webhook`"));
            }
            (None, _) => job,
        };
        Ok(self.webhook.iter().fold(job, |job, url| job.notify(Webhook::new(url.lazy("webhook", site)), self.when)))
    }
}

/// Where each row's result is written: `tab` or `csv`.
#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub(in crate::job_file) struct Log {
    /// The title of a tab, which is created if it is missing.
    tab: Option<String>,
    /// The URL or id of the tab's spreadsheet. The default is the target's, or else the source's.
    spreadsheet: Option<String>,
    /// The path of a CSV file.
    pub csv: Option<PathBuf>,
    #[serde(flatten)]
    login: GoogleLogin,
}

impl Log {
    pub fn row_log(&self, keys: &Keys, site: &Site<'_>) -> Built<RowLog> {
        let tab = match (&self.tab, &self.csv, &self.spreadsheet) {
            (None, Some(path), None) => return Ok(RowLog::csv(site.path(path))),
            (Some(tab), None, _) => tab,
            _ => return Err(site.wrong("give either `csv`, or `tab` with an optional `spreadsheet`")),
        };
        let target = keys.target.as_ref().and_then(|target| target.sheet.as_ref());
        let source = keys.source.sheet.as_ref().map(|sheet| (&sheet.spreadsheet, &sheet.login));
        let own = target.map(|sheet| (&sheet.spreadsheet, &sheet.login)).or(source);
        let Some(spreadsheet) = self.spreadsheet.as_ref().or(own.map(|(spreadsheet, _)| spreadsheet)) else {
            return Err(site.under("tab").wrong("the job has no spreadsheet for this tab. Add `spreadsheet`"));
        };
        let login = own.filter(|_| self.login.credentials.is_none()).map_or(&self.login, |(_, login)| login);
        let log_in = |spreadsheet: &String| SheetSink::new(login.google(site), spreadsheet).tab(tab);
        let sink = log_in(spreadsheet);
        sink.check().map_err(|error| site.under("spreadsheet").refuse(&error))?;

        let joins = keys.join.iter().map(|lookup| ("[join.sheet]", &lookup.table.sheet));
        let read = joins.chain([("[source.sheet]", &keys.source.sheet)]).filter_map(|(table, sheet)| {
            sheet.as_ref().filter(|sheet| sheet.takes_only_tab()).map(|sheet| (table, &sheet.spreadsheet))
        });
        let written = target.filter(|sheet| sheet.takes_only_tab()).map(|sheet| ("[target.sheet]", &sheet.spreadsheet));
        // Identities agree however a spreadsheet is spelled.
        let is_shared = |other: &String| log_in(other).profile().identity == sink.profile().identity;
        match written.into_iter().chain(read).find(|(_, other)| is_shared(other)) {
            Some((table, _)) => Err(site.under("tab").wrong(format!(
                "the log adds a tab to the spreadsheet of {table}, which does not name its own. Set `tab` there"
            ))),
            None => Ok(RowLog::new(sink)),
        }
    }
}
