use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{join, join_all};
use rowsync_core::{Clock, Context, Instant, async_trait};
use rowsync_http::{Http, Limiter, Limiters, Quota, Request};

use crate::{run, serve, status};

const MINUTE: Duration = Duration::from_secs(60);

/// Tokio's paused clock, on which several tasks can wait at once.
struct Paused(tokio::time::Instant);

#[async_trait]
impl Clock for Paused {
    fn now(&self) -> Instant {
        Instant::UNIX_EPOCH.after(self.0.elapsed())
    }

    async fn sleep(&self, wait: Duration) {
        tokio::time::sleep(wait).await;
    }
}

fn paused() -> Context {
    Context::new(Arc::new(Paused(tokio::time::Instant::now())))
}

/// When each of that many requests, all asked for at once, was let through.
async fn passes(limiter: &Limiter, context: &Context, requests: usize) -> Vec<Duration> {
    let pass = || async {
        limiter.acquire(context).await.unwrap();
        context.now().since(Instant::UNIX_EPOCH)
    };
    join_all((0..requests).map(|_| pass())).await
}

fn busiest_minute(times: &[Duration]) -> usize {
    let from = |start: Duration| times.iter().filter(|time| (start..=start + MINUTE).contains(*time)).count();
    times.iter().copied().map(from).max().unwrap()
}

#[tokio::test]
async fn no_window_holds_more_than_the_quota() {
    for quota in [1, 2, 7, 60, 300] {
        let (limiter, (context, clock)) = (Limiter::new(Quota::per_minute(quota as u32)), run());
        let mut times = Vec::new();
        for pause in [0, 20, 59, 3600] {
            clock.advance(Duration::from_secs(pause));
            times.extend(passes(&limiter, &context, quota * 2).await);
        }
        assert_eq!(busiest_minute(&times), quota);
    }
}

#[tokio::test]
async fn a_short_run_does_not_wait_and_a_retry_spends_quota() {
    let (context, clock) = run();
    passes(&Limiter::new(Quota::per_minute(60)), &context, 15).await;
    assert_eq!(clock.elapsed(), Duration::ZERO);

    let server = serve([status(429), status(200)]).await;
    Http::new().send(&context, Request::get(server.uri()).limiter(&Limiter::new(Quota::per_minute(1)))).await.unwrap();
    assert_eq!(clock.elapsed().as_secs(), 60);
}

#[tokio::test(start_paused = true)]
async fn users_keep_to_their_own_quota_and_the_projects() {
    let (limiters, project, context) = (Limiters::new(), ("project", Quota::per_minute(100)), paused());
    let users = ["a", "b", "c", "d", "e"].map(|user| limiters.get("writes", project, (user, Quota::per_minute(30))));
    let times = join_all(users.iter().zip(1..).map(|(user, size)| passes(user, &context, size * 30))).await;
    assert!(times.iter().all(|user| busiest_minute(user) <= 30));
    assert!((95..=100).contains(&busiest_minute(&times.concat())));
}

#[tokio::test(start_paused = true)]
async fn a_large_tenant_does_not_starve_a_small_one() {
    let (limiters, context) = (Limiters::new(), paused());
    let [large, small] = ["large", "small"]
        .map(|user| limiters.get("writes", ("project", Quota::per_minute(60)), (user, Quota::per_minute(600))));
    let late = async {
        context.sleep(MINUTE).await.unwrap();
        passes(&small, &context, 3).await
    };
    let (large, small) = join(passes(&large, &context, 500), late).await;
    assert!(small[2] < MINUTE + Duration::from_secs(10) && large[499] > 10 * MINUTE, "{small:?}");
}

#[tokio::test]
async fn jobs_share_a_limiter_and_replicas_split_its_quota() {
    let (limiters, (context, clock)) = (Limiters::for_replicas(6), run());
    let get = |metric| limiters.get(metric, ("project", Quota::per_minute(300)), ("user", Quota::per_minute(60)));
    let times = [passes(&get("writes"), &context, 8).await, passes(&get("writes"), &context, 8).await].concat();
    assert_eq!(busiest_minute(&times), 10);
    assert_eq!(passes(&get("reads"), &context, 1).await, [times[15]]);

    let scarce = limiters.get("jobs", ("project", Quota::per_minute(2)), ("user", Quota::per_minute(60)));
    passes(&scarce, &context, 2).await;
    assert_eq!((clock.elapsed() - times[15]).as_secs(), 180);
}

#[tokio::test(start_paused = true)]
async fn a_cancelled_run_leaves_the_queue() {
    let (limiter, context) = (Limiter::new(Quota::per_minute(1)), paused());
    let cancelled = context.clone().cancel_on(tokio::time::sleep(Duration::from_secs(5)));
    let leaving = async { (limiter.acquire(&cancelled).await.unwrap_err(), cancelled.now().unix_seconds()) };
    let (_, (error, at)) = join(passes(&limiter, &context, 2), leaving).await;
    assert_eq!((error.code(), at), ("CANCELLED", 5));
}
