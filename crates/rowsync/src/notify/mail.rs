//! Notices by SMTP.

use std::net::IpAddr;
use std::time::Duration;

use lettre::address::Envelope;
use lettre::message::header::{ContentType, HeaderName, HeaderValue};
use lettre::message::{Mailbox, Message};
use lettre::transport::smtp;
use lettre::{AsyncSmtpTransport, AsyncTransport, Tokio1Executor};
use rowsync_core::{Context, Error, Result, async_trait};
use rowsync_http::{ExposeSecret, Secret, Url};

use super::{Notice, Notifier};

const TIMEOUT: Duration = Duration::from_secs(60);

/// Sends each notice as a plain-text mail.
///
/// The server is `smtps://user:password@host` for TLS (port 465), or `smtp://user:password@host` for STARTTLS (port
/// 587). Encryption is required, but on loopback and for a relay without a login whose URL ends in `?tls=none`.
#[derive(Debug, Clone)]
pub struct Mail {
    url: Secret,
    from: Mailbox,
    to: Vec<Mailbox>,
}

impl Mail {
    /// Mail through the server at `url`. An address is `ops@example.com` or `Ops <ops@example.com>`.
    pub fn new(url: impl Into<Secret>, from: &str, to: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let to = to.into_iter().map(|address| mailbox(address.as_ref())).collect::<Result<Vec<_>>>()?;
        if to.is_empty() {
            return Err(Error::fix_job("BAD_ADDRESS", "there is nobody to send mail to. List at least one address"));
        }
        Ok(Self { url: url.into(), from: mailbox(from)?, to })
    }

    async fn transport(&self) -> Result<AsyncSmtpTransport<Tokio1Executor>> {
        let url = secured(self.url.read().await?.expose_secret())?;
        // Setting TLS up reads the system's certificates.
        let build = move || AsyncSmtpTransport::<Tokio1Executor>::from_url(url.as_str()).map(|server| server.build());
        rowsync_core::blocking(build).await?.map_err(|_| bad_url())
    }

    fn message(&self, notice: &Notice, context: &Context) -> Result<Message> {
        let automatic = HeaderValue::new(HeaderName::new_from_ascii_str("Auto-Submitted"), "auto-generated".into());
        let mail = self.to.iter().cloned().fold(Message::builder(), |mail, to| mail.to(to));
        mail.from(self.from.clone())
            .subject(notice.subject())
            .date(context.now().into())
            .message_id(None)
            .raw_header(automatic)
            .header(ContentType::TEXT_PLAIN)
            .body(notice.body())
            .map_err(unwritable)
    }
}

#[async_trait]
impl Notifier for Mail {
    async fn notify(&self, notice: &Notice, context: &Context) -> Result<()> {
        let (transport, mail) = (self.transport().await?, self.message(notice, context)?.formatted());
        // A server that refuses one recipient takes the mail for none, so each gets a delivery of their own.
        let mut refusal = Ok(());
        for to in &self.to {
            let envelope = Envelope::new(Some(self.from.email.clone()), vec![to.email.clone()]).map_err(unwritable)?;
            let sent = tokio::time::timeout(TIMEOUT, transport.send_raw(&envelope, &mail)).await;
            let late = |_| Error::retry("TIMEOUT", "the mail server did not answer in time. Check its URL and port");
            match sent.map_err(late)?.map_err(|error| undelivered(&error, to)) {
                Err(error) if matches!(error.code(), "SMTP_REFUSED" | "SMTP_BUSY") => refusal = refusal.and(Err(error)),
                sent => drop(sent?),
            }
        }
        refusal
    }

    async fn check(&self) -> Result<()> {
        self.transport().await.map(drop)
    }
}

fn mailbox(address: &str) -> Result<Mailbox> {
    address.trim().parse().map_err(|_| {
        Error::fix_job(
            "BAD_ADDRESS",
            format!("{address:?} is not an e-mail address. Write one such as ops@example.com"),
        )
    })
}

/// The URL as lettre is to read it. By itself, it would send a password in the clear.
fn secured(url: &str) -> Result<Url> {
    let mut url = Url::parse(url.trim()).map_err(|_| bad_url())?;
    let host = url.host_str().ok_or_else(bad_url)?.trim_matches(['[', ']']);
    let is_loopback = host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback());
    let query = match (url.scheme(), url.query()) {
        ("smtps", _) => None,
        ("smtp", None) if is_loopback => None,
        ("smtp", None | Some("tls=required")) => Some("tls=required"),
        ("smtp", Some("tls=none")) if is_loopback || url.password().is_none() => None,
        _ => return Err(bad_url()),
    };
    url.set_query(query);
    Ok(url)
}

fn unwritable(why: lettre::error::Error) -> Error {
    Error::fix_job("BAD_ADDRESS", format!("the mail cannot be written ({why}). Check the addresses"))
}

fn bad_url() -> Error {
    Error::fix_job(
        "BAD_SMTP_URL",
        "the mail server's URL cannot be used. Write smtp://user:password@host:587 or smtps://user:password@host, with \
         special characters percent-encoded. Only a relay without a login may end in ?tls=none",
    )
}

/// The server's own words are left out, since they can repeat the login.
fn undelivered(error: &smtp::Error, to: &Mailbox) -> Error {
    match error.status().map(u16::from) {
        Some(code @ (530 | 534 | 535)) => Error::reconnect(
            "SMTP_LOGIN",
            format!("the mail server refused the login ({code}). Check the URL's password"),
        ),
        Some(code @ 500..) => Error::fix_job(
            "SMTP_REFUSED",
            format!("the mail server refused the mail to {to} ({code}). Check the addresses"),
        ),
        Some(code) => Error::retry("SMTP_BUSY", format!("the mail server cannot take the mail to {to} now ({code})")),
        None if error.is_response() => Error::fix_job("SMTP_FAILED", "the server does not speak SMTP. Check its port"),
        None => {
            let causes = std::iter::successors(Some(error as &dyn std::error::Error), |cause| cause.source());
            let cause = causes.last().unwrap_or(error);
            Error::retry("SMTP_FAILED", format!("the mail server cannot be used ({cause}). Check its URL and port"))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_leaves_the_machine_only_encrypted() {
        let query = |url| secured(url).map(|url| url.query().map(str::to_owned)).ok();
        assert_eq!(query("smtp://u:p@mail.example.com:587\n"), Some(Some("tls=required".into())));
        assert_eq!(query("smtp://mail.example.com"), Some(Some("tls=required".into())));
        for plain in ["smtps://u:p@mail.example.com", "smtp://u:p@127.0.0.1:25", "smtp://relay.example.com?tls=none"] {
            assert_eq!(query(plain), Some(None), "{plain}");
        }
        for refused in ["smtp://u:p@example.com?tls=none", "smtp://u:p@example.com?tls=opportunistic", "example.com"] {
            assert_eq!(query(refused), None, "{refused}");
        }
    }
}
