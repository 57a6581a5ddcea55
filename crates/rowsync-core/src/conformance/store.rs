//! The suite for state stores.

use std::time::Duration;

use async_trait::async_trait;
use futures_util::future::{join, join_all};

use super::verdict::{Checked, Stop, Verdict};
use crate::store::Blob;
use crate::{Context, JobId, Result, StateStore};

/// The storage behind a store under test. It starts empty.
#[async_trait]
pub trait StoreFixture: Send + Sync {
    /// A store on that storage, as another process would make it.
    async fn open(&self) -> Result<Box<dyn StateStore>>;

    /// Lets the job's lease run out as if its holder had frozen, and says whether leases can.
    async fn expire(&self, job: &JobId) -> Result<bool> {
        let _ = job;
        Ok(false)
    }
}

/// Checks a state store. It waits on `context` for a dropped lease to come free, for up to 10 seconds.
pub async fn check_store(fixture: &dyn StoreFixture, context: &Context) -> Verdict {
    let mut verdict = Verdict::default();
    verdict.record("keeps blobs", keeps_blobs(fixture).await);
    verdict.record("keeps jobs apart", keeps_jobs_apart(fixture).await);
    verdict.record("commits all at once", commits_at_once(fixture).await);
    verdict.record("grants one lease at a time", grants_one_lease(fixture).await);
    verdict.record("frees a dropped lease", frees_a_dropped_lease(fixture, context).await);
    verdict.record("fences a lost lease", fences_a_lost_lease(fixture).await);
    verdict
}

/// Looks through a store of its own, which holds no lease.
async fn holds(fixture: &dyn StoreFixture, job: &JobId, blobs: &[Blob]) -> Checked {
    let store = fixture.open().await?;
    let mut listed = store.list(job).await?;
    listed.sort();
    let names: Vec<_> = blobs.iter().map(|blob| blob.name.clone()).collect();
    ensure!(listed == names, "the job {job:?} lists {listed:?} in place of {names:?}");
    for Blob { name, bytes } in blobs {
        ensure!(store.get(job, name).await?.as_ref() == Some(bytes), "{name:?} of {job:?} is not what was committed");
    }
    ensure!(store.get(job, "gone").await?.is_none(), "a blob that is not there was found");
    Ok(())
}

async fn keeps_blobs(fixture: &dyn StoreFixture) -> Checked {
    let job = JobId::from("blobs");
    holds(fixture, &job, &[]).await?;
    let largest = (0..=255).collect::<Vec<u8>>().repeat(Blob::MAX_BYTES / 256);
    let [a, empty, gone] = [Blob::new("a-1", "first"), Blob::new("empty", ""), Blob::new("gone", largest)];
    let long = Blob::new("z".repeat(64), "long name");
    let lease = fixture.open().await?.lease(&job).await?;
    lease.commit(vec![a, empty.clone(), gone.clone(), long.clone()], &[]).await?;
    let found = fixture.open().await?.get(&job, &gone.name).await?;
    ensure!(found == Some(gone.bytes), "a blob of the largest size is not what was committed");

    let kept = [Blob::new("a-1", "2"), empty, long];
    lease.commit(vec![kept[0].clone()], &[gone.name, "never-there".into()]).await?;
    lease.commit(Vec::new(), &[]).await?;
    holds(fixture, &job, &kept).await?;
    lease.release().await;
    holds(fixture, &job, &kept).await
}

async fn keeps_jobs_apart(fixture: &dyn StoreFixture) -> Checked {
    let long = "long ".repeat(200);
    let names = ["job", "Job", "job ", "job/a", "job_a", "job%2Fa", "", ".", "o'é 日本", &long, &format!("{long}er")];
    let marks = || names.into_iter().zip(0..).map(|(job, mark)| (JobId::from(job), Blob::new("mark", vec![mark])));
    let (store, mut held) = (fixture.open().await?, Vec::new());
    for (job, mark) in marks() {
        let lease = store.lease(&job).await?;
        lease.commit(vec![mark], &[]).await?;
        held.push(lease);
    }
    for (job, mark) in marks() {
        holds(fixture, &job, &[mark]).await?;
    }
    join_all(held.into_iter().map(|lease| lease.release())).await;
    Ok(())
}

/// Both blobs count the commits, so a reader that sees the count fall has seen half of one.
async fn commits_at_once(fixture: &dyn StoreFixture) -> Checked {
    const COMMITS: u8 = 20;
    let (job, reader) = (JobId::from("atomic"), fixture.open().await?);
    let lease = fixture.open().await?.lease(&job).await?;
    let mut seen = 0;
    for count in 1..=COMMITS {
        let read = async {
            for name in ["a", "b", "a", "b"] {
                let found = reader.get(&job, name).await?.and_then(|bytes| bytes.first().copied()).unwrap_or(0);
                ensure!(found >= seen, "a reader saw commit {seen}, and then {name:?} as of commit {found}");
                seen = found;
            }
            Ok(())
        };
        let commit = lease.commit(vec![Blob::new("a", vec![count]), Blob::new("b", vec![count])], &[]);
        let (committed, read) = join(commit, read).await;
        committed?;
        read?;
    }
    lease.release().await;
    Ok(())
}

async fn grants_one_lease(fixture: &dyn StoreFixture) -> Checked {
    let (job, stores) = (JobId::from("exclusive"), [fixture.open().await?, fixture.open().await?]);
    // From the second round on, this also shows that a released lease is free at once.
    for _ in 0..3 {
        let mut granted = Vec::new();
        for answer in join_all(stores.iter().cycle().take(4).map(|store| store.lease(&job))).await {
            match answer {
                Ok(lease) => granted.push(lease),
                Err(error) => ensure!(error.code() == job.busy().code(), "a lease was refused with: {error}"),
            }
        }
        ensure!(granted.len() == 1, "{} of four requests for a free lease were granted", granted.len());
        for lease in granted {
            lease.check().await?;
            lease.release().await;
        }
    }
    Ok(())
}

async fn frees_a_dropped_lease(fixture: &dyn StoreFixture, context: &Context) -> Checked {
    let (job, store) = (JobId::from("dropped"), fixture.open().await?);
    drop(store.lease(&job).await?);
    for _ in 0..500 {
        if let Ok(lease) = store.lease(&job).await {
            lease.release().await;
            return Ok(());
        }
        context.sleep(Duration::from_millis(20)).await?;
    }
    Err(Stop::Flaw("the job stayed busy".into()))
}

async fn fences_a_lost_lease(fixture: &dyn StoreFixture) -> Checked {
    let job = JobId::from("fenced");
    let old = fixture.open().await?.lease(&job).await?;
    Stop::skip_unless(fixture.expire(&job).await?)?;
    let (new, blobs) = (fixture.open().await?.lease(&job).await?, [Blob::new("a", "new")]);
    new.commit(blobs.to_vec(), &[]).await?;

    let lost = |result: Result<()>| result.is_err_and(|error| error.code() == job.lease_lost().code());
    ensure!(lost(old.check().await), "the old holder's check did not fail with LEASE_LOST");
    let commit = old.commit(vec![Blob::new("b", "old")], &["a".into()]).await;
    ensure!(lost(commit), "the old holder's commit did not fail with LEASE_LOST");
    holds(fixture, &job, &blobs).await?;
    old.release().await;
    ensure!(fixture.open().await?.lease(&job).await.is_err(), "the old holder released the new holder's lease");
    new.check().await?;
    new.release().await;
    Ok(())
}
