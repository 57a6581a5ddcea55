//! The limiters of one process.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use crate::{Limiter, Quota};

/// Hands every job of a process the same [`Limiter`] for the same user and project. Clones share them.
#[derive(Clone)]
pub struct Limiters {
    replicas: u32,
    projects: Arc<Mutex<HashMap<(&'static str, String), Project>>>,
}

struct Project {
    limiter: Limiter,
    users: HashMap<String, Limiter>,
}

impl Limiters {
    /// Limiters for a process that has each quota to itself.
    pub fn new() -> Self {
        Self::for_replicas(1)
    }

    /// Limiters for one of that many processes, which split each quota evenly.
    pub fn for_replicas(replicas: u32) -> Self {
        Self { replicas: replicas.max(1), projects: Arc::default() }
    }

    /// A user's limiter, whose requests count for the project too. `metric` names what is counted, such as
    /// `sheets-writes`. The project and the user each come with their whole quota, and the first one given stands.
    pub fn get(&self, metric: &'static str, project: (&str, Quota), user: (&str, Quota)) -> Limiter {
        let mut projects = self.projects.lock().unwrap_or_else(PoisonError::into_inner);
        let Project { limiter, users } = projects.entry((metric, project.0.to_owned())).or_insert_with(|| Project {
            limiter: Limiter::new(project.1.share(self.replicas)),
            users: HashMap::new(),
        });
        users.entry(user.0.to_owned()).or_insert_with(|| limiter.nested(user.1.share(self.replicas))).clone()
    }
}

impl Default for Limiters {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Limiters {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Limiters").field("replicas", &self.replicas).finish_non_exhaustive()
    }
}
