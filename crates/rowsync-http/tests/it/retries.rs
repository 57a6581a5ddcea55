use std::collections::HashSet;
use std::time::Duration;

use rowsync_core::sink::{Journal, Outcomes};
use rowsync_core::{Context, JobId, Remedy, Result, async_trait};
use rowsync_http::{Http, Request, Response, Retry, Verdict};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpSocket};

use crate::{received, run, serve, status};

#[tokio::test]
async fn retries_are_bounded_and_outlast_a_minute() {
    let (server, (context, clock)) = (serve([status(429)]).await, run());
    let failure = Http::new().send(&context, Request::post(server.uri())).await.unwrap_err();
    assert!(!failure.is_unknown());
    assert_eq!((failure.error().remedy(), failure.error().code()), (Remedy::Retry, "RATE_LIMITED"));
    assert!(failure.to_string().contains("429"), "{failure}");
    assert_eq!((received(&server).await.len(), context.requests()), (8, 8));
    assert!((95..=190).contains(&clock.elapsed().as_secs()), "{:?}", clock.elapsed());
}

#[test]
fn waits_are_jittered() {
    let first_waits: HashSet<_> = (0..20).map(|_| Retry::default().waits().next()).collect();
    assert!(first_waits.len() > 10);
}

#[tokio::test]
async fn retry_after_is_honoured_in_seconds_and_as_a_date() {
    let as_date = status(429)
        .insert_header("date", "Mon, 04 Jan 2027 10:00:00 GMT")
        .insert_header("retry-after", "Mon, 04 Jan 2027 10:00:40 GMT");
    let (server, (context, clock)) =
        (serve([status(503).insert_header("retry-after", "70"), as_date, status(200)]).await, run());
    Http::new().send(&context, Request::get(server.uri())).await.unwrap();
    assert_eq!(clock.elapsed(), Duration::from_secs(110));
}

#[tokio::test]
async fn a_very_long_retry_after_fails_at_once() {
    let (server, (context, clock)) = (serve([status(429).insert_header("retry-after", "86400")]).await, run());
    let failure = Http::new().send(&context, Request::get(server.uri())).await.unwrap_err();
    assert!(failure.to_string().contains("86400 seconds"), "{failure}");
    assert_eq!((context.requests(), clock.elapsed()), (1, Duration::ZERO));
}

#[tokio::test]
async fn a_write_of_unknown_outcome_is_never_resent() {
    for code in [408, 500, 502, 503, 504] {
        let server = serve([status(code).insert_header("retry-after", "1"), status(200)]).await;
        let failure = Http::new().send(&run().0, Request::post(server.uri())).await.unwrap_err();
        assert!(failure.is_unknown(), "{code}");
        assert_eq!(received(&server).await.len(), 1, "{code}");
    }
}

#[tokio::test]
async fn a_write_that_times_out_is_unknown() {
    let (server, (context, _)) = (serve([status(200).set_delay(Duration::from_secs(60))]).await, run());
    let request = Request::post(server.uri()).segment("ada").query("key", "grace").timeout(Duration::from_millis(300));
    let failure = Http::new().send(&context, request).await.unwrap_err();
    assert_eq!((failure.is_unknown(), failure.error().code(), context.requests()), (true, "TIMEOUT", 1));
    assert!(!format!("{failure:?}").contains("ada") && !format!("{failure:?}").contains("grace"));
}

#[tokio::test]
async fn a_reply_that_is_cut_short_is_unknown() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let request = Request::post(format!("http://{}/?key=grace", listener.local_addr().unwrap()));
    tokio::spawn(async move {
        let (mut socket, _) = listener.accept().await.unwrap();
        assert!(socket.read(&mut [0; 4096]).await.unwrap() > 0);
        socket.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 100\r\n\r\nhalf").await.unwrap();
    });
    let failure = Http::new().send(&run().0, request).await.unwrap_err();
    assert_eq!((failure.is_unknown(), failure.error().code()), (true, "CONNECTION_LOST"));
    assert!(!failure.to_string().contains("grace"), "{failure}");
}

#[tokio::test]
async fn a_write_that_could_not_connect_is_retried_and_surely_not_applied() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (request, (context, _)) =
        (Request::post(format!("https://{}/?key=grace", listener.local_addr().unwrap())), run());
    tokio::spawn(async move { while listener.accept().await.is_ok() {} });
    let failure = Http::new().retry(Retry::default().retries(2)).send(&context, request).await.unwrap_err();
    assert_eq!((failure.is_unknown(), failure.error().code(), context.requests()), (false, "UNREACHABLE", 3));
    assert!(!failure.to_string().contains("grace"), "{failure}");
}

#[tokio::test]
async fn a_port_of_this_machine_where_nothing_listens_fails_at_once() {
    let deaf = TcpSocket::new_v4().unwrap();
    deaf.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let (address, (context, clock)) = (deaf.local_addr().unwrap(), run());
    let failure = Http::new().send(&context, Request::post(format!("http://{address}/?key=grace"))).await.unwrap_err();
    assert_eq!((failure.is_unknown(), failure.error().code(), context.requests()), (false, "UNREACHABLE", 1));
    assert_eq!(clock.elapsed(), Duration::ZERO);
    assert!(failure.to_string().contains(&format!("nothing listens at {address}. Start")), "{failure}");
}

#[tokio::test]
async fn an_earlier_unknown_attempt_is_remembered() {
    let repeatable = |url| Request::patch(url).repeatable(true);
    let server = serve([status(503), status(400)]).await;
    let reply = Http::new().send(&run().0, repeatable(server.uri())).await.unwrap();
    assert_eq!((reply.status(), reply.follows_unknown()), (400, true));

    let server = serve([status(503), status(429)]).await;
    assert!(Http::new().send(&run().0, repeatable(server.uri())).await.unwrap_err().is_unknown());
}

#[tokio::test]
async fn a_service_can_classify_its_own_replies() {
    let server = serve([status(403).set_body_string("busy"), status(403).set_body_string("denied")]).await;
    let classify = |reply: &Response| if reply.body() == "busy" { Verdict::Retry } else { Verdict::of(reply) };
    let reply = Http::new().send(&run().0, Request::post(server.uri()).classify(classify)).await.unwrap();
    assert_eq!((&reply.body()[..], reply.follows_unknown()), (&b"denied"[..], false));
}

/// Holds its lease for that many checks.
struct Expiring(u32);

#[async_trait]
impl Journal for Expiring {
    async fn check(&mut self) -> Result<()> {
        self.0 = self.0.checked_sub(1).ok_or_else(|| JobId::from("job").lease_lost())?;
        Ok(())
    }

    async fn intend(&mut self, _: &[u8]) -> Result<()> {
        unreachable!()
    }

    async fn settle(&mut self, _: Outcomes) -> Result<()> {
        unreachable!()
    }
}

#[tokio::test]
async fn the_lease_is_checked_before_each_attempt() {
    let server = serve([status(429)]).await;
    let failure = Http::new().send_checked(&run().0, Request::post(server.uri()), &mut Expiring(2)).await.unwrap_err();
    assert_eq!((failure.error().code(), failure.is_unknown()), ("LEASE_LOST", false));
    assert_eq!(received(&server).await.len(), 2);
}

#[tokio::test]
async fn cancelling_abandons_a_read_and_lets_a_write_finish() {
    for (request, delay, expected) in
        [(Request::get as fn(String) -> Request, 60_000, Err("CANCELLED")), (Request::post, 300, Ok(200))]
    {
        let server = std::sync::Arc::new(serve([status(200).set_delay(Duration::from_millis(delay))]).await);
        let (request, watched) = (request(server.uri()), server.clone());
        let context = Context::default().cancel_on(async move {
            while received(&watched).await.is_empty() {
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
        });
        let reply = Http::new().send(&context, request).await;
        assert_eq!(reply.as_ref().map(Response::status).map_err(|failure| failure.error().code()), expected);
    }
}
