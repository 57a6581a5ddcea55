//! Faults, and the requests that they strike.

use std::fmt;
use std::time::Duration;

use crate::Request;

/// Something that goes wrong with a request. See [`Emulator::inject`](crate::Emulator::inject).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// Answers 503 and applies nothing.
    Refuse,
    /// Applies the request, then answers 503.
    ApplyThenFail,
    /// Applies the request, then closes the connection without a reply.
    LoseReply,
    /// Closes the connection and applies nothing.
    Disconnect,
    /// Applies nothing and tells the client to slow down: Google's 429, or Salesforce's 403 for too many
    /// concurrent requests.
    Throttle,
    /// Applies the request, then answers as [`Self::Throttle`] does. Neither service promises that this never happens.
    ApplyThenThrottle,
    /// Applies the request at once, and answers after this much real time.
    Slow(Duration),
    /// Closes the connection and keeps the request, unapplied, until
    /// [`Services::apply_held`](crate::Services::apply_held): a write that lands after its sender gave up.
    Hold,
    /// Applies nothing and sends this reply. [`Fault::html`] and [`Fault::json`] build the usual ones.
    Reply {
        /// The HTTP status.
        status: u16,
        /// Header names and values.
        headers: Vec<(String, String)>,
        /// The body.
        body: String,
    },
}

impl Fault {
    /// An HTML page in place of the service's reply, as a proxy or a maintenance window sends.
    pub fn html(status: u16, body: impl Into<String>) -> Self {
        Self::reply(status, "text/html", body.into())
    }

    /// This JSON in place of the service's reply.
    pub fn json(status: u16, body: &serde_json::Value) -> Self {
        Self::reply(status, "application/json", body.to_string())
    }

    fn reply(status: u16, content_type: &str, body: String) -> Self {
        Self::Reply { status, headers: vec![("content-type".to_owned(), content_type.to_owned())], body }
    }
}

/// Picks requests for a fault or a hook: by default only the next one that matches.
///
/// `When::write().nth(3)` is the third write from now, and `When::path("/describe").always()` is every describe.
#[must_use]
pub struct When {
    matches: Box<dyn Fn(&Request) -> bool + Send>,
    skip: usize,
    left: usize,
}

impl When {
    /// A request that satisfies `predicate`.
    pub fn matching(predicate: impl Fn(&Request) -> bool + Send + 'static) -> Self {
        Self { matches: Box::new(predicate), skip: 0, left: 1 }
    }

    /// Any request, those for tokens included.
    pub fn any() -> Self {
        Self::matching(|_| true)
    }

    /// Any request but one for a token.
    pub fn request() -> Self {
        Self::matching(|request| !request.is_token)
    }

    /// A request for a token.
    pub fn token() -> Self {
        Self::matching(|request| request.is_token)
    }

    /// A request that asks for a change.
    pub fn write() -> Self {
        Self::matching(|request| request.writes)
    }

    /// A request that asks for neither a change nor a token.
    pub fn read() -> Self {
        Self::matching(|request| !request.writes && !request.is_token)
    }

    /// A request whose path contains `part`.
    pub fn path(part: impl Into<String>) -> Self {
        let part = part.into();
        Self::matching(move |request| request.path.contains(&part))
    }

    /// Starts at the `n`th match from now, counting from 1.
    pub fn nth(mut self, n: usize) -> Self {
        self.skip = n.saturating_sub(1);
        self
    }

    /// Picks `count` matches in a row.
    pub fn times(mut self, count: usize) -> Self {
        self.left = count;
        self
    }

    /// Picks every match until [`Emulator::clear_script`](crate::Emulator::clear_script).
    pub fn always(self) -> Self {
        self.times(usize::MAX)
    }

    pub(crate) fn picks(&mut self, request: &Request) -> bool {
        if self.is_spent() || !(self.matches)(request) {
            false
        } else if self.skip > 0 {
            self.skip -= 1;
            false
        } else {
            self.left -= 1;
            true
        }
    }

    pub(crate) fn is_spent(&self) -> bool {
        self.left == 0
    }
}

impl fmt::Debug for When {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("When").field("skip", &self.skip).field("left", &self.left).finish_non_exhaustive()
    }
}
