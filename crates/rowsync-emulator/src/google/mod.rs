//! Google's token endpoint, Sheets v4 and Gmail v1, and handles with which a test plays the people who use them.
//!
//! The handles speak as people do: rows count from 1, columns are letters, and cells and ranges are in A1
//! notation. They ignore sharing and protection, as a file's owner does, and **panic** when asked for
//! something impossible, such as a tab that does not exist.
//!
//! ```
//! use rowsync_emulator::google::{Cell, Order};
//! use rowsync_emulator::{Emulator, row};
//!
//! # #[tokio::main] async fn main() {
//! let emulator = Emulator::start().await;
//! let spreadsheet = emulator.google().create_spreadsheet("Orders");
//! let tab = spreadsheet.add_tab("Open", [row!["id", "qty", "total"], row![1, 2, Cell::formula("=B2*10")]]);
//! tab.insert_row(2, row![7, 5]);
//! tab.type_in("B3", "3");
//! tab.sort_by("A", Order::Ascending);
//! assert_eq!(tab.values()[1], row![1, 3, 30]);
//! assert_eq!(tab.formula("C2").as_deref(), Some("=B2*10"));
//! # }
//! ```

mod api;
mod auth;
mod cell;
mod edits;
mod error;
mod gmail;
mod mask;
mod model;
mod query;
mod quota;
mod schema;
mod spreadsheet;
mod tab;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::json;

use self::auth::{Auth, CREDENTIAL};
pub use self::cell::Cell;
use self::error::Error;
pub use self::gmail::Mail;
use self::gmail::Mailbox;
use self::model::book::{Book, NEW_COLUMNS, NEW_ROWS, Written};
pub use self::model::content::{CellError, FormatType, NumberFormat};
pub use self::model::structure::Order;
use self::quota::{Metric, Quota};
pub use self::spreadsheet::{Access, Marker, Spreadsheet};
pub use self::tab::Tab;
use crate::services::Clock;
use crate::wire::{Call, Reply};
use crate::{key, lock};

/// The address of the service account in [`Google::service_account_json`].
pub const SERVICE_ACCOUNT: &str = "rowsync@emulator.iam.gserviceaccount.com";
/// The person whom refresh tokens stand for, and to whom mail is addressed.
pub const USER: &str = "user@example.com";

const CELL_LIMIT: usize = 20_000_000;

struct File {
    book: Book,
    access: Access,
    /// The scope `drive.file` sees only such files.
    made_by_client: bool,
    written: Vec<Written>,
}

impl File {
    fn new(book: Book) -> Self {
        Self { book, access: Access::Editor, made_by_client: false, written: Vec::new() }
    }
}

#[derive(Default)]
struct State {
    auth: Auth,
    quota: Option<Quota>,
    files: BTreeMap<String, File>,
    books_made: usize,
    mailbox: Mailbox,
}

impl State {
    fn new_book(&mut self, title: &str) -> Book {
        self.books_made += 1;
        Book::new(format!("1Emulated-spreadsheet_{:022}", self.books_made), title, CELL_LIMIT)
    }
}

/// The emulated Google. Clones share its state, and so do the handles that it gives out.
#[derive(Clone)]
pub struct Google {
    state: Arc<Mutex<State>>,
    clock: Clock,
}

impl Google {
    pub(crate) fn new(quota: bool, clock: Clock) -> Self {
        let state = State { quota: quota.then(Quota::default), ..State::default() };
        Self { state: Arc::new(Mutex::new(state)), clock }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    pub(crate) fn handle(&self, call: &Call) -> Reply {
        let tunnelled = tunnelled_get(call);
        let call = tunnelled.as_ref().unwrap_or(call);
        let state = &mut *self.state();
        let outcome = match (call.method.as_str(), call.path.as_str()) {
            ("POST", "/token") => Ok(state.auth.token(call)),
            ("GET", "/o/oauth2/v2/auth") => Ok(state.auth.consent(call)),
            (_, path) => match (path.strip_prefix("/v4/spreadsheets"), path.strip_prefix("/gmail/v1/users/")) {
                (Some(rest), _) => api::handle(state, call, rest),
                (_, Some(rest)) => gmail::handle(state, call, rest),
                _ => Err(Error::not_found()),
            },
        };
        outcome.unwrap_or_else(Reply::from)
    }

    pub(crate) fn throttled(call: &Call) -> Reply {
        Metric::of(call).exceeded(true).into()
    }

    pub(crate) fn unavailable() -> Reply {
        Error::new(503, "UNAVAILABLE", "The service is currently unavailable.").into()
    }

    /// Makes a spreadsheet that every caller may edit, with one empty tab: `Sheet1`, id 0, 1000 by 26.
    pub fn create_spreadsheet(&self, title: &str) -> Spreadsheet {
        self.add_spreadsheet(title, None)
    }

    /// Like [`Self::create_spreadsheet`], with an id of the caller's choice, such as a real spreadsheet's.
    pub fn create_spreadsheet_as(&self, title: &str, id: &str) -> Spreadsheet {
        self.add_spreadsheet(title, Some(id))
    }

    fn add_spreadsheet(&self, title: &str, id: Option<&str>) -> Spreadsheet {
        let mut state = self.state();
        let mut book = state.new_book(title);
        book.id = id.map_or(book.id, str::to_owned);
        book.add_sheet(None, "Sheet1", NEW_ROWS, NEW_COLUMNS).expect("an empty spreadsheet has room for a tab");
        let id = book.id.clone();
        state.files.insert(id.clone(), File::new(book));
        Spreadsheet { google: self.clone(), id }
    }

    /// The spreadsheet with this id, such as one that a client made.
    #[track_caller]
    pub fn spreadsheet(&self, id: &str) -> Spreadsheet {
        assert!(self.state().files.contains_key(id), "no spreadsheet has the id {id}");
        Spreadsheet { google: self.clone(), id: id.into() }
    }

    /// Puts a message in the one mailbox, which every user shares, and returns its id.
    pub fn deliver(&self, mut mail: Mail) -> String {
        mail.received.get_or_insert_with(|| (self.clock)());
        self.state().mailbox.deliver(mail)
    }

    /// Deletes a message for good.
    pub fn delete_mail(&self, id: &str) {
        self.state().mailbox.delete(id);
    }

    /// Caps the pages of a message list, so that a few messages take several pages.
    pub fn set_mail_page_size(&self, size: usize) {
        self.state().mailbox.page_size = Some(size.max(1));
    }

    /// A service account's key file, whose `token_uri` is under `base_url`, the emulator's address.
    pub fn service_account_json(&self, base_url: &str) -> String {
        let file = json!({
            "type": "service_account",
            "project_id": "emulator",
            "private_key_id": "emulator",
            "private_key": key::private_key_pem(),
            "client_email": SERVICE_ACCOUNT,
            "client_id": "100000000000000000000",
            "token_uri": format!("{}/token", base_url.trim_end_matches('/')),
        });
        format!("{file:#}")
    }

    /// An `authorized_user` file. As in Google's own, nothing in it points at the emulator.
    pub fn authorized_user_json(&self) -> String {
        let file = json!({
            "type": "authorized_user",
            "client_id": CREDENTIAL,
            "client_secret": CREDENTIAL,
            "refresh_token": CREDENTIAL,
        });
        format!("{file:#}")
    }

    /// A bearer token for Sheets and Gmail that lasts until [`Self::expire_tokens`].
    pub fn access_token(&self) -> String {
        self.state().auth.standing_token()
    }

    /// Ends every access token issued so far.
    pub fn expire_tokens(&self) {
        self.state().auth.tokens.clear();
    }

    /// Ends every refresh token issued so far, `emulator` included.
    pub fn revoke_refresh_tokens(&self) {
        self.state().auth.refresh_tokens.clear();
    }

    /// Sets the scopes, such as `gmail.readonly`, in which the service account may act for a user.
    /// The default is all of them.
    pub fn set_delegated_scopes(&self, scopes: &[&str]) {
        self.state().auth.delegated = scopes.iter().map(ToString::to_string).collect();
    }

    /// Sets whether the user agrees at the consent page. By default they do.
    pub fn set_consent(&self, agrees: bool) {
        self.state().auth.consents = agrees;
    }

    /// The scopes of the last token that `/token` issued, such as `spreadsheets.readonly`.
    pub fn last_scopes(&self) -> Vec<&'static str> {
        self.state().auth.last_scopes.clone()
    }
}

impl fmt::Debug for Google {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Google").finish_non_exhaustive()
    }
}

/// A client may send a GET whose URL would be too long as a POST, with the query as its body.
fn tunnelled_get(call: &Call) -> Option<Call> {
    (call.method == "POST" && call.header("x-http-method-override") == Some("GET")).then(|| {
        let mut get = Call { method: "GET".into(), ..call.clone() };
        get.query.extend(url::form_urlencoded::parse(&call.body).into_owned());
        get
    })
}
