//! An emulated org, and an export to sync into it.

use std::sync::Arc;

use rowsync_core::{Clock, Context, Instant, ManualClock};
use rowsync_emulator::Emulator;
use rowsync_emulator::salesforce::Salesforce;
use rowsync_salesforce::Org;

pub const VENDOR: &str = "Vendor_Record__c";

pub struct Rig {
    pub emulator: Emulator,
    pub org: Org,
    pub clock: ManualClock,
}

impl Rig {
    pub async fn new(_header: &str) -> Self {
        let clock = ManualClock::new(Instant::from_unix(1_800_000_000, 0).unwrap());
        let time = clock.clone();
        let emulator = Emulator::builder().now(move || time.now().into()).start().await.unwrap();
        Self { org: Org::emulator(emulator.url()).unwrap(), emulator, clock }
    }

    pub fn sf(&self) -> &Salesforce {
        self.emulator.salesforce()
    }

    pub fn context(&self) -> Context {
        Context::new(Arc::new(self.clock.clone()))
    }
}
