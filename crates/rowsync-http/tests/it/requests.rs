use std::io::Read;

use flate2::read::GzDecoder;
use rowsync_core::Remedy;
use rowsync_http::{Http, Request, Token, Tokens, reqwest};

use crate::{received, run, serve, status};

#[tokio::test]
async fn text_stays_text_in_a_url() {
    let server = serve([status(200)]).await;
    let request = Request::get(format!("{}/v4/?a=1", server.uri())).segment("a/b?c#d %2e").query("q", "x&y=z+é");
    Http::new().send(&run().0, request.segment("%2e%2e")).await.unwrap();
    let url = &received(&server).await[0].url;
    assert_eq!(url.path(), "/v4/a%2Fb%3Fc%23d%20%252e/%252e%252e");
    assert_eq!(url.query(), Some("a=1&q=x%26y%3Dz%2B%C3%A9"));
}

#[tokio::test]
async fn a_malformed_request_is_refused_unsent() {
    let (server, (context, _)) = (serve([status(200)]).await, run());
    let get = || Request::get(server.uri());
    for request in [get().segment(".."), get().segment(""), get().header("x", "a\r\nb: c"), Request::get("/no-login")] {
        let failure = Http::new().send(&context, request).await.unwrap_err();
        assert_eq!((failure.error().code(), failure.is_unknown()), ("BAD_REQUEST", false));
    }
    assert_eq!((received(&server).await.len(), context.requests()), (0, 0));
}

#[tokio::test]
async fn a_token_is_sent_to_no_other_server() {
    let other = serve([status(200)]).await;
    let instance = serve([status(307).insert_header("location", other.uri())]).await;
    let tokens = Tokens::fixed(Token::new("t").instance_url(instance.uri().parse().unwrap()));

    let reply = Http::new().send(&run().0, Request::get("/rows").tokens(&tokens)).await.unwrap();
    assert_eq!((reply.status(), reply.error().remedy()), (307, Remedy::FixJob));
    let away = Request::get(format!("//{}/rows", other.address())).tokens(&tokens);
    assert_eq!(Http::new().send(&run().0, away).await.unwrap_err().error().code(), "BAD_REQUEST");
    assert!(received(&other).await.is_empty());
}

#[tokio::test]
async fn a_gzipped_body_is_sent_whole_on_each_attempt() {
    let server = serve([status(429), status(200)]).await;
    Http::new().send(&run().0, Request::post(server.uri()).gzip().json(&["Ada"])).await.unwrap();
    let attempts = received(&server).await;
    assert_eq!(attempts.len(), 2);
    for attempt in attempts {
        let mut body = String::new();
        GzDecoder::new(&attempt.body[..]).read_to_string(&mut body).unwrap();
        assert_eq!((&*body, attempt.headers["content-encoding"].to_str().unwrap()), (r#"["Ada"]"#, "gzip"));
    }
}

#[tokio::test]
async fn errors_quote_nothing_of_a_body() {
    let server = serve([status(404).set_body_string("<html>Ada</html>"), status(200).set_body_json(["Ada"])]).await;
    let page = Http::new().send(&run().0, Request::get(server.uri())).await.unwrap();
    assert_eq!(page.error().to_string(), "127.0.0.1 answered 404 Not Found. Check the job's settings");
    let names = Http::new().send(&run().0, Request::get(server.uri())).await.unwrap();
    let error = names.json::<Vec<u32>>().unwrap_err();
    assert_eq!(error.code(), "BAD_REPLY");
    assert!(!format!("{error} {names:?}").contains("Ada"), "{error}");
}

#[tokio::test]
async fn the_applications_client_is_used() {
    let server = serve([status(200)]).await;
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).user_agent("theirs").build().unwrap();
    Http::new().client(client).send(&run().0, Request::get(server.uri())).await.unwrap();
    assert_eq!(received(&server).await[0].headers["user-agent"], "theirs");
}
