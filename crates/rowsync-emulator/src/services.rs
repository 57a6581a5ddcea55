//! The services behind the server, and the choice between them.

use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use crate::google::Google;
use crate::lock;
use crate::salesforce::Salesforce;
use crate::wire::{Call, Reply};

pub(crate) type Clock = Arc<dyn Fn() -> SystemTime + Send + Sync>;

/// The emulated services, as a hook sees them.
pub struct Services {
    google: Google,
    salesforce: Salesforce,
    held: Mutex<Vec<Call>>,
    pub(crate) clock: Clock,
}

impl Services {
    pub(crate) fn new(quota: bool, clock: Clock) -> Self {
        Self {
            google: Google::new(quota, clock.clone()),
            salesforce: Salesforce::new(clock.clone()),
            held: Mutex::default(),
            clock,
        }
    }

    /// Google's spreadsheets, mailbox and logins.
    pub fn google(&self) -> &Google {
        &self.google
    }

    /// The Salesforce org.
    pub fn salesforce(&self) -> &Salesforce {
        &self.salesforce
    }

    /// Applies the requests that [`Fault::Hold`](crate::Fault::Hold) kept, oldest first, and returns the status
    /// that each would have been answered with.
    pub fn apply_held(&self) -> Vec<u16> {
        let held = std::mem::take(&mut *lock(&self.held));
        held.iter().map(|call| self.handle(call).status).collect()
    }

    pub(crate) fn hold(&self, call: Call) {
        lock(&self.held).push(call);
    }

    pub(crate) fn handle(&self, call: &Call) -> Reply {
        if is_salesforce(call) { self.salesforce.handle(call) } else { self.google.handle(call) }
    }
}

pub(crate) fn throttled(call: &Call) -> Reply {
    if is_salesforce(call) { Salesforce::throttled() } else { Google::throttled(call) }
}

pub(crate) fn unavailable(call: &Call) -> Reply {
    if is_salesforce(call) { Salesforce::unavailable() } else { Google::unavailable() }
}

fn is_salesforce(call: &Call) -> bool {
    call.path.starts_with("/services")
}

impl fmt::Debug for Services {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Services").finish_non_exhaustive()
    }
}
