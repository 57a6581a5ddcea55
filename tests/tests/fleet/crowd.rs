//! Many pipelines in one process.

use std::sync::Arc;

use rowsync::google::SheetSink;
use rowsync::postgres::{Database, PostgresStore};
use rowsync::source::{ReadRequest, Reading};
use rowsync::{MemorySource, Pipeline, Result, Source, Status, async_trait};
use rowsync_emulator::Emulator;
use tokio::sync::Barrier;
use tokio::task::JoinSet;

use crate::rig::{Postgres, google};

const PIPELINES: usize = 200;

/// Gives its rows only once every pipeline holds its lease and is waiting too.
struct Together(Arc<Barrier>, MemorySource);

#[async_trait]
impl Source for Together {
    async fn open(&self, request: &ReadRequest) -> Result<Reading> {
        self.0.wait().await;
        self.1.open(request).await
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres"]
async fn two_hundred_pipelines_run_at_once_on_ten_connections() {
    let (postgres, emulator) = (Postgres::start(), Emulator::start().await);
    let store = PostgresStore::new(Database::url(postgres.server.url()));
    let (google, barrier) = (google(emulator.url()), Arc::new(Barrier::new(PIPELINES)));
    let mut runs = JoinSet::new();
    for tenant in 0..PIPELINES {
        let book = emulator.google().create_spreadsheet("Tenant");
        let rows: Vec<_> = (0..20).map(|row| [format!("{tenant}/{row}")]).collect();
        let source = Together(barrier.clone(), MemorySource::new(["Id"], rows.clone()));
        let pipeline = Pipeline::new(source, SheetSink::new(google.clone(), book.id()).tab("Rows"))
            .upsert_by("Id")
            .state(store.namespace(tenant.to_string()), "rows");
        runs.spawn(async move {
            assert_eq!(pipeline.run().await.unwrap().status, Status::Synced);
            assert_eq!(pipeline.run().await.unwrap().status, Status::Unchanged);
            assert_eq!(book.tab("Rows").text()[1..], rows);
        });
    }
    runs.join_all().await;
    assert_eq!((emulator.write_count(), emulator.token_count()), (PIPELINES, 1));
}
