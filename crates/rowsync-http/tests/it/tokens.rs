use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::Duration;

use futures_util::future::join_all;
use rowsync_core::{Context, Error, Remedy, Result, async_trait};
use rowsync_http::{ExposeSecret, Http, Request, Secret, Token, TokenProvider, Tokens};
use wiremock::{Mock, matchers};

use crate::{received, run, serve, status};

/// Gives the tokens `t1`, `t2` and so on, each for the next of its instances.
#[derive(Default)]
struct Login {
    calls: AtomicU32,
    life: Option<Duration>,
    instances: Vec<String>,
    fails: bool,
}

#[async_trait]
impl TokenProvider for Login {
    async fn token(&self, _: &Http, context: &Context) -> Result<Token> {
        let before = self.calls.fetch_add(1, SeqCst);
        tokio::task::yield_now().await;
        let mut token = Token::new(format!("t{}", before + 1));
        token.expires = self.life.map(|life| context.now().after(life));
        token.instance_url = self.instances.get(before as usize).map(|url| url.parse().unwrap());
        if self.fails { Err(Error::reconnect("REVOKED", "revoked")) } else { Ok(token) }
    }
}

fn tokens(login: Login) -> (Tokens, Arc<Login>) {
    let login = Arc::new(login);
    (Tokens::new(login.clone()), login)
}

#[tokio::test]
async fn many_refused_requests_share_one_refresh() {
    let server = serve([status(401)]).await;
    let accepted = Mock::given(matchers::header("authorization", "Bearer t2")).respond_with(status(200));
    accepted.with_priority(1).mount(&server).await;
    let (http, (context, _), (tokens, login)) = (Http::new(), run(), tokens(Login::default()));
    let replies = join_all((0..20).map(|_| http.send(&context, Request::post(server.uri()).tokens(&tokens)))).await;
    assert!(replies.into_iter().all(|reply| reply.unwrap().is_success()));
    assert_eq!(login.calls.load(SeqCst), 2);
}

#[tokio::test]
async fn a_second_refusal_asks_to_reconnect() {
    let (server, (tokens, _)) = (serve([status(401)]).await, tokens(Login::default()));
    let failure = Http::new().send(&run().0, Request::post(server.uri()).tokens(&tokens)).await.unwrap_err();
    assert_eq!((failure.error().remedy(), failure.is_unknown()), (Remedy::Reconnect, false));
    assert_eq!(received(&server).await.len(), 2);
}

#[tokio::test]
async fn a_path_follows_the_instance_of_the_new_token() {
    let (old, new) = (serve([status(401)]).await, serve([status(200)]).await);
    let (tokens, _) = tokens(Login { instances: vec![old.uri(), new.uri()], ..Login::default() });
    Http::new().send(&run().0, Request::get("/rows?page=2").tokens(&tokens)).await.unwrap();
    let request = &received(&new).await[0];
    assert_eq!((request.url.path(), request.url.query()), ("/rows", Some("page=2")));
    assert_eq!(request.headers["authorization"], "Bearer t2");
}

#[tokio::test]
async fn a_token_is_renewed_shortly_before_it_expires() {
    for (life, kept_for) in [(3600, 3360), (60, 30)] {
        let (tokens, _) = tokens(Login { life: Some(Duration::from_secs(life)), ..Login::default() });
        let (context, clock) = run();
        for (wait, expected) in [(0, "t1"), (kept_for - 1, "t1"), (1, "t2")] {
            clock.advance(Duration::from_secs(wait));
            assert_eq!(tokens.get(&Http::new(), &context).await.unwrap().access.expose_secret(), expected);
        }
    }
}

#[tokio::test]
async fn a_failed_login_is_shared_with_those_waiting_and_not_kept() {
    let (http, (context, _), (tokens, login)) = (Http::new(), run(), tokens(Login { fails: true, ..Login::default() }));
    let results = join_all((0..10).map(|_| tokens.get(&http, &context))).await;
    assert!(results.into_iter().all(|result| result.unwrap_err().code() == "REVOKED"));
    assert_eq!(login.calls.load(SeqCst), 1);
    tokens.get(&http, &context).await.unwrap_err();
    assert_eq!(login.calls.load(SeqCst), 2);
}

#[tokio::test]
async fn a_lazy_secret_is_read_off_the_async_thread() {
    let here = std::thread::current().id();
    let secret = Secret::lazy(move || Ok((std::thread::current().id() != here).to_string().into()));
    assert_eq!(secret.read().await.unwrap().expose_secret(), "true");
}

#[test]
fn debug_shows_no_secret() {
    let request = Request::post("https://localhost/hunter2").header("x", "hunter2").form([("a", "hunter2")]);
    let shown = format!("{:?} {:?} {request:?}", Secret::from("hunter2"), Token::new("hunter2"));
    assert!(!shown.contains("hunter2"), "{shown}");
}
