#![doc = include_str!("../README.md")]

mod client;
mod failure;
mod jwt;
mod limiter;
mod limiters;
mod oauth;
mod request;
mod response;
mod retry;
mod secret;
mod token;
mod transport;

pub use client::Http;
pub use failure::Failure;
pub use jwt::sign_jwt;
pub use limiter::{Limiter, Quota};
pub use limiters::Limiters;
pub use oauth::{Exchange, Grant};
pub use request::Request;
pub use reqwest::{self, Method};
pub use response::{Response, Verdict};
pub use retry::Retry;
pub use secrecy::{ExposeSecret, SecretString};
pub use secret::Secret;
pub use token::{Token, TokenProvider, Tokens};
pub use url::Url;

/// Runs work that blocks or computes for long, off the async threads.
async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> rowsync_core::Result<T> + Send + 'static,
) -> rowsync_core::Result<T> {
    rowsync_core::blocking(work).await?
}
