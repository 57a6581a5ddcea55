//! The client against scripted servers on loopback.

mod limits;
mod login;
mod requests;
mod retries;
mod tokens;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rowsync_core::{Context, Instant, ManualClock};
use wiremock::{Mock, MockServer, ResponseTemplate, matchers};

/// A server that gives these replies in order, and the last one from then on.
async fn serve(replies: impl IntoIterator<Item = ResponseTemplate>) -> MockServer {
    let (replies, served) = (Vec::from_iter(replies), AtomicUsize::new(0));
    let next =
        move |_: &wiremock::Request| replies[served.fetch_add(1, Ordering::SeqCst).min(replies.len() - 1)].clone();
    let server = MockServer::builder().start().await;
    Mock::given(matchers::any()).respond_with(next).mount(&server).await;
    server
}

fn status(code: u16) -> ResponseTemplate {
    ResponseTemplate::new(code)
}

async fn received(server: &MockServer) -> Vec<wiremock::Request> {
    server.received_requests().await.unwrap()
}

/// A run whose waits take no time.
fn run() -> (Context, ManualClock) {
    let clock = ManualClock::new(Instant::UNIX_EPOCH);
    (Context::new(Arc::new(clock.clone())), clock)
}
