use std::future::poll_fn;
use std::sync::{Arc, Mutex};
use std::task::Poll;

use rowsync_core::conformance::{StoreFixture, Verdict, check_store};
use rowsync_core::store::{Blob, Bytes, Lease};
use rowsync_core::{JobId, MemoryStore, Result, StateStore, async_trait};

use super::{assert_caught, context, run};

#[derive(Debug, Clone, Copy, PartialEq)]
enum Bug {
    None,
    CutsLargeBlobs,
    NeverDeletes,
    IgnoresCase,
    CommitsOneByOne,
    GrantsEveryLease,
    KeepsDroppedLeases,
    TrustsOldHolders,
}

#[derive(Clone)]
struct Buggy {
    store: MemoryStore,
    bug: Bug,
    kept: Arc<Mutex<Vec<Box<dyn Lease>>>>,
}

impl Buggy {
    fn job(&self, job: &JobId) -> JobId {
        if self.bug == Bug::IgnoresCase { job.as_str().to_lowercase().into() } else { job.clone() }
    }
}

#[async_trait]
impl StoreFixture for Buggy {
    async fn open(&self) -> Result<Box<dyn StateStore>> {
        Ok(if self.bug == Bug::None { Box::new(self.store.clone()) } else { Box::new(self.clone()) })
    }

    async fn expire(&self, job: &JobId) -> Result<bool> {
        self.store.expire_lease(job);
        Ok(true)
    }
}

#[async_trait]
impl StateStore for Buggy {
    async fn get(&self, job: &JobId, name: &str) -> Result<Option<Bytes>> {
        let bytes = self.store.get(&self.job(job), name).await?;
        Ok(bytes
            .map(|bytes| if self.bug == Bug::CutsLargeBlobs { bytes.slice(..bytes.len().min(1 << 20)) } else { bytes }))
    }

    async fn list(&self, job: &JobId) -> Result<Vec<String>> {
        self.store.list(&self.job(job)).await
    }

    async fn lease(&self, job: &JobId) -> Result<Box<dyn Lease>> {
        if self.bug == Bug::GrantsEveryLease {
            self.store.expire_lease(job);
        }
        Ok(Box::new(BuggyLease(Some(self.store.lease(&self.job(job)).await?), self.clone())))
    }
}

struct BuggyLease(Option<Box<dyn Lease>>, Buggy);

#[async_trait]
impl Lease for BuggyLease {
    async fn check(&self) -> Result<()> {
        if self.1.bug == Bug::TrustsOldHolders { Ok(()) } else { self.0.as_ref().unwrap().check().await }
    }

    async fn commit(&self, mut put: Vec<Blob>, delete: &[String]) -> Result<()> {
        let lease = self.0.as_ref().unwrap();
        if self.1.bug == Bug::CommitsOneByOne && put.len() > 1 {
            lease.commit(vec![put.remove(0)], &[]).await?;
            let mut yielded = false;
            poll_fn(|task| {
                task.waker().wake_by_ref();
                if std::mem::replace(&mut yielded, true) { Poll::Ready(()) } else { Poll::Pending }
            })
            .await;
        }
        lease.commit(put, if self.1.bug == Bug::NeverDeletes { &[] } else { delete }).await
    }

    async fn release(mut self: Box<Self>) {
        self.0 = None;
    }
}

impl Drop for BuggyLease {
    fn drop(&mut self) {
        if self.1.bug == Bug::KeepsDroppedLeases {
            self.1.kept.lock().unwrap().extend(self.0.take());
        }
    }
}

fn check(bug: Bug) -> Verdict {
    run(check_store(&Buggy { store: MemoryStore::new(), bug, kept: Arc::default() }, &context()))
}

#[test]
fn the_memory_store_conforms() {
    let verdict = check(Bug::None);
    verdict.assert_passed();
    assert!(verdict.skipped().is_empty());
}

#[test]
fn each_broken_store_fails_its_check_alone() {
    for (bug, name) in [
        (Bug::CutsLargeBlobs, "keeps blobs"),
        (Bug::NeverDeletes, "keeps blobs"),
        (Bug::IgnoresCase, "keeps jobs apart"),
        (Bug::CommitsOneByOne, "commits all at once"),
        (Bug::KeepsDroppedLeases, "frees a dropped lease"),
        (Bug::TrustsOldHolders, "fences a lost lease"),
    ] {
        assert_eq!(check(bug).failed(), [name], "{bug:?}");
    }
    assert_caught(Bug::GrantsEveryLease, &check(Bug::GrantsEveryLease), "grants one lease at a time");
}

#[test]
#[should_panic(expected = "FAILED   keeps blobs: the job")]
fn a_failed_verdict_fails_a_test() {
    check(Bug::NeverDeletes).assert_passed();
}
