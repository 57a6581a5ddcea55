//! Notices by HTTP.

use std::time::Duration;

use rowsync_core::{Context, Error, Result, async_trait};
use rowsync_http::{ExposeSecret, Http, Request, Retry, Secret, Url};
use serde::Serialize;

use super::{Notice, Notifier};

/// Posts each notice as JSON, in a form that Slack's incoming webhooks take.
///
/// `text` is for people, and the [`Notice`]'s own fields follow for programs. The URL must be HTTPS or on loopback.
#[derive(Debug, Clone)]
pub struct Webhook {
    url: Secret,
    http: Http,
}

#[derive(Serialize)]
struct Post<'a> {
    text: String,
    mrkdwn: bool,
    unfurl_links: bool,
    #[serde(flatten)]
    notice: &'a Notice,
}

impl Webhook {
    /// A webhook. Whoever has its URL can post to it, so that is a secret.
    pub fn new(url: impl Into<Secret>) -> Self {
        Self { url: url.into(), http: Http::new().timeout(Duration::from_secs(15)).retry(Retry::default().retries(2)) }
    }

    /// Sends through this client, with its timeout and retries.
    #[must_use]
    pub fn http(self, http: Http) -> Self {
        Self { http, ..self }
    }

    async fn url(&self) -> Result<Url> {
        Url::parse(self.url.read().await?.expose_secret().trim()).map_err(|why| {
            Error::fix_job("BAD_WEBHOOK", format!("the webhook's URL is not valid ({why}). Copy it again, whole"))
        })
    }
}

#[async_trait]
impl Notifier for Webhook {
    async fn notify(&self, notice: &Notice, context: &Context) -> Result<()> {
        // Slack reads `<...>` as a link or a mention even where it reads no other markup.
        let text = format!("{}\n{}", notice.subject(), notice.body());
        let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        let post = Post { text, mrkdwn: false, unfurl_links: false, notice };
        // A notice that arrives twice is better than one that is lost.
        let request = Request::post(self.url().await?).json(&post).repeatable(true);
        match self.http.send(context, request).await? {
            reply if reply.is_success() => Ok(()),
            reply => Err(Error::fix_job("WEBHOOK_REFUSED", format!("{reply}. Check the webhook's URL"))),
        }
    }

    async fn check(&self) -> Result<()> {
        self.url().await.map(drop)
    }
}
