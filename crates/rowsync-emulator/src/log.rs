//! What the emulator remembers of each request.

use std::collections::VecDeque;

use crate::wire::Call;

/// How many requests are remembered, so that an emulator can run for ever.
const REMEMBERED: usize = 100_000;

/// The newest requests, and counts of all.
#[derive(Default)]
pub(crate) struct Log {
    pub newest: VecDeque<Request>,
    pub tokens: usize,
    pub others: usize,
    pub writes: usize,
}

impl Log {
    pub fn push(&mut self, request: Request) {
        *if request.is_token { &mut self.tokens } else { &mut self.others } += 1;
        self.writes += usize::from(request.writes);
        if self.newest.len() == REMEMBERED {
            self.newest.pop_front();
        }
        self.newest.push_back(request);
    }
}

/// A request that reached the emulator, without its body or headers.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Request {
    /// The HTTP method, in upper case.
    pub method: String,
    /// The path without its query, still percent-encoded.
    pub path: String,
    /// Whether it asks for an access token.
    pub is_token: bool,
    /// Whether it asks for a change. A read that travels as a `POST` does not.
    pub writes: bool,
    /// The size of the body as sent, so after any compression.
    pub body_size: usize,
}

impl Request {
    pub(crate) fn of(call: &Call, body_size: usize) -> Self {
        let is_token = matches!(call.path.as_str(), "/token" | "/services/oauth2/token");
        let reads = if call.path.ends_with("/composite") {
            every_part_reads(&call.body)
        } else {
            reads(&call.method, &call.path)
        };
        Self { method: call.method.clone(), path: call.path.clone(), is_token, writes: !is_token && !reads, body_size }
    }
}

fn reads(method: &str, path: &str) -> bool {
    let google = [":getByDataFilter", ":batchGetByDataFilter", ":search"];
    let retrieves =
        path.split_once("/composite/sobjects/").is_some_and(|(_, object)| !object.is_empty() && !object.contains('/'));
    match method {
        "GET" | "HEAD" => true,
        "POST" => retrieves || google.iter().any(|verb| path.ends_with(verb)),
        _ => false,
    }
}

fn every_part_reads(body: &[u8]) -> bool {
    #[derive(serde::Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Composite {
        composite_request: Vec<Part>,
    }
    #[derive(serde::Deserialize)]
    struct Part {
        method: String,
        url: String,
    }
    serde_json::from_slice::<Composite>(body).is_ok_and(|composite| {
        let mut parts = composite.composite_request.iter();
        parts.all(|part| reads(&part.method, &part.url))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn old_requests_are_forgotten_and_still_counted() {
        let mut log = Log::default();
        for body_size in 0..REMEMBERED + 5 {
            log.push(Request { method: String::new(), path: String::new(), is_token: false, writes: true, body_size });
        }
        assert_eq!((log.newest.len(), log.newest[0].body_size), (REMEMBERED, 5));
        assert_eq!((log.tokens, log.others, log.writes), (0, REMEMBERED + 5, REMEMBERED + 5));
    }
}
