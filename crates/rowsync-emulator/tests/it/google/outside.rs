//! Replays gspread's recordings of the real Sheets API.

use std::path::PathBuf;

use rowsync_emulator::google::Access;
use rowsync_emulator::{Fault, When};
use serde_json::Value;

use super::{Answer, Fixture};

/// Where replies give generated ids, and the ids that stand for them in the recordings.
const GENERATED: [(&str, &str); 2] = [
    ("/replies/0/addSheet/properties/sheetId", "1001"),
    ("/replies/0/addNamedRange/namedRange/namedRangeId", "\"2001\""),
];

async fn replay(fixture: &Fixture, step: &Value, bound: &mut Vec<(&str, String)>) {
    let bind = |value: &Value, bound: &[(&str, String)]| -> Value {
        let text = value.to_string().replace("SPREADSHEET_ID", fixture.book.id());
        serde_json::from_str(&bound.iter().fold(text, |text, (recorded, own)| text.replace(recorded, own))).unwrap()
    };
    let request = bind(&step["request"], bound);
    let path = request["url"].as_str().unwrap().strip_prefix("https://sheets.googleapis.com").unwrap();
    let call = fixture.request(request["method"].as_str().unwrap().parse().unwrap(), path);
    let mut answer = Answer::to(if request["body"].is_null() { call } else { call.json(&request["body"]) }).await;
    bound.extend(GENERATED.iter().filter_map(|(at, recorded)| Some((*recorded, answer.body.pointer(at)?.to_string()))));
    let mut expected = bind(&step["response"]["body"], bound);
    for body in [&mut expected, &mut answer.body] {
        if let Some(Value::Object(properties)) = body.get_mut("properties") {
            properties.retain(|name, _| !["title", "defaultFormat", "spreadsheetTheme"].contains(&name.as_str()));
        }
    }
    assert_eq!(answer.body, expected, "{}", step["source"]);
    assert_eq!(step["response"]["status"], answer.status);
}

#[tokio::test]
#[ignore = "needs ROWSYNC_OUTSIDE_DATA"]
async fn replays_every_recording() {
    let folder = PathBuf::from(std::env::var_os("ROWSYNC_OUTSIDE_DATA").unwrap()).join("api/recorded/sheets");
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut replayed = 0;
    for path in paths.filter(|path| path.extension().is_some_and(|extension| extension == "json")) {
        let recording: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
        let (mut fixture, mut bound) = (Fixture::new().await, Vec::new());
        for step in recording["steps"].as_array().unwrap() {
            if recording["sequence"] == false {
                fixture = Fixture::new().await;
                match step["response"]["status"].as_u64().unwrap() {
                    403 => fixture.book.set_access(Access::NotShared),
                    404 => fixture.book.clone().delete(),
                    429 => fixture.emulator.inject(When::request(), Fault::Throttle),
                    _ => {}
                }
            }
            replay(&fixture, step, &mut bound).await;
            replayed += 1;
        }
    }
    assert_eq!(replayed, 62);
}
