//! The ways to log in.

use std::time::Duration;

use rowsync_core::source::ReadRequest;
use rowsync_core::{Context, Remedy, Result, Source, async_trait};
use rowsync_emulator::google::{Mail, USER};
use rowsync_google::{Access, Authorized, BrowserLogin, GmailSource, Google};
use rowsync_http::{ExposeSecret, Http, Token, TokenProvider, reqwest};

use crate::rig::Rig;

fn with_file(rig: &Rig, file: &str) -> Google {
    Google::credentials(file.to_owned()).at_emulator(rig.emulator.url()).unwrap()
}

fn service_account(rig: &Rig) -> Google {
    // Were the file's own `token_uri` used, this path would answer 404.
    with_file(rig, &rig.emulator.google().service_account_json(&format!("{}/elsewhere", rig.emulator.url())))
}

async fn read_mail(rig: &Rig, google: Google) -> Result<()> {
    rig.emulator.google().deliver(Mail::new("a@b.example", "Export").attach("e.csv", "id\n1"));
    GmailSource::new(google, "a@b.example").open(&ReadRequest::new(rig.context())).await.map(drop)
}

#[tokio::test]
async fn a_service_account_asks_for_the_narrowest_scope() {
    let mut rig = Rig::new("id", "id").await;
    rig.google = service_account(&rig);
    rig.sync(&rig.mirror(), "a").await;
    assert_eq!((rig.emulator.google().last_scopes(), rig.emulator.token_count()), (vec!["spreadsheets"], 1));
    rig.reader().headers(&rig.context()).await.unwrap();
    assert_eq!(rig.emulator.google().last_scopes(), ["spreadsheets.readonly"]);
    read_mail(&rig, rig.google.clone().delegate(USER)).await.unwrap();
    assert_eq!(rig.emulator.google().last_scopes(), ["gmail.readonly"]);
}

#[tokio::test]
async fn mail_needs_delegation() {
    let rig = Rig::new("", "").await;
    assert_eq!(read_mail(&rig, service_account(&rig)).await.unwrap_err().code(), "NO_MAILBOX");
    rig.emulator.google().set_delegated_scopes(&["spreadsheets"]);
    let error = read_mail(&rig, service_account(&rig).delegate(USER)).await.unwrap_err();
    assert!(error.remedy() == Remedy::Reconnect && error.to_string().contains("Workspace admin"), "{error}");
}

#[tokio::test]
async fn a_token_is_renewed_when_it_runs_out_or_is_refused() {
    let mut rig = Rig::new("id", "id").await;
    rig.google = with_file(&rig, &format!("\u{feff}{}\r\n", rig.emulator.google().authorized_user_json()));
    let tokens = async |export| {
        rig.sync(&rig.mirror(), export).await;
        rig.emulator.token_count()
    };
    assert_eq!([tokens("a").await, tokens("b").await], [1, 0]);
    rig.clock.advance(Duration::from_secs(3600));
    assert_eq!(tokens("c").await, 1);
    rig.emulator.google().expire_tokens();
    assert_eq!((tokens("d").await, rig.shown().as_str()), (1, "id / d"));

    rig.emulator.google().expire_tokens();
    rig.emulator.google().revoke_refresh_tokens();
    let error = rig.fail(&rig.mirror(), "e").await;
    assert!(error.remedy() == Remedy::Reconnect && error.to_string().contains("rowsync login google"), "{error}");
}

#[tokio::test]
async fn bad_credentials_are_refused_without_being_quoted() {
    let mut rig = Rig::new("id", "id").await;
    for file in [
        "hunter2",
        r#"{"type":"hunter2"}"#,
        r#"{"type":"service_account","client_email":"a@b","private_key":"hunter2"}"#,
    ] {
        rig.google = with_file(&rig, file);
        let error = rig.fail(&rig.mirror(), "a").await;
        assert_eq!(error.remedy(), Remedy::Reconnect, "{error}");
        assert!(!format!("{error:?} {:?}", rig.sink()).contains("hunter2"));
    }
    assert_eq!(rig.emulator.requests().len(), 0);
}

#[test]
fn an_emulator_must_be_on_this_machine() {
    assert_eq!(Google::emulator("https://emulator.example").unwrap_err().code(), "NOT_LOOPBACK");
}

#[tokio::test]
async fn the_application_can_supply_tokens() {
    struct Own(String);
    #[async_trait]
    impl TokenProvider for Own {
        async fn token(&self, _: &Http, _: &Context) -> Result<Token> {
            Ok(Token::new(self.0.clone()))
        }
    }
    let mut rig = Rig::new("id", "id").await;
    let own = Own(rig.emulator.google().access_token());
    rig.google = Google::provider(own, "project", "user").at_emulator(rig.emulator.url()).unwrap();
    rig.sync(&rig.mirror(), "a").await;
    assert_eq!((rig.shown().as_str(), rig.emulator.token_count()), ("id / a", 0));
}

/// Plays the browser: opens the emulator's consent page, asks for an icon, and follows the redirect.
async fn browser_login(rig: &Rig, access: Access) -> Result<Authorized> {
    let open = |url: &str| {
        let browser =
            reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none()).build().unwrap();
        let consent = browser.get(url).send();
        tokio::spawn(async move {
            let back: reqwest::Url = consent.await.unwrap().headers()["location"].to_str().unwrap().parse().unwrap();
            browser.get(back.join("/favicon.ico").unwrap()).send().await.unwrap();
            browser.get(back).send().await.unwrap();
        });
    };
    BrowserLogin::emulator(rig.emulator.url())?.access([access]).run(&rig.context(), open).await
}

#[tokio::test]
async fn a_browser_login_gives_credentials_for_what_was_granted() {
    let mut rig = Rig::new("id", "id").await;
    rig.google = with_file(&rig, browser_login(&rig, Access::Sheets).await.unwrap().credentials.expose_secret());
    rig.sync(&rig.mirror(), "a").await;
    assert_eq!(rig.shown(), "id / a");
    assert_eq!(read_mail(&rig, rig.google.clone()).await.unwrap_err().code(), "MISSING_SCOPE");

    rig.emulator.google().set_consent(false);
    assert_eq!(browser_login(&rig, Access::Sheets).await.unwrap_err().code(), "LOGIN_DECLINED");
}
