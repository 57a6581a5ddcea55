//! Requests to Google's APIs, and what their refusals mean.

use rowsync_core::{Context, Error, Result, blocking};
use rowsync_http::{Http, Limiter, Method, Request, Response, Tokens, Verdict};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::Access;
use crate::connection::Hosts;

/// One run's way in to Sheets or to Gmail.
#[derive(Clone)]
pub(crate) struct Api {
    pub access: Access,
    pub hosts: Hosts,
    pub http: Http,
    pub tokens: Tokens,
    pub reads: Option<Limiter>,
    pub writes: Option<Limiter>,
    pub address: Option<String>,
    pub context: Context,
}

#[derive(Deserialize)]
struct Refusal {
    error: Status,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Status {
    message: String,
    status: String,
    details: Vec<Reason>,
    errors: Vec<Reason>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Reason {
    reason: String,
}

impl Status {
    fn of(reply: &Response) -> Option<Self> {
        reply.json().ok().map(|Refusal { error }| error)
    }

    fn because(&self, reasons: &[&str]) -> bool {
        self.details.iter().chain(&self.errors).any(|given| reasons.contains(&given.reason.as_str()))
    }
}

impl Api {
    /// A request to a path below the API's root.
    pub fn request(&self, method: Method, path: &[&str]) -> Request {
        let root = match self.access {
            Access::GmailReadOnly => self.hosts.url("gmail.googleapis.com", "/gmail/v1/users"),
            Access::Sheets | Access::SheetsReadOnly => self.hosts.url("sheets.googleapis.com", "/v4/spreadsheets"),
        };
        let limiter = if method == Method::GET { &self.reads } else { &self.writes };
        let request = path.iter().fold(Request::new(method, root), |request, segment| request.segment(*segment));
        let request = request.query("prettyPrint", "false").tokens(&self.tokens).classify(verdict);
        limiter.iter().fold(request, Request::limiter)
    }

    /// Sends a read, and parses its reply.
    pub async fn fetch<T: DeserializeOwned + Send + 'static>(&self, request: Request) -> Result<T> {
        let reply = self.http.send(&self.context, request).await?;
        if reply.is_success() { blocking(move || reply.json()).await? } else { Err(self.refusal(&reply)) }
    }

    /// The error for a reply that is no success. Google's message can quote cells, so it is never passed on.
    pub fn refusal(&self, reply: &Response) -> Error {
        let Some(status) = Status::of(reply) else { return reply.error() };
        let gmail = self.access == Access::GmailReadOnly;
        let says = |fragment| status.message.contains(fragment);
        match reply.status() {
            403 if status.because(&["ACCESS_TOKEN_SCOPE_INSUFFICIENT", "insufficientPermissions"]) => Error::reconnect(
                "MISSING_SCOPE",
                format!("the login was not granted the scope {}. Log in again and grant it", self.access.scope()),
            ),
            403 if status.because(&["SERVICE_DISABLED", "accessNotConfigured"]) => {
                let api = if gmail { "Gmail" } else { "Google Sheets" };
                Error::fix_job(
                    "API_DISABLED",
                    format!("the {api} API is off. Enable it in the login's Google Cloud project"),
                )
            }
            400 | 403 if gmail && (reply.status() == 403 || status.status == "FAILED_PRECONDITION") => {
                Error::reconnect(
                    "NO_MAILBOX",
                    "the login cannot read this mailbox. A service account needs `user` and domain-wide delegation, \
                     and any other login must be that of the mailbox's owner",
                )
            }
            _ if gmail => reply.error(),
            403 => {
                let who = self.address.as_deref().unwrap_or("the account that logged in");
                let role = if self.access == Access::Sheets { "an editor" } else { "a viewer" };
                Error::reconnect(
                    "NOT_SHARED",
                    format!("access to the spreadsheet was refused. Share it with {who} as {role}"),
                )
            }
            404 if self.hosts.is_emulator() => Error::fix_job(
                "NO_SPREADSHEET",
                "the emulator has no such spreadsheet. Check its id, or make it with `rowsync emulator --spreadsheet ID`",
            ),
            404 => Error::fix_job("NO_SPREADSHEET", "there is no such spreadsheet. Check its URL or id"),
            400 if status.status == "FAILED_PRECONDITION" => Error::fix_job(
                "NOT_A_GOOGLE_SHEET",
                "the file is an uploaded Excel file, which the Sheets API cannot open. Use File > Save as Google \
                 Sheets, and give the new file's URL",
            ),
            400 if says("protected cell") => Error::fix_job(
                "PROTECTED_RANGE",
                "the write touches a protected range, and none of it was applied. Let the login edit that range",
            ),
            400 if says("number of cells") => Error::fix_job(
                "CELL_LIMIT",
                "the write would pass Google's limit on the cells of a spreadsheet, and none of it was applied. Delete \
                 unused rows, columns or tabs",
            ),
            400 if RESHAPED.into_iter().any(says) => reshaped(),
            _ => reply.error(),
        }
    }
}

/// What Sheets says of a request for a tab, or for rows, that are no longer as they were read.
const RESHAPED: [&str; 9] = [
    "Unable to parse range",
    "No grid with id",
    "already exists",
    "grid limits",
    "grid size",
    "in grid",
    "beyond the last requested",
    "doesn't exist",
    "delete all",
];

pub(crate) const TAB_CHANGED: &str = "TAB_CHANGED";

pub(crate) fn reshaped() -> Error {
    Error::retry(TAB_CHANGED, "someone renamed, resized or rearranged the tab while it was in use. Run again")
}

/// Gmail reports its rate limits with 403.
fn verdict(reply: &Response) -> Verdict {
    let limited = |status: Status| status.because(&["rateLimitExceeded", "userRateLimitExceeded"]);
    if reply.status() == 403 && Status::of(reply).is_some_and(limited) { Verdict::Retry } else { Verdict::of(reply) }
}
