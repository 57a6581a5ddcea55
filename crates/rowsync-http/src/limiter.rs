//! Keeping within a quota.

use std::fmt;
use std::num::NonZeroU32;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use governor::RateLimiter;
use governor::clock::{Clock, FakeRelativeClock};
use governor::middleware::NoOpMiddleware;
use governor::nanos::Nanos;
use governor::state::StateStore;
use rowsync_core::{Context, Instant, Result};
use tokio::sync::Mutex;

/// The most requests that a service takes in a window of time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Quota {
    requests: u32,
    window: Duration,
}

impl Quota {
    /// That many requests (at least one) in any window of that length (at most a week).
    pub fn new(requests: u32, window: Duration) -> Self {
        Self { requests: requests.max(1), window: window.min(Duration::from_hours(7 * 24)) }
    }

    /// That many requests in any minute.
    pub fn per_minute(requests: u32) -> Self {
        Self::new(requests, Duration::from_secs(60))
    }

    /// The part of each of that many replicas. Less than one request a window becomes one in a longer window.
    pub(crate) fn share(self, replicas: u32) -> Self {
        match self.requests / replicas {
            0 => Self::new(1, self.window * replicas.div_ceil(self.requests)),
            requests => Self::new(requests, self.window),
        }
    }

    /// A burst comes on top of the steady rate, so the rate leaves room for it within the window.
    fn paced(self) -> governor::Quota {
        let burst = NonZeroU32::new(self.requests / 4).unwrap_or(NonZeroU32::MIN);
        let interval = self.window / (self.requests - burst.get() + 1) + Duration::from_nanos(1);
        governor::Quota::with_period(interval).expect("the interval is not zero").allow_burst(burst)
    }
}

/// Never lets more than a [`Quota`] through, wherever the service's window starts. Clones share the quota.
///
/// A quarter of the quota may go at once, and the rest is spread evenly. Tasks are served in the order they asked.
#[derive(Clone)]
pub struct Limiter {
    /// Its own gate first, then those of the limiters that it is nested in.
    gates: Arc<[Arc<Mutex<Gate>>]>,
}

impl Limiter {
    /// A limiter with all of its quota left.
    pub fn new(quota: Quota) -> Self {
        Self { gates: Arc::new([]) }.nested(quota)
    }

    /// A limiter with a quota of its own whose requests count against this one too, as a user's do against a project's.
    ///
    /// Nested limiters take turns, so one with a thousand requests waiting delays another by one request.
    pub(crate) fn nested(&self, quota: Quota) -> Self {
        let own = Arc::new(Mutex::new(Gate::new(quota)));
        Self { gates: std::iter::once(own).chain(self.gates.iter().cloned()).collect() }
    }

    /// Waits, on the run's clock, until one request may be sent.
    pub async fn acquire(&self, context: &Context) -> Result<()> {
        let mut open = Vec::with_capacity(self.gates.len());
        for gate in self.gates.iter() {
            let mut gate = context.unless_cancelled(gate.lock()).await?;
            while let Some(wait) = gate.ask(Ask::Look, context.now()) {
                context.sleep(wait).await?;
            }
            open.push(gate);
        }
        // All gates count the request at the time it leaves. Counted earlier, requests held up at a later gate could
        // leave together and overrun the first.
        let now = context.now();
        for gate in &mut open {
            gate.ask(Ask::Pass, now);
        }
        Ok(())
    }
}

impl fmt::Debug for Limiter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Limiter(..)")
    }
}

/// One quota's state. Governor reads a clock that we move along with the run's.
struct Gate {
    limiter: RateLimiter<Ask, NextArrival, FakeRelativeClock, NoOpMiddleware<Nanos>>,
    window: Duration,
    last_asked: Option<Instant>,
}

impl Gate {
    fn new(quota: Quota) -> Self {
        let limiter = RateLimiter::new(quota.paced(), NextArrival::default(), FakeRelativeClock::default());
        Self { limiter, window: quota.window, last_asked: None }
    }

    /// How long the gate stays shut, if it is.
    fn ask(&mut self, ask: Ask, now: Instant) -> Option<Duration> {
        // Only steps forward count, so a clock that is set back stalls nothing.
        let passed = self.last_asked.replace(now).map_or(Duration::ZERO, |last| now.since(last));
        let clock = self.limiter.clock();
        clock.advance(passed.min(self.window + Duration::from_secs(1)));
        self.limiter.check_key(&ask).err().map(|shut| shut.wait_time_from(clock.now()))
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Ask {
    Look,
    Pass,
}

/// Governor's state, in a store that can be looked at without spending a request.
#[derive(Default)]
struct NextArrival(AtomicU64);

impl StateStore for NextArrival {
    type Key = Ask;

    fn measure_and_replace<T, F, E>(&self, ask: &Ask, decide: F) -> Result<T, E>
    where
        F: Fn(Option<Nanos>) -> Result<(T, Nanos), E>,
    {
        let (decision, next) = decide(Some(self.0.load(Ordering::Relaxed).into()))?;
        if *ask == Ask::Pass {
            self.0.store(next.into(), Ordering::Relaxed);
        }
        Ok(decision)
    }
}
