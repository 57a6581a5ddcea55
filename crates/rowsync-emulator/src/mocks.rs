//! Hands wiremock's requests to the server.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, Weak};

use wiremock::matchers::any;
use wiremock::{Mock, MockServer, Request, ResponseTemplate};

use crate::lock;
use crate::server::Server;

/// A mock keeps a copy of each request that it matches, even with recording off. So the mocks are replaced when they
/// hold about this much.
const KEPT_BYTES: usize = 8 << 20;
/// What a copy takes besides its URL and body.
const HEADER_BYTES: usize = 2048;

pub(crate) async fn mount(server: &Arc<Server>, http: &Arc<MockServer>) {
    for mock in mocks(server.clone(), Arc::downgrade(http)) {
        http.register(mock).await;
    }
}

/// A wiremock responder either always replies or always breaks the connection. So the matcher of a breaking mock does
/// the work, and leaves any reply for a second mock. wiremock runs the two under one lock.
fn mocks(server: Arc<Server>, http: Weak<MockServer>) -> [Mock; 2] {
    let (outbox, kept) = (Arc::new(Mutex::new(None)), AtomicUsize::new(0));
    let inbox = outbox.clone();
    let breaking = Mock::given(move |request: &Request| {
        let bytes = HEADER_BYTES + request.url.as_str().len() + request.body.len();
        let before = kept.fetch_add(bytes, Ordering::Relaxed);
        if before < KEPT_BYTES && before + bytes >= KEPT_BYTES {
            tokio::spawn(replace(server.clone(), http.clone()));
        }
        let reply = server.exchange(request);
        let broken = reply.is_none();
        *lock(&outbox) = reply;
        broken
    });
    let replying = move |_: &Request| lock(&inbox).take().unwrap_or_else(|| ResponseTemplate::new(500));
    [
        breaking.respond_with_err(|_: &Request| io::Error::from(io::ErrorKind::ConnectionReset)).with_priority(1),
        Mock::given(any()).respond_with(replying),
    ]
}

/// No request can find the mocks missing: this runs on wiremock's one thread, where its lock is free between tasks, and
/// so never yields.
async fn replace(server: Arc<Server>, http: Weak<MockServer>) {
    if let Some(http) = http.upgrade() {
        http.reset().await;
        mount(&server, &http).await;
    }
}
