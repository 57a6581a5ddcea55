//! Starting the emulator and scripting it.

use std::net::{Ipv4Addr, TcpListener};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};
use std::{fmt, io, thread};

use wiremock::MockServer;

use crate::google::Google;
use crate::log::Log;
use crate::salesforce::Salesforce;
use crate::server::{Script, Server};
use crate::services::Clock;
use crate::{Fault, Request, Services, When, lock, mocks};

/// Google and Salesforce on one loopback port, served from a thread of their own until this is dropped.
pub struct Emulator {
    server: Arc<Server>,
    url: String,
    http: Option<Arc<MockServer>>,
}

impl Emulator {
    /// Starts on a free port, with the real clock, no quotas and no added latency.
    ///
    /// # Panics
    /// If no loopback port can be opened. [`Builder::start`] returns that as an error.
    pub async fn start() -> Self {
        let started = Self::builder().start().await;
        started.expect("the emulator needs a free loopback port")
    }

    /// Settings for an emulator that differs from [`Emulator::start`]'s.
    pub fn builder() -> Builder {
        Builder { port: 0, quota: false, latency: Duration::ZERO, clock: Arc::new(SystemTime::now) }
    }

    /// The base URL of both services, such as `http://127.0.0.1:41000`, with no slash at the end.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Google's spreadsheets, mailbox and logins.
    pub fn google(&self) -> &Google {
        self.server.services.google()
    }

    /// The Salesforce org.
    pub fn salesforce(&self) -> &Salesforce {
        self.server.services.salesforce()
    }

    /// The requests since the start or the last [`reset_requests`](Self::reset_requests), oldest first. Only the newest
    /// 100,000 are listed, and the counts cover all.
    pub fn requests(&self) -> Vec<Request> {
        lock(&self.server.log).newest.clone().into()
    }

    /// How many of [`requests`](Self::requests) were not for a token.
    pub fn request_count(&self) -> usize {
        lock(&self.server.log).others
    }

    /// How many of [`requests`](Self::requests) asked for a change.
    pub fn write_count(&self) -> usize {
        lock(&self.server.log).writes
    }

    /// How many of [`requests`](Self::requests) were for a token.
    pub fn token_count(&self) -> usize {
        lock(&self.server.log).tokens
    }

    /// Empties the request log.
    pub fn reset_requests(&self) {
        *lock(&self.server.log) = Log::default();
    }

    /// Makes `fault` strike the requests that `when` picks. Of two faults that pick one request, the older strikes.
    pub fn inject(&self, when: When, fault: Fault) {
        self.server.faults.push(when, fault);
    }

    /// Runs `hook` just before each request that `when` picks is applied. No request is served while it runs.
    pub fn before(&self, when: When, hook: impl FnMut(&Services) + Send + 'static) {
        self.server.before.push(when, Arc::new(Mutex::new(hook)));
    }

    /// Runs `hook` after each request that `when` picks is applied, and before the client hears of it.
    pub fn after(&self, when: When, hook: impl FnMut(&Services) + Send + 'static) {
        self.server.after.push(when, Arc::new(Mutex::new(hook)));
    }

    /// Removes all faults and hooks, and returns how many were still waiting for a request.
    pub fn clear_script(&self) -> usize {
        self.server.faults.clear() + self.server.before.clear() + self.server.after.clear()
    }

    /// See [`Services::apply_held`].
    pub fn apply_held(&self) -> Vec<u16> {
        self.server.services.apply_held()
    }
}

impl Drop for Emulator {
    /// wiremock's drop blocks on a tokio lock, which is never granted in a task that has spent its cooperative budget.
    fn drop(&mut self) {
        let http = self.http.take();
        let _ = thread::spawn(move || drop(http)).join();
    }
}

impl fmt::Debug for Emulator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Emulator").field("url", &self.url).finish_non_exhaustive()
    }
}

/// Settings for an [`Emulator`].
#[must_use]
pub struct Builder {
    port: u16,
    quota: bool,
    latency: Duration,
    clock: Clock,
}

impl Builder {
    /// Listens on this loopback port. The default, 0, takes a free one.
    pub fn port(mut self, port: u16) -> Self {
        self.port = port;
        self
    }

    /// Whether Google's per-minute quotas apply. By default they do not.
    pub fn quota(mut self, quota: bool) -> Self {
        self.quota = quota;
        self
    }

    /// Delays every reply by this much real time. Requests wait side by side.
    pub fn latency(mut self, latency: Duration) -> Self {
        self.latency = latency;
        self
    }

    /// Reads the time from `now`, so that a test's clock drives token expiry, quotas and timestamps.
    pub fn now(mut self, now: impl Fn() -> SystemTime + Send + Sync + 'static) -> Self {
        self.clock = Arc::new(now);
        self
    }

    /// Starts serving. Fails if the port is taken.
    pub async fn start(self) -> io::Result<Emulator> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, self.port))?;
        let http = Arc::new(MockServer::builder().listener(listener).disable_request_recording().start().await);
        let server = Arc::new(Server {
            services: Services::new(self.quota, self.clock),
            latency: self.latency,
            log: Mutex::default(),
            faults: Script::new(),
            before: Script::new(),
            after: Script::new(),
        });
        mocks::mount(&server, &http).await;
        Ok(Emulator { server, url: http.uri(), http: Some(http) })
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder")
            .field("port", &self.port)
            .field("quota", &self.quota)
            .field("latency", &self.latency)
            .finish_non_exhaustive()
    }
}
