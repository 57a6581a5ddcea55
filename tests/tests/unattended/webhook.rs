use std::sync::Arc;

use rowsync::notify::{Webhook, When};
use rowsync::{Instant, Job, ManualClock, Status};
use serde_json::Value;
use wiremock::matchers::method;
use wiremock::{Mock, MockServer, ResponseTemplate};

use crate::rig::Rig;

pub const PATH: &str = "/services/T0/token-of-the-hook";

/// A webhook that answers with these statuses, and then with 200.
pub async fn start(statuses: &[u16]) -> (MockServer, Webhook) {
    let server = MockServer::start().await;
    for status in statuses {
        Mock::given(method("POST")).respond_with(ResponseTemplate::new(*status)).up_to_n_times(1).mount(&server).await;
    }
    Mock::given(method("POST")).respond_with(ResponseTemplate::new(200)).mount(&server).await;
    let hook = Webhook::new(format!("{}{PATH}\n", server.uri()));
    (server, hook)
}

pub async fn posts(server: &MockServer) -> Vec<Value> {
    server.received_requests().await.unwrap().iter().map(|request| request.body_json().unwrap()).collect()
}

#[tokio::test]
async fn slack_gets_plain_text_and_programs_get_fields() {
    let (server, hook) = start(&[]).await;
    Rig::new("<!here> R&D").job().notify(hook, When::Always).run().await;
    let post = &posts(&server).await[0];
    let text = post["text"].as_str().unwrap();
    assert!(text.starts_with("[rowsync] &lt;!here&gt; R&amp;D: synced\n1 read, 1 created."), "{text}");
    assert_eq!((&post["mrkdwn"], &post["job"]), (&false.into(), &"<!here> R&D".into()));
    assert_eq!((&post["status"], &post["rows"]["created"]), (&"synced".into(), &1.into()));
}

#[tokio::test]
async fn a_passing_failure_is_retried_and_a_refusal_is_reported() {
    let pipeline = Rig::new("j").pipeline.clock(Arc::new(ManualClock::new(Instant::UNIX_EPOCH)));
    let (server, hook) = start(&[503, 429]).await;
    assert_eq!(Job::new(pipeline.clone()).notify(hook, When::Always).run().await.warnings, []);
    assert_eq!(posts(&server).await.len(), 3);

    let (_server, hook) = start(&[404]).await;
    let report = Job::new(pipeline).notify(hook, When::Always).run().await;
    assert_eq!((report.status, report.warnings[0].code()), (Status::Unchanged, "WEBHOOK_REFUSED"));
    assert!(!format!("{report:?}").contains(PATH));
}

#[tokio::test]
async fn a_check_finds_a_bad_url_and_does_not_quote_it() {
    let job = Rig::new("j").job().notify(Webhook::new(PATH), When::Always);
    let check = job.check().await;
    assert_eq!(check.errors[0].code(), "BAD_WEBHOOK");
    assert!(!format!("{check:?} {job:?}").contains(PATH));
}
