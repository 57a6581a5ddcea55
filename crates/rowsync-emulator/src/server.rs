//! Takes each request through the log, the hooks and the faults to its service.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use wiremock::ResponseTemplate;

use crate::log::Log;
use crate::services::{throttled, unavailable};
use crate::wire::{Call, Reply};
use crate::{Fault, Request, Services, When, lock};

pub(crate) type Hook = Arc<Mutex<dyn FnMut(&Services) + Send>>;

/// Steps that wait for their request.
pub(crate) struct Script<T>(Mutex<Vec<(When, T)>>);

impl<T: Clone> Script<T> {
    pub fn new() -> Self {
        Self(Mutex::default())
    }

    pub fn push(&self, when: When, step: T) {
        lock(&self.0).push((when, step));
    }

    /// Drops every step, and returns how many were still waiting.
    pub fn clear(&self) -> usize {
        std::mem::take(&mut *lock(&self.0)).len()
    }

    fn due(&self, request: &Request) -> Vec<T> {
        let mut due = Vec::new();
        lock(&self.0).retain_mut(|(when, step)| {
            if when.picks(request) {
                due.push(step.clone());
            }
            !when.is_spent()
        });
        due
    }
}

pub(crate) struct Server {
    pub services: Services,
    pub latency: Duration,
    pub log: Mutex<Log>,
    pub faults: Script<Fault>,
    pub before: Script<Hook>,
    pub after: Script<Hook>,
}

impl Server {
    /// The reply, or `None` to break the connection.
    pub fn exchange(&self, raw: &wiremock::Request) -> Option<ResponseTemplate> {
        let mut call = Call::read(raw, (self.services.clock)());
        let request = Request::of(&call, raw.body.len());
        lock(&self.log).push(request.clone());

        self.run(&self.before, &request);
        // A hook may have moved the clock.
        call.now = (self.services.clock)();
        let fault = self.faults.due(&request).into_iter().next();
        let delay = match fault {
            Some(Fault::Slow(delay)) => self.latency.saturating_add(delay),
            _ => self.latency,
        };
        let reply = self.answer(call, fault);
        self.run(&self.after, &request);
        reply.map(|reply| reply.into_template(delay))
    }

    fn answer(&self, call: Call, fault: Option<Fault>) -> Option<Reply> {
        match fault {
            None | Some(Fault::Slow(_)) => Some(self.services.handle(&call)),
            Some(Fault::Refuse) => Some(unavailable(&call)),
            Some(Fault::Throttle) => Some(throttled(&call)),
            Some(Fault::Disconnect) => None,
            Some(Fault::ApplyThenFail) => {
                self.services.handle(&call);
                Some(unavailable(&call))
            }
            Some(Fault::ApplyThenThrottle) => {
                self.services.handle(&call);
                Some(throttled(&call))
            }
            Some(Fault::LoseReply) => {
                self.services.handle(&call);
                None
            }
            Some(Fault::Hold) => {
                self.services.hold(call);
                None
            }
            Some(Fault::Reply { status, headers, body }) => Some(Reply { status, headers, body: body.into() }),
        }
    }

    fn run(&self, hooks: &Script<Hook>, request: &Request) {
        for hook in hooks.due(request) {
            lock(&hook)(&self.services);
        }
    }
}
