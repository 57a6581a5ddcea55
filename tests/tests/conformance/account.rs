//! Bare requests to a service, real or emulated, that pass by the connector under test.

use std::sync::Arc;
use std::time::SystemTime;

use rowsync::http::{Http, Request, Response, Tokens};
use rowsync::{Clock, Context, ManualClock};
use rowsync_emulator::{Emulator, Fault, When};
use serde_json::Value;
use tokio::sync::Mutex;

/// Tests on a real account share its records and its quota, so they take turns.
pub static TURN: Mutex<()> = Mutex::const_new(());

pub fn setting(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set. See docs/live-tests.md"))
}

/// An emulator, and a context on its clock, on which waiting takes no time.
pub async fn emulator() -> (Emulator, Context) {
    let (emulator, clock) = emulator_on_a_clock().await;
    (emulator, Context::new(clock))
}

pub async fn emulator_on_a_clock() -> (Emulator, Arc<dyn Clock>) {
    let clock = Arc::new(ManualClock::new(SystemTime::now().into()));
    let shared = clock.clone();
    (Emulator::builder().now(move || shared.now().into()).start().await.unwrap(), clock)
}

pub fn disconnect(emulator: &Emulator) {
    emulator.inject(When::any().always(), Fault::Disconnect);
}

pub struct Wire {
    pub http: Http,
    pub tokens: Tokens,
    pub context: Context,
}

impl Wire {
    pub async fn send(&self, request: Request) -> Response {
        self.http.send(&self.context, request.tokens(&self.tokens).uncounted()).await.unwrap()
    }

    /// The status and the JSON of any reply.
    pub async fn ask(&self, request: Request) -> (u16, Value) {
        let reply = self.send(request).await;
        (reply.status(), reply.json().unwrap_or_default())
    }

    /// The JSON of a reply that must be a success.
    pub async fn fetch(&self, request: Request) -> Value {
        let (status, body) = self.ask(request).await;
        assert!((200..300).contains(&status), "{status} {body}");
        body
    }
}

/// The items of a list, which a service may leave out when it is empty.
pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
