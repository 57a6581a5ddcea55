//! Gmail.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use reqwest::Method;
use rowsync_emulator::google::Mail;
use serde_json::{Value, json};

use super::{Answer, Fixture};

impl Fixture {
    async fn mail(&self, route: &str, query: &[(&str, &str)]) -> Answer {
        Answer::to(self.request(Method::GET, &format!("/gmail/v1/users/me/messages{route}")).query(query)).await
    }

    /// The ids on every page, sorted.
    async fn search(&self, q: &str) -> Vec<String> {
        let mut ids = Vec::new();
        let mut page = self.mail("", &[("q", q)]).await.ok();
        loop {
            ids.extend(
                page["messages"].as_array().into_iter().flatten().map(|it| it["id"].as_str().unwrap().to_owned()),
            );
            let Value::String(token) = page["nextPageToken"].take() else { break };
            page = self.mail("", &[("q", q), ("pageToken", &token)]).await.ok();
        }
        ids.sort();
        ids
    }
}

#[tokio::test]
async fn a_search_matches_as_loosely_as_gmails() {
    let f = Fixture::new().await;
    let google = f.emulator.google();
    google.set_mail_page_size(1);
    let last_week = SystemTime::now() - Duration::from_secs(7 * 86_400);
    let ids = [
        Mail::new("sis@school.example", "Daily report").attach("roster.csv", "id"),
        Mail::new("sis@school.example", "Report, daily").attach("roster.xlsx", "id").received(last_week),
        Mail::new("\"sis@school.example\" <other@elsewhere.example>", "Hello"),
        Mail::new("sis@school.example", "Daily report").spam(),
    ]
    .map(|mail| google.deliver(mail));
    let after = format!("after:{}", last_week.duration_since(UNIX_EPOCH).unwrap().as_secs() + 1);
    for (q, wanted) in [
        ("from:sis@school.example", &[0, 1, 2][..]),
        ("subject:\"daily report\"", &[0]),
        ("daily has:attachment (filename:csv OR filename:xlsx)", &[0, 1]),
        ("filename:{csv pdf}", &[0]),
        ("newer_than:2d -hello", &[0]),
        (&after, &[0, 2]),
        ("before:2001/01/01", &[]),
    ] {
        let mut wanted: Vec<_> = wanted.iter().map(|index| ids[*index].clone()).collect();
        wanted.sort();
        assert_eq!(f.search(q).await, wanted, "{q}");
    }
    f.mail("", &[("q", "larger:1M")]).await.refused(400, "does not support");
}

#[tokio::test]
async fn attachments_are_inline_or_behind_a_changing_id() {
    let f = Fixture::new().await;
    let mail =
        Mail::new("sis@school.example", "Report").attach("a.csv", "id\nA1\nA2").attach_inline("b.csv", "id").nested();
    let id = f.emulator.google().deliver(mail.received(UNIX_EPOCH + Duration::from_secs(5)));
    let message = f.mail(&format!("/{id}"), &[]).await.ok();
    assert_eq!(message["internalDate"], "5000");
    assert_eq!(message["payload"]["headers"][0]["name"], "Authentication-Results");
    let parts = &message["payload"]["parts"][0]["parts"];
    assert_eq!((&parts[2]["partId"], &parts[2]["body"]["data"]), (&json!("0.2"), &json!("aWQ=")));
    let attachment = parts[1]["body"]["attachmentId"].as_str().unwrap();
    assert_eq!(
        f.mail(&format!("/{id}/attachments/{attachment}"), &[]).await.ok(),
        json!({"size": 8, "data": "aWQKQTEKQTI="})
    );
    assert_ne!(f.mail(&format!("/{id}"), &[]).await.ok(), message);
    f.emulator.google().delete_mail(&id);
    f.mail(&format!("/{id}"), &[]).await.refused(404, "NOT_FOUND");
}
