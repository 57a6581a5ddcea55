//! The conformance suites on every connector, and probes of the service facts that the clients rely on.
//!
//! Tests named `on_real_*` reach a real account, and are ignored. See `docs/live-tests.md`.

/// Makes two tests of each function: one on the emulator, and an ignored one of the name `$real`.
macro_rules! on_both {
    ($account:ty, $real:ident, $needs:literal: $($test:ident),+ $(,)?) => {$(
        mod $test {
            use super::*;

            #[tokio::test]
            async fn on_emulator() {
                super::$test(&<$account>::emulated().await).await;
            }

            #[tokio::test]
            #[ignore = $needs]
            async fn $real() {
                let _turn = crate::account::TURN.lock().await;
                super::$test(&<$account>::real().await).await;
            }
        }
    )+};
}

mod account;
mod files;
mod google;
#[cfg(unix)]
mod postgres;
mod salesforce;

use rowsync::Value;
use rowsync::conformance::Verdict;

const COLUMNS: [&str; 3] = ["id", "name", "note"];

type Row = [Value<'static>; 3];

/// No check may fail, and none but these may be left out.
#[track_caller]
fn assert_conforms(verdict: &Verdict, skipped: &[&str]) {
    verdict.assert_passed();
    assert_eq!(verdict.skipped(), skipped);
}

/// The rows below [`COLUMNS`], as text.
fn with_header(rows: &[Row]) -> impl Iterator<Item = [String; 3]> {
    [COLUMNS.map(String::from)].into_iter().chain(rows.iter().map(|row| row.each_ref().map(Value::to_string)))
}

fn csv_of(rows: &[Row]) -> Vec<u8> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    with_header(rows).for_each(|row| writer.write_record(row).unwrap());
    writer.into_inner().unwrap()
}

/// A cell of a service's reply, with its type.
fn cell(json: &serde_json::Value) -> Value<'static> {
    match json {
        serde_json::Value::Null => Value::Blank,
        serde_json::Value::String(text) => text.clone().into(),
        serde_json::Value::Bool(flag) => Value::Bool(*flag),
        number => Value::Number(number.to_string().parse().unwrap_or_default()),
    }
}
