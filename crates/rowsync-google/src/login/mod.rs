//! Getting access tokens.

mod browser;
mod credentials;

pub use browser::{Authorized, BrowserLogin};
pub(crate) use credentials::{Account, Credentials, OAuth};
