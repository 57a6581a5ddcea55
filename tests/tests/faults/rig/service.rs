//! An emulator whose every request is a step of the plot.

use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use rowsync_emulator::{Emulator, Fault, When};

use super::{Mishap, Place, Plot};

pub async fn emulator(plot: &Plot, now: impl Fn() -> SystemTime + Send + Sync + 'static) -> Emulator {
    let emulator = Emulator::builder().now(now).start().await.unwrap();
    let current = Arc::new(Mutex::new(None));

    // The emulator serves one request at a time: first its hooks, and then its faults.
    let (plot, decided) = (plot.clone(), Arc::clone(&current));
    let decide = When::matching(move |request| {
        let mishap = plot.step(Place::Service, format!("{} {}", request.method, request.path), request.writes);
        *decided.lock().unwrap() = mishap.map(|mishap| (mishap, plot.clone()));
        false
    });
    emulator.before(decide, |_| ());
    // Salesforce's own way of throttling is its API's, and not its login's.
    let throttled = Arc::clone(&current);
    let is_throttled = move || matches!(*throttled.lock().unwrap(), Some((Mishap::Throttle, _)));
    let login = When::matching(move |request| request.is_token && is_throttled());
    emulator.inject(login.always(), Fault::html(429, "Too Many Requests"));
    for (mishap, fault) in [
        (Mishap::Refuse, Fault::Refuse),
        (Mishap::ApplyThenFail, Fault::ApplyThenFail),
        (Mishap::LoseReply, Fault::LoseReply),
        (Mishap::Throttle, Fault::Throttle),
        (Mishap::Hold, Fault::Hold),
        (Mishap::DropBefore, Fault::Disconnect),
        (Mishap::DropAfter, Fault::LoseReply),
    ] {
        let current = Arc::clone(&current);
        let strikes = move |_: &_| current.lock().unwrap().as_ref().is_some_and(|(current, _)| *current == mishap);
        emulator.inject(When::matching(strikes).always(), fault);
    }
    emulator.after(When::any().always(), move |_| {
        if let Some((_, plot)) = current.lock().unwrap().take().filter(|(mishap, _)| mishap.stops()) {
            plot.stop();
        }
    });
    emulator
}
