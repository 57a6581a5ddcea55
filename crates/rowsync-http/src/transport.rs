//! One attempt on the wire.

use std::error::Error as _;
use std::io;
use std::time::Duration;

use reqwest::{Client, redirect};
use rowsync_core::{Error, Result};
use tokio::sync::OnceCell;
use url::{Host, Url};

use crate::Response;

/// Google compresses replies only for a user agent that says "gzip".
const USER_AGENT: &str = concat!("rowsync/", env!("CARGO_PKG_VERSION"), " (gzip)");
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

/// The ways in which a request may travel.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Route {
    Remote,
    Loopback,
    PlainLoopback,
}

impl Route {
    fn to(url: &Url) -> Result<Self> {
        let loopback = match url.host() {
            Some(Host::Domain(name)) => name == "localhost",
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            None => false,
        };
        match (url.scheme(), loopback) {
            ("https", false) => Ok(Self::Remote),
            ("https", true) => Ok(Self::Loopback),
            ("http", true) => Ok(Self::PlainLoopback),
            _ => Err(Error::fix_job(
                "INSECURE_URL",
                format!("nothing is sent to {:?} without encryption. Use an https:// address", host(url)),
            )),
        }
    }

    /// Loading the system's certificates blocks.
    fn client(self) -> Result<Client> {
        let builder = Client::builder()
            .redirect(redirect::Policy::none())
            .user_agent(USER_AGENT)
            .connect_timeout(CONNECT_TIMEOUT);
        let builder = match self {
            Self::Remote => builder,
            Self::Loopback => builder.no_proxy(),
            Self::PlainLoopback => builder.no_proxy().tls_certs_only([]),
        };
        builder.build().map_err(|error| {
            let cause = cause(error);
            Error::fix_job("NO_TLS", format!("HTTPS cannot be set up ({cause}). Install the system's CA certificates"))
        })
    }
}

/// The caller's client, or ours for each route, built on first use.
#[derive(Default)]
pub(crate) struct Clients {
    supplied: Option<Client>,
    built: [OnceCell<Client>; 3],
}

impl Clients {
    pub(crate) fn supplied(client: Client) -> Self {
        Self { supplied: Some(client), ..Self::default() }
    }

    /// The client for a URL, if it is one that we may send to.
    pub(crate) async fn to(&self, url: &Url) -> Result<&Client> {
        let route = Route::to(url)?;
        match &self.supplied {
            Some(client) => Ok(client),
            None => self.built[route as usize].get_or_try_init(|| crate::blocking(move || route.client())).await,
        }
    }
}

/// An attempt that got no whole reply.
pub(crate) struct Lost {
    pub(crate) code: &'static str,
    pub(crate) what: String,
    /// Whether the service may have received the request.
    pub(crate) sent: bool,
    /// Whether waiting is no use: nothing listens at that port of this machine.
    pub(crate) for_good: bool,
}

pub(crate) async fn execute(client: &Client, attempt: reqwest::Request) -> Result<Response, Lost> {
    let host = host(attempt.url()).to_owned();
    let is_local = Route::to(attempt.url()).is_ok_and(|route| route != Route::Remote);
    let port = attempt.url().port_or_known_default().unwrap_or_default();
    let lost = |error: reqwest::Error| {
        let sent = !error.is_connect();
        let for_good = !sent && is_local && is_refusal(&error);
        let (code, what) = if for_good {
            ("UNREACHABLE", format!("nothing listens at {host}:{port}. Start the emulator, or correct its URL"))
        } else if !sent {
            ("UNREACHABLE", format!("{host} cannot be reached ({})", cause(error)))
        } else if error.is_timeout() {
            ("TIMEOUT", format!("{host} did not answer in time"))
        } else {
            ("CONNECTION_LOST", format!("the connection to {host} broke ({})", cause(error)))
        };
        Lost { code, what, sent, for_good }
    };
    let mut reply = client.execute(attempt).await.map_err(lost)?;
    let (status, headers) = (reply.status(), std::mem::take(reply.headers_mut()));
    let body = reply.bytes().await.map_err(lost)?;
    Ok(Response { host, status, headers, body, follows_unknown: false })
}

fn host(url: &Url) -> &str {
    url.host_str().unwrap_or_default()
}

fn is_refusal(error: &reqwest::Error) -> bool {
    let mut causes = std::iter::successors(error.source(), |&cause| cause.source());
    causes
        .any(|cause| cause.downcast_ref::<io::Error>().is_some_and(|io| io.kind() == io::ErrorKind::ConnectionRefused))
}

/// The innermost cause. The outermost would quote the URL.
fn cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    std::iter::successors(error.source(), |&cause| cause.source()).last().unwrap_or(&error).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_http_is_for_loopback_only() {
        let route = |url| Route::to(&Url::parse(url).unwrap()).map_err(|error| error.code().to_owned());
        assert_eq!(route("https://example.com"), Ok(Route::Remote));
        assert_eq!(route("https://localhost"), Ok(Route::Loopback));
        for url in ["http://localhost:1", "http://127.0.0.1", "http://[::1]:8"] {
            assert_eq!(route(url), Ok(Route::PlainLoopback), "{url}");
        }
        for url in ["http://example.com", "http://localhost.example", "http://127.0.0.1@example.com", "ftp://localhost"]
        {
            assert_eq!(route(url), Err("INSECURE_URL".to_owned()), "{url}");
        }
    }
}
