//! Domains, the four logins, and what happens when one stops working.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use rowsync_core::sink::{Action, Target, WriteSpec};
use rowsync_core::{Context, Error, Remedy, Result, Sink, async_trait};
use rowsync_emulator::salesforce::{CLIENT_ID, CLIENT_SECRET, REFRESH_TOKEN, USERNAME};
use rowsync_emulator::{Fault, When, private_key_pem};
use rowsync_http::{ExposeSecret, Http, Secret, Token, TokenProvider};
use rowsync_salesforce::{Login, Org, SalesforceSink};

use crate::rig::{Rig, VENDOR};

fn org(rig: &Rig, login: Login) -> Org {
    Org::at_emulator(rig.emulator.url(), login).unwrap()
}

async fn open(rig: &Rig, org: &Org) -> Result<Box<dyn Target>> {
    SalesforceSink::new(org.clone(), VENDOR).open(&WriteSpec::new("job", Action::Upsert, rig.context())).await
}

async fn failure(rig: &Rig, org: &Org) -> Error {
    open(rig, org).await.err().expect("the login should fail")
}

fn refreshing() -> Login {
    Login::refresh_token(CLIENT_ID, CLIENT_SECRET, REFRESH_TOKEN)
}

/// Making an org sends nothing, so these hosts are only parsed.
#[test]
fn every_form_of_my_domain_is_accepted() {
    for (domain, host) in [
        ("https://acme.my.salesforce.com", "acme.my.salesforce.com"),
        (" ACME.my.salesforce.com/ ", "acme.my.salesforce.com"),
        ("https://acme.my.salesforce.com/001/o?sid=1", "acme.my.salesforce.com"),
        ("acme--uat.sandbox.my.salesforce.com", ""),
        ("acme-dev-ed.develop.my.salesforce.com", ""),
        ("a-b-1.scratch.my.salesforce.com", ""),
        ("a.trailblaze.my.salesforce.com", ""),
        ("acme--uat.sandbox.my.salesforce.mil", ""),
        ("acme.my.sfcrmproducts.cn", ""),
        ("acme.my-salesforce.com", ""),
    ] {
        let sink = SalesforceSink::new(Org::new(domain, refreshing()).unwrap(), "Account");
        let host = if host.is_empty() { domain } else { host };
        assert_eq!(sink.profile().identity, format!("Account at https://{host}"));
    }
}

#[test]
fn any_other_host_is_refused_with_advice() {
    for (domain, advice) in [
        ("https://acme.lightning.force.com/lightning/page/home?sid=SECRET", "\"https://acme.my.salesforce.com\""),
        ("acme--uat.sandbox.lightning.force.com", "\"https://acme--uat.sandbox.my.salesforce.com\""),
        ("acme.lightning.crmforce.mil", "\"https://acme.my.salesforce.mil\""),
        ("http://acme.my.salesforce.com", "Use \"https://acme.my.salesforce.com\""),
        ("https://user:SECRET@acme.my.salesforce.com:8443", "Use \"https://acme.my.salesforce.com\""),
        ("https://login.salesforce.com", "under My Domain"),
        ("https://acme.my.salesforce.com.example", "under My Domain"),
        ("https://acme.my.salesforce.com@host.example", "under My Domain"),
        ("https://host.example/acme.my.salesforce.com", "under My Domain"),
        ("http://127.0.0.1:8080", "under My Domain"),
        ("", "under My Domain"),
    ] {
        let error = Org::new(domain, refreshing()).unwrap_err();
        assert_eq!(error.code(), "BAD_DOMAIN");
        assert!(error.to_string().contains(advice) && !error.to_string().contains("SECRET"), "{domain}: {error}");
    }
    assert_eq!(Org::emulator("https://host.example").unwrap_err().code(), "BAD_DOMAIN");
}

#[tokio::test]
async fn each_grant_logs_in_once_and_learns_the_org() {
    let rig = Rig::new("").await;
    let by_secret = Login::client_credentials(CLIENT_ID, CLIENT_SECRET);
    for login in [by_secret, Login::jwt(CLIENT_ID, USERNAME, private_key_pem()), refreshing()] {
        rig.emulator.reset_requests();
        let org = org(&rig, login);
        open(&rig, &org).await.unwrap();
        let target = open(&rig, &org).await.unwrap();
        assert_eq!(target.describe().instance, format!("{:.15}/{VENDOR}", rig.sf().org_id()));
        assert_eq!((rig.emulator.token_count(), rig.emulator.request_count()), (1, 2));
    }
}

#[tokio::test]
async fn an_applications_own_token_costs_a_request_to_learn_the_org() {
    struct Own(String);

    #[async_trait]
    impl TokenProvider for Own {
        async fn token(&self, _: &Http, _: &Context) -> Result<Token> {
            Ok(Token::new(self.0.clone()))
        }
    }

    let rig = Rig::new("").await;
    let target = open(&rig, &org(&rig, Login::provider(Own(rig.sf().access_token())))).await.unwrap();
    assert_eq!(target.describe().instance, format!("{:.15}/{VENDOR}", rig.sf().org_id()));
    assert_eq!((rig.emulator.token_count(), rig.emulator.request_count()), (0, 2));
}

#[tokio::test]
async fn a_refused_login_says_what_to_check_and_shows_no_secret() {
    let rig = Rig::new("").await;
    rig.sf().set_sandbox(true);
    let jwt = |user| Login::jwt(CLIENT_ID, user, private_key_pem());
    for (login, advice) in [
        (Login::client_credentials("hunter2", CLIENT_SECRET), "consumer key"),
        (Login::client_credentials(CLIENT_ID, "hunter2"), "consumer secret"),
        (Login::refresh_token(CLIENT_ID, CLIENT_SECRET, "hunter2"), "Get a new one"),
        (jwt(USERNAME), "`audience`"),
        (jwt("other@example.com").audience("https://test.salesforce.com"), "pre-authorize"),
    ] {
        let org = org(&rig, login);
        let error = failure(&rig, &org).await;
        assert_eq!(error.remedy(), Remedy::Reconnect);
        assert!(error.to_string().contains(advice), "{error}");
        assert!(!format!("{error:?} {org:?}").contains("hunter2"));
    }
    assert_eq!(rig.emulator.request_count(), 0);
}

#[tokio::test]
async fn a_rotated_refresh_token_is_handed_over_and_used_next() {
    let rig = Rig::new("").await;
    rig.sf().rotate_refresh_tokens();
    let kept = Arc::new(Mutex::new(Vec::new()));
    let keeper = Arc::clone(&kept);
    let login = refreshing().on_rotation(move |token| {
        keeper.lock().unwrap().push(token.expose_secret().to_owned());
        Ok(())
    });
    let org = org(&rig, login);
    for rotations in 1..=3 {
        open(&rig, &org).await.unwrap();
        let kept = kept.lock().unwrap();
        assert_eq!((kept.len(), kept.last()), (rotations, rig.sf().refresh_token().as_ref()));
        rig.sf().revoke_access_tokens();
    }
}

#[tokio::test]
async fn a_secret_is_read_only_when_there_is_a_request_to_send() {
    let rig = Rig::new("").await;
    let unset = Secret::lazy(|| Err(Error::fix_job("NO_SECRET", "it is not set")));
    let org = org(&rig, Login::client_credentials(CLIENT_ID, unset));
    assert_eq!(failure(&rig, &org).await.code(), "NO_SECRET");
    assert_eq!(rig.emulator.requests(), []);
}

#[tokio::test]
async fn a_server_that_always_answers_401_gets_one_refresh() {
    let rig = Rig::new("").await;
    rig.sf().set_session_timeout(Duration::ZERO);
    assert_eq!(failure(&rig, &rig.org).await.remedy(), Remedy::Reconnect);
    assert_eq!((rig.emulator.token_count(), rig.emulator.request_count()), (2, 2));
}

#[tokio::test]
async fn the_instance_url_of_a_refresh_is_used() {
    let rig = Rig::new("").await;
    open(&rig, &rig.org).await.unwrap();
    rig.sf().set_instance_url(&rig.emulator.url().replace("127.0.0.1", "localhost"));
    open(&rig, &rig.org).await.unwrap();
    assert_eq!((rig.emulator.token_count(), rig.emulator.request_count()), (2, 3));
}

#[tokio::test]
async fn an_html_page_is_reported_by_its_status() {
    let rig = Rig::new("").await;
    for status in [200, 404, 420, 502] {
        rig.emulator.inject(When::read().always(), Fault::html(status, "<html><h1>Down</h1></html>"));
        let message = failure(&rig, &rig.org).await.to_string();
        assert!(message.contains(&status.to_string()) && !message.contains("expected value"), "{message}");
        rig.emulator.clear_script();
    }
}

#[tokio::test]
async fn the_version_is_a_setting() {
    let rig = Rig::new("").await;
    let at = |version: &str| rig.org.clone().version(version.parse().unwrap());
    open(&rig, &at("v60.0")).await.unwrap();
    assert!(rig.emulator.requests()[1].path.starts_with("/services/data/v60.0/"));
    assert!(failure(&rig, &at("99")).await.to_string().contains("API version 99.0"));
}

#[tokio::test]
async fn a_revoked_refresh_token_asks_for_a_new_login() {
    let rig = Rig::new("").await;
    let org = org(&rig, refreshing());
    open(&rig, &org).await.unwrap();
    rig.sf().revoke_refresh_token();
    assert_eq!(failure(&rig, &org).await.remedy(), Remedy::Reconnect);
}
