//! The server's log, faults and hooks, which are the same for both services.

use rowsync_emulator::{Fault, When};

use super::*;

impl Session {
    /// The status of a one-row upsert, or `None` if no reply came.
    async fn try_upsert(&self, key: usize) -> Option<u16> {
        let request = self.request("PATCH", UPSERT).json(&records(VENDOR, vendors(key..key + 1)));
        request.send().await.ok().map(|reply| reply.status().as_u16())
    }
}

#[tokio::test]
async fn each_fault_strikes_once() {
    for (fault, status, applied) in [
        (Fault::Refuse, Some(503), 0),
        (Fault::ApplyThenFail, Some(503), 1),
        (Fault::LoseReply, None, 1),
        (Fault::Disconnect, None, 0),
        (Fault::Throttle, Some(403), 0),
        (Fault::html(420, "<html>"), Some(420), 0),
    ] {
        let sf = Session::start().await;
        sf.emulator.inject(When::write(), fault.clone());
        assert_eq!((sf.try_upsert(0).await, sf.org().count(VENDOR)), (status, applied), "{fault:?}");
        assert_eq!(sf.try_upsert(0).await, Some(200));
    }
}

#[tokio::test]
async fn a_slow_reply_outlasts_a_timeout_and_holds_up_no_other() {
    let sf = Session::start().await;
    sf.emulator.inject(When::request(), Fault::Slow(Duration::from_secs(60)));
    let slow = sf.request("GET", "limits").timeout(Duration::from_millis(300));
    assert!(slow.send().await.unwrap_err().is_timeout());
    sf.emulator.clear_script();
    assert_eq!(sf.try_upsert(0).await, Some(200));
}

#[tokio::test]
async fn a_held_write_lands_late() {
    let sf = Session::start().await;
    sf.emulator.inject(When::write(), Fault::Hold);
    assert_eq!((sf.try_upsert(0).await, sf.try_upsert(1).await), (None, Some(200)));
    assert_eq!(sf.emulator.apply_held(), [200]);
    assert_eq!(sf.column(VENDOR, "Source_ID__c"), json!(["K1", "K0"]));
}

#[tokio::test]
async fn requests_are_counted_with_tokens_aside() {
    let sf = Session::start().await;
    sf.emulator.inject(When::request().nth(2).times(2), Fault::Refuse);
    sf.emulator.inject(When::path("/never").always(), Fault::Refuse);
    sf.refresh("emulator").await;
    for status in [200, 503, 503, 200] {
        assert_eq!(sf.try_upsert(0).await, Some(status));
    }
    sf.get("limits").await;
    let emulator = &sf.emulator;
    assert_eq!((emulator.token_count(), emulator.request_count(), emulator.write_count()), (1, 5, 4));
    assert_eq!(emulator.requests()[1].body_size, records(VENDOR, vendors(0..1)).to_string().len());
    assert_eq!(emulator.clear_script(), 1);
    emulator.reset_requests();
    assert_eq!(emulator.requests(), []);
}

#[tokio::test]
async fn hooks_run_on_either_side_of_a_request() {
    let sf = Session::start().await;
    let (sender, counts) = std::sync::mpsc::channel();
    sf.emulator.before(When::write(), |services| {
        services.salesforce().insert(VENDOR, json!({"Source_ID__c": "by hand"})).unwrap();
    });
    sf.emulator
        .after(When::write().always(), move |services| sender.send(services.salesforce().count(VENDOR)).unwrap());
    sf.try_upsert(0).await;
    sf.try_upsert(1).await;
    assert_eq!(sf.column(VENDOR, "Source_ID__c"), json!(["by hand", "K0", "K1"]));
    assert_eq!(counts.try_iter().collect::<Vec<_>>(), [2, 3]);
}
