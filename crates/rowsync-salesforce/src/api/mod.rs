//! One run's requests to an org.

mod reply;
mod usage;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub(crate) use reply::{Refusal, Reply, is_code, unexpected};
use rowsync_core::sink::Journal;
use rowsync_core::{Context, Error, Result};
use rowsync_http::{Failure, Request, Response, Verdict};
use serde::Deserialize;
use serde_json::json;
pub(crate) use usage::Usage;

use crate::write::exceeds_governor_limit;
use crate::{ApiVersion, Org};

/// How many collections or queries one `/composite` request can hold. It counts as one request.
pub(crate) const SUBREQUESTS: usize = 5;
/// Salesforce gives up on a request after ten minutes. Sending it again any sooner could overlap the first.
pub(crate) const WRITE_TIMEOUT: Duration = Duration::from_secs(630);

/// Whether `/composite` would read this text as a reference to another subrequest's result.
pub(crate) fn looks_like_reference(text: &str) -> bool {
    text.contains("@{") || text.contains("%40%7B")
}

#[derive(Debug, Clone)]
pub(crate) struct Api {
    org: Org,
    pub context: Context,
    usage: Arc<Mutex<Option<Usage>>>,
}

/// Who is logged in, and where.
#[derive(Debug, Deserialize)]
pub(crate) struct Identity {
    pub organization_id: String,
    pub user_id: String,
}

impl Api {
    pub fn new(org: Org, context: Context) -> Self {
        Self { org, context, usage: Arc::default() }
    }

    pub fn version(&self) -> ApiVersion {
        self.org.version
    }

    pub fn path(&self, resource: &str) -> String {
        format!("/services/data/v{}/{resource}", self.org.version)
    }

    /// Sends a request until its reply is final. With a journal, each attempt first checks that the run may write.
    pub async fn send(&self, request: Request, journal: Option<&mut dyn Journal>) -> Result<Reply, Failure> {
        let mut request = request.tokens(&self.org.tokens).classify(verdict);
        if let Some(limiter) = &self.org.limiter {
            request = request.limiter(limiter);
        }
        let response = match journal {
            Some(journal) => self.org.http.send_checked(&self.context, request, journal).await?,
            None => self.org.http.send(&self.context, request).await?,
        };
        if let Some(latest) = response.header("sforce-limit-info").and_then(Usage::parse) {
            let mut usage = self.usage();
            let highest = latest.or_higher(*usage);
            self.context.note("api_usage", usage.insert(highest).to_string());
        }
        Ok(Reply {
            status: response.status(),
            body: response.body().clone(),
            follows_unknown: response.follows_unknown(),
        })
    }

    pub async fn get(&self, path: &str) -> Result<Reply> {
        Ok(self.send(Request::get(path), None).await?)
    }

    /// One reply for each path, in order, from as few counted requests as can carry them.
    pub async fn get_all(&self, paths: &[String]) -> Result<Vec<Reply>> {
        let mut replies = Vec::new();
        let runs = paths.chunk_by(|a, b| !looks_like_reference(a) && !looks_like_reference(b));
        for paths in runs.flat_map(|run| run.chunks(SUBREQUESTS)).collect::<Vec<_>>() {
            match paths {
                [path] if path.len() < URI_BYTES || looks_like_reference(path) => replies.push(self.get(path).await?),
                _ => {
                    let whole = self.send(composite_get(self.path("composite"), paths), None).await?;
                    for (path, reply) in paths.iter().zip(whole.parts(paths.len())?) {
                        // Alone, it is retried as any request is.
                        let again = path.len() < URI_BYTES && reply.refusal().is_some_and(|why| why.is_passing());
                        replies.push(if again { self.get(path).await? } else { reply });
                    }
                }
            }
        }
        Ok(replies)
    }

    pub async fn identity(&self) -> Result<Identity> {
        let token = self.org.tokens.get(&self.org.http, &self.context).await?;
        let mut ids = token.identity.iter().flat_map(|url| url.rsplit('/'));
        if let (Some(user), Some(org)) = (ids.next(), ids.next()) {
            return Ok(Identity { organization_id: org.to_owned(), user_id: user.to_owned() });
        }
        let reply = self.get("/services/oauth2/userinfo").await?;
        reply.refusal().map_or_else(|| reply.json(), |refusal| Err(refusal.explained("say whose token this is")))
    }

    /// How many more requests the reserve allows, unless that is none.
    pub fn check_reserve(&self) -> Result<usize> {
        let Some(usage) = *self.usage() else { return Ok(usize::MAX) };
        match usage.spare(self.org.reserve) {
            0 => Err(Error::retry(
                "API_RESERVE",
                format!(
                    "the org has used {usage} of its API requests for the last 24 hours, and `reserve` keeps the rest. \
                     What was saved is kept, and a later run goes on from there"
                ),
            )),
            spare => Ok(spare.try_into().unwrap_or(usize::MAX)),
        }
    }

    fn usage(&self) -> MutexGuard<'_, Option<Usage>> {
        self.usage.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A URI and the headers may take 16,384 bytes together, and a token can take some thousands.
pub(crate) const URI_BYTES: usize = 12_000;

fn composite_get(url: String, paths: &[String]) -> Request {
    let part = |(at, path)| json!({ "method": "GET", "url": path, "referenceId": format!("r{at}") });
    let parts: Vec<_> = paths.iter().enumerate().map(part).collect();
    Request::post(url).json(&json!({ "allOrNone": false, "compositeRequest": parts })).gzip().repeatable(true)
}

fn verdict(response: &Response) -> Verdict {
    let refusal = || Refusal::new(response.status(), response.body());
    match response.status() {
        403 if refusal().is_busy() => Verdict::Retry,
        // The same request would meet the same limit.
        500 if exceeds_governor_limit(&refusal().code, &refusal().message) => Verdict::Accept,
        _ => Verdict::of(response),
    }
}
