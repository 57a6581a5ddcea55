//! Ctrl-C and SIGTERM.

use std::io::{self, IsTerminal, Write};

use rowsync::{CancellationToken, Error, Result};

/// A token that the first signal cancels, so that runs end at a checkpoint. A second ends the process at once, which
/// is safe too: the next run settles what was in flight.
pub fn stop_on_signal() -> Result<CancellationToken> {
    let mut signals =
        Signals::new().map_err(|error| Error::retry("NO_SIGNALS", format!("signals cannot be caught: {error}")))?;
    let stop = CancellationToken::new();
    let stopper = stop.clone();
    tokio::spawn(async move {
        signals.next().await;
        if io::stderr().is_terminal() {
            let _ = writeln!(io::stderr(), "\nStopping. Ctrl-C again ends it at once.");
        }
        stopper.cancel();
        signals.next().await;
        std::process::exit(130);
    });
    Ok(stop)
}

#[cfg(unix)]
struct Signals([tokio::signal::unix::Signal; 2]);

#[cfg(unix)]
impl Signals {
    fn new() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self([signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]))
    }

    async fn next(&mut self) {
        let [interrupt, terminate] = &mut self.0;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    }
}

#[cfg(windows)]
struct Signals(tokio::signal::windows::CtrlC);

#[cfg(windows)]
impl Signals {
    fn new() -> io::Result<Self> {
        tokio::signal::windows::ctrl_c().map(Self)
    }

    async fn next(&mut self) {
        self.0.recv().await;
    }
}
