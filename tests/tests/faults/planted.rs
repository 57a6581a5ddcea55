//! Sinks and stores with a bug planted in them, which the model has to notice.

use std::sync::Arc;

use fastrand::Rng;
use rowsync::sink::{
    Action, Changes, Description, Field, Journal, Layout, LiveRows, Profile, Select, Target, WriteSpec,
};
use rowsync::store::{Blob, Bytes, Lease};
use rowsync::{JobId, Result, Sink, StateStore, async_trait};

use crate::job::{Job, Removed};
use crate::model::History;
use crate::rig::{Keeping, Rig};
use crate::row::{Edit, Row};
use crate::tables::{Kind, Table};

/// A sink that never looks up what an interrupted run has written. It is right until a fault comes.
struct Forgetful<T>(T);

impl Table for Forgetful<Arc<dyn Table>> {
    fn sink(&self) -> Box<dyn Sink> {
        Box::new(Forgetful(self.0.sink()))
    }

    fn rows(&self) -> Vec<Row> {
        self.0.rows()
    }

    fn edit(&self, edit: &Edit) {
        self.0.edit(edit);
    }
}

#[async_trait]
impl Sink for Forgetful<Box<dyn Sink>> {
    fn profile(&self) -> Profile {
        self.0.profile()
    }

    async fn open(&self, spec: &WriteSpec) -> Result<Box<dyn Target>> {
        Ok(Box::new(Forgetful(self.0.open(spec).await?)))
    }
}

#[async_trait]
impl Target for Forgetful<Box<dyn Target>> {
    fn describe(&self) -> &Description {
        self.0.describe()
    }

    async fn bind(&mut self, layout: &Layout) -> Result<Vec<Field>> {
        self.0.bind(layout).await
    }

    async fn read(&mut self, select: Select<'_>) -> Result<LiveRows> {
        self.0.read(select).await
    }

    async fn write(&mut self, plan: &mut dyn Changes, journal: &mut dyn Journal) -> Result<()> {
        self.0.write(plan, journal).await
    }
}

/// A store that keeps commits in a buffer until the lease is released. It too is right until a fault comes.
struct Buffered(Arc<dyn StateStore>);

struct Buffer {
    lease: Box<dyn Lease>,
    commits: tokio::sync::Mutex<Vec<(Vec<Blob>, Vec<String>)>>,
}

#[async_trait]
impl StateStore for Buffered {
    async fn get(&self, job: &JobId, name: &str) -> Result<Option<Bytes>> {
        self.0.get(job, name).await
    }

    async fn list(&self, job: &JobId) -> Result<Vec<String>> {
        self.0.list(job).await
    }

    async fn lease(&self, job: &JobId) -> Result<Box<dyn Lease>> {
        Ok(Box::new(Buffer { lease: self.0.lease(job).await?, commits: Default::default() }))
    }
}

#[async_trait]
impl Lease for Buffer {
    async fn check(&self) -> Result<()> {
        self.lease.check().await
    }

    async fn commit(&self, put: Vec<Blob>, delete: &[String]) -> Result<()> {
        self.commits.lock().await.push((put, delete.to_vec()));
        Ok(())
    }

    async fn release(self: Box<Self>) {
        for (put, delete) in self.commits.into_inner() {
            self.lease.commit(put, &delete).await.unwrap();
        }
    }
}

type Ends = (Arc<dyn Table>, Arc<dyn StateStore>);

/// Finds a history that is fine without the bug, and that the bug breaks in this way.
async fn assert_caught(job: Job, plant: impl Fn(Ends) -> Ends, complaint: &str) {
    let rig = Rig::start(&Keeping::Memory).await;
    let ends = || (Kind::Memory.create(&rig), Arc::clone(&rig.store));
    let history = |seed, ends| History::new(&rig, Rng::with_seed(seed), (Kind::Memory, job), ends);
    for seed in 0..30 {
        let verdict = history(seed, plant(ends())).play().await;
        if verdict.is_err_and(|how| how.lines().next().unwrap().contains(complaint)) {
            return history(seed, ends()).play().await.unwrap();
        }
    }
    panic!("no history noticed the bug");
}

const APPEND: Job =
    Job { action: Action::AppendAll, removed: Removed::Keep, keeps_edits: false, live: false, undo: false };

#[tokio::test]
async fn a_sink_that_does_not_recover_doubles_rows() {
    assert_caught(APPEND, |(table, store)| (Arc::new(Forgetful(table)), store), "doubled").await;
}

#[tokio::test]
async fn a_store_that_is_not_durable_leaves_rows_wrong() {
    let job = Job { action: Action::Upsert, removed: Removed::Delete, ..APPEND };
    assert_caught(job, |(table, store)| (table, Arc::new(Buffered(store))), "is wrong").await;
}
