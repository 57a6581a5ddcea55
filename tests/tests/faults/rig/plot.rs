//! Counts a run's steps, at the store and at the target alike, and says which of them a fault strikes.

use std::sync::{Arc, Mutex};

use rowsync::{Error, Result};
use tokio::sync::Notify;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Place {
    Store,
    /// A request to a service.
    Service,
    /// A call to a sink that makes no requests.
    Sink,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mishap {
    Refuse,
    ApplyThenFail,
    LoseReply,
    Throttle,
    /// The connection breaks, and the request lands whenever the case says.
    Hold,
    /// The run's future is dropped, and the step never happens.
    DropBefore,
    /// The run's future is dropped once the step has happened.
    DropAfter,
    /// The run freezes once the step has happened, its lease expires, and it wakes whenever the case says.
    Freeze,
}

impl Mishap {
    /// Whether the step that it strikes takes effect at once.
    fn applies(self) -> bool {
        matches!(self, Self::ApplyThenFail | Self::LoseReply | Self::DropAfter | Self::Freeze)
    }

    pub fn stops(self) -> bool {
        matches!(self, Self::DropBefore | Self::DropAfter | Self::Freeze)
    }
}

/// Which later steps at the same place fail in the same way.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Span {
    Once,
    Writes,
    All,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Strike {
    /// The step's position in the run, from 0.
    pub at: usize,
    pub mishap: Mishap,
    pub span: Span,
}

#[derive(Debug, Clone)]
pub struct Step {
    pub place: Place,
    pub name: String,
    pub writes: bool,
    pub mishap: Option<Mishap>,
}

impl Step {
    pub fn writes_target(&self) -> bool {
        self.writes && self.place != Place::Store
    }

    /// Its name, without the ids in a request's path.
    pub fn kind(&self) -> String {
        self.name.split(['/', ':']).filter(|part| !part.contains(|c: char| c.is_ascii_digit())).collect()
    }

    /// Whether it changed something, or may yet.
    pub fn has_effect(&self) -> bool {
        self.writes && self.mishap.is_none_or(|mishap| mishap.applies() || mishap == Mishap::Hold)
    }

    /// Every distinct way in which it can go wrong. A call that is no request has only one way to fail before it
    /// takes effect and one after: nothing tells a 429 from a refusal there, or a lost reply from a failure.
    pub fn strikes(&self, at: usize) -> Vec<Strike> {
        use Mishap::*;
        let (failures, stops): (&[_], &[_]) = match (self.place, self.writes) {
            (Place::Service, true) => (&[Refuse, ApplyThenFail, LoseReply, Throttle, Hold], &[DropBefore, DropAfter]),
            (Place::Service, false) => (&[Refuse, ApplyThenFail, LoseReply, Throttle], &[DropBefore, DropAfter]),
            (Place::Store, _) => (&[Refuse, ApplyThenFail], &[DropBefore, DropAfter, Freeze]),
            (Place::Sink, _) => (&[Refuse, ApplyThenFail], &[DropBefore, DropAfter]),
        };
        let spans: &[_] = match (self.place, self.writes) {
            (Place::Service, true) => &[Span::Once, Span::Writes, Span::All],
            (Place::Service | Place::Store, _) => &[Span::Once, Span::All],
            (Place::Sink, _) => &[Span::Once],
        };
        let failing = failures.iter().flat_map(|&mishap| spans.iter().map(move |&span| Strike { at, mishap, span }));
        failing.chain(stops.iter().map(|&mishap| Strike { at, mishap, span: Span::Once })).collect()
    }
}

/// Something that happens elsewhere just before the step at this position.
pub type Meanwhile = (usize, Box<dyn FnOnce() + Send>);

#[derive(Default)]
struct Script {
    strike: Option<Strike>,
    meanwhile: Option<Meanwhile>,
    steps: Vec<Step>,
    stop: Arc<Notify>,
}

/// The script of the run in progress. Clones share it.
#[derive(Clone, Default)]
pub struct Plot(Arc<Mutex<Script>>);

impl Plot {
    /// Starts on a run, and gives the signal to stop polling it.
    pub fn begin(&self, strike: Option<Strike>, meanwhile: Option<Meanwhile>) -> Arc<Notify> {
        let mut script = self.0.lock().unwrap();
        *script = Script { strike, meanwhile, ..Script::default() };
        Arc::clone(&script.stop)
    }

    /// Ends the run's faults, and gives its steps.
    pub fn end(&self) -> Vec<Step> {
        std::mem::take(&mut *self.0.lock().unwrap()).steps
    }

    /// Notes a step that is about to happen, and says what strikes it.
    pub fn step(&self, place: Place, name: String, writes: bool) -> Option<Mishap> {
        let script = &mut *self.0.lock().unwrap();
        let position = script.steps.len();
        if let Some((_, happen)) = script.meanwhile.take_if(|(at, _)| *at == position) {
            happen();
        }
        let strikes = |strike: &Strike| match script.steps.get(strike.at) {
            None => strike.at == position,
            Some(first) => first.place == place && (strike.span == Span::All || strike.span == Span::Writes && writes),
        };
        // A strike that was picked from another run's steps may meet one that it makes no sense for.
        let mishap = script.strike.filter(strikes).map(|strike| match (strike.mishap, place) {
            (Mishap::Hold, Place::Store | Place::Sink) => Mishap::Refuse,
            (Mishap::Freeze, Place::Service) => Mishap::DropAfter,
            (mishap, _) => mishap,
        });
        script.steps.push(Step { place, name, writes, mishap });
        mishap
    }

    pub fn stop(&self) {
        self.0.lock().unwrap().stop.notify_one();
    }

    /// Makes a call as one step.
    pub async fn call<T>(
        &self,
        (place, name, writes): (Place, &str, bool),
        call: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let Some(mishap) = self.step(place, name.to_owned(), writes) else { return call.await };
        let result = if mishap.applies() { Some(call.await) } else { None };
        if mishap.stops() {
            self.stop();
            tokio::task::yield_now().await;
        }
        result.filter(|_| mishap.stops()).unwrap_or_else(|| Err(Error::retry("INJECTED", format!("{name} failed"))))
    }
}
