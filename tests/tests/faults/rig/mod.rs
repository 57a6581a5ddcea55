//! The surroundings of a run, all under one plot and one clock. Faults come from outside: nothing here reaches into
//! the product.

mod plot;
mod service;
mod sink;
mod store;

use std::cell::Cell;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

pub use plot::{Meanwhile, Mishap, Place, Plot, Span, Step, Strike};
use rowsync::files::FileStore;
use rowsync::http::{Http, Retry};
use rowsync::postgres::{Database, PostgresStore};
use rowsync::{ManualClock, MemoryStore, StateStore};
use rowsync_emulator::Emulator;
pub use sink::Plotted;
pub use store::PlottedStore;
use tempfile::TempDir;

/// Where the state is kept.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Keeping {
    Memory,
    File,
    /// The database at this URL.
    Postgres(String),
}

/// What many cases in a row share, since it is slow to set up.
pub struct Rig {
    pub keeping: Keeping,
    pub plot: Plot,
    pub clock: ManualClock,
    pub emulator: Arc<Emulator>,
    pub http: Http,
    pub folder: TempDir,
    pub store: Arc<dyn StateStore>,
    names: Cell<u64>,
}

impl Rig {
    pub async fn start(keeping: &Keeping) -> Self {
        let start = SystemTime::UNIX_EPOCH + Duration::from_secs(1_800_000_000);
        let (plot, clock) = (Plot::default(), ManualClock::new(start.into()));
        let shared = clock.clone();
        let emulator = Arc::new(service::emulator(&plot, move || start + shared.elapsed()).await);
        // No case cuts the power, so none needs to wait for a disk.
        let folder = TempDir::new_in("/dev/shm").or_else(|_| TempDir::new()).unwrap();
        let store: Arc<dyn StateStore> = match keeping {
            Keeping::Memory => Arc::new(MemoryStore::new()),
            Keeping::File => Arc::new(FileStore::new(folder.path().join("state"))),
            Keeping::Postgres(url) => {
                Arc::new(PostgresStore::new(Database::url(url.clone())).namespace(folder.path().to_string_lossy()))
            }
        };
        // A fault that lasts outlasts two retries as it does seven.
        let http = Http::new().retry(Retry::default().retries(2));
        Self { keeping: keeping.clone(), plot, clock, emulator, http, folder, store, names: Cell::new(0) }
    }

    /// Whether to play the whole product of strikes, stores and sequels.
    pub fn is_thorough() -> bool {
        std::env::var_os("ROWSYNC_EVERY_CASE").is_some()
    }

    /// A name for a job or a file that no other case has.
    pub fn name(&self) -> String {
        format!("case-{}", self.names.replace(self.names.get() + 1))
    }
}
